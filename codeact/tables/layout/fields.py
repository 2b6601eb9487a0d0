"""Checks that each record of a text file has its fields under the right names."""

import re

import numpy as np

from codeact.core.table.notes import Note
from codeact.tables.grid import Grid, blank_mask
from codeact.tables.layout.header import Header

ROW_NAMES = "The header is one name short, so the first column is taken to have none."


def fitted_names(body: Grid, header: Header, notes: list[Note]) -> list[str]:
    """Return the column names, with a note for records that have too few or too many fields."""
    assert body.fields is not None
    names, width = header.names, max(row.fields or 0 for row in header.rows)
    origins = body.origins or range(len(names))
    needed = origins[max(row.filled[-1] for row in header.rows)] + 1
    if (short := np.flatnonzero(body.fields < needed)).size:
        text = f"Too few fields on {body.place(short)}: the last columns are read as missing."
        notes.append(Note(text, doubt=True))
    wide = body.fields > width
    if not wide.any():
        return names
    beyond = int(np.searchsorted(origins, width))
    long = np.zeros(len(body), bool)
    for column in body.columns[beyond:]:
        long |= ~blank_mask(column)
    if not wide.all():
        # A spare delimiter at the end is harmless, unless a cell has slid into a column of blanks.
        empty = blank_mask(body.columns[beyond - 1])
        long |= wide & ~empty & (empty[~wide].mean() > 0.5)
    if not long.any():
        return names
    if len(names) == beyond + 1 and (body.fields == width + 1).all() and _has_row_names(body):
        notes.append(Note(ROW_NAMES, doubt=not _numbers_rows(body)))
        return ["", *names[:-1]]
    rows = np.flatnonzero(long)
    text = (
        f"Too many fields on {body.place(rows)}: {body.fields[rows[0]]}, where the header has "
        f"{width}. Cells there may stand under the wrong names."
    )
    advice = "Put quotes around cells that hold the delimiter, or pass --header-row."
    notes.append(Note(text, True, advice=advice))
    return names


def _has_row_names(body: Grid) -> bool:
    """Whether the first column has R's row names. Unquoted amounts such as 3,50 look similar."""
    first, before, last = (body.columns[at][:100].to_pylist() for at in (0, -2, -1))
    pairs = zip(before, last, strict=True)
    torn = all(re.fullmatch(r"-?\d+,\d{1,3}", f"{whole},{part}") for whole, part in pairs)
    return _numbers_rows(body) or (len(set(first)) == len(first) and not torn)


def _numbers_rows(body: Grid) -> bool:
    cells = body.columns[0][:100].to_pylist()
    serials = ([str(first + n) for n in range(len(cells))] for first in (0, 1))
    return len(cells) > 1 and cells in serials
