"""Excel's older xls, through xlrd, which also tells errors and number formats."""

import io
from collections.abc import Callable, Iterator
from typing import Any

import xlrd

from codeact.tables.grid import UNSAVED, Merge
from codeact.tables.readers.cells import Look, Sheet, Shown, grid_of, look_of


def read_xls(data: bytes, label: str, choose: Callable[[list[str]], list[str]]) -> Iterator[Sheet]:
    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO()
    )
    formats = {key: found.format_str or "" for key, found in book.format_map.items()}
    looks = [look_of(formats.get(style.format_key, "")) for style in book.xf_list]
    for name in choose(book.sheet_names()):
        sheet = book.sheet_by_name(name)
        columns = [_column(sheet.col(at), looks, book.datemode) for at in range(sheet.ncols)]
        merges = [
            Merge(top + 1, left, below, beyond - 1)
            for top, below, left, beyond in sheet.merged_cells
        ]
        grid = grid_of(zip(*columns, strict=True), label, "row", merges=merges)
        yield Sheet(name, grid, hidden=bool(sheet.visibility))
        book.unload_sheet(name)


def _column(cells: list[Any], looks: list[Look | None], datemode: int) -> list[object]:
    # A formula that was never worked out is stored as empty text, and so is one whose result is
    # "". In a column that has numbers too, the second is far likelier.
    calculated = any(cell.ctype == xlrd.XL_CELL_NUMBER for cell in cells)
    values: list[object] = []
    for cell in cells:
        value = cell.value
        if cell.ctype == xlrd.XL_CELL_DATE and 0 <= value < 2_950_000:
            moment = xlrd.xldate_as_datetime(value, datemode)
            value = moment.time() if value < 1 else moment
        elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
            value = bool(value)
        elif cell.ctype == xlrd.XL_CELL_ERROR:
            value = xlrd.error_text_from_code.get(value, "#VALUE!")
        elif cell.ctype == xlrd.XL_CELL_NUMBER and (look := looks[cell.xf_index]):
            value = Shown(value, look)
        elif cell.ctype == xlrd.XL_CELL_TEXT and not value and not calculated:
            value = UNSAVED
        values.append(value)
    return values
