"""The column names, from a header of one row, of several, or of none."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from codeact.errors import InputError
from codeact.tables.grid import Grid, Merge
from codeact.tables.layout.rows import (
    LOOKAHEAD,
    Kind,
    Row,
    is_series,
    rows_of,
    set_aside,
    value_columns,
    votes,
)
from codeact.tables.layout.titles import MAX_TITLE_ROWS, count_titles
from codeact.tables.notes import Note, listed, quoted

MAX_LEVELS = 4


@dataclass(frozen=True)
class Header:
    titles: list[Row]
    rows: list[Row]
    names: list[str]
    """As written, so that some may be empty or repeated."""
    size: int
    """How many of the grid's rows come before the data."""
    notes: list[Note]


def given_header(grid: Grid, lines: Sequence[int], label: str) -> Header:
    if not lines:
        return Header([], [], [""] * len(grid.columns), 0, [])
    start, stop = grid.lines.searchsorted([lines[0], lines[-1] + 1]).tolist()
    if start == stop:
        raise InputError(
            f"{label} has no header on {grid.line_word} {lines[0]}: it is blank, or past the end. "
            "Check --header-row."
        )
    rows = rows_of(grid[start:stop])
    titles = rows_of(grid[: min(start, 20)]) + rows_of(grid[max(20, start - 1) : start])
    notes = set_aside(grid, titles, "above the table", doubt=False)
    return Header(titles, rows, _joined(rows, grid.merges), stop, notes)


def find_header(grid: Grid, raw: bool) -> Header:
    rows = rows_of(grid[: MAX_TITLE_ROWS + LOOKAHEAD])
    top = count_titles(rows)
    word = grid.line_word.capitalize()
    headed, doubt = _is_header(rows[top], rows[top + 1 :][:LOOKAHEAD])
    end = top + headed
    merges = [merge for merge in grid.merges if merge.top <= rows[-1].line]
    while headed and end - top < MAX_LEVELS and _continues(rows[top:end], rows[end:], merges):
        end += 1
    while (
        headed and top and end - top < MAX_LEVELS and _groups(rows[top - 1], rows[top:end], merges)
    ):
        top -= 1
    titles, levels = rows[:top], rows[top:end]

    unsure = bool(titles) and len(titles[-1].filled) > 1 and not rows[top].after_gap
    notes = set_aside(grid, titles, "above the table", unsure and titles[-1].text[0] != "#")
    if not headed:
        text = (
            f"{word} {rows[top].line} looks like data, so the table is read as having no header. "
            f"If it holds the names, pass --header-row {rows[top].line}."
        )
        return Header(titles, [], [""] * len(grid.columns), top, [*notes, Note(text, doubt=True)])
    if len(levels) > 1:
        merged = any(levels[0].line <= merge.top <= levels[-1].line for merge in merges)
        text = f"{word}s {listed([level.line for level in levels])} are read as one header."
        notes.append(Note(text + " If not, pass --header-row." * (not merged), doubt=not merged))
    elif doubt:
        text = (
            f"{word} {rows[top].line} is taken as the column names, but may be data. "
            "If it is, pass --header-row none."
        )
        notes.append(Note(text, doubt=True))
    names = _joined(levels, merges)
    if not raw and any(map(_is_rule, rows[end : end + 1])):
        notes += set_aside(grid, [rows[end]], "a row of dashes", doubt="---" not in rows[end].text)
        end += 1
    if not raw and len(rows) > end + 1 and _describes(rows[end], rows[end + 1 :][:LOOKAHEAD]):
        row = rows[end]
        units = [f"{quoted(names[at])} {quoted(row.cells[at].strip())}" for at in row.filled]
        text = f"{word} {row.line} is taken as units, and set aside: {listed(units, 12)}."
        notes.append(Note(text, doubt=True))
        end += 1
    return Header(titles, levels, names, end, notes)


def _is_rule(row: Row) -> bool:
    """As in Markdown, and in what database clients print."""
    return row.text.count("-") > 1 and bool(re.fullmatch(r"[-:+= ]+", row.text))


def _is_header(row: Row, below: Sequence[Row]) -> tuple[bool, bool]:
    """The verdict, and whether there is doubt about it."""
    if not below:
        return not row.has_data, False
    cast = votes(row, below)
    if cast.names:
        return True, len(cast.data) > len(cast.names) + len(cast.years) and not is_series(row)
    if cast.for_header:  # by years alone, and one of them may just be a number
        alike = any(re.fullmatch(r"\d{4}", r.cells[cast.years[0]].strip()) for r in below)
        return True, len(cast.years) == 1 and alike
    if cast.data:
        series = is_series(row) and sum(map(is_series, below)) * 2 < len(below)
        corner = row.filled == [*range(1, len(row.cells))] and all(0 in r.filled for r in below)
        return series or corner, not (series and Kind.NUMBER not in row.kinds)
    # Words over words. A name seldom turns up again in its own column, and is no address.
    others = [other for other in below if other.cells != row.cells]
    recurring = sum(any(other.cells[at] == row.cells[at] for other in others) for at in row.filled)
    address = any(re.fullmatch(r"\S+@\S+\.\w+|https?://\S+", cell) for cell in row.cells)
    if address or (recurring > 1 and recurring * 2 > len(row.filled)):
        return False, True
    return True, recurring > 0 or row.has_data


