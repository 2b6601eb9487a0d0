"""Excel's xlsx. calamine gives the values, but reads an error or an unsaved formula as a blank
and tells nothing of number formats, so those are looked up in the sheet's XML."""

import html
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook

from codeact.core.settings.read_options import column_at
from codeact.tables import limits
from codeact.tables.columns.numbers import parse_number
from codeact.tables.grid import UNSAVED, Grid, Merge
from codeact.tables.readers.cells import STRAY_CELLS, Choose, grid_of, raised
from codeact.tables.readers.formats import BUILT_IN_FORMATS, NumberFormat, parse_format
from codeact.tables.readers.package import links_of
from codeact.tables.readers.patches import Patches, patched_rows

_TAG = rb"<(?:\w+:)?"
_FILLED_CELL = re.compile(_TAG + rb'c\s[^>]*?(?<=\s)r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)')
_ERROR = re.compile(_TAG + rb'c(\s[^>]*?(?<=\s)t="e"[^>]*)(?<!/)>.*?>(#[^<]*)</(?:\w+:)?v>', re.S)
_TEXT_CELL = re.compile(_TAG + rb'c(\s[^>]*?(?<=\s)t="s"[^>]*)>\s*' + _TAG + rb"v>(\d+)<")
_FORMULA = re.compile(
    _TAG + rb"c(\s[^>]*)>\s*" + _TAG + rb"f\b[^>]*(?:/>|>[^<]*</[^>]*>)\s*"
    rb"(?:" + _TAG + rb"v(\s*/>|[^>]*>)([^<]*))?"
)
_SHARED_CELL = re.compile(
    rb"""\st\s*=\s*["']s["'][^>]*>(?:[^<]*<(?!/(?:\w+:)?c>)[^>]*>)*?\s*(\d+)\s*</(?:\w+:)?v>"""
)
_ROW_OR_CELL = re.compile(rb"(" + _TAG + rb"(row|c))((?:\s[^>]*?)?)(/?>)")
_IRREGULAR_CELL = re.compile(rb"""[<:]c(?! r=")(?:/?>|\s(?![^>]*(?<=\s)r="))""")
_HIDDEN_ROW = re.compile(_TAG + rb'row(\s[^>]*?(?<=\s)(?:hidden="(?:1|true)"|ht="0")[^>]*)>')


def read_xlsx(
    data: bytes, archive: zipfile.ZipFile, main: str, file: limits.Packed, choose: Choose
) -> Iterator[tuple[str, Grid]]:
    book, links = ElementTree.fromstring(archive.read(main)), links_of(archive, main)
    paths = {key: link.path for key, link in links.items() if link.kind == "worksheet"}
    parts = {"styles": "xl/styles.xml", "sharedStrings": "xl/sharedStrings.xml"}
    parts |= {link.kind: link.path for link in links.values()}
    styles, texts = (
        archive.read(parts[kind]) if parts[kind] in archive.namelist() else b""
        for kind in ("styles", "sharedStrings")
    )
    sheets = {
        sheet.attrib["name"]: (paths[link], sheet.get("state", "visible") != "visible")
        for sheet in book.iterfind("{*}sheets/{*}sheet")
        for key, link in sheet.attrib.items()
        if key.endswith("}id") and link in paths
    }
    uncalculated = any(
        how.get("fullCalcOnLoad") in ("1", "true") for how in book.iterfind("{*}calcPr")
    )
    looks, lengths, noted = _number_formats(styles), _shared_lengths(archive), _footnoted(texts)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for name in choose({name: hidden for name, (_, hidden) in sheets.items()}):
        xml, where = archive.read(sheets[name][0]), f"{file.label}, sheet {name!r},"
        if _IRREGULAR_CELL.search(xml):
            xml = _with_addresses(xml)
        _check_extent(xml, where)
        file.check(file.text_bytes + _shared_text_size(xml, lengths))
        patches, unseen = _patches(xml, looks, noted, uncalculated), _hidden_rows(xml)
        del xml
        sheet = workbook.get_sheet_by_name(name)
        merges = [
            Merge(top + 1, left, bottom + 1, right)
            for (top, left), (bottom, right) in sheet.merged_cell_ranges or ()
        ]
        yield name, grid_of(patched_rows(sheet, patches), file, "row", merges, unseen)


