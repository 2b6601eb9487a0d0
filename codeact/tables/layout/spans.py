"""Proposes the spans of rows that each row may add up, and weighs them all at once.

A span's sum is the difference of two running sums, so the span that fits a row is found by looking
up one number. The search therefore grows about linearly with the rows.
"""

import math
from dataclasses import dataclass

import numpy as np

from codeact.tables.grid import Array, Mask
from codeact.tables.layout.evidence import NEEDED, OPEN_END, Evidence, Spans

_KEY_COLUMNS = 6


@dataclass(frozen=True, eq=False)
class Sum:
    """A row that adds up other rows."""

    row: int
    parts: Array
    margin: float
    """The bits of evidence beyond those that it needs by itself."""
    bits: float
    """The bits that its numbers give."""
    look: float
    """The bits that its look gives."""
    count: int
    """How many parts hold something other than zeros."""
    adding: int = 2
    """How many of its numbers add up."""
    is_closed: bool = False
    """Whether its parts end where something in the layout does."""
    is_whole: bool = False
    is_outer: bool = False
    """Whether its parts are just the rows that are indented below it."""
    is_odd: bool = False
    """Whether some of its numbers contradict it."""
    is_more: bool = False
    """Whether it is called a total and exceeds its parts, as if some of them were not shown."""
    is_distant: bool = False
    """Whether its parts stand elsewhere, or among other rows."""
    left_out: tuple[int, ...] = ()
    """The rows among its parts that it does not count, such as those that say "of which"."""

    @property
    def is_above(self) -> bool:
        return bool(self.row < self.parts[0])


@dataclass(frozen=True)
class Order:
    """Rows in the order in which they are searched."""

    rows: Array
    groups: Array
    """An ascending number for each row. No span reaches from one group into another."""
    walls: Mask
    """Whether the layout has a break before each row, and after the last."""


def adjacent_sums(evidence: Evidence, order: Order, records: Array) -> list[Sum]:
    """Return each row that may add up the rows straight above or below it.

    `records` has for each row of the table itself, or one of its records if it is a total.
    """
    rows, size = order.rows, len(order.rows)
    if size < 2:
        return []
    at = np.arange(size)
    before, after = rows[np.maximum(at - 1, 0)], rows[np.minimum(at + 1, size - 1)]
    is_marked = evidence.is_worded[rows] | (records[rows] != rows)
    is_marked |= evidence.lacks_label(rows, before) | evidence.lacks_label(rows, after)
    indents = evidence.figures.indents[rows]
    walls = order.walls | np.append(is_marked, True) | np.append(True, is_marked)
    walls[1:-1] |= indents[1:] != indents[:-1]
    first, last = (order.groups.searchsorted(order.groups, side) for side in ("left", "right"))

    spans = _proposed(evidence, rows, walls, first, last)
    is_above = spans.own < spans.start
    is_closed = walls[np.where(is_above, spans.stop, spans.start)]
    is_whole = (spans.stop - spans.start == size - 1) & (order.groups[-1] == 0)
    weights = evidence.weigh(rows, spans, is_closed)
    ends = rows[spans.start], rows[spans.stop - 1]
    near, far = np.where(is_above, ends, ends[::-1])
    look = evidence.look(rows[spans.own], near, far, records)
    look = np.where(is_closed, look, np.minimum(look, look / 2))

    # A record is seldom as large as three others together, unless the list is sorted by size.
    needed = (
        NEEDED
        - 4 * ((weights.parts > 2) & (evidence.cells.min() >= 0))
        + 2 * (is_above & (look <= 0))
    )
    needed = np.where(is_whole, needed, NEEDED + math.log2(size) + OPEN_END * ~is_closed)
    # A row has only one span of rows that are indented below it.
    is_outer = indents[spans.own] < np.minimum(indents[spans.start], indents[spans.stop - 1])
    is_outer &= is_above & (np.append(indents, 0)[spans.stop] <= indents[spans.own])
    needed = np.where(is_outer & (weights.missing == 0), np.minimum(needed, NEEDED), needed)
    margin = weights.bits + look - needed
    # One number in the middle of a list may be a payment that settles the rows before it.
    is_placed = is_whole | (is_closed & ((margin > NEEDED) | (weights.parts >= 10)))
    is_placed &= weights.is_telling
    is_thin = (weights.adding < 2) & np.where(is_placed, look < 0, look <= 0)
    margin = np.where(is_thin, np.minimum(margin, -1), margin)
    is_copy = (weights.parts == 1) & (weights.missing == 0) & (weights.adding > 0)
    adds = (weights.parts > 1) & (weights.adding > 0)
    may_add = (weights.missing == 0) & (look >= 7) & is_closed & (spans.stop - spans.start > 1)
    kept = (adds | is_copy | may_add) & ((margin >= 0) | (weights.bits + look > 1.5))
    kept &= (
        (margin >= 0) | (weights.missing <= weights.adding) | (look > 0) | (weights.bits > NEEDED)
    )
    kept &= (margin >= 0) | (weights.odd <= weights.adding)
    is_more = weights.exceeds & (weights.parts > 2) & is_closed & (look >= 7)
    is_more &= evidence.is_worded[rows[spans.own]] & ~kept
    return [
        Sum(
            int(rows[spans.own[n]]),
            rows[spans.start[n] : spans.stop[n]],
            margin[n],
            weights.bits[n],
            look[n],
            int(weights.parts[n]),
            int(weights.adding[n]),
            is_closed=is_closed[n],
            is_whole=is_whole[n],
            is_outer=is_outer[n],
            is_odd=weights.odd[n] > 0,
            is_more=is_more[n],
        )
        for n in np.flatnonzero(kept | is_more).tolist()
    ]


