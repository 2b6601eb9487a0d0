"""A result as JSON for programs, and as real Python and pandas objects."""

import contextlib
import datetime
import decimal
import json
import re
from typing import Any

from codeact.values.wire import Column, Frame, Mapping, Tagged, Value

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
    if isinstance(name, list):
        return " ".join(filter(None, map(label, name)))
    plain = to_json(name)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def named_columns(frame: Frame) -> dict[str, list[Any]]:
    """The labels and then the columns, as JSON, under names that differ."""
    named: dict[str, list[Any]] = {}
    for unnamed, columns in (
        ("index", [] if frame.numbered else frame.index),
        ("value", frame.columns),
    ):
        for column in columns:
            name = base = unnamed if column.name is None else label(column.name)
            copies = 1
            while name in named:
                copies += 1
                name = f"{base}_{copies}"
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
            return _scalar(value)
        case Mapping():
            return {_key(key): to_python(item) for key, item in value.items}
        case Frame():
            return _frame(value)
    return value


def _key(value: Value) -> Any:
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
            return moment.tz_convert(value.unit) if value.unit else moment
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

    def series(column: Column) -> Any:
        values = [to_python(value) for value in column.values]
        if _KNOWN_DTYPE.fullmatch(column.dtype):
            with contextlib.suppress(TypeError, ValueError):
                return pd.Series(values, dtype=column.dtype, name=_key(column.name))
        return pd.Series(values, name=_key(column.name))

    levels = [series(level) for level in frame.index]
    index = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else pd.Index(levels[0])
    columns = [series(column).set_axis(index) for column in frame.columns]
    if frame.kind == "series":
        return columns[0]
    whole = pd.DataFrame(dict(enumerate(columns)), index=index)
    return whole.set_axis(pd.Index([_key(column.name) for column in frame.columns]), axis=1)
