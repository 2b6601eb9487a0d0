"""Turns what `final_answer` was given into the JSON that `codeact/core/values/wire.py` accepts."""

import datetime
import decimal
import itertools
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, ExtensionDtype
from pandas.api.typing import DataFrameGroupBy, Resampler, Rolling, SeriesGroupBy

# The host reads an answer into Python objects, and refuses a reply much larger than this.
MAX_VALUES = 250_000
MAX_BYTES = 4 * 2**20
MAX_INLINE_CELLS = 50_000
"""A frame of more cells is packed, which is quicker, and keeps a saved run small."""
MAX_DEPTH = 20
MAX_NAME_CHARS = 500
_SAMPLE_ROWS = 1000
_UNFINISHED = (SeriesGroupBy, DataFrameGroupBy, Resampler, Rolling)

Pack = Callable[[list[Any]], object]
"""Sends columns apart from the JSON, and gives their layout."""


class _TooLarge(ValueError):
    def __init__(self) -> None:
        super().__init__(
            f"this answer is too large (at most {MAX_VALUES:,} values and labels, and 4 MB): "
            "summarise it, give it as a Series or DataFrame, or write it to a file in out/"
        )


def clean(text: str) -> str:
    """Return text without lone surrogates, which JSON parsers refuse."""
    return text.encode(errors="replace").decode()


def shortened(text: str, limit: int) -> str:
    return clean(text if len(text) <= limit else text[: limit - 1] + "…")


def encode_answer(value: object, known: Sequence[pd.DataFrame], pack: Pack | None = None) -> Any:
    """Return a value as JSON data. `known` are the frames that its rows may be picked from."""
    try:
        encoded = _Encoder(known, pack).value(value, 0)
        if _share(encoded) > 1:
            raise _TooLarge
    except _TooLarge as error:
        raise ValueError(str(error)) from None  # The model is shown the exception's name.
    return encoded


def encode_cells(cells: Iterable[Any]) -> Iterable[Any]:
    """Return the cells of a packed column of Python objects as JSON data."""
    encoder = _CellEncoder((), None, is_exact=True)
    return (encoder.value(cell, 1) for cell in cells)


def _share(encoded: Any) -> float:
    """Return the share of a reply's room that an encoded value takes."""
    text = json.dumps(encoded)
    return max(len(text) / MAX_BYTES, sum(map(text.count, ",[{")) / MAX_VALUES)


