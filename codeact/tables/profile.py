"""What the model is told about each table, in as few tokens as will do."""

import contextlib
from collections.abc import Sequence
from datetime import datetime, time

import pyarrow as pa
import pyarrow.compute as pc

from codeact.tables.table import Table, quoted

MAX_DETAILED_COLUMNS = 60
MAX_SAMPLED_COLUMNS = 25
MAX_LISTED_VALUES = 25
MAX_NOTES = 12
SAMPLE_ROWS = 3
_COUNTED = ("str", "category", "bool")


def profile(tables: Sequence[Table], private: bool) -> str:
    """With `private`, names, types and counts alone."""
    return "\n\n".join(_table(table, table is tables[0], private) for table in tables)


def _table(table: Table, first: bool, private: bool) -> str:
    data, names = table.data, table.data.column_names
    lines = [f"{'df = ' if first else ''}tables[{quoted(table.name, 300)}]: {len(data)} rows"]
    for name in names[:MAX_DETAILED_COLUMNS]:
        lines.append(f"- {quoted(name, 300)} {_column(data[name], private)}")
    if rest := names[MAX_DETAILED_COLUMNS:]:
        lines.append(f"- also: {', '.join(quoted(name, 300) for name in rest)}")
    if private:
        return "\n".join(lines)
    lines += [f"Note: {note.text}" for note in table.notes[:MAX_NOTES]]
    if len(names) <= MAX_SAMPLED_COLUMNS:
        lines.append("A sample, not the whole table:")
        for row in data.slice(0, SAMPLE_ROWS).to_pylist():
            lines.append(", ".join(map(_cell, row.values())))
    return "\n".join(lines)


def _column(column: pa.ChunkedArray, private: bool) -> str:
    if pa.types.is_dictionary(column.type):
        kind, column = "category", column.cast(column.type.value_type)
    else:
        kind = _kind(column.type)
    facts = [f"{column.null_count} missing"] if column.null_count else []
    # A user's frame may hold lists and the like, which have no range and cannot be counted.
    with contextlib.suppress(pa.ArrowNotImplementedError):
        if column.null_count < len(column) and (kind in _COUNTED or not private):
            facts.append(_values(column, private) if kind in _COUNTED else _range(column))
    return f"({kind})" + (f": {'; '.join(facts)}" if facts else "")


def _kind(kind: pa.DataType) -> str:
    for name, test in (
        ("str", pa.types.is_string),
        ("str", pa.types.is_large_string),
        ("int", pa.types.is_integer),
        ("float", pa.types.is_floating),
    ):
        if test(kind):
            return name
    if pa.types.is_timestamp(kind):
        return f"datetime64, {kind.tz}" if kind.tz else "datetime64"
    return str(kind)


def _range(column: pa.ChunkedArray) -> str:
    ends = pc.min_max(column).as_py()
    return f"{_cell(ends['min'])} to {_cell(ends['max'])}"


def _values(column: pa.ChunkedArray, private: bool) -> str:
    counted = column.drop_null().value_counts()
    if private:
        return f"{len(counted)} distinct"
    order = pc.array_sort_indices(counted.field("counts"), order="descending")
    values = counted.field("values").take(order[:MAX_LISTED_VALUES]).to_pylist()
    listed = ", ".join(map(_cell, values))
    if len(counted) <= MAX_LISTED_VALUES and len(listed) < 600:
        return listed
    return f"{len(counted)} distinct, such as {', '.join(map(_cell, values[:2]))}"


def _cell(value: object) -> str:
    match value:
        case None:
            return "NaN"
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case float():
            return f"{value:.10g}"
        case int() | datetime():
            return str(value)
    return quoted(str(value))
