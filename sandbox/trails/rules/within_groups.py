"""Rules for the methods of a `groupby` that give rows, and not one value for each group."""

from typing import Any

import numpy as np
import pandas as pd

from trails.nodes import Groups, Node, Picked, Positions, Reduced, Steered
from trails.rules.call import Call, are_alike, as_list, column_named, require, rule
from trails.rules.grouping import Grouping, with_keys
from trails.rules.selecting import filtered
from trails.traced import FRAMES, Shadow
from trails.words import counted


def _chosen_column(grouping: Grouping) -> Node:
    source = grouping.source
    return (
        source.shadow.column if grouping.chosen is None else column_named(source, grouping.chosen)
    )


@rule("grouping", "transform")
def _transformed(call: Call) -> Shadow:
    grouping: Grouping = call.owner.trail
    require(len(call.arguments) == 1 and call.result.ndim == 1)
    each = call.scope.like("groups.agg(how)", groups=call.owner, how=call.arguments[0])
    column = each.shadow.of(each.shadow.columns[-1]).picked(grouping.codes).column
    own = Steered(column, [], f"{column.name} for its {grouping.groups.keys}")
    return grouping.source.shadow.of(own)


@rule("grouping", "idxmax idxmin")
def _extreme_rows(call: Call) -> Shadow:
    grouping, source = call.owner.trail, call.owner.trail.source
    require(call.result.ndim == 1 and source.value.index.is_unique and not call.arguments)
    column = _chosen_column(grouping)
    words = f"the {'largest' if call.name == 'idxmax' else 'smallest'} {column.name}"
    step = f"{words} for each {grouping.groups.keys}"
    picked = Picked(column, source.value.index.get_indexer(call.result), step, words)
    return with_keys(grouping, call.result, [Steered(picked, [], step)])


@rule("grouping", "head tail")
def _ends(call: Call) -> Shadow:
    grouping, result = call.owner.trail, call.result
    source, size = grouping.source, call.option(0, "n", 5)
    numbers = pd.Series(np.arange(len(source.value)))[grouping.codes >= 0]
    positions = getattr(numbers.groupby(grouping.codes[numbers]), call.name)(size).to_numpy()
    require(isinstance(result, FRAMES) and source.value.index.take(positions).equals(result.index))
    some = counted(size, source.shadow.rows.unit)
    which = f"the {'first' if call.name == 'head' else 'last'} {some}{source.shadow.order}"
    shadow = filtered(source.shadow, positions, f"{which} for each {grouping.groups.keys}", [])
    if grouping.chosen is None:
        return shadow
    places = source.value.columns.get_indexer(as_list(grouping.chosen))
    return shadow.of(*(shadow.columns[at] for at in places))


@rule("grouping", "filter")
def _whole_groups(call: Call) -> Shadow:
    grouping, source = call.owner.trail, call.owner.trail.source
    require(len(call.arguments) == 1 and grouping.chosen is None and source.value.index.is_unique)
    verdicts = call.scope.like("groups.apply(test)", groups=call.owner, test=call.arguments[0])
    condition = verdicts.shadow.picked(grouping.codes).column
    words = f"each {grouping.groups.keys} whose {condition.name}"
    return filtered(
        source.shadow, source.value.index.get_indexer(call.result.index), words, [condition]
    )


def _by_group(grouping: Grouping) -> Any:
    """Return each row's position, in the same groups."""
    numbers = pd.Series(np.arange(len(grouping.codes)))
    return numbers.groupby(np.where(grouping.codes < 0, np.nan, grouping.codes))


@rule("grouping", "shift")
def _shifted(call: Call) -> Shadow:
    grouping: Grouping = call.owner.trail
    periods = call.option(0, "periods", 1)
    require(len(call.given) < 2 and call.named.keys() <= {"periods"} and call.result.ndim == 1)
    column, positions = _chosen_column(grouping), _by_group(grouping).shift(periods).fillna(-1)
    name = (
        f"the {'previous' if periods > 0 else 'next'} {column.name} of its {grouping.groups.keys}"
    )
    return grouping.source.shadow.of(Picked(column, positions, name=name))


@rule("grouping", "diff pct_change")
def _changed(call: Call) -> Shadow:
    grouping: Grouping = call.owner.trail
    cells = "rows" if grouping.chosen is None else "rows[name]"
    how = f"{cells} - groups.shift(n)" if call.name == "diff" else f"{cells} / groups.shift(n) - 1"
    names = {"rows": grouping.source, "name": grouping.chosen, "n": call.option(0, "periods", 1)}
    twin = call.scope.like(how, groups=call.owner, **names)
    require(are_alike(twin.value, call.result))
    return twin.shadow


@rule("grouping", "cumsum")
def _running(call: Call) -> Shadow:
    grouping: Grouping = call.owner.trail
    require(not call.arguments and call.result.ndim == 1)
    codes, column = grouping.codes, _chosen_column(grouping)

    def members(at: Positions) -> Positions:
        lasts = np.full(len(grouping.labels) + 1, -1)
        np.maximum.at(lasts, codes[at], at)
        return np.flatnonzero((np.arange(len(codes)) <= lasts[codes]) & (codes >= 0))

    def describe(at: int) -> str:
        assert grouping.groups.describe
        return f"{grouping.groups.describe(codes[at])}, up to this one"

    groups = Groups(members, grouping.groups.keys, describe)
    return grouping.source.shadow.of(
        Reduced(column, groups, f"running sum of {column.name}", "sum")
    )


@rule("grouping", "rank cumcount")
def _placed(call: Call) -> Shadow:
    grouping: Grouping = call.owner.trail
    call.require_options()
    require(call.result.ndim == 1)
    column = _chosen_column(grouping) if call.name == "rank" else grouping.source.shadow.rows
    place = "rank" if call.name == "rank" else "place"
    name = f"the {place} of {column.name} in its {grouping.groups.keys}"
    return grouping.source.shadow.of(Picked(Reduced(column, grouping.groups, name), grouping.codes))
