"""The loader alone: files as DataFrames, with no model and no sandbox."""

import functools
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from codeact.core.errors import ReadingWarning
from codeact.core.settings.options import Settings
from codeact.core.settings.read_options import ReadingKeywords, checked_reading
from codeact.core.table.record import Table
from codeact.core.text import listed, quoted
from codeact.tables import Source, Store, distinct_names, pick_table, read_tables
from codeact.tables.open import without_hidden_sheets
from codeact.tables.stacking.chosen import chosen_stack
from codeact.tables.stacking.notations import with_shared_notations

if TYPE_CHECKING:
    import duckdb

_store = functools.cache(Store)
"""The store for each memory size. It is never closed, as one relation may be part of another."""


def load(
    source: Source | pd.DataFrame, *, table: str | None = None, **reading: Unpack[ReadingKeywords]
) -> pd.DataFrame:
    """Read a file, "-" for standard input, an open file or a DataFrame, as `codeact ask` would.

    Of several tables, this gives the one named `table`, or else the first. Each change is listed
    in the frame's `attrs["notes"]`. Each doubt is in `attrs["warnings"]`, and is issued as a
    `ReadingWarning`. The other keywords override guesses: `delimiter`, `encoding`, `header_row`,
    `sheet`, `date_order`, `decimal`, `types` and `raw`.
    """
    return _frame(*_picked(_read([source], reading), table))


def load_all(
    *sources: Source | pd.DataFrame, **reading: Unpack[ReadingKeywords]
) -> dict[str, pd.DataFrame]:
    """Every table of these files, folders and workbooks, by name. The rest is as for `load`."""
    frames = {}
    for table in _read(list(sources), reading):  # A comprehension would shift `stacklevel`.
        frames[table.name] = _frame(table, table.warnings)
    return frames


def load_stack(
    *sources: Source,
    columns: Mapping[str, str] | None = None,
    match: Mapping[str, str] | None = None,
    totals: bool = False,
    **reading: Unpack[ReadingKeywords],
) -> pd.DataFrame:
    """Read like files or sheets as the one table that a question gets.

    `columns` gives each wanted column its type or its unit, and picks among several kinds of table.
    `match` is as --match, and `totals` gives the rows of totals instead.
    """
    options, matches = checked_reading(reading), match or {}
    tables = read_tables(sources, {}, options, to_stack=True)
    tables = with_shared_notations(tables, matches, options, None)
    table = chosen_stack(
        without_hidden_sheets(tables, options.sheets), columns or {}, matches, totals
    )
    return _frame(table, table.warnings)


def load_relation(
    source: Source,
    *,
    table: str | None = None,
    memory: str = Settings.memory,
    **reading: Unpack[ReadingKeywords],
) -> "duckdb.DuckDBPyRelation":
    """Like `load`, for a file of any size: a DuckDB relation, whose rows lie on disk.

    The file is read in parts if a question with this `memory` would read it so.
    """
    import duckdb

    store = _store(Settings(memory=memory).memory_bytes)
    tables = read_tables([source], {}, checked_reading(reading), store=store)
    chosen, doubts = _picked(tables, table)
    for doubt in doubts:
        warnings.warn(doubt, ReadingWarning, stacklevel=2)
    parts = store.relation(chosen).parts
    return duckdb.read_parquet([*map(str, parts)], hive_partitioning=False)


def _picked(tables: list[Table], name: str | None) -> tuple[Table, list[str]]:
    chosen, others = pick_table(tables, name)
    doubts = chosen.warnings
    if others:
        doubts.append(
            f"{quoted(chosen.name)} is loaded, but not {listed([*map(quoted, others)])}. "
            "Choose with table=, or use load_all."
        )
    return chosen, doubts


def _read(sources: list[Source | pd.DataFrame], reading: ReadingKeywords) -> list[Table]:
    files = [source for source in sources if not isinstance(source, pd.DataFrame)]
    frames = [source for source in sources if isinstance(source, pd.DataFrame)]
    named = dict(zip(distinct_names(["frame"] * len(frames)), frames, strict=True))
    return read_tables(files, named, checked_reading(reading))


def _frame(table: Table, doubts: list[str]) -> pd.DataFrame:
    frame = table.to_frame()
    frame.attrs = {
        "notes": [str(note) for note in table.notes],
        "warnings": doubts,
        "units": dict(table.units),
    }
    for doubt in doubts:
        warnings.warn(doubt, ReadingWarning, stacklevel=3)
    return frame
