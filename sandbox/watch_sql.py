"""Reports in SQL what the other watchers report in pandas: empty filters, joins and ties.

Each check asks the query's own engine, so that its rules for case and types hold. The checks share
a little time, and one that runs out of it, or fails, reports nothing.
"""

import contextlib
import functools
import re
import time
from collections.abc import Callable

import pandas as pd

SPARE_SECONDS = 5
"""A cell's checks may take this long, and twice as long as its queries took."""
_WORTH_A_LOOK = re.compile(r"(?i)\b(where|join|case|order\s+by|filter|if|count_if)\b")


class Watcher:
    def __init__(self) -> None:
        self.cell_seconds = 60.0
        """A cell's time limit. No check runs in the second half of it."""
        self.begin_cell()

    def begin_cell(self) -> None:
        self._began, self._allowed = time.monotonic(), float(SPARE_SECONDS)

    def check(
        self,
        query: str,
        syntax: str,
        result: pd.DataFrame,
        seconds: float,
        run: Callable[[str, float], pd.DataFrame],
    ) -> None:
        """Check a query that took `seconds`. `run` runs another on its engine, within a time."""
        self._allowed += 2 * seconds
        if _WORTH_A_LOOK.search(query) and self._left() > 0:
            with contextlib.suppress(Exception):  # A check must never fail the cell.
                _check(query, syntax, result, functools.partial(self._timed, run))

    def _left(self) -> float:
        return min(self._allowed, self._began + self.cell_seconds / 2 - time.monotonic())

    def _timed(self, run: Callable[[str, float], pd.DataFrame], query: str) -> pd.DataFrame:
        began, left = time.monotonic(), self._left()
        if left <= 0:
            raise TimeoutError
        try:
            return run(query, left)
        finally:
            self._allowed -= time.monotonic() - began


def _check(
    query: str, syntax: str, result: pd.DataFrame, probe: Callable[[str], pd.DataFrame]
) -> None:
    from sql_parsing import parse
    from sql_scope import Scope
    from sqlglot import exp
    from watch_sql_filters import check_filters
    from watch_sql_joins import check_joins
    from watch_sql_ties import check_tie

    (tree,) = parse(query, syntax)
    selects = [select for select in tree.find_all(exp.Select) if select.args.get("from_")]
    scopes = [Scope(select, syntax, probe) for select in selects]
    for check in (check_filters, check_tie, check_joins):
        for scope in scopes:
            with contextlib.suppress(Exception):
                check(scope, result if scope.select is tree else None)
