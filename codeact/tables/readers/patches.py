"""Adds what calamine leaves out to the rows that it reads."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import Any

from python_calamine import CalamineSheet

from codeact.tables.readers.cells import Formatted
from codeact.tables.readers.formats import NumberFormat

Patches = dict[int, dict[int, str | NumberFormat]]
"""What calamine misses, by row and column from 0: a cell's text, or its format."""

_DAY_ZERO = datetime(1899, 12, 31)


def patched_rows(sheet: CalamineSheet, patches: Patches) -> Iterator[list[Any]]:
    """Yield a sheet's rows from cell A1 on, with the patches applied."""
    faults = [
        (row, at) for row in patches for at, fix in patches[row].items() if isinstance(fix, str)
    ]
    corners = [*faults, *filter(None, [sheet.end])]
    if not corners:
        return
    height, width = (max(ends) + 1 for ends in zip(*corners, strict=True))
    rows = sheet.iter_rows() if sheet.end else iter(())
    reach = sheet.end[1] + 1 if sheet.end else 0
    for number in range(height):
        cells: list[Any] = next(rows, [])
        cells = [""] * (reach - len(cells)) + cells + [""] * (width - reach)
        for at, fix in patches.get(number, {}).items():
            if at < width:
                cells[at] = fix if isinstance(fix, str) else _in_format(cells[at], fix)
        yield cells


def _in_format(cell: Any, look: NumberFormat) -> object:
    if type(cell) in (int, float):
        return Formatted(cell, look)
    if isinstance(cell, str):
        return look.indented(cell)
    if look.duration and isinstance(cell, date):
        moment = datetime.fromisoformat(cell.isoformat())
        if moment.year == 1900:  # The cell is a sum of hours that is past one day.
            return moment - _DAY_ZERO
    return cell
