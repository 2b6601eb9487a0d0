"""Parquet files and DataFrames, whose columns have names and types already."""

import re
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.errors import InputError, one_line
from codeact.tables import limits
from codeact.tables.columns.numbers import EXACT_DIGITS
from codeact.tables.grid import TEXT, Grid
from codeact.tables.inputs import Bytes
from codeact.tables.notes import Note, listed, quoted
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
    except (pa.ArrowException, OSError) as error:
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
        names.append(name)
        columns.append(column)
    return names, _grid(columns, len(table))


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
    columns, mixed = [], []
    for name, (_, values) in zip(names, frame.items(), strict=True):
        try:
            columns.append(pa.chunked_array(_chunks(pa.array(values))))
        except (pa.ArrowException, OverflowError):
            columns.append(pa.chunked_array(_chunks(pa.array(values.astype("str")))))
            mixed.append(quoted(name))
    if mixed:
        notes.append(
            Note(f"{listed(mixed)} mixes types, so its cells are read as in a file.", True)
        )
    return names, _grid(columns, len(frame))


def _chunks(values: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray | list[pa.Array]:
    return values if isinstance(values, pa.ChunkedArray) else [values]


def _grid(columns: list[pa.ChunkedArray], rows: int) -> Grid:
    cells = [c.cast(TEXT).fill_null("") if is_text(c.type) else c for c in columns]
    return Grid(cells, np.arange(1, rows + 1), "row")
