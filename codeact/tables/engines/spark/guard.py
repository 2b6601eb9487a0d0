"""Lets one read-only query on the named tables through, and nothing else.

The query is sent as it was written, since a translation could change its meaning, but with a prefix
on every table's name. Only codeact's own views have that prefix, so no slip in following a name can
reach another table. Spark's own reading of the query is then held to that too.
"""

import itertools
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sqlglot import TokenType, exp
from sqlglot.dialects.spark import Spark

from codeact.core.errors import InputError
from codeact.tables.engines.guard import (
    PREFIX,
    check_length,
    no_table,
    only_select,
    parsing,
    select_only,
)
from codeact.tables.engines.spark import SPARK
from codeact.tables.engines.spark.lexing import mask_literals, unquoted

# These functions call Java, name something by a computed text, or reach files and secrets.
_FORBIDDEN = {
    *("reflect", "try_reflect", "java_method", "identifier", "secret", "try_secret"),
    *("input_file_name", "input_file_block_start", "input_file_block_length", "read_files"),
    *("from_protobuf", "to_protobuf", "from_xml", "schema_of_xml", "python_worker_logs"),
}
_GENERATORS = re.compile(r"(?i)range|stack|(pos)?explode(_outer)?|inline(_outer)?")
_CALL = re.compile(r"(\. *)?(\w+|`x*`) *\(")
_WRITES_OR_RUNS = re.compile(r"(?i)\binsert +(into|overwrite)\b|\busing +'")
_SELECT_ONLY = select_only(SPARK)
_IN_GRAMMAR = {"timestampadd", "timestampdiff", "timediff", "grouping", "grouping_id"}
"""Functions that are part of Spark's grammar, and so are missing from its list."""


@dataclass(frozen=True)
class Functions:
    """The names of a cluster's functions, in lower case."""

    built_in: Collection[str]
    registered: Collection[str]
    """The functions that users have added, which could do anything."""


def checked(query: str, tables: Mapping[str, str], functions: Functions) -> str:
    """Return the query to send. `tables` maps each permitted name to its view's, in lower case."""
    check_length(query)
    clean, masked = (text.rstrip("; ") for text in mask_literals(query))
    _check_calls(clean, masked, functions)
    tree = only_select(lambda: _parsed(masked), SPARK)
    for call in tree.find_all(exp.Anonymous):
        if (name := call.name.lower()) not in functions.built_in and name not in _IN_GRAMMAR:
            raise InputError(f"{call.name} is not one of Spark's own functions")
    for start, end, name in sorted(_renamings(tree, clean, tables), reverse=True):
        clean = clean[:start] + name + clean[end:]
    return clean


def check_plan(plan: str) -> None:
    """Refuse a query whose plan, as Spark's EXPLAIN EXTENDED gives it, reaches anything else."""
    if re.search(rf"'UnresolvedRelation (?!\[{PREFIX}[^,\]]*\])|ScriptTransformation", plan):
        raise InputError(f"{_SELECT_ONLY}, on the named tables")


def _check_calls(clean: str, masked: str, functions: Functions) -> None:
    for call in _CALL.finditer(masked):
        if (name := unquoted(clean[call.start(2) : call.end(2)])) in _FORBIDDEN:
            raise InputError(f"{name} may not be used on the cluster")
        if call[1] or name in functions.registered:
            raise InputError(f"{name} is not one of Spark's own functions")


def _parsed(masked: str) -> list[Any]:
    if ";" in masked or _WRITES_OR_RUNS.search(masked):
        raise InputError(_SELECT_ONLY)
    if "|>" in masked:
        raise InputError(f"{_SELECT_ONLY}, written without |>")
    tokens = Spark().tokenize(masked)
    if any(token.token_type == TokenType.TABLE for token in tokens):
        raise InputError(f"{_SELECT_ONLY}. Write a column of the name table as `table`")
    for token, following in itertools.pairwise(tokens):
        if (token.token_type, following.token_type) == (TokenType.WINDOW, TokenType.L_PAREN):
            token.token_type = TokenType.VAR  # This is the function, and not the clause.
    return [*parsing.parser_for("spark")(dialect="spark").parse(tokens, masked)]


def _renamings(
    tree: exp.Query, clean: str, tables: Mapping[str, str]
) -> Iterator[tuple[int, int, str]]:
    def span(part: Any) -> tuple[int, int]:
        if not isinstance(part, exp.Identifier) or "start" not in part.meta:
            raise InputError(f"{_SELECT_ONLY}, on the named tables")
        return part.meta["start"], part.meta["end"] + 1

    def written(part: Any) -> str:
        return clean[slice(*span(part))]

    def ours(name: str) -> str:
        return f"`{PREFIX}{name.replace('`', '``')}`"

    own = set()
    for part in tree.find_all(exp.CTE):
        own.add(alias := unquoted(written(part.args["alias"].this)))
        yield *span(part.args["alias"].this), ours(alias)
    for table in tree.find_all(exp.Table):
        if isinstance(table.this, exp.Anonymous) and _GENERATORS.fullmatch(table.this.name):
            continue
        parts = table.parts or [table]
        whole = ".".join(unquoted(written(part)) for part in parts)
        if (name := whole if whole in own else tables.get(whole)) is None:
            raise no_table(whole, [*dict.fromkeys(tables.values())])
        is_bare = not (table.alias or table.args.get("pivots") or table.args.get("sample"))
        kept = f" {written(parts[-1])}" if is_bare else ""  # Columns may be named by this alias.
        yield span(parts[0])[0], span(parts[-1])[1], ours(name) + kept
