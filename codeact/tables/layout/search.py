"""Finds the rows that add up the rows beside them, from the innermost ones outwards.

Once a sum is found it takes the place of its parts, so that the next round can find the sum that
it is a part of. Sums that are sure by themselves come first. Those of small numbers count only if
together they explain the table.
"""

import math

import numpy as np

from codeact.tables.grid import Array
from codeact.tables.layout.evidence import NEEDED, SURE, Evidence
from codeact.tables.layout.spans import Order, Sum, adjacent_sums

MAX_ROUNDS = 12


class Search:
    """The state of a search among `rows`, in which no sum reaches from one group into another.

    `breaks` counts the blank rows and headings before each row of the table.
    """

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
            every = self.candidates()
            # Where other sums hold in many columns, one that holds in just one may be chance.
            is_wide = bool(self.found) and np.median([one.adding for one in self.found]) > 3
            sums = [one for one in every if not (one.is_more or (is_wide and one.adding == 1))]
            sure = [one for one in sums if one.margin >= 0 and self._is_plain(one)]
            sure += self._lone_members(sums, sure)
            chosen = self.agreed(self.compatible(sure)) or self._jointly(sums)
            if not chosen:
                self.possible = self.agreed([one for one in every if not self.is_total[one.row]])
                return
            self.take(chosen)

    def candidates(self) -> list[Sum]:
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

    def compatible(self, sums: list[Sum]) -> list[Sum]:
        """Choose the best sums such that no row is a part of two."""
        above = sum(one.bits + one.look for one in sums if one.is_above)
        usually_above = above > sum(one.bits + one.look for one in sums if not one.is_above)

        is_subtotal = np.zeros(len(self.is_total), bool)
        is_subtotal[[one.row for one in sums if one.count > 1 and one.margin >= 0]] = True
        is_subtotal &= self.evidence.is_worded & ~self.is_total

        def rank(one: Sum) -> float:
            if is_subtotal[one.parts].any():  # The inner sum comes first.
                return one.margin - 500
            layout = 3 * (one.is_above == usually_above) + SURE * one.is_outer
            return one.margin + layout - len(one.parts) / 1e6 - 1000 * bool(self.is_total[one.row])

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

    def agreed(self, sums: list[Sum]) -> list[Sum]:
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
        if not (sums := self.agreed(self.compatible(sums))):
            return []
        for some in ([one for one in sums if one.bits > NEEDED], sums):
            if chosen := self._proved_from_outside(some):
                return chosen

        trial = self.copy()
        trial.take(sums)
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
        trial, taken = self.copy(), sums
        for _ in range(3):
            if not taken:
                break
            trial.take(taken)
            outer = [one for one in trial.candidates() if one.count > 1 and not one.is_more]
            outer = trial.compatible([one for one in outer if trial._is_plain(one)])
            proved = {row for one in outer if one.margin >= 3 for row in one.parts.tolist()}
            for one in reversed(trial.found):
                proved.update(one.parts.tolist() if one.row in proved else ())
            if chosen := [one for one in sums if one.row in proved]:
                return chosen
            taken = [one for one in outer if one.bits > NEEDED]
        return []

    def copy(self) -> "Search":
        other = Search(self.evidence, self.rows, self.groups, self.breaks)
        other.is_total, other.is_open = self.is_total.copy(), self.is_open.copy()
        other.first, other.last = self.first.copy(), self.last.copy()
        other.records = self.records.copy()
        return other

    def take(self, sums: list[Sum]) -> None:
        """Put each sum in the place of its parts, and of the rows that it leaves out."""
        # In a chain of sums carried forward, each one needs the extent of the one before it.
        for one in sorted(sums, key=lambda one: -one.row if one.is_above else one.row):
            self.found.append(one)
            self.is_total[one.row], self.is_open[one.parts] = True, False
            self.is_open[[*one.left_out]] = False
            self.records[one.row] = self.records[one.parts[0 if one.is_above else -1]]
            self.first[one.row] = min(self.first[one.row], self.first[one.parts[0]])
            self.last[one.row] = max(self.last[one.row], self.last[one.parts[-1]])
