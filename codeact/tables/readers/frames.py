"""Converts a DataFrame's labels and columns, with a note for each thing that must change."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from codeact.core.table.notes import Note
from codeact.core.table.periods import written
from codeact.core.text import listed, quoted
from codeact.core.values.large import levels_of


def named_columns(data: Any, notes: list[Note]) -> list[tuple[str, Any]]:
    """Return the columns of a Series or a DataFrame, after its index if that means something."""
    is_series = isinstance(data, pd.Series)
    given = [("value" if data.name is None else data.name, data)] if is_series else [*data.items()]
    columns = [(_name(name), cells) for name, cells in given]
    if odd := [name for name, _ in given if not isinstance(name, str)]:
        notes.append(Note(f"Column names are text: {odd[0]!r} is {quoted(_name(odd[0]))}."))
    if across := [] if is_series else [n for n in data.columns.names if n is not None]:
        notes.append(Note(f"The columns are named by {listed([quoted(str(n)) for n in across])}."))
    return [*_labels(data, dict(columns), notes), *columns]


def _name(name: object) -> str:
    if isinstance(name, tuple):
        return " ".join(filter(None, map(_name, name)))
    return str(name).removesuffix(" 00:00:00") if isinstance(name, datetime) else str(name)


def _labels(data: Any, columns: dict[str, Any], notes: list[Note]) -> Iterator[tuple[str, Any]]:
    index = data.index
    if index.name is None and pd.api.types.is_integer_dtype(index) and not index.hasnans:
        if index.equals(pd.RangeIndex(len(index))):
            return
        # A filter leaves row numbers too. A count by hour or by year has no others.
        are_counts = data.ndim == 1 and pd.api.types.is_numeric_dtype(data)
        if not (are_counts or 1900 <= index.min() <= index.max() <= 2100):
            advice = "To keep them as a column, give the index a name."
            notes.append(Note("The rows are numbered anew, from 0.", advice=advice))
            return
    for at, level in enumerate(levels_of(index)):
        unnamed = f"level_{at}" if index.nlevels > 1 else "index"
        name = unnamed if level.name is None else _name(level.name)
        if not (name in columns and columns[name].array.equals(level.array)):
            notes.append(Note("made from the index.", columns=(name,)))
            yield name, pd.Series(level)


def as_arrow(name: str, cells: Any, notes: list[Note]) -> pa.ChunkedArray | None:
    """Convert a column to Arrow, or return None if it mixes types."""
    given = cells
    if isinstance(cells.dtype, pd.SparseDtype):
        cells = pd.Series(np.asarray(cells))
    elif isinstance(cells.dtype, pd.IntervalDtype):
        cells = pd.Series(pd.Categorical(cells, ordered=True))
    if isinstance(cells.dtype, pd.CategoricalDtype):
        labels = cells.dtype.categories
        if isinstance(labels, pd.IntervalIndex):  # `pd.cut` gives these.
            # The model is shown them as text, and would compare them with text.
            cells = cells.cat.rename_categories([*map(str, labels)])
            notes.append(Note("its intervals are text labels, in their order.", columns=(name,)))
        elif isinstance(labels.dtype, pd.PeriodDtype | pd.DatetimeTZDtype):
            cells = cells.astype(labels.dtype)  # Arrow's categories would lose their meaning.
    elif cells.dtype == object and (cells := _of_one_kind(cells)) is None:
        return None
    if isinstance(cells.dtype, pd.PeriodDtype):
        return written(cells.array)
    try:
        values = pa.array(cells)
    except (pa.ArrowException, OverflowError, UnicodeError, TypeError):
        return None
    if given.dtype == object and pa.types.is_nested(values.type):
        notes += [Note(text, columns=(name,)) for text in _reshaped(given.dropna().to_numpy())]
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])


def _of_one_kind(cells: Any) -> Any:
    """Return objects that Arrow can convert safely, or None.

    Arrow goes by the first cell: it would cut times to days, drop zones, and make True 1.
    """
    filled = cells.dropna().to_numpy()
    kinds = set(map(type, filled))
    if kinds == {pd.Period}:
        return cells.infer_objects()
    if any(issubclass(kind, datetime) for kind in kinds):
        is_naive = {getattr(cell, "tzinfo", None) is None for cell in filled}
        if len(is_naive) > 1 or not all(issubclass(kind, date) for kind in kinds):
            return None
        return cells.map(lambda c: datetime(c.year, c.month, c.day) if type(c) is date else c)
    is_truth = {kind in (bool, np.bool_) for kind in kinds}
    return None if len(is_truth) > 1 or {bytes, str} <= kinds else cells


def _reshaped(cells: Any) -> Iterator[str]:
    kinds = set(map(type, cells))
    if kinds - {list, dict}:
        yield "its tuples, sets or arrays are lists."
    if kinds == {dict} and len({frozenset(cell) for cell in cells}) > 1:
        yield "each dict has the keys of all, with None for gaps."
