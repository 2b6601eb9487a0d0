"""Types one part of a file and writes it, or names the cell that does not fit."""

import bisect
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.errors import InputError
from codeact.core.settings.read_options import DATE_ORDERS, ReadOptions
from codeact.core.table.facts import TEXT, is_counted, tally_of
from codeact.core.table.lines import Lines
from codeact.core.table.notes import Note
from codeact.core.text import quoted
from codeact.tables.build import typed_columns
from codeact.tables.columns.column import Column, Hints, infer_column
from codeact.tables.columns.shapes import MARKS
from codeact.tables.engines.duckdb import for_sql, sql_names
from codeact.tables.grid import Grid, Mask, to_mask
from codeact.tables.layout.figures import Figures
from codeact.tables.layout.structure import MAX_ROWS, SHORT_ROWS, TOTAL, Structure, is_full_of_sums
from codeact.tables.parts import write_parquet
from codeact.tables.streamed.agreement import NOTATIONS, Agreement, PartColumn
from codeact.tables.streamed.feed import Piece


@dataclass(frozen=True)
class Notation:
    """A column's date order or decimal mark."""

    name: str
    is_proved: bool


@dataclass(frozen=True)
class Part:
    number: int
    path: Path
    rows: int
    columns: dict[str, PartColumn]
    notes: list[Note]
    lines: Lines
    figures: Figures | None
    """What the search for totals needs, until that is done."""
    is_short: bool
    """Whether rows are held back for now, since their words would not fit if they were records."""
    totals: Grid | None
    marked: frozenset[str]
    """The columns whose numbers have marks."""


@dataclass(frozen=True)
class TypedPart:
    """A part that was just typed, with what is too large to keep for every part."""

    part: Part
    grid: Grid
    columns: dict[str, Column]
    tallies: dict[str, pa.StructArray]
    share: float
    is_last: bool


