"""Weighs the evidence that a row is the sum of a span of other rows, and no coincidence.

Evidence is counted in bits: each one halves the chance of a coincidence. Numbers that add up give
bits by their digits, and a row's look adds or takes some. What is needed grows with the number of
places in which such a sum could have been found.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from codeact.tables.grid import Array, Mask
from codeact.tables.layout import words
from codeact.tables.layout.figures import Figures, labelled

_STEPS = (1000, 100, 10, 5, 3, 1, 0.1, 0.01, 0.001)
_SAMPLE_ROWS = 200

NEEDED = 6.5
"""The bits that a row needs if it adds up all the others, which it can do in only one way."""
SURE = 12
"""The bits to spare from which a sum stands, whatever the rest of the table suggests."""
OPEN_END = 5
"""The further bits for a span that ends where nothing in the layout does."""
_BARE_WORD, _WORD, _WORD_IN_RECORD = 10, 7, 3
_BLANK_LABEL, _BLANK_DETAIL, _INDENT = 7, 3, 7
_LIKE_A_RECORD = -6
_CONTRADICTION = -3


@dataclass(frozen=True)
class Spans:
    """Rows to test, each with its span. All are positions in one list of rows."""

    own: Array
    start: Array
    stop: Array

    def __getitem__(self, chosen: Array) -> Self:
        return type(self)(self.own[chosen], self.start[chosen], self.stop[chosen])


@dataclass(frozen=True)
class Weights:
    """What the numbers say of each span."""

    bits: Array
    parts: Array
    """How many of the span's rows hold something other than zeros."""
    adding: Array
    """How many of the row's numbers are the sum of the parts."""
    missing: Array
    """How many are not, though nothing is withheld from the parts."""
    odd: Array
    """How many of those are too large or too small to be a rate or an average."""
    is_telling: Mask
    """Whether some number is the sum of several others, or exactly that of two."""
    exceeds: Mask
    """Whether the row is as large as its parts or larger, in several columns and in most."""


