"""A run as a workbook, in which each figure has its rows on a sheet beside a live formula."""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from typing import Any

import xlsxwriter

from codeact.core.errors import InputError
from codeact.core.events import Citation, Finished
from codeact.core.text import counted
from codeact.core.trails import NOT_TRACED, Trail, chief_figures
from codeact.records import SavedRun
from codeact.render import captions
from codeact.render.figures import shown_figures
from codeact.render.workbook.answers import AllRows, AnswerSheets, fit_to_page, fit_to_texts
from codeact.render.workbook.sheet import RESULT, FigureSheet, Styles

MAX_CELLS = 3_000_000
"""The room for rows in one workbook. Later figures then get only their first rows."""
_NAMES = ("Question", "Figure", "Worked out again", "Rows", "Steps")
_WIDTHS = (36, 24, 18, 20, 100)


def workbook(
    run: SavedRun, trails: Mapping[int, Mapping[int, Trail]], all_rows: AllRows, seal: str
) -> bytes:
    """Return an .xlsx file. `trails` go by a question's number, and then by a citation's index."""
    if run.is_report or all(question.started.is_code for question in run.questions):
        raise InputError("Only answers to questions make a workbook. Export this run as .html.")
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        AnswerSheets(book, all_rows).write(run.questions)
        styles, room, row = Styles(book), MAX_CELLS, 0
        index = book.add_worksheet("Figures")
        index.write_row(0, 0, _NAMES, styles.header)
        index.freeze_panes(1, 0)
        fit_to_page(index)
        for column, width in enumerate(_WIDTHS):
            index.set_column(column, column, width, styles.wrapped)
        for number, question in enumerate(run.questions, 1):
            end = question.finished
            title = " ".join(filter(None, (question.title, captions.VERDICTS.get(end.status))))
            for cited, text, trail in _figures(end, trails.get(number, {})):
                row += 1
                index.write_string(row, 0, title)
                index.write_string(row, 1, text, styles.figure)
                if trail:
                    name = _sheet_name(row, text)
                    sheet = FigureSheet(book.add_worksheet(name), styles, room)
                    _link(index, row, name, trail, sheet.write(question.title, trail), styles.link)
                    room = sheet.room
                else:
                    index.write_string(row, 3, NOT_TRACED)
                    index.write_string(row, 4, f"See cell {cited.cell}." if cited.cell else "")
                fit_to_texts(
                    index, row, (title, text, "", "", trail.text if trail else ""), _WIDTHS
                )
                title = ""
    with zipfile.ZipFile(content, "a") as archive:  # A spreadsheet drops this when it saves.
        archive.comment = seal.encode()
    return content.getvalue()


def _figures(
    end: Finished, trails: Mapping[int, Trail]
) -> Iterator[tuple[Citation, str, Trail | None]]:
    """Yield each figure as it is shown, and once for each table cell that holds it."""
    as_shown = shown_figures(end)
    for at in chief_figures(end.citations, limit=None):
        cited = end.citations[at]
        text = as_shown.get(cited.figure, cited.figure)
        if at in trails:
            yield from ((cited, one.title(text), one) for one in trails[at].each)
        else:
            yield cited, text, None


def _sheet_name(number: int, figure: str) -> str:
    allowed = re.sub(r"[^\w.,%-]+", " ", figure)
    return f"{number}. {allowed}"[:31].strip()


def _link(index: Any, row: int, name: str, trail: Trail, result: float | None, link: Any) -> None:
    if result is not None:
        index.write_formula(row, 2, f"='{name}'!{RESULT}", None, result)
    sizes = ("a query" if one.query else counted(one.count or 0, "row") for one in trail.rows)
    words = " and ".join(sizes)
    index.write_url(row, 3, f"internal:'{name}'!A1", link, words)
    index.write_string(row, 4, trail.text)
