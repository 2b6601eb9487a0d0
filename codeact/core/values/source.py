"""Writes a value as a Python expression, for a cell or an export. Any text stays a literal."""

import datetime
import decimal
import math
from typing import Any

from codeact.core.values.large import levels_of
from codeact.core.values.objects import to_python
from codeact.core.values.wire import Value


def to_source(value: Value) -> str:
    """Return an expression that rebuilds the value, given `pd`, `datetime` and `decimal`."""
    return _source(to_python(value))


def _source(value: Any) -> str:
    import numpy as np
    import pandas as pd

    def column(values: Any) -> str:
        kind = "" if values.dtype.kind == "O" else f", dtype={str(values.dtype)!r}"
        if isinstance(dtype := values.dtype, pd.CategoricalDtype):
            labels = _source(dtype.categories.tolist())
            kind = f", dtype=pd.CategoricalDtype({labels}, {bool(dtype.ordered)})"
        return f"{_source(values.tolist())}{kind}, name={_source(values.name)}"

    def labelled(data: Any, index: Any) -> str:
        if index.equals(pd.RangeIndex(len(index))) and index.name is None:
            return str(data)
        levels = (f"pd.Index({column(level)})" for level in levels_of(index))
        whole = f"pd.MultiIndex.from_arrays([{', '.join(levels)}])"
        return f"{data}.set_axis({whole if index.nlevels > 1 else f'pd.Index({column(index)})'})"

    match value:
        case list():
            return f"[{', '.join(map(_source, value))}]"
        case tuple():
            return f"({''.join(f'{_source(item)}, ' for item in value)})"
        case dict():
            return f"{{{', '.join(f'{_source(k)}: {_source(v)}' for k, v in value.items())}}}"
        case pd.Series():
            return labelled(f"pd.Series({column(value)})", value.index)
        case pd.DataFrame():
            if not value.columns.is_unique:
                series = ", ".join(f"pd.Series({column(one)})" for _, one in value.items())
                return labelled(f"pd.concat([{series}], axis=1)", value.index)
            parts = (f"{_source(name)}: pd.Series({column(one)})" for name, one in value.items())
            return labelled(f"pd.DataFrame({{{', '.join(parts)}}})", value.index)
        case set() | frozenset():
            return f"{type(value).__name__}({_source(sorted(value, key=str))})"
        case np.ndarray() | pd.api.extensions.ExtensionArray():
            return _source(value.tolist())
        case pd.Interval():
            return f"pd.Interval({_source(value.left)}, {_source(value.right)}, {value.closed!r})"
        case np.number():  # The ends of an interval are NumPy numbers.
            return _source(value.item())
        case bytes():
            return repr(value)
        case pd.Timestamp() | pd.Timedelta() | pd.Period():
            return f"pd.{value!r}"
        case decimal.Decimal():
            return f"decimal.{value!r}"
        case float() if not math.isfinite(value):
            return f"float({str(value)!r})"
        case bool() | int() | float() | str() | datetime.date() | datetime.time() if (
            value is not pd.NaT
        ):
            return repr(value)
    return "None"
