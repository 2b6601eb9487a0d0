"""A result as JSON for programs, and as real Python and pandas objects."""

import collections
import contextlib
import datetime
import decimal
import json
import re
import zoneinfo
from collections.abc import Callable, Iterable
from typing import Any

from codeact.values.wire import MAX_NAME_CHARS, Column, Frame, Mapping, Tagged, Value

# pandas looks a dtype's name up among its plug-ins, so the sandbox may name only these.
_KNOWN_DTYPE = re.compile(r"([uU]?[iI]nt|[fF]loat)\d+|bool|boolean|str|string|category|object")


def to_json(value: Value) -> Any:
    """A frame is a list of records, a date is ISO text, and a missing value is null."""
    match value:
        case list():
            return [to_json(item) for item in value]
        case Tagged():
            return value.text.removesuffix("T00:00:00") if value.kind == "datetime" else value.text
        case Mapping():
            return {label(key): to_json(item) for key, item in value.items}
        case Frame():
            return _frame_json(value)
    return value


def label(name: Value) -> str:
    """A key or a column's name, as text."""
    return _label(to_json(name))


def _label(plain: Any) -> str:
    if isinstance(plain, list | tuple | dict):
        parts = plain.items() if isinstance(plain, dict) else plain
        return joined(" ", filter(None, map(_label, parts)), MAX_NAME_CHARS)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def joined(separator: str, parts: Iterable[str], room: int) -> str:
    """Only the parts that begin within `room` characters are made: a small value, such as a frame
    with a long column name, can stand for a huge text."""
    kept = []
    for part in parts:
        kept.append(part if room > 0 else "…")
        if room <= 0:
            break
        room -= len(part) + len(separator)
    return separator.join(kept)


def named_columns(frame: Frame) -> dict[str, list[Any]]:
    """The labels and then the columns, as JSON, under names that differ."""
    named: dict[str, list[Any]] = {}
    copies: collections.Counter[str] = collections.Counter()
    for unnamed, columns in (
        ("index", [] if frame.numbered else frame.index),
        ("value", frame.columns),
    ):
        for column in columns:
            name = base = unnamed if column.name is None else label(column.name)
            while name in named:
                copies[base] += 1
                name = f"{base}_{copies[base] + 1}"
            named[name] = _column_json(column)
    return named


def _column_json(column: Column) -> list[Any]:
    """Midnight is left out only where no value in the column has a time of day."""
    moments = [v for v in column.values if isinstance(v, Tagged) and v.kind == "datetime"]
    if all(moment.text.endswith("T00:00:00") for moment in moments):
        return [to_json(value) for value in column.values]
    return [v.text if isinstance(v, Tagged) else to_json(v) for v in column.values]


def _frame_json(frame: Frame) -> Any:
    named = named_columns(frame)
    columns = list(named.values())
    if frame.kind == "series" and len(columns) == 1:
        return columns[0]
    if frame.kind == "series" and len(columns) == 2:
        by_label = dict(zip(map(label, columns[0]), columns[1], strict=False))
        if len(by_label) == len(columns[0]):
            return by_label
    return [dict(zip(named, row, strict=False)) for row in zip(*columns, strict=False)]


def to_python(value: Value) -> Any:
    match value:
        case list():
            return [to_python(item) for item in value]
        case Tagged():
            try:
                return _scalar(value)
            except (ValueError, ArithmeticError, LookupError, TypeError, OSError):
                return value.text  # such as a date beyond the year 9999
        case Mapping():
            return {_key(key): to_python(item) for key, item in value.items}
        case Frame():
            return _frame(value)
    return value


def _key(value: Value) -> Any:
    if isinstance(value, Mapping | Frame) or (isinstance(value, Tagged) and "sNaN" in value.text):
        return label(value)  # it has no hash
    return tuple(map(_key, value)) if isinstance(value, list) else to_python(value)


def _scalar(value: Tagged) -> Any:
    import pandas as pd

    match value.kind:
        case "date":
            return datetime.date.fromisoformat(value.text)
        case "time":
            return datetime.time.fromisoformat(value.text)
        case "datetime":
            moment = pd.Timestamp(value.text)
            # As text, pandas would also take the path of any file for a zone.
            return moment.tz_convert(zoneinfo.ZoneInfo(value.unit)) if value.unit else moment
        case "duration":
            return pd.Timedelta(value.text)
        case "period":
            return pd.Period(value.text, freq=value.unit)
        case "decimal":
            return decimal.Decimal(value.text)
        case "infinity":
            return float(value.text)


def _frame(frame: Frame) -> Any:
    import pandas as pd

    def series(column: Column, convert: Callable[[Value], Any] = to_python) -> Any:
        values, name = [*map(convert, column.values)], _key(column.name)
        for dtype in (*[column.dtype] * bool(_KNOWN_DTYPE.fullmatch(column.dtype)), None):
            with contextlib.suppress(TypeError, ValueError, ArithmeticError):
                return pd.Series(values, dtype=dtype, name=name)
        return pd.Series(values, dtype=object, name=name)

    levels = [series(level, _key) for level in frame.index]
    levels = [level.astype(float) if level.dtype == "float16" else level for level in levels]
    index = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else pd.Index(levels[0])
    columns = [series(column).set_axis(index) for column in frame.columns]
    if frame.kind == "series":
        return columns[0]
    whole = pd.DataFrame(dict(enumerate(columns)), index=index)
    names = [_key(column.name) for column in frame.columns]
    with contextlib.suppress(TypeError, ValueError, ArithmeticError):
        return whole.set_axis(pd.Index(names), axis=1)
    return whole.set_axis(pd.Index(names, dtype=object, tupleize_cols=False), axis=1)
