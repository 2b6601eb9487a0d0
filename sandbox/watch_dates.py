"""Reports which days a comparison of dates keeps, so that the host can confirm a period."""

import datetime
import functools
from typing import Any, Literal

import pandas as pd
from findings import report, watch

MAX_ROWS = 1_000_000


def install() -> None:
    for name in ("__ge__", "__gt__", "__le__", "__lt__", "__eq__", "between"):
        watch(pd.Series, name, functools.partial(_compared, name))


def _compared(operation: str, mask: Any, column: Any, *_: object, **__: object) -> None:
    is_dated = column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype)
    is_dated = is_dated or (column.dtype == object and isinstance(column.iloc[0], datetime.date))
    if is_dated and len(column) <= MAX_ROWS and mask.any():
        report("dated", operation, lambda: {"span": _span(column, mask)})


def _span(column: Any, mask: Any) -> list[str]:
    """Return the first and last day that are kept, between the nearest days that are not."""
    kept, dropped = column[mask], column[~mask].dropna()
    first, last = kept.min(), kept.max()
    before, after = dropped[dropped < first].max(), dropped[dropped > last].min()
    return [_day(before, "end"), _day(first, "start"), _day(last, "end"), _day(after, "start")]


def _day(moment: Any, side: Literal["start", "end"]) -> str:
    if isinstance(moment, pd.Period):
        moment = moment.asfreq("D", side)
    return "" if pd.isna(moment) else str(moment)[:10]
