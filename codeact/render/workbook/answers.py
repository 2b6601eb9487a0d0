"""A run's answers as sheets to send on: tables with a header, a filter and number formats."""

import io
import re
import textwrap
import zipfile
from collections.abc import Callable, Sequence
from datetime import date, datetime
from typing import Any

import xlsxwriter
from rich.cells import cell_len

from codeact.core.events import Finished
from codeact.core.paths import sandbox_module
from codeact.core.text import counted
from codeact.core.values import to_columns, to_text
from codeact.core.values.formats import Kind, formatted, is_number
from codeact.core.values.wire import Frame
from codeact.records import Question
from codeact.render import captions
from codeact.render.clean import without_marks
from codeact.render.figures import for_people, tables_in
from codeact.render.parts import charts_in

MAX_WIDTH = 60
MEASURED_ROWS = 200
CHART_ROWS = 26
MAX_ROW_HEIGHT = 409
_WIDTHS = (40, 50, 70)
_LINK = {"font_color": "blue", "underline": 1, "text_wrap": True, "valign": "top"}
_DAY = re.compile(r"(19|[2-9]\d)\d\d-\d\d-\d\d(T\d\d:\d\d:\d\d)?")

AllRows = Callable[[Frame], Frame]
"""Gives a large table the rows that a saved run does not keep."""


