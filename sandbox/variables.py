"""What a kernel's variables are, so that the model can be reminded of them."""

import contextlib
import types
from collections.abc import Collection
from typing import Any

import pandas as pd
from results import shortened

MAX_VARIABLES = 300
MAX_LABELS = 12
MAX_LABEL_CHARS = 40


def outline(namespace: dict[str, Any], hidden: Collection[str]) -> dict[str, dict[str, Any]]:
    """The type, shape and labels of each variable that cells have made, with the newest last."""
    names = [n for n in namespace if n not in hidden and isinstance(n, str) and n[:1].isalpha()]
    found = {}
    for name in names[-MAX_VARIABLES:]:
        with contextlib.suppress(Exception):  # A variable may be anything.
            if name.isidentifier() and not isinstance(namespace[name], types.ModuleType):
                found[name[:100]] = _outline(namespace[name])
    return found


def _outline(value: Any) -> dict[str, Any]:
    kind = shortened(type(value).__name__, 40)
    if isinstance(value, pd.DataFrame | pd.Series):
        columns = value.columns if isinstance(value, pd.DataFrame) else [value.name]
        index = labels(value.index.names)
        return {"kind": kind, "shape": value.shape, "index": index, "columns": labels(columns)}
    is_sized = type(value) in (list, tuple, dict, set)
    return {"kind": kind, "shape": [len(value)] if is_sized else []}


def labels(names: Any) -> list[str]:
    """The first few names of columns or index levels, each cut short."""
    first = names[:MAX_LABELS]
    return [shortened(str(name), MAX_LABEL_CHARS) for name in first if name is not None]
