"""Follows `sql(query)`. The rows of files are found, and a database's are shown by a query."""

import contextlib
from collections.abc import Mapping
from typing import Any

from queries import Queries

from trails.traced import Traced, frames


def traced_query(
    queries: Queries, query: Traced, variables: Mapping[str, Any], known: Mapping[str, Any]
) -> Traced:
    """Run a query, with its trail if that can be known. `known` describes each table."""
    route = queries.route(query.value, variables)
    with contextlib.suppress(Exception):
        from sql_parsing import parse  # sqlglot is slow to import.

        from trails.sql.databases import OnDatabase
        from trails.sql.files import OnFrames

        (tree,) = parse(query.value, route.syntax)
        if not query.is_lost:
            if route.home is None:
                return OnFrames(tree, queries, route, known).traced()
            return OnDatabase(tree, queries, route, known).traced(query.value)
    frames.doubt()
    return Traced(queries.run_at(route, query.value))
