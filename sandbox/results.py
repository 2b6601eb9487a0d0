"""Turns what `final_answer` was given into the JSON that `codeact/values/wire.py` accepts."""

import datetime
import decimal
import itertools
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy, Resampler, Rolling, SeriesGroupBy

# The host reads an answer into Python objects, and refuses a reply much larger than this.
MAX_VALUES = 250_000
MAX_BYTES = 4 * 2**20
MAX_DEPTH = 20
MAX_NAME_CHARS = 500
_TOO_LARGE = (
    f"this answer is too large (at most {MAX_VALUES:,} values and labels, and 4 MB): "
    "summarise it, or write it to a file in out/"
)
_UNFINISHED = (SeriesGroupBy, DataFrameGroupBy, Resampler, Rolling)


def clean(text: str) -> str:
    """Text without lone surrogates, which JSON parsers refuse."""
    return text.encode(errors="replace").decode()


def shortened(text: str, limit: int) -> str:
    return clean(text if len(text) <= limit else text[: limit - 1] + "…")


def encode_answer(value: object, known: Sequence[pd.DataFrame]) -> Any:
    """`known` are the frames that a result's rows may have been picked from."""
    encoded = _encode(value, known, 0)
    text = json.dumps(encoded)
    if len(text) > MAX_BYTES or sum(map(text.count, ",[{")) > MAX_VALUES:
        raise ValueError(_TOO_LARGE)
    return encoded


def _encode(value: Any, known: Sequence[pd.DataFrame], depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError("this answer is nested too deeply: flatten it")
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = pd.Timestamp(value) if isinstance(value, np.datetime64) else pd.Timedelta(value)
    elif isinstance(value, np.floating):
        value = float(str(value))  # a float32 of 0.1 stays 0.1
    elif isinstance(value, np.generic):
        value = value.item()
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    match value:
        case bool() | int():
            return value
        case float() if math.isinf(value):
            return _tagged("infinity", str(value))
        case float():
            return None if math.isnan(value) else value
        case str() | pd.Interval():
            return clean(str(value))
        case datetime.datetime():
            return _tagged("datetime", value.isoformat(), getattr(value.tzinfo, "key", None))
        case datetime.date():
            return _tagged("date", value.isoformat())
        case datetime.time():
            return _tagged("time", value.isoformat())
        case datetime.timedelta():
            return _tagged("duration", str(pd.Timedelta(value)))
        case pd.Period():
            return _tagged("period", str(value), value.freqstr)
        case decimal.Decimal():
            return _tagged("decimal", str(value))
        case np.dtype() | pd.api.extensions.ExtensionDtype():
            return str(value)
        case pd.Series() | pd.DataFrame():
            return _frame(value, known, depth)
        case Mapping():
            items = [_each(pair, known, depth) for pair in _bounded(value.items())]
            return {"kind": "mapping", "items": items}
        case np.ndarray() if value.ndim == 0:
            return _encode(value[()], known, depth + 1)
        case np.ndarray() if value.size > MAX_VALUES:
            raise ValueError(_TOO_LARGE)
        case set() | frozenset():
            return _each(sorted(value, key=str), known, depth)
        case Iterable() if not isinstance(value, _UNFINISHED):
            return _each(value, known, depth)
    if type(value).__module__.startswith("matplotlib"):
        return "See the chart."
    raise TypeError(
        "final_answer takes a number, text, date, list, dict, Series or DataFrame, "
        f"not a {type(value).__name__}"
    )


def _tagged(kind: str, text: str, unit: str | None = None) -> dict[str, Any]:
    return {"kind": kind, "text": text, "unit": unit}


def _bounded(items: Iterable[Any]) -> list[Any]:
    first = list(itertools.islice(items, MAX_VALUES + 1))
    if len(first) > MAX_VALUES:
        raise ValueError(_TOO_LARGE)
    return first


def _each(items: Iterable[Any], known: Sequence[pd.DataFrame], depth: int) -> list[Any]:
    return [_encode(item, known, depth + 1) for item in _bounded(items)]


def _frame(value: Any, known: Sequence[pd.DataFrame], depth: int) -> dict[str, Any]:
    if value.size > MAX_VALUES:
        raise ValueError(_TOO_LARGE)

    def column(name: Any, values: Any) -> dict[str, Any]:
        if len(str(name)) > MAX_NAME_CHARS:
            name = shortened(str(name), MAX_NAME_CHARS)
        name, cells = _encode(name, (), depth + 1), _each(values.array, (), depth)
        return {"name": name, "dtype": str(values.dtype), "values": cells}

    series = isinstance(value, pd.Series)
    levels = [value.index.get_level_values(level) for level in range(value.index.nlevels)]
    return {
        "kind": "series" if series else "frame",
        "index": [column(level.name, level) for level in levels],
        "numbered": _is_numbered(value, known),
        "columns": [column(*item) for item in ([(value.name, value)] if series else value.items())],
    }


def _is_numbered(value: Any, known: Sequence[pd.DataFrame]) -> bool:
    """Whether the index is mere row numbers. Unnamed whole numbers can also be years or months."""
    index = value.index
    if index.name is not None or not pd.api.types.is_integer_dtype(index):
        return False
    frame = value.to_frame() if isinstance(value, pd.Series) else value
    if index.equals(pd.RangeIndex(len(index))) or any(_picked(frame, other) for other in known):
        return True
    if all(1900 <= label <= 2100 for label in index):
        return False
    return frame is value or not pd.api.types.is_numeric_dtype(value)


def _picked(frame: pd.DataFrame, source: pd.DataFrame) -> bool:
    """Whether some column has the values that `source` has in the same rows."""
    if source is frame or not (source.index.is_unique and frame.index.isin(source.index).all()):
        return False
    shared = [name for name in frame.columns if name in source.columns]
    return any(source.loc[frame.index, name].equals(frame[name]) for name in shared)
