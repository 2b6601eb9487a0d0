"""Reports rows lost to a conversion, mapping, grouping or join, and rows that a join repeats."""

import inspect
from typing import Any

import numpy as np
import pandas as pd
import watch_sums
from findings import report, text, texts, watch

MAX_EXAMINED = 100_000
"""The examples of a repeated key come from this many rows."""


def install() -> None:
    for name in ("to_numeric", "to_datetime", "to_timedelta"):
        watch(pd, name, _converted)
    for owner in (pd.DataFrame, pd.Series):
        watch(owner, "groupby", _grouped)
    watch(pd.Series, "value_counts", _shared)
    watch(pd.Series, "map", _mapped)
    watch(pd.DataFrame, "merge", _merged)
    watch(pd, "merge", _merged)
    watch(pd.DataFrame, "join", _joined)
    watch_sums.install()


def _converted(result: Any, arg: Any, errors: str = "raise", *_: object, **__: object) -> None:
    if errors != "coerce" or isinstance(arg, pd.DataFrame):
        return
    if pd.api.types.is_scalar(arg):  # `apply` comes by for every row.
        if pd.isna(result) and not pd.isna(arg):
            report("coerced", None, lambda: {"values": texts([arg])})
        return
    _blanked("coerced", arg if isinstance(arg, pd.Series) else pd.Series(arg), result)


def _mapped(result: Any, column: Any, func: object = None, **_: object) -> None:
    if isinstance(func, dict | pd.Series):
        _blanked("unmapped", column, result)


def _blanked(kind: str, given: Any, result: Any) -> None:
    lost = given[given.notna().to_numpy() & np.asarray(pd.isna(result))]
    if len(lost):
        about = {"rows": len(lost), "total": len(given), "values": texts(lost.unique()[:3])}
        report(kind, given.name, lambda: about | {"column": _name(given)})


def _shared(
    _: object, column: Any, normalize: bool = False, dropna: bool = True, **__: object
) -> None:
    """Report missing keys for shares, which they change, and not for counts."""
    if normalize:
        _grouped(None, column, column, dropna=dropna)


def _grouped(
    _: object, source: Any, by: Any = None, *__: object, dropna: bool = True, **___: object
) -> None:
    for key in (by if isinstance(by, list) else [by]) if dropna else ():
        key = key.key if isinstance(key, pd.Grouper) else key
        if isinstance(key, str) and key in getattr(source, "columns", ()):
            key = source[key]
        elif isinstance(key, pd.Series) and not key.index.equals(source.index):
            key = key.reindex(source.index)
        if isinstance(key, pd.Series) and (lost := int(key.isna().sum())):
            about = {"column": _name(key), "rows": lost, "total": len(key)}
            report("ungrouped", key.name, about.copy)


def _merged(result: Any, *arguments: Any, **keywords: Any) -> None:
    bound = inspect.signature(pd.merge).bind(*arguments, **keywords)
    bound.apply_defaults()
    given = bound.arguments
    left, right = pd.DataFrame(given["left"]), pd.DataFrame(given["right"])
    shared = given["on"] or [name for name in left.columns if name in right.columns]

    def keys(frame: pd.DataFrame, side: str) -> Any:
        on = given[f"{side}_on"]
        return _keys(frame, None if given[f"{side}_index"] else shared if on is None else on)

    if given["how"] in ("inner", "left", "right", "outer"):
        how = "outer" if given["indicator"] else given["how"]
        left_keys, right_keys = keys(left, "left"), keys(right, "right")
        _compare(left_keys, right_keys, how, len(result))
        _note_repeats(left, left_keys, right, right_keys, len(result))
        _note_repeats(right, right_keys, left, left_keys, len(result))


def _joined(
    result: Any, left: Any, other: Any, on: Any = None, how: str = "left", **_: Any
) -> None:
    if how != "cross":
        _compare(_keys(left, on), other.index, how, len(result))
        _note_repeats(pd.DataFrame(other), other.index, left, _keys(left, on), len(result))


def _keys(frame: Any, on: Any) -> Any:
    if on is None:
        return frame.index
    levels = [
        (frame[key] if key in frame.columns else frame.index.get_level_values(key))
        if pd.api.types.is_scalar(key)
        else key
        for key in (on if isinstance(on, list | tuple) else [on])
    ]
    return pd.Index(levels[0]) if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)


def _compare(left: Any, right: Any, how: str, rows: int) -> None:
    """Report a join's lost and repeated rows. Spare rows of the looked-up side are no loss."""
    on_left = len(left) >= len(right) or not left.is_unique
    facts, lookup = (left, right) if on_left else (right, left)
    column = ", ".join(text(name) for name in facts.names if name is not None)
    about = {"column": column, "total": len(facts)}
    lost = facts[~facts.isin(lookup.unique())]
    if len(lost) and how != "outer":
        kind = "unfilled" if how == ("left" if on_left else "right") else "unjoined"
        report(kind, None, lambda: about | {"rows": len(lost), "values": texts(lost.unique()[:3])})
    repeated = lookup[lookup.duplicated()].unique()
    if len(repeated) and len(repeated := repeated[repeated.isin(facts)]):
        report("multiplied", None, lambda: about | {"rows": rows, "values": texts(repeated[:3])})


def _note_repeats(looked_up: Any, keys: Any, facts: Any, their_keys: Any, rows: int) -> None:
    """A lookup repeats its rows, which does no harm until one of their columns is added up."""
    if len(keys) <= len(their_keys) and keys.is_unique:
        first = their_keys[:MAX_EXAMINED]
        repeated = first[first.duplicated() & first.isin(keys)].unique()
        column = ", ".join(text(name) for name in their_keys.names if name is not None)
        about = {"column": column, "total": len(keys), "rows": rows, "values": texts(repeated[:3])}
        watch_sums.remember(looked_up, facts, about)


def _name(column: Any) -> str:
    return "" if column.name is None else text(column.name)
