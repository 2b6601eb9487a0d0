"""Mends the slips in a model's query that have only one meaning, which saves a second call."""

import difflib
import re
from collections.abc import Callable, Collection, Sequence

import pyarrow as pa
import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from codeact.agent.guidance.mentions import ValueIndex, plain_words
from codeact.agent.guidance.question import Question
from codeact.core.table.record import Table

TYPO = 0.92
"""A name that is this much like just one column's is a slip of the pen."""
_QUOTED = r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|--[^\n]*"""
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.In)
_KEYWORDS = {"group", "order", "from", "to", "end", "desc", "limit", "on", "in", "as", "case", "is"}


def parsed(query: str) -> exp.Query | None:
    try:
        tree = sqlglot.parse_one(query, dialect="duckdb")
    except (SqlglotError, RecursionError):
        return None
    return tree if isinstance(tree, exp.Query) else None


def aggregates_in(part: exp.Expr, select: exp.Expr) -> list[exp.AggFunc]:
    """Return the aggregates that reduce the rows of this SELECT, and of no subquery or window."""
    calls = part.find_all(exp.AggFunc)
    return [call for call in calls if call.find_ancestor(exp.Select, exp.Window) is select]


def folded(name: str) -> str:
    return "".join(plain_words(name))


class Mender:
    """Mends queries about some tables. `variables` are the frames that cells have made."""

    def __init__(
        self, tables: Sequence[Table], values: ValueIndex, variables: Collection[str]
    ) -> None:
        self._values = values
        self._types = {field.name: field.type for table in tables for field in table.data.schema}
        self._known = {name.lower() for name in ("df", *variables, *(t.name for t in tables))}
        self._has_one_table = sum(not table.totals_of for table in tables) == 1

    def mended(self, query: str, asked: Question) -> tuple[str, list[str]]:
        """Return the query, and what was changed in it."""
        query = self._with_quotes(query)
        if not (tree := parsed(query)):
            return query, []
        mends: dict[str, Callable[[exp.Select], None]] = {
            "the table's name": self._name_table,
            "a column's name": self._name_columns,
            "a value's spelling": self._spell_values,
            "whole days": self._compare_days,
            "a part of a date": self._take_parts_once,
            "a subquery for an aggregate": _lift_aggregates,
            "the grouping": _group,
            "a count of rows": _count_rows,
            "the group's name": lambda select: _name_groups(select, asked),
            "the whole of a share": lambda select: _limit_to_whole(select, asked),
            "one truth for all rows": lambda select: _join_truths(select, asked),
        }
        done, before = [], tree.sql("duckdb")
        for name, mend in mends.items():
            for select in [*tree.find_all(exp.Select)]:
                mend(select)
            if (after := tree.sql("duckdb")) != before:
                done.append(name)
            before = after
        return (before if done else query), done

    def _with_quotes(self, query: str) -> str:
        """Quote the names that SQL would misread, such as `Unit price`."""
        query = re.sub(rf"{_QUOTED}|`([^`]+)`", lambda m: _name(m[1]) if m[1] else m[0], query)
        odd = [name for name in self._types if _needs_quotes(name) and name in query]
        if not odd:
            return query
        names = "|".join(map(re.escape, sorted(odd, key=len, reverse=True)))
        bare = rf"{_QUOTED}|(?<!\w)({names})(?![\w(])"
        return re.sub(bare, lambda found: _name(found[1]) if found[1] else found[0], query)

    def _name_table(self, select: exp.Select) -> None:
        if not self._has_one_table:
            return
        own_columns = (c for c in select.find_all(exp.Column) if c.parent_select is select)
        is_counted = aggregates_in(select, select)
        if not select.args.get("from_") and (
            is_counted or (not select.parent and any(own_columns))
        ):
            select.from_("df", copy=False)
        made = {cte.alias.lower() for cte in select.root().find_all(exp.CTE)}
        tables = [table for table in select.find_all(exp.Table) if table.parent_select is select]
        # In a join, an unknown table stands for data that is not there.
        if len(tables) == 1 and tables[0].name.lower() not in {"", *self._known, *made}:
            tables[0].replace(exp.alias_(exp.table_("df"), tables[0].alias_or_name, table=True))

    def _name_columns(self, select: exp.Select) -> None:
        made = {alias.alias.lower() for alias in select.root().find_all(exp.Alias)}
        for column in [*select.find_all(exp.Column)]:
            if column.name.lower() in {*made, *map(str.lower, self._types)}:
                continue
            alike = [name for name in self._types if folded(name) == folded(column.name)]
            alike = alike or difflib.get_close_matches(column.name, self._types, 2, TYPO)
            if len(alike) == 1 and _digits(alike[0]) == _digits(column.name):
                column.set("this", exp.to_identifier(alike[0], quoted=True))
            elif self._values.spellings(self._compared(column), column.name):
                column.replace(exp.Literal.string(column.name))  # It is a value in double quotes.

    def _spell_values(self, select: exp.Select) -> None:
        for like in [*select.find_all(exp.Like)]:
            like.replace(exp.ILike(**like.args))
        for literal in [*select.find_all(exp.Literal)]:
            if literal.is_string and isinstance(literal.parent, exp.EQ | exp.NEQ | exp.In):
                real = self._values.spellings(self._compared(literal), literal.name)
                if len(real) == 1:
                    literal.set("this", real[0])

    def _compare_days(self, select: exp.Select) -> None:
        """Compare times with a day by their own day. SQL would take the day for its midnight."""
        for literal in [*select.find_all(exp.Literal)]:
            side = literal.parent if isinstance(literal.parent, exp.Cast) else literal
            kind = self._types.get(self._compared(side))
            if (
                kind
                and pa.types.is_timestamp(kind)
                and _DAY.fullmatch(literal.name)
                and side.parent
            ):
                side.parent.set("this", exp.cast(side.parent.this, "date"))

    def _take_parts_once(self, select: exp.Select) -> None:
        """Drop the inner call of `monthname(month(x))`, and `year` around a column of years."""
        for call in [*select.find_all(exp.Year, exp.Month, exp.DayOfWeek)]:
            kind = self._types.get(call.this.name) if isinstance(call.this, exp.Column) else None
            outer = call.parent.sql("duckdb").lower() if call.parent else ""
            if outer.startswith(("monthname(", "dayname(")) or (kind and pa.types.is_integer(kind)):
                call.replace(call.this)

    def _compared(self, node: exp.Expr) -> str:
        """Return the name of the column that a node is compared with, or nothing."""
        test = node.parent
        if not isinstance(test, _COMPARISONS) or not isinstance(test.this, exp.Column):
            return ""
        return next((name for name in self._types if name.lower() == test.this.name.lower()), "")


def _lift_aggregates(select: exp.Select) -> None:
    """Turn `WHERE x = MAX(x)` into a subquery over the rows that the other conditions keep."""
    where, source = select.args.get("where"), select.args.get("from_")
    if not where or not source or select.args.get("joins"):
        return
    tests = [*where.this.flatten()] if isinstance(where.this, exp.And) else [where.this]
    others = [test.copy() for test in tests if not aggregates_in(test, select)]
    for call in aggregates_in(where, select):
        if isinstance(call, exp.Min | exp.Max | exp.Avg):
            call.replace(
                exp.select(call.copy()).from_(source.this.copy()).where(*others).subquery()
            )


def _group(select: exp.Select) -> None:
    """Group what is ranked by an aggregate, and leave a single row of aggregates unsorted."""
    if select.args.get("group") or select.is_star:
        return
    plain = [part.unalias() for part in select.expressions if not aggregates_in(part, select)]
    order, limit = select.args.get("order"), select.args.get("limit")
    ranking = [part for part in (order, select.args.get("having")) if part]
    if plain and any(aggregates_in(part, select) for part in ranking):
        select.group_by(*(part.copy() for part in plain), copy=False)
    elif not plain and order and (not limit or limit.expression.name == "1"):
        # A ranking by another column, or by a count, shows that the aggregate is the slip.
        summed = {c.name for part in select.expressions for c in part.find_all(exp.Column)}
        if all(key.this.name in {*summed, "rowid"} for key in order.expressions):
            select.set("order", None)


def _count_rows(select: exp.Select) -> None:
    """Count rows, where a count of a column's distinct values is filtered to one of them."""
    where = select.args.get("where")
    if not where or select.args.get("group"):
        return
    tests = where.this.flatten() if isinstance(where.this, exp.And) else [where.this]
    fixed = [t.this.name for t in tests if isinstance(t, exp.EQ) and t.expression.is_string]
    for call in aggregates_in(select, select):
        if isinstance(call, exp.Count) and isinstance(call.this, exp.Distinct):
            counted = call.this.expressions[0]
            if isinstance(counted, exp.Column) and counted.name in fixed:
                call.set("this", exp.Star())


