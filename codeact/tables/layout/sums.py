"""Finds the rows that are sums of other rows, from the innermost ones outwards.

Once a sum is found it takes the place of its parts, so that the next round can find the sum that
it is a part of. Sums that are sure by themselves come first. Those of small numbers count only if
together they explain the table.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from codeact.tables.grid import Array
from codeact.tables.layout.evidence import NEEDED, Evidence
from codeact.tables.layout.spans import Order, Sum, adjacent_sums, distant_sums

MAX_ROUNDS = 12
MAX_KEYS = 6
SURE = 12
"""The margin, in bits, from which a sum stands whatever the rest of the table suggests."""


@dataclass
class Sums:
    found: list[Sum] = field(default_factory=list)
    """The sums, inner ones first. A row that is broken down in several ways has one for each."""
    possible: list[Sum] = field(default_factory=list)
    """The rows that add up, but on too little evidence."""


def find_sums(evidence: Evidence) -> Sums:
    figures = evidence.figures
    is_filled = figures.has_numbers | figures.withheld.any(axis=1)
    breaks = np.append(0, np.cumsum(figures.after_gap | np.append(False, ~is_filled[:-1])))
    rows = np.flatnonzero(is_filled)
    search = _Search(evidence, rows, np.zeros(len(rows), int), breaks)
    search.run()
    steps = (search.across_labels, search.at_outer_levels, search.at_a_distance, search.by_size)
    for _ in range(MAX_ROUNDS // 2):
        if not any(step() for step in steps):
            break
        search.run()
    search.once_more()
    return Sums(search.found, search.possible)


class _Search:
    def __init__(self, evidence: Evidence, rows: Array, groups: Array, breaks: Array) -> None:
        self.evidence, self.rows, self.groups, self.breaks = evidence, rows, groups, breaks
        size = len(evidence.figures)
        self.found: list[Sum] = []
        self.possible: list[Sum] = []
        self.is_total = np.zeros(size, bool)
        self.is_open = np.ones(size, bool)
        """The rows that no sum has taken as a part."""
        self.first, self.last = np.arange(size), np.arange(size)
        """The first and the last row of all that each row stands for."""
        self.records = np.arange(size)
        """One of the records that each row stands for."""

    def run(self) -> None:
        for _ in range(MAX_ROUNDS):
            every = self._candidates()
            sums = [one for one in every if not one.is_more]
            sure = [one for one in sums if one.margin >= 0 and self._is_plain(one)]
            sure += self._lone_members(sums, sure)
            chosen = self._agreed(self._compatible(sure)) or self._jointly(sums)
            if not chosen:
                self.possible = self._agreed([one for one in every if not self.is_total[one.row]])
                return
            self._take(chosen)

    def _candidates(self) -> list[Sum]:
        is_open = self.is_open[self.rows]
        rows, groups = self.rows[is_open], self.groups[is_open]
        has_break = self.breaks[self.first[rows[1:]] + 1] > self.breaks[self.last[rows[:-1]] + 1]
        walls = np.concatenate([[True], has_break | (groups[1:] != groups[:-1]), [True]])
        return adjacent_sums(self.evidence, Order(rows, groups, walls), self.records)

    def _is_plain(self, one: Sum) -> bool:
        """Whether a sum is of a kind that its own margin can prove."""
        if one.count > 1:
            return not self.is_total[one.row] or (one.bits > SURE and not one.is_odd)
        # Two equal rows prove little, unless one of them is a total already.
        if self.is_total[one.row]:
            return bool(self.is_total[one.parts].any()) and one.bits > SURE and not one.is_above
        if self.is_total[one.parts].any():
            return one.look > 0
        is_last = one.is_whole and not one.is_above
        return bool(self.evidence.is_bare[one.row]) and is_last

    def _lone_members(self, sums: list[Sum], sure: list[Sum]) -> list[Sum]:
        """Return the totals of groups with one member, if they look like the sure totals."""
        sides = {one.is_above for one in (*sure, *self.found) if one.count > 1 and one.look >= 7}
        return [
            one
            for one in sums
            if one.count == 1 and one.look >= 7 and one.is_closed and one.is_above in sides
            if not self.is_total[one.row] and one.adding
        ]

    def _compatible(self, sums: list[Sum]) -> list[Sum]:
        """Choose the best sums such that no row is a part of two."""
        above = sum(one.bits + one.look for one in sums if one.is_above)
        usually_above = above > sum(one.bits + one.look for one in sums if not one.is_above)

        def rank(one: Sum) -> float:
            is_usual = one.is_above == usually_above
            return one.margin + 3 * is_usual - len(one.parts) / 1e6 - 1000 * self.is_total[one.row]

        part_of, total_of = (np.zeros(len(self.is_total), np.int8) for _ in range(2))
        chosen = []
        for one in sorted(sums, key=rank, reverse=True):
            side = 1 if one.is_above else -1
            if total_of[one.row] or part_of[one.row] == -side or part_of[one.parts].any():
                continue
            if not (total_of[one.parts] == -side).any():
                part_of[one.parts], total_of[one.row] = side, side
                chosen.append(one)
        return chosen

    def _agreed(self, sums: list[Sum]) -> list[Sum]:
        """Drop the sums whose labels mostly stand on plain records."""
        if not sums:
            return []
        codes, is_total = self.evidence.codes, self.is_total.copy()
        is_total[[one.row for one in sums]] = True
        shares = [np.bincount(c, is_total) / np.maximum(np.bincount(c), 1) for c in codes.T]

        def has_own_label(one: Sum) -> bool:
            own, other = codes[one.row], codes[self.records[one.parts[0 if one.is_above else -1]]]
            return any(shares[at][own[at]] >= 0.5 for at in np.flatnonzero(own != other))

        return [one for one in sums if one.is_whole or has_own_label(one) or one.margin > 2 * SURE]

    def _jointly(self, sums: list[Sum]) -> list[Sum]:
        """Return the doubtful sums that lie side by side with other sums and fill the table, or
        that make another row add up."""
        sums = [
            one for one in sums if not self.is_total[one.row] and (one.count > 1 or one.look >= 7)
        ]
        if not (sums := self._agreed(self._compatible(sums))):
            return []
        for some in ([one for one in sums if one.bits > NEEDED], sums):
            if chosen := self._proved_from_outside(some):
                return chosen

        trial = self._copy()
        trial._take(sums)
        rows = self.rows[trial.is_open[self.rows]]
        is_total = trial.is_total[rows]
        beside = np.append(is_total[1:], True) & np.append(True, is_total[:-1])
        flanked = {*rows[beside].tolist()}
        chosen = [one for one in sums if (one.is_closed and one.look > 0) or one.row in flanked]
        every = [*self.found, *chosen]
        sizes = self.evidence.figures.sizes
        covered = sum(sizes[one.parts].sum() + 1 for one in every)
        # Equal neighbours are common in any sorted list, so only a word speaks for those.
        telling = (one for one in every if one.count > 1 or self.evidence.is_worded[one.row])
        bits = sum(one.bits + one.look - 3 for one in telling)
        is_enough = len(every) > 1 and bits >= NEEDED + math.log2(len(self.rows))
        return chosen if is_enough and covered * 2 > sizes[self.rows].sum() else []

    def _proved_from_outside(self, sums: list[Sum]) -> list[Sum]:
        """Return the sums that, once taken, make a row further out add up beyond doubt."""
        trial, taken = self._copy(), sums
        for _ in range(3):
            if not taken:
                break
            trial._take(taken)
            outer = [one for one in trial._candidates() if one.count > 1 and not one.is_more]
            outer = trial._compatible([one for one in outer if not trial.is_total[one.row]])
            proved = {row for one in outer if one.margin >= 3 for row in one.parts.tolist()}
            for one in reversed(trial.found):
                proved.update(one.parts.tolist() if one.row in proved else ())
            if chosen := [one for one in sums if one.row in proved]:
                return chosen
            taken = [one for one in outer if one.bits > NEEDED]
        return []

    def _copy(self) -> "_Search":
        other = _Search(self.evidence, self.rows, self.groups, self.breaks)
        other.is_total, other.is_open = self.is_total.copy(), self.is_open.copy()
        other.first, other.last = self.first.copy(), self.last.copy()
        other.records = self.records.copy()
        return other

    def _take(self, sums: list[Sum]) -> None:
        # In a chain of sums carried forward, each one needs the extent of the one before it.
        for one in sorted(sums, key=lambda one: -one.row if one.is_above else one.row):
            self.found.append(one)
            self.is_total[one.row], self.is_open[one.parts] = True, False
            self.records[one.row] = self.records[one.parts[0 if one.is_above else -1]]
            self.first[one.row] = min(self.first[one.row], self.first[one.parts[0]])
            self.last[one.row] = max(self.last[one.row], self.last[one.parts[-1]])

    def _take_apart(self, sums: list[Sum]) -> bool:
        """Take sums whose parts stand elsewhere, and so stay open to other sums."""
        for one in sums:
            self.found.append(replace(one, is_whole=False, is_distant=True))
            self.is_total[one.row], self.is_open[one.row] = True, False
        return bool(sums)

    def by_size(self) -> bool:
        """Take the rows that are called totals, and exceed the sum of the rows beside them."""
        chosen = self._agreed(self._compatible([one for one in self.possible if one.is_more]))
        self._take(chosen)
        return bool(chosen)

    def across_labels(self) -> bool:
        """Search among the rows that share labels, as the rows of one year or of one sex do."""
        sizes = self.evidence.figures.sizes
        rows = self.rows[~self.is_total[self.rows] & (sizes[self.rows] == 1)]
        if len(rows) < sizes.sum() / 4:
            return False
        for groups in _groupings(self.evidence.codes[rows]):
            order = groups.argsort(kind="stable")
            order = order[np.bincount(groups)[groups[order]] > 2]
            if self._among(rows[order], groups[order]):
                return True
        return False

    def at_outer_levels(self) -> bool:
        """Search without the indented rows, which may be only some of their parent's parts."""
        rows = self.rows[self.is_open[self.rows]]
        indents = self.evidence.figures.indents[rows]
        outer = (rows[indents < level] for level in np.unique(indents)[:0:-1][:MAX_KEYS])
        return any(self._among(some, np.zeros(len(some), int)) for some in outer)

    def _among(self, rows: Array, groups: Array) -> bool:
        search = _Search(self.evidence, rows, groups + 1, np.zeros_like(self.breaks))
        search.run()
        found = [one for one in search.found if not self.is_total[one.row]]
        # Each way to choose rows is another chance of a coincidence.
        if sum(1 + (one.margin > SURE) for one in found if one.count > 1) > 1:
            return self._take_apart(found)
        return False

    def once_more(self) -> None:
        """Find the sections further down that break down a total again, past some that do not."""
        rows = self.rows[self.is_open[self.rows]]
        if not self.is_total[rows].any():
            return
        sums = distant_sums(self.evidence, rows, self.is_total[rows])
        for one in sorted(sums, key=lambda one: one.parts[0]):
            if one.is_above and self.is_open[one.row] and self.is_open[one.parts].all():
                self._take([one])

    def at_a_distance(self) -> bool:
        rows = self.rows
        for some in (rows[~self.is_total[rows]], rows[self.is_open[rows]]):
            candidates = self.is_open[some] & ~self.is_total[some]
            sums = self._agreed(distant_sums(self.evidence, some, candidates))
            chosen: dict[int, Sum] = {}
            parts: set[int] = set()
            for one in sorted(sums, key=lambda one: -one.margin):
                if one.row not in parts and chosen.keys().isdisjoint([one.row, *one.parts]):
                    chosen[one.row] = one
                    parts.update(one.parts.tolist())
            if chosen or not self.found:
                return self._take_apart([*chosen.values()])
        return False


def _groupings(codes: Array) -> Iterator[Array]:
    """Yield a group for each row, by all its labels or by all but one, if the groups interleave."""
    width = codes.shape[1]
    if not 0 < width <= MAX_KEYS or len(codes) < 6:
        return
    if width == 1:  # Rows such as "Per cent" may stand between rows with labels of their own.
        codes = codes * (np.bincount(codes[:, 0])[codes] > 2)
    for left_out in range(width + 1) if width > 1 else [width]:
        keys = codes[:, np.arange(width) != left_out]
        groups = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
        sizes = np.bincount(groups)
        runs = np.count_nonzero(np.diff(groups)) + 1
        if sizes[sizes > 2].sum() * 2 > len(groups) and runs > len(sizes):
            yield groups
