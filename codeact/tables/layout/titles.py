"""What stands above a table, and what stands below it."""

import re
from collections.abc import Sequence

from codeact.tables.layout.rows import (
    LOOKAHEAD,
    VALUES,
    Kind,
    Row,
    is_data,
    value_columns,
    votes,
)

MAX_TITLE_ROWS = 60
MAX_FOOTNOTE_ROWS = 60
_FOOTNOTE = re.compile(
    r"[*†‡©#]+\s*\w+ |\(?[a-z\d]\) \w|\d{1,2}\.?\s+\w+ \w+ \w+ \w+ |\(?\d+ (rows?|records?)\b"
    r"|(sources?|notes?|footnotes?|legend|key|quellen?|hinweis|fuente|fonte|notas?|bron)\s*:"
    r"|(generated|exported|printed|created|downloaded|prepared|produced|data extracted)"
    r"(\s*:| (on|by|at|from|\d))|end of (report|file|data)|page \d+ of \d",
    re.IGNORECASE,
)


def count_titles(rows: Sequence[Row]) -> int:
    """How many rows stand above the table: each is unlike the row that then starts it."""
    if _is_one_column(rows):
        gaps = [at for at, row in enumerate(rows) if at and row.after_gap]
        titled = len(gaps) == 1 and gaps[0] < min(4, len(rows) - 1)
        if titled and rows[gaps[0]].kinds[rows[gaps[0]].filled[0]] is Kind.WORD:
            named = votes(rows[gaps[0]], rows[gaps[0] + 1 :]).for_header
            return gaps[0] if named or len(rows[0].text.split()) > 2 else 0
        return 0
    start = 0
    for at in range(1, min(len(rows), MAX_TITLE_ROWS + 1)):
        above, row, below = rows[start:at], rows[at], rows[at + 1 : at + 1 + LOOKAHEAD]
        if _is_table(above):
            break
        if len(row.filled) > 1 and _are_titles(above, row, below):
            start = at
    return start


def _is_one_column(rows: Sequence[Row]) -> bool:
    wide = [at for at, row in enumerate(rows) if len(row.filled) > 1]
    return not wide or (wide[0] > 0 and len(wide) * 3 < len(rows) - wide[0])


def _is_table(rows: Sequence[Row]) -> bool:
    """A header and rows that agree in kind, unlike a list of settings such as `Account,1234`."""
    rows = [row for row in rows if len(row.filled) > 1]
    if len(rows) < 3 or any(row.cells[row.filled[0]].strip().endswith(":") for row in rows[:3]):
        return False
    if any(row.text.startswith("#") for row in rows[1:]):
        return False
    columns = zip(*(row.kinds for row in rows[1:]), strict=True)
    alike = any(
        {*kinds} <= {Kind.NUMBER, Kind.YEAR} or {*kinds} == {Kind.DATE} for kinds in columns
    )
    return alike or (len(rows) > 8 and all(len(row.filled) > 2 for row in rows))


def _are_titles(above: Sequence[Row], row: Row, below: Sequence[Row]) -> bool:
    cast = votes(row, below)
    if all(len(title.filled) == 1 for title in above):
        # Unless it is a header that leaves the column of row labels unnamed.
        names_one = above[-1].filled == row.filled[1:] and not row.after_gap
        return not names_one
    if row.text.startswith("#") or is_data(row, below) or not below:
        return False
    named = cast.for_header and len(cast.data) < len(cast.names) + len(cast.years)
    if not named and (row.has_data or value_columns(below)):
        return False

    def is_title(title: Row) -> bool:
        width = len(title.filled)
        narrow = width < len(row.filled) and (width <= 2 or width * 2 <= len(row.filled))
        shorter = row.after_gap or title.filled[-1] < row.filled[-1] or width == 1
        comment = re.match(r"#[^,;\t]", title.cells[0]) and (named or title.fields != row.fields)
        return bool(comment) or (narrow and (named or shorter))

    if all(map(is_title, above)):
        return True
    # As wide as the table: it must be set apart, and the row must name every column of values.
    whole = named and not cast.data and len(row.filled) >= max(len(r.filled) for r in below[:5])
    other_shape = (
        all(title.fields != row.fields for title in above) and row.fields == below[0].fields
    )
    headed = len(above) > 1 and votes(above[0], above[1:]).for_header
    settings = any(title.cells[title.filled[0]].strip().endswith(":") for title in above)
    shared = any(a.strip() and a == b for a, b in zip(above[0].cells, row.cells, strict=True))
    return whole and (row.after_gap or other_shape) and not shared and (settings or not headed)


def count_footnotes(rows: Sequence[Row], width: int) -> tuple[int, bool]:
    """How many of the last rows are notes, and whether that is certain."""
    if width < 2 or not any(len(row.filled) > 1 for row in rows):
        return 0, True
    values = value_columns([row for row in rows if len(row.filled) * 2 > width][-LOOKAHEAD:])

    def could_be_note(row: Row) -> bool:
        if len(row.filled) == 1 or _FOOTNOTE.match(row.text):
            return len(row.filled) <= 2 or not any(row.kinds[at] in VALUES for at in values)
        counts = any(row.kinds[at] in VALUES for at in values)
        return len(row.filled) == 2 and width > 3 and bool(values) and not counts

    start = len(rows)
    while start > 1 and could_be_note(rows[start - 1]):
        start -= 1
    body = rows[:start]
    spaced = sum(row.after_gap for row in body[1:]) * 2 >= len(body) > 2
    longest = max(len(cell) for row in body for cell in row.cells)
    marked = {match[0] for row in body if (match := _FOOTNOTE.match(row.text))}
    for at, row in enumerate(rows[start:], start):
        counts = any(row.kinds[at] in VALUES for at in values) and len(row.filled) > 1
        if _FOOTNOTE.match(row.text) and not marked and (not counts or row.after_gap):
            return len(rows) - at, not counts
        prose = len(row.text.split()) > 3 and len(row.text) > 2 * longest
        words = " " in row.text and row.kinds[row.filled[0]] is Kind.WORD
        short = row.fields == 1 and all(other.fields != 1 for other in body)
        if prose or (
            words and ((row.after_gap and not spaced) or short or row.filled[0] in values)
        ):
            return len(rows) - at, len(row.text.split()) > 3 and row.after_gap
    return 0, True
