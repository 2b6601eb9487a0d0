"""Rules for making one value of many: sums, counts, extremes, statistics and running totals."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from trails.nodes import (
    Combined,
    Groups,
    Node,
    Picked,
    Positions,
    Reduced,
    Stacked,
    Steered,
    whole,
)
from trails.rules.call import Call, are_alike, require, rule
from trails.rules.computing import Accessor, along
from trails.rules.selecting import filtered, row_of
from trails.traced import FRAMES, Shadow, Traced, together
from trails.words import SUMMARIES, bracketed, counted, spoken

_OF_MANY = " ".join(SUMMARIES.keys() - {"size", "rank", "first", "last"})
_DESCRIBED = {"unique": "nunique", "top": "mode", "freq": "count of the commonest value"}


def count_of(rows: Node, groups: Groups) -> Node:
    return Reduced(rows, groups, f"count of {rows.unit}s", "size")


def summary(shadow: Shadow, at: int, cells: Any, groups: Groups, function: str) -> Node:
    """Return the trail of a summary, such as the sum, of each group of one column's `cells`."""
    column = shadow.columns[at]
    if function == "size":
        return count_of(shadow.rows, groups)
    if function in ("sum", "mean") and pd.api.types.is_bool_dtype(cells.dtype):
        return _tally(shadow, column, pd.Series(cells), groups, function)
    words = SUMMARIES.get(function, function)
    return Reduced(column, groups, f"{words} of {bracketed(column.name, '')}", function)


def _tally(shadow: Shadow, condition: Node, cells: Any, groups: Groups, function: str) -> Node:
    """The sum of a condition counts the rows that meet it, and its mean is their share."""

    def count_where(flags: Any, words: str) -> Node:
        kept, places = np.flatnonzero(flags), np.cumsum(flags) - 1

        def members(at: Positions) -> Positions:
            every = groups.members(at)
            return np.asarray(places[every[flags[every]]])

        # A summary's own rows are not always those of the frame that it stands in.
        rows = condition if condition.is_summary else shadow.rows
        passed = filtered(Shadow(rows, ()), kept, words, [condition])
        return count_of(passed.rows, groups._replace(members=members))

    count = count_where(cells.to_numpy(bool, na_value=False), condition.name)
    if function == "sum":
        return count
    every = count_where(cells.notna().to_numpy(), "it is known" if cells.hasnans else "")
    return Steered(
        Combined("{0} ÷ {1}", [count, every], "truediv"), [], f"share where {condition.name}"
    )


def of_column(owner: Traced, at: int, function: str) -> Node:
    """Return the trail of a summary of a whole column."""
    value, shadow = owner.value, owner.shadow
    cells = value.iloc[:, at] if isinstance(value, pd.DataFrame) else pd.Series(value)
    is_extreme = function in ("min", "max") and shadow.columns[at].is_summary
    if function in ("idxmin", "idxmax", "argmin", "argmax") or (is_extreme and cells.notna().any()):
        # The largest of some sums is one of those sums, and has its rows.
        column, is_top = shadow.columns[at], function.endswith("max")
        words = f"the {'largest' if is_top else 'smallest'} {column.name}"
        step = f"{words} of {counted(len(cells), column.unit)}"
        return Picked(column, [cells.argmax() if is_top else cells.argmin()], step, words)
    return summary(shadow, at, cells, whole(len(cells)), function)


@rule("frame", f"{_OF_MANY} idxmin idxmax argmin argmax")
@rule("array", f"{_OF_MANY} argmin argmax")
def _reduced(call: Call) -> Any:
    call.require_options()
    owner, result = call.owner, call.result
    if call.name == "quantile":
        if np.ndim(share := call.option(0, "q", 0.5)):
            return _several(call, [f"{spoken(one)} quantile" for one in share])
        function, is_across = f"{spoken(share)} quantile", call.goes_across(1)
    else:
        function, is_across = call.name, call.goes_across()
    if call.name == "mode":
        return _several(call, ["mode"] * len(result))
    if owner.value.ndim == 1:
        return of_column(owner, 0, function)
    if is_across:
        words = SUMMARIES.get(function, function)
        column = together(owner.shadow.columns, f"{words} of {{}}")
        if function == "sum" and "numeric_only" not in call.named:
            column = Combined(
                f"sum of {_slots(owner.shadow.columns)}", owner.shadow.columns, "total"
            )
        return owner.shadow.of(column)
    places = _places(owner.value, result.index)
    return row_of([of_column(owner, at, function) for at in places], result)


