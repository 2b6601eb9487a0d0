"""Parses SQL so that it can be written again in the same dialect, with the same meaning."""

import functools
import logging
import re
from typing import Any

from sqlglot import Dialect, exp
from sqlglot.errors import SqlglotError

_WITH_OWN_SYNTAX = re.compile(
    "(TRY_)?CAST|CONVERT|CHAR|EXTRACT|OVERLAY|POSITION|SUBSTR(ING)?|TRIM|GROUP_CONCAT|MATCH"
)
_AGGREGATES = re.compile(
    r"(?i)count(_if)?|sum|total|avg|mean|min|max|median|mode|std\w*|var\w*|corr|covar_\w+|list"
    r"|\w+_agg|group_concat|percentile\w*|quantile\w*|(arg_?)(min|max)|(min|max)_by|bool_\w+"
)

logging.getLogger("sqlglot").addHandler(logging.NullHandler())


@functools.cache
def parser_for(syntax: str) -> Any:
    """Return a parser's class that leaves functions as they are written. The usual one would
    translate their names, arguments and date formats."""
    usual: Any = Dialect.get_or_raise(syntax).parser_class

    class Parser(usual):  # type: ignore[misc]
        FUNCTIONS: dict[str, object] = {}  # noqa: RUF012
        FUNCTION_PARSERS = {  # noqa: RUF012
            name: parse
            for name, parse in usual.FUNCTION_PARSERS.items()
            if _WITH_OWN_SYNTAX.fullmatch(name)
        }

    return Parser


def parse(query: str, syntax: str) -> list[Any]:
    """Return the trees of a query's statements."""
    tokens = Dialect.get_or_raise(syntax).tokenize(query)
    trees = parser_for(syntax)(dialect=syntax).parse(tokens, query)
    return [tree for tree in trees if tree and not isinstance(tree, exp.Semicolon)]


def written(tree: Any, syntax: str) -> str:
    """Return a tree as SQL, without comments."""
    writer = _writer_for(syntax)(dialect=syntax, comments=False, normalize_functions=False)
    return str(writer.generate(tree))


@functools.cache
def _writer_for(syntax: str) -> Any:
    usual: Any = Dialect.get_or_raise(syntax).generator_class
    transforms = {**usual.TRANSFORMS}
    if syntax == "mysql":  # MariaDB lacks the function that this operator would become.
        transforms[exp.RegexpLike] = lambda writer, node: writer.binary(node, "REGEXP")
    # The usual one would make a single tuple of the arguments in string_agg(DISTINCT x, ', ').
    return type("Writer", (usual,), {"MULTI_ARG_DISTINCT": True, "TRANSFORMS": transforms})


def visible_ctes(node: Any) -> list[Any]:
    """Return the WITH clauses that a part of a query can name, the outermost first."""
    found: list[Any] = []
    inner = None
    while node:
        if isinstance(node, exp.With):
            end = None if node.recursive or inner is None else inner.index
            found[:0] = node.expressions[:end]
        elif (clause := node.args.get("with_")) and clause is not inner:
            found[:0] = clause.expressions
        inner, node = node, node.parent
    return found


def cte_named_by(table: Any) -> Any:
    """Return the WITH clause that a table's name stands for, or None."""
    ctes = [] if table.db else visible_ctes(table)
    return next((cte for cte in reversed(ctes) if cte.alias.lower() == table.name.lower()), None)


def names_read(query: str, syntaxes: set[str]) -> set[str]:
    """Return the stored tables' names in lower case, with their schemas and without."""
    for syntax in (*sorted(syntaxes), "duckdb"):
        try:
            nodes = [node for tree in parse(query, syntax) for node in tree.find_all(exp.Table)]
        except SqlglotError:
            continue
        tables = (node for node in nodes if not cte_named_by(node))
        return {name.lower() for table in tables for name in (table.name, full_name(table))}
    return set()


def full_name(table: Any) -> str:
    return ".".join(part.name for part in table.parts)


def own_parts(select: Any, part: Any, *kinds: Any) -> list[Any]:
    """Return the nodes of these kinds in a part of a SELECT, but none of a subquery's."""
    return [node for node in part.find_all(*kinds) if node.find_ancestor(exp.Select) is select]


def aggregates_in(select: Any, part: Any) -> list[Any]:
    calls = own_parts(select, part, exp.Anonymous, exp.GroupConcat)
    return [c for c in calls if isinstance(c, exp.GroupConcat) or _AGGREGATES.fullmatch(c.name)]
