"""Delimited text on the cluster. The loader judges its first lines, and Spark holds every other
line to that."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
from pyspark.sql.connect import functions as f

from codeact.cluster.casts import cast, telling_cells
from codeact.errors import InputError
from codeact.reading import Reading
from codeact.tables import Table, read_tables
from codeact.tables.build import habits_of, typed_columns
from codeact.tables.grid import TEXT, Grid, text_column
from codeact.tables.readers.dialect import NO_DELIMITER, find_dialect

FIRST_LINES = 5000


def read_text(spark: Any, path: str, reading: Reading) -> tuple[Any, Table]:
    """The typed frame, and how the loader has read its first lines."""
    lines = spark.read.text(path).select(f.col("value").cast("binary")).head(FIRST_LINES)
    content = b"".join(bytes(line[0]) + b"\n" for line in lines)
    table, *others = _loaded(content, path, reading)
    origin, names = table.origin, table.data.column_names
    asides = (n for n in table.notes if "set aside" in n.text and "is repeated" not in n.text)
    if (
        others
        or any(asides)
        or origin.format != "delimited"
        or origin.header_lines not in ((), (1,))
    ):
        raise _untidy(path)
    as_written = replace(reading, raw=True, types={}, header_lines=origin.header_lines)
    rows = [*zip(*_loaded(content, path, as_written)[0].data.to_pydict().values(), strict=True)]
    dialect = find_dialect(
        content[: 2**18].decode(errors="ignore"), origin.delimiter or NO_DELIMITER
    )
    frame = spark.read.options(
        sep=dialect.delimiter,
        quote=dialect.quote,
        escape=dialect.escape or dialect.quote,
        encoding=str(origin.encoding).removesuffix("-sig"),
        header=bool(origin.header_lines),
        multiLine=any("\n" in cell for row in rows for cell in row),
        ignoreLeadingWhiteSpace=dialect.spaced,
        enforceSchema=False,
        mode="FAILFAST",
    ).csv(path)
    if len(frame.columns) != len(names) or any(len(row) != len(names) for row in rows):
        raise _untidy(path)
    rows = [row for row in rows if [*row] != frame.columns]  # each file of a folder has a header
    frame = frame.toDF(*map(str, range(len(names))))
    if len(lines) == FIRST_LINES:
        rows += _telling_rows(frame, table)

    cells = [[row[at] for row in rows] for at in range(len(names))]
    grid = Grid([*map(text_column, cells)], np.arange(len(rows)) + len(origin.header_lines) + 1)
    columns = typed_columns(names, grid, reading, replace(habits_of(origin, reading), is_part=True))
    notes = [note for note in table.notes if not note.columns and "is repeated" not in note.text]
    typed = (
        cast(name, frame[str(at)], columns[name], cells[at], reading, notes).alias(name)
        for at, name in enumerate(names)
    )
    return frame.select(*typed), replace(table, notes=tuple(notes))


def _telling_rows(frame: Any, table: Table) -> list[tuple[str, ...]]:
    """Cells from the whole file that may show what its first lines leave open."""
    kinds = enumerate(table.data.schema.types)
    open_ = [at for at, kind in kinds if kind != TEXT]
    if not open_:
        return []
    found = frame.agg(*(f.array(*telling_cells(frame[str(at)])) for at in open_)).head()
    cells = dict(zip(open_, found, strict=True))
    columns = (cells.get(at, [""] * len(found[0])) for at in range(table.data.num_columns))
    return [tuple(cell or "" for cell in row) for row in zip(*columns, strict=True)]


def _loaded(content: bytes, path: str, reading: Reading) -> list[Table]:
    stream = io.BytesIO(content)
    stream.name = path
    return read_tables([stream], {}, reading, all_files=False)


def _untidy(path: str) -> InputError:
    return InputError(
        f"{path} has titles, totals or other lines that are no records, and on a cluster a text "
        "file may have only a header and its rows. Tidy it with `codeact inspect --csv`."
    )
