"""One column in a line: its type, its gaps, and its range or its values."""

import contextlib
from datetime import datetime, time

import pyarrow as pa
import pyarrow.compute as pc

from codeact.tables import Table, is_text, quoted

MAX_LISTED_VALUES = 25
MAX_LISTED_LABELS = 70
"""In a short table, the labels of the rows are what the code must filter by."""
_COUNTED = ("str", "category", "bool")


def column_line(table: Table, name: str, private: bool) -> str:
    column = table.data[name]
    kind = kind_of(column.type) + (f", in {table.units[name]}" if name in table.units else "")
    facts = [f"{column.null_count} missing"] if column.null_count else []
    facts += filter(None, [contents(column, private)])
    return f"- {quoted(name, 300)} ({kind})" + (f": {'; '.join(facts)}" if facts else "")


def kind_of(kind: pa.DataType) -> str:
    """As pandas code would call it."""
    for name, test in (
        ("str", is_text),
        ("category", pa.types.is_dictionary),
        ("int", pa.types.is_integer),
        ("float", pa.types.is_floating),
    ):
        if test(kind):
            return name
    if pa.types.is_timestamp(kind):
        return f"datetime64, {kind.tz}" if kind.tz else "datetime64"
    return "datetime64" if pa.types.is_date(kind) else str(kind)


def contents(column: pa.ChunkedArray, private: bool) -> str:
    counted = kind_of(column.type) in _COUNTED
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    # A user's frame may hold lists and the like, which have no range and cannot be counted.
    with contextlib.suppress(pa.ArrowNotImplementedError, OverflowError):
        if column.null_count < len(column) and (counted or not private):
            return _values(column, private) if counted else _range(column)
    return ""


def _range(column: pa.ChunkedArray) -> str:
    ends = pc.min_max(column).as_py()
    rough = (
        round(end, 4) if isinstance(end, float) and abs(end) > 1 else end for end in ends.values()
    )
    return " to ".join(map(cell_text, rough))


def _values(column: pa.ChunkedArray, private: bool) -> str:
    counted = column.drop_null().value_counts()
    if private:
        return f"{len(counted)} distinct"
    order = pc.array_sort_indices(counted.field("counts"), order="descending")
    values = counted.field("values").take(order[:MAX_LISTED_LABELS]).to_pylist()
    listed = ", ".join(map(cell_text, values))
    if len(counted) <= MAX_LISTED_VALUES and len(listed) < 600:
        return listed
    labels = len(column) <= MAX_LISTED_LABELS and not any(
        v[-1:].isdigit() for v in map(str, values[:3])
    )
    if labels and len(listed) < 1500:
        return listed
    return f"{len(counted)} distinct, such as {', '.join(map(cell_text, values[:2]))}"


def cell_text(value: object) -> str:
    match value:
        case None:
            return "NaN"
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case float():
            return f"{value:.12g}"
        case int() | datetime():
            return str(value)
    return quoted(str(value))
