"""Rules for work done value by value: arithmetic, comparisons, `.str`, `.dt` and `apply`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from trails.nodes import Combined, Node, Picked, Spread, Stacked, Steered, Typed
from trails.purity import columns_read, inputs_of
from trails.rules.call import Call, is_column, require, rule
from trails.traced import ARRAYS, FRAMES, TYPED, Items, Shadow, Traced, together, width
from trails.words import OPERATORS, period, spoken

_ALIASES = {"div": "truediv", "divide": "truediv", "subtract": "sub", "multiply": "mul"}
_CONVERSIONS = (
    "astype to_numeric to_datetime to_timedelta convert_dtypes infer_objects to_timestamp"
)
_TEMPLATES = {
    **dict.fromkeys([*_CONVERSIONS.split(), "round", "strip", "tz_localize", "Categorical"], "{0}"),
    **dict.fromkeys(("isna", "isnull", "isnan"), "{0} is missing"),
    **dict.fromkeys(("notna", "notnull"), "{0} is not missing"),
    **dict.fromkeys(("abs", "absolute"), "the size of {0}"),
    **dict.fromkeys(("dayofweek", "day_of_week", "weekday", "day_name"), "the weekday of {0}"),
    **dict.fromkeys(("date", "normalize"), "the day of {0}"),
    **dict.fromkeys(("cut", "qcut"), "the band of {0}"),
    "month_name": "the month of {0}",
    **dict.fromkeys(("isdigit", "isnumeric", "isdecimal"), "{0} is all digits"),
    **dict.fromkeys(("match", "fullmatch"), "{0} fits {1}"),
    "between": "{0} is between {1} and {2}",
    "contains": "{0} contains {1}",
    "startswith": "{0} starts with {1}",
    "endswith": "{0} ends with {1}",
    "fillna": "{0} (or {1} where missing)",
    "lower": "{0} in lower case",
    "upper": "{0} in capitals",
    "len": "the length of {0}",
    "replace": "{0} with replacements",
    "where": "{0} where {1}",
    "mask": "{0} unless {1}",
    "clip": "{0} within limits",
    "sqrt": "the square root of {0}",
    "log": "the logarithm of {0}",
}
_METHODS = "abs round astype fillna replace clip between where mask isna isnull notna notnull"


@dataclass(frozen=True)
class Accessor:
    """The trail of `.str`, `.dt`, `.loc` and their like, which stand for their owner."""

    name: str
    owner: Traced


def along(operand: Traced, target: Any, column: int = 0) -> Node:
    """Return an operand's trail, lined up with the rows of `target` as pandas lines it up."""
    value, trail = operand.value, operand.trail
    if operand.is_typed:
        return Typed(value)
    if isinstance(trail, Shadow):
        return lined_up(trail.columns[column], value, target)
    if isinstance(trail, Items) and isinstance(value, list) and len(value) == len(target):
        return Stacked([item.node for item in trail.values])
    return spread(operand)


def spread(operand: Traced) -> Node:
    node = operand.node
    return node if operand.is_typed else Spread(node, f"{spoken(operand.value)} ({node.name})")


def lined_up(node: Node, source: Any, target: Any) -> Node:
    if isinstance(source, FRAMES) and isinstance(target, FRAMES):
        if source.index.equals(target.index):
            return node
        require(source.index.nlevels == target.index.nlevels)
        require(source.index.nlevels == 1 or source.index.names == target.index.names)
        require(source.index.inferred_type == target.index.inferred_type or not len(source))
        return Picked(node, source.index.get_indexer(target.index))
    require(len(source) == len(target))
    return node


def rows_of(sources: Sequence[Traced], result: Any) -> Shadow:
    """Return the shadow, without columns, of a result whose rows are those of some sources."""
    lined = [one.shadow.each(partial(lined_up, source=one.value, target=result)) for one in sources]
    first = sources[0].value
    if not isinstance(result, FRAMES) or (
        isinstance(first, FRAMES) and first.index.equals(result.index)
    ):
        return lined[0].of()
    rows = Combined("{0}", [shadow.rows for shadow in lined])
    levels = zip(*(shadow.index for shadow in lined if shadow.index), strict=True)
    return Shadow(rows, (), tuple(Combined("{0}", level) for level in levels) or (rows,))


