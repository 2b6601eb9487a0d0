"""Numbers, names, days and tables as a reader wants them."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

from codeact.core.values import Value, to_columns, to_text
from codeact.core.values.formats import Shown, is_number
from codeact.render.document import blocks as b

MAX_CHARS = 200
MAX_PLACES = 6
MAX_ROWS = 30
MAX_COLUMNS = 16
PAGE_CHARS = 84
"""How many characters fit across a page, with the gaps between columns."""


def grids_of(value: Value, caption: b.Line = ()) -> list[b.Grid]:
    """Return a result as a report's table, with rounded numbers. Its caption names any cut."""
    every, rows = to_columns(value)
    if not rows:
        return []
    names, numeric, columns = [], [], []
    for at, (name, values) in enumerate([*every.items()][:MAX_COLUMNS]):
        values = values[:MAX_ROWS]
        is_label = not at or re.fullmatch(r"(?i)(.*[\W_])?(year|id)", name)
        names.append(name_in_words(name))
        numeric.append(at > 0 and {*map(type, values)} <= {int, float, Shown, type(None)})
        columns.append([*map(as_label, values)] if is_label else readable(values))
    cuts = [f"{MAX_ROWS} of {rows:,} rows"] if rows > MAX_ROWS else []
    if len(every) > MAX_COLUMNS:
        cuts.append(f"{MAX_COLUMNS} of {len(every):,} columns")
    if cuts:
        caption = [*caption, b.Words(f" Only the first {' and '.join(cuts)}.")]
    return _split_to_fit(b.Grid(names, numeric, [*zip(*columns, strict=True)], caption))


def _split_to_fit(grid: b.Grid) -> list[b.Grid]:
    """Return a table in parts that fit across a page, each with the first column."""
    # A name, and a long text, can break between words.
    widths = [
        3 + max([0, *map(len, name.split()), *(min(len(cell), 25) for cell in cells)])
        for name, *cells in zip(grid.names, *grid.rows, strict=True)
    ]
    parts = [[0]]
    for column in range(1, len(widths)):
        if parts[-1][1:] and sum(widths[at] for at in (*parts[-1], column)) > PAGE_CHARS:
            parts.append([0])
        parts[-1].append(column)
    return [
        b.Grid(
            [grid.names[at] for at in part],
            [grid.numeric[at] for at in part],
            [[row[at] for at in part] for row in grid.rows],
            grid.caption if part is parts[-1] else (),
        )
        for part in parts
    ]


def readable(values: Sequence[Any]) -> list[str]:
    """Return a column's texts, with thousands set apart and the same number of decimals.

    Rounding never makes a zero of a value, nor one value of them all.
    """
    numbers = [value for value in values if is_number(value)]
    kinds = {type(value) for value in values} - {type(None)}
    if numbers and len(kinds) > 1:  # Mixed values measure different things.
        return [readable([value])[0] for value in values]
    places = _places(numbers)
    return [_number(value, places) if is_number(value) else as_label(value) for value in values]


def as_label(value: Any) -> str:
    """Return a value's text with no formatting: a year has no thousands, a size is not rounded."""
    if isinstance(value, dict):
        text = ", ".join(f"{key}: {readable([item])[0]}" for key, item in value.items())
    elif isinstance(value, list):
        text = "; ".join(readable(value))
    elif type(value) is float:
        text = f"{value:.12g}"
    else:
        text = "–" if value is None else value if type(value) is str else to_text(value)
    return text if len(text) <= MAX_CHARS else text[:MAX_CHARS] + "…"


def name_in_words(column: str) -> str:
    return " ".join(column.replace("_", " ").split()) or column


def day_in_words(day: date) -> str:
    return f"{day.day} {day:%B} {day.year}"


def _places(numbers: Sequence[float]) -> int:
    largest = max(map(abs, numbers), default=0)
    places = 3 if largest < 1 else 2
    needed = next((n for n in range(places) if all(round(v, n) == v for v in numbers)), places)
    if needed == 0 or (needed == 1 and largest < 1000):  # 1,234.50 is often money.
        return needed
    places = max(needed, 2)
    while places < MAX_PLACES and len({round(v, places) for v in numbers}) == 1:
        if len({round(v, MAX_PLACES) for v in numbers}) == 1:
            break
        places += 1
    return places


def _number(value: float, places: int) -> str:
    if type(value) is int:
        return f"{value:,}"
    is_lost = value and abs(value) < 10 ** (1 - places) and round(value, places) != value
    return f"{value:.3g}" if is_lost or abs(value) >= 1e16 else f"{value + 0:,.{places}f}"
