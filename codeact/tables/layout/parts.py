"""Splits a sheet into the tables that stand below or beside one another."""

import itertools
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from codeact.tables.grid import Grid, blank_mask, to_mask
from codeact.tables.layout.header import find_header
from codeact.tables.layout.rows import (
    LOOKAHEAD,
    Kind,
    Row,
    header_votes,
    is_common,
    is_series,
    reads_as_names,
    rows_of,
    style_of,
    value_columns,
)
from codeact.tables.layout.titles import count_titles

MAX_GAPS = 200
"""With more gaps than this, a file is only loosely spaced, and is taken as one table."""


def split_side_by_side(grid: Grid) -> list[Grid]:
    """Split a grid at the blank columns that part two tables, and are not just spacers.

    The right table must have labels of its own, and another height or the left one's names.
    """
    origins = grid.origins or range(len(grid.columns))
    cuts = [at for at in range(2, len(origins) - 1) if origins[at] - origins[at - 1] > 1]
    for cut in cuts[:10]:
        end = next((other for other in cuts if other > cut), len(origins))
        left, right = grid.with_columns(range(cut)), grid.with_columns(range(cut, end))
        if end - cut > 1 and _are_apart(left, right):
            return [left, *split_side_by_side(grid.with_columns(range(cut, len(origins))))]
    return [grid]


def _are_apart(left: Grid, right: Grid) -> bool:
    spans = [np.sum([~blank_mask(c) for c in side.columns], axis=0) > 1 for side in (left, right)]
    ours, theirs = (
        rows_of(side[span][:LOOKAHEAD]) for side, span in zip((left, right), spans, strict=True)
    )
    if len(ours) < 2 or len(theirs) < 2:
        return False
    values = value_columns(theirs[1:])
    if 0 in values or not all(0 in row.filled for row in theirs):
        return False
    rows = [np.flatnonzero(span) for span in spans]
    dense = rows[1][-1] - rows[1][0] + 1 == len(rows[1])
    other_height = rows[1][-1] > rows[0][-1] or (bool(values) and rows[1][-1] < rows[0][-1])
    return ours[0].cells[0] == theirs[0].cells[0] or bool(dense and other_height)


def split_stacked(grid: Grid) -> Iterator[Grid]:
    """Split a grid at the blank rows after which another table starts."""
    assert grid.after_gap is not None
    if starts := _section_starts(grid):
        yield from (grid[start:stop] for start, stop in itertools.pairwise([*starts, len(grid)]))
        return
    gaps, start = np.flatnonzero(grid.after_gap[1:]) + 1, 0
    header = None
    for gap in gaps.tolist() if len(gaps) <= MAX_GAPS else ():
        header = header or find_header(grid[start:], raw=True)
        if gap <= start + header.size or not header.rows:
            continue
        if starts_table(grid[start + header.size :], gap - start - header.size, header.rows):
            yield grid[start:gap]
            start, header = gap, None
    yield grid[start:]


def _section_starts(grid: Grid) -> list[int]:
    """Return where the tables start in a file whose lines each begin with their table's name and
    with their kind, as in `Trades,Header,...` and `Trades,Data,...`."""
    if grid.fields is None or len(grid.columns) < 4 or grid.fields.min() == grid.fields.max():
        return []
    name, kind = grid.columns[:2]
    is_header = to_mask(pc.equal(kind, kind[0]))
    is_new = np.append(True, to_mask(pc.not_equal(name[1:], name[:-1])))
    starts = np.flatnonzero(is_header)
    is_led = is_header[is_new].all() and is_new.sum() > 1 and kind[0].as_py().isalpha()
    if not is_led or len(starts) > min(MAX_GAPS, len(grid) / 2):
        return []
    return [*starts.tolist()] if len({*grid.fields[starts].tolist()}) > 1 else []


def starts_table(body: Grid, gap: int, header: list[Row]) -> bool:
    """Whether the rows after a gap start a new table, and not more of the one with `header`."""
    rows = rows_of(body[gap : gap + LOOKAHEAD])
    titles = next((at for at, row in enumerate(rows[:5]) if len(row.filled) > 1), None)
    if titles is None:
        return False
    row = rows[titles]
    below = list(itertools.takewhile(lambda other: not other.after_gap, rows[titles + 1 :]))
    repeated = any(row.text.lower() == level.text.lower() for level in header)
    if not below or repeated or count_titles([row, *below]):
        return False
    above = rows_of(body[max(0, gap - LOOKAHEAD) : gap])
    if not value_columns(below):
        reshaped = all(row.filled == other.filled != header[-1].filled for other in below)
        other_count = all(row.fields == other.fields != header[-1].fields for other in below)
        is_named = reads_as_names(row, below) or _changes_subject(above, row, below)
        is_other = other_count or is_named or (reshaped and titles > 0)
        return is_other and len(below) > 1 and not row.has_data
    votes, cells = header_votes(row, below), [row.cells[at] for at in row.filled]
    names = [row.cells[at] for at in (*votes.names, *votes.years)]
    if (
        not votes.for_header
        or len(votes.data) * 4 > len(names)
        or len(set(cells)) * 2 <= len(cells)
    ):
        return False
    # One word in a column of numbers may be a stray value, and a year may be an amount.
    shared = any(a.strip() and a == b for a, b in zip(row.cells, header[-1].cells, strict=True))
    if not (shared or len(votes.names) > 1 or is_series(row)) and _goes_on(above, row, below):
        return False
    if reads_as_names(row, below) or _is_written_like(row, header[-1], below):
        return True
    return len(set(names)) > 1 or shared or titles > 0 or row.filled != header[-1].filled


def _goes_on(above: list[Row], row: Row, below: list[Row]) -> bool:
    """Whether a row may be one more record: it has a label where the others do, their numbers stay
    in the same columns, and it has either a number there too, or a label that is known."""
    values = value_columns(below)
    labels = [at for at in row.filled if at not in values]
    if not labels or not values.keys() <= value_columns(above).keys():
        return False
    is_known = any(row.cells[at] == other.cells[at] for other in above + below for at in labels)
    return is_known or all(row.kinds[at] is not Kind.WORD for at in values)


def _changes_subject(above: list[Row], row: Row, below: list[Row]) -> bool:
    """Whether rows of words share no cell with those above, and start with what could be names.

    That tells something if a column above repeats its few labels, or if one name is a usual one.
    """
    if not above or row.filled != above[-1].filled or any(other.after_gap for other in above[1:]):
        return False
    is_telling = False
    for at in row.filled:
        upper, lower = ([other.cells[at] for other in side] for side in (above, below))
        if row.cells[at] in lower or not {*upper}.isdisjoint([row.cells[at], *lower]):
            return False
        is_name = is_common(row.cells[at]) and not any(map(is_common, upper + lower))
        is_telling |= is_name or 1 < len({*upper}) < len(upper)
    return is_telling


def _is_written_like(row: Row, header: Row, below: list[Row]) -> bool:
    """Whether a row is written as the header is, with names where the rows below have labels."""
    labels = [at for at in row.filled if at not in value_columns(below)]
    is_alike = all(style_of(row.cells[at]) == style_of(header.cells[at]) for at in row.filled)
    is_new = all(row.cells[at] != other.cells[at] for other in below for at in labels)
    return is_alike and is_new and row.filled == header.filled
