"""Rebuilds a result as real Python and pandas objects."""

import contextlib
import datetime
import decimal
import json
import re
import warnings
import zoneinfo
from collections.abc import Callable, Sequence
from typing import Any

from codeact.core.errors import ReadingWarning
from codeact.core.values.convert import label
from codeact.core.values.wire import Frame, Group, Interval, Mapping, Tagged, Value, WireColumn

_MISFITS = (ValueError, TypeError, ArithmeticError, LookupError, OSError, NotImplementedError)
"""What pandas and Arrow raise for values that do not fit their type."""
_UNIT = "(s|ms|us|ns)"
_NUMPY = r"u?int(?:8|16|32|64)|float(?:16|32|64)|bool"
_PLAIN = rf"{_NUMPY}|U?Int(8|16|32|64)|Float(32|64)|boolean|str|string|object"
_PLAIN += rf"|(datetime|timedelta)64\[{_UNIT}\]"


def to_python(value: Value) -> Any:
    match value:
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [to_python(item) for item in value]
        case Tagged() | Interval():
            try:
                return _scalar(value)
            except _MISFITS:
                return value.text  # Python cannot hold it, as with a date after 9999.
        case Group():
            return _group(value)
        case Mapping():
            return {_key(key): to_python(item) for key, item in value.items}
    if value.whole and value.whole.is_held:
        return value.whole.data()
    if (kept := len(value.index[0].values)) < value.rows:
        said = f"A saved run keeps only the first {kept} of this value's {value.rows:,} rows."
        warnings.warn(f"{said} Replay it to get them all.", ReadingWarning, stacklevel=2)
    levels = [_cells(level, _key) for level in value.index]
    return assembled(value, levels, [_cells(column, to_python) for column in value.columns])


def _key(value: Value) -> Any:
    match value:
        case list():
            return tuple(map(_key, value))
        case Group(kind="tuple" | "array"):
            return _key(value.items)
        case Group():
            return frozenset(_key(value.items))
        case Mapping() | Frame():
            return label(value)  # A dict or a frame cannot be hashed.
        case Tagged(kind="decimal") if "snan" in value.text.lower():
            return value.text
    return to_python(value)


def _scalar(value: Tagged | Interval) -> Any:
    import pandas as pd

    if isinstance(value, Interval):
        left, right = map(_key, value.ends)
        return pd.Interval(left, right, value.closed)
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
            return _duration(value.text)
        case "period":
            return pd.Period(value.text, freq=value.unit)
        case "decimal":
            return decimal.Decimal(value.text)
        case "infinity":
            return float(value.text)
        case "bytes":
            return bytes.fromhex(value.text)
        case "missing":
            return {"<NA>": pd.NA, "NaT": pd.NaT}.get(value.text, float("nan"))


def _duration(text: str) -> Any:
    """Parse a duration, also one beyond the 292 years that pandas reads from text."""
    import pandas as pd

    days, _, clock = text.partition(" days ")
    if abs(int(days)) < 100_000:
        return pd.Timedelta(text)
    return pd.Timedelta(datetime.timedelta(int(days)) + pd.Timedelta(clock).to_pytimedelta())


def _group(value: Group) -> Any:
    import numpy as np

    if value.kind == "array":
        cells = typed(to_python(value.items), value.dtype)
        return cells.to_numpy(copy=True) if isinstance(cells.dtype, np.dtype) else cells.array
    if value.kind == "tuple":
        return tuple(to_python(value.items))
    return (set if value.kind == "set" else frozenset)(_key(value.items))


def typed(values: list[Any], dtype: str) -> Any:
    """Return the values as a Series, of that dtype if they fit it."""
    import pandas as pd

    for kind in (dtype_named(dtype), dtype if dtype == "category" else None):
        with contextlib.suppress(*_MISFITS):
            if kind is not None or dtype != "category":
                return pd.Series(values, dtype=kind)
    return pd.Series(values, dtype=object)


def _cells(column: WireColumn, convert: Callable[[Value], Any]) -> Any:
    if labels := column.categories:
        with contextlib.suppress(*_MISFITS):
            codes = {"None": -1} | {repr(text): at for at, text in enumerate(labels.values)}
            wanted = [codes[repr(value)] for value in column.values]
            return categorical(wanted, _cells(labels, _key), column)
    return typed([*map(convert, column.values)], column.dtype)


def categorical(codes: Any, labels: Any, column: WireColumn) -> Any:
    import pandas as pd

    assert column.categories
    index = _index(labels, column.categories)
    return pd.Series(pd.Categorical.from_codes(codes, index, column.ordered), copy=False)


