"""Excel's older xls, through xlrd, which also tells errors and number formats."""

import io
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import xlrd

from codeact.tables.grid import UNSAVED, Grid, Merge
from codeact.tables.limits import Packed
from codeact.tables.readers.cells import Choose, Formatted, grid_of
from codeact.tables.readers.formats import NumberFormat, parse_format

_DAYS_TO_YEAR_10000 = 2_958_466


def read_xls(data: bytes, file: Packed, choose: Choose) -> Iterator[tuple[str, Grid]]:
    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO()
    )
    formats = {key: found.format_str or "" for key, found in book.format_map.items()}
    looks = [
        parse_format(formats.get(style.format_key, ""), style.alignment.indent_level)
        for style in book.xf_list
    ]
    # xlrd's public way to learn whether a sheet is hidden is to load it.
    hidden = map(bool, book._sheet_visibility)
    for name in choose(dict(zip(book.sheet_names(), hidden, strict=True))):
        sheet = book.sheet_by_name(name)
        columns = [_column(sheet.col(at), looks, book) for at in range(sheet.ncols)]
        merges = [
            Merge(top + 1, left, below, beyond - 1)
            for top, below, left, beyond in sheet.merged_cells
        ]
        rows = sheet.rowinfo_map.items()
        unseen = {at + 1: bool(row.outline_level) for at, row in rows if row.hidden}
        yield name, grid_of(zip(*columns, strict=True), file, "row", merges, unseen)
        book.unload_sheet(name)


def _column(cells: list[Any], looks: list[NumberFormat | None], book: Any) -> list[object]:
    # A formula that was never worked out is stored as empty text, and so is one whose result is
    # "". It is the first if no spreadsheet has signed the file, or if none has a result.
    results = sum(cell.value != "" for cell in cells)
    calculated = bool(book.user_name) and results > 1
    values: list[object] = []
    for cell in cells:
        value, look = cell.value, looks[cell.xf_index]
        if cell.ctype == xlrd.XL_CELL_DATE and look and look.duration and abs(value) < 10_000:
            value = timedelta(days=value)
        elif (
            cell.ctype == xlrd.XL_CELL_DATE
            and 0 <= value < _DAYS_TO_YEAR_10000 - 1462 * book.datemode
        ):
            value = xlrd.xldate_as_datetime(value, book.datemode)
        elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
            value = bool(value)
        elif cell.ctype == xlrd.XL_CELL_ERROR:
            value = xlrd.error_text_from_code.get(value, "#VALUE!")
        elif cell.ctype == xlrd.XL_CELL_NUMBER and look:
            value = Formatted(value, look)
        elif cell.ctype == xlrd.XL_CELL_TEXT and not value and not calculated:
            value = UNSAVED
        elif cell.ctype == xlrd.XL_CELL_TEXT and look:
            value = look.indented(value)
        values.append(value)
    return values
