"""Web pages and Excel 2003 XML, which business systems export under the name `.xls`.

No entity is expanded, and nothing outside the file is fetched.
"""

import email
import email.policy
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lxml import etree

from codeact.core.errors import InputError, one_line
from codeact.tables import limits
from codeact.tables.grid import UNSAVED, Grid
from codeact.tables.readers.cells import Choose, Formatted, raised
from codeact.tables.readers.formats import NumberFormat, parse_format
from codeact.tables.readers.placed import PlacedCells
from codeact.tables.readers.text import as_utf8

_SHEET = "{urn:schemas-microsoft-com:office:spreadsheet}"
_NAMED_FORMATS = {"Percent": "0%", "Euro Currency": "€0"}
_BLOCKS = ("br", "p", "div", "li", "td")


def is_excel_xml(data: bytes) -> bool:
    start = data[: 2**12]
    return bool(_SHEET[1:-1].encode() in start and re.search(rb"<(\w+:)?Workbook[\s>]", start))


def read_excel_xml(data: bytes, file: limits.Packed, choose: Choose) -> Iterator[tuple[str, Grid]]:
    if b"<!ENTITY" in data:
        raise InputError(
            f"{file.label} declares XML entities, which are not read. Save it as xlsx."
        )
    sheets: dict[str, tuple[PlacedCells, bool]] = {}
    formats, cells = dict[str, NumberFormat | None](), PlacedCells()
    elements = etree.iterparse(
        io.BytesIO(data[data.index(b"<") :]),
        tag=[f"{_SHEET}{name}" for name in ("Style", "Row", "Worksheet")],
        encoding="utf-8",
        resolve_entities=False,
        no_network=True,
    )
    for _, element in elements:
        if element.tag == f"{_SHEET}Row":
            _add_xml_row(cells, element, formats)
        elif element.tag == f"{_SHEET}Style":
            formats[_own(element, "ID")] = _xml_format(element)
        else:
            is_hidden = "Hidden" in element.findtext("{*}WorksheetOptions/{*}Visible", "")
            sheets[_own(element, "Name")], cells = (cells, is_hidden), PlacedCells()
        element.clear()
    for name in choose({name: is_hidden for name, (_, is_hidden) in sheets.items()}):
        yield name, sheets[name][0].grid(file, f"{file.label}, sheet {name!r},")


def _own(element: Any, attribute: str) -> str:
    """Return an attribute of Excel's, which some programs write without its prefix."""
    return str(element.get(f"{_SHEET}{attribute}") or element.get(attribute, ""))


def _xml_format(style: Any) -> NumberFormat | None:
    written = "".join(_own(one, "Format") for one in style.iterfind(f"{_SHEET}NumberFormat"))
    indent = "".join(_own(one, "Indent") for one in style.iterfind(f"{_SHEET}Alignment"))
    return parse_format(_NAMED_FORMATS.get(written, written), int(indent or 0))


def _add_xml_row(cells: PlacedCells, row: Any, formats: dict[str, NumberFormat | None]) -> None:
    line, at = int(_own(row, "Index") or cells.lines + 1), 0
    for cell in row.iterfind(f"{_SHEET}Cell"):
        at = int(_own(cell, "Index") or at + 1) - 1
        down, across = (int(_own(cell, f"Merge{way}") or 0) + 1 for way in ("Down", "Across"))
        value = _xml_value(cell, formats.get(_own(cell, "StyleID")))
        cells.put(line, at, value, down, across)
        at += across
    if _own(row, "Hidden") == "1":
        cells.hidden[line] = False
    cells.lines = line + int(_own(row, "Span") or 0)


def _xml_value(cell: Any, look: NumberFormat | None) -> object:
    if (data := cell.find(f"{_SHEET}Data")) is None:
        return UNSAVED if _own(cell, "Formula") else ""
    kind, text = _own(data, "Type"), "".join(data.itertext())
    if kind == "Number" and (number := _stored(text)) is not None:
        return Formatted(number, look) if look else number
    if kind == "DateTime":  # A time without a date stands on Excel's day zero.
        moment = text.removesuffix(".000").removeprefix("1899-12-31T")
        return moment.removesuffix("T00:00:00").replace("T", " ")
    if kind == "Boolean":
        return text == "1"
    return look.indented(text) if look else text


