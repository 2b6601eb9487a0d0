"""DuckDB, which scans a table's Parquet parts inside the sandbox."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.engine import Engine
from codeact.core.table.facts import TEXT, is_text
from codeact.core.table.notes import Note, grouped
from codeact.core.table.periods import Periods
from codeact.core.table.record import FIRST_ROWS, Table
from codeact.core.text import quoted
from codeact.tables.names import distinct_names
from codeact.tables.parts import PART_BYTES, read_parquet_part, write_parquet
from codeact.tables.workers import map_parallel

DUCKDB = Engine("duckdb", "DuckDB SQL", "duckdb", "too large for pandas, so for SQL")


def sql_names(names: Sequence[str], notes: list[Note]) -> list[str]:
    """Make names differ in more than case, since SQL would take `Price` for `price`."""
    folded = distinct_names(name.lower() for name in names)
    made = [name + free[len(name.lower()) :] for name, free in zip(names, folded, strict=True)]
    for old, new in zip(names, made, strict=True):
        if old != new:
            notes.append(Note(f"SQL ignores case, so the column {quoted(old)} is {quoted(new)}."))
    return made


def for_sql(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Convert a column to a type that SQL has. Zoned times become local, or days would be UTC's."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return for_sql(column.cast(kind.value_type))
    if isinstance(kind, Periods) or is_text(kind):
        return column.cast(TEXT)
    return pc.local_timestamp(column) if pa.types.is_timestamp(kind) and kind.tz else column


def zone_notes(schema: pa.Schema) -> list[Note]:
    zones = ((field.name, getattr(field.type, "tz", None)) for field in schema)
    return [Note(f"the times are those of {zone}.", columns=(n,)) for n, zone in zones if zone]


def as_relation(table: Table, folder: Path) -> Table:
    """Move a table from memory to Parquet parts in a folder."""
    notes = [*table.notes, *zone_notes(table.data.schema)]
    names = sql_names(table.data.column_names, notes)
    whole = replace(table, data=pa.table([*map(for_sql, table.data.columns)], names), known={})
    map_parallel(whole.facts, names)
    rows = max(1, PART_BYTES * table.rows // max(1, whole.data.nbytes))
    parts = map_parallel(
        lambda at: write_parquet(folder, at // rows, whole.data.slice(at, rows)),
        range(0, max(1, table.rows), rows),
    )
    return replace(
        whole,
        data=read_parquet_part(parts[0]).slice(0, FIRST_ROWS),
        notes=grouped(notes),
        verbatim=None,
        units={
            n: table.units[o]
            for o, n in zip(table.data.column_names, names, strict=True)
            if o in table.units
        },
        engine=DUCKDB,
        length=table.rows,
        parts=tuple(parts),
    )
