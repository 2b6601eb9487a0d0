"""Finds the column names among a file's first records."""

import itertools
import re
import statistics
from collections.abc import Iterable

from codeact.tables.columns import BLANKS
from codeact.tables.delimited import Record
from codeact.tables.table import Note, quoted

MAX_TITLE_LINES = 30


def find_header(head: list[Record], notes: list[Note]) -> tuple[list[str], list[Record]]:
    """The names, and the records below them."""
    start = _count_titles([row for _, row in head])
    for line, row in head[:start]:
        notes.append(set_aside(line, row, "above the table", doubt=extent(row) > 1))
    (line, header), *rows = head[start:]

    if any(map(_looks_like_data, header)):
        text = f"Line {line} is taken as the column names, but looks like data. If so, add names."
        notes.append(Note(text, doubt=True))
    elif len(rows) > 1 and _is_second_header(header, rows[0][1], rows[1][1]):
        header = _joined(header, rows.pop(0)[1])
        notes.append(Note(f"Line {line} and the next are read as one header.", doubt=True))
    if len(rows) > 1 and _is_units(rows[0][1], rows[1][1]):
        notes.append(set_aside(*rows.pop(0), "taken as units", doubt=True))
    return header, rows


def extent(row: list[str]) -> int:
    """How far to the right the row's filled cells reach."""
    return max(position for position, cell in enumerate(row, 1) if cell.strip())


def set_aside(line: int, row: list[str], why: str, doubt: bool) -> Note:
    return Note(f"Line {line}, {why}, is set aside: {quoted(' '.join(filter(None, row)))}.", doubt)


def distinct_names(names: Iterable[str]) -> list[str]:
    wanted = list(names)
    given, taken = set(wanted), dict[str, None]()
    for name in wanted:
        if name in taken:
            numbered = (f"{name}_{number}" for number in itertools.count(2))
            name = next(other for other in numbered if other not in given and other not in taken)
        taken[name] = None
    return list(taken)


def _count_titles(rows: list[list[str]]) -> int:
    """Titles are narrow beside the table; the header is the first record that is not."""
    extents = [extent(row) for row in rows]
    wide = [reach for reach in extents if reach > 1]
    usual = statistics.mode(sorted(wide if len(wide) * 3 >= len(rows) else extents, reverse=True))
    start = next(position for position, reach in enumerate(extents) if reach * 2 > usual)
    if start and extents[start - 1] > 1 and any(map(_looks_like_data, rows[start])):
        start -= 1  # a header that names only the first columns
    return start if start <= MAX_TITLE_LINES else 0


def _looks_like_data(cell: str) -> bool:
    """A number or a date, but not a year, which is a usual name for a column."""
    cell = cell.strip()
    return bool(re.fullmatch(r"-?\d[\d.,/: -]*", cell)) and not re.fullmatch(r"(19|20)\d\d", cell)


def _is_word(cell: str) -> bool:
    return cell.strip().lower() not in BLANKS


def _is_second_header(upper: list[str], lower: list[str], below: list[str]) -> bool:
    """Words that stand under gaps in the header, and over numbers."""
    cells = list(itertools.zip_longest(upper, lower, below, fillvalue=""))
    return (
        not any(map(_looks_like_data, lower))
        and any(name.strip() and not group.strip() for group, name, _ in cells[1:])
        and any(_is_word(name) and _looks_like_data(value) for _, name, value in cells)
    )


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """The lower names, with the group that spans them where they repeat."""
    names, group = [], ""
    for above, name in itertools.zip_longest(upper, lower, fillvalue=""):
        group = above.strip() or group
        names.append(f"{group} {name}" if name.strip() and lower.count(name) > 1 else name or above)
    return names


def _is_units(row: list[str], below: list[str]) -> bool:
    """Nothing but dashes, and short words over numbers."""
    return (
        all(
            cell.strip() in ("", "-")
            or (_is_word(cell) and re.fullmatch(r"\D{1,10}", cell) and _looks_like_data(value))
            for cell, value in itertools.zip_longest(row, below, fillvalue="")
        )
        and len(row) > 1
    )
