"""A run's answers as sheets to send on: tables with a header, a filter and number formats."""

import io
import re
import zipfile
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

import xlsxwriter
from rich.cells import cell_len

from codeact.core.events import Finished
from codeact.core.paths import sandbox_module
from codeact.core.text import counted
from codeact.core.values import to_columns, to_text
from codeact.core.values.formats import Kind, is_number
from codeact.core.values.wire import Frame
from codeact.records import Question
from codeact.render import captions
from codeact.render.clean import without_marks
from codeact.render.figures import for_people
from codeact.render.parts import charts_in

MAX_WIDTH = 60
MEASURED_ROWS = 200
CHART_ROWS = 26
_DAY = re.compile(r"(19|[2-9]\d)\d\d-\d\d-\d\d(T\d\d:\d\d:\d\d)?")


def answers_workbook(questions: Sequence[Question], seal: str) -> bytes:
    """Return an .xlsx file that holds the answers, and nothing of how they were worked out."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        AnswerSheets(book).write(questions)
    with zipfile.ZipFile(content, "a") as archive:
        archive.comment = seal.encode()
    return content.getvalue()


class AnswerSheets:
    """Writes a sheet that lists the answers, and one for each table or chart among them."""

    def __init__(self, book: Any) -> None:
        self._book = book
        self._formats: dict[str, Any] = {}
        self._header = {"bold": True, "bottom": 1, "bg_color": "#EEEEEE", "valign": "top"}

    def write(self, questions: Sequence[Question]) -> None:
        book = self._book
        index, wrapped = book.add_worksheet("Answers"), {"text_wrap": True, "valign": "top"}
        index.write_row(0, 0, ("Question", "Answer", "Notes"), book.add_format(self._header))
        index.freeze_panes(1, 0)
        index.set_column(0, 2, 50, book.add_format(wrapped))
        asked = [question for question in questions if not question.started.is_code]
        for row, question in enumerate(asked, 1):
            end = question.finished
            index.write_string(row, 0, question.title)
            said = self._write_answer(index, row, question)
            notes = [captions.VERDICTS.get(end.status), said, *end.warnings, *end.notes]
            index.write_string(row, 2, without_marks("\n".join(filter(None, notes))))
        index.autofilter(0, 0, len(asked), 2)

    def _write_answer(self, index: Any, row: int, question: Question) -> str:
        """Write an answer, or a link to its own sheet. Return the words that are yet to be said."""
        end, pictures = question.finished, [*charts_in(question.transcript.pictures)]
        columns, rows = to_columns(end.value)
        said = end.text.removeprefix(to_text(end.value)).strip()
        if columns or pictures:
            title = " ".join(re.findall(r"[\w,%-]+", question.title))
            name = f"Q{row} {title}"[:31].strip()
            sheet = self._book.add_worksheet(name)
            for at, picture in enumerate(pictures):
                options = {
                    "image_data": io.BytesIO(picture.png),
                    "description": picture.description,
                }
                sheet.insert_image(1 + CHART_ROWS * at, len(columns) + 1, "chart.png", options)
        if columns:
            written = self._write_table(sheet, columns, end)
            index.write_url(row, 1, f"internal:'{name}'!A1", string=counted(rows, "row"))
            return said if written == rows else f"Only the first {written:,} rows are here. {said}"
        if isinstance(value := end.value, int | float) and is_number(value):
            pattern = _number_format([value], end.kinds.get(""))
            index.write_number(row, 1, value, self._format(pattern, align="left", valign="top"))
            return said
        index.write_string(row, 1, without_marks(for_people(end).text))
        return ""

    def _write_table(self, sheet: Any, columns: dict[str, list[Any]], end: Finished) -> int:
        """Write the columns, and return how many rows they have. No text becomes a formula."""
        is_frame = isinstance(end.value, Frame)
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


def _text(value: Any) -> str:
    return ("Yes" if value else "No") if isinstance(value, bool) else str(value)


def _number_format(numbers: Sequence[float], kind: Kind | None) -> str:
    """Return the format that a workbook from a cell would have too."""
    return str(sandbox_module("number_kinds").number_format(numbers, kind))