class Evidence:
    def __init__(self, figures: Figures) -> None:
        self.figures, self.cells = figures, np.nan_to_num(figures.values)
        sample = self.cells[figures.sizes == 1][: _SAMPLE_ROWS * 10]
        self.steps = np.array([_step(column) for column in sample.T])
        """The unit to which each column's numbers may have been rounded."""
        self._most_bits = np.array([_bits_of_a_repeat(column) for column in sample.T])
        self._novelty = _novelty(sample[:_SAMPLE_ROWS])
        self._ways = np.array(
            [math.lgamma(n + 1) / math.log(2) for n in range(len(self.steps) + 1)]
        )

        self.is_worded = figures.matching(words.IN_LABEL)
        self.is_bare = self.is_worded
        if self.is_worded.any():
            self.is_bare = figures.matching(words.WHOLE_LABEL)
        self.codes = np.zeros((len(figures), len(figures.labels)), int)
        """A number for each label, which is 0 for a blank."""
        for at, cells in enumerate(figures.labels.values()):
            known = {"": 0}
            self.codes[:, at] = [known.setdefault(cell, len(known)) for cell in cells]
        self._is_usual = (self.codes[figures.has_numbers] != 0).mean(axis=0) > 0.4
        self._is_telling = self._is_usual & self._has_large_blanks()
        self._is_ordinal = np.zeros(self.codes.shape, bool)
        """The labels that are dates or serial numbers, unlike a word in their column."""
        for column, at in enumerate(figures.labels):
            if at in figures.dates or at in figures.numbers:
                self._is_ordinal[:, column] = labelled(figures.texts[at], r"\d")

    def _has_large_blanks(self) -> Mask:
        """Whether each column is blank on large rows, as on totals, and not just here and there."""
        rows = self.figures.has_numbers & (self.figures.sizes == 1)
        sizes, found = np.abs(self.cells[rows]).sum(axis=1), []
        for is_blank in (self.codes[rows] == 0).T:
            if is_blank.sum() < 3 or is_blank.all():
                found.append(True)
                continue
            # The row before is the fair comparison, since groups differ in size.
            before = np.maximum.accumulate(np.arange(len(sizes)) * ~is_blank)[is_blank]
            lead = np.sign(sizes[is_blank] - sizes[before]).mean()
            found.append(bool(lead > 0.5 or (lead > 0.2 and (self.cells < 0).any())))
        return np.array(found, bool)

    def slack(self, own: Array, parts: Array, steps: Array) -> Array:
        """Return how far a sum may be from its parts by rounding, or by a revision of a few."""
        rounding = steps * np.minimum((parts + 1) / 2, np.sqrt(parts + 1))
        # Small whole numbers are counts, which are exact.
        share = np.where(steps < 1, 0.2, np.where(steps < 100, 0.02, 0.05))
        return np.asarray(np.maximum(np.minimum(rounding, own * share), own / 2000))

    def weigh(
        self, rows: Array, spans: Spans, is_closed: Mask, less: Spans | None = None
    ) -> Weights:
        """Weigh the numbers of spans of `rows`, without the rows of the spans in `less`."""

        def added(cells: Array) -> Array:
            running = np.concatenate([np.zeros_like(cells[:1]), cells.cumsum(axis=0)])
            sums = running[spans.stop] - running[spans.start]
            return np.asarray(sums - (running[less.stop] - running[less.start]) if less else sums)

        cells = self.cells[rows]
        own, sums, volume = cells[spans.own], added(cells), added(np.abs(cells))
        parts = added(cells.any(axis=1) * self.figures.sizes[rows])
        size, error, count = np.abs(own), np.abs(sums - own), np.maximum(parts, 1)[:, None]
        is_tested = (size > 0) | (volume > 0) & ~np.isnan(self.figures.values[rows[spans.own]])
        adds = (size > 0) & (error <= self.slack(size, count, self.steps))
        is_near = (size > 0) & (error <= size / 100)
        is_short = (added(self.figures.withheld[rows].astype(int)) > 0) & (own > sums)
        misses = is_tested & ~(adds | is_near | is_short)
        is_void = (size == 0) & (volume == sums)
        terms = added((cells != 0).astype(int))
        largest_rate = volume * np.where(terms > 1, 0.75, 1)
        odd = misses & ((size > largest_rate) & (volume > 0) | is_void)

        # An open span grows until it passes the row's number, so it lands within one part of it.
        spread = np.minimum(volume / np.where(is_closed[:, None], 2, count), size)
        bits = np.log2(np.maximum(spread / (2 * error + self.steps), 1))
        bits = np.minimum(bits, self._most_bits + np.log2(count)) * (adds | is_near)
        best = bits.max(axis=1)
        further = np.maximum(bits + self._novelty, 0)
        further[np.arange(len(bits)), bits.argmax(axis=1)] = 0
        hits, missing = (adds | is_near).sum(axis=1), misses.sum(axis=1)
        # Among many columns, some will add up by chance.
        choices = self._ways[hits + missing] - self._ways[hits] - self._ways[missing]
        total = best + further.sum(axis=1) - choices + _CONTRADICTION * odd.sum(axis=1)
        larger = ((own >= 0.97 * sums) & (sums > 0)).sum(axis=1)
        exceeds = (larger > 1) & (larger * 2 >= is_tested.sum(axis=1))
        # Parts that together are smaller than the error only hide a near repeat of the largest one.
        beside_largest = volume - np.sqrt(np.maximum(added(cells**2), 0))
        is_near_sum = (terms > 2) & (beside_largest >= error)
        is_telling = (adds & (is_near_sum | (terms > 1) & (error <= size * 1e-9))).any(axis=1)
        return Weights(
            total, parts, adds.sum(axis=1), missing, odd.sum(axis=1), is_telling, exceeds
        )

    def lacks_label(self, own: Array, other: Array) -> Mask:
        """Whether each row leaves blank a label that is usual, and that the other row has."""
        blank = (self.codes[own] == 0) & (self.codes[other] != 0) & self._is_telling
        return np.asarray(blank.any(axis=1))

    def _names_group(self, row: int, part: int) -> bool:
        """Whether a row's first label repeats that of a part, and adds a word: "North, in all"."""
        labels = [*self.figures.labels.values()][self._is_usual.argmax()]
        return {*labels[part].split()} < {*labels[row].replace(",", " ").split()}

    def look(self, own: Array, near: Array, far: Array, records: Array | None = None) -> Array:
        """Return the bits that each row's look gives, beside its nearest and farthest parts.

        Where those may be totals themselves, `records` has a record for each row of the table.
        """
        first, second = (near, far) if records is None else (records[near], records[far])
        lacks = self.lacks_label(own, first) & (self.lacks_label(own, second) | (far < own))
        word = np.where(lacks | (self._is_usual.sum() < 2), _WORD, _WORD_IN_RECORD)
        word = np.where(self.is_bare[own], _BARE_WORD, word * self.is_worded[own])
        indents = self.figures.indents
        stands_out = indents[own] < np.minimum(indents[near], indents[far])
        differs = (self.codes[own] != self.codes[near]) & (self.codes[own] != 0)
        has_own_labels = (differs.sum(axis=1) > 1) & ~lacks
        # A record has a date or a serial number of its own, and a total has none.
        is_in_order = (differs & self._is_ordinal[own]).any(axis=1) & ~self.is_worded[own]
        # Nobody could tell a total from a part that has just the same labels.
        is_twin = (self.codes[own] == self.codes[near]).all(axis=1) & self.codes[own].any(axis=1)
        is_twin &= ~(stands_out | self.is_worded[own])
        against = _LIKE_A_RECORD * (has_own_labels.astype(int) + is_in_order + 2 * is_twin)
        # A row that has a name of its own, and lacks only a later detail, may well be a record.
        is_named = differs[:, self._is_usual][:, :1].any(axis=1) & ~self.is_worded[own]
        for at in np.flatnonzero(is_named & lacks).tolist():
            is_named[at] = not self._names_group(own[at], first[at])
        blank = lacks * np.where(is_named, _BLANK_DETAIL, _BLANK_LABEL)
        return np.asarray(word + blank + _INDENT * stands_out + against)


