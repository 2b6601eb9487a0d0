"""Finds the column names, in a header of one row, of several, or of none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from codeact.core.errors import InputError
from codeact.core.table.notes import Note
from codeact.core.text import listed, quoted
from codeact.tables.columns.shapes import MARKS
from codeact.tables.common_words import match_words
from codeact.tables.grid import Grid
from codeact.tables.layout.levels import continues_header, groups_names, join_levels
from codeact.tables.layout.rows import (
    LOOKAHEAD,
    Kind,
    Row,
    header_votes,
    is_series,
    rows_of,
    set_aside_notes,
    value_columns,
)
from codeact.tables.layout.titles import MAX_TITLE_ROWS, count_titles

MAX_LEVELS = 4
_NAMES = {"missing", "none", "null"}  # These marks for a missing value may also name a column.


@dataclass(frozen=True)
class Header:
    titles: list[Row]
    rows: list[Row]
    names: list[str]
    """The names as written, so that some may be empty or repeated."""
    size: int
    """How many of the grid's rows come before the data."""
    notes: list[Note]
    may_be_data: bool = False


def given_header(grid: Grid, lines: Sequence[int], label: str) -> Header:
    """Return the header on the lines that the user named."""
    if not lines:
        return Header([], [], [""] * len(grid.columns), 0, [])
    start, stop = grid.lines.searchsorted([lines[0], lines[-1] + 1]).tolist()
    rows = [row for row in rows_of(grid[start:stop]) if row.filled]
    if not rows:
        raise InputError(
            f"{label} has no header on {grid.line_word} {lines[0]}: it is blank, or past the end. "
            "Check --header-row."
        )
    titles = rows_of(grid[: min(start, 20)]) + rows_of(grid[max(20, start - 1) : start])
    notes = set_aside_notes(grid, titles, "above the table", doubt=False)
    is_disputed = find_header(grid, raw=True).rows != rows
    return Header(
        titles, rows, join_levels(rows, grid.merges), stop, notes, may_be_data=is_disputed
    )


def find_header(grid: Grid, raw: bool) -> Header:
    rows = rows_of(grid[: MAX_TITLE_ROWS + LOOKAHEAD])
    top = count_titles(rows)
    place = f"{grid.line_word.capitalize()} {rows[top].line}"
    headed, doubt = _is_header(rows[top], rows[top + 1 :][:LOOKAHEAD])
    if not headed:
        text = f"{place} looks like data, so the table is read as having no header."
        note = Note(
            text, True, advice=f"If it holds the names, pass --header-row {rows[top].line}."
        )
        notes = [*_title_notes(grid, rows, top), note]
        return Header(rows[:top], [], [""] * len(grid.columns), top, notes)

    end, merges = top + 1, [merge for merge in grid.merges if merge.top <= rows[-1].line]
    while end - top < MAX_LEVELS:
        if continues_header(rows[top:end], rows[end:], merges):
            end += 1
        elif top and groups_names(rows[top - 1], rows[top:end], merges):
            top -= 1
        else:
            break
    levels, notes = rows[top:end], _title_notes(grid, rows, top)
    if len(levels) > 1:
        merged = any(levels[0].line <= merge.top <= levels[-1].line for merge in merges)
        values = value_columns(rows[end:][:LOOKAHEAD])
        labels_only = len(levels) == 2 and values and values.keys().isdisjoint(levels[1].filled)
        doubt = not merged or bool(
            labels_only and not any(m.bottom > m.top == levels[0].line for m in merges)
        )
        text = f"{grid.place(range(top, end)).capitalize()} are read as one header."
        notes.append(Note(text, doubt, advice="If not, pass --header-row." if doubt else ""))
    elif doubt:
        text = f"{place} is taken as the column names, but may be data."
        notes.append(Note(text, True, advice="If it is, pass --header-row none."))
    elif doubt := _may_be_title(rows[top:]):
        text = f"{place} is taken as the column names, but may be a title."
        notes.append(Note(text, True, advice=f"If it is, pass --header-row {rows[end].line}."))
    names = join_levels(levels, merges)
    while not raw and end < min(top + MAX_LEVELS, len(rows) - 1):
        if not (aside := _subheader_notes(grid, names, rows[end], rows[end + 1 :][:LOOKAHEAD])):
            break
        notes += aside
        doubt = doubt or aside[0].doubt  # That row may hold the real names.
        end += 1
    # The upper rows of a header mostly hold values, such as regions or customers.
    has_values = not all(all(match_words(level.text)) for level in levels[:-1])
    return Header(rows[:top], levels, names, end, notes, may_be_data=doubt or has_values)


