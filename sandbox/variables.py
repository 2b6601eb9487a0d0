"""What a kernel's variables are, so that the model can be reminded of them."""

import contextlib
import types
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from results import shortened

MAX_VARIABLES = 300
MAX_LABELS = 12
MAX_LABEL_CHARS = 40
MAX_WATCHED_COLUMNS = 200

_as_read: dict[Any, Any] = {}
"""The first table's columns of numbers. They share its memory until a cell changes them."""


def watch(table: object) -> None:
    if isinstance(table, pd.DataFrame):
        _as_read.update(table.select_dtypes("number").iloc[:, :MAX_WATCHED_COLUMNS].items())


def outline(namespace: dict[str, Any], hidden: Collection[str]) -> dict[str, dict[str, Any]]:
    """The newest last. `tables` stands for the first of them, and `df` shows its last columns."""
    names = [n for n in namespace if n not in hidden and isinstance(n, str) and n[:1].isalpha()]
    found = {}
    for name in ("df", "tables", *names[-MAX_VARIABLES:]):
        with contextlib.suppress(Exception):  # a variable may be anything
            value = next(iter(namespace[name].values())) if name == "tables" else namespace[name]
            if name.isidentifier() and not isinstance(value, types.ModuleType):
                found[name[:100]] = _outline(value, name == "df")
                if name == "df":
                    found[name]["altered"] = _altered(value)
    return found


def _altered(frame: pd.DataFrame) -> list[str]:
    """The columns whose numbers are now others, and not merely in another order."""

    def differs(now: Any, was: Any) -> bool:
        if len(now) != len(was) or now.ndim > 1 or now.dtype.kind not in "iuf":
            return False
        is_plain = isinstance(now.dtype, np.dtype) and now.dtype == was.dtype
        if is_plain and np.may_share_memory(now.to_numpy(), was.to_numpy()):
            return False
        return bool(now.count() != was.count() or not np.isclose(now.sum(), was.sum(), 1e-9, 0))

    known = _as_read.items() if isinstance(frame, pd.DataFrame) else ()
    names = [name for name, was in known if name in frame and differs(frame[name], was)]
    return [name[:MAX_LABEL_CHARS] for name in names[:MAX_LABELS]]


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
