"""What the guards of all remote engines share: a query is one SELECT, on the known tables."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from codeact.core import paths
from codeact.core.errors import InputError, one_line
from codeact.core.table.engine import Engine
from codeact.core.text import listed

PREFIX = "codeact__"
"""What the names start with that a guard gives. No table of the user's has it."""
MAX_CHARS = 50_000
_NOT_READING = (exp.DML, exp.DDL, exp.Command, exp.Into, exp.Lock, exp.QueryTransform)

parsing = paths.sandbox_module("sql_parsing")


def check_length(query: str) -> None:
    if len(query) > MAX_CHARS:
        raise InputError(f"a query may have {MAX_CHARS:,} characters")


def select_only(engine: Engine) -> str:
    return f"only a single SELECT may run {engine.location}"


def only_select(parse: Callable[[], Sequence[Any]], engine: Engine) -> exp.Query:
    """Return the one tree that `parse` gives, unless it could do anything but read."""
    try:
        found = parse()
    except (SqlglotError, RecursionError) as error:
        message = error.errors[0] if isinstance(error, ParseError) and error.errors else None
        why = f"{message['description']}, near {message['highlight']}" if message else error
        raise InputError(
            f"the query is not understood as {engine.dialect} ({one_line(why)})"
        ) from None
    match found:
        case [exp.Query() as tree] if not tree.find(*_NOT_READING):
            if all(isinstance(cte.this, exp.Query | exp.Values) for cte in tree.find_all(exp.CTE)):
                return tree
    raise InputError(select_only(engine))


def no_table(name: str, known: Sequence[str]) -> InputError:
    return InputError(f"{one_line(name, 80)} is no table here. Use {listed(known, 30)}")
