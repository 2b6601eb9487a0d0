"""Parses a query, and finds the parts of it that mends and checks look at."""

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError


def statements(query: str) -> list[exp.Expr]:
    try:
        found = sqlglot.parse(query, dialect="duckdb")
    except (SqlglotError, RecursionError):
        return []
    return [one for one in found if one and not isinstance(one, exp.Semicolon)]


def parsed(query: str) -> exp.Query | None:
    match statements(query):
        case [exp.Query() as tree] if tree.selects:
            return tree
    return None


def sql_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def sql_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def aggregates_in(part: exp.Expr, select: exp.Expr) -> list[exp.AggFunc]:
    """Return the aggregates that reduce the rows of this SELECT, and of no subquery or window."""
    calls = part.find_all(exp.AggFunc)
    return [call for call in calls if call.find_ancestor(exp.Select, exp.Window) is select]


def conditions_of(select: exp.Expr) -> list[exp.Expr]:
    """Return the parts of the WHERE clause that must all hold."""
    if not (where := select.args.get("where")):
        return []
    return [*where.this.flatten(unnest=False)] if isinstance(where.this, exp.And) else [where.this]


def names_made(tree: exp.Expr) -> set[str]:
    """Return the names that a query gives to columns, in lower case."""
    listed = (name for alias in tree.find_all(exp.TableAlias) for name in alias.columns)
    aliases = (alias.args["alias"] for alias in tree.find_all(exp.Alias))
    return {name.name.lower() for name in (*listed, *aliases)}
