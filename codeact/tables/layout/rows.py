"""A few rows of a grid in Python, and the evidence for whether one names columns or is data."""

import enum
import functools
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from codeact.core.table.notes import Note
from codeact.core.text import quoted
from codeact.tables.columns.calendar import parse_date
from codeact.tables.columns.shapes import Shape
from codeact.tables.columns.texts import looks_like_value
from codeact.tables.common_words import match_words
from codeact.tables.grid import Grid

LOOKAHEAD = 20
MAX_LEVELS = 8
"""The most rows in a header."""


class Kind(enum.Enum):
    MISSING = enum.auto()
    WORD = enum.auto()
    YEAR = enum.auto()
    """A number that is also a usual name for a column."""
    NUMBER = enum.auto()
    DATE = enum.auto()


VALUES = (Kind.YEAR, Kind.NUMBER, Kind.DATE)


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]
    fields: int | None
    after_gap: bool

    @functools.cached_property
    def filled(self) -> list[int]:
        return [at for at, cell in enumerate(self.cells) if cell.strip()]

    @functools.cached_property
    def kinds(self) -> list[Kind]:
        return [_kind(cell.strip()[:100]) for cell in self.cells]

    @functools.cached_property
    def has_data(self) -> bool:
        return Kind.NUMBER in self.kinds or Kind.DATE in self.kinds

    @property
    def text(self) -> str:
        return " ".join(" ".join(self.cells).split())


def rows_of(grid: Grid) -> list[Row]:
    cells = zip(*(column.to_pylist() for column in grid.columns), strict=True)
    fields = [None] * len(grid) if grid.fields is None else grid.fields.tolist()
    gaps = [False] * len(grid) if grid.after_gap is None else grid.after_gap.tolist()
    return list(map(Row, grid.lines.tolist(), map(list, cells), fields, gaps))


@functools.lru_cache(4096)
def _kind(cell: str) -> Kind:
    if Shape(cell, False).is_missing:
        return Kind.MISSING
    if re.fullmatch(r"(1[89]|2[01])\d\d(\.0)?", cell):
        return Kind.YEAR
    if not re.search(r"\d", cell) or not looks_like_value(cell):
        return Kind.WORD
    return Kind.DATE if parse_date(cell) else Kind.NUMBER


def value_columns(rows: Sequence[Row]) -> dict[int, Kind]:
    """Return the columns that hold mostly numbers or dates, below any more rows of a header."""
    start = next((at for at, row in enumerate(rows[:MAX_LEVELS]) if row.has_data), 0)
    found = {}
    for at, kinds in enumerate(zip(*(row.kinds for row in rows[start:]), strict=True)):
        values = [kind for kind in kinds if kind in VALUES]
        if values and len(values) >= kinds.count(Kind.WORD):
            found[at] = max(VALUES, key=values.count)
    return found


@dataclass(frozen=True)
class Votes:
    """The positions of a row's cells that stand over numbers or dates, by what they suggest."""

    names: list[int]
    years: list[int]
    data: list[int]

    @property
    def for_header(self) -> bool:
        return bool(self.names) or len(self.years) > len(self.data)

    @property
    def for_data(self) -> bool:
        return bool(self.data) and not self.for_header


def header_votes(row: Row, below: Sequence[Row]) -> Votes:
    votes = Votes([], [], [])
    for at, usual in value_columns(below[:LOOKAHEAD]).items():
        kind = row.kinds[at]
        if kind is Kind.MISSING:
            continue
        if kind is Kind.YEAR and usual is not Kind.YEAR:
            votes.years.append(at)
        elif kind is Kind.WORD or (kind is Kind.DATE) != (usual is Kind.DATE):
            votes.names.append(at)
        else:
            votes.data.append(at)
    return votes


def is_series(row: Row) -> bool:
    """Whether a row's numbers look like names: even steps, as in 1, 2, 3, or a long rise."""
    cells = [
        cell.strip() for cell, kind in zip(row.cells, row.kinds, strict=True) if kind in VALUES
    ]
    if not all(re.fullmatch(r"\d{1,9}(\.\d+)?", cell) for cell in cells):
        return False
    steps = [round(float(b) - float(a), 6) for a, b in itertools.pairwise(cells)]
    short = cells == ["0", "1"] or (
        Kind.NUMBER not in row.kinds and steps in ([1], [-1], [5], [10])
    )
    even = len(set(steps)) == 1 and steps[0] != 0 and (len(steps) > 1 or short)
    return even or (len(steps) > 5 and min(steps) > 0)


def style_of(cell: str) -> tuple[bool, bool, bool]:
    """Return how a cell is written: in small letters, in capitals, and with digits."""
    return (
        cell.strip()[:1].islower(),
        cell.isupper() and len(cell) > 3,
        bool(re.search(r"\d", cell)),
    )


def is_common(cell: str) -> bool:
    """Whether a cell is made of the words that name columns anywhere."""
    return all(match_words(cell))


def reads_as_names(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row of words is unlike the words below it: written in another way, or made of the
    words that name columns anywhere."""
    unlike = 0
    for at in row.filled:
        cell, others = row.cells[at], [other.cells[at] for other in below if at in other.filled]
        if not others or cell in others:
            return False
        is_name = is_common(cell) and sum(map(is_common, others)) * 2 <= len(others)
        unlike += is_name or style_of(cell) not in {*map(style_of, others)}
    return unlike > 1 and unlike * 2 > len(row.filled)


def set_aside_notes(grid: Grid, rows: Sequence[Row], why: str, doubt: bool) -> list[Note]:
    """Return a note that quotes rows. Titles and footnotes tell the model of units and scope."""
    if not rows:
        return []
    span = f"s {rows[0].line} {'and' if len(rows) == 2 else 'to'} {rows[-1].line}"
    span = f" {rows[0].line}" if len(rows) == 1 else span
    said = quoted(" / ".join(row.text for row in rows[:20]), 300)
    place = f"{grid.line_word.capitalize()}{span}"
    return [Note(f"{place}, {why}, {'is' if len(rows) == 1 else 'are'} set aside: {said}.", doubt)]
