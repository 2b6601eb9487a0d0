"""Writes a query for a server anew from its parsed tree, if it only reads the known tables.

The server never sees the text as it was typed, so nothing can hide in a comment or an odd quote.
"""

import datetime
import functools
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from codeact.core import paths
from codeact.core.errors import InputError, one_line
from codeact.core.table.engine import Engine
from codeact.core.table.record import Table
from codeact.core.text import closest
from codeact.tables.engines.guard import PREFIX, check_length, no_table, only_select, parsing

if TYPE_CHECKING:
    import pandas as pd

MAX_SENT_ROWS = 5000
_ABOUT_TABLES = ("tables", "columns", "key_column_usage", "table_constraints")
_NOT_PLAIN = (
    *(exp.Parameter, exp.SessionParameter, exp.Placeholder, exp.PropertyEQ, exp.NextValueFor),
    *(exp.Operator, exp.Dot, exp.ByteString, exp.UnicodeString),
)
"""Variables, sequences, other schemas' functions, and quotes with escapes of their own."""
_ROUNDED = ("avg", "stddev", "var", "corr", "regr", "sqrt", "ln", "log", "exp", "pow")


@dataclass(frozen=True)
class Functions:
    """The names of a server's functions, in lower case."""

    allowed: Collection[str]
    with_effects: Collection[str] = ()
    """Those that are not allowed, and that PostgreSQL would also call for `row.function`."""


@dataclass(frozen=True)
class Query:
    text: str
    quotients: Collection[int]
    """The positions of the result's columns that the server rounds."""
    with_runners_up: str | None = None
    """If the query wants only the first group, the one that the check of ties will send."""


def rewritten(
    query: str,
    engine: Engine,
    tables: Mapping[str, Table],
    functions: Functions,
    frames: Mapping[str, "pd.DataFrame"],
) -> Query:
    """Return the query to send. It takes the rows of any `frames` along."""
    check_length(query)
    tree = _settled(query, engine)
    if odd := tree.find(*_NOT_PLAIN):
        said = one_line(parsing.written(odd, engine.syntax), 80)
        raise InputError(f"{said} may not be used on the database. Write plain SQL")
    for call in tree.find_all(exp.Anonymous):
        if call.name.lower() not in functions.allowed:
            raise InputError(f"the function {call.name} may not be used on the database")
    _check_columns(tree, tables, functions)
    sent = _point_at_tables(tree, tables, frames)
    if sent:
        clause = tree.args.get("with_") or exp.With(expressions=[])
        ctes = [_as_cte(name, frames[name], engine) for name in sent]
        clause.set("expressions", [*ctes, *clause.expressions])
        tree.set("with_", clause)
    text = parsing.written(tree, engine.syntax)
    if not _wants_first_group(tree):
        return Query(text, _quotients(tree))
    wider = tree.limit(paths.sandbox_module("findings").MAX_VALUES)
    return Query(text, _quotients(tree), parsing.written(wider, engine.syntax))


def _wants_first_group(tree: Any) -> bool:
    is_ranking = tree.args.get("group") and tree.args.get("order") and not tree.args.get("offset")
    return bool(is_ranking) and tree.args.get("limit") == exp.Limit(
        expression=exp.Literal.number(1)
    )


def _settled(query: str, engine: Engine) -> Any:
    """Return a tree that is parsed again from its own text, so that the server reads the same."""
    for _ in range(4):
        tree = only_select(functools.partial(parsing.parse, query, engine.syntax), engine)
        comments = (comment for node in tree.walk() for comment in node.comments or ())
        if engine.syntax == "mysql" and any(one.startswith(("!", "M!")) for one in comments):
            raise InputError("a comment that starts with ! would be run. Leave it out")
        for hint in [*tree.find_all(exp.Hint)]:  # A hint could lift the time limit.
            hint.pop()
        before, query = query, parsing.written(tree, engine.syntax)
        if query == before:
            return tree
    raise InputError(f"the query is not understood as {engine.dialect}. Write it more plainly")


def _check_columns(tree: Any, tables: Mapping[str, Table], functions: Functions) -> None:
    """Refuse `x.name` where a function has the name, unless x is a table that has the column."""
    for column in tree.find_all(exp.Column):
        if column.table and column.name.lower() in functions.with_effects:
            alias = column.table.lower()
            sources = tree.find_all(exp.Table, exp.Subquery, exp.Unnest, exp.Lateral, exp.Values)
            owners = [one for one in sources if one.alias_or_name.lower() in (alias, "")]
            if not owners or not all(_has_column(one, column, tables) for one in owners):
                raise InputError(f"{column.name} is also a function's name. Leave out its table")


