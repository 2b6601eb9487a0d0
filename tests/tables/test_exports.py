"""Files as other programs export them."""

import json
import re
import struct
import zipfile
from datetime import datetime
from pathlib import Path

import pytest
import xlsxwriter
from files import cells, read, report, tables, workbook, write
from hypothesis import given, settings
from hypothesis import strategies as st

from codeact.core.errors import InputError
from codeact.tables.open import without_hidden_sheets
from codeact.tables.readers import json_lines, records

CLEAN = {"shop": ["Café", "Mill"], "cups": [10, 25]}
ROWS = "<tr><th>shop<th>cups<tr><td>Caf&eacute;<td> 10 <tr><td><b>Mill</b><td x:num='25'>2<br>5"
TABLE = f"<table>{ROWS}</table>"
BOOK = (
    '<?xml version="1.0"?>{}<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet" '
    'xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"><Styles><Style ss:ID="z">'
    '<NumberFormat ss:Format="00000"/></Style></Styles>'
    '<Worksheet ss:Name="s"><Table>{}</Table></Worksheet></Workbook>'
)


def zipped(name, files):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return name


@pytest.mark.parametrize(
    "page",
    [
        TABLE,
        TABLE.replace("<tr><td>Caf", "</tr><div><span><tr><td>Caf").replace(" 10 ", "10</tr>"),
        f"\n<div>{TABLE}</div>",
        f"Report <b>one</b>{TABLE}".encode("utf-16"),
        f'<html><meta charset="windows-1252">{TABLE}'.replace("&eacute;", "é").encode("cp1252"),
        f"<table><tr><td><table><tr><td>Sales</table><tr><td>{TABLE}</table>",
        "MIME-Version: 1.0\nContent-Type: multipart/related; boundary=b\n\n--b\n"
        "Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n"
        f"{TABLE.replace('=', '=3D')}\n--b--\n",
    ],
)
def test_html_named_xls(page):
    table = read(page, "t.xls")
    assert cells(table) == CLEAN and table.origin.format == "html"


def test_the_mark_that_ends_a_dos_file():
    assert cells(read("shop,cups\r\nCafé,10\r\nMill,25\r\n\x1a\x1a".encode("cp1252"))) == CLEAN


def test_spans_in_html():
    rows = "<tr><th>area<th>shop<th>cups<tr><td rowspan=2>North<td>Quay<td>1<tr><td>Mill<td>5"
    assert cells(read(f"<table>{rows}</table>"))["area"] == ["North", "North"]
    with pytest.raises(InputError, match="limit"):
        read("<table>" + "<tr><td colspan=19000>a<td>b" * 1000)


def test_html_in_a_cell_is_no_page():
    assert read(f'id,body\n1,"{TABLE}"\n').origin.format == "delimited"


def test_excel_2003_xml(tmp_path):
    def cell(kind, text, more=""):
        return f'<Cell {more}><Data ss:Type="{kind}">{text}</Data></Cell>'

    head = "".join(cell("String", name) for name in ("zip", "gap", "day"))
    day = cell("DateTime", "2025-03-14T00:00:00.000", 'ss:Index="3"')
    rows = f"<Row>{head}</Row><Row>" + cell("Number", 501, 'ss:StyleID="z"') + f"{day}</Row>"
    found = cells(read(BOOK.format("", rows), "t.xls", header_row=1))
    assert found == {"zip": ["00501"], "gap": [None], "day": [datetime(2025, 3, 14)]}
    entity = f'<!DOCTYPE w [<!ENTITY e SYSTEM "{tmp_path / write("mine", "own.txt")}">]>'
    with pytest.raises(InputError, match="entities"):
        read(BOOK.format(entity, f"<Row>{cell('String', '&e;')}</Row>"))


def test_xlsb():
    def record(kind, body=b""):
        return (
            bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7])
            + bytes([len(body)])
            + body
        )

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def row(number, flags=0):
        return record(0, struct.pack("<IIHBBBI", number, 0, 300, 0, flags, 0, 0))

    def cell(kind, body):
        return record(kind, bytes(8) + body)

    rows = row(0) + cell(6, wide("n")) + row(1) + cell(5, struct.pack("<d", 4))
    rows += row(2, 0x10) + cell(5, struct.pack("<d", 8)) + row(3) + cell(3, b"\x07")
    sheet = record(148, struct.pack("<4I", 0, 3, 0, 0)) + record(145) + rows + record(146)
    book = record(156, bytes(8) + wide("r") + wide("s")) + record(144) + record(132)
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    links = '<Relationships><Relationship Id="r" Type="{}/{}" Target="{}"/></Relationships>'
    parts = {
        "_rels/.rels": links.format(kind, "officeDocument", "xl/workbook.bin"),
        "xl/_rels/workbook.bin.rels": links.format(kind, "worksheet", "worksheets/sheet1.bin"),
        "xl/workbook.bin": book,
        "xl/worksheets/sheet1.bin": sheet,
    }
    (table,) = tables(zipped("t.xlsb", parts))
    assert cells(table) == {"n": [4, 8, None]}
    assert "#DIV/0!" in report(table) and "hidden" in report(table)


