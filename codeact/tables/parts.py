"""A table on disk, in numbered files: Arrow for pandas to map, and Parquet for DuckDB to scan."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.facts import TEXT, is_text
from codeact.core.table.notes import Note, grouped
from codeact.core.table.periods import Periods
from codeact.core.table.record import FIRST_ROWS, Table
from codeact.core.text import quoted
from codeact.tables.names import distinct_names
from codeact.tables.workers import each

PART_BYTES = 2**24


def write_arrow(folder: Path, number: int, data: pa.Table) -> Path:
    path = folder / f"{number:06}.arrow"
    path.unlink(missing_ok=True)  # an earlier one may still be mapped
    with pa.ipc.new_file(str(path), data.schema) as writer:
        writer.write_table(data.unify_dictionaries())
    return path


def mapped(paths: Sequence[Path]) -> pa.Table:
    """It takes no memory of its own, and outlives the files' names."""

    def one(path: Path) -> pa.Table:
        with pa.memory_map(str(path)) as file:
            return pa.ipc.open_file(file).read_all()

    return pa.concat_tables(map(one, paths))


def write_parquet(folder: Path, number: int, data: pa.Table) -> Path:
    """Dictionaries and the ranges of texts would take twice as long to write, and save nothing."""
    import pyarrow.parquet

    path = folder / f"{number:06}.parquet"
    ranged = [field.name for field in data.schema if not is_text(field.type)]
    options = {"compression": "lz4", "use_dictionary": False, "write_statistics": ranged}
    pyarrow.parquet.write_table(data, path, row_group_size=2**18, **options)
    return path


def read_parquet_part(path: Path) -> pa.Table:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        return file.read(use_threads=False)


def sql_names(names: Sequence[str], notes: list[Note]) -> list[str]:
    """SQL would take `Price` for `price`."""
    folded = distinct_names(name.lower() for name in names)
    made = [name + free[len(name.lower()) :] for name, free in zip(names, folded, strict=True)]
    for old, new in zip(names, made, strict=True):
        if old != new:
            notes.append(Note(f"SQL ignores case, so the column {quoted(old)} is {quoted(new)}."))
    return made


def for_sql(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """DuckDB keeps no column's zone, and would count days in UTC."""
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
    notes = [*table.notes, *zone_notes(table.data.schema)]
    names = sql_names(table.data.column_names, notes)
    whole = replace(table, data=pa.table([*map(for_sql, table.data.columns)], names), known={})
    each(whole.facts, names)
    rows = max(1, PART_BYTES * table.rows // max(1, whole.data.nbytes))
    parts = each(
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
        held="duckdb",
        length=table.rows,
        parts=tuple(parts),
    )
