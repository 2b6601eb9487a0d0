"""Mends the slips in a model's query that have only one meaning, which saves a second call."""

import re
from collections.abc import Callable, Collection, Sequence

import pyarrow as pa
from sqlglot import exp

from codeact.agent.guidance import clauses
from codeact.agent.guidance.mentions import ValueIndex, spelling
from codeact.agent.guidance.numbers_in_text import are_numbers, number_in
from codeact.agent.guidance.question import Question
from codeact.agent.guidance.trees import aggregates_in, names_made, parsed, sql_name
from codeact.core.table.record import Table

_QUOTED = r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|--[^\n]*"""
_APOSTROPHE = re.compile(r"(?<=\w)'(?=\w)")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_LAST_DAY = re.compile(r"\d{4}-\d\d-31")
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.In)
_BOUNDS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_NAMING = ("monthname", "dayname")
_RESERVED = re.compile(
    r"(?i)placing|group|order|from|to|end|desc|limit|table|column|default|check|primary|references"
)
"""The words of SQL that a column is likely to be named by."""


class Mender:
    """Mends queries by the tables' names, types and values."""

    def __init__(
        self, tables: Sequence[Table], values: ValueIndex, variables: Collection[str]
    ) -> None:
        """`variables` names the frames that cells have made or changed, which are not known."""
        self._values, self._variables = values, {*map(str.lower, variables)}
        self._types = {field.name: field.type for table in tables for field in table.data.schema}
        self._known = {"df", *self._variables, *(table.name.lower() for table in tables)}
        self._has_one_table = sum(not table.totals_of for table in tables) == 1

    def knows(self, tree: exp.Expr) -> bool:
        """Whether a query reads only tables that are as they were first read."""
        return not any(table.name.lower() in self._variables for table in tree.find_all(exp.Table))

    def mended(self, query: str, asked: Question) -> tuple[str, list[str]]:
        """Return the query, and what was changed in it."""
        readings = self._with_quotes(query), query, self._with_quotes(_APOSTROPHE.sub("''", query))
        quoted = next(filter(parsed, readings), readings[0])
        if not (tree := parsed(quoted)):
            return quoted, []
        done = ["the quotes"] if quoted != query else []
        by_data: dict[str, Callable[[exp.Select, Question], None]] = {
            "a column's name": self._name_columns,
            "a value's spelling": self._spell_values,
            "whole days": self._compare_days,
            "a part of a date": self._take_parts_once,
        }
        first = before = tree.sql("duckdb")
        for name, mend in {
            "the table's name": self._name_table,
            **by_data,
            **clauses.MENDS,
            "numbers in text": self._rank_by_number,
        }.items():
            if name not in by_data or self.knows(tree):
                for select in [*tree.find_all(exp.Select)]:
                    mend(select, asked)
            if (after := tree.sql("duckdb")) != before:
                done.append(name)
            before = after
        return (quoted if before == first else before), done

    def _with_quotes(self, query: str) -> str:
        """Quote the names that SQL would misread, such as `Unit price`."""
        query = re.sub(rf"{_QUOTED}|`([^`]+)`", lambda m: sql_name(m[1]) if m[1] else m[0], query)
        used = (name for name in self._types if name.partition(" (")[0] in query)
        odd = [*filter(self._needs_quotes, used)]
        for name in sorted(odd, key=len, reverse=True):
            spelt = re.escape(name).replace(r"\ \(", r" ?\(")
            query = re.sub(
                rf"{_QUOTED}|(?<!\w)({spelt})(?![\w(])",
                lambda found: sql_name(name) if found[1] else found[0],  # noqa: B023
                query,
            )
        return query

    def _needs_quotes(self, name: str) -> bool:
        """Whether a bare name is surely the column, and no number, sum or word of SQL."""
        if name.isidentifier():
            return name.istitle() and bool(_RESERVED.fullmatch(name))
        parts = [part.strip() for part in re.split(r"[-+*/]", name)]
        is_arithmetic = len(parts) > 1 and all(part in self._types for part in parts)
        return bool(re.search(r"[^\W\d]", name)) and not is_arithmetic

    def _name_table(self, select: exp.Select, asked: Question) -> None:
        if not self._has_one_table:
            return
        has_columns = any(column.parent_select is select for column in select.find_all(exp.Column))
        needs_table = aggregates_in(select, select) or (has_columns and not select.parent)
        if needs_table and not select.args.get("from_"):
            select.from_("df", copy=False)
        made = {cte.alias.lower() for cte in select.root().find_all(exp.CTE)}
        tables = [table for table in select.find_all(exp.Table) if table.parent_select is select]
        # In a join, or with no column to show it, an unknown table may stand for other data.
        is_alone = len(tables) == 1 and has_columns and not tables[0].db
        if is_alone and tables[0].name.lower() not in {"", *self._known, *made}:
            tables[0].replace(exp.alias_(exp.table_("df"), tables[0].alias_or_name, table=True))

    def _name_columns(self, select: exp.Select, asked: Question) -> None:
        known = {*names_made(select.root()), *map(str.lower, self._types)}
        for column in [*select.find_all(exp.Column)]:
            if column.name.lower() in known:
                continue
            wanted = spelling(column.name).rstrip(":.?")
            alike = [name for name in self._types if spelling(name).rstrip(":.?") == wanted]
            if len(alike) == 1:
                column.set("this", exp.to_identifier(alike[0], quoted=True))
            elif self._values.spellings(self._compared(column), column.name):
                column.replace(exp.Literal.string(column.name))  # It is a value in double quotes.

    def _spell_values(self, select: exp.Select, asked: Question) -> None:
        if asked.says(r"(?:lower|upper) ?case|capital\w*|case sensitive"):
            return
        for like in [*select.find_all(exp.Like)]:
            like.replace(exp.ILike(**like.args))
        for literal in [*select.find_all(exp.Literal)]:
            if literal.is_string and isinstance(literal.parent, exp.EQ | exp.NEQ | exp.In):
                real = self._values.spellings(self._compared(literal), literal.name)
                if len(real) == 1:
                    literal.set("this", real[0])

    def _compare_days(self, select: exp.Select, asked: Question) -> None:
        """Compare times with a day by their own day. SQL would take the day for its midnight."""
        # A period that the question gives without any day includes its last one.
        names_a_day = asked.says(r"\d\d?(?:st|nd|rd|th)?|days?|before|prior|until")
        for end in [] if names_a_day else [*select.find_all(exp.LT)]:
            if _LAST_DAY.fullmatch(end.expression.name):
                end.replace(exp.LTE(**end.args))
        for test in [*select.find_all(exp.EQ, exp.NEQ, exp.GT, exp.LTE, exp.Between, exp.In)]:
            kind = self._types.get(self._compared(test.this))
            bounds = [literal.name for literal in test.find_all(exp.Literal)]
            if kind and pa.types.is_timestamp(kind) and bounds and all(map(_DAY.fullmatch, bounds)):
                test.set("this", exp.cast(test.this, "date"))

    def _take_parts_once(self, select: exp.Select, asked: Question) -> None:
        """Drop the inner call of `monthname(month(x))`, and `year` around a column of years."""
        for call in [*select.find_all(exp.Year, exp.Month, exp.DayOfWeek)]:
            kind = self._types.get(call.this.name) if isinstance(call.this, exp.Column) else None
            outer = call.parent.sql("duckdb").lower() if call.parent else ""
            is_named = outer in (f"{name}({call.sql('duckdb').lower()})" for name in _NAMING)
            if is_named or (kind and pa.types.is_integer(kind) and isinstance(call, exp.Year)):
                call.replace(call.this)

    def _rank_by_number(self, select: exp.Select, asked: Question) -> None:
        """Rank a column of texts such as "9 km" and "10 km (est.)" by their numbers."""
        if not self._has_one_table or not self.knows(select) or asked.says(r"alphabet\w*"):
            return
        columns = {name.lower(): name for name in asked.table.data.column_names}
        for column in [*select.find_all(exp.Column)]:
            use, name = column.parent, column.name.lower()
            is_bounded = isinstance(use, _BOUNDS) and use.this is column and _has_numbers(use)
            is_ranked = is_bounded or isinstance(use, exp.Ordered | exp.Min | exp.Max)
            is_own = name in columns and name not in names_made(select.root())
            if not (is_ranked and is_own and are_numbers(asked.table.data[columns[name]])):
                continue
            # A lone extreme stays the cell's own text, by which an outer query finds its row.
            is_lone = column.parent_select and not column.parent_select.args.get("group")
            if isinstance(use, exp.Min | exp.Max) and is_lone:
                use.replace(exp.func(f"arg_{use.key}", column.copy(), number_in(column)))
            else:
                column.replace(number_in(column))

    def _compared(self, node: exp.Expr) -> str:
        """Return the name of the column in the comparison that a node is part of, or nothing."""
        test = node.parent
        if not isinstance(test, _COMPARISONS) or not isinstance(test.this, exp.Column):
            return ""
        return next((name for name in self._types if name.lower() == test.this.name.lower()), "")


def _has_numbers(test: exp.Expr) -> bool:
    bounds = [part for part in test.iter_expressions() if part is not test.this]
    return all(part.is_number or (part.is_string and part.name.isdecimal()) for part in bounds)
