"""Lets one read-only query on the named tables through, and nothing else.

What is sent is written anew from the parsed query, with a prefix on every table's name. Only
codeact's own views have that prefix, so no slip in following a name can reach another table.
"""

import itertools
import logging
from collections.abc import Collection, Mapping

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.errors import ErrorLevel, SqlglotError

from codeact.errors import InputError, one_line
from codeact.tables import listed

PREFIX = "codeact__"
MAX_CHARS = 50_000
# They call Java, name a table or a function by a computed text, or reach files and secrets.
_FORBIDDEN = {
    *("reflect", "try_reflect", "java_method", "identifier", "secret", "try_secret"),
    *("input_file_name", "input_file_block_start", "input_file_block_length", "read_files"),
    *("from_protobuf", "to_protobuf", "from_xml", "schema_of_xml", "python_worker_logs"),
}
_GENERATORS = {
    "range",
    "explode",
    "explode_outer",
    "posexplode",
    "posexplode_outer",
    "inline",
    "stack",
}
_NOT_READING = (
    exp.DML,
    exp.DDL,
    exp.Command,
    exp.Into,
    exp.Lock,
    exp.QueryTransform,
    exp.Parameter,
)

logging.getLogger("sqlglot").addHandler(logging.NullHandler())


def checked(query: str, tables: Mapping[str, str], functions: Collection[str]) -> str:
    """`tables` has, for each name that may be used, its view's, both in lower case. `functions` are
    Spark's own."""
    if len(query) > MAX_CHARS:
        raise InputError(f"a query may have {MAX_CHARS:,} characters")
    try:
        tree = _parsed(query)
        for hint in [*tree.find_all(exp.Hint)]:
            hint.pop()
        for function in tree.find_all(exp.Func):
            _check_function(function, functions)
        _rename(tree, tables)
        sent = tree.sql("spark", comments=False, unsupported_level=ErrorLevel.RAISE)
        _check_words(sent)
    except (SqlglotError, RecursionError) as error:
        said = str(error).replace("\x1b[4m", "").replace("\x1b[0m", "")
        raise InputError(f"the query is not understood as Spark SQL ({one_line(said)})") from None
    return sent


def _parsed(query: str) -> exp.Query:
    _check_words(query)
    found = (s for s in sqlglot.parse(query, "spark") if s and not isinstance(s, exp.Semicolon))
    match [*found]:
        case [exp.Query() as tree] if not tree.find(*_NOT_READING):
            return tree
    raise InputError("only a single SELECT may run on the cluster")


def _check_words(query: str) -> None:
    tokens = sqlglot.tokenize(query, "spark")
    for token, following in itertools.zip_longest(tokens, tokens[1:]):
        is_call = following is not None and following.token_type == TokenType.L_PAREN
        if is_call and token.text.lower() in _FORBIDDEN:
            raise InputError(f"{token.text} may not be used on the cluster")
        if token.token_type == TokenType.TABLE:
            raise InputError("only a single SELECT may run on the cluster, with no TABLE in it")


def _check_function(function: exp.Func, functions: Collection[str]) -> None:
    """One that is registered on the cluster could do anything."""
    is_qualified = isinstance(function.parent, exp.Dot) and function.arg_key == "expression"
    is_unknown = isinstance(function, exp.Anonymous) and function.name.lower() not in functions
    if is_qualified or is_unknown:
        name = function.sql("spark").partition("(")[0]
        raise InputError(f"{name} is not one of Spark's own functions")


def _rename(tree: exp.Query, tables: Mapping[str, str]) -> None:
    own = set()
    for part in tree.find_all(exp.CTE):
        own.add(alias := part.alias.lower())
        part.args["alias"].set("this", exp.to_identifier(PREFIX + alias, quoted=True))
    for table in [*tree.find_all(exp.Table)]:
        called = table.this.sql("spark").partition("(")[0].lower() if table.this else ""
        if isinstance(table.this, exp.Func) and not table.db and called in _GENERATORS:
            continue
        written = ".".join(part.name for part in table.parts).lower()
        name = written if written in own else tables.get(written)
        if name is None or not isinstance(table.this, exp.Identifier):
            known = listed([*dict.fromkeys(tables.values())], 30)
            raise InputError(f"{one_line(table.sql('spark'), 80)} is no table here. Use {known}")
        if not table.alias and not table.args.get("pivots"):
            table.set("alias", exp.TableAlias(this=table.this.copy()))
        table.set("this", exp.to_identifier(PREFIX + name, quoted=True))
        table.set("db", None)
        table.set("catalog", None)
