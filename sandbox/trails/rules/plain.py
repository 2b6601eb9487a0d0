"""Rules for plain Python: lists, dicts, built-in functions, text, and a value's attributes."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, time
from numbers import Real
from types import ModuleType
from typing import Any

import pandas as pd

from trails.nodes import FIRST, LOST, Combined, Node, picked, whole
from trails.rules.call import Call, is_column, require, rule
from trails.rules.computing import Accessor, part_of, template_for
from trails.rules.grouping import Grouping, with_chosen
from trails.rules.reducing import as_column, count_of, of_column
from trails.rules.reshaping import moved, row_at
from trails.rules.selecting import subscripted
from trails.traced import FRAMES, MAX_ITEMS, TYPED, Items, Shadow, Traced, together

INDEXERS = ("loc", "iloc", "at", "iat")
_OF_TYPES = ("dtype", "dtypes", "name", "names", "ndim")
_OF_DATES = ("year", "quarter", "month", "day", "hour", "date", "dayofweek", "weekday")


def items_of(given: Traced) -> list[Traced]:
    """Return what a loop over a value goes through, if it is short enough to follow."""
    value, trail = given.value, given.trail
    if isinstance(trail, Grouping):
        return trail.pairs(value)
    require(len(value) <= MAX_ITEMS)
    if isinstance(trail, Items):
        items = trail.keys if isinstance(value, dict) else trail.values
        require(all(item.value is one for item, one in zip(items, value, strict=True)))
        return [*items]
    if isinstance(value, pd.DataFrame):
        require(not given.shadow.names_are_data)
        trail = TYPED
    if isinstance(trail, Shadow):
        return [Traced(one, picked(trail.column, FIRST + at)) for at, one in enumerate(value)]
    require(trail is TYPED or not given.node.is_lost)
    return [Traced(one, trail) for one in value]


def listing(items: list[Traced], kind: type = list) -> Traced:
    return Traced(kind(item.value for item in items), Items(items))


def mapping(pairs: list[tuple[Traced, Traced]]) -> Traced:
    keys, values = {key.value: key for key, _ in pairs}, {key.value: one for key, one in pairs}
    items = Items([*values.values()], [*keys.values()])
    return Traced({k.value: v.value for k, v in zip(items.keys, items.values, strict=True)}, items)


def _tuples(*columns: list[Traced]) -> Traced:
    """Return a list in an iterator's place, since its items can then be followed."""
    return listing([listing([*row], tuple) for row in zip(*columns, strict=False)])


def written(text: Any, parts: list[Traced]) -> Traced:
    """Return a text that was written from these values."""
    if all(part.is_typed for part in parts):
        return Traced(text, TYPED)
    return Traced(text, together([part.node for part in parts]), [*map(unformatted, parts)])


def unformatted(text: Traced) -> Traced:
    """Return the number that a text such as `f"{x:.1f}"` was written from, or else the text."""
    shown = [part for part in text.shows if not part.is_typed]
    is_number = len(shown) == 1 and isinstance(shown[0].value, Real)
    return shown[0] if is_number else text


def attribute(owner: Traced, name: str, result: Any) -> Any:
    """Return the trail of `owner.name`."""
    value, trail = owner.value, owner.trail
    if isinstance(value, ModuleType) or owner.is_typed:
        return TYPED
    if isinstance(trail, Grouping):
        require(name in trail.source.value.columns and type(result).__name__ != "method")
        return with_chosen(trail, Traced(name, TYPED))
    if isinstance(trail, Accessor):
        require(trail.name == "dt")
        return part_of(trail.owner, name, result)
    if isinstance(trail, Items):
        return trail.values[value._fields.index(name)]
    if isinstance(trail, Shadow):
        return _of_frame(owner, name, result)
    require(not callable(result))
    return Combined(template_for(name, []), [owner.node])


def _of_frame(owner: Traced, name: str, result: Any) -> Any:
    value, shadow = owner.value, owner.shadow
    if name in (*INDEXERS, "str", "dt", "plot"):
        return Accessor(name, owner)
    if name == "columns" or name in _OF_TYPES:
        is_data = shadow.names_are_data if value.ndim == 2 else name == "name"
        return LOST if is_data or isinstance(result, FRAMES) else TYPED
    if name == "index":
        labels = shadow.index[0] if len(shadow.index) == 1 else together(shadow.index)
        return replace(shadow, columns=(labels,), index=())
    if name in ("values", "array") and value.ndim == 1:
        return replace(shadow, index=())
    if name == "values":
        return Accessor(name, Traced(value.copy(deep=False), shadow))
    if name == "T":
        return moved(owner, result, lambda ids: ids.T)
    count = count_of(shadow.rows, whole(len(value)))
    if name == "shape":
        across = [Traced(size, LOST if shadow.names_are_data else TYPED) for size in result[1:]]
        return Items([Traced(result[0], count), *across])
    if name == "empty" or (name == "size" and value.ndim == 1):
        return count
    if isinstance(value, pd.Index) and name in _OF_DATES:
        return part_of(owner, name, result)
    require(not hasattr(type(value), name))
    return subscripted(owner, Traced(name, TYPED), result)


