"""A table as plain CSV on stdout: UTF-8, commas, decimal points and ISO dates."""

import csv
import io
import sys

import pyarrow as pa
import pyarrow.compute as pc

from codeact.tables import Table, is_text
from codeact.terminal import printable

# A spreadsheet would run such a cell. A signed number, or a lone dash, is harmless.
_FORMULA = r"^(\s*[=@]|\s*[-+].*[\pL(=@|])"
_BATCH_CELLS = 500_000


def write_csv(table: Table, raw: bool) -> None:
    """With `raw` the cells stay exactly as they were, and so do the names."""
    data = table.data
    names = pa.array(table.written_names if raw and any(table.written_names) else data.column_names)
    days = [_holds_days(column) for column in data.columns]
    _write([[name] for name in _texts(names, raw, days=False)])
    for batch in data.to_batches(max(1, _BATCH_CELLS // data.num_columns)):
        _write([_texts(cells, raw, day) for cells, day in zip(batch.columns, days, strict=True)])


def _holds_days(column: pa.ChunkedArray) -> bool:
    if not pa.types.is_timestamp(column.type) or column.type.tz:
        return False
    return bool(pc.all(pc.equal(column, pc.floor_temporal(column, unit="day"))).as_py())


def _texts(cells: pa.Array, raw: bool, days: bool) -> list[object]:
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    if is_text(cells.type) and not raw:
        guarded = pc.utf8_replace_slice(cells, 0, 0, "'")
        cells = pc.if_else(pc.match_substring_regex(cells, _FORMULA), guarded, cells)
    elif pa.types.is_timestamp(cells.type):
        cells = (cells.cast(pa.date32()) if days else cells).cast(pa.string())
        cells = pc.replace_substring_regex(cells, r"\.0+($|[-+Z])", r"\1")
    values: list[object] = cells.to_pylist()
    if pa.types.is_floating(cells.type):
        return [None if value is None else repr(value).removesuffix(".0") for value in values]
    return values


def _write(columns: list[list[object]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(zip(*columns, strict=True))
    written = printable(text.getvalue()) if sys.stdout.isatty() else text.getvalue()
    sys.stdout.buffer.write(written.encode())