def elementwise(
    result: Any, operands: Sequence[Traced], template: str, operation: str = "", down: bool = False
) -> Any:
    """Return the trail of a result in which each value comes from the same place of each operand.

    A Series meets a DataFrame's columns, or with `down` its rows.
    """
    if all(operand.is_typed for operand in operands):
        return TYPED
    if not (sources := [operand for operand in operands if operand.has_shadow]):
        require(not isinstance(result, FRAMES))
        require(not (is_column(result) and any(operand.held for operand in operands)))
        return Combined(template, [operand.node for operand in operands], operation)
    if not isinstance(result, pd.DataFrame):
        require(isinstance(result, (pd.Series, *ARRAYS)) and result.ndim == 1)
        require(all(width(source.value) == 1 for source in sources))
        column = Combined(template, [along(operand, result) for operand in operands], operation)
        return rows_of(sources, result).of(column)
    require(result.columns.is_unique)
    columns = [
        Combined(template, [_in_column(one, result, name, down) for one in operands], operation)
        for name in result.columns
    ]
    shaping = [source for source in sources if down or source.value.ndim == 2]
    names_are_data = any(source.shadow.names_are_data for source in shaping)
    return replace(rows_of(shaping, result).of(*columns), names_are_data=names_are_data)


def _in_column(operand: Traced, result: pd.DataFrame, name: Any, down: bool) -> Node:
    value = operand.value
    if not operand.has_shadow:
        return spread(operand)
    if isinstance(value, pd.DataFrame):
        return along(operand, result, value.columns.get_loc(name))  # type: ignore[arg-type]
    if down:
        return along(operand, result)
    if name not in value.index:
        return Typed("nothing")
    return Spread(Picked(operand.shadow.column, [int(value.index.get_loc(name))]))


def template_for(name: str, options: Sequence[Traced]) -> str:
    """Return the words for a method or function, which was given these further arguments."""
    if name in ("to_period", "strftime", "floor") and options:
        return f"the {period(options[0].value).replace('{', '').replace('}', '')} of {{0}}"
    template = _TEMPLATES.get(name, "")
    if not template or f"{{{len(options) + 1}}}" in template:
        return f"the {name.replace('_', ' ')} of {{0}}"
    return template


def _operation(name: str) -> str:
    return "same" if name in _CONVERSIONS.split() else name


@rule("frame", f"{_METHODS} convert_dtypes infer_objects combine_first")
@rule("array", f"{_METHODS} strftime to_period to_timestamp day_name month_name normalize")
def _method(call: Call) -> Any:
    require("limit" not in call.named and "axis" not in call.named)
    if call.owner.value.ndim == 2 and call.name != "fillna":
        require(not any(is_column(one.value) and one.has_shadow for one in call.arguments))
    if call.name == "replace":
        call.require_options()
    template = template_for(call.name, call.arguments)
    return elementwise(call.result, [call.owner, *call.arguments], template, _operation(call.name))


@rule("frame", " ".join([*OPERATORS, *_ALIASES]))
def _arithmetic(call: Call) -> Any:
    require("level" not in call.named)
    name = _ALIASES.get(call.name, call.name)
    down = call.option(1, "axis") in (0, "index")
    operands = [call.owner, call.argument(0, "other"), call.argument(None, "fill_value")]
    return elementwise(call.result, operands, OPERATORS[name], name, down)


@rule("str", "*")
@rule("dt", "*")
def _of_text_or_dates(call: Call) -> Any:
    accessor = call.owner.trail
    require(call.name not in ("cat", "get_dummies"))
    return part_of(accessor.owner, call.name, call.result, call.arguments)


def part_of(owner: Traced, name: str, result: Any, options: Sequence[Traced] = ()) -> Any:
    """Return the trail of what `.str` or `.dt` gives for each value of a column."""
    require(len(result) == len(owner.value))
    return elementwise(result, [owner, *options], template_for(name, options), down=True)