def assembled(frame: Frame, levels: Sequence[Any], columns: Sequence[Any]) -> Any:
    """Return the Series or DataFrame that these index levels and columns make up."""
    import pandas as pd

    index = _axis(frame.index, levels)
    if frame.kind == "series":
        series = columns[0].set_axis(index)
        series.name = _key(frame.columns[0].name)
        return series
    rows = pd.RangeIndex(len(index))
    whole = pd.DataFrame(dict(enumerate(columns)), index=rows, copy=False).set_axis(index)
    if frame.names:
        return whole.set_axis(_axis(frame.names, [_cells(n, _key) for n in frame.names]), axis=1)
    names = [_key(column.name) for column in frame.columns]
    with contextlib.suppress(*_MISFITS):
        return whole.set_axis(pd.Index(names, dtype=None if names else "str"), axis=1)
    return whole.set_axis(pd.Index(names, dtype=object, tupleize_cols=False), axis=1)


def _axis(described: Sequence[WireColumn], levels: Sequence[Any]) -> Any:
    import pandas as pd

    names, first = [_key(level.name) for level in described], described[0]
    if len(levels) > 1 or first.is_level:
        return pd.MultiIndex.from_arrays([*map(_index, levels, described)], names=names)
    index = _index(levels[0], first)
    if index.dtype == "int64" and index.equals(numbers := pd.RangeIndex(len(index))):
        index = numbers
    index.name = names[0]
    return index


def _index(cells: Any, column: WireColumn) -> Any:
    import pandas as pd

    dtype = float if cells.dtype == "float16" else cells.dtype
    index = pd.Index(cells, dtype=dtype, tupleize_cols=False)
    if column.freq and isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        with contextlib.suppress(*_MISFITS):  # A frequency's name omits its holidays.
            return type(index)(index, freq=column.freq)
    return index


def zone_named(name: str) -> datetime.tzinfo:
    """Return a time zone. pandas is not asked, since it takes any file's path for a zone."""
    if name == "UTC":
        return datetime.UTC
    if re.fullmatch(r"(UTC)?[-+]\d\d:\d\d", name):
        zone = datetime.datetime.strptime(name.removeprefix("UTC"), "%z").tzinfo
        assert zone
        return zone
    return zoneinfo.ZoneInfo(name)


def dtype_named(name: str) -> Any:
    """Return the dtype of that name, or None if it is unknown."""
    # The name comes from the sandbox, and pandas would look it up among its plug-ins.
    try:
        return _dtype(name)
    except (ValueError, TypeError, LookupError, OSError, ArithmeticError):
        return None


def _dtype(name: str) -> Any:
    import pandas as pd

    if name in ("str", "str[python]") and pd.__version__.startswith("2."):
        name = "object"
    if re.fullmatch(_PLAIN, name):
        return pd.api.types.pandas_dtype(name)
    if name == "string[python]":
        return pd.StringDtype("python")
    if name == "str[python]":
        return pd.StringDtype("python", float("nan"))
    if name.endswith("[pyarrow]"):
        return pd.ArrowDtype(_arrow_type(name.removesuffix("[pyarrow]")))
    if found := re.fullmatch(rf"datetime64\[{_UNIT}, (.+)\]", name):
        unit: Any = found[1]
        return pd.DatetimeTZDtype(unit, zone_named(found[2]))
    if found := re.fullmatch(r"period\[([\w-]+)\]", name):
        return pd.PeriodDtype(found[1])
    if found := re.fullmatch(r"interval\[(?!interval)(.+), (left|right|both|neither)\]", name):
        closed: Any = found[2]
        return pd.IntervalDtype(_dtype(found[1]), closed)
    if found := re.fullmatch(rf"Sparse\[({_NUMPY}), (?:np\.\w+\()?([-+.\w]+)\)?\]", name):
        fill = json.loads(found[2].lower().replace("nan", "NaN").replace("inf", "Infinity"))
        return pd.SparseDtype(found[1], fill)
    raise ValueError(name)


def _arrow_type(name: str) -> Any:
    import pyarrow as pa

    if found := re.fullmatch(rf"timestamp\[{_UNIT}, tz=(.+)\]", name):
        zone_named(found[2])
        return pa.timestamp(found[1], found[2])
    if found := re.fullmatch(r"(decimal(?:32|64|128|256))\((\d\d?), (\d\d?)\)", name):
        return getattr(pa, found[1])(int(found[2]), int(found[3]))
    if found := re.fullmatch(r"(large_)?list<\w+: (.+)>", name):
        return (pa.large_list if found[1] else pa.list_)(_arrow_type(found[2]))
    if found := re.fullmatch(r"dictionary<values=(.+), indices=(\w+), ordered=([01])>", name):
        return pa.dictionary(_arrow_type(found[2]), _arrow_type(found[1]), found[3] == "1")
    return pa.type_for_alias(name)