def _stored(text: str) -> float | None:
    """Return a stored number, unless it has more digits than a float keeps."""
    is_number = re.fullmatch(r"\s*[-+]?\d{0,15}(\.\d+|(?<=\d))([eE][-+]?\d{1,2})?\s*", text)
    return float(text) if is_number else None


def pages_in(archive: bytes, label: str) -> bytes:
    """Return the pages of a web archive (MHTML), joined, in UTF-8."""
    message = email.message_from_bytes(archive.lstrip(), policy=email.policy.default)
    pages = []
    for part in message.walk():
        if part.get_content_type() == "text/html":
            content = part.get_payload(decode=True)
            assert isinstance(content, bytes)
            page = as_utf8(content, label)[0][:]
            pages.append(re.sub(rb"(?i)</(body|html)>", b"", page))
    return b"".join(pages)


def read_html(data: bytes, file: limits.Packed) -> list[Grid]:
    """Return a grid for each table of a page. Rows are counted on from one table to the next."""
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, remove_comments=True)
    try:
        page = etree.fromstring(data or b" ", parser)
    except etree.LxmlError as error:
        raise InputError(f"{file.label} cannot be read as HTML ({one_line(error)}).") from error
    if fatal := parser.error_log.filter_from_fatals():
        raise InputError(f"{file.label} cannot be read whole as HTML ({fatal[0].message}).")
    grids, cells, above = [], PlacedCells(), 0
    for table in _data_tables(page) if page is not None else ():
        rows = _within(table, "tr")
        # A footer may be written before the body, and is shown after it.
        for row in sorted(rows, key=lambda row: row.getparent().tag == "tfoot"):
            _add_html_row(cells, row)
        # A report often has its title or its header in a table of its own.
        if len(rows) > 1 and max(map(len, rows)) > 1:
            grids.append((above, cells))
            above, cells = above + cells.lines, PlacedCells()
    if not grids and not cells.filled:
        raise InputError(
            f"{file.label} holds HTML or XML, but no table. Export it again as xlsx or CSV."
        )
    return [_moved(one.grid(file, file.label), down) for down, one in grids or [(0, cells)]]


def _data_tables(page: Any) -> Iterator[Any]:
    """Yield the tables that neither lay out larger ones, nor lie in the cell of a larger one."""
    waiting = [page]
    while waiting:
        element = waiting.pop()
        if element.tag == "table":
            own = len(_within(element, "tr"))
            if all(
                len(_within(inner, "tr")) < own - 1 for inner in element.iterdescendants("table")
            ):
                yield element
                continue
        waiting += reversed(element)


def _within(outer: Any, *tags: str) -> list[Any]:
    """Return a table's own rows, or a row's own cells, even those wrapped in a form or the like."""
    inner = outer.iterdescendants(*tags)
    return [element for element in inner if next(element.iterancestors(outer.tag)) is outer]


def _add_html_row(cells: PlacedCells, row: Any) -> None:
    line, at = cells.lines + 1, 0
    for cell in _within(row, "td", "th"):
        at = cells.next_free(line, at)
        down, across = (_span(cell.get(name, "")) for name in ("rowspan", "colspan"))
        stored = _stored(cell.get("x:num") or "")
        cells.put(line, at, _shown_text(cell) if stored is None else stored, down, across)
        at += across
    if "hidden" in row.attrib or re.search(r"display:\s*none", row.get("style", "")):
        cells.hidden[line] = False
    cells.lines = line


def _span(written: str) -> int:
    digits = re.match(r"\s*(\d{1,5})", written)
    return max(1, int(digits[1])) if digits else 1


def _shown_text(cell: Any) -> str:
    """Return a cell's text as a browser shows it. Spaces that do not break may be indentation."""
    etree.strip_elements(cell, "script", "style", with_tail=False)
    for inner in cell.iterdescendants(*_BLOCKS):
        inner.tail = f" {inner.tail or ''}"
    for inner in cell.iterdescendants("sup"):
        inner.text = raised(inner.text or "")
    text = re.sub(r"[ \t\r\n]+", " ", "".join(cell.itertext())).strip(" ")
    return text.replace("\xa0", " ").rstrip()


def _moved(grid: Grid, down: int) -> Grid:
    return replace(
        grid,
        lines=grid.lines + down,
        merges=[m._replace(top=m.top + down, bottom=m.bottom + down) for m in grid.merges],
        hidden_lines={line + down: is_folded for line, is_folded in grid.hidden_lines.items()},
    )
