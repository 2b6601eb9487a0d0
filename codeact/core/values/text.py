"""Writes a result as text for a person."""

import itertools
import re
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len

from codeact.core.text import counted
from codeact.core.values.convert import first_json, flatten, joined, named_columns
from codeact.core.values.formats import Shown
from codeact.core.values.large import MAX_ROWS
from codeact.core.values.wire import Frame, Value

MAX_CHARS = 50_000
MAX_INLINE_CHARS = 2000
MAX_PADDING = 80


def to_text(value: Value) -> str:
    text = _block(first_json(value))
    if len(text) <= MAX_CHARS:
        return text
    whole_words = re.sub(r"\S{1,100}\Z", "", text[:MAX_CHARS])  # Half a number would mislead.
    return f"{whole_words}\n… and more (the answer's value has it all)"


@dataclass(frozen=True)
class Rows:
    names: list[str]
    numeric: list[bool]
    cells: list[list[str]]
    more: int
    """How many rows are left out."""


def to_rows(value: Value) -> Rows | None:
    """Return a frame or a labelled Series as text cells, for a page to show as a table."""
    if not isinstance(value, Frame) or len(columns := named_columns(value)) < 2:
        return None
    shown = [_aligned(values[:MAX_ROWS]) for values in columns.values()]
    cells = [list(row) for row in zip(*shown, strict=False)]
    more = value.rows - len(cells)
    return Rows([*columns], [*map(_is_numeric, columns.values())], cells, more)


def _aligned(values: list[Any]) -> list[str]:
    """Return a column as text, with the same number of decimals in each fraction."""
    texts = [*map(_inline, values)]
    fractions = [text for text, value in zip(texts, values, strict=True) if type(value) is float]
    if not fractions or any("e" in text for text in fractions):
        return texts
    places = max(len(text.partition(".")[2]) for text in fractions)
    return [
        f"{v:.{places}f}" if type(v) is float else t for t, v in zip(texts, values, strict=True)
    ]


def _is_numeric(values: list[Any]) -> bool:
    return all(type(value) in (int, float, Shown) for value in values if value is not None)


def leaves(value: Value, limit: int) -> list[str]:
    """Return the first `limit` single values inside a value, each as `to_text` shows it."""
    return [*map(_inline, itertools.islice(flatten(first_json(value)), limit))]


def _block(value: Any) -> str:
    if not isinstance(value, list | dict):
        return _inline(value)
    rows = getattr(value, "rows", len(value))
    if not value:
        too_long = f"Too long to show: the answer's value has {counted(rows, 'row')}."
        return too_long if rows else "Nothing: the result is empty."
    if isinstance(value, dict):
        text = joined("\n", (_entry(*item) for item in list(value.items())[:MAX_ROWS]), MAX_CHARS)
    elif all(isinstance(row, dict) and row and row.keys() == value[0].keys() for row in value):
        text = _table(value[:MAX_ROWS])
    else:
        items = [_block(item) for item in value[:MAX_ROWS]]
        simple = len(items) <= 12 and not any("," in item or "\n" in item for item in items)
        text = (", " if simple else "\n").join(items)
    if more := rows - min(len(value), MAX_ROWS):
        text += f"\n… and {more} more (the answer's value has them all)"
    return text


def _entry(key: str, value: Any) -> str:
    text = _block(value)
    if "\n" in text or isinstance(value, dict):
        return f"{key}:\n  " + text.replace("\n", "\n  ")
    return f"{key}: {text}"


def _inline(value: Any) -> str:
    match value:
        case None:
            return "(missing)"
        case bool():
            return "Yes" if value else "No"
        case float() if abs(value) < 1:
            return f"{value:.6g}"
        case float() if abs(value) >= 1e15:  # Its last digits would be noise.
            return f"{value:.15g}"
        case float():
            return f"{value:.4f}".rstrip("0").rstrip(".")
        case list():
            return joined(", ", map(_inline, value), MAX_INLINE_CHARS)
        case dict():
            return joined(", ", (f"{k}: {_inline(v)}" for k, v in value.items()), MAX_INLINE_CHARS)
    return re.sub(r"^(\d{4}-\d\d-\d\d)T(?=\d\d:\d\d:\d\d)", r"\1 ", str(value))


def _table(records: list[dict[str, Any]]) -> str:
    columns = []
    for name in records[0]:
        values = [record[name] for record in records]
        cells = [name, *(text.replace("\n", " ") for text in _aligned(values))]
        width = min(max(map(cell_len, cells)), MAX_PADDING)
        numeric = _is_numeric(values)
        padded = [(" " * (width - cell_len(cell)), cell) for cell in cells]
        columns.append([pad + cell if numeric else cell + pad for pad, cell in padded])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))
