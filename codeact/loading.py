"""The loader alone: files as DataFrames, with no model and no sandbox."""

import warnings
from typing import Unpack

import pandas as pd

from codeact.errors import ReadingWarning
from codeact.reading import ReadingKeywords, checked_reading
from codeact.tables import Source, Table, distinct_names, listed, pick_table, quoted, read_tables


def load(
    source: Source | pd.DataFrame, *, table: str | None = None, **reading: Unpack[ReadingKeywords]
) -> pd.DataFrame:
    """Read a file, "-" for standard input, an open file or a DataFrame, as `codeact ask` would.

    Of several tables, this gives the one named `table`, or else the first. Each change is listed
    in the frame's `attrs["notes"]`. Each doubt is in `attrs["warnings"]`, and is issued as a
    `ReadingWarning`. The other keywords override guesses: `delimiter`, `encoding`, `header_row`,
    `sheet`, `date_order`, `decimal`, `types` and `raw`.
    """
    chosen, others = pick_table(_read([source], reading), table)
    doubts = chosen.warnings
    if others:
        doubts.append(
            f"{quoted(chosen.name)} is loaded, but not {listed([*map(quoted, others)])}. "
            "Choose with table=, or use load_all."
        )
    return _frame(chosen, doubts)


def load_all(
    *sources: Source | pd.DataFrame, **reading: Unpack[ReadingKeywords]
) -> dict[str, pd.DataFrame]:
    """Every table of these files, folders and workbooks, by name. The rest is as for `load`."""
    frames = {}
    for table in _read(list(sources), reading):  # a comprehension would shift the warning's line
        frames[table.name] = _frame(table, table.warnings)
    return frames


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
