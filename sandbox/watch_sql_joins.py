"""Reports a SQL join that drops or repeats rows.

As in pandas, one side holds the facts and the other is looked up, and spare rows of that other side
are no loss. The facts are on the side whose keys repeat.
"""

import contextlib
from dataclasses import dataclass
from typing import Any

import pandas as pd
from findings import report, text
from sql_parsing import aggregates_in, cte_named_by
from sql_scope import Scope, conjuncts
from sqlglot import exp
from watch_sums import is_per_item

_TEXT_TYPES = {"mysql": "CHAR", "spark": "STRING"}


@dataclass(frozen=True)
class _Side:
    """What becomes of one side's rows. The counts are of those that pass its filters."""

    repeats: bool
    total: int
    lost: int
    lost_key: object
    made: int
    """How many rows the join makes of them."""
    repeated_key: object
    """A key for which the other side has several rows, if any."""


def check_joins(scope: Scope, _: pd.DataFrame | None) -> None:
    for at, join in enumerate(scope.joins, 1):
        if join.side != "FULL" and join.kind not in ("SEMI", "ANTI") and not join.method:
            with contextlib.suppress(Exception):  # A lateral join has no side that stands alone.
                _check_join(scope, join, at)


def _check_join(scope: Scope, join: Any, at: int) -> None:
    earlier = set(range(at))
    keys = [_using(scope, name, at) for name in join.args.get("using") or ()]
    left_filters, right_filters, has_other_terms = [], [], False
    for term in (*conjuncts(join.args.get("on")), *scope.conditions):
        owners = scope.owners(term)
        if owners <= earlier:
            left_filters.append(term)
        elif owners == {at}:
            right_filters.append(term)
        elif pair := _key_pair(scope, term, at):
            keys.append(pair)
        elif at in owners and max(owners) == at:
            has_other_terms = True
    if not keys or any(_is_gap_test(term) for term in right_filters):
        return
    counts = (
        _counts(scope, "codeact_l", scope.from_clause(at), [k for k, _ in keys], left_filters),
        _counts(scope, "codeact_r", scope.sql(join.this), [k for _, k in keys], right_filters),
    )
    # In one query, an engine can count each side just once.
    both = (_about_side(scope, own, other, len(keys)) for own, other in (("l", "r"), ("r", "l")))
    found = scope.ask(" UNION ALL ".join(both), *counts).sort_values("side")
    left, right = map(_side, found.to_dict("records"))
    on_left = not right.repeats
    if left.repeats and right.repeats:  # The facts are what is added up, or else the longer side.
        is_longer = left.total >= right.total and not _adds_up(scope, {at})
        on_left = _adds_up(scope, earlier) or is_longer
    facts, name = (left, keys[0][0]) if on_left else (right, keys[0][1])
    column = text(name.find(exp.Column).name)

    is_kept = join.side == ("LEFT" if on_left else "RIGHT")
    is_handled = is_kept and "coalesce" in scope.sql(scope.select).lower()
    # The top of a hierarchy refers to no other row of its table.
    is_top = pd.isna(facts.lost_key) and any(_is_same_table(scope, one, at) for one in earlier)
    if (
        facts.lost
        and not (is_handled or is_top)
        and _is_whole(scope, [at] if on_left else [*earlier])
    ):
        about = {"column": column, "total": facts.total, "rows": facts.lost}
        values = {"values": [text("NULL" if pd.isna(facts.lost_key) else facts.lost_key)]}
        report("unfilled" if is_kept else "unjoined", at, (about | values).copy)

    # An order's total counts once for each of its lines, whichever of them is written first.
    if right.repeats and _adds_up(scope, earlier, is_looked_up=not left.repeats):
        facts = left
    elif left.repeats and _adds_up(scope, {at}, is_looked_up=not right.repeats):
        facts = right
    if not (pd.isna(facts.repeated_key) or has_other_terms or _ignores_repeats(scope)):
        about = {"column": column, "total": facts.total, "rows": facts.made}
        report("multiplied", at, (about | {"values": [text(facts.repeated_key)]}).copy)


def _using(scope: Scope, name: Any, at: int) -> tuple[Any, Any]:
    def column(source: Any) -> Any:
        table = source.args["alias"].this if source.alias else source.this
        return exp.Column(this=name.find(exp.Identifier).copy(), table=table.copy())

    owner = next(one for one in range(at) if at == 1 or name.name.lower() in scope.columns(one))
    return column(scope.sources[owner]), column(scope.sources[at])


