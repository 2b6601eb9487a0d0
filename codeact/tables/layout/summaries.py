"""Finds the rows at a table's ends that sum it up without being its sum: a count, a mean, a tax, or
the balance of an account."""

import math

import numpy as np

from codeact.tables.grid import Array, Mask
from codeact.tables.layout import words
from codeact.tables.layout.figures import Figures

_CLOSING_ROWS = 6
_BLOCK_ROWS = 60


def closing_statistics(figures: Figures, is_total: Mask) -> list[int]:
    """Return the last rows that hold a statistic of the records above them."""
    rows = np.flatnonzero(figures.has_numbers & ~is_total)
    for count in range(min(_CLOSING_ROWS, len(rows) - 2), 0, -1):
        records, closing = rows[:-count], rows[-count:].tolist()
        if all(_is_statistic(figures, row, records) for row in closing):
            return [*closing]
    return []


def _is_statistic(figures: Figures, row: int, records: Array) -> bool:
    own, label = figures.values[row], figures.label(row)
    columns, size = np.flatnonzero(~np.isnan(own)), figures.sizes[records].sum()
    is_named = bool(words.STATISTIC.fullmatch(label))
    if figures.sizes[row] > 1 or any(figures.label(other) == label for other in records[-30:]):
        return False
    if len(columns) == 1 and own[columns[0]] == size:
        # A count stands alone in its row, where a record would fill the other columns.
        return is_named or (len(own) > 2 and not np.isnan(figures.values[records]).any())
    if not is_named:
        return False
    for at in columns:
        cells = figures.values[records, at]
        sizes, cells = figures.sizes[records][~np.isnan(cells)], cells[~np.isnan(cells)]
        if len(cells) < 2:
            continue
        single = cells[sizes == 1] if (sizes == 1).sum() > 1 else cells
        known = (cells.sum() / sizes.sum(), np.median(single), single.min(), single.max())
        spreads = (single.std(), single.std(ddof=1), sizes.sum())
        if any(math.isclose(own[at], one, rel_tol=0.01) for one in (*known, *spreads)):
            return True
    return False


def closing_block(figures: Figures, is_total: Mask) -> list[int]:
    """Return the last rows, if they lack a label that every record has, and either follow the
    records' total, as a tax does, or add up to it, as sums by product do."""
    rows = np.flatnonzero(figures.has_numbers & ~is_total)
    for cells in figures.labels.values():
        count = int((cells[rows] != "").sum())
        records, block = rows[:count], rows[count:]
        if not 0 < len(block) <= min(_BLOCK_ROWS, count) or cells[block].any():
            continue
        ours, theirs = (np.nansum(figures.values[some], axis=0) for some in (block, records))
        between = np.arange(records[-1] + 1, block[0])
        closers = figures.values[between[is_total[between]]]
        follows = len(block) <= _CLOSING_ROWS and np.isclose(closers, theirs)[:, theirs != 0].any()
        is_apart = len(between) > 0 or figures.after_gap[block[0]]
        if follows or (is_apart and np.isclose(ours, theirs)[theirs != 0].any()):
            return [*block.tolist()]
    return []


def balances(figures: Figures, is_total: Mask) -> list[int]:
    """Return the balances among a ledger's dated records.

    A balance says in full that it is one. Or it stands at an end and has no date, and either has
    the word in its label, or opens what a like label closes.
    """
    rows = np.flatnonzero(figures.has_numbers)
    dates = [cells for at, cells in figures.labels.items() if at in figures.dates]
    if len(rows) < 3 or not dates:
        return []
    stated = rows[figures.matching(words.STATED_BALANCE)[rows]].tolist()
    found = stated if len(stated) * 2 <= figures.sizes[rows].sum() else []
    is_dated = np.array([any(map(str.isdigit, cell)) for cell in dates[0][rows]])
    ends = dict.fromkeys([0, 1, len(rows) - 2, len(rows) - 1])
    named = [at for at in ends if words.BALANCE.search(figures.label(rows[at]))]
    first, last = (figures.label(rows[at]).split() for at in (0, -1))
    are_alike = not is_dated[0] and len(first) == len(last) and not {*first}.isdisjoint(last)
    if is_total[rows[-1]] and (are_alike or named == [0, len(rows) - 1]):
        return [*found, int(rows[0])]
    if is_dated.sum() < max(2, len(rows) * 0.9 - len(named)):
        return [*found]
    return [*found, *(int(rows[at]) for at in named if not is_dated[at])]


def undated_last_row(figures: Figures, is_total: Mask) -> int | None:
    """Return a ledger's last row if it alone has no date, and a larger number than any record."""
    rows = np.flatnonzero(figures.has_numbers & ~is_total)
    for at in figures.dates & figures.labels.keys():
        is_dated = figures.labels[at][rows] != ""
        if len(rows) > 2 and is_dated[:-1].all() and not is_dated[-1]:
            sizes = np.nan_to_num(np.abs(figures.values[rows[figures.sizes[rows] == 1]]))
            if (sizes[-1] > sizes[:-1].max(axis=0, initial=0)).any():
                return int(rows[-1])
    return None
