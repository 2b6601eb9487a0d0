"""Turns the user's files and frames into tables with names that differ."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from codeact.errors import InputError
from codeact.tables.columns import typed
from codeact.tables.delimited import read_records
from codeact.tables.header import distinct_names
from codeact.tables.layout import find_grid
from codeact.tables.table import Note, Table, quoted
from codeact.tables.totals import without_totals


def read_tables(files: Sequence[str | os.PathLike[str]], frames: Mapping[str, Any]) -> list[Table]:
    if not files and not frames:
        raise InputError("There is no table to ask about. Name at least one CSV file.")
    for file in files:
        if not isinstance(file, str | os.PathLike):
            raise InputError(
                f"A file is named by its path, not by a {type(file).__name__}. "
                "Pass a DataFrame as tables={'name': frame}."
            )
    paths = [Path(os.path.expanduser(file)) for file in files]  # noqa: PTH111 (never raises)
    names = distinct_names(
        [*map(str, frames), *(os.fsencode(path.stem).decode(errors="replace") for path in paths)]
    )
    return [
        *map(_from_file, names[len(frames) :], paths),
        *map(_from_frame, names, frames.values()),
    ]


def _from_file(name: str, path: Path) -> Table:
    notes: list[Note] = []
    records, delimiter = read_records(path, notes)
    grid = find_grid(records, path, notes)
    grid = without_totals(grid, delimiter, notes)
    columns = {
        column: typed(column, cells, grid.lines, delimiter, notes)
        for column, cells in grid.columns.items()
    }
    return Table(name, pa.table(columns), tuple(notes), path)


def _from_frame(name: str, frame: Any) -> Table:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"tables[{name!r}] is a {type(frame).__name__}. Pass a DataFrame.")
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    if not frame.shape[1]:
        raise InputError(f"tables[{name!r}] has no columns. Pass a DataFrame with data.")
    labels = [" ".join(map(str, c)).strip() if isinstance(c, tuple) else str(c) for c in frame]
    columns, notes = {}, []
    for column, (_, values) in zip(distinct_names(labels), frame.items(), strict=True):
        try:
            columns[column] = pa.array(values)
        except (pa.ArrowException, OverflowError):
            columns[column] = pa.array(values.astype("str"))
            notes.append(Note(f"Column {quoted(column)} mixes types, so it became text.", True))
    return Table(name, pa.table(columns), tuple(notes))
