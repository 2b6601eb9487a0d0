"""Parts the records into tables that can each be summed, where a sheet counts a total twice."""

from collections import defaultdict

import numpy as np

from codeact.tables.grid import Array, Mask
from codeact.tables.layout.figures import Figures
from codeact.tables.layout.spans import Sum


def find_breakdowns(figures: Figures, sums: list[Sum], is_total: Mask) -> tuple[list[Sum], Array]:
    """Return the sums that have parts of their own, and each row's table, counted from 0.

    A further table holds the rows that break down a total once more, as by place after by age, or
    those that a total leaves out. A row that turns out to be a difference is added to `is_total`.
    """
    parts: dict[int, list[int]] = defaultdict(list)
    homes, kept = np.zeros(len(figures), int), []

    def below(rows: list[int]) -> list[int]:
        for row in rows:  # The list grows as it is read.
            rows += parts[row]
        return rows

    for one in sums:
        rows = one.parts.tolist()
        if one.is_distant or not parts[one.row]:
            parts[one.row] = parts[one.row] if one.is_distant else rows
            kept.append(one)
        elif one.count == 2 and is_total[one.parts].sum() == 1:
            is_total[one.parts] = True  # The other row is the difference of two totals.
        elif one.count == 1:
            later = below([one.row])
            if _differ(figures, later, below(rows), is_total):
                homes[later] = homes.max() + 1
        else:
            first = below([one.row])
            if not is_total[first].all():
                homes[below(rows)] = homes.max() + 1
            # The rows that it passes over break the total down too, though not exactly.
            between = np.arange(max(first) + 1, min(rows))
            homes[between[homes[between] == 0]] = homes.max() + 1
            kept.append(one)
    last = homes.max() + 1
    homes[below([row for one in sums for row in one.left_out])] = last
    return kept, _renumbered(homes, figures.is_filled & ~is_total, last)


def _renumbered(homes: Array, is_record: Mask, left_out: int) -> Array:
    """Number the tables that hold records. The first stays first, unless another has far more."""
    sizes = np.bincount(homes[is_record], minlength=left_out + 1)
    order = np.flatnonzero(sizes).tolist()
    if order and sizes[finest := int(sizes[:left_out].argmax())] > 3 * sizes[order[0]]:
        order.insert(0, order.pop(order.index(finest)))
    numbers = np.zeros(len(sizes), int)
    numbers[order] = range(len(order))
    return np.asarray(numbers[homes])


def _differ(figures: Figures, rows: list[int], others: list[int], is_total: Mask) -> bool:
    """Whether two equal totals have different parts, unlike two months with the same rents."""
    ours, theirs = (
        {tuple(np.nan_to_num(figures.values[row])) for row in side if not is_total[row]}
        for side in (rows, others)
    )
    is_share = bool(np.isin(figures.values[rows[0]], (1, 100)).any())
    return len(ours & theirs) * 2 < len(ours) and not is_share