def test_an_archive_is_read_like_a_folder():
    with xlsxwriter.Workbook("b.xlsx") as book:
        book.add_worksheet("secret").write_column(0, 0, ["n", 1])
        book.add_worksheet("open").activate()
        book.worksheets()[0].hide()
    text = "shop,cups\nCafé,10\nMill,25\n"
    files = {"in/b.xlsx": Path("b.xlsx").read_bytes(), "in/c.csv": text}
    files |= {"__MACOSX/._c.csv": "\0", "a.png": ""}
    found = tables(
        zipped("all.zip", files), per_file={"all.zip/c.csv": {"types": {"cups": "text"}}}
    )
    (kept,) = without_hidden_sheets(found, [])
    assert cells(kept)["cups"] == ["10", "25"] and kept.origin.place == "all.zip/c.csv"
    assert not kept.origin.shares_file


def test_an_archive_that_expands_too_far_is_refused(monkeypatch):
    monkeypatch.setattr("codeact.tables.limits.FREE_EXPANSION", 1000)
    with pytest.raises(InputError, match="expands past"):
        tables(zipped("t.zip", {"a.csv": "0\n" * 10**6}))


def test_cells_without_addresses_keep_their_formats():
    name = workbook(s=[["item", "zip"], ["a", 501], ["b", 90210]], formats={"B2": "00000"})
    with zipfile.ZipFile(name) as archive:
        parts = {path: re.sub(rb' r="\w+"', b"", archive.read(path)) for path in archive.namelist()}
    assert cells(tables(zipped("bi.xlsx", parts))[0])["zip"] == ["00501", "90210"]


@pytest.mark.parametrize(
    ("level", "asked", "values", "warns"),
    [(0, None, [1, 20, 4], True), (1, None, [1, 20, 4], False), (0, "skip", [1, 4], False)],
)
def test_hidden_rows(level, asked, values, warns):
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["n", 1, 20, 4])
        sheet.set_row(2, options={"hidden": True, "level": level})
    (table,) = tables("t.xlsx", hidden_rows=asked)
    assert cells(table)["n"] == values and bool(table.warnings) == warns


def test_a_raised_footnote_is_no_digit():
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["n", 5, 7])
        sheet.write_rich_string(3, 0, "123", book.add_format({"font_script": 1}), "1")
    assert cells(tables("t.xlsx")[0]) == {"n": [5, 7, 123], "n mark": [None, None, "¹"]}


@pytest.mark.parametrize(
    ("formats", "warning"),
    [({"A2": '0.00" Dr"', "A3": '0.00" Cr"'}, "mixes Cr and Dr"), ({"A2": "0%"}, "percentages")],
)
def test_formats_that_give_a_column_two_meanings(formats, warning):
    assert warning in tables(workbook(s=[["n"], [0.25], [30]], formats=formats))[0].warnings[0]


@pytest.mark.parametrize(
    "around", ["```json\n{}\n```\n", "// export\n{}", "/* a\nb */{}", ")]}}',\n{}"]
)
def test_json_after_a_line(around):
    rows = [{"shop": "Café", "cups": 10}, {"shop": "Mill", "cups": 25}]
    assert cells(read(around.format(json.dumps(rows, indent=1)), "t.json")) == CLEAN


VALUES = [
    st.integers(-(10**17), 10**17),
    st.integers(0, 99) | st.floats(width=32),
    st.sampled_from(["2025-03-14", "007", "Tea", "1.50", ""]),
    st.booleans(),
    st.fixed_dictionaries({"inner": st.integers(0, 9)}),
]


@settings(max_examples=40)
@given(
    st.sampled_from(VALUES).flatmap(lambda one: st.lists(one | st.none(), min_size=2, max_size=6))
)
def test_the_short_cut_for_json_lines_changes_nothing(values):
    text = "".join(json.dumps({"row": f"r{at}", "x": one}) + "\n" for at, one in enumerate(values))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_lines, "SMALLEST_FILE", 0)
        patch.setattr(json_lines, "_START_BYTES", text.index("\n"))
        quick = read(text, "t.jsonl").data
        patch.setattr(records, "read_json_lines", lambda *_: None)
        slow = read(text, "t.jsonl").data
    # Beside objects, a null gives the slow way one more column, which is blank.
    assert quick.equals(slow.select(quick.column_names))
