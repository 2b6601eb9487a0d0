"""Reports ties at either end of a ranking. The host judges whether the answer took just one."""

import collections
import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import tracing
from findings import report, text, texts, watch

MAX_ROWS = 1000
MAX_FIELDS = 20


def install() -> None:
    for owner in (pd.Series, pd.DataFrame):
        watch(owner, "sort_values", _sorted)
        watch(owner, "nlargest", functools.partial(_few, "max"))
        watch(owner, "nsmallest", functools.partial(_few, "min"))
    for end in ("max", "min"):
        watch(pd.Series, f"idx{end}", functools.partial(_best, end))
        watch(pd.Series, f"arg{end}", functools.partial(_best, end))
    watch(pd.Series, "value_counts", _counted)
    watch(pd.Series, "mode", _modes)
    watch(collections.Counter, "most_common", _commonest)
    for builtin in (max, min, sorted):  # Only cells get these, so no library is slowed.
        tracing.namespace[builtin.__name__] = _keyed(builtin)


def at_an_end(column: Any, value: object, mask: Any) -> None:
    """Report a tie in `df[df.x == df.x.max()]`, which is lost if the cell takes the first row."""
    is_number = isinstance(column, pd.Series) and column.dtype.kind in "iuf"
    if (
        is_number
        and isinstance(value, np.number)
        and mask.sum() > 1
        and value in (column.max(), column.min())
    ):
        _tie("tie_first", column, column, value)


def _best(end: str, _: object, ranked: Any, *__: object, **___: object) -> None:
    _tie("tie", ranked, ranked, getattr(ranked, end)())


def _few(end: str, result: Any, source: Any, n: int = 5, *rest: Any, **keywords: Any) -> None:
    column = keywords.get("columns", rest[0] if rest else None)
    ranked = source if source.ndim == 1 else source[_only(column)]
    if len(result) == n:
        _tie("tie" if n == 1 else "tie_first", source, ranked, getattr(ranked, end)())


def _sorted(result: Any, source: Any, by: Any = None, **_: object) -> None:
    result = source if result is None else result
    ranked = result if result.ndim == 1 else result[_only(by)]
    # Rows of one day, or of one name, are in no contest.
    if ranked.dtype.kind in "iuf" and len(ranked) > 1:
        for kind, (end, beside) in {"tie_first": (0, 1), "tie_last": (-1, -2)}.items():
            if ranked.iloc[end] == ranked.iloc[beside]:
                _tie(kind, result, ranked, ranked.iloc[end])


def _counted(result: Any, *_: object, **__: object) -> None:
    _sorted(result, result)


def _modes(result: Any, column: Any, **_: object) -> None:
    if len(result) > 1:
        about = {"rows": len(result), "fields": {text(column.name or ""): texts(result)}}
        report("tie_first", None, about.copy)


def _commonest(_: object, counter: Any, n: int | None = None) -> None:
    counts = pd.Series(list(counter.values()), pd.Index(list(counter), tupleize_cols=False))
    _tie("tie" if n == 1 else "tie_first", counts, counts, counts.max())


def _only(columns: Any) -> Any:
    """Return the only sort key. A second one breaks ties on purpose, and then this raises."""
    (column,) = columns if isinstance(columns, list) else [columns]
    return column


def _tie(kind: str, source: Any, ranked: Any, best: Any) -> None:
    same = np.isclose(ranked, best, 1e-12, 0) if ranked.dtype == "float64" else ranked == best
    places = np.flatnonzero(pd.Series(same).fillna(False))
    if len(places) > 1 and ranked.dtype.kind != "b":  # A mask's idxmax seeks the first match.
        about = {"rows": len(places), "value": text(best)}
        report(kind, None, lambda: about | {"fields": _fields(source.iloc[places[:MAX_ROWS]])})


def _fields(tied: Any) -> dict[str, list[str]]:
    """Return what tells tied rows apart: their labels, and the columns of their frame."""
    index = tied.index
    fields = {}
    if index.name is not None or not pd.api.types.is_integer_dtype(index):
        fields[""] = texts(index.unique())
    elif tied.ndim == 1:
        frames = (v for v in tracing.namespace.values() if isinstance(v, pd.DataFrame))
        tied = next((frame.loc[index] for frame in frames if _holds(frame, tied)), tied)
        fields = {"": texts(index)} if tied.ndim == 1 else {}
    for name in tied.columns[:MAX_FIELDS] if tied.ndim == 2 else ():
        fields[text(name)] = texts(tied[name].dropna().unique())
    return fields


def _holds(frame: pd.DataFrame, tied: Any) -> bool:
    return bool(
        tied.name in frame.columns
        and tied.index.isin(frame.index).all()
        and frame.loc[tied.index, tied.name].equals(tied)
    )


def _keyed(builtin: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a builtin to see ties in `max(totals, key=totals.get)`. The key runs once per item."""

    @functools.wraps(builtin)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if not keywords or not (key := keywords.get("key")):
            return builtin(*arguments, **keywords)
        scored: list[tuple[Any, Any]] = []

        def noted(item: Any) -> Any:
            score = key(item)
            if len(scored) <= MAX_ROWS:
                scored.append((item, score))
            return score

        result = builtin(*arguments, **{**keywords, "key": noted})
        with contextlib.suppress(Exception):  # A check must never fail the cell that it watches.
            _ranked("tie_first" if builtin is sorted else "tie", result, scored)
        return result

    return call


def _ranked(kind: str, result: Any, scored: list[tuple[Any, Any]]) -> None:
    winner = result if kind == "tie" else result[0]
    best = next(score for item, score in scored if item is winner)
    tied = [item for item, score in scored if score == best]
    if len(tied) > 1:
        labels = texts(item[0] if isinstance(item, tuple) else item for item in tied)
        about = {"rows": len(tied), "value": text(best).lstrip("-"), "fields": {"": labels}}
        report(kind, None, about.copy)
