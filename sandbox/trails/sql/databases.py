"""Follows a SELECT on a database, by writing the query that shows each result row's own rows."""

import contextlib
import datetime
import functools
from typing import Any

import numpy as np
import pandas as pd
from sql_parsing import cte_named_by, full_name
from sqlglot import exp

from trails.nodes import (
    Found,
    Groups,
    Lost,
    Node,
    Positions,
    Reduced,
    Spread,
    Story,
    Typed,
    is_single,
)
from trails.rules.call import are_alike, require
from trails.sql.select import Input, Select
from trails.traced import Shadow, Traced
from trails.words import counted, listed, spoken

MAX_KEYS = 200
"""The most groups or keys that a query spells out."""
COUNT_SECONDS = 1


class _Shown(Node):
    """A column of a database. Its position N stands for the rows behind the result's row N."""

    is_lost = False

    def __init__(self, select: "OnDatabase", table: str, column: str | None) -> None:
        super().__init__(column or "rows")
        self._select, self.columns = select, frozenset({(table, column)})

    def collect(self, at: Positions, found: Found) -> None:
        found.columns |= self.columns
        query = self._select.showing(np.unique(at))
        found.queries[query] = (*self._select.tables,), self._select.count(query)

    def story(self, at: Positions) -> Story:
        return Story(self._select.steps(np.unique(at)))