def _title_notes(grid: Grid, rows: Sequence[Row], top: int) -> list[Note]:
    """Note the titles. They are in doubt if they touch the table and could be records."""
    touching = top and not rows[top].after_gap and not rows[top - 1].text.startswith("#")
    listlike = top > 2 and not value_columns(rows[top + 1 :])
    doubt = bool(touching and (len(rows[top - 1].filled) > 1 or listlike))
    return set_aside_notes(grid, rows[:top], "above the table", doubt)


def _is_header(row: Row, below: Sequence[Row]) -> tuple[bool, bool]:
    """Return whether a row is a header, and whether that verdict is in doubt."""
    if not below:
        return not row.has_data, False
    votes = header_votes(row, below)
    series = is_series(row) and sum(map(is_series, below)) * 2 < len(below)
    if votes.names:
        return True, len(votes.data) > len(votes.names) + len(votes.years) and not series
    if votes.for_header:  # Only years speak for it, and they may just be amounts.
        recent = all(0 <= int(row.cells[at]) - 2005 <= 30 for at in votes.years)
        return True, not (recent or series or len(votes.years) > 2)
    if votes.data:
        corner = row.filled == [*range(1, len(row.cells))] and all(0 in r.filled for r in below)
        cells = [row.cells[at].strip() for at in row.filled]
        numbered = corner and cells == [*map(str, range(len(cells)))]  # pandas writes these.
        sure = numbered or (series and (Kind.NUMBER not in row.kinds or len(votes.data) > 3))
        return series or corner, not sure
    if any(row.cells[at].strip().lower() in MARKS - _NAMES for at in value_columns(below)):
        return False, True
    return _words_over_words(row, [other for other in below if other.cells != row.cells])


def _words_over_words(row: Row, below: Sequence[Row]) -> tuple[bool, bool]:
    """Judge a row of words over words, as `_is_header` does.

    A name seldom turns up again in its own column, or has the pattern of all the cells below it.
    """
    recurring = patterned = coded = 0
    for at in row.filled:
        cell, others = row.cells[at], [other.cells[at] for other in below if at in other.filled]
        recurring += cell in others
        if len(others) > 1:
            patterns = {re.sub(r"\d", "9", text) for text in (cell, *others)}
            patterned += len(patterns) == 1 and "99" in patterns.pop()
            coded += all(text.isupper() and len(text) == len(cell) for text in (cell, *others))
        patterned += bool(re.fullmatch(r"\S+@\S+\.\w+|https?://\S+", cell))
    if patterned or (recurring > 1 and recurring * 2 > len(row.filled)):
        return False, True
    return True, bool(recurring or row.has_data or (coded and not row.text.isupper()))


def _may_be_title(rows: Sequence[Row]) -> bool:
    """Whether the first row of a table of words is set apart by a gap, as a title would be."""
    alone = [row.after_gap for row in rows[1:4]] == [True, False, False]
    return alone and " " in rows[0].text and not value_columns(rows[1:LOOKAHEAD])


def _subheader_notes(grid: Grid, names: list[str], row: Row, below: Sequence[Row]) -> list[Note]:
    """Return a note if the row under the header is no record, but a rule, units or remarks."""
    if re.fullmatch(r"[-:+= ]+", row.text) and (len(row.cells) > 1 or "---" in row.text):
        return set_aside_notes(grid, [row], "a row of dashes", doubt="---" not in row.text)
    votes, values = header_votes(row, below), value_columns(below)
    if votes.data or votes.years or not votes.names or row.has_data or len(row.cells) < 2:
        return []
    cells = [row.cells[at].strip() for at in row.filled if row.cells[at].strip() != "-"]
    units = len(cells) == len(votes.names) and (len(cells) > 1 or len(cells[0]) <= 12)
    wordy = all(" " in cell or cell[0] in "([{" for cell in cells) and len({*cells}) == len(cells)
    if not (units or (wordy and len(votes.names) == len(values) > 1)):
        return []
    said = listed([f"{quoted(names[at])} {quoted(row.cells[at].strip())}" for at in row.filled], 12)
    place = f"{grid.line_word.capitalize()} {row.line}"
    return [Note(f"{place} is taken as units or descriptions, and set aside: {said}.", True)]