@rule("pandas", "to_numeric to_datetime to_timedelta isna isnull notna notnull cut Categorical")
@rule("numpy", "ufunc round clip")
@rule("python", "round abs")
def _function(call: Call) -> Any:
    require("out" not in call.named and len(call.given) <= getattr(call.function, "nin", 9))
    name = call.function.__name__
    if isinstance(call.function, np.ufunc):
        require(call.function.signature is None)
    first, *options = call.arguments
    if name == "to_datetime" and first.has_shadow and first.value.ndim == 2:
        return first.shadow.of(together(first.shadow.columns, "the date of {}"))
    if name == "cut":
        if isinstance(call.argument(1, "bins").value, int):
            return _by_all_values(call)
        return elementwise(call.result, [first, *map(_as_one, options)], _TEMPLATES[name])
    return elementwise(call.result, call.arguments, template_for(name, options), _operation(name))


def _as_one(operand: Traced) -> Traced:
    """Return a collection as a single operand, which is not lined up with any rows."""
    return operand if operand.is_typed else Traced(spoken(operand.value), operand.node)


@rule("pandas", "qcut")
@rule("scipy", "zscore")
def _by_all_values(call: Call) -> Any:
    call.require_options(1)
    first = call.arguments[0]
    return elementwise(call.result, [first, _as_one(first)], template_for(call.name, []))


@rule("frame", "rank duplicated")
def _among_the_others(call: Call) -> Any:
    call.require_options()
    owner = call.owner
    require(owner.value.ndim == 1 or call.name == "duplicated")
    everything = Spread(owner.node)
    template = "the rank of {0}" if call.name == "rank" else "the row repeats another"
    return owner.shadow.of(Combined(template, [*owner.shadow.columns, everything]))


@rule("numpy", "where")
def _choice(call: Call) -> Any:
    require(len(call.given) == 3)
    return elementwise(call.result, call.given, "{1} if {0}, else {2}")


@rule("numpy", "select")
def _choices(call: Call) -> Any:
    operands = [*call.given[0].held, *call.given[1].held, call.argument(2, "default")]
    require(call.given[0].held and call.given[1].held)
    return elementwise(call.result, operands, "a function of {0}")


@rule("frame", "isin")
@rule("array", "isin")
def _is_in(call: Call) -> Any:
    (values,) = call.arguments
    require(call.owner.value.ndim == 1 or values.is_typed)
    return elementwise(call.result, [call.owner, _as_one(values)], "{0} is {1}")


@rule("frame", "map apply")
@rule("array", "map")
def _mapped(call: Call) -> Any:
    owner, (how, *_) = call.owner, call.arguments
    call.require_options(1)
    if isinstance(how.value, dict | pd.Series):
        require(call.name == "map" and type(how.value) in (dict, pd.Series))
        return owner.shadow.of(_looked_up(owner, how))
    inputs = [Spread(node) for node in inputs_of(how)]
    if owner.value.ndim == 1 or call.name == "map":
        require(call.result.shape == owner.value.shape and "by_row" not in call.named)
        columns = owner.shadow.columns
        return owner.shadow.of(*(Combined("a function of {0}", [c, *inputs]) for c in columns))
    require(call.goes_across(1) and call.result.index.equals(owner.value.index))
    read = columns_read(how, owner.value.columns)
    used = [c for name, c in zip(owner.value, owner.shadow.columns, strict=True) if name in read]
    column = together([*(used or [owner.shadow.rows]), *inputs], "a function of {}")
    return owner.shadow.of(*[column] * width(call.result))


def _looked_up(keys: Traced, table: Traced) -> Node:
    column = keys.shadow.column
    if table.is_typed:
        return Combined("the value looked up for {0}", [column])
    if isinstance(table.value, dict):
        labels = pd.Index([*table.value])
        found: Node = Stacked([one.node for one in table.trail.values])
        found_by: Node = Stacked([key.node for key in table.trail.keys])
    else:
        labels, found, found_by = table.value.index, table.shadow.column, table.shadow.index[0]
    picked = Picked(Steered(found, [found_by]), labels.get_indexer(pd.Index(keys.value)))
    return Combined("{1}", [column, picked], "second")
