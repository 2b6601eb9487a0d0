"""Where a figure is from: its steps, its rows and its cell."""

from collections.abc import Sequence

from codeact.apps.web.views.blocks import Json
from codeact.core.trails import TableRows, Trail


def trail_view(trail: Trail, path: Sequence[int]) -> Json:
    """Return a trail. `path` leads to it among a place's trails, and on through their parts."""
    return {
        "path": [*path],
        "figure": trail.figure,
        "labels": [*trail.labels],
        "steps": [*trail.steps],
        "parts": [trail_view(part, [*path, at]) for at, part in enumerate(trail.parts)],
        "rows": [*map(_rows_view, trail.rows)],
    }


def _rows_view(rows: TableRows) -> Json:
    return {
        "table": rows.table.name,
        "used": [*rows.columns],
        "count": rows.count,
        "query": rows.query,
    }
