"""Decides whether a function's result rests on nothing but its arguments and known values."""

import ast
import builtins
from collections.abc import Collection, Iterator
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from trails.nodes import Lost, Node
from trails.traced import FRAMES, Function, Traced

_BUILT_IN = {
    *("abs", "all", "any", "bool", "chr", "dict", "divmod", "enumerate", "float", "format", "int"),
    *("isinstance", "len", "list", "max", "min", "ord", "pow", "range", "reversed", "round", "set"),
    *(
        "slice",
        "sorted",
        "str",
        "sum",
        "tuple",
        "type",
        "zip",
        "Exception",
        "TypeError",
        "ValueError",
    ),
}
_LIBRARIES = {
    "math",
    "datetime",
    "calendar",
    "re",
    "decimal",
    "statistics",
    "json",
    "ast",
    "string",
}
_OF_PANDAS = (
    *(pd.Timestamp, pd.Timedelta, pd.Period, pd.DateOffset, pd.Grouper, pd.NamedAgg, pd.Index),
    *(pd.CategoricalDtype, pd.date_range, pd.period_range, pd.to_datetime, pd.to_numeric),
    *(pd.isna, pd.notna, np.array, np.arange, np.linspace, np.isclose, np.float64, np.int64),
)
_CHANGES = {
    *("append", "extend", "insert", "pop", "popitem", "remove", "clear", "update", "setdefault"),
    *("add", "discard", "sort", "reverse", "fill", "put"),
}
"""The methods that change a list, dict, set or array."""


def is_pure(function: Any) -> bool:
    """Whether a library's function works out its result from its arguments alone."""
    name = getattr(function, "__name__", "")
    if name in _BUILT_IN and function is getattr(builtins, name):
        return True
    is_of_text = getattr(function, "__objclass__", type(getattr(function, "__self__", 0))) is str
    if is_of_text or isinstance(function, np.ufunc):
        return True
    module = getattr(function, "__module__", None) or ""
    is_offset = isinstance(function, type) and issubclass(function, pd.offsets.BaseOffset)
    return module.lstrip("_") in _LIBRARIES or is_offset or any(function is f for f in _OF_PANDAS)


def inputs_of(function: Traced, depth: int = 0) -> list[Node]:
    """Return the trails of the outside values that a function reads. It must change none."""
    trail = function.trail
    if not isinstance(trail, Function):
        if not is_pure(function.value):
            raise Lost
        return []
    tree, free = trail.tree, free_names(trail.tree)
    has_defaults = tree.args.defaults or any(tree.args.kw_defaults)
    if depth > 5 or has_defaults or reaches_out(tree) or free & changed_names(tree):
        raise Lost
    inputs: list[Node] = []
    for name in free:
        outside = trail.scope.lookup(name)
        if isinstance(outside.value, ModuleType):
            _check_module(outside.value, name, tree)
        elif callable(outside.value):
            inputs += inputs_of(outside, depth + 1)
        elif isinstance(outside.value, FRAMES) or outside.is_lost:
            raise Lost
        elif not outside.is_typed:
            inputs.append(outside.node)
    return inputs


def _check_module(module: ModuleType, name: str, tree: ast.AST) -> None:
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name(owner), attribute) if owner == name:
                member = getattr(module, attribute)
                if isinstance(member, ModuleType) or (callable(member) and not is_pure(member)):
                    raise Lost


def reaches_out(tree: ast.AST) -> bool:
    """Whether code does what only Python itself can follow, such as binding a global."""
    kinds = (ast.Global, ast.Nonlocal, ast.Yield, ast.YieldFrom, ast.Import, ast.ImportFrom)
    return any(isinstance(node, kinds) for node in ast.walk(tree))


def columns_read(function: Traced, names: Collection[Any]) -> Collection[Any]:
    """Return the columns that a function reads of the row that it is given."""
    if not isinstance(function.trail, Function):
        return names
    tree = function.trail.tree
    row, read = tree.args.args[0].arg, []
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(ast.Name(owner), ast.Constant(name)) if owner == row:
                read.append(name)
            case ast.Attribute(ast.Name(owner), name) if owner == row:
                read.append(name)
    is_plain = len(read) == sum(name.id == row for name in _names(tree))
    return read if is_plain and all(name in names for name in read) else names


def _names(tree: ast.AST) -> Iterator[ast.Name]:
    return (node for node in ast.walk(tree) if isinstance(node, ast.Name))


def read_names(tree: ast.AST) -> set[str]:
    return {name.id for name in _names(tree)}


def bound_names(tree: ast.AST) -> set[str]:
    """Return the names that code may bind or delete, also inside its functions."""
    bound = {name.id for name in _names(tree) if not isinstance(name.ctx, ast.Load)}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.ExceptHandler | ast.MatchAs):
            bound.add(node.name or "")
    return bound


def free_names(tree: ast.AST) -> set[str]:
    parameters = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    return read_names(tree) - bound_names(tree) - parameters


def changed_names(tree: ast.AST) -> set[str]:
    """Return the names of the containers that code may change in place."""
    changed: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Subscript | ast.Attribute):
            is_stored = not isinstance(node.ctx, ast.Load)
            if is_stored or (isinstance(node, ast.Attribute) and node.attr in _CHANGES):
                owner = node.value
                while isinstance(owner, ast.Subscript | ast.Attribute):
                    owner = owner.value
                changed |= {owner.id} if isinstance(owner, ast.Name) else read_names(owner)
    return changed
