"""Turns a query's rows into a DataFrame, so that no digit, zone or NULL is lost.

A decimal becomes a float where that keeps all of its digits, since pandas cannot multiply a Decimal
by a float. A column with a longer one holds Decimals.
"""

import datetime
from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import Any

import pandas as pd

FLOAT_DIGITS = 15
_AS_THEY_ARE = (bool, int, float, str, bytes, list, dict, Decimal)
_TIMES = (datetime.date, datetime.time, datetime.timedelta)


def frame_of(
    names: Sequence[str], rows: Sequence[Sequence[Any]], quotients: Collection[int] = ()
) -> pd.DataFrame:
    """Return the rows as a frame. The columns at `quotients` are rounded anyway, so are floats."""
    columns = [*zip(*rows, strict=True)] or [()] * len(names)
    frame = pd.DataFrame({at: column_of(one, at in quotients) for at, one in enumerate(columns)})
    return frame.set_axis(_distinct(names), axis=1)


def column_of(cells: Sequence[Any], is_quotient: bool = False) -> Any:
    """Return a Series of the type that holds all of these values."""
    values = [*map(_plain, cells)]
    given = [value for value in values if value is not None]
    kinds, has_gaps = {*map(type, given)}, len(given) < len(values)
    if kinds <= {int, float, Decimal}:
        return _numbers(values, given, is_quotient)
    if kinds == {bool}:
        return pd.Series(values, dtype="boolean" if has_gaps else bool)
    if kinds == {str}:
        return pd.Series(values)
    if kinds == {datetime.timedelta}:
        return pd.Series(values, dtype="timedelta64[us]")
    if kinds <= {datetime.date, datetime.datetime}:
        zone = getattr(given[0], "tzinfo", None)
        if zone is None:
            return pd.Series(values, dtype="datetime64[us]")
        return pd.Series(values, dtype="datetime64[us, UTC]").dt.tz_convert(zone)
    return pd.Series(values, dtype=object)


def _plain(value: Any) -> Any:
    """Return a value as it is, or as text if its type is the driver's own, such as a UUID."""
    if isinstance(value, list):
        return [*map(_plain, value)]
    return value if value is None or isinstance(value, (*_AS_THEY_ARE, *_TIMES)) else str(value)


def _numbers(values: list[Any], given: list[Any], is_quotient: bool) -> Any:
    if given and all(map(_is_whole, given)):
        whole = [None if value is None else int(value) for value in values]
        if min(given) >= -(2**63) and max(given) < 2**63:
            return pd.Series(whole, dtype="Int64" if len(given) < len(values) else "int64")
        return pd.Series(whole, dtype=object)
    if is_quotient or all(map(_fits_a_float, given)):
        return pd.Series([None if one is None else float(one) for one in values], dtype="float64")
    return pd.Series(values, dtype=object)


def _is_whole(number: Any) -> bool:
    """Whether a number has no places after the point. Even 2.00 has, and is no count."""
    if isinstance(number, Decimal):
        return number.is_finite() and int(number.as_tuple().exponent) >= 0
    return isinstance(number, int)


def _fits_a_float(number: Any) -> bool:
    if isinstance(number, Decimal) and not number.is_finite():
        return True
    return isinstance(number, float) or Decimal(f"{float(number):.{FLOAT_DIGITS}g}") == number


def _distinct(names: Sequence[str]) -> list[str]:
    """Number the repeats of a name, as the two ids of a join."""
    made: list[str] = []
    for name in names:
        free, number = name, 1
        while free in made or (number > 1 and free in names):
            number += 1
            free = f"{name}_{number}"
        made.append(free)
    return made
