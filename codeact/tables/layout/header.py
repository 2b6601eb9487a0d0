"""Finds the column names, in a header of one row, of several, or of none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from codeact.core.errors import InputError
from codeact.core.table.notes import Choice, Note
from codeact.core.text import listed, quoted
from codeact.tables.columns.shapes import MARKS
from codeact.tables.common_words import match_words
from codeact.tables.grid import Grid
from codeact.tables.layout.levels import continues_header, count_upper_levels, join_levels
from codeact.tables.layout.rows import (
    LOOKAHEAD,
    MAX_LEVELS,
    Kind,
    Row,
    header_votes,
    is_series,
    rows_of,
    set_aside_notes,
    value_columns,
)
from codeact.tables.layout.titles import MAX_TITLE_ROWS, count_titles

_HEADINGS_AHEAD = 200
"""How many rows are looked at, to see whether a row like the header's last one comes again."""
_NO_HEADER = Choice("There are no column names", "header_row", "none")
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
            text,
            True,
            advice=f"If it holds the names, pass --header-row {rows[top].line}.",
            choices=(_NO_HEADER, _names_in(grid, rows[top : top + 1])),
        )
        notes = [*_title_notes(grid, rows, top), note]
        return Header(rows[:top], [], [""] * len(grid.columns), top, notes)

    end, merges = top + 1, [merge for merge in grid.merges if merge.top <= rows[-1].line]
    while end - top < MAX_LEVELS:
        is_lone = end < len(rows) and len(rows[end].filled) == 1
        rest = rows_of(grid[end : end + _HEADINGS_AHEAD]) if is_lone else rows[end:]
        if continues_header(rows[top:end], rest, merges):
            end += 1
        elif count := count_upper_levels(rows[:top], rows[top:end], rows[end:][:LOOKAHEAD], merges):
            top -= count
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
        # Names over numbers settle it, since a record would have numbers there.
        is_open = doubt and (not values or bool(labels_only) or len(values) < 2)
        choices = (_names_in(grid, levels), _names_in(grid, levels[:1]))
        doubted = Note(text, True, advice="If not, pass --header-row.", choices=choices)
        notes.append(doubted if is_open else Note(text))
    elif doubt:
        text = f"{place} is taken as the column names, but may be data."
        notes.append(
            Note(
                text,
                True,
                advice="If it is, pass --header-row none.",
                choices=(_names_in(grid, levels), _NO_HEADER),
            )
        )
    elif doubt := _may_be_title(rows[top:]):
        text = f"{place} is taken as the column names, but may be a title."
        advice = f"If it is, pass --header-row {rows[end].line}."
        choices = (_names_in(grid, levels), _names_in(grid, rows[end : end + 1]))
        notes.append(Note(text, True, advice=advice, choices=choices))
    names = join_levels(levels, merges)
    while not raw and end < min(top + MAX_LEVELS, len(rows) - 1):
        if not (aside := _subheader_notes(grid, names, rows[end], rows[end + 1 :][:LOOKAHEAD])):
            break
        notes += aside
        doubt = doubt or "---" not in rows[end].text  # That row may hold the real names.
        end += 1
    # The upper rows of a header mostly hold values, such as regions or customers.
    has_values = not all(all(match_words(level.text)) for level in levels[:-1])
    return Header(rows[:top], levels, names, end, notes, may_be_data=doubt or has_values)


def _names_in(grid: Grid, rows: Sequence[Row]) -> Choice:
    lines = "-".join(dict.fromkeys(str(row.line) for row in (rows[0], rows[-1])))
    return Choice(f"The column names are on {grid.line_word} {lines}", "header_row", lines)


def _title_notes(grid: Grid, rows: Sequence[Row], top: int) -> list[Note]:
    """Note the titles. They are in doubt if they touch the table and could be records."""
    touching = top and not rows[top].after_gap and not rows[top - 1].text.startswith("#")
    listlike = top > 2 and not value_columns(rows[top + 1 :])
    has_names = len(header_votes(rows[top], rows[top + 1 :]).names) > 0
    doubt = bool(touching and not has_names and (len(rows[top - 1].filled) > 1 or listlike))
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
        recent = all(0 <= float(row.cells[at]) - 2005 <= 30 for at in votes.years)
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
    recurring = patterned = coded = phrased = 0
    for at in row.filled:
        cell, others = row.cells[at], [other.cells[at] for other in below if at in other.filled]
        recurring += cell in others
        if len(others) > 1:
            patterns = {re.sub(r"\d", "9", text) for text in (cell, *others)}
            patterned += len(patterns) == 1 and "99" in patterns.pop()
            coded += all(text.isupper() and len(text) == len(cell) for text in (cell, *others))
            shared = set.intersection(*({*enumerate(text.split())} for text in (cell, *others)))
            phrased += bool(shared) and len(others) > 2 and not all(match_words(cell))
        patterned += bool(re.fullmatch(r"\S+@\S+\.\w+|https?://\S+", cell))
    if (
        patterned
        or phrased == len(row.filled) > 1
        or (recurring > 1 and recurring * 2 > len(row.filled))
    ):
        return False, True
    return True, bool(recurring or phrased or row.has_data or (coded and not row.text.isupper()))


def _may_be_title(rows: Sequence[Row]) -> bool:
    """Whether the first row of a table of words is set apart by a gap, as a title would be."""
    alone = [row.after_gap for row in rows[1:4]] == [True, False, False]
    return alone and " " in rows[0].text and not value_columns(rows[1:LOOKAHEAD])


def _subheader_notes(grid: Grid, names: list[str], row: Row, below: Sequence[Row]) -> list[Note]:
    """Return a note if the row under the header is no record, but a rule, units or remarks."""
    if re.fullmatch(r"[-:+= ]+", row.text) and (len(row.cells) > 1 or "---" in row.text):
        return set_aside_notes(grid, [row], "a row of dashes", doubt="---" not in row.text)
    votes, values = header_votes(row, below), value_columns(below)
    if votes.data or votes.years or not votes.names or row.has_data or row.filled == [0]:
        return []
    cells = [row.cells[at].strip() for at in row.filled if row.cells[at].strip() != "-"]
    are_bracketed = all(row.cells[at].strip()[0] in "([{" for at in votes.names)
    units = len(cells) == len(votes.names) and (len(cells) > 1 or len(cells[0]) <= 12)
    # A record may lack its numbers, but then says the same of each one.
    differ = len({*cells}) == len(cells) and len(votes.names) == len(values) > 1
    echoes = any(row.cells[at] == names[at] for at in row.filled)
    wordy = differ and (echoes or all(" " in cell or cell[0] in "([{" for cell in cells))
    if not (units or wordy or are_bracketed):
        return []
    said = listed([f"{quoted(names[at])} {quoted(row.cells[at].strip())}" for at in row.filled], 12)
    place = f"{grid.line_word.capitalize()} {row.line}"
    is_open = len(votes.names) < 2 and not are_bracketed
    return [Note(f"{place} is taken as units or descriptions, and set aside: {said}.", is_open)]
