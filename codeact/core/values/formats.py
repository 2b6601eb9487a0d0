"""Writes a result's numbers as people read them: 51.4%, 1,205,122.37. JSON never passes here."""

import collections.abc
from collections.abc import Callable, Sequence
from typing import Any, Literal

from codeact.core.values.convert import label
from codeact.core.values.wire import Frame, Mapping, Value

Kind = Literal["share", "money", "amount"]
Kinds = collections.abc.Mapping[str, Kind]
"""The kinds of a result's measures, by their names. A measure with no name goes under ""."""
MAX_PLACES = 6
_Change = Callable[[str, list[Any]], list[Any]]


class Shown(str):
    """A number as text. Tables align it as they do a number."""


def is_number(value: object) -> bool:
    return type(value) in (int, float)


def measures_of(value: Value) -> dict[str, list[float]]:
    """Return the numbers in a result, by the name of their column or entry."""
    found: dict[str, list[float]] = {}

    def note(name: str, values: list[Any]) -> list[Any]:
        if numbers := [*filter(is_number, values)]:
            found.setdefault(name, []).extend(numbers)
        return values

    _each_measure(value, "", note)
    return found


def formatted(value: Value, kinds: Kinds) -> Value:
    """Return the result with `Shown` in the place of each number that a format would change."""
    return _each_measure(value, "", lambda name, values: _column(values, kinds.get(name)))


def _each_measure(value: Value, name: str, change: _Change) -> Value:
    """Return the result with each column changed. An index, like a key, holds only labels."""
    match value:
        case Frame():
            columns = [
                column.model_copy(update={"values": change(own, column.values)})
                for column in value.columns
                for own in [name if column.name is None else label(column.name)]
            ]
            return value.model_copy(update={"columns": columns})
        case Mapping():
            keys, items = [key for key, _ in value.items], [item for _, item in value.items]
            if _is_one_measure(keys, items):
                items = change(name, items)
            else:
                items = [_each_measure(item, label(key), change) for key, item in value.items]
            return value.model_copy(update={"items": [*zip(keys, items, strict=True)]})
        case list() if any(isinstance(item, list | Mapping | Frame) for item in value):
            return [_each_measure(item, name, change) for item in value]
        case list():
            return change(name, value)
    changed: Value = change(name, [value])[0]
    return changed


def _is_one_measure(keys: Sequence[Value], items: Sequence[Value]) -> bool:
    """Whether a dict holds one measure by label, as `{"North": 0.4, "South": 0.6}` does."""
    is_named = any(isinstance(key, str) and (key.islower() or " " in key) for key in keys)
    types = {*map(type, items)} - {type(None)}
    return len(items) > 1 and not is_named and types in ({int}, {float})


def _column(values: list[Any], kind: Kind | None) -> list[Any]:
    numbers = [*filter(is_number, values)]
    largest = max(map(abs, numbers), default=0)
    is_whole = all(number == int(number) for number in numbers)
    if not numbers or largest >= 1e15:
        return values
    if kind == "share":
        places = places_for([100 * number for number in numbers], 1)
        return [Shown(f"{v + 0:,.{places}%}") if is_number(v) else v for v in values]
    # A whole number of no known kind may be a year or an identifier.
    if kind != "money" and (largest < 1000 or (is_whole and not kind)):
        return values
    places = 0 if is_whole else places_for(numbers, 2)
    return [Shown(f"{round(v, places) + 0:,.{places}f}") if is_number(v) else v for v in values]


def places_for(numbers: Sequence[float], usual: int) -> int:
    """Return the usual number of decimals, or more if a value would otherwise show as zero."""
    small = [number for number in numbers if abs(number) >= 10**-MAX_PLACES]
    enough = (n for n in range(usual, MAX_PLACES) if all(round(number, n) for number in small))
    return next(enough, MAX_PLACES)
