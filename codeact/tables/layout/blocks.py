"""Cuts a grid into blocks, each a table's names and rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.notes import Note
from codeact.core.table.record import Verbatim
from codeact.core.text import counted
from codeact.tables.grid import Grid, blank_mask, to_mask
from codeact.tables.layout.fields import fitted_names
from codeact.tables.layout.footnotes import without_footnotes
from codeact.tables.layout.header import Header, find_header, given_header
from codeact.tables.layout.merges import fill_merged
from codeact.tables.layout.parts import split_side_by_side, split_stacked
from codeact.tables.layout.repeats import without_repeats
from codeact.tables.layout.rows import LOOKAHEAD, rows_of, value_columns


@dataclass(frozen=True)
class Block:
    names: list[str]
    """The names as written, so that some may be empty or repeated."""
    grid: Grid
    notes: list[Note] = field(default_factory=list)
    header_lines: tuple[int, ...] = ()
    names_may_be_data: bool = False
    headings: dict[int, str] = field(default_factory=dict)
    """The title of each section of the table, by the line on which the section starts."""
    verbatim: Verbatim | None = None
    header_notes: Sequence[Note] = ()
    """The notes that are about the header and not about the rows."""
    label_columns: int = 1
    """How many columns stand to the left of the numbers."""


def find_blocks(grid: Grid, label: str, options: ReadOptions) -> list[Block]:
    """Return a block for each table in a grid, or none if the grid is blank."""
    raw = options.raw
    if not len(grid := without_blank_rows(grid)):
        return []
    if not (raw and grid.fields is not None):
        grid = _without_blank_columns(grid if raw else _without_rules(grid))
    if options.header_lines is not None:
        return [_block(grid, given_header(grid, options.header_lines, label), raw)]
    if raw:
        return [_block(grid, find_header(grid, raw), raw)]
    if len(sides := split_side_by_side(grid)) > 1:
        sides = [without_blank_rows(replace(side, fields=None)) for side in sides]
    parts = [_without_blank_columns(part) for side in sides for part in split_stacked(side)]
    blocks = [_block(part, find_header(part, raw), raw) for part in parts]
    return [blocks[0], *(replace(block, names_may_be_data=True) for block in blocks[1:])]


def without_blank_rows(grid: Grid) -> Grid:
    blank = np.ones(len(grid), bool)
    for at, column in enumerate(grid.columns):
        blank &= blank_mask(column)
        if at == 0 and len(grid) < 10_000:  # A table pasted from a chat keeps its code fence.
            blank |= to_mask(pc.match_substring_regex(column, r"^```\w*$"))
        if not blank.any():
            break
    if len(grid.columns) == 1 and grid.fields is not None and not blank.all():
        # In a file of one column, "" is a missing value, and only an empty line is no row.
        missing = (grid.fields == 1) & to_mask(pc.equal(grid.columns[0], ""))
        blank &= ~(missing & (np.arange(len(grid)) > blank.argmin()))
    gaps = np.concatenate([[False], blank])[:-1]
    if grid.after_gap is not None:
        gaps |= grid.after_gap
    return replace(grid, after_gap=gaps)[~blank if blank.any() else slice(None)]


def _without_rules(grid: Grid) -> Grid:
    """Take out the lines that a printed list draws between its rows: one long line, or a dash in
    each of several cells."""
    first = grid.columns[0]
    if (
        len(grid.columns) < 2
        or not pc.any(pc.match_substring_regex(first[:1000], "^[-=_+ ]+$")).as_py()
    ):
        return grid
    is_rule = to_mask(pc.match_substring_regex(first, r"^\s*[-=_+]+\s*$"))
    if not is_rule.any():
        return grid
    drawn = grid[is_rule]
    lengths = [pc.utf8_length(pc.utf8_trim_whitespace(c)).to_numpy() for c in drawn.columns]
    is_drawn = (lengths[0] >= 5) | (np.count_nonzero(lengths, axis=0) > 3)
    for column in drawn.columns[1:]:
        is_drawn &= to_mask(pc.match_substring_regex(column, r"^[-=_+\s]*$"))
    is_rule[is_rule] = is_drawn
    return grid if is_rule.all() else grid[~is_rule]


def _without_blank_columns(grid: Grid) -> Grid:
    used = [at for at, column in enumerate(grid.columns) if _is_used(column)]
    return grid.with_columns(used or [0])


def _is_used(column: pa.ChunkedArray) -> bool:
    first = column[0].as_py() if len(column) else ""
    return bool(first.strip()) or not blank_mask(column).all()


def _block(grid: Grid, header: Header, raw: bool) -> Block:
    body, names, notes = grid[header.size :], header.names, list(header.notes)
    headings: dict[int, str] = {}
    if not raw:
        body, headings = without_repeats(body, header, notes)
        body = fill_merged(without_footnotes(body, names, notes), names, notes)
    if body.after_gap is not None and (gaps := int(body.after_gap[1:].sum())):
        notes.append(Note(f"Blank {grid.line_word}s are skipped, in {counted(gaps, 'place')}."))
    verbatim = None
    if body.fields is not None:
        if header.rows:
            names = fitted_names(body, header, notes)
        width = max((row.fields or 0 for row in header.rows), default=len(names))
        if raw:
            cells = pa.table({str(at): column for at, column in enumerate(body.columns)})
            verbatim = Verbatim((header.names + [""] * width)[:width], cells, body.fields)
    kept = [at for at, name in enumerate(names) if name.strip() or _is_used(body.columns[at])]
    return Block(
        [names[at] for at in kept],
        body.with_columns(kept),
        notes,
        header_lines=tuple(row.line for row in header.rows),
        names_may_be_data=header.may_be_data,
        headings=headings,
        verbatim=verbatim,
        header_notes=header.notes,
        label_columns=max(1, min(value_columns(rows_of(body[:LOOKAHEAD])), default=1)),
    )
