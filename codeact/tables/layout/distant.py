"""Finds the sums whose parts do not stand beside them. There are so many ways to choose those parts
that only a short table is searched, and several columns must add up."""

import math
from dataclasses import replace

import numpy as np

from codeact.tables.grid import Array, Mask
from codeact.tables.layout.evidence import NEEDED, OPEN_END, Evidence, Spans
from codeact.tables.layout.spans import Sum, key_columns, nearest_in

MAX_ROWS = 300


def distant_sums(evidence: Evidence, rows: Array, candidates: Mask) -> list[Sum]:
    """Return the `candidates` among the rows that add up a span elsewhere, as a quarter may its
    months, or the span beside them without a few rows, such as those that say "of which"."""
    cells, size = evidence.cells[rows], len(rows)
    if not 3 < size <= MAX_ROWS or cells.shape[1] < 2 or not candidates.any():
        return []
    start, stop = np.triu_indices(size + 1, 1)
    own = np.flatnonzero(candidates & cells.any(axis=1))
    leading = own[evidence.is_worded[rows[own]] | (own == 0) | (own == size - 1)][:20]
    outer, end = (pairs.ravel() for pairs in np.meshgrid(leading, np.arange(size + 1)))
    outers = Spans(outer, np.where(end > outer, outer + 1, end), np.where(end > outer, end, outer))
    tried = []
    for column in key_columns(cells, evidence.steps)[:3]:
        running = np.append(0, cells[:, column].cumsum())
        order = (running[stop] - running[start]).argsort()
        ranked = (running[stop] - running[start])[order]
        spare = running[outers.stop] - running[outers.start] - cells[outer, column]
        for shift in (-1, 0, 1):
            at = order[np.clip(nearest_in(ranked, cells[own, column]) + shift, 0, len(order) - 1)]
            is_apart = (own < start[at]) | (own >= stop[at])
            tried.append(np.array([own, start[at], stop[at], start[at], start[at]])[:, is_apart])
            at = order[np.clip(nearest_in(ranked, spare) + shift, 0, len(order) - 1)]
            is_within = (start[at] >= outers.start + (end <= outer)) & (
                stop[at] <= outers.stop - (end > outer)
            )
            both = np.array([outer, outers.start, outers.stop, start[at], stop[at]])
            tried.append(both[:, is_within])
    own, start, stop, left, right = np.unique(np.concatenate(tried, axis=1), axis=1)
    spans = Spans(own, start, stop)
    weights = evidence.weigh(rows, spans, np.zeros(len(own), bool), Spans(own, left, right))
    look = np.minimum(evidence.look(rows[own], rows[start], rows[stop - 1]), 3)
    margin = weights.bits + look - (NEEDED + OPEN_END + 3 * math.log2(size))
    kept = (margin >= 0) & (weights.parts > 1) & (weights.adding > 1) & (weights.odd == 0)
    found = []
    for n in np.flatnonzero(kept).tolist():
        parts = np.append(rows[start[n] : left[n]], rows[right[n] : stop[n]])
        one = Sum(int(rows[own[n]]), parts, margin[n], weights.bits[n], look[n], len(parts))
        found.append(replace(one, left_out=tuple(rows[left[n] : right[n]].tolist())))
    return found


def differences(evidence: Evidence, rows: Array, candidates: Mask) -> list[Sum]:
    """Return the `candidates` that are the difference or the sum of two rows anywhere above them,
    as a margin is."""
    cells, size = evidence.cells[rows], len(rows)
    if not 3 < size <= MAX_ROWS or cells.shape[1] < 2 or not candidates.any():
        return []
    own, key = np.flatnonzero(candidates), cells[:, key_columns(cells, evidence.steps)[0]]
    first, second = np.triu_indices(size, 1)
    trios = []
    for sign, (a, b) in ((1, (first, second)), (-1, (first, second)), (-1, (second, first))):
        order = (key[a] + sign * key[b]).argsort()
        at = order[nearest_in((key[a] + sign * key[b])[order], key[own])]
        trio = (own, a[at], b[at]) if sign > 0 else (a[at], b[at], own)
        trios.append(np.column_stack([*trio, own])[second[at] < own])
    # Each trio is weighed as a sum above its two parts.
    tried = np.concatenate(trios)
    heads = np.arange(len(tried)) * 3
    spans = Spans(heads, heads + 1, heads + 3)
    weights = evidence.weigh(rows[tried[:, :3].ravel()], spans, np.zeros(len(tried), bool))
    margin = weights.bits - (NEEDED + OPEN_END + 3 * math.log2(size))
    kept = (margin >= 0) & (weights.parts == 2) & (weights.adding > 1) & (weights.missing == 0)
    # A row that is lost in the others' rounding would make a sum of any two like rows.
    sizes = np.abs(key[tried[:, :3]])
    kept &= sizes.min(axis=1) * 200 > sizes.max(axis=1)
    found = {}
    for n in np.flatnonzero(kept).tolist():
        *three, row = rows[tried[n]].tolist()
        parts = np.array(sorted({*three} - {row}))
        found[row] = Sum(row, parts, margin[n], weights.bits[n], 0, 2, int(weights.adding[n]))
    return [*found.values()]
