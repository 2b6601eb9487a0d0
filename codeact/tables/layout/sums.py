"""Tests whether rows are the sums of other rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from codeact.tables.grid import Array, Grid, Mask

MAX_STARTS = 30
MAX_MISSES = 1000


@dataclass(frozen=True)
class SumMatch:
    """A span of rows that a row adds up: where it starts, and how many parts it has."""

    start: int
    parts: int
    adding: int
    """How many of the row's numbers are the sum of the parts."""
    odd: int
    """How many others are too large to be a rate or an average."""


class Sums:
    def __init__(self, grid: Grid, numbers: Sequence[pa.ChunkedArray]) -> None:
        cells = np.column_stack([column.cast(pa.float64(), safe=False) for column in numbers])
        self.bare: Mask = ~np.isfinite(cells).any(axis=1)
        """The rows that have no numbers."""
        self.cells = np.nan_to_num(cells, posinf=0, neginf=0, copy=False)
        self._running = _running(self.cells)
        self._counted = np.concatenate([[0], self.cells.any(axis=1).cumsum()])
        gaps = np.zeros(len(grid), bool) if grid.after_gap is None else grid.after_gap
        self._breaks = np.flatnonzero(gaps | np.roll(self.bare, 1))
        head = self.cells[:1000]
        whole, tenths = ((head == head.round(places)).all(axis=0) for places in (0, 1))
        self._step = np.where(whole, 0, np.where(tenths, 0.1, 0.01))
        """The unit to which each column's numbers may have been rounded."""
        # In a column that numbers the rows, 1 + 2 = 3 by accident.
        serial = (np.diff(self.cells[:4], axis=0) == 1).all(axis=0)
        self._serial = serial & (len(grid) > 3 or not serial.all())

    def matches(self, rows: Sequence[int]) -> dict[int, SumMatch]:
        """Return those of the rows that add up, in order."""
        found = self._below_their_parts(rows)
        if len(rows) - len(found) <= MAX_MISSES:
            found |= self._above_their_parts([row for row in rows if row not in found], rows)
        return dict(sorted(found.items()))

    def together(self, rows: Sequence[int]) -> SumMatch | None:
        """Test whether these rows together add up all others, as totals for each year do."""
        own = self.cells[list(rows)].sum(axis=0)
        parts = self._counted[-1:] - len(rows)
        if parts[0] < 2 * len(rows):
            return None
        return self._best(own, np.array([0]), self._running[-1:] - own, parts, lenient=True)

    def could_be_total(self, row: int) -> bool:
        """Whether a row exceeds its neighbours, as a total does and a firm named Total need not."""
        own, above = self.cells[row], self.cells[max(0, row - 2) : row] if row else self.cells[1:3]
        large = (own > above.max(axis=0)) | (above < 0).any(axis=0)
        return bool((large & (own != 0) & ~(self._serial & (own == self.cells[row - 1] + 1))).any())

    def is_large(self, row: int) -> bool:
        """Whether a row is above the median, as a total of only some of the rows would be."""
        return bool(((self.cells[row] > np.median(self.cells[:row], axis=0)) & ~self._serial).any())

    def _below_their_parts(self, rows: Sequence[int]) -> dict[int, SumMatch]:
        """Match totals to the rows above them, back to a heading, a gap, a total or the top."""
        found: dict[int, SumMatch] = {}
        ends: list[int] = []
        taken = np.zeros((len(rows) + 1, self.cells.shape[1]))
        earlier, size = np.full(len(rows), len(self.cells)), len(self.cells)
        for tried, row in enumerate(rows):
            if tried > MAX_MISSES and not found and row < size - 5:
                continue  # The label is a common word among the data.
            near = self._breaks[: self._breaks.searchsorted(row)][-MAX_STARTS:]
            starts = np.array(sorted({0, *near.tolist(), *ends[-MAX_STARTS:]}, reverse=True))
            before = earlier.searchsorted(starts)
            sums = self._running[row] - self._running[starts] - (taken[len(found)] - taken[before])
            parts = self._counted[row] - self._counted[starts] - (len(found) - before)
            own = self.cells[row] * ~(self._serial & (self.cells[row] == row + 1))
            if match := self._best(own, starts, sums, parts, lenient=row == size - 1):
                earlier[len(found)] = row
                taken[len(found) + 1] = taken[len(found)] + self.cells[row]
                found[row] = match
            if match or not self.cells[row].any():
                ends.append(row + 1)
        return found

    def _above_their_parts(self, rows: Sequence[int], every: Sequence[int]) -> dict[int, SumMatch]:
        if not rows:
            return {}
        plain = self.cells.copy()
        plain[list(every)] = 0
        running, labelled = _running(plain), np.array(every)
        found: dict[int, SumMatch] = {}
        for row in rows:
            if row == 0 or 0 in found or self.bare[row - 1]:
                later = labelled[labelled > row]
                ends = np.array([*later[:1], len(plain)])
                parts = self._counted[ends] - self._counted[row + 1] - later.searchsorted(ends)
                starts, sums = np.full(len(ends), row), running[ends] - running[row]
                match = self._best(self.cells[row], starts, sums, parts, lenient=False)
                if match and match.parts > 1:
                    found[row] = match
        return found

    def _best(
        self, own: Array, starts: Array, sums: Array, parts: Array, lenient: bool
    ) -> SumMatch | None:
        """Return the best of several spans. Unless `lenient`, one match in three is too few."""
        counts, size = own != 0, np.abs(own)
        slack = np.minimum(self._step * (parts[:, None] + 1) / 2, self._step * 1.1 + size / 1000)
        adds = counts & (np.abs(sums - own) <= slack + size * 1e-11) & (parts[:, None] > 0)
        best = int((adds.sum(axis=1) * 2 + (parts > 1)).argmax())
        adding = int(adds[best].sum())
        if not adding or (adding == 1 and counts.sum() > 2 and not lenient):
            return None
        if parts[best] == 1 and adding < counts.sum():
            return None
        odd = counts & ~adds[best] & (size > 0.7 * np.abs(sums[best])) & (sums[best] != 0)
        return SumMatch(int(starts[best]), int(parts[best]), adding, int(odd.sum()))


def _running(cells: Array) -> Array:
    return np.concatenate([np.zeros((1, cells.shape[1])), cells.cumsum(axis=0)])
