"""A call that has run, as a rule sees it, and the tables in which rules are listed."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from trails.nodes import Lost, Node
from trails.traced import ARRAYS, TYPED, Traced


class Scope(Protocol):
    """What a rule may ask of the running code."""

    def lookup(self, name: str) -> Traced: ...

    def invoke(self, function: Any, given: Sequence[Any], named: dict[str, Any]) -> Any:
        """Call a function as the code would, without following it."""

    def like(self, expression: str, **names: Any) -> Traced:
        """Follow an expression of the rule's own. A name that is not `Traced` counts as typed."""


@dataclass(frozen=True)
class Call:
    name: str
    function: Any
    owner: Traced
    """The object whose method was called; or the function, if it is no method."""
    given: list[Traced]
    named: dict[str, Traced]
    result: Any
    scope: Scope

    @property
    def arguments(self) -> list[Traced]:
        return [*self.given, *self.named.values()]

    def argument(self, position: int | None, name: str, default: Any = None) -> Traced:
        if position is not None and position < len(self.given):
            return self.given[position]
        return self.named.get(name) or Traced(default, TYPED)

    def option(self, position: int | None, name: str, default: Any = None) -> Any:
        """Return an argument that the code must have spelled out."""
        if not (argument := self.argument(position, name, default)).is_typed:
            raise Lost
        return argument.value

    def require_options(self, start: int = 0) -> None:
        """Lose the trail unless the code spells out all arguments but the first `start`."""
        require(all(argument.is_typed for argument in self.arguments[start:]))

    def again(self, owner: Any, **changes: Any) -> Any:
        """Call the same method on a stand-in. A change to None leaves that keyword out."""
        named = {name: one.value for name, one in self.named.items() if name not in changes}
        named |= {name: value for name, value in changes.items() if value is not None}
        return self.scope.invoke(getattr(owner, self.name), [a.value for a in self.given], named)

    def goes_across(self, position: int | None = 0) -> bool:
        return self.option(position, "axis") in (1, "columns")


Rule = Callable[[Call], Any]
"""Returns the trail of a call's result, or a `Traced` to use in the result's place."""

RULES: dict[tuple[str, str], Rule] = {}
"""The rules, by the kind of a method's owner or by a function's library, and by name."""


def rule(kind: str, names: str) -> Callable[[Rule], Rule]:
    """List a rule under each of some names, which are separated by spaces. "*" is any name."""

    def add(function: Rule) -> Rule:
        RULES.update({(kind, name): function for name in names.split()})
        return function

    return add


def require(condition: object) -> None:
    if not condition:
        raise Lost


def as_list(value: Any) -> list[Any]:
    return [] if value is None else [*value] if isinstance(value, list) else [value]


def column_named(frame: Traced, name: Any) -> Node:
    """Return the trail of a frame's column, or of its index's level, by name."""
    value, shadow = frame.value, frame.shadow
    if value.ndim == 2 and name in value.columns:
        return shadow.columns[operator.index(value.columns.get_loc(name))]
    return shadow.index[int(value.index.names.index(name))]


def row_numbers(value: Any) -> "pd.Series[int]":
    """Return a stand-in that has a frame's index, and each row's position as its value."""
    return pd.Series(np.arange(len(value)), value.index)


def is_column(value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, (pd.Series, *ARRAYS)) and value.ndim == 1)


def are_alike(first: Any, second: Any) -> bool:
    """Whether two columns or single values are equal, apart from their types and rounding."""
    one, other = (
        pd.Series(side if is_column(side) else [side]).reset_index(drop=True)
        for side in (first, second)
    )
    if len(one) != len(other) or not one.isna().equals(other.isna()):
        return False
    one, other = one.dropna(), other.dropna()
    if one.dtype.kind in "iufb" and other.dtype.kind in "iufb":
        return bool(np.allclose(one.to_numpy(float), other.to_numpy(float), 1e-9, 1e-12))
    return one.equals(other) or bool((one.astype(object) == other.astype(object)).all())
