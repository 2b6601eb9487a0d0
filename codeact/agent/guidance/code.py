"""Finds the columns' names and the compared values in a cell's syntax tree."""

import ast
from collections.abc import Iterator

_TAKE_NAMES = ("groupby", "sort_values", "nlargest", "nsmallest", "set_index", "drop_duplicates")


def names_in(tree: ast.AST) -> list[ast.Constant]:
    """Return the texts that stand where a column's name does, except those that the code makes."""
    found: list[ast.Constant] = []
    made: set[object] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(slice=key, ctx=ast.Store()):
                made.update(text.value for text in _texts(key))
            case ast.Subscript(value=ast.Name("tables")):
                pass
            case ast.Subscript(slice=key):
                found += _texts(key)
            case ast.Call(ast.Attribute(attr=method), given, named) if method in _TAKE_NAMES:
                wanted = (one.value for one in named if one.arg in ("by", "columns", "subset"))
                found += (text for part in (*given, *wanted) for text in _texts(part))
            case ast.keyword(name, value):
                made.update([name], (text.value for text in _texts(value) if name == "name"))
            case ast.Dict(keys, values):
                parts = (part for part in (*keys, *values) if part)
                made.update(text.value for part in parts for text in _texts(part))
    return [text for text in found if text.value not in made and text.lineno == text.end_lineno]


def compared_in(tree: ast.AST) -> Iterator[object]:
    """Yield the texts and numbers that the code tests something against."""
    for node in ast.walk(tree):
        match node:
            case ast.Compare(comparators=parts) | ast.Call(
                ast.Attribute(attr="isin" | "between" | "contains"), parts
            ):
                yield from (one.value for part in parts for one in _constants(part))


def _constants(node: ast.expr) -> list[ast.Constant]:
    parts = node.elts if isinstance(node, ast.List | ast.Tuple) else [node]
    return [part for part in parts if isinstance(part, ast.Constant)]


def _texts(node: ast.expr) -> list[ast.Constant]:
    return [constant for constant in _constants(node) if isinstance(constant.value, str)]
