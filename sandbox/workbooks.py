"""Makes `to_excel` give a workbook that can be sent as it is."""

import collections
import datetime
import re
import unicodedata
from typing import Any

import pandas as pd
from libraries import when_imported
from number_kinds import NumberKinds, number_format
from results import shortened

MEASURED_ROWS = 200
MAX_WIDTH = 60
MAX_TITLE_ROWS = 6

recent_cells = collections.deque[str](maxlen=20)
"""The code that shows which columns are shares."""
_remarks: set[str] = set()


def install() -> None:
    pd.set_option("io.excel.xlsx.writer", "openpyxl")  # The host may have XlsxWriter too.
    when_imported("pandas.io.excel._openpyxl", _fit_when_saved)
    when_imported("openpyxl.worksheet._writer", _store_results)


def take_remarks() -> list[str]:
    remarks = sorted(_remarks)
    _remarks.clear()
    return remarks


def _store_results(module: Any) -> None:
    """Write each formula with its value, as a spreadsheet does. Previews show only that value."""
    write_rows, write_cell = module.WorksheetWriter.write_rows, module.write_cell
    calculators: dict[Any, Any] = {}

    def calculated(self: Any) -> None:
        from calculator import Calculator

        calculators[self.ws] = Calculator(self.ws.parent)
        try:
            write_rows(self)
        finally:
            del calculators[self.ws]

    def with_result(target: Any, sheet: Any, cell: Any, styled: bool) -> None:
        from openpyxl.xml.functions import Element, SubElement

        is_formula = cell.data_type == "f" and sheet in calculators and not cell.hyperlink
        if not is_formula or (result := calculators[sheet].result(cell)) is None:
            write_cell(target, sheet, cell, styled)
            return
        kind = "str" if isinstance(result, str) else "n"
        element = Element("c", {"r": cell.coordinate, "s": str(cell.style_id), "t": kind})
        SubElement(element, "f").text = cell.value[1:]
        SubElement(element, "v").text = str(result)
        target.write(element)

    module.WorksheetWriter.write_rows, module.write_cell = calculated, with_result


def _fit_when_saved(module: Any) -> None:
    save = module.OpenpyxlWriter._save

    def fitted(self: Any) -> None:
        from calculator import Calculator

        kinds, calculator = NumberKinds(recent_cells), Calculator(self.book)
        # A workbook that the cell has opened to add to keeps its owner's looks.
        is_new = "r+" not in self._mode
        for sheet in self.book.worksheets:
            header = _header_row(sheet) if is_new else 0
            if header:
                _dress_header(sheet, header)
            for cells in sheet.iter_cols():
                if header:
                    _format_numbers(cells[header - 1], cells[header:], kinds, calculator)
                _drop_midnights(cells, self.datetime_format, self.date_format)
                _keep_text(cells)
                _widen(sheet, cells, calculator)
        save(self)
        sheets = shortened(", ".join(self.book.sheetnames), 200)
        _remarks.add(f"[a workbook was written; sheets: {len(self.book.sheetnames)} ({sheets})]")

    module.OpenpyxlWriter._save = fitted


def _header_row(sheet: Any) -> int:
    """Return the number of the first row that has a name for nearly each column, or else 0."""
    for cells in sheet.iter_rows(max_row=min(MAX_TITLE_ROWS, sheet.max_row - 1)):
        names = [cell.value for cell in cells if cell.value not in (None, "")]
        is_full = len(names) >= max(len(cells) - 1, min(len(cells), 2))
        if is_full:
            is_named = isinstance(names[0], str) and float not in map(type, names)
            return int(cells[0].row) if is_named else 0
    return 0


def _dress_header(sheet: Any, row: int) -> None:
    """Make the header stand out and stay in view, with a filter, unless the cell has seen to it."""
    from openpyxl.styles import Font, PatternFill

    for cell in sheet[row]:
        if not cell.has_style:
            cell.font = Font(name=cell.font.name, size=cell.font.size, bold=True)
            cell.fill = PatternFill("solid", fgColor="EEEEEE")
    sheet.freeze_panes = sheet.freeze_panes or f"A{row + 1}"
    if not (sheet.auto_filter.ref or sheet.tables or sheet.merged_cells.ranges):
        # A filter would sort a last row of totals in among the others.
        last = sheet[sheet.max_row]
        is_total = any(re.match(r"(?i)(grand )?total\b|=SUM", str(cell.value)) for cell in last[:2])
        sheet.auto_filter.ref = f"A{row}:{last[-1].column_letter}{sheet.max_row - is_total}"


def _format_numbers(name: Any, cells: tuple[Any, ...], kinds: NumberKinds, calculator: Any) -> None:
    from openpyxl.styles import Alignment

    plain = [c for c in cells if c.number_format == "General" and c.data_type in ("n", "f")]
    numbers = [cell.value for cell in plain if isinstance(cell.value, int | float)]
    formulas = [cell for cell in plain if cell.data_type == "f"]
    if numbers:
        kind = kinds.of(str(name.value), numbers)
    elif formulas:
        kind = kinds.of_formula(str(name.value), str(formulas[0].value))
        results = map(calculator.result, formulas[:MEASURED_ROWS])
        # A fraction stands in for results that are not known.
        numbers = [one for one in results if isinstance(one, float)] or ([0.5] if kind else [])
    else:
        return
    pattern = number_format(numbers, kind)
    for cell in plain:
        cell.number_format = pattern
    if numbers and not name.alignment.horizontal:  # The indent leaves room for the filter's button.
        name.alignment = Alignment(horizontal="right", indent=1)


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


def _widen(sheet: Any, cells: tuple[Any, ...], calculator: Any) -> None:
    """Fit a column to its values. At the default width, Excel shows a date as ########."""
    from openpyxl.utils import get_column_letter

    letter = get_column_letter(cells[0].column)
    if letter not in sheet.column_dimensions:  # Otherwise the cell has set the width.
        widest = max(_width(cell, calculator) for cell in cells[:MEASURED_ROWS])
        sheet.column_dimensions[letter].width = min(max(widest + 4, 10), MAX_WIDTH)


def _width(cell: Any, calculator: Any) -> int:
    value = cell.value
    if isinstance(value, datetime.date):
        return len(cell.number_format)
    if cell.data_type == "f" and len(str(value)) > 1 and (value := calculator.result(cell)) is None:
        return 12
    text = f"{value:,.2f}" if isinstance(value, int | float) else str(value or "")
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text[:MAX_WIDTH])
