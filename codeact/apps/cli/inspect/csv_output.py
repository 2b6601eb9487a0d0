"""A table as plain CSV on stdout: UTF-8, commas, decimal points and ISO dates."""

import csv
import io
import itertools
import sys
from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.record import Table
from codeact.core.text import printable
from codeact.kernel.spreadsheets import defuse_text
from codeact.tables.parts import read_parquet_part

_BATCH_CELLS = 500_000


def write_csv(table: Table, raw: bool) -> None:
    """Print the table. With `raw`, cells and names stay exactly as they were in the file."""
    data, names = table.data, table.data.column_names
    lengths: Iterator[int | None] = itertools.repeat(None)
    if verbatim := table.verbatim:
        names = verbatim.names if any(verbatim.names) else names
        data, lengths = verbatim.cells, iter(verbatim.lengths.tolist())
    is_whole = not table.engine
    days = [True] * data.num_columns
    for part in [data] if is_whole else map(read_parquet_part, table.parts):
        days = [day and _holds_days(column) for day, column in zip(days, part.columns, strict=True)]
    _write([names], raw)
    for part in [data] if is_whole else map(read_parquet_part, table.parts):
        for batch in part.to_batches(max(1, _BATCH_CELLS // data.num_columns)):
            columns = [_texts(cells, day) for cells, day in zip(batch.columns, days, strict=True)]
            _write((_of_length(row, next(lengths)) for row in zip(*columns, strict=True)), raw)


def _of_length(row: tuple[object, ...], length: int | None) -> tuple[object, ...]:
    return row if length is None else row[:length] + ("",) * (length - len(row))


def _holds_days(column: pa.ChunkedArray) -> bool:
    if not pa.types.is_timestamp(column.type) or column.type.tz:
        return False
    return bool(
        pc.all(pc.equal(column, pc.floor_temporal(column, unit="day")), min_count=0).as_py()
    )


def _texts(cells: pa.Array, days: bool) -> list[object]:
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    if pa.types.is_timestamp(cells.type):
        cells = (cells.cast(pa.date32()) if days else cells).cast(pa.string())
        cells = pc.replace_substring_regex(cells, r"\.0+($|[-+Z])", r"\1")
    values: list[object] = cells.to_pylist()
    if pa.types.is_floating(cells.type):
        return [None if value is None else repr(value).removesuffix(".0") for value in values]
    return values


def _write(rows: Iterable[Sequence[object]], raw: bool) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    written = printable(text.getvalue()) if sys.stdout.isatty() else text.getvalue()
    if raw:
        sys.stdout.buffer.write(written.encode())
    else:
        defuse_text(written.encode(), sys.stdout.buffer)
