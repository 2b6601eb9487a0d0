"""Reports the sum of a column that a join has repeated, as an order's total over its lines."""

import re
from typing import Any

import pandas as pd
from findings import report, watch
from pandas.api.typing import DataFrameGroupBy, SeriesGroupBy

MAX_COLUMNS = 200
_PER_ITEM = re.compile(
    r"(?i)price|preis|prix|precio|cost|fee|fare|tariff|weight|size|duration|seconds|minutes"
    r"|calories|(?<![a-z])(rate|per|each|unit)(?![a-z])"
)

_repeated: dict[object, tuple[Any, dict[str, Any]]] = {}
"""Each repeated column as it was before its join, and what to report of that join."""


def install() -> None:
    watch(pd.Series, "sum", lambda _, column, *__, **___: _check(column))
    watch(SeriesGroupBy, "sum", lambda _, groups, *__, **___: _check(groups.obj))
    watch(DataFrameGroupBy, "sum", _summed)
    for name in ("agg", "aggregate"):
        watch(DataFrameGroupBy, name, _aggregated)


def is_per_item(name: str) -> bool:
    """Whether a column, such as a price, is looked up in order to count once for each row."""
    return bool(_PER_ITEM.search(name)) and "total" not in name.lower()


def remember(looked_up: pd.DataFrame, facts: pd.DataFrame, about: dict[str, Any]) -> None:
    """Note the numbers that a join has repeated, for each row of the facts."""
    for name, column in looked_up.select_dtypes("number").items():
        if name not in facts.columns and not is_per_item(str(name)):
            _repeated[name] = column, about
    for name in [*_repeated][:-MAX_COLUMNS]:
        del _repeated[name]


def _summed(_: object, groups: Any, *__: object, **___: object) -> None:
    for name in groups._selection or ():
        _check(groups.obj[name])


def _aggregated(_: object, groups: Any, func: object = None, **named: Any) -> None:
    for one in func.items() if isinstance(func, dict) else named.values():
        name, how = (one.column, one.aggfunc) if isinstance(one, pd.NamedAgg) else one
        if "sum" in (how if isinstance(how, list) else [how]):
            _check(groups.obj[name])


def _check(column: Any) -> None:
    """Report a column that has only the looked-up values, and some more often than at first."""
    if column.name in _repeated:
        source, about = _repeated[column.name]
        before, now = (one[one != 0].value_counts() for one in (source, column))
        if now.index.isin(before.index).all() and (now > before.reindex(now.index)).any():
            report("multiplied", None, about.copy)
