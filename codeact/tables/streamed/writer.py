"""Types one part of a file and writes it, or names the cell that does not fit."""

import bisect
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from codeact.core.errors import InputError
from codeact.core.settings.read_options import DATE_ORDERS, ReadOptions
from codeact.core.table.facts import TEXT, is_counted, tally_of
from codeact.core.table.lines import Lines
from codeact.core.table.notes import Note
from codeact.core.text import quoted
from codeact.tables.build import typed_columns
from codeact.tables.columns.column import Column, Hints, infer_column
from codeact.tables.engines.duckdb import for_sql, sql_names
from codeact.tables.grid import Grid
from codeact.tables.layout.totals import closing_total, unchecked_totals
from codeact.tables.parts import write_parquet
from codeact.tables.streamed.agreement import NOTATIONS, Agreement, PartColumn, is_number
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
    last: Grid | None
    """The file's last record, if this is the last part."""
    label: str | None
    """The label of that record, if it is left out because it may be a total."""
    lines: Lines


@dataclass(frozen=True)
class TypedPart:
    """A part that was just typed, with what is too large to keep for every part."""

    part: Part
    grid: Grid
    columns: dict[str, Column]
    tallies: dict[str, pa.StructArray]
    share: float


class PartWriter:
    def __init__(
        self, label: str, names: Sequence[str], options: ReadOptions, hints: Hints, folder: Path
    ) -> None:
        self._label, self.names, self._options, self._folder = label, [*names], options, folder
        self._hints = replace(hints, is_part=True)
        self.agreed = {name: Agreement(name in options.types) for name in names}
        self.ways: Mapping[str, Notation] = {}
        self.keeps_last = options.raw

    def note_texts(self) -> None:
        """Fix the columns that are text so far, whatever a later part looks like."""
        texts = (name for name, agreed in self.agreed.items() if agreed.kind == TEXT)
        self._hints = replace(self._hints, texts=frozenset(texts))

    def type(self, piece: Piece) -> TypedPart:
        """Type a piece and write it as Parquet. Several calls may run at once."""
        notes: list[Note] = []
        grid = piece.grid(notes)
        last = grid[-1:] if piece.is_last and len(grid) > 1 else None
        if label := closing_total(grid) if last and not self.keeps_last else None:
            grid = grid[:-1]
        columns = typed_columns(self.names, grid, self._options, self._hints)
        for at, name in enumerate(self.names):
            if name in self.ways and grid.columns[at].type == TEXT:
                columns[name] = self._in_notation(name, grid, self.ways[name])
        notes += [] if self._options.raw else unchecked_totals(grid, columns)
        values = [for_sql(column.values) for column in columns.values()]
        tallies = {
            name: tally_of(cells) if column.tally is None else column.tally
            for (name, column), cells in zip(columns.items(), values, strict=True)
            if is_counted(cells.type) and self.agreed[name].is_counting
        }
        path = write_parquet(
            self._folder, piece.number, pa.table(values, sql_names(self.names, []))
        )
        seen = {name: PartColumn.of(column) for name, column in columns.items()}
        lines = Lines.of(grid.lines, grid.line_word)
        part = Part(piece.number, path, len(grid), seen, notes, last, label, lines)
        return TypedPart(part, grid, columns, tallies, piece.share)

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

    def numbers_in(self, row: Grid) -> dict[str, float]:
        found = {}
        for at, (name, agreed) in enumerate(self.agreed.items()):
            if agreed.kind is not None and is_number(agreed.kind):
                cell = row.columns[at]
                if cell.type == TEXT:
                    mark = self._options.decimal or next(iter(agreed.fits), None)
                    asked = ReadOptions(decimal=mark, types={name: "number"})
                    cell = infer_column(name, row, at, asked, Hints()).values
                found[name] = cell[0].as_py() or 0
        return found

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