def answers_workbook(questions: Sequence[Question], all_rows: AllRows, seal: str) -> bytes:
    """Return an .xlsx file that holds the answers, and nothing of how they were worked out."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        AnswerSheets(book, all_rows).write(questions)
    with zipfile.ZipFile(content, "a") as archive:
        archive.comment = seal.encode()
    return content.getvalue()


class AnswerSheets:
    """Writes a sheet that lists the answers, and one for each table or chart among them."""

    def __init__(self, book: Any, all_rows: AllRows) -> None:
        self._book, self._all_rows = book, all_rows
        self._formats: dict[str, Any] = {}
        self._header = {"bold": True, "bottom": 1, "bg_color": "#EEEEEE", "valign": "top"}

    def write(self, questions: Sequence[Question]) -> None:
        book = self._book
        index, wrapped = book.add_worksheet("Answers"), {"text_wrap": True, "valign": "top"}
        index.write_row(0, 0, ("Question", "Answer", "Notes"), book.add_format(self._header))
        index.freeze_panes(1, 0)
        fit_to_page(index)
        for column, width in enumerate(_WIDTHS):
            index.set_column(column, column, width, book.add_format(wrapped))
        asked = [question for question in questions if not question.started.is_code]
        for row, question in enumerate(asked, 1):
            end = question.finished
            index.write_string(row, 0, question.title)
            answer, said = self._write_answer(index, row, question)
            notes = [captions.VERDICTS.get(end.status), said, *end.warnings, *end.notes]
            index.write_string(row, 2, told := without_marks("\n".join(filter(None, notes))))
            fit_to_texts(index, row, (question.title, answer, told), _WIDTHS)
        index.autofilter(0, 0, len(asked), 2)

    def _write_answer(self, index: Any, row: int, question: Question) -> tuple[str, str]:
        """Write an answer, or a link to its sheets. Return its text, and what is yet to be said."""
        end, pictures = question.finished, [*charts_in(question.transcript.pictures)]
        said = end.text.removeprefix(to_text(end.value)).strip()
        sheets, sizes, beside = [], [], 0
        for key, value in tables_in(end.value):
            columns, rows = to_columns(self._all_rows(value) if isinstance(value, Frame) else value)
            if columns:
                sheets.append(self._add_sheet(row, key or question.title))
                written = self._write_table(sheets[-1], columns, end, isinstance(value, Frame))
                sizes.append(": ".join(filter(None, (key, counted(rows, "row")))))
                beside = beside or len(columns) + 1
                if written < rows:
                    said = f"Only the first {written:,} of {rows:,} rows are here. {said}"
            elif key:
                sizes.append(to_text(formatted(value, end.kinds)))
        if pictures and not sheets:
            sheets.append(self._add_sheet(row, question.title))
        for at, picture in enumerate(pictures):
            options = {"image_data": io.BytesIO(picture.png), "description": picture.description}
            sheets[0].insert_image(1 + CHART_ROWS * at, beside, "chart.png", options)
        if sizes:
            text, link = "\n".join(sizes), self._book.add_format(_LINK)
            index.write_url(row, 1, f"internal:'{sheets[0].name}'!A1", link, text)
            return text, said
        if isinstance(value := end.value, int | float) and is_number(value):
            pattern = _number_format([value], end.kinds.get(""))
            index.write_number(row, 1, value, self._format(pattern, align="left", valign="top"))
            return "", said
        index.write_string(row, 1, text := without_marks(for_people(end).text).replace("**", ""))
        return text, ""

    def _add_sheet(self, number: int, title: str) -> Any:
        name = " ".join([f"Q{number}", *re.findall(r"[\w,%-]+", title)])[:31].strip()
        if name.lower() in (sheet.name.lower() for sheet in self._book.worksheets()):
            name = f"{name[:26]} {len(self._book.worksheets())}"
        fit_to_page(sheet := self._book.add_worksheet(name))
        return sheet

    def _write_table(
        self, sheet: Any, columns: dict[str, list[Any]], end: Finished, is_frame: bool
    ) -> int:
        """Write the columns, and return how many rows they have. No text becomes a formula."""
        for at, (name, values) in enumerate(columns.items()):
            kind = end.kinds.get(name) or (end.kinds.get("") if name == "value" else None)
            numbers = [*filter(is_number, values)]
            is_dated = all(
                isinstance(v, str) and _DAY.fullmatch(v) for v in values if v is not None
            )
            style = self._book.add_format(self._header | {"align": "right" if numbers else "left"})
            sheet.write_string(0, at, name, style)
            pattern = _number_format(numbers, kind)
            for row, value in enumerate(values, 1):
                if is_number(value) and abs(value) < 1e15:
                    # Each entry of a dict may measure another thing.
                    own = (
                        None
                        if is_frame
                        else end.kinds.get(str(columns.get("item", values)[row - 1]))
                    )
                    shown = _number_format([value], own) if own else pattern
                    sheet.write_number(row, at, value, self._format(shown))
                elif value is not None and is_dated:
                    day = (datetime if "T" in value else date).fromisoformat(value)
                    shown = "yyyy-mm-dd hh:mm" if "T" in value else "yyyy-mm-dd"
                    sheet.write_datetime(row, at, day, self._format(shown))
                elif value is not None:
                    sheet.write_string(row, at, _text(value))
            texts = (f"{v:,.2f}" if is_number(v) else _text(v) for v in values[:MEASURED_ROWS])
            widest = max([cell_len(name) + 2, *map(cell_len, texts)])
            sheet.set_column(at, at, min(max(widest + 2, 10), MAX_WIDTH))
        rows = len(next(iter(columns.values())))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, rows, len(columns) - 1)
        return rows

    def _format(self, pattern: str, **more: str) -> Any:
        if (key := f"{pattern}{more}") not in self._formats:
            self._formats[key] = self._book.add_format({"num_format": pattern, **more})
        return self._formats[key]


def fit_to_page(sheet: Any) -> None:
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)


def fit_to_texts(sheet: Any, row: int, texts: Sequence[str], widths: Sequence[int]) -> None:
    """Make a row high enough for its wrapped texts. Not every program does that by itself."""
    lines = max(
        sum(len(textwrap.wrap(line, width - 4)) or 1 for line in text.split("\n"))
        for text, width in zip(texts, widths, strict=True)
    )
    sheet.set_row(row, min(15 * lines + 3, MAX_ROW_HEIGHT))


def _text(value: Any) -> str:
    return ("Yes" if value else "No") if isinstance(value, bool) else str(value)


def _number_format(numbers: Sequence[float], kind: Kind | None) -> str:
    """Return the format that a workbook from a cell would have too."""
    return str(sandbox_module("number_kinds").number_format(numbers, kind))
