"""Excel's xlsx. calamine gives the values, but reads an error or an unsaved formula as a blank
and tells nothing of number formats, so those are looked up in the sheet's XML."""

import functools
import html
import io
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineSheet, CalamineWorkbook

from codeact.tables import limits
from codeact.tables.grid import UNSAVED, Grid, Merge
from codeact.tables.readers.cells import STRAY_CELLS, Choose, Formatted, grid_of
from codeact.tables.readers.formats import NumberFormat, parse_format

Patches = dict[int, dict[int, str | NumberFormat]]
"""What calamine misses, by row and column from 0: a cell's text, or its number format."""

_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%", "20": "h:mm", "21": "h:mm:ss"}
_DAY_ZERO = datetime(1899, 12, 31)
_TAG = rb"<(?:\w+:)?"
_FILLED_CELL = re.compile(_TAG + rb'c\s[^>]*?(?<=\s)r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)')
_ERROR = re.compile(_TAG + rb'c(\s[^>]*?(?<=\s)t="e"[^>]*)(?<!/)>.*?>(#[^<]*)</(?:\w+:)?v>', re.S)
_FORMULA = re.compile(
    _TAG + rb"c(\s[^>]*)>\s*" + _TAG + rb"f\b[^>]*(?:/>|>[^<]*</[^>]*>)\s*"
    rb"(?:" + _TAG + rb"v(\s*/>|[^>]*>)([^<]*))?"
)
_SHARED_CELL = re.compile(
    rb"""\st\s*=\s*["']s["'][^>]*>(?:[^<]*<(?!/(?:\w+:)?c>)[^>]*>)*?\s*(\d+)\s*</(?:\w+:)?v>"""
)


def read_xlsx(
    data: bytes, archive: zipfile.ZipFile, file: limits.Packed, choose: Choose
) -> Iterator[tuple[str, Grid]]:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    paths = {
        link.get("Id"): posixpath.normpath(posixpath.join("xl", link.attrib["Target"])).lstrip("/")
        for link in links
        if link.attrib["Type"].endswith("/worksheet")
    }
    sheets = {
        sheet.attrib["name"]: (paths[link], sheet.get("state", "visible") != "visible")
        for sheet in book.iterfind("{*}sheets/{*}sheet")
        for key, link in sheet.attrib.items()
        if key.endswith("}id") and link in paths
    }
    uncalculated = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    looks, lengths = _number_formats(archive), _shared_lengths(archive)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for name in choose({name: hidden for name, (_, hidden) in sheets.items()}):
        xml, where = archive.read(sheets[name][0]), f"{file.label}, sheet {name!r},"
        _check_extent(xml, where)
        file.check(file.text_bytes + _shared_text_size(xml, lengths))
        patches = _patches(xml, looks, uncalculated)
        del xml
        sheet = workbook.get_sheet_by_name(name)
        merges = [
            Merge(top + 1, left, bottom + 1, right)
            for (top, left), (bottom, right) in sheet.merged_cell_ranges or ()
        ]
        yield name, grid_of(_rows(sheet, patches), file, "row", merges=merges)


def _number_formats(archive: zipfile.ZipFile) -> dict[bytes, NumberFormat]:
    """Return the number formats that mean something, by the index of a cell's style."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats: dict[Any, str] = _BUILT_IN_FORMATS | {
        own.attrib["numFmtId"]: own.get("formatCode", "")
        for own in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    return {
        b"%d" % number: look
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if (look := parse_format(formats.get(style.get("numFmtId"), "")))
    }


def _check_extent(xml: bytes, where: str) -> None:
    """Refuse a sheet with a far stray cell, since calamine makes room for all cells up to it."""
    rows = columns = filled = 0
    for at in range(0, len(xml), 2**22):
        if found := _FILLED_CELL.findall(xml, at, at + 2**22 + 999):
            letters, numbers = zip(*found, strict=True)
            rows = max(rows, *map(int, set(numbers)))
            columns = max(columns, *(_column(name) + 1 for name in set(letters)))
            filled += len(found)
    limits.check_sparse(where, rows, columns, filled, STRAY_CELLS)


def _shared_lengths(archive: zipfile.ZipFile) -> dict[int, int]:
    """Return the size of each long text in the workbook's list of shared texts, by its index."""
    paths = (path for path in archive.namelist() if path.lower().endswith("sharedstrings.xml"))
    entries = re.split(_TAG + rb"si[\s>/]", b"".join(map(archive.read, paths)))[1:]
    sizes = (
        (at, len(re.sub(rb"<[^>]*>", b"", xml))) for at, xml in enumerate(entries) if xml[200:]
    )
    return dict(sizes)


def _shared_text_size(xml: bytes, lengths: dict[int, int]) -> int:
    """Return the size of a sheet's long shared texts, which calamine copies into every cell."""
    cells = _SHARED_CELL.finditer(xml) if lengths else ()
    return sum(lengths.get(int(cell[1]), 0) for cell in cells)


def _patches(xml: bytes, looks: dict[bytes, NumberFormat], uncalculated: bool) -> Patches:
    patches: Patches = {}

    def patch(attributes: bytes, value: str | NumberFormat) -> None:
        if place := re.search(rb'\sr="([A-Z]+)(\d+)"', attributes):
            patches.setdefault(int(place[2]) - 1, {})[_column(place[1])] = value

    if looks:
        styled = _TAG + rb'c(\s[^>]*?(?<=\s)s="(' + b"|".join(looks) + rb')"[^>]*)(?<!/)>'
        for found in re.finditer(styled, xml):
            patch(found[1], looks[found[2]])
    for found in _ERROR.finditer(xml) if b't="e"' in xml else ():
        patch(found[1], html.unescape(found[2].decode()))
    formulas = _FORMULA.findall(xml) if re.search(rb"[<:]f[ >/]", xml) else []
    # Programs that write formulas without working them out store nothing, or zero for each.
    by_column = defaultdict(list)
    for formula in formulas:
        by_column[b"".join(re.findall(rb'\sr="([A-Z]+)', formula[0]))].append(formula)
    for column in by_column.values():
        placeholders = uncalculated and all(value in (b"", b"0") for _, _, value in column)
        for attributes, tag, value in column:
            empty_text = tag and b't="str"' in attributes
            if placeholders or not (value.strip() or empty_text):
                patch(attributes, UNSAVED)
    return patches


def _rows(sheet: CalamineSheet, patches: Patches) -> Iterator[list[Any]]:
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
            if isinstance(fix, str):
                cells[at] = fix
            elif at < width and type(cells[at]) in (int, float):
                cells[at] = Formatted(cells[at], fix)
            elif at < width and fix.duration and isinstance(cells[at], date):
                moment = datetime.fromisoformat(cells[at].isoformat())
                if moment.year == 1900:  # The cell is a sum of hours that is past one day.
                    cells[at] = moment - _DAY_ZERO
        yield cells


@functools.cache
def _column(letters: bytes) -> int:
    return functools.reduce(lambda number, letter: number * 26 + letter - 64, letters, 0) - 1
