"""Reads delimited text on the cluster: Spark holds every line to the loader's view of the first."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
from pyspark.sql.connect import functions as f

from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.facts import TEXT
from codeact.core.table.record import Table
from codeact.tables import read_tables
from codeact.tables.build import hints_of, typed_columns
from codeact.tables.engines.spark.casts import cast, telling_cells
from codeact.tables.grid import Grid, text_column
from codeact.tables.readers.dialect import NO_DELIMITER, find_dialect

FIRST_LINES = 5000


def read_text(spark: Any, path: str, options: ReadOptions) -> tuple[Any, Table]:
    """Return the typed frame, and the loader's table of the file's first lines."""
    if options.range or options.per_file:
        raise InputError("--range and --for are for files on this machine. Leave them out.")
    text = spark.read.text(path)
    lines = text.select(f.col("value").cast("binary")).head(FIRST_LINES)
    content, goes_on = b"".join(bytes(line[0]) + b"\n" for line in lines), len(lines) == FIRST_LINES
    if b"\0" in content:
        raise InputError(
            f"{path} cannot be read on a cluster, which takes Parquet, ORC, JSON Lines, and "
            "delimited text other than UTF-16. Save it as one of those."
        )
    table, *others = _loaded(content, path, options)
    table = replace(table, data=table.data.drop_columns([*table.marks]), marks={})
    origin, names = table.origin, table.data.column_names
    asides = (n for n in table.notes if "set aside" in n.text and "is repeated" not in n.text)
    if (
        others
        or any(asides)
        or origin.format != "delimited"
        or origin.header_lines not in ((), (1,))
    ):
        raise _untidy(path)
    as_written = replace(options, raw=True, types={}, header_lines=origin.header_lines)
    rows = [*zip(*_loaded(content, path, as_written)[0].data.to_pydict().values(), strict=True)]
    dialect = find_dialect(
        content[: 2**18].decode(errors="ignore"), origin.delimiter or NO_DELIMITER
    )
    has_breaks = any("\n" in cell for row in rows for cell in row)
    csv_options = {
        "sep": dialect.delimiter,
        "quote": dialect.quote,
        "escape": dialect.escape or dialect.quote,
        "encoding": str(origin.encoding).removesuffix("-sig"),
        "multiLine": has_breaks or (goes_on and _has_open_quote(text, dialect.quote)),
        "ignoreLeadingWhiteSpace": dialect.spaced,
    }
    frame, header = _records(spark.read.options(**csv_options), path, bool(origin.header_lines))
    folders = text.columns[1:]  # Subfolders such as year=2025/ give these columns.
    if len(frame.columns) != len(names) + len(folders) or any(len(r) != len(names) for r in rows):
        raise _untidy(path)
    header = header[: len(names)]
    rows = [row for row in rows if [*row] != header]  # Each file of a folder has a header.
    frame = _without_strays(frame.toDF(*map(str, range(len(frame.columns)))), len(names), header)
    if goes_on:
        rows += _telling_rows(frame, table)

    cells = [[row[at] for row in rows] for at in range(len(names))]
    grid = Grid([*map(text_column, cells)], np.arange(len(rows)) + len(origin.header_lines) + 1)
    columns = typed_columns(names, grid, options, replace(hints_of(origin, options), is_part=True))
    notes = [note for note in table.notes if not note.columns and "is repeated" not in note.text]
    typed = (
        cast(name, frame[str(at)], columns[name], cells[at], options, notes).alias(name)
        for at, name in enumerate(names)
    )
    of_folders = (frame[str(at)].alias(name) for at, name in enumerate(folders, len(names)))
    return frame.select(*typed, *of_folders), replace(table, notes=tuple(notes))


def _has_open_quote(text: Any, quote: str) -> bool:
    """Whether a record spans lines, so that each file must be read by one task from its start."""
    quotes = f.length("value") - f.length(f.translate("value", quote, ""))
    return bool(text.where(quotes % 2 == 1).head(1))


def _records(reader: Any, path: str, has_header: bool) -> tuple[Any, list[str]]:
    """Return the records and the header's cells. Spark compares the files' headers if it can."""
    first = reader.csv(path, header=False).head() if has_header else ()
    header = [str(cell or "") for cell in first]
    has_names = all(header) and len({*map(str.lower, header)}) == len(header)
    frame = reader.csv(path, header=has_header, enforceSchema=not has_names, mode="FAILFAST")
    if not has_names and len(frame.inputFiles()) > 1:
        raise InputError(
            f"{path} has a blank or repeated column name, so its files' columns cannot be "
            "matched. Name each column, or each file."
        )
    return frame, header


def _without_strays(frame: Any, width: int, header: list[str]) -> Any:
    """Filter out blank rows and repeats of the header."""
    cells = [f.trim(f.coalesce(frame[str(at)], f.lit(""))) for at in range(width)]
    frame = frame.where(f.concat(*cells) != "")
    names = f.array(*(f.lit(name.strip()) for name in header))
    return frame.where(f.array(*cells) != names) if header else frame


def _telling_rows(frame: Any, table: Table) -> list[tuple[str, ...]]:
    """Return cells from the whole file that may show what its first lines leave open."""
    blank = [column.null_count == len(column) for column in table.data.columns]
    open_ = [at for at, kind in enumerate(table.data.schema.types) if kind != TEXT or blank[at]]
    if not open_:
        return []
    found = frame.agg(*(f.array(*telling_cells(frame[str(at)], blank[at])) for at in open_)).head()
    cells = dict(zip(open_, found, strict=True))
    columns = (cells.get(at, [""] * len(found[0])) for at in range(table.data.num_columns))
    return [tuple(cell or "" for cell in row) for row in zip(*columns, strict=True)]


def _loaded(content: bytes, path: str, options: ReadOptions) -> list[Table]:
    stream = io.BytesIO(content)
    stream.name = path
    return read_tables([stream], {}, options, all_files=False)


def _untidy(path: str) -> InputError:
    return InputError(
        f"{path} has an empty column, or titles, totals or other lines that are no records, and on "
        "a cluster a text file may have only a header and its rows. "
        "Tidy it with `codeact inspect --csv`."
    )