class PartWriter:
    def __init__(
        self,
        label: str,
        names: Sequence[str],
        options: ReadOptions,
        hints: Hints,
        folder: Path,
        structure: Structure | None,
        marks: Mapping[str, str],
    ) -> None:
        self._label, self.names, self._options, self._folder = label, [*names], options, folder
        self._hints = replace(hints, is_part=True)
        self.agreed = {name: Agreement(name in options.types) for name in (*names, *marks)}
        self.marks = dict(marks)
        """The columns of marks that follow the others, each mapped to the name of its numbers."""
        self.ways: Mapping[str, Notation] = {}
        self.structure = structure
        """Which rows are totals, or None until the whole file has been seen."""
        self._has_many_sums, self._tested_rows = False, 0

    def note_texts(self) -> None:
        """Fix the columns that are text so far, whatever a later part looks like."""
        texts = (name for name, agreed in self.agreed.items() if agreed.kind == TEXT)
        self._hints = replace(self._hints, texts=frozenset(texts))

    def type(self, piece: Piece) -> TypedPart:
        """Type a piece and write it as Parquet. Several calls may run at once."""
        notes: list[Note] = []
        grid = piece.grid(notes)
        figures, totals, is_short = None, None, False
        if self.structure and not self.structure.is_plain:
            grid = self.structure.labelled(grid)
            totals = grid[self.structure.rows_in(grid, TOTAL)]
            grid = grid[self.structure.rows_in(grid, 0)]
        columns = typed_columns(self.names, grid, self._options, self._hints)
        if not self.structure and len(grid):
            figures = self._figures(piece, grid, columns)
            if is_short := bool((worded := _worded_rows(grid, columns)).any()):
                grid = grid[~worded]
                columns = typed_columns(self.names, grid, self._options, self._hints)
        for at, name in enumerate(self.names):
            if name in self.ways and grid.columns[at].type == TEXT:
                columns[name] = self._in_notation(name, grid, self.ways[name])
        marked = {name: c.marks for name, c in columns.items() if c.marks is not None}
        for name, of in self.marks.items():
            columns[name] = Column(marked.get(of, pa.chunked_array([pa.nulls(len(grid), TEXT)])))
        values = [for_sql(column.values) for column in columns.values()]
        tallies = {
            name: tally_of(cells) if column.tally is None else column.tally
            for (name, column), cells in zip(columns.items(), values, strict=True)
            if is_counted(cells.type) and self.agreed[name].is_counting
        }
        path = write_parquet(
            self._folder, piece.number, pa.table(values, sql_names([*columns], []))
        )
        seen = {name: PartColumn.of(column) for name, column in columns.items()}
        lines = Lines.of(grid.lines, grid.line_word)
        part = Part(
            piece.number,
            path,
            len(grid),
            seen,
            notes,
            lines,
            figures,
            is_short,
            totals,
            frozenset(marked),
        )
        return TypedPart(part, grid, columns, tallies, piece.share, piece.is_last)

    def admit(self, made: TypedPart, is_again: bool = False) -> None:
        """Hold a part to the earlier ones, or refuse the file. Parts come in the file's order."""
        for name, seen in made.part.columns.items():
            agreed = self.agreed[name]
            if agreed.kind is None and (misfit := made.columns[name].misfit):
                what, found = misfit
                fault = f": the column {quoted(name)} is mostly {what}, but has {found}"
                raise self._refusal(name, fault, what)
            if not agreed.accepts(seen):
                raise self._misfit(name, made.grid)
            agreed.add(seen)
            agreed.count(seen, made.tallies.get(name), is_again)
        self._tested_rows += len(made.part.figures or ())

    def _figures(self, piece: Piece, grid: Grid, columns: Mapping[str, Column]) -> Figures | None:
        if not piece.number:  # The first part is typed before any other.
            self._has_many_sums = is_full_of_sums(grid, columns)
        if self._tested_rows > MAX_ROWS:
            return None
        return Figures.of(grid, columns, len(grid) > SHORT_ROWS and not self._has_many_sums)

    def _in_notation(self, name: str, grid: Grid, way: Notation) -> Column:
        """Type a column in a notation. One that is not proved is only a hint, and stays in
        doubt."""
        at, options = self.names.index(name), self._options
        given: dict[str, Any] = {"date_order" if way.name in DATE_ORDERS else "decimal": way.name}
        chosen, hints = replace(options, **given), replace(self._hints, **given)
        column = infer_column(name, grid, at, chosen if way.is_proved else options, hints)
        if column.attempt and column.attempt.fits[:1] not in ((), (way.name,)):
            column = infer_column(name, grid, at, chosen, hints)
            doubt = Note(f"nothing shows it, but all is read {NOTATIONS[way.name]}.", True, (name,))
            return column if way.is_proved else replace(column, notes=[*column.notes, doubt])
        return column

    def _misfit(self, name: str, grid: Grid) -> InputError:
        agreed, cells = self.agreed[name], grid.with_columns([self.names.index(name)])

        def is_spoiled(row: int) -> bool:
            column = typed_columns([name], cells[: row + 1], self._options, self._hints)[name]
            return not agreed.accepts(PartColumn.of(column))

        row = min(bisect.bisect(range(len(grid)), False, key=is_spoiled), len(grid) - 1)
        cell, what = quoted(str(cells.columns[0][row].as_py())), agreed.in_words
        fault = f"{cell} does not fit the column {quoted(name)}, which holds {what} above it"
        return self._refusal(name, f", {grid.place(row)}: {fault}", what)

    def _refusal(self, name: str, fault: str, what: str) -> InputError:
        kind = {"numbers": "number", "true": "boolean"}.get(what.split()[0], "date")
        as_text, forced = (f"--type {shlex.quote(f'{name}={one}')}" for one in ("text", kind))
        if not self.agreed[name].is_asked:
            as_text += f", or {forced} to read what does not fit as missing"
        return InputError(f"{self._label}{fault}. Mend it, or pass {as_text}.")


def _worded_rows(grid: Grid, columns: Mapping[str, Column]) -> Mask:
    """Return the rows with a word among numbers or dates, as a total has under "date"."""
    worded = np.zeros(len(grid), bool)
    for cells, column in zip(grid.columns, columns.values(), strict=True):
        is_mixed = column.misfit or (column.attempt and column.values.type == TEXT)
        if is_mixed and cells.type == TEXT:
            is_mark = pc.is_in(pc.utf8_lower(cells), pa.array([*MARKS], TEXT))
            worded |= to_mask(
                pc.and_not(pc.match_substring_regex(cells, r"\pL{3}|^\PN+$"), is_mark)
            )
    return worded if worded.mean() < 0.5 else np.zeros(len(grid), bool)
