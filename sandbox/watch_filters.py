"""Reports filters that match nothing, and names that do not exist."""

import functools
import re
import traceback
from typing import Any

import numpy as np
import pandas as pd
import watch_ties
from findings import MAX_VALUES, clear, nearest, report, text, texts, watch

MAX_COMPARED = 5000


def install() -> None:
    for owner in (pd.Series, pd.Index):
        watch(owner, "__eq__", _equal)
        watch(owner, "isin", _among)
    watch(pd.Series, "eq", _equal)
    watch(pd.Series, "__ne__", _unequal)
    for name in ("__and__", "between"):
        watch(pd.Series, name, functools.partial(_masked, name))
    watch(pd.Series, "get", _looked_up)
    for name in ("contains", "startswith", "endswith", "match", "fullmatch"):
        watch(type(pd.Series([""]).str), name, _searched)
    for picker in (pd.DataFrame, pd.Series, type(pd.Series().loc)):
        watch(picker, "__getitem__", _picked)


def _equal(result: Any, column: Any, other: object, **_: object) -> None:
    if isinstance(other, str) or (pd.api.types.is_scalar(other) and other not in (0, 1)):
        _compared(column, other, bool(result.any()))
        watch_ties.at_an_end(column, other, result)


def _unequal(result: Any, column: Any, other: object) -> None:
    if isinstance(other, str) and result.all():
        _compared(column, other, False, "unused")


def _among(result: Any, column: Any, values: object) -> None:
    if isinstance(values, list | tuple | set) and len(values) <= MAX_VALUES:
        present = set(column[result].unique())
        for value in values:
            if isinstance(value, str | int) and not pd.api.types.is_datetime64_any_dtype(column):
                _compared(column, value, value in present, "unused" if present else "unmatched")


def _looked_up(_: object, series: Any, key: object, default: object = None) -> None:
    if isinstance(key, str):
        _compared(series.index, key, key in series.index)


def _searched(result: Any, methods: Any, pat: object, *_: object, **__: object) -> None:
    if isinstance(pat, str):
        _compared(methods._orig, pat, bool(result.any()))


def _compared(column: Any, value: object, matched: bool, kind: str = "unmatched") -> None:
    name = "" if column.name is None else text(column.name)
    about = {"column": name, "value": text(value)}
    subject = tuple(about.values())
    if matched:
        clear("unmatched", subject)
        clear("unused", subject)
        if isinstance(value, str):
            report("matched", subject, lambda: about | {"total": column[:MAX_COMPARED].nunique()})
    elif len(column):
        report(kind, subject, lambda: about | offers(text(value), column))


def offers(wanted: str, column: Any) -> dict[str, Any]:
    """Return what a column holds in place of a wanted value: its range, or its nearest values."""
    known = column.dropna().unique()
    if len(known) > MAX_VALUES and known.dtype.kind in "iufmM":
        return {"span": texts([known.min(), known.max()])}
    few = texts(known) if len(known) <= MAX_VALUES else []
    return {"nearest": nearest(wanted, known[:MAX_COMPARED]), "values": few}


def _masked(operation: str, mask: Any, *_: object, **__: object) -> None:
    if mask.dtype.kind == "b" and len(mask):
        _kept(operation, bool(mask.any()))


def _picked(result: Any, source: Any, key: Any) -> None:
    first = key[0] if isinstance(key, tuple) and key else key
    if isinstance(first, str):
        if type(source) is pd.Series and source.index.name:  # This picks one group of a grouping.
            _compared(source.index, first, True)
    elif isinstance(first, slice) and isinstance(first.start or first.stop, str):
        _kept("labels", bool(len(result)))
    elif isinstance(first, pd.Series | np.ndarray) and first.dtype.kind == "b" and len(first):
        _kept("mask", bool(len(result)))


def _kept(operation: str, some: bool) -> None:
    if some:
        clear("empty", operation)
    else:
        report("empty", operation, dict)


def unknown_name(error: BaseException) -> None:
    """Report the nearest names in the frame that raised an error about a name."""
    in_query = isinstance(error, pd.errors.UndefinedVariableError)
    if not (in_query or isinstance(error, KeyError | AttributeError)) or not error.args:
        return
    wanted = error.name if isinstance(error, AttributeError) else error.args[0]
    owners = [error.obj] if isinstance(error, AttributeError) else []
    for frame, _ in traceback.walk_tb(error.__traceback__):
        owners += [frame.f_locals.get("self"), frame.f_locals.get("data")]
    frames = (o if isinstance(o, pd.Series | pd.DataFrame) else _inner(o) for o in owners)
    owner = next((frame for frame in frames if frame is not None), None)
    if owner is None or not isinstance(wanted, str):
        return
    # pandas words some of these errors as sentences.
    if quoted := re.search(r"(?:\[|^name )'([^']*)'", wanted):
        wanted = quoted[1]
    wanted = wanted.removeprefix("Column not found: ")
    is_frame = isinstance(owner, pd.DataFrame)
    names = [*(owner.columns if is_frame else ()), *owner.index[:MAX_COMPARED].astype(object)]
    near = nearest(wanted, (name for name in names if isinstance(name, str)))
    every = owner.columns if is_frame else owner.index
    if wanted not in near and (near or (is_frame and isinstance(error, KeyError))):
        few = texts(every) if len(every) <= MAX_VALUES else []
        report("unknown", None, lambda: {"value": text(wanted), "nearest": near, "values": few})


def _inner(owner: object) -> Any:
    """Return the frame behind `.loc` or a grouping."""
    inner = getattr(owner, "obj", None) if type(owner).__module__.startswith("pandas") else None
    return inner if isinstance(inner, pd.Series | pd.DataFrame) else None
