"""OpenDocument spreadsheets, read from their XML: calamine tells nothing of their merged cells."""

import re
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from xml.etree.ElementTree import Element, iterparse

from codeact.tables import limits
from codeact.tables.columns.numbers import parse_number, unit_of
from codeact.tables.columns.shapes import ERRORS
from codeact.tables.grid import UNSAVED, Grid, Merge
from codeact.tables.readers.cells import STRAY_CELLS, Choose, Formatted, grid_of
from codeact.tables.readers.formats import PERCENT, NumberFormat

_TABLE, _OFFICE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{space}:1.0}}"
    for space in ("table", "office", "text", "style")
)
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
_CELLS = (f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell")


def read_ods(
    archive: zipfile.ZipFile, file: limits.Packed, choose: Choose
) -> Iterator[tuple[str, Grid]]:
    sheets: dict[str, tuple[_Cells, bool]] = {}
    hiding_styles, cells = set(), _Cells()
    with archive.open("content.xml") as xml:
        for _, element in iterparse(xml):
            if element.tag == f"{_TABLE}table-row":
                file.add_text(sum(map(_space_count, element.iter(f"{_TEXT}s"))))
                cells.add(element)
                element.clear()
            elif element.tag == f"{_STYLE}style":
                if element.find(f"*[@{_TABLE}display='false']") is not None:
                    hiding_styles.add(element.get(f"{_STYLE}name"))
            elif element.tag == f"{_TABLE}table":
                hidden = element.get(f"{_TABLE}style-name", "") in hiding_styles
                sheets[element.get(f"{_TABLE}name", "")], cells = (cells, hidden), _Cells()
                element.clear()
    for name in choose({name: hidden for name, (_, hidden) in sheets.items()}):
        cells, where = sheets[name][0], f"{file.label}, sheet {name!r},"
        limits.check_sparse(where, cells.height, cells.width, cells.filled, STRAY_CELLS)
        yield name, grid_of(cells.rows(), file, "row", cells.merges, cells.hidden)


class _Cells:
    """A sheet's cells. Repeats stay counts until the size is checked, as they may be millions."""

    def __init__(self) -> None:
        self._runs: list[tuple[int, list[tuple[int, int, object]]]] = []
        self._lines = self.height = self.width = self.filled = 0
        self.merges: list[Merge] = []
        self.hidden: dict[int, bool] = {}

    def add(self, row: Element) -> None:
        times, at, found = _count(row, "rows-repeated"), 0, []
        for cell in row:
            if cell.tag not in _CELLS:
                continue
            repeats = _count(cell, "columns-repeated")
            if (value := _value(cell)) != "":
                found.append((at, repeats, value))
                self.filled += repeats * times
                self.height, self.width = self._lines + times, max(self.width, at + repeats)
                down, across = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
                if down * across > 1:
                    self.merges.append(
                        Merge(self._lines + 1, at, self._lines + down, at + across - 1)
                    )
            at += repeats
        if found and row.get(f"{_TABLE}visibility") in ("collapse", "filter"):
            lines = range(self._lines + 1, self._lines + min(times, limits.COLUMNS) + 1)
            self.hidden |= dict.fromkeys(lines, False)
        self._runs.append((times, found))
        self._lines += times

    def rows(self) -> Iterator[list[object]]:
        left = self.height
        for times, found in self._runs:
            row: list[object] = [""] * self.width
            for at, repeats, value in found:
                row[at : at + repeats] = [value] * repeats
            yield from [row] * min(times, left)
            left -= min(times, left)


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _value(cell: Element) -> object:
    kind = cell.get(f"{_OFFICE}value-type")
    text = "\n".join(_text(paragraph) for paragraph in cell.iterfind(f"{_TEXT}p"))
    # A formula that fails is stored as 0. Its shown text, or a mark of LibreOffice's, tells.
    if text.lower() in (*ERRORS, "#n/a"):
        return text
    if re.fullmatch(r"Err:\d{3}", text) or cell.get(f"{_CALC}value-type") == "error":
        return "#N/A" if text.upper() in ("#NV", "#N/D", "#N/B") else "#VALUE!"
    if (stored := cell.get(f"{_OFFICE}value")) and kind in ("float", "percentage", "currency"):
        if text in ("TRUE", "FALSE"):
            return text
        shown = None if kind == "percentage" else parse_number(text)
        unit = cell.get(f"{_OFFICE}currency") or (unit_of(shown) if shown else "")
        digits = len(re.sub(r"\D", "", text)) if re.fullmatch(r"0[\d -]+", text) else 0
        look = NumberFormat(unit, digits, remark=PERCENT if kind == "percentage" else "")
        return Formatted(float(stored), look) if any(look) else float(stored)
    if kind in ("date", "boolean") and (stored := cell.get(f"{_OFFICE}{kind}-value")):
        return stored.removesuffix("T00:00:00").replace("T", " ")
    clock = re.fullmatch(r"PT(\d+)H(\d+)M([\d.]+)S", cell.get(f"{_OFFICE}time-value", ""))
    if clock:
        return timedelta(hours=int(clock[1]), minutes=int(clock[2]), seconds=float(clock[3]))
    if cell.get(f"{_TABLE}formula") and not kind and cell.find(f"{_TEXT}p") is None:
        return UNSAVED
    return text or cell.get(f"{_OFFICE}string-value", "")


def _space_count(element: Element) -> int:
    return min(abs(int(element.get(f"{_TEXT}c", 1))), limits.COLUMNS)


def _text(element: Element) -> str:
    if element.tag == f"{_TEXT}s":
        return " " * _space_count(element)
    own = {f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}.get(element.tag, element.text or "")
    return own + "".join(_text(child) + (child.tail or "") for child in element)