def _with_addresses(xml: bytes) -> bytes:
    """Give every row and cell its address, in double quotes. Power BI writes none."""
    line = at = 0

    def addressed(tag: re.Match[bytes]) -> bytes:
        nonlocal line, at
        attributes = re.sub(rb"\s*=\s*'([^']*)'", rb'="\1"', tag[3])
        given = re.search(rb'\sr="([A-Z]*)(\d+)"', attributes)
        if tag[2] == b"row":
            line, at = int(given[2]) if given else line + 1, -1
        else:
            at = _column(given[1]) if given else at + 1
        address = b"" if given else b' r="%s%d"' % (_letters(at), line)
        return tag[1] + address + attributes + tag[4]

    return _ROW_OR_CELL.sub(addressed, xml)


def _hidden_rows(xml: bytes) -> dict[int, bool]:
    rows = _HIDDEN_ROW.findall(xml) if b' hidden="' in xml or b' ht="0"' in xml else []
    return {
        int(line[1]): bool(re.search(rb'outlineLevel="[1-9]', attributes))
        for attributes in rows
        if (line := re.search(rb'\sr="(\d+)"', attributes))
    }


def _number_formats(xml: bytes) -> dict[bytes, NumberFormat]:
    """Return the formats that mean something, by the index of a cell's style."""
    styles, looks = ElementTree.fromstring(xml or b"<none/>"), {}
    formats: dict[Any, str] = BUILT_IN_FORMATS | {
        own.attrib["numFmtId"]: own.get("formatCode", "")
        for own in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
        aligned = (
            one for one in style.iterfind("{*}alignment") if one.get("horizontal") != "right"
        )
        indent = sum(int(float(one.get("indent", 0))) for one in aligned)
        if look := parse_format(formats.get(style.get("numFmtId"), ""), indent):
            looks[b"%d" % number] = look
    return looks


def _footnoted(texts: bytes) -> dict[bytes, str]:
    """Return the shared texts that are a number with a raised footnote, by their index.

    calamine joins the two, so that 123 with the footnote 1 would be 1231.
    """
    found = {}
    for at, entry in enumerate(ElementTree.fromstring(texts) if b"superscript" in texts else ()):
        runs = [
            (
                run.findtext("{*}t", ""),
                run.find("{*}rPr/{*}vertAlign[@val='superscript']") is not None,
            )
            for run in entry.iterfind("{*}r")
        ]
        if parse_number("".join(text for text, is_raised in runs if not is_raised)):
            found[b"%d" % at] = "".join(
                raised(text) if is_raised else text for text, is_raised in runs
            )
    return found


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


def _patches(
    xml: bytes, looks: dict[bytes, NumberFormat], noted: dict[bytes, str], uncalculated: bool
) -> Patches:
    patches: Patches = {}

    def patch(attributes: bytes, value: str | NumberFormat) -> None:
        if place := re.search(rb'\sr="([A-Z]+)(\d+)"', attributes):
            patches.setdefault(int(place[2]) - 1, {})[_column(place[1])] = value

    if looks:
        styled = _TAG + rb'c(\s[^>]*?(?<=\s)s="(' + b"|".join(looks) + rb')"[^>]*)(?<!/)>'
        for found in re.finditer(styled, xml):
            patch(found[1], looks[found[2]])
    for found in _TEXT_CELL.finditer(xml) if noted else ():
        if found[2] in noted:
            patch(found[1], noted[found[2]])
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


def _column(letters: bytes) -> int:
    return column_at(letters.decode())


def _letters(at: int) -> bytes:
    return _letters(at // 26 - 1) + bytes([ord("A") + at % 26]) if at >= 0 else b""
