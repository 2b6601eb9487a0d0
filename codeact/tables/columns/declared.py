"""Handles a column that comes with a type, from Parquet or a frame."""

from dataclasses import replace

import pyarrow as pa

from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.facts import TEXT, is_text
from codeact.core.text import quoted
from codeact.tables.columns.column import Column, Hints, infer_column
from codeact.tables.columns.shapes import Conversion
from codeact.tables.grid import Grid


def declared_column(
    name: str, grid: Grid, position: int, options: ReadOptions, hints: Hints
) -> Column:
    """Keep a column's own type unless --type changes it, and tidy its categories."""
    values = grid.columns[position]
    kind = values.type
    categories = pa.types.is_dictionary(kind) and is_text(kind.value_type) and not kind.ordered
    if name not in options.types and (options.raw or not categories):
        numeric = pa.types.is_integer(kind) or pa.types.is_floating(kind)
        shown = "." if pa.types.is_floating(kind) and hints.delimiter else None
        attempt = Conversion("numbers", values, shown=shown, fits=(shown,) if shown else ())
        return Column(values, attempt=attempt if numeric else None)
    try:
        if pa.types.is_duration(kind):  # Its text would be a count of microseconds.
            raise pa.ArrowNotImplementedError
        texts = values.cast(TEXT).fill_null("")
    except pa.ArrowException:
        raise InputError(
            f"Column {quoted(name)} holds {kind}, which --type cannot change."
        ) from None
    exact = options if categories else replace(options, decimal=".")
    column = infer_column(name, Grid([texts], grid.lines, grid.line_word), 0, exact, hints)
    if name in options.types:
        return column
    if column.values.type == TEXT and column.notes:  # Some labels were merged.
        return replace(column, values=column.values.dictionary_encode().unify_dictionaries())
    return Column(values)
