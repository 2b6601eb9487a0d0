"""The trail from a figure back to the rows that it was computed from."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from codeact.core.citations import Citation, FigureRows, FirstRows
from codeact.core.errors import InputError
from codeact.core.table.lines import Lines
from codeact.core.table.record import Table

if TYPE_CHECKING:
    import pandas as pd

MAX_LINES = 1000
"""How many of a file's lines the JSON lists for one figure."""
MAX_FIGURES = 24
"""How many of an answer's figures a page opens, and a saved run keeps the steps of."""
FIRST_ROWS = 5
NOT_TRACED = "rows not traced"

Positions = NDArray[np.int64]


@dataclass(frozen=True)
class FigureAt:
    """A figure of an answer, by its index among the answer's citations."""

    index: int


@dataclass(frozen=True)
class CellAt:
    """A cell of an answer's table, counted from 0 as `to_rows` lays the table out."""

    row: int
    column: int


@dataclass(frozen=True)
class MarksOf:
    """The bars and points that a cell of code drew, by that cell's number in its question."""

    cell: int


Place = FigureAt | CellAt | MarksOf


class FileLines(NamedTuple):
    """Some lines of one file, or rows of one sheet."""

    label: str
    line_word: str
    lines: Positions


@dataclass(frozen=True, eq=False)
class TableRows:
    """The rows of one table that went into a figure."""

    table: Table = field(repr=False)
    columns: tuple[str, ...]
    count: int | None
    """None if the rows lie on a server, which is not asked to count them."""
    unpack: Callable[[], Positions] = field(repr=False)
    """Gives the positions. They stay packed, since an answer may have many figures."""
    query: str | None = None
    """The query that shows the rows of a database, which have no positions."""
    joined: tuple[str, ...] = ()
    """The further tables in the query. `count` is then that of the joined rows."""

    @property
    def name(self) -> str:
        return " joined with ".join((self.table.name, *self.joined))

    @property
    def positions(self) -> Positions:
        """The rows' positions in the table, ascending from 0."""
        return self.unpack()

    @classmethod
    def at(cls, table: Table, columns: Sequence[str], positions: Sequence[int]) -> Self | None:
        """Return the rows at some positions, or None if the table does not have them."""
        rows = np.unique([at for at in positions if 0 <= at < table.rows]).astype(np.int64)
        if not (has_lines(table) and len(rows) == len(positions) > 0):
            return None
        return cls(
            table,
            tuple(n for n in columns if n in table.data.column_names),
            len(rows),
            lambda: rows,
        )

    def files(self) -> list[FileLines]:
        """Return the rows as the user's editor numbers them, for each file that has some."""
        positions, found, start = self.positions, [], 0
        for label, lines in _lines_by_file(self.table):
            first, last = positions.searchsorted([start, start + len(lines)])
            if last > first:
                found.append(FileLines(label, lines.word, lines.at(positions[first:last] - start)))
            start += len(lines)
        return found

    def to_frame(self, limit: int | None = None) -> "pd.DataFrame":
        """Return the first rows, or all. The index is their line, and their file if stacked."""
        import pandas as pd

        if self.query:
            raise InputError(f"These rows are in a database. This query shows them: {self.query}")
        positions = self.positions[:limit]
        index = pd.MultiIndex.from_frame(pd.DataFrame(places_of(self.table, positions)))
        frame = taken(self.table, positions).to_frame()
        return frame.set_axis(index if index.nlevels > 1 else index.get_level_values(0))


@dataclass(frozen=True, eq=False)
class Term:
    """A part of the formula that gives a figure again from the tables' cells."""

    kind: Literal["number", "cells", "operation", "summary"]
    """An operation works value by value. A summary makes one value of all its terms' values."""
    name: str
    """The column of some cells, or pandas' name for an operation or a summary."""
    terms: tuple["Term", ...] = ()
    number: float | None = None
    table: Table | None = field(default=None, repr=False)
    positions: Positions = field(default_factory=lambda: np.zeros(0, np.int64), repr=False)
    """The row of each cell. After a join, a row may come several times."""


