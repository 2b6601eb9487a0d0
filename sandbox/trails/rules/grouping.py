"""Rules for `groupby` and `resample`, and for what is built on them, such as a pivot table."""

import functools
import operator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from trails.nodes import Combined, Groups, Node, Positions, Reduced, Stacked, Steered
from trails.rules.call import Call, are_alike, as_list, column_named, require, rule
from trails.rules.computing import along
from trails.rules.reducing import summary
from trails.rules.selecting import filtered
from trails.traced import Function, Items, Shadow, Traced
from trails.words import SUMMARIES, listed, period, spoken

MAX_FOLLOWED = 400
"""The most groups for which a loop or a function is followed."""
_POSITION = "\0position"
_FUNCTIONS = " ".join(SUMMARIES.keys() - {"mode", "rank"})


@dataclass(frozen=True)
class Grouping:
    """The trail of a `groupby` or a `resample`."""

    source: Traced
    """A copy of what is grouped, whose columns are steered by the keys."""
    original: Any
    """The frame itself. pandas reads it only when a group's summary is asked for."""
    keys: list[Node]
    codes: Any
    """Each row's group, as a position in `labels`; or -1 if it is in none."""
    labels: pd.Index
    chosen: Any = None
    """The name of the column that was selected, or a list of names, or None."""

    @property
    def is_current(self) -> bool:
        """Whether the code has left the grouped columns as they were."""
        copy = self.source.value
        return bool(copy.equals(self.original[copy.columns] if copy.ndim == 2 else self.original))

    @functools.cached_property
    def groups(self) -> Groups:
        codes, labels, names = self.codes, self.labels, [key.name for key in self.keys]

        def members(at: Positions) -> Positions:
            return np.flatnonzero(codes == at[0] if len(at) == 1 else np.isin(codes, at))

        def describe(at: int) -> str:
            values = labels[at] if labels.nlevels > 1 else [labels[at]]
            return " and ".join(map(_condition, names, values))

        return Groups(members, listed(names), describe)

    def shadow(self, *columns: Node) -> Shadow:
        """Return the shadow of a result that has a row for each group."""
        rows = self.source.shadow.rows
        levels = [Reduced(rows, self.groups, key.name, "label") for key in self.keys]
        return Shadow(Reduced(rows, self.groups, "groups", "label"), columns, tuple(levels))

    def column(self, name: Any, function: Any, result: Any) -> Node:
        """Return the trail of one column's summaries, if working them out anew gives `result`."""
        function = getattr(function, "__name__", function)
        function = {"len": "size", "average": "mean"}.get(function, function)
        require(function in _FUNCTIONS.split())
        value = self.source.value
        at = 0 if value.ndim == 1 or function == "size" else value.columns.get_loc(name)
        cells = value if value.ndim == 1 else value.iloc[:, at]
        if function in ("sum", "mean", "size", "count"):
            again = cells.groupby(self.codes).agg(function).drop(-1, errors="ignore")
            given = result.iloc[again.index.to_numpy()]
            require(are_alike(again[given.notna().to_numpy()], given.dropna()))
        return summary(self.source.shadow, at, cells, self.groups, function)

    def part(self, at: int) -> Traced:
        """Return the rows of one group, as a loop or a function gets them."""
        value, shadow = self.source.value, self.source.shadow
        positions = self.groups.members(np.array([at]))
        assert self.groups.describe
        own = filtered(shadow, positions, self.groups.describe(at), [])
        if self.chosen is None:
            return Traced(value.iloc[positions], own)
        columns = [own.columns[value.columns.get_loc(name)] for name in as_list(self.chosen)]
        return Traced(value[self.chosen].iloc[positions], own.of(*columns))

    def pairs(self, grouped: Any) -> list[Traced]:
        """Return what a loop over the groups goes through."""
        require(len(self.labels) <= MAX_FOLLOWED)
        pairs, rows = [], self.shadow().rows
        for label, frame in grouped:
            is_wrapped = self.labels.nlevels == 1 and isinstance(label, tuple)
            at = self.labels.get_loc(label[0] if is_wrapped else label)
            require(
                isinstance(at, int | np.integer)
                and (part := self.part(int(at))).value.equals(frame)
            )
            key = Traced(label, Shadow(rows, ()).picked([at]).rows)
            pairs.append(Traced((label, part.value), Items([key, part])))
        return pairs


