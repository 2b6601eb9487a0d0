"""Makes `to_excel` give a workbook that can be read as it opens."""

import datetime
import unicodedata
from typing import Any

import pandas as pd
from libraries import when_imported
from results import shortened

MEASURED_ROWS = 200
MAX_WIDTH = 60

_remarks: set[str] = set()


def install() -> None:
    pd.set_option("io.excel.xlsx.writer", "openpyxl")  # The host may have XlsxWriter too.
    when_imported("pandas.io.excel._openpyxl", _fit_when_saved)


def take_remarks() -> list[str]:
    remarks = sorted(_remarks)
    _remarks.clear()
    return remarks


def _fit_when_saved(module: Any) -> None:
    save = module.OpenpyxlWriter._save

    def fitted(self: Any) -> None:
        for sheet in self.book.worksheets:
            for cells in sheet.iter_cols():
                _drop_midnights(cells, self.datetime_format, self.date_format)
                _keep_text(cells)
                _widen(sheet, cells)
        save(self)
        sheets = shortened(", ".join(self.book.sheetnames), 200)
        _remarks.add(f"[a workbook was written; sheets: {len(self.book.sheetnames)} ({sheets})]")

    module.OpenpyxlWriter._save = fitted


def _drop_midnights(cells: tuple[Any, ...], with_time: str, without: str) -> None:
    dated = [cell for cell in cells if isinstance(cell.value, datetime.datetime)]
    if all(c.value.time() == datetime.time() and c.number_format == with_time for c in dated):
        for cell in dated:
            cell.number_format = without


def _keep_text(cells: tuple[Any, ...]) -> None:
    """Keep text such as #N/A from becoming an error cell. The host sees to formulas."""
    for cell in cells:
        if cell.data_type == "e":
            cell.data_type = "s"


def _widen(sheet: Any, cells: tuple[Any, ...]) -> None:
    """Fit a column to its values. At the default width, Excel shows a date as ########."""
    from openpyxl.utils import get_column_letter

    letter = get_column_letter(cells[0].column)
    if letter not in sheet.column_dimensions:  # Otherwise the cell has set the width.
        widest = max(map(_width, cells[:MEASURED_ROWS]))
        sheet.column_dimensions[letter].width = min(max(widest + 3, 10), MAX_WIDTH)


def _width(cell: Any) -> int:
    if isinstance(cell.value, datetime.date):
        return len(cell.number_format)
    text = f"{cell.value:,.2f}" if isinstance(cell.value, float) else str(cell.value or "")
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text[:MAX_WIDTH])
