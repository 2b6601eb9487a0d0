"""Cuts a grid into blocks, each a table's names and rows."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.reading import Reading
from codeact.tables.grid import Grid, Mask, Verbatim, blanks, mask
from codeact.tables.layout.header import Header, find_header, given_header
from codeact.tables.layout.merges import fill_merged
from codeact.tables.layout.rows import LOOKAHEAD, Row, rows_of, set_aside, value_columns, votes
from codeact.tables.layout.titles import MAX_FOOTNOTE_ROWS, count_footnotes, count_titles
from codeact.tables.notes import Note, counted

MAX_GAPS = 200
"""With more gaps than this, a file is only loosely spaced, and is taken as one table."""


@dataclass(frozen=True)
class Block:
    names: list[str]
    """As written, so that some may be empty or repeated."""
    grid: Grid
    notes: list[Note] = field(default_factory=list)
    header_lines: tuple[int, ...] = ()
    headings: dict[int, str] = field(default_factory=dict)
    """By line, the title of the part of the table that starts there."""
    verbatim: Verbatim | None = None


def find_blocks(grid: Grid, label: str, reading: Reading) -> list[Block]:
    """A grid with nothing in it has none."""
    grid = _without_blank_rows(grid)
    if not len(grid):
        return []
    if reading.header_lines is not None:
        grid = _without_blank_columns(grid, reading.raw)
        return [_block(grid, given_header(grid, reading.header_lines, label), reading.raw)]
    blocks = []
    for part in [grid] if reading.raw else _stacked(grid):
        part = _without_blank_columns(part, reading.raw)
        blocks.append(_block(part, find_header(part, reading.raw), reading.raw))
    return blocks


def _without_blank_rows(grid: Grid) -> Grid:
    blank = np.ones(len(grid), bool)
    for at, column in enumerate(grid.columns):
        blank &= blanks(column)
        if at == 0 and len(grid) < 10_000:  # a table pasted from a chat keeps its fence
            blank |= mask(pc.match_substring_regex(column, r"^```\w*$"))
        if not blank.any():
            return replace(grid, after_gap=blank)
    return replace(grid, after_gap=np.concatenate([[False], blank])[:-1])[~blank]


def _without_blank_columns(grid: Grid, raw: bool) -> Grid:
    if raw and grid.fields is not None:
        return grid
    return grid.with_columns([at for at, column in enumerate(grid.columns) if _is_used(column)])


def _is_used(column: pa.ChunkedArray) -> bool:
    first = column[0].as_py() if len(column) else ""
    return bool(first.strip()) or not blanks(column).all()


def _stacked(grid: Grid) -> Iterator[Grid]:
    """A sheet may hold tables one below another, each after a gap and with a header of its own."""
    assert grid.after_gap is not None
    gaps, start = np.flatnonzero(grid.after_gap[1:]) + 1, 0
    header = None
    for gap in gaps.tolist() if len(gaps) <= MAX_GAPS else ():
        header = header or find_header(grid[start:], raw=True)
        if gap <= start + header.size or not header.rows:
            continue
        rows = rows_of(grid[gap : gap + LOOKAHEAD])
        if _starts_table(rows, header.rows):
            yield grid[start:gap]
            start, header = gap, None
    yield grid[start:]


def _starts_table(rows: list[Row], header: list[Row]) -> bool:
    titles = next((at for at, row in enumerate(rows[:5]) if len(row.filled) > 1), None)
    if titles is None or any(row.after_gap for row in rows[titles + 1 : titles + 2]):
        return False
    row = rows[titles]
    below = list(itertools.takewhile(lambda other: not other.after_gap, rows[titles + 1 :]))
    if not below or any(_same(row, level) for level in header) or count_titles([row, *below]):
        return False
    cast, cells = votes(row, below), [row.cells[at] for at in row.filled]
    reshaped = all(row.fields == other.fields != header[-1].fields for other in below)
    if not value_columns(below):
        return reshaped and len(below) > 1 and not row.has_data
    names = [row.cells[at] for at in (*cast.names, *cast.years)]
    if not cast.for_header or len(cast.data) * 4 > len(names) or len(set(cells)) * 2 <= len(cells):
        return False
    # One word in a column of numbers may be a stray value.
    shared = any(a.strip() and a == b for a, b in zip(row.cells, header[-1].cells, strict=True))
    return len(set(names)) > 1 or shared or titles > 0 or row.filled != header[-1].filled


def _same(row: Row, other: Row) -> bool:
    return [cell.strip() for cell in row.cells] == [cell.strip() for cell in other.cells]


def _block(grid: Grid, header: Header, raw: bool) -> Block:
    body, names, notes = grid[header.size :], header.names, list(header.notes)
    headings: dict[int, str] = {}
    if not raw:
        body = _without_repeated_header(body, header, headings, notes)
        tail = rows_of(body[-MAX_FOOTNOTE_ROWS - LOOKAHEAD :])
        width = sum(bool(name.strip()) for name in names) or len(names)
        count, sure = count_footnotes(tail, max(width, min(2, len(names))))
        notes += set_aside(grid, tail[len(tail) - count :], "below the table", doubt=not sure)
        body = fill_merged(body[: len(body) - count], names, notes)
    if body.after_gap is not None and (gaps := int(body.after_gap[1:].sum())):
        notes.append(Note(f"Blank {grid.line_word}s are skipped, in {counted(gaps, 'place')}."))
    verbatim = None
    if body.fields is not None:
        if header.rows:
            names = _fitted(body, header, notes)
        width = max((row.fields or 0 for row in header.rows), default=len(names))
        verbatim = Verbatim(header.names[:width], body) if raw else None
    kept = [at for at, name in enumerate(names) if name.strip() or _is_used(body.columns[at])]
    return Block(
        [names[at] for at in kept],
        body.with_columns(kept),
        notes,
        header_lines=tuple(row.line for row in header.rows),
        headings=headings,
        verbatim=verbatim,
    )


def _without_repeated_header(
    body: Grid, header: Header, headings: dict[int, str], notes: list[Note]
) -> Grid:
    """Joined exports repeat the header, and often a title above it."""
    repeats = np.zeros(len(body), bool)
    for level in header.rows:
        repeats |= _equal_rows(body, level)
    if not repeats.any():
        return body
    rows = np.flatnonzero(repeats)
    text = f"The header is repeated, and set aside there: {body.place(rows)}."
    notes.append(Note(text, doubt=len(body.columns) == 1))
    known = {title.text for title in header.titles}
    for at in rows[:1000].tolist() if known and len(body.columns) > 1 else ():
        first = max(0, at - len(known))
        for above, row in reversed(list(enumerate(rows_of(body[first:at]), first))):
            if row.text not in known and len(row.filled) > 1:
                break
            repeats[above] = True
            if row.text not in known:
                headings.setdefault(int(body.lines[at]), row.text)
    if headings:
        headings[header.rows[0].line] = header.titles[-1].text
    return body[~repeats]


def _equal_rows(grid: Grid, row: Row) -> Mask:
    *others, last = row.filled
    equal = mask(pc.equal(grid.columns[last], row.cells[last])).copy()
    for at in others:
        if equal.any():  # few rows are left by now, so that it costs little to be lenient
            cells = pc.utf8_trim(grid.columns[at].filter(equal), ' \ufeff"')
            equal[equal] = mask(pc.equal(pc.utf8_lower(cells), row.cells[at].strip(' "').lower()))
    return equal


def _fitted(body: Grid, header: Header, notes: list[Note]) -> list[str]:
    """The names, once it is clear that each record's fields stand under the right ones."""
    assert body.fields is not None
    names, width = header.names, max(row.fields or 0 for row in header.rows)
    beyond = int(np.searchsorted(body.origins, width)) if body.origins else width
    long = np.zeros(len(body), bool)
    for column in body.columns[beyond:]:
        long |= ~blanks(column)
    named = max(row.filled[-1] for row in header.rows)
    needed = (body.origins[named] if body.origins else named) + 1
    if (short := np.flatnonzero(body.fields < needed)).size:
        text = f"Too few fields on {body.place(short)}: the last columns are read as missing."
        notes.append(Note(text, doubt=True))
    if not long.any():
        return names
    if len(names) == beyond + 1 and (body.fields == width + 1).all() and _numbers_rows(body):
        notes.append(Note("The header has no name for the first column, which numbers the rows."))
        return ["", *names[:-1]]
    rows = np.flatnonzero(long)
    text = (
        f"Too many fields on {body.place(rows)}: {body.fields[rows[0]]}, where the header has "
        f"{width}. Cells there may stand under the wrong names, and the last are in added columns. "
        "Put quotes around cells that hold the delimiter, or pass --header-row."
    )
    notes.append(Note(text, doubt=True))
    return names


def _numbers_rows(body: Grid) -> bool:
    """As R and pandas write them."""
    cells = body.columns[0][:100].to_pylist()
    return (
        any(cells == [str(n + first) for n in range(len(cells))] for first in (0, 1))
        and len(cells) > 1
    )
