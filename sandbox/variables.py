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
    """The newest last. `tables` stands for the first of them, and `df` shows its last columns."""
    names = [n for n in namespace if n not in hidden and isinstance(n, str) and n[:1].isalpha()]
    found = {}
    for name in ("df", "tables", *names[-MAX_VARIABLES:]):
        with contextlib.suppress(Exception):  # a variable may be anything
            value = next(iter(namespace[name].values())) if name == "tables" else namespace[name]
            if name.isidentifier() and not isinstance(value, types.ModuleType):
                found[name[:100]] = _outline(value, name == "df")
    return found


def _outline(value: Any, from_the_end: bool) -> dict[str, Any]:
    kind = shortened(type(value).__name__, 40)
    if isinstance(value, pd.DataFrame | pd.Series):
        own = value.columns if isinstance(value, pd.DataFrame) else [value.name]
        columns = own[-MAX_LABELS:] if from_the_end else own[:MAX_LABELS]
        labels = {"index": value.index.names[:MAX_LABELS], "columns": columns}
        texts = {
            part: [shortened(str(name), MAX_LABEL_CHARS) for name in names if name is not None]
            for part, names in labels.items()
        }
        return {"kind": kind, "shape": value.shape, **texts}
    is_sized = type(value) in (list, tuple, dict, set)
    return {"kind": kind, "shape": [len(value)] if is_sized else []}
