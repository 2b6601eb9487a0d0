"""Gives each column of a SELECT its trail, wherever the tables lie."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from queries import Queries, Route
from sql_parsing import aggregates_in, own_parts, written
from sqlglot import exp

from trails.nodes import LOST, Combined, Groups, Lost, Node, Reduced, Steered, Typed
from trails.rules.call import require
from trails.words import OPERATORS, SUMMARIES, bracketed, listed

_CLAUSES = {"expressions", "from_", "joins", "where", "group", "having", "order", "limit", "offset"}
_OPERATIONS: dict[type, str] = {
    exp.Add: "add",
    exp.Sub: "sub",
    exp.Mul: "mul",
    exp.Div: "truediv",
    exp.EQ: "eq",
    exp.NEQ: "ne",
    exp.LT: "lt",
    exp.LTE: "le",
    exp.GT: "gt",
    exp.GTE: "ge",
    exp.And: "and_",
    exp.Or: "or_",
}
_SUMMARIES = {"avg": "mean", "total": "sum", "stddev": "std", "stddev_samp": "std"}
_BY_CHANCE = re.compile(r"(?i)rand(om)?|\w*uuid")


@dataclass
class Input:
    """A table that a SELECT reads. Its nodes are lined up with the rows that pass the WHERE."""

    alias: str
    rows: Node
    columns: dict[str, Node]


class Select:
    """One SELECT. A subclass sets `inputs`, `rows` and `groups`, and follows subqueries."""

    inputs: list[Input]
    rows: Node
    groups: Groups
    _keys: list[Node] | None = None
    """The columns that choose the result's rows, once the conditions have been followed."""

    def __init__(self, tree: Any, queries: Queries, route: Route, known: Mapping[str, Any]) -> None:
        require(isinstance(tree, exp.Select))
        require(
            {name for name, part in tree.args.items() if part} <= {*_CLAUSES, "with_", "distinct"}
        )
        require(tree.args.get("limit") or not tree.args.get("offset"))
        require(not any(_BY_CHANCE.fullmatch(call.name) for call in tree.find_all(exp.Anonymous)))
        require(
            not any(
                tree.find_all(exp.Rollup, exp.Cube, exp.GroupingSets, exp.TableSample, exp.Pivot)
            )
        )
        self.tree, self.queries, self.route, self.known = tree, queries, route, known
        self.joins = tree.args.get("joins") or []
        self.sources = [tree.args["from_"].this, *(join.this for join in self.joins)]
        require(all(isinstance(source, exp.Table | exp.Subquery) for source in self.sources))
        aggregates = [c for part in tree.expressions for c in aggregates_in(tree, part)]
        is_summed = any(not call.find_ancestor(exp.Window) for call in aggregates)
        self.is_grouped = bool(is_summed or tree.args.get("group") or tree.args.get("distinct"))
        if distinct := tree.args.get("distinct"):
            require(
                not (
                    aggregates or tree.args.get("group") or distinct.args.get("on") or tree.is_star
                )
            )

    def subquery(self, tree: Any) -> Node:
        """Return the trail of a subquery's values, as they meet each row."""
        raise NotImplementedError

    def text(self, tree: Any) -> str:
        return written(tree, self.route.syntax)

    def keys(self, columns: set[str]) -> list[Any]:
        """Return what the rows are grouped by. A name in `columns` is no alias."""
        group, selected = self.tree.args.get("group"), self.tree.expressions
        if self.tree.args.get("distinct") or (group and group.args.get("all")):
            return [one.unalias() for one in selected if not aggregates_in(self.tree, one)]
        return [self._selected(key, columns) for key in group.expressions] if group else []

    def _selected(self, tree: Any, columns: set[str]) -> Any:
        """Return the expression that a number or an alias stands for."""
        if isinstance(tree, exp.Literal) and tree.is_int:
            return self.tree.expressions[int(tree.name) - 1].unalias()
        is_alias = (
            isinstance(tree, exp.Column) and not tree.table and tree.name.lower() not in columns
        )
        named = (
            one
            for one in self.tree.expressions
            if is_alias and one.alias.lower() == tree.name.lower()
        )
        return next(named, tree).unalias()

    def columns(self, count: int, keys: list[Node]) -> list[Node]:
        """Return the trails of the result's columns."""
        self._keys, found = keys, list[Node]()
        for one in self.tree.expressions:
            if one.is_star:
                own = (i for i in self.inputs if i.alias == getattr(one, "table", i.alias).lower())
                found += [self._steered(node) for source in own for node in source.columns.values()]
            else:
                try:
                    found.append(self.node(one, self.is_grouped))
                except Lost:
                    found.append(LOST)
        return found if len(found) == count else [LOST] * count

    def _steered(self, node: Node) -> Node:
        return Steered(
            node, [self.rows, *(self._keys or ())], told_by=None if node.is_summary else self.rows
        )

    def node(self, tree: Any, is_of_groups: bool = False) -> Node:
        """Return the trail of an expression, for each row or else for each group."""
        if isinstance(tree, exp.Alias | exp.Paren | exp.Cast):
            return self.node(tree.this, is_of_groups)
        if isinstance(tree, exp.Literal):
            return Typed(float(tree.name) if tree.is_number else tree.name)
        if isinstance(tree, exp.Subquery | exp.Select):
            return self.subquery(tree.unnest())
        require(not isinstance(tree, exp.Window))
        if isinstance(tree, exp.Column):
            column = self._column(tree)
            return Reduced(column, self.groups, column.name, "label") if is_of_groups else column
        if is_of_groups and any(call is tree for call in aggregates_in(self.tree, tree)):
            return self._summary(tree)
        if name := _OPERATIONS.get(type(tree)):
            sides = [self.node(side, is_of_groups) for side in (tree.left, tree.right)]
            return Combined(OPERATORS[name], sides, name)
        is_rounded = isinstance(tree, exp.Anonymous) and tree.name.lower() == "round"
        if is_of_groups and not is_rounded and not tree.find(exp.Select, exp.Window):
            columns = [*map(self.node, own_parts(self.tree, tree, exp.Column))]
            values = Combined("{0}", [self._steered(self.rows), *columns])
            return Reduced(values, self.groups, self.text(tree))
        parts = [self.node(part, is_of_groups) for part in tree.iter_expressions()]
        if is_rounded:
            return Combined("{0}", parts, "round")
        if isinstance(tree, exp.Between):
            return Combined("{0} is between {1} and {2}", parts)
        name = self.text(tree)
        return Combined(name.replace("{", "{{").replace("}", "}}"), parts) if parts else Typed(name)

    def _column(self, tree: Any) -> Node:
        name, table = tree.name.lower(), tree.table.lower()
        for source in self.inputs:
            if name in source.columns and table in ("", source.alias):
                node = source.columns[name]
                return node if self._keys is None else self._steered(node)
        raise Lost

    def _summary(self, call: Any) -> Node:
        name = call.name.lower() if isinstance(call, exp.Anonymous) else ""
        function, given = _SUMMARIES.get(name, name), [*call.iter_expressions()]
        rows = self._steered(self.rows)
        if name == "count" and isinstance(given[0], exp.Star | exp.Literal):
            return Reduced(rows, self.groups, f"count of {rows.unit}s", "size")
        if name == "count" and isinstance(given[0], exp.Distinct):
            function, given = "nunique", given[0].expressions
        parts = [*map(self.node, given)]
        values = Combined("{0}", [*parts, rows], "same")
        if function in SUMMARIES and len(parts) == 1 and not isinstance(given[0], exp.Distinct):
            words = f"{SUMMARIES[function]} of {bracketed(values.name, '')}"
            return Reduced(values, self.groups, words, function)
        return Reduced(values, self.groups, self.text(call))

    def condition(self) -> Node | None:
        where = self.tree.args.get("where")
        return self.node(where.this) if where else None

    def ending(self) -> str:
        """Return the step for HAVING and LIMIT, which choose among the result's rows."""
        having, order, limit = map(self.tree.args.get, ("having", "order", "limit"))
        steps = [f"where {self.text(having.this)}"] if having else []
        if limit:
            first = f"the first {self.text(limit.expression)}"
            first += (
                f" after {self.text(o.expression)}" if (o := self.tree.args.get("offset")) else ""
            )
            by = (
                [self.text(self._selected(one.this, set())) for one in order.expressions]
                if order
                else []
            )
            way = "largest" if order and order.expressions[0].args.get("desc") else "smallest"
            steps.append(f"{first} by {listed(by)}, {way} first" if by else first)
        return ", and ".join(steps)

    def deciding(self) -> list[Node]:
        """Return the tables' own columns that HAVING and ORDER BY look at."""
        found = []
        for part in filter(None, map(self.tree.args.get, ("having", "order"))):
            require(not part.find(exp.Subquery) or self.route.home)
            for column in own_parts(self.tree, part, exp.Column):
                if any(column.name.lower() in source.columns for source in self.inputs):
                    found.append(self._column(column))
        return found
