"""The rows of a large frame, which the host holds as a pandas object, in the form of the others."""

import datetime
import decimal
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

from codeact.core.values.wire import Column, Frame, Group, Interval, Mapping, Tagged, Value, Whole

MAX_ROWS = 200
"""That are shown, and that a saved run keeps of a large frame."""
_MAX_FIRST_CELLS = 20_000


def large_frames(value: Value) -> Iterator[tuple[Frame, Whole]]:
    """In the order in which they are packed."""
    match value:
        case list():
            for item in value:
                yield from large_frames(item)
        case Mapping():
            yield from large_frames([item for _, item in value.items])
        case Frame(whole=Whole() as whole):
            yield value, whole


def digests(value: Value) -> list[str]:
    """They stand for what the first rows of its large frames leave out."""
    return [whole.digest for _, whole in large_frames(value)]


def shed(value: Value) -> Value:
    """As a saved run has it: of a large frame, only the first rows, the size and the digest."""

    def light(frame: Frame, whole: Whole) -> Frame:
        return frame.model_copy(update={"whole": Whole(rows=whole.rows, digest=whole.digest)})

    return _changed(value, light)


def widened(value: Value, rows: int | None) -> Value:
    """With so many rows of each large frame, or all."""

    def wide(frame: Frame, whole: Whole) -> Frame:
        picked = rows_of(frame, whole.data().iloc[:rows])
        return picked.model_copy(update={"whole": None if picked.rows == whole.rows else whole})

    return _changed(value, wide)


def sampled(value: Value) -> Value:
    """Of each large frame, a few rows in which a column has gaps, or values, if it has any."""

    def few(frame: Frame, whole: Whole) -> Frame:
        data = whole.data()
        gaps = [column.isna().to_numpy() for column in _columns(data) if len(data)]
        rows = {int(row) for gap in gaps for row in (gap.argmin(), gap.argmax())}
        return rows_of(frame, data.iloc[sorted({*rows, *range(min(3, len(data)))})[:MAX_ROWS]])

    return _changed(value, few)


def _changed(value: Value, change: Callable[[Frame, Whole], Frame]) -> Value:
    if not any(large_frames(value)):
        return value
    match value:
        case list():
            return [_changed(item, change) for item in value]
        case Mapping():
            items = [(key, _changed(item, change)) for key, item in value.items]
            return value.model_copy(update={"items": items})
        case Frame(whole=Whole(is_held=True) as whole):
            return change(value, whole)
    return value


def first_rows(frame: Frame, data: Any, room: int) -> Frame:
    """As many as fit in about `room` characters."""
    first = data.iloc[: min(MAX_ROWS, _MAX_FIRST_CELLS // (len(frame.columns) + 1) + 1)]
    columns = [column.array for column in columns_of(first)]
    sizes = (sum(len(str(cell)) + 4 for cell in row) for row in zip(*columns, strict=True))
    fitting = itertools.takewhile(lambda size: size <= room, itertools.accumulate(sizes))
    return rows_of(frame, first.iloc[: len([*fitting])], with_categories=True)


def rows_of(frame: Frame, data: Any, with_categories: bool = False) -> Frame:
    """`data` are some of its rows."""
    columns = []
    for column, cells in zip([*frame.index, *frame.columns], columns_of(data), strict=True):
        update: dict[str, Any] = {"values": to_cells(cells)}
        if with_categories and column.categories and cells.dtype == "category":
            used = to_cells(cells.array.remove_unused_categories().categories)
            update["categories"] = Column(name=None, dtype=column.categories.dtype, values=used)
        columns.append(column.model_copy(update=update))
    index, columns = columns[: len(frame.index)], columns[len(frame.index) :]
    return frame.model_copy(update={"index": index, "columns": columns, "whole": None})


def columns_of(data: Any) -> list[Any]:
    """The levels of the index come first."""
    return [*levels_of(data.index), *_columns(data)]


def levels_of(index: Any) -> list[Any]:
    """pandas would take a number for a level's name before its place."""
    unnamed = index.set_names([None] * index.nlevels)
    return [unnamed.get_level_values(at).set_names([name]) for at, name in enumerate(index.names)]


def _columns(data: Any) -> list[Any]:
    return [data] if data.ndim == 1 else [column for _, column in data.items()]


def to_cells(cells: Any) -> list[Value]:
    """Those of a Series or an Index."""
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
    """As `sandbox/results.py` encodes it."""
    if isinstance(cell, float):
        if math.isfinite(cell):
            return float(cell)
        return None if math.isnan(cell) else Tagged("infinity", str(cell))
    if cell is None or type(cell) in (str, int, bool):
        plain: Value = cell
        return plain
    import numpy as np
    import pandas as pd

    match cell:
        case _ if cell is pd.NA or cell is pd.NaT:
            return None
        case np.floating():
            return _cell(float(str(cell)))
        case np.datetime64() | np.timedelta64():
            return _cell(pd.Series([cell]).iloc[0])
        case np.generic():
            return _cell(cell.item())
        case bytes():
            return Tagged("bytes", cell.hex())
        case datetime.datetime():
            return Tagged("datetime", cell.isoformat(), getattr(cell.tzinfo, "key", None))
        case datetime.date():
            return Tagged("date", cell.isoformat())
        case datetime.time():
            return Tagged("time", cell.isoformat())
        case datetime.timedelta():
            return Tagged("duration", str(pd.Timedelta(cell)))
        case pd.Period():
            return Tagged("period", str(cell), cell.freqstr)
        case pd.Interval():
            ends = _cell(cell.left), _cell(cell.right)
            return Interval(kind="interval", text=str(cell), ends=ends, closed=cell.closed)
        case decimal.Decimal():
            return Tagged("decimal", str(cell))
        case dict():
            return Mapping(kind="mapping", items=[(_cell(k), _cell(v)) for k, v in cell.items()])
        case set() | frozenset():
            return Group(kind="set", items=[*map(_cell, sorted(cell, key=str))])
        case tuple():
            return Group(kind="tuple", items=[*map(_cell, cell)])
    return [*map(_cell, cell)]
