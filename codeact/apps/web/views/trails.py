"""Where a figure is from: its steps, its rows and its cell."""

import string
from collections.abc import Sequence

from codeact.apps.web.views.blocks import Json
from codeact.core.trails import TableRows, Trail

_LETTERS = string.ascii_uppercase


def trail_view(trail: Trail, path: Sequence[int]) -> Json:
    """Return a trail. `path` leads to it among a place's trails, and on through their parts."""
    steps = [*trail.steps]
    # A step spells its parts out whole. The page shows those apart, so letters stand for them.
    by_length = sorted(zip(trail.parts, _LETTERS, strict=False), key=lambda one: -len(one[0].text))
    for part, letter in by_length:
        spelled = f"{part.figure} ({part.text})".lstrip()
        steps = [step.replace(spelled, letter) for step in steps]
    return {
        "path": [*path],
        "figure": trail.figure,
        "labels": [*trail.labels],
        "steps": steps,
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
