"""Finds rows that sum up the others without saying "Total". They stay, with a warning."""

import math
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.notes import Note
from codeact.core.text import quoted
from codeact.tables.grid import Grid, blank_mask
from codeact.tables.layout.sums import Sums

MAX_SEARCHED_ROWS = 100_000
_STATISTIC = re.compile(
    r"(?i)\s*(average|avg|mean|median|min(imum)?|max(imum)?|count|sd|std|st\.? ?dev"
    r"|standard deviation|durchschnitt|mittelwert|moyenne|promedio|m[eé]dia)[.:]?\s*"
)
_ALL = re.compile(r"(?i)\s*(all|overall|alle|tous|todos)\b")

Columns = Sequence[pa.ChunkedArray]


def find_summaries(grid: Grid, texts: Columns, numbers: Columns) -> list[Note]:
    def label(row: int) -> str:
        return " ".join(" ".join(column[row].as_py() for column in texts).split())

    if len(grid) < 3:
        return []
    last = len(grid) - 1
    rows = [row for row in range(max(2, last - 5), last + 1) if _STATISTIC.fullmatch(label(row))]
    earlier = {label(row) for row in range(max(0, rows[0] - 30), rows[0])} if rows else set()
    rows = rows if earlier.isdisjoint(map(label, rows)) else []
    if len(rows) > 1 or (rows and any(_is_middle(column, rows[0]) for column in numbers)):
        return [_kept_note(grid, rows, [*map(label, rows)], "may sum up the other rows")]
    blank = np.empty(0, int)
    if len(grid) <= MAX_SEARCHED_ROWS:
        blank = np.flatnonzero(np.logical_and.reduce([blank_mask(column) for column in texts]))
    likely = sorted({*blank[:200].tolist(), *(row for row in (0, last) if _ALL.match(label(row)))})
    matches = Sums(grid, numbers).matches(likely) if likely else {}
    rows = [row for row, match in matches.items() if match.parts > 1]
    if len(rows) == 1 and 0 < rows[0] < last and matches[rows[0]].adding < 2:
        rows = []  # One number in mid-table may well add up by chance.
    if not rows and last > 2 and _ends_in_sums(numbers):
        rows = [last]
    return [_kept_note(grid, rows, [*map(label, rows)], "is the sum of other rows")] if rows else []


def _is_middle(column: pa.ChunkedArray, row: int) -> bool:
    """Whether a cell is the mean or the median of those above it."""
    above, own = column[:row].cast(pa.float64(), safe=False), column[row].as_py()
    middles = (pc.mean(above).as_py(), pc.quantile(above)[0].as_py())
    return bool(own) and any(at and math.isclose(own, at, rel_tol=0.01) for at in middles)


def _ends_in_sums(numbers: Columns) -> bool:
    """Whether the last row adds up the others. One small number alone may be chance."""
    sums = [
        own
        for column in numbers
        if (own := column[-1].as_py())
        and math.isclose(own, pc.sum(column[:-1]).as_py() or 0, abs_tol=min(0.011, abs(own) / 1000))
        and pc.index(column, own).as_py() == len(column) - 1
    ]
    return len(sums) > 1 or any(abs(own) > 200 for own in sums)


def _kept_note(grid: Grid, rows: list[int], labels: list[str], why: str) -> Note:
    named = quoted(" / ".join(filter(None, labels))) if any(labels) else "A row with no label"
    text = f"{named} {why}, but is not labelled as a total, so it stays: {grid.place(rows)}."
    return Note(f"{text} If it is one, leave it out of sums.", doubt=True)
