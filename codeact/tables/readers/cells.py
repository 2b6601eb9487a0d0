"""Cells that have a type of their own, in workbooks and JSON, written out as a grid's text."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, time, timedelta
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from codeact.tables import limits
from codeact.tables.columns.numbers import CURRENCY, EXACT_DIGITS
from codeact.tables.grid import TEXT, Grid, Merge

_BATCH_CELLS = 200_000


class Look(NamedTuple):
    """What a number format says of its cell's meaning."""

    currency: str = ""
    digits: int = 0
    """The length to which a code is padded with zeros."""
    percent: bool = False


class Shown(NamedTuple):
    number: float
    look: Look


@dataclass(frozen=True)
class Sheet:
    name: str
    grid: Grid
    hidden: bool = False


def look_of(number_format: str) -> Look | None:
    first = re.sub(r"[_*].", "", number_format.split(";")[0])
    if padded := re.fullmatch(r"0{2,}", re.sub(r"\\?[- ]", "", first)):
        return Look(digits=len(padded[0]))
    bare = re.sub(r'"[^"]*"|\\.|\[[^\]]*\]', "", first)
    if "%" in bare:
        return Look(percent=True)
    # [$€-407] is a currency, and [$-407] only a language.
    literal = re.sub(r"\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]", r"\1", first)
    currency = re.search("[0#]", bare) and re.search(CURRENCY, literal)
    return Look(currency=currency[0]) if currency else None


def grid_of(
    rows: Iterable[Sequence[object]],
    label: str,
    line_word: str,
    merges: Sequence[Merge] = (),
) -> Grid:
    """The rows are of one length."""
    chunks: list[list[pa.Array]] = []
    stored: list[list[np.ndarray]] = []
    percents: set[int] = set()
    count = 0
    for batch in _batches(rows):
        count += len(batch)
        for at, cells in enumerate(zip(*batch, strict=True)):
            if at == len(chunks):
                chunks.append([])
                stored.append([])
            texts, numbers = zip(*map(_written, cells), strict=True)
            if max(map(len, texts)) > limits.CELL_BYTES:
                raise limits.too_long(label)
            chunks[at].append(_texts(texts))
            stored[at].append(np.array(numbers, bool))
            if Shown in set(map(type, cells)) and any(
                isinstance(cell, Shown) and cell.look.percent for cell in cells
            ):
                percents.add(at)
    flags = map(np.concatenate, stored)
    return Grid(
        [pa.chunked_array(column, TEXT) for column in chunks],
        np.arange(1, count + 1),
        line_word,
        is_sheet=line_word == "row",
        stored={at: cells for at, cells in enumerate(flags) if cells.any()},
        merges=merges,
        percents=frozenset(percents),
    )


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
    except UnicodeError:  # JSON can spell half of an emoji
        return pa.array([text.encode(errors="backslashreplace") for text in texts], TEXT)


def _written(cell: object) -> tuple[str, bool]:
    """The text, and whether it is a stored number."""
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
    if isinstance(cell, Shown):
        text, _ = _written(float(cell.number))
        if text.isdigit() and len(text) < cell.look.digits:
            return text.zfill(cell.look.digits), False
        return f"{cell.look.currency} {text}".lstrip(), True
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(abs(cell).total_seconds()), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}", False
    if isinstance(cell, date | time):
        return str(cell).removesuffix(" 00:00:00"), False
    raise TypeError(f"a cell holds a {type(cell).__name__}")