def _key_pair(scope: Scope, term: Any, at: int) -> tuple[Any, Any] | None:
    """Return the two sides of a term that equates this source with earlier ones, those first."""
    if isinstance(term, exp.EQ):
        for left, right in ((term.left, term.right), (term.right, term.left)):
            if scope.owners(right) == {at} and scope.owners(left) <= set(range(at)):
                return left, right
    return None


def _is_same_table(scope: Scope, one: int, other: int) -> bool:
    return bool(scope.sources[one].name.lower() == scope.sources[other].name.lower() != "")


def _is_gap_test(term: Any) -> bool:
    """Whether a term is IS NULL, with which a query asks for the rows that have no match."""
    return isinstance(term, exp.Is) and not term.args.get("negate")


def _counts(scope: Scope, name: str, source: str, keys: list[Any], filters: list[Any]) -> str:
    """Return a WITH clause that counts a side's rows by key: all, and those that pass."""
    texts = [*map(scope.sql, keys)]
    named = ", ".join(f"{key} AS k{at}" for at, key in enumerate(texts))
    passing = f"SUM(CASE WHEN {scope.all_of(filters)} THEN 1 ELSE 0 END)"
    return (
        f"{name} AS (SELECT {named}, COUNT(*) AS n, {passing} AS kept "
        f"FROM {source} GROUP BY {', '.join(texts)})"
    )


def _about_side(scope: Scope, own: str, other: str, keys: int) -> str:
    """Return the query for what becomes of a side's rows. The sides are "l" and "r"."""
    key = f"CAST(a.k0 AS {_TEXT_TYPES.get(scope.syntax, 'TEXT')})"
    matching = " AND ".join(f"a.k{at} = b.k{at}" for at in range(keys))
    return f"""SELECT '{own}' AS side,
        MAX(CASE WHEN a.k0 IS NOT NULL THEN a.n END) AS most,
        SUM(a.kept) AS total,
        SUM(CASE WHEN b.n IS NULL THEN a.kept END) AS lost,
        MIN(CASE WHEN b.n IS NULL AND a.kept > 0 THEN {key} END) AS lost_key,
        SUM(a.kept * b.kept) AS made,
        MIN(CASE WHEN b.kept > 1 AND a.kept > 0 THEN {key} END) AS repeated_key
        FROM codeact_{own} AS a LEFT JOIN codeact_{other} AS b ON {matching}"""


def _side(row: dict[Any, Any]) -> _Side:
    most, total, lost, made = (
        0 if pd.isna(row[name]) else int(row[name]) for name in ("most", "total", "lost", "made")
    )
    return _Side(most > 1, total, lost, row["lost_key"], made, row["repeated_key"])


def _is_whole(scope: Scope, positions: list[int]) -> bool:
    """Whether these sources are whole tables. A join with a chosen part is meant as a filter."""
    for at in positions:
        source = scope.sources[at]
        if not isinstance(source, exp.Table) or cte_named_by(source):
            return False
    terms = (scope.joins[at - 1].args.get("on") for at in positions[1:])
    return not any(term and term.find(exp.Literal) for term in terms)


def _adds_up(scope: Scope, sources: set[int], is_looked_up: bool = False) -> bool:
    """Whether the query takes a sum or a mean of these sources' columns alone."""
    for call in aggregates_in(scope.select, scope.select):
        is_sum = call.name.lower() in ("sum", "total", "avg") and not call.find(exp.Distinct)
        parts = (part for part in call.walk(prune=_is_a_test) if not _is_a_test(part))
        columns = [part for part in parts if isinstance(part, exp.Column)] if is_sum else []
        if is_looked_up and any(is_per_item(column.name) for column in columns):
            continue
        if columns and {*map(scope.owner, columns)} <= sources:
            return True
    return False


def _is_a_test(part: Any) -> bool:
    """Whether a part of a sum only picks the rows. A sum of nothing else counts the joined rows."""
    is_condition = isinstance(part.parent, exp.Case | exp.If) and part.arg_key == "this"
    return is_condition or isinstance(part, exp.Predicate | exp.Select)


def _ignores_repeats(scope: Scope) -> bool:
    """Whether the result would be the same with each row only once."""
    select = scope.select
    if not (calls := aggregates_in(select, select)):
        is_a_set = select.args.get("distinct") or select.args.get("group")
        return bool(is_a_set or select.find_ancestor(exp.In, exp.Exists))
    return all(call.name.lower() in ("min", "max") or call.find(exp.Distinct) for call in calls)
