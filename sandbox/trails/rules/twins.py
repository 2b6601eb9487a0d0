"""Rules that say what a call does in simpler pandas, which is then followed in its place.

The simpler code is the call's twin. Its trail is used only if it gives the very same values.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from trails.rules.call import Call, are_alike, as_list, is_column, require, rule
from trails.rules.changing import store_item
from trails.rules.selecting import sort_words
from trails.traced import FRAMES, TYPED, Shadow, Traced


def adopted(result: Any, twin: Traced, filler: Any = None) -> Any:
    """Return the trail of a twin for a result. The result may have `filler` for the twin's gaps."""
    if not isinstance(result, FRAMES):
        require(are_alike(result, twin.value))
        return twin.trail
    value, shadow = twin.value, twin.shadow
    require(value.ndim == result.ndim and value.index.nlevels == result.index.nlevels)
    is_in_order = value.index.equals(result.index)
    rows = np.arange(len(value)) if is_in_order else value.index.get_indexer(result.index)
    columns = value.columns.get_indexer(result.columns) if value.ndim == 2 else np.zeros(1, int)
    require((rows >= 0).all() and (columns >= 0).all())
    own, given = pd.DataFrame(value).iloc[rows, columns], pd.DataFrame(result)
    for (_, one), (_, other) in zip(own.items(), given.items(), strict=True):
        require(are_alike(one if filler is None else one.fillna(filler), other))
    return shadow.of(*(shadow.columns[at] for at in columns)).picked(rows)


@rule("frame", "value_counts")
@rule("array", "value_counts")
@rule("grouping", "value_counts")
def _counted(call: Call) -> Shadow:
    require(call.named.keys() <= {"normalize", "sort", "ascending", "dropna", "subset"})
    owner, grouping = call.owner, call.owner.trail
    options = {"dropna": call.option(None, "dropna", True)}
    is_share = call.option(None, "normalize")
    if not owner.has_shadow:
        require(not call.given and not isinstance(grouping.chosen, list | None))
        options |= {"rows": grouping.source, "by": [*grouping.labels.names, grouping.chosen]}
        counts = call.scope.like("rows.groupby(by, dropna=dropna).size()", **options)
        total = "counts.groupby(level=levels).transform('sum')"
    elif owner.value.ndim == 2:
        options |= {"rows": owner, "by": as_list(call.option(0, "subset")) or [*owner.value]}
        counts, total = call.scope.like("rows.groupby(by, dropna=dropna).size()", **options), ""
    else:
        is_share, total = call.option(0, "normalize"), ""
        how = "pd.Series(cells).groupby(cells, dropna=dropna, observed=False).size()"
        counts = call.scope.like(how, cells=owner, **options)
    if is_share:
        levels = [*range(counts.value.index.nlevels - 1)]
        counts = call.scope.like(
            f"counts / {total or 'counts.sum()'}", counts=counts, levels=levels
        )
    result = call.result
    if result.index.nlevels == counts.value.index.nlevels == 1 and isinstance(
        result.index, pd.MultiIndex
    ):
        result = result.set_axis(result.index.get_level_values(0))
    shadow: Shadow = adopted(result, counts)
    if not call.option(None, "sort", True):
        return shadow
    return replace(shadow, order=sort_words(shadow.columns, call.option(None, "ascending", False)))


@rule("frame", "unique")
@rule("array", "unique")
def _unique(call: Call) -> Shadow:
    require(not call.arguments)
    return distinct_values(call, call.owner, call.result)


@rule("pandas", "unique")
@rule("numpy", "unique")
@rule("python", "set")
def _unique_of(call: Call) -> Any:
    (cells,) = call.arguments
    return distinct_values(call, cells, call.result)


def distinct_values(call: Call, cells: Traced, result: Any) -> Shadow:
    """Return the shadow of a column's different values, each of which has the rows that hold it."""
    how = "pd.Series(cells).groupby(pd.Series(cells), dropna=False).size()"
    counts = call.scope.like(how, cells=cells)
    positions = counts.value.index.get_indexer(pd.Index(result if is_column(result) else [*result]))
    require((positions >= 0).all())
    shadow = counts.shadow.picked(positions)
    return Shadow(shadow.rows, shadow.index)


@rule("frame", "pipe")
def _piped(call: Call) -> Any:
    (function,) = call.arguments
    return adopted(call.result, call.scope.like("f(rows)", f=function, rows=call.owner))


@rule("frame", "assign")
def _assigned(call: Call) -> Shadow:
    twin = Traced(call.owner.value.copy(deep=False), call.owner.shadow)
    for name, given in call.named.items():
        if callable(given.value):
            given = call.scope.like("f(rows)", f=given, rows=twin)
        store_item(twin, Traced(name, TYPED), given)
        require(are_alike(twin.value[name], call.result[name]))
    return twin.shadow
