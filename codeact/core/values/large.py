"""Turns the rows of a large frame, which the host holds in pandas, into the shapes of `wire`."""

import datetime
import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

from pydantic import TypeAdapter

from codeact.core import paths
from codeact.core.values.wire import Frame, Mapping, Tagged, Value, Whole, WireColumn

MAX_ROWS = 200
"""How many rows are shown, and how many a saved run keeps of a large frame."""
_MAX_FIRST_CELLS = 20_000


def large_frames(value: Value) -> Iterator[tuple[Frame, Whole]]:
    """Yield the large frames inside a value, in the order in which the sandbox packs them."""
    match value:
        case list():
            for item in value:
                yield from large_frames(item)
        case Mapping():
            yield from large_frames([item for _, item in value.items])
        case Frame(whole=Whole() as whole):
            yield value, whole


def digests(value: Value) -> list[str]:
    """Return the hash of each large frame, which also covers the rows that are not shown."""
    return [whole.digest for _, whole in large_frames(value)]


def shed(value: Value) -> Value:
    """Return a value as a run saves it: a large frame keeps its first rows, size and digest."""

    def light(frame: Frame, whole: Whole) -> Frame:
        return frame.model_copy(update={"whole": Whole(rows=whole.rows, digest=whole.digest)})

    return _map_large_frames(value, light)


def widened(value: Value, rows: int | None) -> Value:
    """Return a value with this many rows of each large frame, or with all if `rows` is None."""

    def wide(frame: Frame, whole: Whole) -> Frame:
        picked = rows_of(frame, whole.data().iloc[:rows])
        return picked.model_copy(update={"whole": None if picked.rows == whole.rows else whole})

    return _map_large_frames(value, wide)


def sampled(value: Value) -> Value:
    """Return a value with a few rows of each large frame: a gap and a value for each column."""

    def few(frame: Frame, whole: Whole) -> Frame:
        data = whole.data()
        gaps = [column.isna().to_numpy() for column in _columns(data) if len(data)]
        rows = {int(row) for gap in gaps for row in (gap.argmin(), gap.argmax())}
        return rows_of(frame, data.iloc[sorted({*rows, *range(min(3, len(data)))})[:MAX_ROWS]])

    return _map_large_frames(value, few)


def _map_large_frames(value: Value, change: Callable[[Frame, Whole], Frame]) -> Value:
    if not any(large_frames(value)):
        return value
    match value:
        case list():
            return [_map_large_frames(item, change) for item in value]
        case Mapping():
            items = [(key, _map_large_frames(item, change)) for key, item in value.items]
            return value.model_copy(update={"items": items})
        case Frame(whole=Whole(is_held=True) as whole):
            return change(value, whole)
    return value


def first_rows(frame: Frame, data: Any, room: int) -> Frame:
    """Return the frame with as many first rows of `data` as fit in about `room` characters."""
    first = data.iloc[: min(MAX_ROWS, _MAX_FIRST_CELLS // (len(frame.columns) + 1) + 1)]
    columns = [column.array for column in columns_of(first)]
    sizes = (sum(len(str(cell)) + 4 for cell in row) for row in zip(*columns, strict=True))
    fitting = itertools.takewhile(lambda size: size <= room, itertools.accumulate(sizes))
    return rows_of(frame, first.iloc[: len([*fitting])], with_categories=True)


def rows_of(frame: Frame, data: Any, with_categories: bool = False) -> Frame:
    """Return the frame's description, filled with the rows in `data`."""
    columns = []
    for column, cells in zip([*frame.index, *frame.columns], columns_of(data), strict=True):
        update: dict[str, Any] = {"values": to_cells(cells)}
        if with_categories and column.categories and cells.dtype == "category":
            used = to_cells(cells.array.remove_unused_categories().categories)
            update["categories"] = WireColumn(name=None, dtype=column.categories.dtype, values=used)
        columns.append(column.model_copy(update=update))
    index, columns = columns[: len(frame.index)], columns[len(frame.index) :]
    return frame.model_copy(update={"index": index, "columns": columns, "whole": None})


def columns_of(data: Any) -> list[Any]:
    """Return the index levels of a pandas object, and then its columns."""
    return [*levels_of(data.index), *_columns(data)]


def levels_of(index: Any) -> list[Any]:
    """Return the levels of an index, with their names."""
    # The names are removed first, since pandas takes a number for a name before a position.
    unnamed = index.set_names([None] * index.nlevels)
    return [unnamed.get_level_values(at).set_names([name]) for at, name in enumerate(index.names)]


def _columns(data: Any) -> list[Any]:
    return [data] if data.ndim == 1 else [column for _, column in data.items()]


def to_cells(cells: Any) -> list[Value]:
    """Return the items of a Series or an Index as values."""
    import numpy as np
    import pandas as pd

    dtype = cells.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biu":
        return [*cells.tolist()]
    if isinstance(dtype, pd.CategoricalDtype):
        used = cells.array.remove_unused_categories()
        codes, distinct = used.codes, used.categories.array
        labels = [*map(_cell, distinct), None]
    elif dtype.kind in "mM" or isinstance(dtype, pd.StringDtype | pd.PeriodDtype):
        codes, distinct = cells.array.factorize()
        labels = [*map(_cell, distinct), None]
    else:
        return [*map(_cell, cells.tolist() if dtype == "float64" else cells.array)]
    return [labels[code] for code in codes.tolist()]


def _cell(cell: Any) -> Value:
    """Encode one cell. Common types take a short cut, and the sandbox's encoder does the rest."""
    if isinstance(cell, float) and not math.isinf(cell):
        return None if math.isnan(cell) else float(cell)
    if cell is None or type(cell) in (str, int, bool):
        plain: Value = cell
        return plain
    if isinstance(cell, datetime.datetime) and cell == cell:  # NaT is unequal to itself.
        # pandas 2 takes its zones from pytz.
        zone = getattr(cell.tzinfo, "key", None) or getattr(cell.tzinfo, "zone", None)
        return Tagged("datetime", cell.isoformat(), zone)
    (encoded,) = paths.sandbox_module("results").encode_cells([cell])
    value = value_adapter().validate_python(encoded)
    return None if isinstance(value, Tagged) and value.kind == "missing" else value


@functools.cache
def value_adapter() -> TypeAdapter[Value]:
    return TypeAdapter(Value)
