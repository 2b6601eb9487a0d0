"""A column that comes with a type, from Parquet or a frame. It keeps it unless asked."""

from dataclasses import replace

import pyarrow as pa

from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.facts import TEXT, is_text
from codeact.core.text import quoted
from codeact.tables.columns.column import Column, Habits, typed
from codeact.tables.columns.shapes import Attempt
from codeact.tables.grid import Grid


def declared(name: str, grid: Grid, position: int, reading: ReadOptions, habits: Habits) -> Column:
    values = grid.columns[position]
    kind = values.type
    categories = pa.types.is_dictionary(kind) and is_text(kind.value_type) and not kind.ordered
    if name not in reading.types and (reading.raw or not categories):
        numeric = pa.types.is_integer(kind) or pa.types.is_floating(kind)
        shown = "." if pa.types.is_floating(kind) and habits.delimiter else None
        attempt = Attempt("numbers", values, shown=shown, fits=(shown,) if shown else ())
        return Column(values, attempt=attempt if numeric else None)
    try:
        if pa.types.is_duration(kind):  # it would be a count of microseconds
            raise pa.ArrowNotImplementedError
        texts = values.cast(TEXT).fill_null("")
    except pa.ArrowException:
        raise InputError(
            f"Column {quoted(name)} holds {kind}, which --type cannot change."
        ) from None
    exact = reading if categories else replace(reading, decimal=".")
    column = typed(name, Grid([texts], grid.lines, grid.line_word), 0, exact, habits)
    if name in reading.types:
        return column
    if column.values.type == TEXT and column.notes:  # some labels were merged
        return replace(column, values=column.values.dictionary_encode().unify_dictionaries())
    return Column(values)
