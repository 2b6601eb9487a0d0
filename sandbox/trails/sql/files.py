"""Follows a SELECT on frames and large files, by having DuckDB list each result row's own rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sql_parsing import cte_named_by, visible_ctes
from sqlglot import exp

from trails.nodes import Groups, Joined, Node, Picked, Positions, Reduced, Spread, Steered
from trails.rules.call import are_alike, require
from trails.sql.select import Input, Select
from trails.traced import Shadow, Traced, table_shadow
from trails.words import counted, listed, spoken

_MARK = "codeact_row_"


class OnFrames(Select):
    def traced(self) -> Traced:
        tables = [*map(self._table, self.sources)]
        names = {name.lower() for table in tables for name in table.value.columns}
        keys = self.keys(names)
        found = self.queries.run_at(*self._marked([table.value for table in tables], keys))
        is_added = found.columns.str.startswith(_MARK)
        result = self.queries.run_at(self.route, self.text(self.tree))
        added = found.loc[:, is_added].iloc[_places(result, found.loc[:, ~is_added])]
        if self.is_grouped:
            lists = [np.asarray(one if np.ndim(one) else [], int) for one in added.iloc[:, -1]]
            positions = np.concatenate([np.zeros(0, int), *lists]).reshape(-1, len(tables))
            codes = np.repeat(np.arange(len(lists)), [len(one) // len(tables) for one in lists])
        else:
            positions, codes = added.iloc[:, -len(tables) :].to_numpy(int), np.arange(len(result))
        self.inputs = []
        for source, table, own in zip(self.sources, tables, positions.T, strict=True):
            shadow = table.shadow.picked(own)
            named = dict(zip(map(str.lower, table.value.columns), shadow.columns, strict=True))
            self.inputs.append(Input(source.alias_or_name.lower(), shadow.rows, named))
        self.rows = self._passed(len(codes), is_counted=not keys and not self.ending())
        by = [*map(self.node, keys)]
        self.groups = _groups(codes, by, added.iloc[:, -len(keys) - 1 : -1])
        deciding = self.deciding()
        columns = self.columns(result.shape[1], [*by, *deciding])
        rows: Node = Steered(self.rows, [*by, *deciding])
        rows = Reduced(rows, self.groups, "groups", "label") if self.is_grouped else rows
        require(not rows.is_lost)
        shadow = Shadow(rows, tuple(columns), (rows,))
        return Traced(result, shadow.picked(np.arange(len(result)), self.ending()))

    def subquery(self, tree: Any) -> Node:
        inner = self._inner(tree)
        if inner.value.shape == (1, 1):
            column = inner.shadow.column
            return Spread(column, f"{spoken(inner.value.iloc[0, 0])} ({column.name})")
        return Spread(inner.node)

    def _inner(self, tree: Any) -> Traced:
        """Follow a part of the query by itself, with the WITH clauses that it can see."""
        own = tree.copy()
        if outer := [cte.copy() for cte in visible_ctes(tree)]:
            own.set("with_", exp.With(expressions=outer))
        return OnFrames(own, self.queries, self.route, self.known).traced()

    def _table(self, source: Any) -> Traced:
        require(not source.alias_column_names)
        if isinstance(source, exp.Subquery):
            return self._inner(source.unnest())
        if cte := cte_named_by(source):
            require(not cte.alias_column_names and not cte.parent.recursive)
            return self._inner(cte.this)
        (name,) = (name for name in self.route.frames if name.lower() == source.name.lower())
        table = self.route.frames[name]
        if isinstance(table, pd.DataFrame):
            return Traced(table)
        # A relation has no length, so a table that a cell has not replaced is known by its object.
        facts = self.known[name]
        require(table is facts["as_read"])
        return Traced(table, table_shadow(name, facts["label"], table.columns, facts["rows"]))

    def _marked(self, tables: list[Any], keys: list[Any]) -> tuple[Any, str]:
        """Return the query with its keys and its rows' positions as further columns."""
        tree, frames, marks = self.tree.copy(), {**self.route.frames}, []
        sources = [tree.args["from_"].this, *(join.this for join in tree.args.get("joins") or [])]
        for at, (source, table) in enumerate(zip(sources, tables, strict=True)):
            mark = f"{_MARK}{at}"
            if isinstance(table, pd.DataFrame):
                frames[mark] = table.assign(**{mark: np.arange(len(table))})
            else:
                frames[mark] = table.project(f"*, row_number() OVER () - 1 AS {mark}")
            alias = exp.to_identifier(source.alias_or_name or mark, quoted=True)
            source.replace(
                exp.Table(this=exp.to_identifier(mark), alias=exp.TableAlias(this=alias))
            )
            marks.append(f"coalesce({mark}, -1)")
        if tree.args.get("distinct"):
            tree.set("distinct", None)
            tree.set("group", exp.Group(expressions=[key.copy() for key in keys]))
        added = [f"flatten(list([{', '.join(marks)}]))"] if self.is_grouped else marks
        for at, column in enumerate(
            [*(key.copy() for key in keys), *(exp.Var(this=one) for one in added)]
        ):
            tree.append("expressions", exp.alias_(column, f"{_MARK}added_{at}"))
        return replace(self.route, frames=frames), self.text(tree)

    def _passed(self, count: int, is_counted: bool) -> Node:
        """Return the trail of the rows that come out of the joins and the WHERE."""
        rows = self.inputs[0].rows
        for join, other in zip(self.joins, self.inputs[1:], strict=True):
            on = [self.node(join.args["on"])] if join.args.get("on") else []
            on += [self.node(exp.column(name.name)) for name in join.args.get("using") or []]
            keys = f" on {listed([key.name for key in on])}" if on else ""
            rows = Steered(Joined(rows, other.rows, keys), on)
        if condition := self.condition():
            size = f": {counted(count, rows.unit)}" if is_counted else ""
            rows = Picked(Steered(rows, [condition]), np.arange(count), condition.name + size)
        return rows


def _places(result: pd.DataFrame, marked: pd.DataFrame) -> Positions:
    """Return where each of a result's rows stands in the result of the marked query.

    The marks can change the order of rows, and so which of some tied rows a LIMIT keeps.
    """
    require(result.shape == marked.shape)
    sides = [side.set_axis(range(side.shape[1]), axis=1) for side in (result, marked)]
    orders = [np.arange(len(result))] * 2
    if not all(are_alike(sides[0][at], sides[1][at]) for at in sides[0]):
        names: list[Any] = sorted(sides[0], key=lambda at: sides[0][at].dtype.kind == "f")
        orders = [side.sort_values(names).index.to_numpy() for side in sides]
        first, second = (side.iloc[order] for side, order in zip(sides, orders, strict=True))
        require(all(are_alike(first[at], second[at]) for at in names))
    return np.asarray(orders[1][np.argsort(orders[0])])


def _groups(codes: Any, keys: list[Node], labels: pd.DataFrame) -> Groups:
    def members(at: Positions) -> Positions:
        return np.flatnonzero(np.isin(codes, at))

    def describe(at: int) -> str:
        pairs = zip(keys, labels.iloc[at : at + 1].astype(object).iloc[0], strict=True)
        return " and ".join(f"{key.name} is {spoken(value)}" for key, value in pairs)

    return Groups(members, listed([key.name for key in keys]), describe if keys else None)