@dataclass(frozen=True, eq=False)
class Trail:
    """How a figure was computed, and from which rows."""

    figure: str
    steps: tuple[str, ...]
    rows: tuple[TableRows, ...]
    """The rows of each table, for all the parts together. A figure that stands in several cells
    of a table has none, and those cells are its parts."""
    parts: tuple["Trail", ...] = ()
    """The figures that this one was worked out from, such as a numerator and a denominator."""
    labels: tuple[str, ...] = ()
    """What a chart calls the bar or point and its series, or a table the row and the column."""
    formula: Term | None = field(default=None, repr=False)
    number: float | None = None
    """The figure before it was rounded for showing, if it is a number, a yes or a no."""

    @property
    def text(self) -> str:
        return " → ".join(self.steps)

    @property
    def each(self) -> tuple["Trail", ...]:
        """This trail, or else that of each cell in which the figure stands."""
        return (self,) if self.rows else self.parts

    def title(self, figure: str = "") -> str:
        """Return the figure, or this way of writing it, with its labels."""
        figure = figure or self.figure
        return f"{figure} ({', '.join(self.labels)})" if self.labels else figure

    def first_rows(self, citation: int) -> FigureRows:
        """Return what a saved run keeps. The steps have a line for each of a figure's cells."""
        each = self.each[:FIRST_ROWS]
        tables = (
            FirstRows(r.name, r.columns, r.count, tuple(r.positions[:FIRST_ROWS].tolist()), r.query)
            for one in each
            for r in one.rows
        )
        lines = [self.text, *(f"{', '.join(one.labels)}: {one.text}" for one in each if one.labels)]
        steps = "\n".join(" ".join(line.splitlines()) for line in lines)
        return FigureRows(citation, steps, tuple(tables))

    def to_json(self) -> list[dict[str, Any]]:
        """Return the `rows` of a citation. A stacked table has an entry for each of its files."""
        entries: list[dict[str, Any]] = []
        for rows in self.rows:
            name, files = rows.name, rows.files()
            for file in files:
                label = file.label if rows.table.origin.stacked else name
                lines = np.sort(file.lines)[:MAX_LINES].tolist()
                entries.append({"table": label, "count": len(file.lines), "lines": lines})
            if rows.query:
                entries.append(
                    {"table": name, "count": rows.count, "lines": [], "query": rows.query}
                )
            elif not files:
                entries.append({"table": name, "count": 0, "lines": []})
        return entries


def chief_figures(citations: Sequence[Citation], limit: int | None = MAX_FIGURES) -> list[int]:
    """Return the indexes of the figures that may have rows: numbers, or else names and dates."""
    computed = [at for at, one in enumerate(citations) if one.source in ("cell", "arithmetic")]
    numbers = [
        at for at in computed if re.fullmatch(r"\W*[\d.,' ]+(e[-+]?\d+)?\D*", citations[at].figure)
    ]
    return (numbers or computed)[:limit]


def places_of(table: Table, positions: Positions) -> dict[str, list[Any]]:
    """Return the columns that say where rows stand: their file if stacked, and their line."""
    labels, every = zip(*_lines_by_file(table), strict=True)
    places = {every[0].word: Lines.joined(every).at(positions).tolist()}
    if not table.origin.stacked:
        return places
    files = np.cumsum([len(lines) for lines in every]).searchsorted(positions, "right")
    return {"file": [labels[at] for at in files]} | places


def has_lines(table: Table) -> bool:
    """Whether the line of each of a table's rows is known."""
    return sum(len(lines) for _, lines in _lines_by_file(table)) == table.rows


def _lines_by_file(table: Table) -> list[tuple[str, Lines]]:
    origins = table.origin.stacked or (table.origin,)
    return [(origin.label, origin.lines or Lines()) for origin in origins]


def taken(table: Table, positions: Positions) -> Table:
    """Return a table of the rows at these positions."""
    if not table.engine:
        return replace(table, data=table.data.take(positions))
    import pyarrow.dataset  # Only a table that is too large for memory needs this.

    return replace(table, data=pyarrow.dataset.dataset([*table.parts]).take(positions))