def item(owner: Traced, key: Traced, result: Any) -> Any:
    """Return the trail of `owner[key]`."""
    value, trail = owner.value, owner.trail
    require(not key.is_lost)
    if isinstance(trail, Grouping):
        return with_chosen(trail, key)
    if isinstance(trail, Accessor):
        if trail.name == "str":
            return part_of(trail.owner, "part", result, [key])
        return subscripted(trail.owner, key, result, trail.name)
    if isinstance(trail, Shadow):
        return subscripted(owner, key, result)
    if isinstance(trail, Items):
        return _held(owner, key, result)
    if owner.is_typed and key.is_typed:
        return TYPED
    require(not key.has_shadow and not isinstance(value, FRAMES))
    return Combined("{1}" if owner.is_typed else "{0}", [owner.node, key.node])


def _held(owner: Traced, key: Traced, result: Any) -> Traced:
    values = owner.trail.values
    if isinstance(key.value, slice):
        require(key.is_typed or not owner.is_typed)
        return Traced(result, Items(values[key.value]))
    found = values[[*owner.value].index(key.value) if isinstance(owner.value, dict) else key.value]
    require(found.value is result)
    if found.is_typed and not key.is_typed:  # The data has chosen among typed values.
        return Traced(result, Combined("the value looked up for {0}", [key.node]))
    return found  # type: ignore[no-any-return]


@rule("items", "get")
def _got(call: Call) -> Traced:
    return _held(call.owner, call.given[0], call.result)


@rule("items", "items keys values")
def _of_dict(call: Call) -> Traced:
    keys, values = items_of(call.owner), [*call.owner.trail.values]
    require(
        all(item.value is one for item, one in zip(values, call.owner.value.values(), strict=True))
    )
    return (
        _tuples(keys, values)
        if call.name == "items"
        else listing(keys if call.name == "keys" else values)
    )


def _labels(frame: Traced) -> list[Traced]:
    index = frame.value.index
    return items_of(Traced(index, _of_frame(frame, "index", index)))


def _columns(frame: Traced) -> list[tuple[Traced, Traced]]:
    shadow = frame.shadow
    pairs = zip(frame.value.items(), shadow.columns, strict=True)
    kind = LOST if shadow.names_are_data else TYPED
    return [(Traced(name, kind), Traced(cells, shadow.of(node))) for (name, cells), node in pairs]


@rule("frame", "items")
def _of_series(call: Call) -> Traced:
    if call.owner.value.ndim == 2:
        return _tuples(*map(list, zip(*_columns(call.owner), strict=True)))
    return _tuples(_labels(call.owner), items_of(call.owner))


@rule("frame", "iterrows")
def _rows(call: Call) -> Traced:
    labels, rows = _labels(call.owner), enumerate(call.owner.value.iterrows())
    return _tuples(labels, [row_at(call.owner, at, row) for at, (_, row) in rows])


@rule("frame", "itertuples")
def _records(call: Call) -> Traced:
    columns = [items_of(cells) for _, cells in _columns(call.owner)]
    columns = [_labels(call.owner), *columns] if call.option(0, "index", True) else columns
    rows = zip(call.again(call.owner.value), *columns, strict=True)
    return listing([_record(row, cells) for row, *cells in rows])


def _record(row: Any, cells: list[Traced]) -> Traced:
    return Traced(row, Items([Traced(one, c.trail) for one, c in zip(row, cells, strict=True)]))


@rule("values", "tolist")
def _as_lists(call: Call) -> Traced:
    columns = [items_of(cells) for _, cells in _columns(call.owner.trail.owner)]
    rows = zip(call.result, *columns, strict=True)
    return listing([_record(row, cells) for row, *cells in rows])


@rule("frame", "to_dict")
def _as_dict(call: Call) -> Traced:
    def by_label(cells: Traced) -> Traced:
        return mapping([*zip(_labels(cells), items_of(cells), strict=True)])

    if call.owner.value.ndim == 1:
        return by_label(call.owner)
    names, columns = zip(*_columns(call.owner), strict=True)
    if (shape := call.option(0, "orient", "dict")) == "dict":
        return mapping([*zip(names, map(by_label, columns), strict=True)])
    require(shape in ("records", "index"))
    rows = zip(*map(items_of, columns), strict=True)
    records = [mapping([*zip(names, row, strict=True)]) for row in rows]
    return (
        listing(records)
        if shape == "records"
        else mapping([*zip(_labels(call.owner), records, strict=True)])
    )


