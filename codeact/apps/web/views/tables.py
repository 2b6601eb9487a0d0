"""Tables: their columns and doubts, pages of their rows, and their sheets as they lie."""

import math
from collections.abc import Sequence
from datetime import datetime, time
from typing import Any

import numpy as np
import pyarrow as pa

from codeact.agent.workspace import column_types
from codeact.apps.web.problems import for_the_page
from codeact.apps.web.views.blocks import Json
from codeact.apps.web.ways import choice_labels, doubts_like, ways_to_settle
from codeact.core.table.record import Table
from codeact.core.text import counted
from codeact.core.trails import has_lines
from codeact.render.document.wording import readable
from codeact.tables.browse import Positions
from codeact.workflows.report.starters import starter_questions

MAX_COLUMNS = 250
"""How many of a table's columns a grid shows."""
MAX_CELL_CHARS = 500
MAX_PLACES = 6


def data_view(tables: Sequence[Table]) -> Json:
    views = [table_view(table, tables) for table in tables]
    return {"tables": views, "starters": starter_questions(tables)}


def table_view(table: Table, tables: Sequence[Table] = ()) -> Json:
    origin = table.origin
    lines = table.origins[0].lines
    return {
        "name": table.name,
        "label": origin.label,
        "rows": table.rows,
        "width": table.data.num_columns,
        "columns": columns_view(table, shown_columns(table)),
        "isTotals": table.totals_of is not None,
        "isPartial": not table.parts and table.rows > len(table.data),
        "lineWord": lines.word if lines and has_lines(table) else None,
        "members": [one.label for one in origin.stacked],
        "files": [one.label for one in table.origins if one.file],
        "notes": [
            {
                "index": index,
                "text": for_the_page(note.fact),
                "isDoubt": note.doubt,
                "choices": choice_labels(note, table)
                or [way.label for way in ways_to_settle(note, table, tables)],
                "isGuessed": bool(note.choices),
                "isRepeat": (alike := doubts_like(note, table))[0] is not note,
                "alsoIn": sum(len(other.columns) for other in alike if other is not note),
            }
            for index, note in enumerate(table.notes)
        ],
    }


def shown_columns(table: Table, used: Sequence[str] = ()) -> list[str]:
    """Return the columns that a grid shows, in their order. The used ones are never left out."""
    names = table.data.column_names
    return [name for at, name in enumerate(names) if at < MAX_COLUMNS or name in used]


def columns_view(table: Table, names: Sequence[str]) -> list[Json]:
    types, first_rows = column_types(table), table.data.slice(0, 50)
    views = []
    for name in names:
        texts = cell_texts(first_rows[name], _places(table, name))
        longest = max((len(text or "") for text in texts), default=0)
        view = {"name": name, "type": types[name], "chars": longest}
        views.append(view | {"summary": _summary(table, name), "unit": table.units.get(name, "")})
    return views


def page_view(
    table: Table, names: Sequence[str], positions: Positions, data: pa.Table
) -> list[Json]:
    columns = [cell_texts(data[name], _places(table, name)) for name in names]
    rows = zip(_places_of(table, positions), zip(*columns, strict=True), strict=True)
    return [{"member": member, "line": line, "cells": cells} for (member, line), cells in rows]


def _places_of(table: Table, positions: Positions) -> list[tuple[int, int]]:
    """Return each row's member of a stack and its line there, or else its place in the table."""
    members, lines = np.zeros(len(positions), int), positions + 1
    if has_lines(table):
        start = 0
        for at, origin in enumerate(table.origins):
            if origin.lines:
                is_here = (positions >= start) & (positions < start + len(origin.lines))
                members[is_here], lines[is_here] = at, origin.lines.at(positions[is_here] - start)
                start += len(origin.lines)
    return [*zip(members.tolist(), lines.tolist(), strict=True)]


def _summary(table: Table, name: str) -> str:
    facts = table.facts(name)
    if facts.ends:
        ends = [end.date() if isinstance(end, datetime) else end for end in facts.ends]
        is_fraction = all(isinstance(end, float) and math.isfinite(end) for end in ends)
        said = " to ".join(dict.fromkeys(readable(ends) if is_fraction else map(str, ends)))
    elif facts.distinct:
        said = f"{facts.rough} {counted(facts.distinct, 'value')}".strip()
    else:
        return "empty" if facts.missing else ""
    return f"{said}, {facts.missing:,} empty" if facts.missing else said


def _places(table: Table, name: str) -> int | None:
    """Return how many decimals line a sample of a column up, or None if they need many."""
    column = table.data[name]
    if not pa.types.is_floating(column.type):
        return None
    starts = range(0, len(column), len(column) // 8 + 1)
    values = np.concatenate([[], *(column.slice(at, 50).drop_null().to_numpy() for at in starts)])
    fitting = (n for n in range(MAX_PLACES) if np.array_equal(values.round(n), values, True))
    return next(fitting, None)


def cell_texts(column: pa.ChunkedArray, places: int | None) -> list[str | None]:
    values = column.to_pylist()
    if pa.types.is_timestamp(column.type) and all(v is None or v.time() == time() for v in values):
        values = [value and value.date() for value in values]
    return [_text(value, places) for value in values]


def _text(value: Any, places: int | None) -> str | None:
    """Return a cell as text. A number is never rounded, since these rows are the evidence."""
    if value is None:
        return None
    if isinstance(value, float) and math.isfinite(value):
        is_exact = places is not None and round(value, places) == value and abs(value) < 1e15
        return f"{value:.{places}f}" if is_exact else f"{value:.15g}"
    text = str(value)
    return text if len(text) <= MAX_CELL_CHARS else text[:MAX_CELL_CHARS] + "…"
