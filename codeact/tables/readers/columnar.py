"""Parquet files and DataFrames, whose columns have names and types already."""

import contextlib
import itertools
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.errors import InputError, one_line
from codeact.core.table.facts import TEXT, is_text, need_pandas_for
from codeact.core.table.notes import Note
from codeact.core.table.periods import written
from codeact.tables import limits
from codeact.tables.columns.numbers import EXACT_DIGITS
from codeact.tables.grid import Grid, blank_mask
from codeact.tables.inputs import Bytes
from codeact.tables.readers.cells import grid_of


def open_parquet(source: Any, file: limits.Packed) -> Any:
    """Open Parquet, unless its long texts, which it stores once, would expand past the limit."""
    import pyarrow.parquet

    options = {"buffer_size": 2**20, "pre_buffer": False}
    plain = pyarrow.parquet.ParquetFile(source, **options)
    limits.check_shape(file.label, 0, plain.metadata.num_columns)
    paths = [column.path for column in plain.schema]
    coded = pyarrow.parquet.ParquetFile(source, read_dictionary=paths, **options)
    for group, at in itertools.product(range(plain.num_row_groups), range(len(paths))):
        chunk = plain.metadata.row_group(group).column(at)
        if chunk.physical_type != "BYTE_ARRAY" or not chunk.has_dictionary_page:
            continue
        harmless = max(
            200, limits.EXPANSION * chunk.total_compressed_size // (chunk.num_values or 1)
        )
        if chunk.total_uncompressed_size <= harmless:
            continue
        for batch in coded.iter_batches(8192, [group], [paths[at]]):
            if not pa.types.is_dictionary((texts := _innermost(batch.column(0))).type):
                break
            lengths = pc.binary_length(texts.dictionary)
            if len(lengths) and pc.max(lengths).as_py() <= harmless:
                break
            file.add_text(pc.sum(lengths.take(texts.indices)).as_py() or 0, in_memory=False)
    return plain


def _innermost(cells: pa.Array) -> pa.Array:
    while pa.types.is_nested(cells.type):
        cells = cells.field(0) if pa.types.is_struct(cells.type) else cells.values
    return cells


def read_parquet(data: Bytes, label: str, notes: list[Note]) -> tuple[list[str], Grid]:
    with explain_parquet_errors(label):
        file = open_parquet(pa.py_buffer(data), limits.Packed(label, len(data)))
        limits.check_shape(label, file.metadata.num_rows, file.metadata.num_columns)
        batches, size = [], 0
        for batch in file.iter_batches():
            batches.append(batch)
            # Columns pack far better than text does, so only the whole size is limited.
            limits.check_size(
                f"{label}, unpacked,", size := size + batch.nbytes, 2 * limits.FILE_BYTES
            )
        table = pa.Table.from_batches(batches, file.schema_arrow)
    return parquet_grid(table, label, notes)


@contextlib.contextmanager
def explain_parquet_errors(label: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{label} cannot be read as Parquet ({one_line(error)}). Check that it is whole."
        ) from error


def parquet_grid(
    table: pa.Table, label: str, notes: list[Note], start: int = 0
) -> tuple[list[str], Grid]:
    """Return the names and the grid of some rows of a file, which follow its first `start`."""
    need_pandas_for(table.schema)
    with explain_parquet_errors(label):
        table.validate(full=True)
        for at, field in enumerate(table.schema):
            if (periods := _periods(field, table.column(at))) is not None:
                table = table.set_column(at, field.name, periods)
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
        if index and isinstance(span := index[0], dict) and span.get("name") is not None:
            # pandas stores an index of evenly spaced numbers, such as years, as a mere range.
            numbers = span["start"] + span["step"] * np.arange(start, start + len(table))
            table = table.add_column(0, str(span["name"]), pa.array(numbers))
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    names, columns = [], []
    for name, column in zip(table.column_names, table.columns, strict=True):
        if re.fullmatch(r"__index_level_\d+__", name):  # This is pandas' unnamed index.
            if pa.types.is_integer(column.type):
                continue
            name = "index"
        if pa.types.is_decimal(column.type) and _fits_float(column):
            column = column.cast(pa.string()).cast(pa.float64())  # A direct cast rounds badly.
            notes.append(Note("decimals are read as floats.", columns=(name,)))
        if is_text(column.type):
            if (pc.max(pc.binary_length(column)).as_py() or 0) > limits.CELL_BYTES:
                raise limits.too_long(label)
        elif pa.types.is_temporal(column.type) and not _fits_python(column):
            column = _as_text(column)
            notes.append(Note("Python cannot hold these times, so they are text.", True, (name,)))
        names.append(name)
        columns.append(column)
    return names, _grid(columns, len(table), start)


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


def _periods(field: pa.Field, column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """Decode a column of pandas' periods, whose type Arrow knows only once pandas has used it."""
    said = field.metadata or {}
    if getattr(field.type, "extension_name", None) == "pandas.period":
        freq = field.type.freq
    elif said.get(b"ARROW:extension:name") == b"pandas.period":
        freq = json.loads(said[b"ARROW:extension:metadata"])["freq"]
    else:
        return None
    import pandas as pd

    counts = column.cast(pa.int64()).fill_null(pd.NaT.value).to_numpy()
    return written(pd.PeriodIndex.from_ordinals(counts, freq=freq).array)


@dataclass(frozen=True)
class FrameGrid(Grid):
    dtypes: Sequence[str] = ()
    """Each column's dtype in the DataFrame."""
    is_pivoted: bool = False
    """Whether the column names are the values of some variable, as after `pivot`."""


def read_frame(frame: object, label: str, notes: list[Note]) -> tuple[list[str], Grid]:
    import pandas as pd

    from codeact.tables.readers.frames import as_arrow, named_columns

    if not isinstance(frame, pd.DataFrame | pd.Series):
        raise InputError(f"{label} is a {type(frame).__name__}. Pass a DataFrame or a Series.")
    if not (named := named_columns(frame, notes)):
        raise InputError(f"{label} has no columns. Pass a DataFrame with data.")
    columns, stored = [], {}
    for at, (name, values) in enumerate(named):
        if (column := as_arrow(name, values, notes)) is not None:
            columns.append(column)
            if is_text(column.type) and blank_mask(column.drop_null().cast(TEXT)).any():
                notes.append(Note("blank text is read as missing.", columns=(name,)))
            continue
        cells = ([cell] for cell in values.astype(object).where(values.notna(), None))
        mixed = grid_of(cells, limits.Packed(label, limits.FILE_BYTES), "record")
        columns += mixed.columns or [pa.chunked_array([], TEXT)]
        if mixed.stored:
            stored[at] = mixed.stored[0]
        notes.append(Note("it mixes types, so its cells are read as in a file.", True, (name,)))
    grid, dtypes = _grid(columns, len(frame)), [str(values.dtype) for _, values in named]
    is_pivoted = isinstance(frame, pd.DataFrame) and any(frame.columns.names)
    return [name for name, _ in named], FrameGrid(
        grid.columns,
        grid.lines,
        grid.line_word,
        stored=stored,
        dtypes=dtypes,
        is_pivoted=is_pivoted,
    )


def _grid(columns: list[pa.ChunkedArray], rows: int, start: int = 0) -> Grid:
    cells = [c.cast(TEXT).fill_null("") if is_text(c.type) else c for c in columns]
    # Arrow cannot add up float16.
    cells = [c.cast(pa.float32()) if c.type == pa.float16() else c for c in cells]
    return Grid(cells, np.arange(start + 1, start + rows + 1), "row")