def _condition(name: str, value: Any) -> str:
    if isinstance(value, bool | np.bool_) and " is " in name:
        return name if value else f"not ({name})"
    return f"{name} is {spoken(value)}"


@rule("frame", "groupby resample")
def _grouped(call: Call) -> Grouping:
    owner, value = call.owner, call.owner.value
    numbers = np.arange(len(value))
    if value.ndim == 1:
        marked = call.again(pd.Series(numbers, value.index))
    else:
        marked = call.again(value.assign(**{_POSITION: numbers}), as_index=None)[_POSITION]
    # A group is known by its first row. pandas tells both each group's and each row's.
    firsts, own = marked.min(), marked.transform("min")
    if not own.index.equals(value.index):  # Resampling sorts the rows by their time.
        own = own.iloc[np.argsort(marked.transform(lambda rows: rows).to_numpy())]
    group_of = np.full(len(value) + 1, -1)
    group_of[firsts.dropna().to_numpy(int)] = np.flatnonzero(firsts.notna())
    codes = group_of[own.fillna(-1).to_numpy(int)]
    keys = _keys(call)
    require(len(keys) == firsts.index.nlevels and not any(key.is_lost for key in keys))
    steered = owner.shadow.each(lambda node: Steered(node, keys))
    return Grouping(Traced(value.copy(deep=False), steered), value, keys, codes, firsts.index)


def _keys(call: Call) -> list[Node]:
    owner, levels = call.owner, as_list(call.option(None, "level"))
    if call.name == "resample":
        return [_period(owner, call.option(None, "on", *levels), call.option(0, "rule"))]
    if levels:
        return [_level(owner, level) for level in levels]
    by = call.argument(0, "by")
    keys = []
    for key in by.held if isinstance(by.value, list) and by.held else [by]:
        if isinstance(key.value, pd.Grouper) and key.is_typed:
            grouper: Any = key.value
            keys.append(_period(owner, grouper.key or grouper.level, grouper.freq))
        elif key.is_typed and pd.api.types.is_hashable(key.value):
            keys.append(column_named(owner, key.value))
        else:
            require(key.has_shadow)
            keys.append(along(key, owner.value))
    return keys


def _level(owner: Traced, level: Any) -> Node:
    names: list[Any] = owner.value.index.names
    return owner.shadow.index[names.index(level) if level in names else int(level)]


def _period(owner: Traced, name: Any, frequency: Any) -> Node:
    column = owner.shadow.index[0] if name is None else column_named(owner, name)
    return Combined(f"the {period(frequency)} of {{0}}", [column]) if frequency else column


def _table(call: Call, pairs: list[tuple[Any, Any]]) -> Shadow:
    """Return the shadow of a result whose last columns summarise these columns in these ways."""
    grouping, frame = call.owner.trail, pd.DataFrame(call.result)
    own, columns = {id(one.value): one for one in _functions_in(call.arguments)}, []
    for at, (name, function) in enumerate(pairs, frame.shape[1] - len(pairs)):
        if id(function) in own:
            chosen = replace(grouping, chosen=name)
            columns += _by_function(call, chosen, own[id(function)], frame.iloc[:, at])
        else:
            columns.append(grouping.column(name, function, frame.iloc[:, at]))
    return with_keys(grouping, call.result, columns)


def _functions_in(arguments: list[Traced]) -> list[Traced]:
    """Return the code's own functions among some arguments. All the others must be typed."""
    found = []
    for argument in arguments:
        if isinstance(argument.trail, Function):
            found.append(argument)
        elif not argument.is_typed:
            require(argument.held)
            found += _functions_in(argument.held)
    return found


