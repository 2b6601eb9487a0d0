"""Finds the rows that are sums of other rows: first those beside their parts, then the others."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from codeact.tables.grid import Array
from codeact.tables.layout.distant import differences, distant_sums
from codeact.tables.layout.evidence import SURE, Evidence
from codeact.tables.layout.search import Search
from codeact.tables.layout.spans import Sum

MAX_STEPS = 8
MAX_KEYS = 6
MAX_FAR_ENDS = 12


def find_sums(evidence: Evidence) -> Search:
    """Return the finished search. A row that is broken down in several ways has a sum for each."""
    figures = evidence.figures
    breaks = np.append(0, np.cumsum(figures.after_gap | np.append(False, ~figures.is_filled[:-1])))
    rows = np.flatnonzero(figures.is_filled)
    search = Search(evidence, rows, np.zeros(len(rows), int), breaks)
    search.run()
    steps = (_at_far_ends, _across_labels, _at_outer_levels, _at_a_distance, _by_analogy, _by_label)
    for _ in range(MAX_STEPS):
        if not any(step(search) for step in steps):
            break
        search.run()
    _once_more(search)
    is_free = search.is_open & ~search.is_total
    for one in search.found:
        is_free[one.parts] = False
    _take_apart(search, differences(evidence, rows, is_free[rows]))
    return search


def _open_rows(search: Search) -> Array:
    return np.asarray(search.rows[search.is_open[search.rows]])


def _take_apart(search: Search, sums: list[Sum]) -> bool:
    """Take sums whose parts stand elsewhere, and so stay open to other sums."""
    for one in sums:
        search.found.append(replace(one, is_whole=False, is_distant=True, left_out=()))
        search.is_total[one.row], search.is_open[one.row] = True, False
    return bool(sums)


def _at_far_ends(search: Search) -> bool:
    """Test the farthest part of each sum, which may itself add up the rows beyond it."""
    outermost = [one for one in search.found if search.is_open[one.row]]
    for outer in outermost if len(outermost) <= MAX_FAR_ENDS else ():
        far = int(outer.parts[-1 if outer.is_above else 0])
        trial = search.copy()
        trial.is_open[outer.row], trial.is_open[far] = False, True
        beyond = _open_rows(trial) > far if outer.is_above else _open_rows(trial) < far
        if search.is_total[far] or beyond.sum() < 2:
            continue
        for one in trial.candidates():
            is_further = one.row == far and one.is_above == outer.is_above
            if is_further and one.margin >= 0 and one.count > 1:
                search.found.remove(outer)
                search.take([one])
                search.take([outer])
                return True
    return False


def _across_labels(search: Search) -> bool:
    """Search among the rows that share labels, as the rows of one year or of one sex do."""
    sizes, rows = search.evidence.figures.sizes, search.rows
    rows = rows[~search.is_total[rows] & (sizes[rows] == 1)]
    if len(rows) < sizes.sum() / 4:
        return False
    for groups in _groupings(search.evidence.codes[rows]):
        order = groups.argsort(kind="stable")
        order = order[np.bincount(groups)[groups[order]] > 2]
        if _take_apart(search, _among(search, rows[order], groups[order])):
            return True
    return False


def _at_outer_levels(search: Search) -> bool:
    """Search without the indented rows, which may be only some of their parent's parts."""
    rows = _open_rows(search)
    indents = search.evidence.figures.indents[rows]
    for level in np.unique(indents)[:0:-1][:MAX_KEYS]:
        outer = rows[indents < level]
        sums = _among(search, outer, np.zeros(len(outer), int))
        for one in sums:
            # What is indented under the last part is left out too.
            end = np.append(outer, rows[-1] + 1)[outer.searchsorted(one.parts[-1], "right")]
            within = (rows > one.parts[0]) & (rows < end) & (indents >= level)
            search.take([replace(one, left_out=tuple(rows[within].tolist()))])
        if sums:
            return True
    return False


def _among(search: Search, rows: Array, groups: Array) -> list[Sum]:
    inner = Search(search.evidence, rows, groups + 1, np.zeros_like(search.breaks))
    inner.run()
    found = [one for one in inner.found if not search.is_total[one.row]]
    # Each way to choose rows is another chance of a coincidence.
    is_enough = sum(1 + (one.margin > SURE) for one in found if one.count > 1) > 1
    return found if is_enough else []


def _at_a_distance(search: Search) -> bool:
    records = search.rows[~search.is_total[search.rows]]
    for rows in (_open_rows(search), records) if search.found else (records,):
        candidates = search.is_open[rows] & ~search.is_total[rows]
        sums = search.agreed(distant_sums(search.evidence, rows, candidates))
        chosen: dict[int, Sum] = {}
        parts: set[int] = set()
        # A row that is a total itself is no row to leave out.
        totals = {one.row for one in sums}
        sums = [one for one in sums if totals.isdisjoint(one.left_out)]
        for one in sorted(sums, key=lambda one: -one.margin - (0 < len(one.left_out) < 4)):
            if one.row not in parts and chosen.keys().isdisjoint([one.row, *one.parts]):
                chosen[one.row] = one
                parts.update(one.parts.tolist())
        for one in chosen.values():
            if one.left_out and search.is_open[[*one.parts, *one.left_out]].all():
                search.take([one])
            else:
                _take_apart(search, [one])
        if chosen:
            return True
    return False


def _by_analogy(search: Search) -> bool:
    """Take the doubtful sums whose parts are labelled as those of a sure one, as in a section of
    percentages that follows the counts."""
    codes = search.evidence.codes

    def pattern(one: Sum) -> tuple[bool, bytes]:
        return one.is_above, codes[one.parts].tobytes()

    doubtful = [one for one in search.possible if one.count > 1 and one.adding]
    doubtful = [one for one in doubtful if (codes[one.parts[0]] != codes[one.parts[-1]]).any()]
    known = {pattern(one) for one in search.found} if doubtful else set()
    chosen = search.compatible([one for one in doubtful if pattern(one) in known])
    search.take(chosen)
    return bool(chosen)


def _by_label(search: Search) -> bool:
    """Take the rows that look like totals, though the rows beside them add up to less, or add up
    in only one column."""
    sums = [one for one in search.possible if one.is_more or (one.margin >= 0 and one.count > 1)]
    chosen = search.agreed(search.compatible(sums))
    search.take(chosen)
    return bool(chosen)


def _once_more(search: Search) -> None:
    """Find the sections further down that break down a total again, past some that do not."""
    rows = _open_rows(search)
    sums = distant_sums(search.evidence, rows, search.is_total[rows])
    for one in sorted(sums, key=lambda one: one.parts[0]):
        if one.is_above and search.is_open[[one.row, *one.parts]].all():
            search.take([one])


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