def _proposed(evidence: Evidence, rows: Array, walls: Mask, first: Array, last: Array) -> Spans:
    """Return the spans whose sums fit in some column, and those that the layout suggests."""
    cells, at, size = evidence.cells[rows], np.arange(len(rows)), len(rows)
    breaks = np.flatnonzero(walls)
    previous = breaks[np.maximum(breaks.searchsorted(at) - 1, 0)]
    following = breaks[np.minimum(breaks.searchsorted(at + 1, "right"), len(breaks) - 1)]
    found = [at * (size + 1) + end for end in (previous, following)]
    sizes = np.append(0, evidence.figures.sizes[rows].cumsum())
    for column in key_columns(cells, evidence.steps):
        own, running = cells[:, column], np.append(0, cells[:, column].cumsum())
        ends = [first, last, np.maximum(at - 1, 0), np.minimum(at + 2, size)]
        order = running.argsort(kind="stable")
        ranked = running[order]
        for wanted in (running[:-1] - own, running[1:] + own):
            nearest = ranked[nearest_in(ranked, wanted)]
            # Rows of zeros give several ends the same sum.
            ends += [
                order[ranked.searchsorted(nearest)],
                order[ranked.searchsorted(nearest, "right") - 1],
            ]
        if own.min() < 0:  # The running sum then comes back to the same number far away.
            ends += [np.clip(at + step, 0, size) for step in (-2, -3, -4, 3, 4, 5)]
        for end in ends:
            near = np.where(end > at, at + 1, at)
            sums = (running[end] - running[near]) * np.sign(end - near)
            parts = np.abs(sizes[end] - sizes[near])
            slack = evidence.slack(np.abs(own), parts, evidence.steps[column])
            found.append((at * (size + 1) + end)[(own != 0) & (np.abs(sums - own) <= slack)])
    own, end = np.divmod(np.unique(np.concatenate(found)), size + 1)
    spans = Spans(own, np.where(end > own, own + 1, end), np.where(end > own, end, own))
    is_inside = (spans.start >= first[own]) & (spans.stop <= last[own])
    is_one_row = evidence.figures.sizes[rows[own]] == 1
    return spans[is_inside & is_one_row & (spans.start < spans.stop) & cells[own].any(axis=1)]


def key_columns(cells: Array, steps: Array) -> list[int]:
    """Return the columns with the most digits, in which a sum is least likely to fit by chance."""
    digits = np.log1p(np.abs(cells[:2000]) / steps).sum(axis=0)
    # Rates have many digits but do not add up, so the columns with the largest numbers count too.
    by_digits, by_size = (-digits).argsort(), (-np.abs(cells[:2000]).max(axis=0)).argsort()
    # The sums of a long series may hold in only some of its years.
    spread = np.resize([0, len(steps) // 2, len(steps) - 1], len(steps))
    ranked = np.column_stack([by_size, by_digits, spread]).ravel().tolist()
    return [*dict.fromkeys(ranked)][:_KEY_COLUMNS]


def nearest_in(ranked: Array, wanted: Array) -> Array:
    above = np.clip(ranked.searchsorted(wanted), 1, len(ranked) - 1)
    return np.asarray(above - (wanted - ranked[above - 1] < ranked[above] - wanted))