def _has_column(source: Any, column: Any, tables: Mapping[str, Table]) -> bool:
    if (
        not isinstance(source, exp.Table)
        or parsing.cte_named_by(source)
        or source.alias_column_names
    ):
        return False
    table = _table_named(source, tables)
    name = column.name if column.this.quoted else column.name.lower()
    return table is not None and name in table.data.column_names


def _table_named(node: Any, tables: Mapping[str, Table]) -> Table | None:
    name = parsing.full_name(node)
    return tables.get(name) or tables.get(name.lower())


def _point_at_tables(tree: Any, tables: Mapping[str, Table], frames: Collection[str]) -> list[str]:
    """Give each table its whole path, and each WITH clause a prefix, so that no name can be taken
    for another. Return the names of the frames that the query reads."""
    sent, paths = dict[str, None](), list[tuple[Any, tuple[str, ...]]]()
    frame_names = {name.lower(): name for name in frames}
    for node in tree.find_all(exp.Table):
        if not isinstance(node.this, exp.Identifier):
            if node.db:
                raise InputError(f"the functions of {node.db} may not be used on the database")
            continue
        name = parsing.full_name(node).lower()
        if parsing.cte_named_by(node):
            paths.append((node, (PREFIX + name,)))
        elif (table := _table_named(node, tables)) and table.catalog:
            paths.append((node, table.catalog.path))
        elif name in frame_names:
            sent[frame_names[name]] = None
            paths.append((node, (f"{PREFIX}_{name}",)))
        elif node.db.lower() == "information_schema" and node.name.lower() in _ABOUT_TABLES:
            paths.append((node, ("information_schema", node.name.lower())))
        else:
            known = [*dict.fromkeys(table.name for table in tables.values())]
            near = closest(name, known)
            raise no_table(name, sorted(known, key=lambda one: one != near))
    for node, path in paths:
        if not node.alias:  # Columns may be named by this alias.
            node.set("alias", exp.TableAlias(this=node.this.copy()))
        for part, name in zip(
            ("this", "db", "catalog"), (*reversed(path), None, None), strict=False
        ):
            node.set(part, exp.to_identifier(name, quoted=True))
    for cte in tree.find_all(exp.CTE):
        cte.args["alias"].set("this", exp.to_identifier(PREFIX + cte.alias.lower(), quoted=True))
    for column in tree.find_all(exp.Column):
        column.set("db", None)
        column.set("catalog", None)
    return [*sent]


def _as_cte(name: str, frame: "pd.DataFrame", engine: Engine) -> Any:
    if not 0 < len(frame) <= MAX_SENT_ROWS:
        raise InputError(
            f"{name} has {len(frame):,} rows, and 1 to {MAX_SENT_ROWS:,} can be sent with a query. "
            "Query the database alone, and merge the result in pandas"
        )
    cells = frame.astype(object).where(frame.notna(), None).to_numpy()
    rows = [", ".join(_literal(cell).sql(engine.syntax) for cell in row) for row in cells]
    # MySQL and MariaDB spell VALUES differently. Var passes the text on, which saves a deep tree.
    if engine.syntax == "mysql":
        body = " UNION ALL ".join(f"SELECT {row}" for row in rows)
    else:
        body = "VALUES " + ", ".join(f"({row})" for row in rows)
    columns = [exp.to_identifier(str(column), quoted=True) for column in frame.columns]
    own = exp.to_identifier(f"{PREFIX}_{name.lower()}", quoted=True)
    return exp.CTE(this=exp.Var(this=body), alias=exp.TableAlias(this=own, columns=columns))


def _literal(cell: Any) -> Any:
    if cell is None or isinstance(cell, bool):
        return exp.convert(cell)
    if isinstance(cell, int | float | Decimal) and math.isfinite(cell):
        return exp.Literal.number(cell)
    text = exp.Literal.string(str(cell))
    if isinstance(cell, datetime.date):
        return exp.cast(text, "timestamptz" if getattr(cell, "tzinfo", None) else "datetime")
    return text


def _quotients(tree: Any) -> list[int]:
    found = []
    for at, column in enumerate(tree.selects):
        if column.is_star:  # The later columns' positions are unknown.
            break
        calls = (call.name.lower() for call in column.find_all(exp.Anonymous))
        if column.find(exp.Div) or any(name.startswith(_ROUNDED) for name in calls):
            found.append(at)
    return found
