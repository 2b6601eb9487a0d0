"""Removes the headers, and the titles above them, that joined exports repeat."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.facts import TEXT
from codeact.core.table.notes import Note
from codeact.tables.grid import Grid, may_match, to_mask
from codeact.tables.layout.header import Header
from codeact.tables.layout.rows import Kind, Row, rows_of

MAX_TITLED_REPEATS = 1000


def without_repeats(body: Grid, header: Header, notes: list[Note]) -> tuple[Grid, dict[int, str]]:
    """Return the remaining rows, and by line any titles that tell the sections apart."""
    if not any(Kind.WORD in level.kinds for level in header.rows):
        return body, {}  # A row of numbers may equal the header by chance.
    *upper, names = header.rows
    exact, reordered = _like(body, names)
    for depth, level in enumerate(reversed(upper), 1):
        exact &= np.roll(_like(body, level)[0], depth)
    if reordered.any() and not upper:
        text = (
            f"The column names come again in another order: {body.place(np.flatnonzero(reordered))}"
            ". The rows below may stand under the wrong names."
        )
        notes.append(Note(text, True, advice="Save each part as a file of its own."))
    if not (ends := np.flatnonzero(exact)).size:
        return body, {}
    starts = ends - len(upper)
    text = f"The header is repeated, and set aside there: {body.place(starts)}."
    notes.append(Note(text, doubt=len(body.columns) == 1))
    for depth in range(len(upper)):
        exact[starts + depth] = True

    known = {title.text for title in header.titles} if len(body.columns) > 1 else set()
    headings: dict[int, str] = {}
    for start in starts[: MAX_TITLED_REPEATS if known else 0].tolist():
        first = max(0, start - len(known))
        for at, row in reversed(list(enumerate(rows_of(body[first:start]), first))):
            if row.text not in known and len(row.filled) > 1:
                break
            exact[at] = True
            if row.text not in known:
                headings.setdefault(int(body.lines[start]), row.text)
    if headings:
        headings[header.rows[0].line] = header.titles[-1].text
    return body[~exact], headings


def _like(grid: Grid, row: Row) -> tuple[np.ndarray, np.ndarray]:
    """Mark the rows that equal this one apart from case and spaces, and those that reorder it."""
    wanted = _plain(pa.array(row.cells, TEXT))
    names = pa.array({*wanted.to_pylist()} - {""}, TEXT)
    spelled = "|".join(re.sub(r"[^a-z\d ]+", ".*", name[:20]) for name in names.to_pylist()[:100])
    if len(names) <= 100 and not may_match(f"(?is){spelled}", grid.columns[row.filled[0]]):
        return np.zeros(len(grid), bool), np.zeros(len(grid), bool)
    among, same = np.ones(len(grid), bool), np.ones(len(grid), bool)
    for at in sorted(range(len(row.cells)), key=lambda at: not row.cells[at].strip()):
        if not among.any():
            break
        column = grid.columns[at]
        cells = _plain(column if among.all() else column.filter(among))
        equal = to_mask(pc.equal(cells, wanted[at]))
        same[among] &= equal
        among[among] = equal | (to_mask(pc.is_in(cells, names)) & bool(row.cells[at].strip()))
    reordered = among & ~same
    if reordered.any():  # A record such as `yes,yes` under `yes,no` is no reordering.
        found = rows_of(grid[reordered][:1])[0]
        reordered &= sorted(_plain(pa.array(found.cells)).to_pylist()) == sorted(wanted.to_pylist())
    return among & same, reordered


def _plain(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return pc.utf8_lower(pc.utf8_trim(cells, ' \t\xa0\ufeff"'))
