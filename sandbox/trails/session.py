"""Runs a conversation's cells with their trails, and answers the host's questions about them."""

import ast
import builtins
import contextlib
import io
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from findings import text
from kept_tables import KeptTables
from queries import Queries
from undo import Snapshot

from trails import figures
from trails.expressions import Helper
from trails.formulas import formula, packed
from trails.nodes import Found, Node, Positions, full_story
from trails.rules.plain import unformatted
from trails.scope import Progress, Shown
from trails.sql import traced_query
from trails.statements import Interpreter
from trails.traced import TYPED, Traced, frames, table_shadow

MAX_MARKS = 500
MAX_PARTS = 12
MAX_DEPTH = 3
MAX_STEPS = 40
MAX_STEP_CHARS = 1000


class _Ended(BaseException):
    pass


class Session:
    def __init__(
        self, tables: Mapping[str, Any], known: Mapping[str, Any], names: Mapping[str, Any]
    ) -> None:
        """`known` has the host's facts about each table. `names` are the cells' functions."""
        self._known = {
            name: facts | {"as_read": tables[name]}
            for name, facts in known.items()
            if name in tables
        }
        self._progress = Progress()
        self._scope = Interpreter(
            {"__name__": "__cell__", "__builtins__": builtins, "pd": pd, "np": np}, self._progress
        )
        self._tables = {name: self._as_read(name, KeptTables.copy(t)) for name, t in tables.items()}
        self._kept = KeptTables(self._tables, self._scope.values)
        for name, function in names.items():
            self._scope.bind(name, Traced(function, TYPED))
        self._scope.values.update(
            df=next(iter(self._tables.values())),
            print=Helper(self._print),
            display=Helper(self._print),
            keep_table=Helper(self._keep_table),
            table_as_read=Helper(self._table_as_read),
        )
        self._queries = Queries(self._tables, names)
        if "sql" not in names or not all(isinstance(t, pd.DataFrame) for t in tables.values()):
            self._scope.values["sql"] = Helper(self._sql)  # Otherwise it is the user's own tool.
        self._list_tables()
        self.shown: list[Shown] = []
        self._candidates: dict[int, Any] = {}

    def run(self, code: str, keeps: str | None = None) -> bool:
        """Run a cell, and return whether it succeeded. `keeps` is given if it ends a question."""
        scope, shown, output = self._scope, Shown(), io.StringIO()
        self.shown.append(shown)
        self._progress.shown, self._progress.caller = shown, scope.values
        scope.values.update(final_answer=Helper(self._answer), cannot_answer=Helper(self._answer))
        snapshot = Snapshot(scope.values, self._kept)
        try:
            with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
                self._execute(code)
        except _Ended:
            pass
        except (Exception, SystemExit):
            snapshot.restore(code)
            frames.doubt()
            self.shown[-1] = Shown()
        shown.printed.append(Traced(output.getvalue()))
        if keeps:
            scope.values["df"] = self._kept.end_question(keeps, scope.values.get("df"))
            frames.doubt()
            self._list_tables()
        return self.shown[-1] is shown

    def _execute(self, code: str) -> None:
        lines = (
            "" if line.startswith(("%matplotlib", "%pip")) else line for line in code.split("\n")
        )
        body = ast.parse("\n".join(lines)).body
        last = body.pop() if body and isinstance(body[-1], ast.Expr) else None
        self._scope.execute(body)
        if (
            isinstance(last, ast.Expr)
            and (value := self._scope.evaluate(last.value)).value is not None
        ):
            self._print(value)

    def _as_read(self, name: str, table: Any) -> Any:
        if isinstance(table, pd.DataFrame) and (facts := self._known.get(name)):
            frames.keep(table, table_shadow(name, facts["label"], table.columns, len(table)))
        return table

    def _list_tables(self) -> None:
        self._scope.bind("tables", Traced(self._tables, TYPED))

    def _print(self, *parts: Traced, **options: Traced) -> None:
        if "file" in options and options["file"].value not in (sys.stdout, sys.stderr):
            print(*(part.value for part in parts), **{n: one.value for n, one in options.items()})
        else:
            self._progress.shown.printed += map(_as_shown, parts)

    def _answer(self, *parts: Traced, **named: Traced) -> None:
        first = [named.pop("value")] if "value" in named else []
        self._progress.shown.answer = [*map(_as_shown, [*first, *parts, *named.values()])]
        raise _Ended

    def _sql(self, query: Traced) -> Traced:
        return traced_query(self._queries, query, self._progress.caller, self._known)

    def _keep_table(self, name: Traced, table: Traced) -> None:
        self._kept.keep_table(name.value, table.value)
        self._list_tables()

    def _table_as_read(self, name: Traced) -> Traced:
        full_name = self._kept.full_name(name.value)
        return Traced(self._as_read(full_name, self._kept.table_as_read(full_name)))

    def trails(self, wanted: dict[str, Any], has_formula: bool) -> list[dict[str, Any]]:
        """Return the trails of one thing that the host has asked for."""
        shown, found = self.shown[wanted["cell"]], []
        if wanted["kind"] == "marks":
            marks = shown.marks[:MAX_MARKS]
            found = [figures.Candidate(m.value.value, m.value.node, 0, m.labels) for m in marks]
        elif wanted["kind"] == "cell":
            one = figures.cell_of(shown.answer[0], wanted["row"], wanted["column"])
            found = [one] if figures.is_in_row(shown.answer[0], wanted) else []
        elif match := figures.find(shown, wanted, self._candidates):
            rivals = (
                figures.find(self.shown[at], wanted, self._candidates) for at in wanted["rivals"]
            )
            found = [match] if figures.is_beyond_doubt(match, rivals, wanted["labels"]) else []
        trails = []
        for one in found:
            with contextlib.suppress(Exception):
                trail = _trail(one.node, one.at, 0)
                trail |= {"figure": text(one.value), "labels": one.labels[:4]}
                trails.append(trail)
                if has_formula and np.isfinite(number := float(one.value)):
                    trail["number"] = number
                    trail["formula"] = formula(one.node, one.at)
        return trails


def _as_shown(value: Traced) -> Traced:
    return figures.frozen(unformatted(value))


def _trail(node: Node, at: Positions, depth: int) -> dict[str, Any]:
    found = Found()
    node.collect(at, found)
    story = full_story(node, at)
    reached = [table for table, flags in found.items() if flags.any()] or [*found]
    if not (reached or found.queries) or len(story.steps) > MAX_STEPS:
        raise ValueError("the figure comes from no table, or by too long a way")
    rows: list[dict[str, Any]] = [
        {"table": name, "flags": packed(np.packbits(found[name]))} for name in reached
    ]
    for query, ((first, *joined), count) in found.queries.items():
        rows.append({"table": first, "joined": joined, "query": query, "count": count})
    for entry in rows:
        own = (entry["table"], *entry.get("joined", ()))
        entry["columns"] = [name for table, name in found.columns if name and table in own]
    parts = story.parts[:MAX_PARTS] if depth < MAX_DEPTH else ()
    return {
        "steps": [step[:MAX_STEP_CHARS] for step in story.steps],
        "rows": rows,
        "parts": [_trail(*part, depth + 1) for part in parts],
    }
