"""Finds the footnotes below a table."""

import re
from collections.abc import Sequence

from codeact.core.table.notes import Note
from codeact.tables.grid import Grid
from codeact.tables.layout.rows import (
    LOOKAHEAD,
    VALUES,
    Kind,
    Row,
    rows_of,
    set_aside_notes,
    value_columns,
)

MAX_FOOTNOTE_ROWS = 60
_KEYWORD = re.compile(
    r"(sources?|notes?|footnotes?|legend|key|quellen?|hinweis|fuente|fonte|notas?|bron)\s*:"
    r"|(generated|exported|printed|created|downloaded|prepared|produced|data extracted)"
    r"(\s*:| (on|by|at|from|\d))|end of (report|file|data)|page \d+ of \d"
    r"|((strictly|company) )?(confidenti[ae]l|vertraulich)\b|(for )?internal use|copyright\b"
    r"|(row|record) count|\(?\d+ (rows?|records?)\b|[*†‡©]+\s*[^\W\d]\w+( |$)|# \w",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"\(?[a-z\d]\) \w|\\?\d{1,2}\.?\s+(\S+ ){4}|\S{1,3} [:=] \w")
"""A footnote that starts with its number, or that explains a mark."""


def without_footnotes(body: Grid, names: Sequence[str], notes: list[Note]) -> Grid:
    rows = rows_of(body[-MAX_FOOTNOTE_ROWS - LOOKAHEAD :])
    if len(names) < 2 or not any(len(row.filled) > 1 for row in rows):
        return body
    width = max(2, sum(bool(name.strip()) for name in names) or len(names))
    start, sure = _first_note(rows, width)
    notes += set_aside_notes(body, rows[start:], "below the table", doubt=not sure)
    return body[: len(body) - len(rows[start:])]


def _first_note(rows: Sequence[Row], width: int) -> tuple[int, bool]:
    """Return the index of the first footnote among the last rows, and whether it is certain."""
    values = value_columns([row for row in rows if len(row.filled) * 2 > width][-LOOKAHEAD:])

    def counts(row: Row) -> bool:
        return len(row.filled) > 1 and any(row.kinds[at] in VALUES for at in values)

    def unlike_record(row: Row) -> bool:
        if len(row.filled) == 1:
            return True
        if _KEYWORD.match(row.text):
            sparse = len(row.filled) < width or bool(values)
            marked = row.after_gap or ":" in row.cells[row.filled[0]]
            return (marked and len(row.filled) == 2) or (sparse and not counts(row))
        has_prose = any(len(row.cells[at].split()) > 4 for at in values)
        return (
            len(row.filled) == 2 and bool(values) and (width > 3 or has_prose) and not counts(row)
        )

    start = len(rows)
    while start > 1 and unlike_record(rows[start - 1]):
        start -= 1
    records = rows[:start]
    spaced = sum(row.after_gap for row in records[1:]) * 2 >= len(records) > 2
    longest = max(len(cell) for row in records for cell in row.cells)
    keywords_are_data = any(_KEYWORD.match(row.text) for row in records)
    for at, row in enumerate(rows[start:], start):
        if _KEYWORD.match(row.text) and not keywords_are_data:
            return at, not counts(row)
        words = row.kinds[row.filled[0]] is Kind.WORD
        words = words and all(other.filled != row.filled for other in records[-LOOKAHEAD // 4 :])
        last_word = row.after_gap and bool(values) and row is rows[-1]
        length = len(row.text.split())
        sentence = length > 2 and (
            row.text.endswith(".") or (length > 3 and len(row.text) > 2 * longest)
        )
        apart = (row.after_gap and not spaced) or row.filled[0] in values
        short = row.fields == 1 and all(other.fields != 1 for other in records)
        prose = len(row.text) > max(50, 2 * longest) or bool(_NUMBERED.match(row.text))
        if prose or (words and (last_word or sentence or (" " in row.text and (apart or short)))):
            # In a table of numbers, a row with none that reads as prose or leads more is no record.
            is_plain = prose or sentence or length > 2 or len(rows) - at > 1
            return at, (bool(values) and is_plain) or (length > 3 and row.after_gap and not spaced)
    return len(rows), True
