"""Finds the like tables that only sum up others, and so must not be stacked with them."""

import math
from collections.abc import Iterator, Sequence

import pyarrow.compute as pc

from codeact.core.table.facts import column_type
from codeact.core.table.record import Table
from codeact.tables.columns.names import is_id_name
from codeact.tables.stacking.naming import naming_of
from codeact.tables.stacking.sketches import NUMBERS

_TOTALS = {"total", "totals", "summary", "ytd", "combined", "gesamt"}
_WHOLES = {"all", "year", "annual"}
"""These words are too common to settle anything unless the numbers add up too."""


def summaries_in(kind: Sequence[Table]) -> list[Table]:
    """Return the tables that alone are called totals, or whose numbers are the others' sum."""
    named = [table for table in kind if not _TOTALS.isdisjoint(naming_of(table.origin).series)]
    if 0 < len(named) * 2 <= len(kind):
        return named
    # March may well equal January and February together.
    odd = [at for at, table in enumerate(kind) if not naming_of(table.origin).month]
    for sums in _sums(kind) if odd and len(kind) > 2 else ():
        half = sum(sums) / 2
        for at in (at for at in odd if half and math.isclose(sums[at], half)):
            if _is_telling(half) or not _WHOLES.isdisjoint(naming_of(kind[at].origin).series):
                return [kind[at]]
    return []


def are_breakdowns(kind: Sequence[Table]) -> bool:
    """Whether tables split one total in different ways, such as by state and by district."""
    if len(kind) != len({table.rows for table in kind}):
        return False
    return any(
        _is_telling(sums[0]) and all(math.isclose(one, sums[0]) for one in sums)
        for sums in _sums(kind)
    )


def _sums(kind: Sequence[Table]) -> Iterator[list[float]]:
    """Yield the tables' sums of each column of numbers that they all have."""
    for name in kind[0].data.column_names:
        columns = [table.data[name] for table in kind if name in table.data.column_names]
        is_measure = all(column_type(column.type) in NUMBERS for column in columns)
        if is_measure and len(columns) == len(kind) and not is_id_name(name):
            yield [float(pc.sum(column).as_py() or 0) for column in columns]


def _is_telling(total: float) -> bool:
    """Whether a sum has too many digits to come twice by chance."""
    return len(f"{total:.2f}".replace(".", "").strip("-0")) >= 4