def _by_function(call: Call, grouping: Grouping, function: Traced, result: Any) -> list[Node]:
    """Follow a function that makes one value, or one row, of each group."""
    require(len(grouping.labels) == len(result) <= MAX_FOLLOWED)
    parts = map(grouping.part, range(len(result)))
    found = [call.scope.like("function(rows)", function=function, rows=one) for one in parts]
    require(not any(one.is_typed for one in found))
    if result.ndim == 1:
        require(are_alike([one.value for one in found], result))
        return [Stacked([one.node for one in found])]
    require(all(are_alike(one.value, result.iloc[at]) for at, one in enumerate(found)))
    return [
        Stacked([one.shadow.picked([at]).column for one in found]) for at in range(result.shape[1])
    ]


def with_keys(grouping: Grouping, result: Any, columns: list[Node]) -> Shadow:
    shadow, labels = grouping.shadow(*columns), grouping.labels
    if result.ndim == 1 or result.shape[1] == len(columns):
        require(result.index.equals(labels))
        return shadow
    # With as_index=False, the keys are the first columns.
    require(
        all(are_alike(labels.get_level_values(n), result.iloc[:, n]) for n in range(labels.nlevels))
    )
    return Shadow(shadow.rows, (*shadow.index, *columns), (shadow.rows,))


def _summarised(call: Call) -> list[Any]:
    """Return the names of a result's columns, without the keys. A Series has the chosen one."""
    grouping, result = call.owner.trail, call.result
    if result.ndim == 1 or not isinstance(grouping.chosen, list | None):
        return [grouping.chosen]
    has_keys = not getattr(call.owner.value, "as_index", True)
    return [*result.columns[grouping.labels.nlevels if has_keys else 0 :]]


@rule("grouping", _FUNCTIONS)
def _reduced(call: Call) -> Shadow:
    call.require_options()
    return _table(call, [(name, call.name) for name in _summarised(call)])


@rule("grouping", "agg aggregate")
def _aggregated(call: Call) -> Shadow:
    grouping = call.owner.trail
    require(len(call.given) < 2)
    how, is_one_column = (
        call.argument(0, "func").value,
        not isinstance(grouping.chosen, list | None),
    )
    if how is None:
        named = [one.value for one in call.named.values()]
        if is_one_column or grouping.source.value.ndim == 1:
            return _table(call, [(grouping.chosen, function) for function in named])
        pairs = [
            (one.column, one.aggfunc) if isinstance(one, pd.NamedAgg) else one for one in named
        ]
        return _table(call, pairs)
    if isinstance(how, dict):
        return _table(call, [(name, one) for name in how for one in as_list(how[name])])
    if not isinstance(how, list):
        return _table(call, [(name, how) for name in _summarised(call)])
    if is_one_column or grouping.source.value.ndim == 1:
        return _table(call, [(grouping.chosen, function) for function in how])
    names = dict.fromkeys(name for name, _ in _summarised(call))
    return _table(call, [(name, function) for name in names for function in how])


@rule("grouping", "apply")
def _applied(call: Call) -> Shadow:
    grouping: Grouping = call.owner.trail
    require(len(call.given) == 1 and call.named.keys() <= {"include_groups"})
    require(call.result.index.equals(grouping.labels))
    return grouping.shadow(*_by_function(call, grouping, call.given[0], call.result))


@rule("grouping", "get_group")
def _one_group(call: Call) -> Shadow:
    grouping: Grouping = call.owner.trail
    part = grouping.part(operator.index(grouping.labels.get_loc(call.option(0, "name"))))  # type: ignore[arg-type]
    require(part.value.equals(call.result))
    return part.shadow


@rule("grouping", "describe")
def _described(call: Call) -> Shadow:
    require(not call.arguments and call.result.columns.nlevels == 1)
    functions = ["quantile" if "%" in name else name for name in call.result.columns]
    return _table(call, [(call.owner.trail.chosen, function) for function in functions])


def with_chosen(grouping: Grouping, key: Traced) -> Grouping:
    """Return the trail of `groups[key]`."""
    return replace(grouping, chosen=[*key.value] if isinstance(key.value, pd.Index) else key.value)