def _continues(upper: Sequence[Row], rest: Sequence[Row], merges: Sequence[Merge]) -> bool:
    """Whether the next row has names too: the rows above leave gaps or repeats that it settles."""
    if len(rest) < 2 or rest[0].after_gap:
        return False
    row, below = rest[0], rest[1:][:LOOKAHEAD]
    cast, values = votes(row, below), value_columns(below)
    above = [merge for merge in merges if upper[0].line <= merge.top <= upper[-1].line]
    if any(merge.bottom >= row.line for merge in above):
        return True
    stacks = list(zip(*([cell.strip() for cell in level.cells] for level in upper), strict=True))
    repeats = Counter(stacks)
    unsettled = {at for at in row.filled if not any(stacks[at]) or repeats[stacks[at]] > 1}
    if cast.data and (len(cast.names) < len(cast.data) and not is_series(row)):
        return False
    if unsettled & {*cast.names, *cast.years} and (cast.names or len(cast.years) > 1):
        return True
    if row.has_data:
        return False
    spanned = any(merge.left < at <= merge.right for merge in above for at in unsettled)
    if not values:
        return spanned
    # It names only the columns of labels. If such rows come again, they head sections instead.
    again = any(values.keys().isdisjoint(other.filled) for other in below)
    only_labels = values.keys().isdisjoint(row.filled) and not again
    return only_labels and (
        spanned or (len(upper) > 1 and len(upper[-1].filled) > 1 and _is_index(upper, row))
    )


def _is_index(upper: Sequence[Row], row: Row) -> bool:
    """pandas writes the index's name on a line of its own."""
    return all(len({level.cells[at] for level in upper}) in (1, len(upper)) for at in row.filled)


def _groups(row: Row, lower: Sequence[Row], merges: Sequence[Merge]) -> bool:
    """Whether a sparse row straight above the names gathers them into groups."""
    if lower[0].after_gap or row.fields != lower[0].fields or row.text.startswith("#"):
        return False
    first = min(level.filled[0] for level in lower)
    spans = [m for m in merges if m.top == row.line and m.right > m.left and m.left in row.filled]
    last = max(level.filled[-1] for level in lower)
    if len(spans) == 1 and spans[0].right >= last and spans[0].left * 2 > last + 2:
        return False  # a caption at the right edge, such as "in thousands"
    if len(spans) > 1 or any(merge.left > first for merge in spans):
        return True
    stacks = [s for s in zip(*(level.cells for level in lower), strict=True) if "".join(s).strip()]
    over = [at for at in row.filled if any(at in level.filled for level in lower)]
    apart = all(b - a > 1 for a, b in itertools.pairwise(at for at in over if at > first))
    if len(set(stacks)) < len(stacks):
        return row.filled[0] > first or (len(row.filled) > 1 and apart and row.filled[-1] > 1)
    names_others = len(row.filled) - len(over) > 1 and bool(over)
    return apart and (names_others or (len(over) > 1 and row.filled[0] > first))


def _joined(levels: Sequence[Row], merges: Sequence[Merge]) -> list[str]:
    """Each column's labels from top to bottom. A label spans the blanks to its right."""
    stacks: list[list[str]] = [[] for _ in levels[0].cells]
    starts: set[int] = set()
    for depth, level in enumerate(levels):
        ends = {merge.left: merge.right for merge in merges if merge.top == level.line}
        lower = {at for other in levels[depth + 1 :] for at in other.filled}
        # A caption in the corner, over the names of the label columns, is no part of them.
        corner = 0 in lower and ends.get(0, 0) > 0 and lower.isdisjoint(level.filled[1:])
        for start in level.filled[corner and len(level.filled) > 1 :]:
            end = min(ends.get(start, start), len(stacks) - 1)
            while (
                not ends
                and start in lower
                and end + 1 in lower - starts
                and not level.cells[end + 1].strip()
            ):
                end += 1
            for stack in stacks[start : end + 1]:
                stack.append(level.cells[start])
        starts.update(level.filled)
    if len(levels) == 1:
        return ["".join(stack[-1:]) for stack in stacks]
    return [" ".join(dict.fromkeys(part.strip() for part in stack)) for stack in stacks]


def _describes(row: Row, below: Sequence[Row]) -> bool:
    """Units or descriptions: words over the numbers, and nothing that could be a row's label."""
    cast, values = votes(row, below), value_columns(below)
    if cast.data or cast.years or not cast.names or row.has_data or len(row.cells) < 2:
        return False
    cells = [row.cells[at].strip() for at in row.filled if row.cells[at].strip() != "-"]
    if len(cells) == len(cast.names):
        return max(map(len, cells)) <= 12 or len(cells) > 1
    wordy = all(" " in cell or cell[0] in "([" for cell in cells)
    return wordy and len(cast.names) == len(values) > 1 and len(set(cells)) == len(cells)