@rule("python", "zip")
def _zipped(call: Call) -> Traced:
    return _tuples(*map(items_of, call.given))


@rule("python", "enumerate")
def _numbered(call: Call) -> Traced:
    items, start = items_of(call.given[0]), call.option(1, "start", 0)
    kind = TYPED if call.given[0].is_typed else LOST
    return _tuples([Traced(at, kind) for at in range(start, start + len(items))], items)


@rule("python", "dict")
def _as_mapping(call: Call) -> Traced:
    if not call.given:
        return mapping([(Traced(name, TYPED), one) for name, one in call.named.items()])
    (given,) = call.arguments
    if hasattr(given.value, "keys"):
        given = call.scope.like("given.items()", given=given)
    return mapping([(key, one) for key, one in map(items_of, items_of(given))])


@rule("python", "list tuple")
def _as_sequence(call: Call) -> Any:
    (given,) = call.arguments
    if given.has_shadow and not isinstance(given.value, pd.DataFrame):
        return replace(given.shadow, index=())
    return listing(items_of(given), call.function)


@rule("python", "sorted")
def _in_order(call: Call) -> Any:
    given, key = call.given[0], call.argument(None, "key").value or (lambda one: one)
    require("key" not in call.named or not given.is_typed)
    values = [*given.value]
    order = sorted(
        range(len(values)),
        key=lambda at: key(values[at]),
        reverse=call.option(None, "reverse", False),
    )
    if given.has_shadow and not isinstance(given.value, pd.DataFrame):
        return replace(given.shadow.picked(order), index=(), order="")
    items = items_of(given)
    return listing([items[at] for at in order])


@rule("python", "len")
def _length(call: Call) -> Any:
    (given,) = call.given
    if isinstance(given.value, str):
        return Combined("the length of {0}", [given.node])
    if isinstance(given.trail, Grouping):
        require(call.result == len(given.trail.labels))
        return count_of(given.trail.shadow().rows, whole(call.result))
    return count_of(given.shadow.rows, whole(call.result))


@rule("python", "sum min max any all")
def _of_several(call: Call) -> Any:
    name = call.function.__name__
    given = call.given[0] if len(call.given) == 1 else listing(call.given)
    if key := call.named.get("key"):
        items = items_of(given)
        scores = listing([call.scope.like("key(item)", key=key, item=one) for one in items])
        chosen = [at for at, one in enumerate(items) if one.value is call.result]
        require(len(chosen) == 1 and not scores.is_typed)
        best = of_column(as_column(scores), 0, f"arg{name}")
        return items[chosen[0]] if items[chosen[0]].held else best
    require(not call.named and (len(call.given) == 1 or name != "sum"))
    require(not isinstance(given.value, pd.DataFrame | dict))
    return of_column(as_column(given), 0, name)


@rule("python", "str repr format")
def _as_text(call: Call) -> Traced:
    return written(call.result, call.arguments)


@rule("frame", "to_string to_markdown")
def _as_table_text(call: Call) -> Traced:
    return written(call.result, [call.owner])


@rule("value", "format join")
def _filled_in(call: Call) -> Traced:
    require(isinstance(call.owner.value, str))
    return written(call.result, [call.owner, *call.arguments])


@rule("value", "replace strip rstrip lstrip ljust rjust zfill title capitalize lower upper")
def _restyled(call: Call) -> Any:
    """A text that is only restyled, as with a decimal comma, still shows the same values."""
    require(isinstance(call.owner.value, str | date | time))
    if call.owner.shows:
        return written(call.result, [call.owner, *call.arguments])
    return of_single_values(call, [call.owner, *call.arguments])


def of_single_values(call: Call, operands: list[Traced]) -> Node:
    """Return the trail of a pure function's result, or a method's, given single values."""
    require(not any(is_column(one.value) and not one.is_typed for one in operands))
    require(not isinstance(call.result, (Iterator, *FRAMES)) and not callable(call.result))
    require(not any(isinstance(one.value, FRAMES) or callable(one.value) for one in operands))
    nodes = [operand.node for operand in operands]
    name = call.name or call.function.__name__
    if name in ("int", "float", "bool", "item", "round", "strftime", "isoformat", "date", "strip"):
        operation = {"float": "same", "item": "same", "bool": "same"}.get(name, name)
        return Combined("{0}", nodes, operation)
    if operands[0].is_typed:
        return together(nodes, f"the {name} of {{}}")
    return Combined(template_for(name, operands[1:]), nodes, name)
