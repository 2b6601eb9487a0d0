"""One SELECT of a query, with the means to ask further questions about the tables that it reads."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd
from sql_parsing import own_parts, visible_ctes, written
from sqlglot import exp


class Scope:
    def __init__(self, select: Any, syntax: str, probe: Callable[[str], pd.DataFrame]) -> None:
        self.select, self.syntax, self._probe = select, syntax, probe
        self.joins = select.args.get("joins") or []
        self.sources = [select.args["from_"].this, *(join.this for join in self.joins)]
        self._columns: dict[int, set[str]] = {}

    @property
    def conditions(self) -> list[Any]:
        """The parts of the WHERE clause that must all hold."""
        where = self.select.args.get("where")
        return conjuncts(where.this if where else None)

    def sql(self, node: Any) -> str:
        return written(node, self.syntax)

    def from_clause(self, sources: int | None = None) -> str:
        """Return the first few sources, or all, with their joins."""
        joins = self.joins if sources is None else self.joins[: sources - 1]
        return " ".join(map(self.sql, [self.sources[0], *joins]))

    def ask(self, query: str, *own_ctes: str) -> pd.DataFrame:
        """Run a query that may name the WITH clauses which this SELECT may."""
        ctes = visible_ctes(self.select)
        clauses = ", ".join([*map(self.sql, ctes), *own_ctes])
        word = "WITH RECURSIVE" if any(cte.parent.recursive for cte in ctes) else "WITH"
        return self._probe(f"{word} {clauses} {query}" if clauses else query)

    def has_rows(self, source: str, condition: str) -> bool:
        return len(self.ask(f"SELECT 1 AS one FROM {source} WHERE {condition} LIMIT 1")) > 0

    def owners(self, node: Any) -> set[int]:
        """Return the positions of the sources whose columns a part of the query uses."""
        return {self.owner(column) for column in own_parts(self.select, node, exp.Column)}

    def owner(self, column: Any) -> int:
        """Return the position of a column's source, or -1 for an alias or an outer column."""
        for at, source in enumerate(self.sources):
            if column.table:
                if source.alias_or_name.lower() == column.table.lower():
                    return at
            elif len(self.sources) == 1 or column.name.lower() in self.columns(at):
                return at
        return -1

    def columns(self, at: int) -> set[str]:
        if at not in self._columns:
            empty = self.ask(f"SELECT * FROM {self.sql(self.sources[at])} LIMIT 0")
            self._columns[at] = {str(name).lower() for name in empty.columns}
        return self._columns[at]

    def all_of(self, conditions: Iterable[Any]) -> str:
        return " AND ".join(f"({self.sql(one)})" for one in conditions) or "1 = 1"


def conjuncts(condition: Any) -> list[Any]:
    if condition is None:
        return []
    condition = condition.unnest()
    if isinstance(condition, exp.And):
        return [*conjuncts(condition.left), *conjuncts(condition.right)]
    return [condition]
