"""Reports a SQL filter that matches nothing."""

import contextlib
from collections.abc import Iterator
from typing import Any

import pandas as pd
import watch_filters
from findings import MAX_VALUES, clear, report, text
from sql_parsing import aggregates_in, own_parts
from sql_scope import Scope
from sqlglot import exp

_COUNTED = 1000
"""How many rows show whether a column has just two values."""


def check_filters(scope: Scope, result: pd.DataFrame | None) -> None:
    """Check a SELECT's typed values and its WHERE clause. `result` is its own, if that is known."""
    select, conditions = scope.select, scope.conditions
    # An aggregate over no rows still gives one.
    is_one_row = not select.args.get("group") and aggregates_in(select, select)
    has_rows = result is not None and len(result) > 0 and not is_one_row
    for comparison in own_parts(select, select, exp.EQ, exp.NEQ, exp.In, exp.Like, exp.ILike):
        is_proven = has_rows and any(comparison is one for one in conditions)
        with contextlib.suppress(Exception):  # It may name an alias, or an outer query's column.
            _check_comparison(scope, comparison, is_proven)
    if not conditions or _may_find_nothing(select):
        return
    if has_rows or scope.has_rows(scope.from_clause(), scope.all_of(conditions)):
        clear("empty", "where")
    else:
        report("empty", "where", lambda: {"value": text(scope.sql(select.args["where"]))})


def _may_find_nothing(select: Any) -> bool:
    """Whether a SELECT looks for gaps, or for the rows that an outer query is to leave out."""
    tests = own_parts(select, select.args["where"], exp.Is, exp.Exists)
    for test in tests:
        is_negated = isinstance(test.parent, exp.Not) or bool(test.args.get("negate"))
        if is_negated == isinstance(test, exp.Exists):
            return True
    return bool(select.find_ancestor(exp.Exists, exp.Not))


def _check_comparison(scope: Scope, comparison: Any, is_proven: bool) -> None:
    column, literals = _sides(comparison)
    if not literals or aggregates_in(scope.select, column) or column.find(exp.Window):
        return
    (owner,) = scope.owners(column)
    if owner < 0:
        return
    source = scope.sql(scope.sources[owner])
    is_excluded = isinstance(comparison, exp.NEQ) or isinstance(comparison.parent, exp.Not)
    is_excluded = is_excluded or bool(comparison.args.get("negate"))
    is_pattern = isinstance(comparison, exp.Like | exp.ILike)
    test = type(comparison) if is_pattern else exp.EQ
    found = {}
    for literal in literals:
        condition = scope.sql(test(this=column.copy(), expression=literal.copy()))
        is_known = is_proven and len(literals) == 1 and not is_excluded
        found[literal] = is_known or scope.has_rows(source, condition)
    name, values = text(column.find(exp.Column).name), f"{scope.sql(column)} AS v FROM {source}"
    for literal, is_found in found.items():
        about = {
            "column": name,
            "value": text(literal.name.strip("%") if is_pattern else literal.name),
        }
        subject = tuple(about.values())
        if is_found:
            clear("unmatched", subject)
            clear("unused", subject)
            if literal.is_string:
                total = scope.ask(f"SELECT {values} LIMIT {_COUNTED}").iloc[:, 0].nunique()
                report("matched", subject, (about | {"total": total}).copy)
        else:
            kind = "unused" if is_excluded or any(found.values()) else "unmatched"
            report(kind, subject, (about | _offers(scope, about["value"], values)).copy)


def _offers(scope: Scope, wanted: str, values: str) -> dict[str, Any]:
    """Return what the column holds instead, if it has few enough values to look through."""
    with contextlib.suppress(Exception):
        known = scope.ask(f"SELECT DISTINCT {values} LIMIT {watch_filters.MAX_COMPARED}")
        offers = watch_filters.offers(wanted, known.iloc[:, 0])
        if "span" not in offers or len(known) < watch_filters.MAX_COMPARED:
            return offers
    return {}


def _sides(comparison: Any) -> tuple[Any, list[Any]]:
    """Return what is compared, and the typed values that it is compared with."""
    if isinstance(comparison, exp.In):
        column, others = comparison.this, comparison.expressions
    elif isinstance(comparison.left, exp.Literal):
        column, others = comparison.right, [comparison.left]
    else:
        column, others = comparison.left, [comparison.right]
    return column, [*_typed(others)] if len(others) <= MAX_VALUES else []


def _typed(nodes: list[Any]) -> Iterator[Any]:
    """Yield the literals that name something. The numbers 0 and 1 are flags and ranks."""
    for node in nodes:
        if isinstance(node, exp.Literal) and (node.is_string or node.name not in ("0", "1")):
            yield node
