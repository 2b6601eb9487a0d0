"""Parquet files and DataFrames, whose columns have names and types already."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.errors import InputError, one_line
from codeact.tables import limits
from codeact.tables.columns.numbers import EXACT_DIGITS
from codeact.tables.grid import TEXT, Grid
from codeact.tables.inputs import Bytes
from codeact.tables.notes import Note
from codeact.tables.readers.cells import grid_of
from codeact.tables.table import is_text

if TYPE_CHECKING:
    import pandas as pd


def read_parquet(data: Bytes, label: str, notes: list[Note]) -> tuple[list[str], Grid]:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.py_buffer(data))
        limits.check_shape(label, file.metadata.num_rows, file.metadata.num_columns)
        batches, size = [], 0
        for batch in file.iter_batches():
            batches.append(batch)
            # Columns pack far better than text does, so only the whole size is limited.
            limits.check_size(
                f"{label}, unpacked,", size := size + batch.nbytes, 2 * limits.FILE_BYTES
            )
        table = pa.Table.from_batches(batches, file.schema_arrow)
        table.validate(full=True)
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
        if index and isinstance(span := index[0], dict) and span.get("name") is not None:
            # pandas stores an index of evenly spaced numbers, such as years, as a mere range.
            numbers = span["start"] + span["step"] * np.arange(len(table))
            table = table.add_column(0, str(span["name"]), pa.array(numbers))
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(
            f"{label} cannot be read as Parquet ({one_line(error)}). Check that it is whole."
        ) from error
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    names, columns = [], []
    for name, column in zip(table.column_names, table.columns, strict=True):
        if re.fullmatch(r"__index_level_\d+__", name):  # pandas' unnamed index
            if pa.types.is_integer(column.type):
                continue
            name = "index"
        if pa.types.is_decimal(column.type) and _fits_float(column):
            column = column.cast(pa.string()).cast(pa.float64())  # direct casts round badly
            notes.append(Note("decimals are read as floats.", columns=(name,)))
        if is_text(column.type):
            if (pc.max(pc.binary_length(column)).as_py() or 0) > limits.CELL_BYTES:
                raise limits.too_long(label)
        elif pa.types.is_temporal(column.type) and not _fits_python(column):
            column = _as_text(column)
            notes.append(Note("Python cannot hold these times, so they are text.", True, (name,)))
        names.append(name)
        columns.append(column)
    return names, _grid(columns, len(table))


def _fits_python(column: pa.ChunkedArray) -> bool:
    try:
        if not pa.types.is_duration(column.type):
            pc.min_max(column).as_py()
        column[:1000].to_pandas()
    except (pa.ArrowException, OverflowError, ValueError, KeyError):
        return False
    return True


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    zoneless = pa.timestamp(column.type.unit) if pa.types.is_timestamp(column.type) else column.type
    return column.cast(zoneless).cast(TEXT)


def _fits_float(column: pa.ChunkedArray) -> bool:
    return bool((pc.max(pc.abs(column)).as_py() or 0) < 10 ** (EXACT_DIGITS - 2))


def read_frame(frame: "pd.DataFrame", label: str, notes: list[Note]) -> tuple[list[str], Grid]:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{label} is a {type(frame).__name__}. Pass a DataFrame.")
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    if not frame.shape[1]:
        raise InputError(f"{label} has no columns. Pass a DataFrame with data.")
    names = [" ".join(map(str, c)).strip() if isinstance(c, tuple) else str(c) for c in frame]
    columns, stored = [], {}
    for at, (name, (_, values)) in enumerate(zip(names, frame.items(), strict=True)):
        if isinstance(values.dtype, pd.SparseDtype):
            values = pd.Series(np.asarray(values))
        elif values.dtype == "category" and isinstance(values.cat.categories, pd.IntervalIndex):
            values = values.cat.rename_categories(str)  # as pd.cut gives
        try:
            columns.append(pa.chunked_array(_chunks(pa.array(values))))
        except (pa.ArrowException, OverflowError, UnicodeError):
            cells = ([cell] for cell in values.astype(object).where(values.notna(), None))
            mixed = grid_of(cells, limits.Packed(label, limits.FILE_BYTES), "record")
            columns += mixed.columns
            if mixed.stored:
                stored[at] = mixed.stored[0]
            notes.append(Note("it mixes types, so its cells are read as in a file.", True, (name,)))
    return names, replace(_grid(columns, len(frame)), stored=stored)


def _chunks(values: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray | list[pa.Array]:
    return values if isinstance(values, pa.ChunkedArray) else [values]


def _grid(columns: list[pa.ChunkedArray], rows: int) -> Grid:
    cells = [c.cast(TEXT).fill_null("") if is_text(c.type) else c for c in columns]
    return Grid(cells, np.arange(1, rows + 1), "row")
