"""A dtype from its name. pandas would look the name up among its plug-ins, and take the path of
any file for a time zone, so a name from the sandbox is read here."""

import datetime
import json
import re
import zoneinfo
from typing import Any

_UNIT = "(s|ms|us|ns)"
_NUMPY = r"u?int(?:8|16|32|64)|float(?:16|32|64)|bool"
_PLAIN = rf"{_NUMPY}|U?Int(8|16|32|64)|Float(32|64)|boolean|str|string|object"
_PLAIN += rf"|(datetime|timedelta)64\[{_UNIT}\]"


def zone_named(name: str) -> datetime.tzinfo:
    if name == "UTC":
        return datetime.UTC
    if re.fullmatch(r"(UTC)?[-+]\d\d:\d\d", name):
        zone = datetime.datetime.strptime(name.removeprefix("UTC"), "%z").tzinfo
        assert zone
        return zone
    return zoneinfo.ZoneInfo(name)


def dtype_named(name: str) -> Any:
    """None if it is not known."""
    try:
        return _dtype(name)
    except (ValueError, TypeError, LookupError, OSError, ArithmeticError):
        return None


def _dtype(name: str) -> Any:
    import pandas as pd

    if re.fullmatch(_PLAIN, name):
        return pd.api.types.pandas_dtype(name)
    if name in ("str[python]", "string[python]"):
        return pd.StringDtype("python", pd.NA if name == "string[python]" else float("nan"))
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
