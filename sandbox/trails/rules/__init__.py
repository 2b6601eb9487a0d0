"""Finds the rule for a call. Importing the modules here lists their rules."""

import builtins
import contextlib
from collections.abc import Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
import tools

from trails.nodes import Lost, Node
from trails.purity import is_pure
from trails.rules import changing, joining, pivoting, plain, plan_tools, twins, within_groups  # noqa: F401
from trails.rules.call import RULES, Call, require
from trails.rules.computing import Accessor
from trails.rules.grouping import Grouping
from trails.traced import ARRAYS, FRAMES, TYPED, Items, Shadow, Traced

_UNCHANGING = (
    *(str, int, float, tuple, range, date, time, timedelta, Decimal),
    *(np.generic, pd.Index, pd.Period, pd.Interval),
)
_READERS = ("get", "keys", "values", "items", "index", "count", "copy", "tolist")
"""The methods of lists, dicts and arrays that change nothing."""
_GATHERERS = ("dict", "list", "tuple", "zip", "enumerate", "append", "str", "format", "join")
"""These calls only hand their arguments on, so a lost one does not spoil the others."""


def follow(call: Call) -> Traced:
    """Return a call's result with its trail, or raise an exception if that is not known."""
    if _is_typed(call):
        if isinstance(call.result, FRAMES):
            return Traced(call.result, joining.typed_shadow(call.result))
        result = [*call.result] if isinstance(call.result, Iterator) else call.result
        return Traced(result, TYPED)
    kind, name = _kind(call)
    is_open = name in _GATHERERS or (kind, name) in (("pandas", "DataFrame"), ("frame", "assign"))
    require(is_open or not any(argument.is_lost for argument in call.arguments))
    if found := RULES.get((kind, name)) or RULES.get((kind, "*")):
        if kind == "numpy" and not any(one.has_shadow or one.held for one in call.arguments):
            found = _on_single_values
        trail = found(call)
    else:
        trail = _on_single_values(call)
    return trail if isinstance(trail, Traced) else checked(call.result, trail)


def checked(result: Any, trail: Any) -> Traced:
    """Return a result with a trail, which must be of the kind that suits it."""
    if isinstance(trail, Traced):
        return trail
    require(isinstance(trail, Shadow) or not isinstance(result, FRAMES))
    require(
        not isinstance(trail, Shadow) or isinstance(result, (*FRAMES, *ARRAYS, list, tuple, set))
    )
    return Traced(result, trail)


def _on_single_values(call: Call) -> Node:
    if _is_method(call):
        require(_is_harmless(call.owner.value, call.name))
        return plain.of_single_values(call, [call.owner, *call.arguments])
    require(is_pure(call.function))
    return plain.of_single_values(call, call.arguments)


def _is_method(call: Call) -> bool:
    return bool(call.name) and not isinstance(call.owner.value, ModuleType | type)


def _is_harmless(owner: Any, method: str) -> bool:
    """Whether a method neither changes its owner, nor looks past it."""
    is_reader = isinstance(owner, list | dict | np.ndarray) and method in _READERS
    return isinstance(owner, _UNCHANGING) or is_reader


def _is_typed(call: Call) -> bool:
    if not all(argument.is_typed for argument in call.arguments):
        return False
    if any(callable(a.value) and not is_pure(a.value) for a in call.arguments):
        return False
    if _is_method(call):
        if isinstance(call.owner.value, dict):  # What a dict gives out may be changed later.
            return False
        return call.owner.is_typed and _is_harmless(call.owner.value, call.name)
    is_of_a_pure_class = isinstance(call.owner.value, type) and is_pure(call.owner.value)
    return (
        is_pure(call.function) or is_of_a_pure_class or call.function in (pd.DataFrame, pd.Series)
    )


def _kind(call: Call) -> tuple[str, str]:
    """Return the key under which a call's rule is listed."""
    if _is_method(call):
        trail = call.owner.trail
        if isinstance(trail, Accessor):
            return trail.name, call.name
        if trail is TYPED and isinstance(call.owner.value, pd.Index):
            return "typed index", call.name
        if isinstance(trail, Shadow):
            is_frame = isinstance(call.owner.value, FRAMES)
            require(is_frame or isinstance(call.owner.value, ARRAYS))
            return "frame" if is_frame else "array", call.name
        if isinstance(trail, Grouping):
            require(trail.is_current)
            return "grouping", call.name
        return "items" if isinstance(trail, Items) else "value", call.name
    function, name = call.function, call.function.__name__
    if isinstance(function, np.ufunc):
        return "numpy", "ufunc"
    for kind, library in (("python", builtins), ("pandas", pd), ("numpy", np), ("tool", tools)):
        with contextlib.suppress(AttributeError):
            if getattr(library, name) is function:
                return kind, name
    if function.__module__.startswith("scipy.stats"):
        return "scipy", name
    if is_pure(function):
        return "", name
    raise Lost