def _step(column: Array) -> float:
    """Return the largest unit of which most of a column's numbers are multiples."""
    column = column[column != 0]
    for step in _STEPS:
        is_multiple = np.abs(column / step - np.round(column / step)) < 1e-6
        needed = 1 if step >= 1 else 0.7
        if is_multiple.sum() >= needed * len(column) and (step != 3 or len(column) > 7):
            return step
    return float(np.median(np.abs(column)) * 1e-6)


def _bits_of_a_repeat(column: Array) -> float:
    """Return how rare it is for two rows to be equal. A few prices add up often, however long."""
    counts = np.unique(column[column != 0], return_counts=True)[1]
    size, pairs = counts.sum(), (counts * (counts - 1)).sum()
    return math.log2(size * (size - 1) / pairs) if pairs and size >= 20 else math.inf


def _novelty(cells: Array) -> Array:
    """Return the bits that each column loses by following another one, as a tax follows a price."""
    lost = np.zeros(cells.shape[1])
    for at in range(cells.shape[1]):
        own = cells[cells[:, at] != 0]
        if len(own) < 2 or len(lost) < 2:
            continue
        ratios = np.delete(own, at, axis=1) / own[:, [at]]
        usual = np.median(ratios, axis=0)
        changes = np.abs(np.diff(ratios, axis=0)).mean(axis=0)[usual != 0] / np.abs(
            usual[usual != 0]
        )
        lost[at] = math.log2(max(changes.min(initial=1), 1e-12))
    return lost
