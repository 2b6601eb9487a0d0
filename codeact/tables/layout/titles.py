"""Finds the titles above a table."""

import re
from collections.abc import Sequence

from codeact.tables.layout.rows import (
    LOOKAHEAD,
    Kind,
    Row,
    header_votes,
    is_common,
    reads_as_names,
    value_columns,
)

MAX_TITLE_ROWS = 60


def count_titles(rows: Sequence[Row]) -> int:
    """Return how many rows stand above the table. Each is unlike the row that starts it."""
    if _is_one_column(rows):
        gaps = [at for at, row in enumerate(rows) if at and row.after_gap]
        titled = len(gaps) == 1 and gaps[0] < min(4, len(rows) - 1)
        if titled and Kind.WORD in rows[gaps[0]].kinds:
            named = header_votes(rows[gaps[0]], rows[gaps[0] + 1 :]).for_header
            return gaps[0] if named or len(rows[0].text.split()) > 2 else 0
        return 0
    start = 0
    for at in range(1, min(len(rows), MAX_TITLE_ROWS + 1)):
        above, row, below = rows[start:at], rows[at], rows[at + 1 : at + 1 + LOOKAHEAD]
        if _is_table(above) or (row.after_gap and _is_list(above)):
            break
        if len(row.filled) > 1 and _are_titles(above, row, below):
            start = at
    return start


def _is_one_column(rows: Sequence[Row]) -> bool:
    wide = [at for at, row in enumerate(rows) if len(row.filled) > 1]
    return not wide or (wide[0] > 0 and len(wide) * 3 < len(rows) - wide[0])


def _is_table(rows: Sequence[Row]) -> bool:
    """Whether rows agree in kind below a header, unlike settings such as `Account,1234`."""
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


def _is_list(rows: Sequence[Row]) -> bool:
    """Whether rows are a short table of words, with names over them."""
    rows = [row for row in rows if len(row.filled) > 1]
    is_even = len(rows) > 2 and all(row.filled == rows[0].filled for row in rows)
    if not is_even or rows[0].has_data:
        return False
    # A report's settings have a date or a colon somewhere, or names such as "Author".
    keys = [row.cells[row.filled[0]] for row in rows[1:]]
    are_settings = any(re.search(r"[\d:#]", row.text) for row in rows) or any(map(is_common, keys))
    return not are_settings or reads_as_names(rows[0], rows[1:])


def _is_sentence(title: Row, table: Sequence[Row]) -> bool:
    """Whether a row is like "Sales, by region", with a space after its comma as nowhere below."""
    spaced = any(cell.startswith(" ") for row in table for cell in row.cells)
    return title.filled == [0, 1] and title.cells[1].startswith(" ") and not spaced


def _are_titles(above: Sequence[Row], row: Row, below: Sequence[Row]) -> bool:
    votes = header_votes(row, below)
    # In a table of words, rows like these may be records that leave their last cells blank.
    touching = not any(other.after_gap for other in (*above[1:], row))
    recurring = sum(other.filled == above[-1].filled for other in below)
    if (
        touching
        and recurring
        and not value_columns(below)
        and len(above[-1].filled) < len(row.filled)
        and (len(above) > 1 or recurring * 2 > len(below))
    ):
        return False
    if touching and not value_columns(below) and reads_as_names(above[-1], [row, *below]):
        return False
    if all(len(title.filled) == 1 for title in above):
        # A single cell is a title, unless it is a header that leaves the row labels unnamed.
        return above[-1].filled != row.filled[1:] or row.after_gap
    if row.text.startswith("#") or not below or votes.for_data:
        return False
    named = votes.for_header and len(votes.data) < len(votes.names) + len(votes.years)
    if not named and (row.has_data or value_columns(below)):
        return False

    def is_title(title: Row) -> bool:
        width = len(title.filled)
        narrow = width < len(row.filled) and (width <= 2 or width * 2 <= len(row.filled))
        shorter = row.after_gap or title.filled[-1] < row.filled[-1] or width == 1
        comment = re.match(r"#[^,;\t]", title.cells[0]) and (named or title.fields != row.fields)
        sentence = _is_sentence(title, [row, *below]) and (named or " " in title.cells[1].strip())
        setting = named and title.cells[0].endswith(":") and not row.cells[0].endswith(":")
        return (
            bool(comment)
            or (width > 1 and (sentence or setting))
            or (narrow and (named or shorter))
        )

    if all(map(is_title, above)):
        return True
    # A title as wide as the table must be set apart, and the row must name each column of values.
    settings = any(title.cells[title.filled[0]].strip().endswith(":") for title in above)
    whole = (named or settings) and not votes.data
    whole = whole and len(row.filled) >= max(len(other.filled) for other in below[:5])
    other_shape = (
        all(title.fields != row.fields for title in above) and row.fields == below[0].fields
    )
    headed = len(above) > 1 and header_votes(above[0], above[1:]).for_header
    shared = any(a.strip() and a == b for a, b in zip(above[0].cells, row.cells, strict=True))
    return whole and (row.after_gap or other_shape) and not shared and (settings or not headed)