def _slots(columns: Sequence[Node]) -> str:
    return (
        " and ".join(f"{{{at}}}" for at in range(len(columns)))
        if len(columns) < 4
        else "all columns"
    )


def _places(frame: pd.DataFrame, names: pd.Index) -> Any:
    places = frame.columns.get_indexer(names)
    require((places >= 0).all())
    return places


def _several(call: Call, functions: Sequence[str]) -> Shadow:
    """Return the shadow of a result that has a row for each of these summaries."""
    owner, result = call.owner, call.result
    require(len(functions) == len(result) and result.ndim == owner.value.ndim)
    require(not call.goes_across(None))
    places = _places(owner.value, result.columns) if result.ndim == 2 else [0]
    columns = [Stacked([of_column(owner, at, one) for one in functions]) for at in places]
    rows = together(columns)
    return Shadow(rows, tuple(columns), (rows,))


@rule("frame", "describe")
def _described(call: Call) -> Shadow:
    call.require_options()
    labels = call.result.index
    return _several(call, [f"{n} point" if "%" in n else _DESCRIBED.get(n, n) for n in labels])


@rule("frame", "agg aggregate")
def _aggregated(call: Call) -> Any:
    owner, result, how = call.owner, call.result, call.option(0, "func")
    require(len(call.arguments) == 1)
    if isinstance(how, list):
        require(all(name in SUMMARIES for name in how))
        return _several(call, how)
    if isinstance(how, dict):
        require(all(name in SUMMARIES for name in how.values()))
        places = _places(owner.value, result.index)
        return row_of(
            [of_column(owner, *pair) for pair in zip(places, how.values(), strict=True)], result
        )
    require(how in SUMMARIES)
    return call.scope.like(f"cells.{how}()", cells=owner).trail


@rule("numpy", "sum mean median std var min max percentile quantile argmax argmin any all")
@rule("numpy", "nansum nanmean nanmedian nanstd nanmin nanmax")
def _of_numpy(call: Call) -> Node:
    call.require_options(1)
    cells, name = as_column(call.given[0]), call.function.__name__.removeprefix("nan")
    require(np.ndim(cells.value) == 1)
    if name in ("percentile", "quantile"):
        name = f"{spoken(call.option(1, 'q'))} {name}"
    return of_column(cells, 0, name)


def as_column(given: Traced) -> Traced:
    """Return a list of single values with a shadow, as an array has."""
    if given.has_shadow:
        return given
    require(isinstance(given.value, list | tuple) and len(given.held) == len(given.value) > 0)
    require(all(np.ndim(item.value) == 0 for item in given.held))
    stacked = Stacked([item.node for item in given.held])
    shadow = Shadow(stacked, (stacked,))
    if stacked.is_summary:
        return Traced(given.value, shadow)
    step = f"{counted(len(given.value), 'value')} that the code gathered"
    return Traced(given.value, shadow.picked(range(len(given.value)), step))


def _of_pair(name: str, first: Node, second: Node, length: int) -> Node:
    pairs = Combined("{0} and {1}", [first, second])
    function = {"corr": "correlation", "cov": "covariance"}[name]
    return Reduced(pairs, whole(length), f"{function} of {pairs.name}")


@rule("frame", "corr cov")
def _correlated(call: Call) -> Any:
    owner, result = call.owner, call.result
    shadow, length = owner.shadow, len(owner.value)
    if owner.value.ndim == 1:
        call.require_options(1)
        return _of_pair(call.name, shadow.column, along(call.arguments[0], owner.value), length)
    call.require_options()
    used = [shadow.columns[at] for at in _places(owner.value, result.columns)]
    require(len(used) <= 100)
    columns = [Stacked([_of_pair(call.name, a, b, length) for a in used]) for b in used]
    rows = together(columns)
    return Shadow(rows, tuple(columns), (rows,))