class _Encoder:
    def __init__(
        self, known: Sequence[pd.DataFrame], pack: Pack | None, is_exact: bool = False
    ) -> None:
        """With `is_exact`, a tuple is no list and NaN is not None, as in a frame's cells."""
        self._known, self._pack, self._is_exact = known, pack, is_exact
        self._room = 0.6
        """The share of a reply that is left for frames that are not packed."""

    def value(self, value: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise ValueError("this answer is nested too deeply: flatten it")
        if isinstance(value, np.datetime64 | np.timedelta64):
            value = pd.Timestamp(value) if isinstance(value, np.datetime64) else pd.Timedelta(value)
        elif isinstance(value, np.floating):
            value = float(str(value))  # A float32 of 0.1 stays 0.1.
        elif isinstance(value, np.generic):
            value = value.item()
        if value is pd.NA or value is pd.NaT or (isinstance(value, float) and math.isnan(value)):
            return _tagged("missing", str(value)) if self._is_exact else None
        match value:
            case float() if math.isinf(value):
                return _tagged("infinity", str(value))
            case None | bool() | int() | float():
                return value
            case str():
                return clean(str(value))
            case bytes():
                return _tagged("bytes", value.hex())
            case datetime.datetime():
                return _tagged("datetime", value.isoformat(), _zone(value.tzinfo))
            case datetime.date():
                return _tagged("date", value.isoformat())
            case datetime.time():
                return _tagged("time", value.isoformat())
            case datetime.timedelta():
                return _tagged("duration", str(pd.Timedelta(value)))
            case pd.Period():
                return _tagged("period", str(value), value.freqstr)
            case pd.Interval():
                ends = self._each((value.left, value.right), depth)
                return {
                    "kind": "interval",
                    "text": str(value),
                    "ends": ends,
                    "closed": value.closed,
                }
            case decimal.Decimal():
                return _tagged("decimal", str(value))
            case np.dtype() | ExtensionDtype():
                return str(value)
            case pd.Series() | pd.DataFrame():
                return self._frame(value, depth)
            case Mapping():
                items = [self._each(pair, depth) for pair in _bounded(value.items())]
                return {"kind": "mapping", "items": items}
            case np.ndarray() if value.ndim == 0:
                return self.value(value[()], depth + 1)
            case np.ndarray() if value.size > MAX_VALUES:
                raise _TooLarge
            case Iterable() if not isinstance(value, _UNFINISHED):
                return self._several(value, depth)
        if type(value).__module__.startswith("matplotlib"):
            return "See the chart."
        raise TypeError(
            "final_answer takes a number, text, date, list, dict, Series or DataFrame, "
            f"not a {type(value).__name__}"
        )

    def _each(self, items: Iterable[Any], depth: int) -> list[Any]:
        return [self.value(item, depth + 1) for item in _bounded(items)]

    def _several(self, value: Any, depth: int) -> Any:
        is_set = isinstance(value, set | frozenset)
        items = self._each(sorted(value, key=str) if is_set else value, depth)
        if self._is_exact and isinstance(value, np.ndarray | ExtensionArray) and value.ndim == 1:
            return {"kind": "array", "items": items, "dtype": _dtype(value.dtype)}
        for kind in (tuple, set, frozenset):
            if self._is_exact and isinstance(value, kind):
                return {"kind": kind.__name__, "items": items}
        return items

    def _frame(self, value: Any, depth: int) -> dict[str, Any]:
        cells = value.size + len(value) * (value.index.nlevels - 1)
        if max(cells, len(value)) > (MAX_INLINE_CELLS if self._pack else MAX_VALUES):
            return self._packed(value, depth)
        try:
            inline = self._described(value, depth, has_cells=True)
        except _TooLarge:
            return self._packed(value, depth)
        if self._pack:
            if (share := _share(inline)) > self._room:
                return self._packed(value, depth)
            self._room -= share
        return inline

    def _packed(self, value: Any, depth: int) -> dict[str, Any]:
        if not self._pack:
            raise _TooLarge
        described = self._described(value, depth, has_cells=False)
        if _share(described) > 1:
            raise _TooLarge
        columns = [value] if isinstance(value, pd.Series) else [one for _, one in value.items()]
        arrays = self._pack([*_levels(value.index), *columns])
        return {**described, "whole": {"rows": len(value), "arrays": arrays}}

    def _described(self, value: Any, depth: int, has_cells: bool) -> dict[str, Any]:
        is_series = isinstance(value, pd.Series)
        if not is_series and value.shape[1] > MAX_VALUES // 5:
            raise _TooLarge
        shown = value if has_cells else value.iloc[:0]
        named = [(value.name, shown)] if is_series else shown.items()
        frame = {
            "kind": "series" if is_series else "frame",
            "index": _axis(shown.index, depth, has_cells),
            "numbered": _is_numbered(value, self._known),
            "columns": [_column(name, cells, depth, has_cells) for name, cells in named],
        }
        if not is_series and not _are_plain(value.columns):
            frame["names"] = _axis(value.columns, depth, True)
        return frame


class _CellEncoder(_Encoder):
    def _frame(self, value: Any, depth: int) -> NoReturn:
        raise ValueError("this answer has a Series or a DataFrame in a cell: flatten it")


def _tagged(kind: str, text: str, unit: str | None = None) -> dict[str, Any]:
    return {"kind": kind, "text": text, "unit": unit}


def _bounded(items: Iterable[Any]) -> list[Any]:
    first = list(itertools.islice(items, MAX_VALUES + 1))
    if len(first) > MAX_VALUES:
        raise _TooLarge
    return first


def _zone(zone: datetime.tzinfo | None) -> str | None:
    """Return a zone's name in zoneinfo, pytz or dateutil, or None for a mere offset."""
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    found = re.search(r"zoneinfo/(.+)", getattr(zone, "_filename", ""))
    return found[1] if found else None


def _dtype(dtype: Any) -> str:
    if isinstance(dtype, pd.StringDtype) and dtype.storage == "python":
        return f"{dtype}[python]"
    if isinstance(dtype, pd.DatetimeTZDtype):
        offset = dtype.tz.utcoffset(None) or datetime.timedelta()
        return f"datetime64[{dtype.unit}, {_zone(dtype.tz) or datetime.timezone(offset)}]"
    return shortened(str(dtype), MAX_NAME_CHARS)


def _levels(index: pd.Index) -> list[pd.Index]:
    """Return an index's levels, unnamed: pandas would take a number for a name before a place."""
    unnamed = index.set_names([None] * index.nlevels)
    return [unnamed.get_level_values(level) for level in range(index.nlevels)]


def _axis(index: pd.Index, depth: int, has_cells: bool) -> list[dict[str, Any]]:
    named = zip(index.names, _levels(index), strict=True)
    levels = [_column(name, level, depth, has_cells) for name, level in named]
    if isinstance(index, pd.MultiIndex):
        levels[0]["is_level"] = True
    return levels


def _column(name: Any, cells: Any, depth: int, has_cells: bool) -> dict[str, Any]:
    if len(str(name)) > MAX_NAME_CHARS:
        name = shortened(str(name), MAX_NAME_CHARS)
    encoder = _Encoder((), None)
    column = {"name": encoder.value(name, depth + 1), "dtype": _dtype(cells.dtype), "values": []}
    if isinstance(cells, pd.DatetimeIndex | pd.TimedeltaIndex):
        column["freq"] = cells.freqstr
    if isinstance(cells.dtype, pd.CategoricalDtype):
        labels = _column(None, cells.dtype.categories, depth + 1, has_cells)
        values = [labels["values"][code] if code >= 0 else None for code in cells.array.codes]
        return {**column, "values": values, "categories": labels, "ordered": cells.dtype.ordered}
    if has_cells:
        if len(cells) > MAX_VALUES or cells.nbytes > 2 * MAX_BYTES:
            raise _TooLarge
        encoder = _Encoder((), None, is_exact=cells.dtype == object)
        column["values"] = [encoder.value(cell, depth + 1) for cell in cells.array]
    return column


def _are_plain(names: pd.Index) -> bool:
    """Whether the columns' own names make this index again."""
    is_usual = _dtype(names.dtype) == _dtype(pd.Index([""]).dtype)  # pandas 2 has no str.
    is_text = is_usual and all(isinstance(name, str) for name in names) and names.name is None
    return is_text and all(len(name) <= MAX_NAME_CHARS for name in names)


def _is_numbered(value: Any, known: Sequence[pd.DataFrame]) -> bool:
    """Whether the index is mere row numbers. Unnamed whole numbers can also be years or months."""
    index = value.index
    if index.name is not None or not pd.api.types.is_integer_dtype(index) or index.hasnans:
        return False
    if index.equals(pd.RangeIndex(len(index))):
        return True
    is_frame, sample = isinstance(value, pd.DataFrame), value.iloc[:_SAMPLE_ROWS]
    sample = sample if is_frame else sample.to_frame()
    if any(_picked(sample, other) for other in known if other is not value):
        return True
    if all(1900 <= label <= 2100 for label in index):
        return False
    return is_frame or not pd.api.types.is_numeric_dtype(value)


def _picked(frame: pd.DataFrame, source: pd.DataFrame) -> bool:
    """Whether some column has the values that `source` has in the same rows."""
    shared = [name for name in frame.columns if name in source.columns]
    if not shared or not pd.api.types.is_numeric_dtype(source.index) or not source.index.is_unique:
        return False
    if (source.index.get_indexer(frame.index) < 0).any():
        return False
    return any(source.loc[frame.index, name].equals(frame[name]) for name in shared)
