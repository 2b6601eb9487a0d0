"""The variables of the running code, each with its trail, and the way to run unknown code."""

import ast
import builtins
import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import Any

from trails.nodes import LOST, Node
from trails.purity import bound_names, read_names
from trails.rules.marks import Mark
from trails.traced import FRAMES, TYPED, Function, Items, Traced, frames, together

FILE = "<cell>"
MAX_EXPRESSIONS = 30_000
"""After this many expressions in one cell, its loops run unfollowed."""


@dataclass
class Shown:
    """What one cell has shown."""

    answer: list[Traced] = field(default_factory=list)
    """The value and the note that it gave `final_answer`."""
    printed: list[Traced] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    expressions: int = 0


@dataclass
class Progress:
    """What all the scopes of a run share."""

    shown: Shown = field(default_factory=Shown)
    decisions: list[Node] = field(default_factory=list)
    """The trails of the conditions by which the data has steered the code so far."""
    caller: dict[str, Any] = field(default_factory=dict)
    """The variables of the code that has called a `Helper` last."""


class Variables:
    """A namespace, with a trail for each name whose value came from followed code."""

    def __init__(self, values: dict[str, Any], progress: Progress) -> None:
        self.values, self.progress = values, progress
        self._traced: dict[str, Traced] = {}

    def inner(self) -> Any:
        """Return a scope for a function or a comprehension, whose names do not get out."""
        other = copy.copy(self)
        other.values, other._traced = {**self.values}, {**self._traced}
        return other

    def lookup(self, name: str) -> Traced:
        if name not in self.values:
            return Traced(eval(name, {"__builtins__": builtins}), TYPED)
        value, traced = self.values[name], self._traced.get(name)
        if traced and traced.value is value:
            return traced
        return Traced(value, TYPED if isinstance(value, ModuleType) else LOST)

    def bind(self, name: str, traced: Traced) -> None:
        self.values[name], self._traced[name] = traced.value, traced

    def invoke(self, function: Any, given: Sequence[Any], named: dict[str, Any]) -> Any:
        """Call a function from a frame with these variables, where `query` and `sql` seek them."""
        return FunctionType(_call.__code__, self.values)(function, given, named)

    def unfollowed(self, tree: ast.stmt | ast.expr) -> Traced:
        """Let Python run some code, and give up the trails of all that it may have touched."""
        self.expose(map(self.lookup, read_names(tree) & self.values.keys()), is_code=True)
        self.progress.caller = self.values
        for name in bound_names(tree):
            self._traced.pop(name, None)
        return Traced(self.run(tree))

    def run(self, tree: ast.stmt | ast.expr) -> Any:
        if isinstance(tree, ast.expr):
            return eval(compile(ast.Expression(tree), FILE, "eval"), self.values)
        return exec(compile(ast.Module([tree], []), FILE, "exec"), self.values)

    def expose(self, reached: Iterable[Traced], is_code: bool = False) -> None:
        """Give up the trails that unknown code can change, given these values to work with."""
        frames.doubt()
        waiting, seen = [*reached], set[int]()
        while waiting:
            if id(traced := waiting.pop()) in seen:
                continue
            seen.add(id(traced))
            waiting += traced.held
            traced.lose()
            if getattr(traced.value, "__module__", None) == self.values["__name__"]:
                waiting += self._within_reach(traced)

    def _within_reach(self, own: Traced) -> list[Traced]:
        """Return what one of the code's own functions or objects can get at when it is called."""
        if not isinstance(own.trail, Function):
            self._traced = {n: t for n, t in self._traced.items() if not _is_plain(t.value)}
            return [*self._traced.values()]
        tree, scope = own.trail.tree, own.trail.scope
        for node in ast.walk(tree):
            for name in node.names if isinstance(node, ast.Global) else ():
                scope._traced.pop(name, None)
        return [scope._traced[name] for name in read_names(tree) if name in scope._traced]

    def decide(self, condition: Traced) -> bool:
        """Return whether a condition holds, and note it if it comes from the data."""
        if not condition.is_typed:
            self.progress.decisions.append(condition.node)
        return bool(condition.value)

    def steered(self, traced: Traced, since: int) -> Traced:
        """Return a value as it stands after the decisions from number `since` on.

        What the code typed is no constant if the data chose it. A chosen word rests on the
        conditions. A number, such as a counter, loses its trail.
        """
        decisions = self.progress.decisions[since:]
        if not decisions or isinstance(traced.value, FRAMES):
            return traced
        if isinstance(items := traced.trail, Items):
            if traced.is_typed:
                traced.lose()
            items.values[:] = [self.steered(item, since) for item in items.values]
            return (
                traced if traced.trail is not items or not traced.is_typed else Traced(traced.value)
            )
        if not traced.is_typed:
            return traced
        is_word = isinstance(traced.value, str | bool) and len(decisions) < 5
        return Traced(traced.value, together(decisions) if is_word else LOST)


def _is_plain(value: Any) -> bool:
    return isinstance(value, int | float | str)


def _call(function: Any, given: Sequence[Any], named: dict[str, Any]) -> Any:
    return function(*given, **named)