def _name_groups(select: exp.Select, asked: Question) -> None:
    """Select the group, where the question asks which one and the query gives only its figure."""
    group = select.args.get("group")
    if asked.kind != "name" or select.parent or not group:
        return
    is_by_position = any(key.is_int for key in group.expressions)
    if not is_by_position and all(aggregates_in(part, select) for part in select.expressions):
        for key in select.args["order"].expressions if select.args.get("order") else ():
            if key.this.is_int:
                key.set("this", exp.Literal.number(int(key.this.name) + len(group.expressions)))
        select.set("expressions", [*(key.copy() for key in group.expressions), *select.expressions])


def _limit_to_whole(select: exp.Select, asked: Question) -> None:
    """Keep to the poetry, in an average that is to give "the percentage of poetry that ..."."""
    whole, calls = asked.whole, aggregates_in(select, select)
    if not whole or select.parent or select.args.get("where") or select.args.get("group"):
        return
    is_plain = len(calls) == 1 and isinstance(calls[0], exp.Avg) and not select.args.get("joins")
    if is_plain and any(
        column.name.lower() != whole.column.lower() for column in calls[0].find_all(exp.Column)
    ):
        select.where(exp.column(whole.column, quoted=True).eq(whole.values[0]), copy=False)


def _join_truths(select: exp.Select, asked: Question) -> None:
    """Turn a truth for each row or group into one, where the question is about any or all."""
    if select.parent or len(select.expressions) != 1 or select.args.get("limit"):
        return
    test, words = select.expressions[0].unalias(), set(asked.words)
    if not (isinstance(test, exp.Case) and isinstance(test.args.get("default"), exp.Boolean)):
        return
    is_grouped = select.args.get("group") or test.find(exp.Window)
    has_own_columns = any(column.parent_select is select for column in test.find_all(exp.Column))
    if not is_grouped and (aggregates_in(test, select) or not has_own_columns):
        return
    is_about_all = words & {"all", "every", "always"} and not words & {"any", "ever"}
    if not is_about_all and not words & {"any", "ever", "there"}:
        return
    if is_grouped:
        inner = select.select(exp.alias_(test.copy(), "holds"), append=False)
        select.args.clear()
        select.from_(inner.subquery(), copy=False)
        test = exp.column("holds")
    if is_about_all:
        joined: exp.Expr = exp.Anonymous(this="bool_and", expressions=[test])
    else:
        joined = exp.func(
            "coalesce", exp.Anonymous(this="bool_or", expressions=[test]), exp.false()
        )
    select.set("expressions", [joined])
    select.set("order", None)


def _digits(name: str) -> list[str]:
    return re.findall(r"\d+", name)


def _needs_quotes(name: str) -> bool:
    """Whether a bare name is surely the column, and neither a number nor a word of SQL."""
    if name.isidentifier():
        return name[0].isupper() and name[1:].islower() and name.lower() not in _KEYWORDS
    return bool(re.search(r"[^\W\d]", name))


def _name(name: str) -> str:
    return exp.to_identifier(name, quoted=True).sql("duckdb")