@rule("numpy", "corrcoef cov polyfit average")
@rule("scipy", "pearsonr spearmanr kendalltau linregress ttest_ind ttest_rel ttest_1samp f_oneway")
@rule("scipy", "mannwhitneyu wilcoxon kruskal levene shapiro normaltest anderson kstest ks_2samp")
@rule("scipy", "jarque_bera chi2_contingency chisquare fisher_exact skew kurtosis iqr sem gmean")
def _statistic(call: Call) -> Node:
    """Each part of a test's result, such as its p-value, rests on all the values it was given."""
    require(not isinstance(call.result, FRAMES) and "axis" not in call.named)
    nodes = [argument.node for argument in call.arguments]
    if len({tuple(node.story(np.zeros(1, int)).steps[:-1]) for node in nodes if node.columns}) > 1:
        return together(nodes, f"{call.function.__name__} of {{}}")
    every = together(nodes)
    first = next(node for node in nodes if node.columns)
    name = f"{call.function.__name__} of {every.name}"
    if isinstance(first, Reduced):
        every = Steered(every, [], told_by=Reduced(first.parent, first.groups, ""))
    return Reduced(every, whole(1), name)


def _windows(shadow: Shadow, size: int, name: str, function: str = "") -> Shadow:
    """Return the shadow of values that each summarise a row and the `size - 1` rows before it."""

    def members(at: Positions) -> Positions:
        edges = np.zeros(at.max(initial=-1) + 2, int)
        np.add.at(edges, np.maximum(at - size + 1, 0), 1)
        np.add.at(edges, at + 1, -1)
        return np.flatnonzero(edges.cumsum())

    groups = Groups(members, shadow.rows.unit, lambda at: f"up to number {at + 1:,}")
    return shadow.of(*(Reduced(c, groups, f"{name} of {c.name}", function) for c in shadow.columns))


@rule("frame", "cumsum cummax cummin cumprod")
def _running(call: Call) -> Shadow:
    require(not call.arguments)
    function = call.name.removeprefix("cum")
    return _windows(call.owner.shadow, len(call.result), f"running {SUMMARIES[function]}", function)


@rule("frame", "rolling")
def _rolling(call: Call) -> Accessor:
    require(len(call.given) < 3 and call.named.keys() <= {"window", "min_periods"})
    require(isinstance(call.option(0, "window"), int))
    return Accessor("rolling", call.owner)


@rule("rolling", "sum mean median min max std")
def _rolled(call: Call) -> Shadow:
    size, source = call.owner.value.window, call.owner.trail.owner
    require(call.result.shape == source.value.shape)
    return _windows(source.shadow, size, f"rolling {SUMMARIES[call.name]}", call.name)


@rule("frame", "ewm expanding")
def _growing(call: Call) -> Accessor:
    call.require_options()
    return Accessor("growing", call.owner)


@rule("growing", "sum mean median min max std")
def _grown(call: Call) -> Shadow:
    source, way = (
        call.owner.trail.owner,
        "weighted" if hasattr(call.owner.value, "alpha") else "running",
    )
    require(call.result.shape == source.value.shape)
    return _windows(source.shadow, len(call.result), f"{way} {SUMMARIES[call.name]}")


@rule("typed index", "difference isin")
def _looked_for(call: Call) -> Shadow:
    """Whether a value is missing from a column, such as a day with no sale, rests on all of it."""
    (cells,) = call.arguments
    way = "missing from" if call.name == "difference" else "found in"
    name = f"the values {way} {cells.node.name}"
    every = Reduced(cells.shadow.column, whole(len(cells.value)), name)
    each = Picked(every, np.zeros(len(call.result), int))
    return Shadow(each, (each,))


@rule("frame", "diff pct_change")
def _changed(call: Call) -> Shadow:
    require(len(call.given) < 2 and call.named.keys() <= {"periods", "fill_method", "axis"})
    before = "cells.shift(n, axis=axis)"
    how = f"cells - {before}" if call.name == "diff" else f"cells / {before} - 1"
    options = {"n": call.option(0, "periods", 1), "axis": call.option(None, "axis", 0)}
    twin = call.scope.like(how, cells=call.owner, **options)
    require(call.result.ndim == 2 or are_alike(twin.value, call.result))
    return replace(twin.shadow, order=call.owner.shadow.order)
