"""What a kernel's variables are, so that the model can be reminded of them."""

import contextlib
import itertools
import types
from collections.abc import Collection
from typing import Any

import pandas as pd
from results import shortened

MAX_VARIABLES = 300
MAX_LABELS = 12


def outline(namespace: dict[str, Any], hidden: Collection[str]) -> dict[str, dict[str, Any]]:
    """The newest last. Only `index` and `columns` may hold values from the data."""
    names = [n for n in namespace if n not in hidden and isinstance(n, str) and n[:1].isalpha()]
    found = {}
    for name in ("df", *names[-MAX_VARIABLES:]):
        with contextlib.suppress(Exception):  # a variable may be anything
            if name.isidentifier() and not isinstance(namespace[name], types.ModuleType):
                found[name[:100]] = _outline(namespace[name])
    return found


def _outline(value: Any) -> dict[str, Any]:
    kind = shortened(type(value).__name__, 40)
    if isinstance(value, pd.DataFrame | pd.Series):
        own = value.columns if isinstance(value, pd.DataFrame) else [value.name]
        labels = {"index": value.index.names, "columns": own}
        texts = {
            part: [shortened(str(n), 40) for n in itertools.islice(names, MAX_LABELS + 1) if n]
            for part, names in labels.items()
        }
        return {"kind": kind, "shape": value.shape, **texts}
    is_sized = type(value) in (list, tuple, dict, set)
    return {"kind": kind, "shape": [len(value)] if is_sized else []}
