"""The first rows of a sheet or a text file as they lie, each with what the loader made of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from codeact.core.table.origin import Origin
from codeact.core.table.record import Table
from codeact.tables.files import detect_format
from codeact.tables.grid import Grid
from codeact.tables.inputs import open_input, read_input, size_of
from codeact.tables.readers.archives import members
from codeact.tables.readers.delimited import Delimited
from codeact.tables.readers.workbooks import read_workbook

Role = Literal["header", "data", "total", "other", "note", "blank"]
"""`other` is a row of another table, and a `note` is in none, as a title or a footnote is."""

MAX_LINES = 2000
MAX_COLUMNS = 100
MAX_CELL_CHARS = 300
_START_BYTES = 2**20


@dataclass(frozen=True)
class RawRow:
    line: int
    role: Role
    cells: list[str]


@dataclass(frozen=True)
class RawSheet:
    rows: list[RawRow]
    line_word: str
    is_whole: bool


def raw_sheet(table: Table, origin: Origin, tables: Sequence[Table]) -> RawSheet | None:
    """Return one of a table's sheets, or None for a source that has no layout, such as JSON."""
    if not (found := _grid(origin)):
        return None
    grid, is_whole = found
    first = grid[: int(grid.lines.searchsorted(MAX_LINES, "right"))]
    columns = [column.to_pylist() for column in first.columns[:MAX_COLUMNS]]
    cells = dict(zip(first.lines.tolist(), zip(*columns, strict=True), strict=False))
    roles, rows = _roles(table, origin, tables), []
    # A sheet shows its empty rows too. In a text file, one record may take several lines.
    for line in range(1, max(cells, default=0) + 1) if grid.is_sheet else cells:
        texts = [(text or "")[:MAX_CELL_CHARS] for text in cells.get(line, [""] * len(columns))]
        rows.append(RawRow(line, roles.get(line, "note" if any(texts) else "blank"), texts))
    return RawSheet(rows, grid.line_word, is_whole and len(first) == len(grid))


def _roles(table: Table, origin: Origin, tables: Sequence[Table]) -> dict[int, Role]:
    """Return the role of each line that some table has. Those of this table come last, and win."""
    own = table.totals_of or table.name
    roles: dict[int, Role] = {}
    for other in sorted(tables, key=lambda one: (one.name == own, one.totals_of == own)):
        is_own = own in (other.name, other.totals_of)
        role: Role = "other" if not is_own else "total" if other.totals_of else "data"
        for part in other.origins:
            if part.lines and (part.file, part.place) == (origin.file, origin.place):
                lines = part.lines.at(np.arange(min(len(part.lines), MAX_LINES)))
                roles |= dict.fromkeys(lines.tolist(), role)
                roles |= dict.fromkeys(part.header_lines, "header" if is_own else "other")
    return roles


def _grid(origin: Origin) -> tuple[Grid, bool] | None:
    """Return the cells, and whether they are all of them. Only a long text's start is read."""
    if not (file := origin.file) or not (origin.sheet or origin.format == "delimited"):
        return None
    if origin.member:
        file = next(one for one in members(file, read_input(file), []) if one.name == origin.member)
    if origin.sheet:
        if detect_format(file, data := read_input(file)[:]) != "workbook":
            return None
        book = read_workbook(data, file.label, [origin.sheet], size_of(file))
        return book.sheets[origin.sheet], True
    if isinstance(file.content, Path):
        with open_input(file) as (stream, _):
            data = stream.read(_START_BYTES)
    else:
        data = file.content[:_START_BYTES]
    is_whole = len(data) < _START_BYTES
    text = data.decode(origin.encoding or "utf-8", errors="replace")
    text = text if is_whole else text[: text.rfind("\n") + 1]
    return Delimited(text.encode(), file.label, origin.delimiter, []).grid([]), is_whole
