"""The trail from a figure back to the rows that it was computed from. No saved run holds one."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from codeact.core.table.lines import Lines
from codeact.core.table.record import Table

if TYPE_CHECKING:
    import pandas as pd

MAX_LINES = 1000
"""How many of a file's lines the JSON lists for one figure."""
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
    count: int
    unpack: Callable[[], Positions] = field(repr=False)
    """Gives the positions. They stay packed, since an answer may have many figures."""
    query: str | None = None
    """The query that shows the rows of a database, which have no positions."""

    @property
    def positions(self) -> Positions:
        """The rows' positions in the table, ascending from 0."""
        return self.unpack()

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

        frame, files = _taken(self.table, self.positions[:limit]).to_frame(), self.files()
        lines = np.concatenate([np.empty(0, int), *(file.lines for file in files)])[:limit]
        frame.index = pd.Index(lines, name=files[0].line_word if files else "line")
        if self.table.origin.stacked:
            labels = np.repeat([file.label for file in files], [len(f.lines) for f in files])
            frame.index = pd.MultiIndex.from_arrays(
                [pd.Index(labels[:limit], name="in"), frame.index]
            )
        return frame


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
    positions: Positions | None = field(default=None, repr=False)
    """The row of each cell. After a join, a row may come several times."""


@dataclass(frozen=True, eq=False)
class Trail:
    """How a figure was computed, and from which rows."""

    figure: str
    steps: tuple[str, ...]
    rows: tuple[TableRows, ...]
    """The rows of each table, for all the parts together."""
    parts: tuple["Trail", ...] = ()
    """The figures that this one was worked out from, such as a numerator and a denominator."""
    labels: tuple[str, ...] = ()
    """What a chart calls the bar or point, and its series."""
    formula: Term | None = field(default=None, repr=False)

    @property
    def text(self) -> str:
        return " → ".join(self.steps)

    def to_json(self) -> list[dict[str, Any]]:
        """Return the `rows` of a citation. A stacked table has an entry for each of its files."""
        entries: list[dict[str, Any]] = []
        for rows in self.rows:
            name, files = rows.table.name, rows.files()
            for file in files:
                label = file.label if rows.table.origin.stacked else name
                lines = np.sort(file.lines)[:MAX_LINES].tolist()
                entries.append({"table": label, "count": len(file.lines), "lines": lines})
            if rows.query:
                entries.append({"table": name, "count": None, "lines": None, "query": rows.query})
            elif not files:
                entries.append({"table": name, "count": 0, "lines": []})
        return entries


def has_lines(table: Table) -> bool:
    """Whether the line of each of a table's rows is known."""
    return sum(len(lines) for _, lines in _lines_by_file(table)) == table.rows


def _lines_by_file(table: Table) -> list[tuple[str, Lines]]:
    origins = table.origin.stacked or (table.origin,)
    return [(origin.label, origin.lines or Lines()) for origin in origins]


def _taken(table: Table, positions: Positions) -> Table:
    if not table.engine:
        return replace(table, data=table.data.take(positions))
    import pyarrow.dataset  # Only a table that is too large for memory needs this.

    return replace(table, data=pyarrow.dataset.dataset([*table.parts]).take(positions))
