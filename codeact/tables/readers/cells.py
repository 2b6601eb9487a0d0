"""Turns the typed cells of workbooks and JSON into a grid of text."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from codeact.core.table.facts import TEXT
from codeact.tables import limits
from codeact.tables.columns.numbers import EXACT_DIGITS
from codeact.tables.grid import Grid, Mask, Merge
from codeact.tables.readers.formats import PERCENT, NumberFormat

_BATCH_CELLS = 20_000
_RAISED = str.maketrans("0123456789()abcdeprE", "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾ᵃᵇᶜᵈᵉᵖʳᴱ")


class Formatted(NamedTuple):
    """A number, with a format that says something about its meaning."""

    number: float
    look: NumberFormat


Choose = Callable[[dict[str, bool]], list[str]]
"""Given whether each of a workbook's sheets is hidden, it returns the names of those to read."""
STRAY_CELLS = "Clear the stray cells, or choose another --sheet."


def grid_of(
    rows: Iterable[Sequence[object]],
    file: limits.Packed,
    line_word: str,
    merges: Sequence[Merge] = (),
    hidden_lines: Mapping[int, bool] | None = None,
) -> Grid:
    """Return the grid for rows that all have one length."""
    chunks: dict[int, list[pa.Array]] = defaultdict(list)
    stored: dict[int, list[Mask]] = defaultdict(list)
    remarks: dict[int, str] = {}
    percents: dict[int, list[int]] = defaultdict(list)
    count = 0
    for batch in _batches(rows):
        for at, cells in enumerate(zip(*batch, strict=True)):
            texts, numbers = _cell_texts(cells)
            if max(map(len, texts)) > limits.CELL_BYTES:
                raise limits.too_long(file.label)
            file.add_text(sum(map(len, texts)))
            chunks[at].append(_texts(texts))
            stored[at].append(np.array(numbers, bool))
            if Formatted in set(map(type, cells)):
                lines = enumerate(cells, count + 1)
                shown = {n: cell.look.remark for n, cell in lines if isinstance(cell, Formatted)}
                if remark := max(shown.values()):
                    remarks[at] = remark
                percents[at] += (line for line in shown if shown[line] == PERCENT)
        count += len(batch)
    return Grid(
        [pa.chunked_array(column, TEXT) for column in chunks.values()],
        np.arange(1, count + 1),
        line_word,
        is_sheet=line_word == "row",
        stored={at: flags for at in stored if (flags := np.concatenate(stored[at])).any()},
        merges=merges,
        remarks=remarks,
        percent_lines={at: np.array(lines) for at, lines in percents.items() if lines},
        hidden_lines=hidden_lines or {},
    )


def raised(text: str) -> str:
    """Return a footnote's sign in raised characters, so that it cannot pass for a digit."""
    return text.translate(_RAISED)


def _batches(rows: Iterable[Sequence[object]]) -> Iterable[list[Sequence[object]]]:
    batch = []
    for row in rows:
        batch.append(row)
        if len(batch) * len(row) >= _BATCH_CELLS and len(batch) >= 200:
            yield batch
            batch = []
    if batch:
        yield batch


def _texts(texts: Sequence[str]) -> pa.Array:
    try:
        return pa.array(texts, TEXT)
    except UnicodeError:  # JSON can spell half of an emoji.
        return pa.array([text.encode(errors="backslashreplace") for text in texts], TEXT)


def _cell_texts(cells: Sequence[Any]) -> tuple[Sequence[str], Sequence[bool]]:
    if set(map(type, cells)) == {str}:
        return cells, [False] * len(cells)
    texts, numbers = [], []
    for text, is_number in map(_cell_text, cells):
        texts.append(text)
        numbers.append(is_number)
    return texts, numbers


def _cell_text(cell: object) -> tuple[str, bool]:
    """Return a cell's text, and whether the cell is a stored number."""
    if isinstance(cell, str):
        return cell, False
    if isinstance(cell, float):
        if math.isnan(cell):
            return "", False
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else repr(cell), True
    if cell is None:
        return "", False
    if isinstance(cell, bool):
        return str(cell).lower(), False
    if isinstance(cell, int):
        return str(cell), abs(cell) < 10**EXACT_DIGITS
    if isinstance(cell, Formatted):
        text, _ = _cell_text(float(-cell.number if cell.look.is_negated else cell.number))
        if text.isdigit() and len(text) < cell.look.digits:
            return text.zfill(cell.look.digits), False
        return f"{text} {cell.look.unit}".rstrip(), True
    if isinstance(cell, timedelta):
        seconds, part = divmod(round(abs(cell).total_seconds() * 1000), 1000)
        clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{part:03}"
        return ("-" if cell.days < 0 else "") + clock.removesuffix(".000"), False
    if isinstance(cell, time):
        return _cell_text(datetime.combine(date.min, cell) - datetime.min)
    return str(cell).removesuffix(" 00:00:00"), False
