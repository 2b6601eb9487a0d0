"""A short cut for JSON Lines whose records are regular: Arrow parses them, to the same grid."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from codeact.core.table.facts import TEXT
from codeact.tables import limits
from codeact.tables.columns.numbers import EXACT_DIGITS
from codeact.tables.grid import Grid, to_mask
from codeact.tables.inputs import Bytes

SMALLEST_FILE = 2**20
_START_BYTES = 2**18
_MOST_COLUMNS = 200


def read_json_lines(data: Bytes, label: str) -> tuple[list[str], Grid] | None:
    """Return the names and cells, or None unless each line is a record that fits the first ones."""
    first_end = data.find(b"\n", _START_BYTES)
    if len(data) < SMALLEST_FILE or data[:1] != b"{" or not 0 < first_end < 2 * _START_BYTES:
        return None
    try:
        start = pyarrow.json.read_json(pa.BufferReader(data[:first_end]))
        schema = pa.schema(map(_with_texts, start.schema))
        if not 0 < _flat(start).num_columns <= _MOST_COLUMNS:
            return None
        strictly = pyarrow.json.ParseOptions(schema, unexpected_field_behavior="error")
        table = _flat(pyarrow.json.read_json(pa.BufferReader(data), parse_options=strictly))
        table.validate(full=True)
    except pa.ArrowException:
        return None
    breaks = np.count_nonzero(np.frombuffer(data, np.uint8)[:-1] == ord("\n"))
    if len(table) != breaks + 1 or not all(map(_is_plain, table.columns)):
        return None
    limits.check_shape(label, len(table), table.num_columns, limits.SHEET_CELLS)
    stored = {
        at: to_mask(column.is_valid())
        for at, column in enumerate(table.columns)
        if column.type in (pa.int64(), pa.float64())
    }
    columns = [_as_text(column).fill_null("") for column in table.columns]
    return table.column_names, Grid(columns, np.arange(1, len(table) + 1), stored=stored)


def _with_texts(field: pa.Field) -> pa.Field:
    """Undo Arrow's guess that a text is a date, which is for the loader to say."""
    if pa.types.is_struct(field.type):
        return field.with_type(pa.struct(map(_with_texts, field.type)))
    is_text = pa.types.is_timestamp(field.type) or pa.types.is_string(field.type)
    return field.with_type(TEXT) if is_text else field


def _flat(table: pa.Table) -> pa.Table:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _is_plain(column: pa.ChunkedArray) -> bool:
    """Whether a column has no lists, and no numbers that Arrow may have rounded."""
    if column.type in (pa.int64(), pa.float64()):
        is_exact = pc.less(pc.abs(column.cast(pa.float64(), safe=False)), 10**EXACT_DIGITS)
        return bool(pc.all(is_exact).as_py())
    return column.type in (TEXT, pa.bool_(), pa.null())


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type == pa.float64() and pc.all(pc.equal(pc.floor(column), column)).as_py():
        column = column.cast(pa.int64())
    return column.cast(TEXT)