class OnDatabase(Select):
    def traced(self, query: str) -> Traced:
        """Run a query and follow it. With none, follow a subquery that gives a single value."""
        require(not self.route.frames and all(isinstance(one, exp.Table) for one in self.sources))
        require(not any(map(cte_named_by, self.sources)))
        self.tables = [*map(self._name_of, self.sources)]
        self.inputs = [*map(self._input, self.sources, self.tables)]
        self.rows, self.groups = self.inputs[0].rows, Groups(lambda at: at)
        self._by = self.keys({name for source in self.inputs for name in source.columns})
        self._is_deciding = True
        self._where, self._counts = self.condition(), dict[str, int | None]()
        on = [self.node(join.args["on"]) for join in self.joins if join.args.get("on")]
        self._names = [self.node(key).name for key in self._by]
        by = [*on, *filter(None, [self._where]), *map(self.node, self._by), *self.deciding()]
        self._is_deciding = False
        self.result = self.queries.run_at(self.route, query) if query else pd.DataFrame([[0]])
        # One row from a function that is not known here may be a summary all the same.
        is_doubtful = len(self.result) == 1 and any(
            one.find(exp.Anonymous) for one in self.tree.expressions
        )
        require(self.is_grouped or not is_doubtful or self.tree.args.get("order"))
        rows = Reduced(self.rows, self.groups, "groups", "label") if self.is_grouped else self.rows
        shadow = Shadow(rows, tuple(self.columns(self.result.shape[1], by)), (rows,))
        return Traced(self.result, shadow.picked(np.arange(len(self.result)), self.ending()))

    def subquery(self, tree: Any) -> Node:
        if self._is_deciding:  # The query that shows the rows keeps its conditions whole.
            return Typed(f"({self.text(tree)})")
        # A server's replies are recorded by their query, and it was never sent this part alone.
        inner = OnDatabase(tree.copy(), self.queries, self.route, self.known)
        require(inner.is_grouped and not tree.args.get("group") and len(tree.expressions) == 1)
        own = {source.alias_or_name.lower() for source in inner.sources}
        require(all(column.table.lower() in ("", *own) for column in tree.find_all(exp.Column)))
        return Spread(inner.traced("").shadow.column)

    def _name_of(self, source: Any) -> str:
        (name,) = (name for name in self.known if name.lower() == full_name(source).lower())
        return name

    def _input(self, source: Any, table: str) -> Input:
        columns: dict[str, Node] = {
            n.lower(): _Shown(self, table, n) for n in self.known[table]["columns"]
        }
        return Input(source.alias_or_name.lower(), _Shown(self, table, None), columns)

    def showing(self, at: Positions) -> str:
        """Return the query for the rows behind these rows of the result."""
        is_all, is_limited = len(at) == len(self.result), self.tree.args.get("limit")
        is_chosen = self.ending() if self._by else is_limited and not self.is_grouped
        if is_all and not is_chosen:
            return self._rows_where(None)
        if is_all and not self.is_grouped and not self._has_key():
            return self._with_all_columns()
        require(0 < len(at) <= MAX_KEYS)
        keys, values = self._labels(at)
        query = self._rows_where(exp.or_(*(exp.and_(*map(_equal, keys, row)) for row in values)))
        # Without their key, rows are known by their values only if no other row has the same.
        require(self.is_grouped or self._has_key() or self.count(query) == len(at))
        return query

    def _rows_where(self, condition: Any) -> str:
        tree = self.tree.where(condition) if condition else self.tree.copy()
        for clause in ("group", "having", "order", "limit", "offset", "distinct"):
            tree.set(clause, None)
        tree.set("expressions", [exp.Star()])
        return self.text(tree)

    def _with_all_columns(self) -> str:
        """Return the query itself, with whole rows. Only an ORDER BY makes them the same rows."""
        require(self.tree.args.get("order"))
        stars = (exp.Column(this=exp.Star(), table=_alias(source)) for source in self.sources)
        return self.text(self.tree if self.tree.is_star else self.tree.select(*stars))

    def _selected_parts(self) -> list[Any]:
        selected = [one.unalias() for one in self.tree.expressions]
        if len(self.sources) == 1 and [type(one) for one in selected] == [exp.Star]:
            selected = [exp.column(name, quoted=True) for name in self.result.columns]
        return selected

    def _key(self) -> list[Any]:
        return [exp.column(name, quoted=True) for name in self.known[self.tables[0]]["key"]]

    def _has_key(self) -> bool:
        """Whether the result shows the key of its one table."""
        shown = (
            any(self._is_same(one, key) for one in self._selected_parts()) for key in self._key()
        )
        return len(self.sources) == 1 and bool(self._key()) and all(shown)

    def _labels(self, at: Positions) -> tuple[list[Any], list[tuple[Any, ...]]]:
        """Return the columns that tell the result's rows apart, and their values in these rows."""
        keys, selected = self._by, self._selected_parts()
        require(len(selected) == self.result.shape[1])
        if not self.is_grouped:
            exact = (
                one
                for one, kind in zip(selected, self.result.dtypes, strict=True)
                if isinstance(one, exp.Column) and kind.kind != "f"
            )
            keys = self._key() if self._has_key() else [*exact]
        require(keys)
        places = [n for key in keys for n in self._places(key, selected)[:1]]
        values = self.result.iloc[:, places] if len(places) == len(keys) else self._hidden_keys
        return keys, [*values.iloc[at].itertuples(index=False, name=None)]

    def _places(self, key: Any, selected: list[Any]) -> list[int]:
        return [at for at, one in enumerate(selected) if self._is_same(one, key)]

    @functools.cached_property
    def _hidden_keys(self) -> pd.DataFrame:
        """Each result row's group, where the result does not show it. Only a file is asked."""
        require(self._by and self.route.home and self.route.home.place.file)
        keys = (exp.alias_(key.copy(), f"codeact_key_{at}") for at, key in enumerate(self._by))
        found = self.queries.run_at(self.route, self.text(self.tree.select(*keys)))
        width = self.result.shape[1]
        require(all(are_alike(found.iloc[:, n], self.result.iloc[:, n]) for n in range(width)))
        require(not self.result.duplicated().any())
        return found.iloc[:, width:]

    def _is_same(self, one: Any, other: Any) -> bool:
        if isinstance(one, exp.Column) and isinstance(other, exp.Column):
            tables = {one.table.lower(), other.table.lower()} - {""}
            return one.name.lower() == other.name.lower() and len(tables) < 2
        return self.text(one) == self.text(other)

    def count(self, query: str) -> int | None:
        """Count a query's rows if the database is a file. A server gets no further work."""
        if query not in self._counts:
            self._counts[query] = None
            with contextlib.suppress(Exception):
                require(self.route.home and self.route.home.place.file)
                counting = f"SELECT count(*) FROM ({query})"
                found = self.queries.run_at(self.route, counting, COUNT_SECONDS)
                self._counts[query] = int(found.to_numpy()[0, 0])
        # A group has rows, unless its key did not survive the way into the query.
        require(self._counts[query] != 0 or not self._by)
        return self._counts[query]

    def steps(self, at: Positions) -> list[str]:
        steps = [self.tables[0], *(f"joined with {name}" for name in self.tables[1:])]
        steps += [self._where.name] if self._where else []
        if self._by and is_single(at):
            pairs = zip(self._names, self._labels(at)[1][0], strict=True)
            steps.append(" and ".join(f"{name} is {spoken(value)}" for name, value in pairs))
        elif self._by:
            return [*steps, f"grouped by {listed(self._names)}"]
        if self.is_grouped and (count := self.count(self.showing(at))) is not None:
            steps[-1] += f": {counted(count, 'row')}"
        return steps


def _alias(source: Any) -> Any:
    return (source.args["alias"].this if source.alias else source.this).copy()


def _equal(key: Any, value: Any) -> Any:
    """Return the condition that a key has a value, if SQL can spell that value exactly."""
    key = key.copy() if isinstance(key, exp.Column | exp.Func) else exp.paren(key)
    if pd.isna(value):
        return key.is_(exp.null())
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, datetime.date) and not getattr(value, "tzinfo", None):
        value = str(value).removesuffix(" 00:00:00")
    if not isinstance(value, str | int):
        raise Lost
    return key.eq(exp.convert(value))
