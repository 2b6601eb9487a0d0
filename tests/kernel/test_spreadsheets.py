import csv
import gzip
import io
import re
import zipfile

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from codeact.kernel import spreadsheets


def defuse(name, content):
    count = spreadsheets.defuse(name, content, target := io.BytesIO())
    return target.getvalue(), count


def zipped(name, content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return packed.getvalue()


def workbook(rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for _ in range(rows):
        book.active.append(['=HYPERLINK("x"&B1)', -2, "plain"])
    book.active["A1"].number_format = "0.0"
    book.save(saved)
    return saved.getvalue()


BOOK = workbook(1)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_a_formula_in_delimited_text_stays_text(encoding):
    content, count = defuse("t.csv", "=a\tb\r\n=1+1\té\r\n".encode(encoding))
    assert (content, count) == ("'=a\tb\r\n'=1+1\té\r\n".encode(encoding), 2)


@pytest.mark.parametrize(
    "guarded",
    [
        "Sales, net;name\n1,5;'=1+1\n",
        "a|b\n1|'+1+1\n",
        "sep=~\na~b\n1~'=1+1\n",
        "a,b\r'@SUM(A1),'-2+3\r",
        'a,b\n1,"x;\'=1+1;y"\n',
        'a,b\n1,"x\n\'-A1+HYPERLINK(B1)"\n',
        "a;b\n\"'-1,5+1\"; '=1+1\n",
        "a,b\n'-2,5+cmd|x\n",
    ],
)
def test_no_delimiter_or_quoting_lets_a_formula_through(guarded):
    expected = guarded.encode(), guarded.count("'")
    assert defuse("t.csv", guarded.replace("'", "").encode()) == expected


@pytest.mark.parametrize(
    "honest",
    [
        "-2.5,Latte (large),-3\n-1.5e-09,2025-03-01,f(x)\n",
        "-1,5;-1 234,50;-5%;-inf;-;+3;--\n",
        '"-2","-1,234.5","-$5.00","-5 €"\n',
        '1,"Thanks, @ann; - Bo","Notes:\n- milk\n- sugar (brown)"\n',
        "-2|a-b|-3\t-4\n",
    ],
)
def test_honest_values_stay_as_they_are(honest):
    assert defuse("t.csv", honest.encode()) == (honest.encode(), 0)


CELLS = st.lists(st.sampled_from([*',;\t|"\n\r -5a', "=1+1", "+f(1)", "@f(1)"]), max_size=5)


@given(
    st.lists(st.lists(CELLS.map("".join), min_size=1, max_size=3), max_size=3),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whichever_way_a_table_is_read_no_cell_is_a_formula(rows, delimiter, quoting):
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter, quoting=quoting).writerows(rows)
    text = defuse("t.csv", written.getvalue().encode())[0].decode()
    for reading in ",;\t|":
        read = [*csv.reader(io.StringIO(text, newline=""), delimiter=reading)]
        assert not [c for row in read for c in row if re.match(r" *(=1|[+@]f\()", c)]
        if reading == delimiter:
            assert [[cell.replace("'", "") for cell in row] for row in read] == rows


def test_a_table_is_guarded_under_any_name_and_prose_is_left_alone():
    table, guarded = b"a\tb\n1\t=1+1\n", b"a\tb\n1\t'=1+1\n"
    for name in ("t.txt", "t.XLS", "t.tab"):
        assert defuse(name, table) == (guarded, 1)
    assert gzip.decompress(defuse("t.csv.gz", gzip.compress(table))[0]) == guarded
    archive = defuse("t.zip", zipped("t.csv", table))[0]
    assert zipfile.ZipFile(io.BytesIO(archive)).read("t.csv") == guarded
    prose = b"Sales\n=====\n- up\n@ann\n"
    assert defuse("notes.txt", prose) == (prose, 0)


def test_a_formula_in_a_workbook_stays_text_wherever_the_pieces_end(monkeypatch):
    monkeypatch.setattr(spreadsheets, "PIECE_BYTES", 197)
    content, count = defuse("t.xlsx", workbook(50))
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    rows = {tuple((cell.value, cell.data_type) for cell in row) for row in sheet}
    assert (count, rows) == (50, {(('=HYPERLINK("x"&B1)', "s"), (-2, "n"), ("plain", "s"))})


def test_array_formulas_stay_text_too():
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_dynamic_array_formula("A1", "=LEN(B1:B3)", value="x")
        sheet.write_array_formula("A2", "{=SUM(B1:B3)}")
    sheet = openpyxl.load_workbook(io.BytesIO(defuse("t.xlsx", saved.getvalue())[0])).active
    assert [(c.value, c.data_type) for c in sheet["A"]] == [
        ("=LEN(B1:B3)", "s"),
        ("=SUM(B1:B3)", "s"),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("large.xlsx", zipped("xl/worksheets/1.xml", bytes(2**21))),
        ("prefix.xlsx", zipped("xl/worksheets/1.xml", "<x:c><x:f>1</x:f></x:c></x:row>")),
        ("empty.xlsx", b""),
        ("t.ods", zipped("content.xml", '<cell table:formula="of:=1"/></table:table-row>')),
        ("old.xls", b"\xd0\xcf\x11\xe0"),
        ("page.xls", b"<table><tr><td>=1+1</td></tr></table>"),
        ("nested.zip", zipped("t.zip", b"")),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_a_file_that_cannot_be_checked_is_refused(name, content, monkeypatch):
    monkeypatch.setattr(spreadsheets, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(ValueError, match=r"too large|unknown form|damaged|cannot be read"):
        defuse(name, content)


@pytest.mark.filterwarnings("ignore:Duplicate name")
@given(st.integers(0, len(BOOK)), st.binary(min_size=1, max_size=4))
def test_a_damaged_workbook_is_guarded_or_refused(at, damage):
    try:
        written, _ = defuse("t.xlsx", BOOK[:at] + damage + BOOK[at + len(damage) :])
    except ValueError:
        return
    with zipfile.ZipFile(io.BytesIO(written)) as book:
        sheets = [name for name in book.namelist() if name.startswith("xl/worksheets/")]
        assert not any(b"<f>" in book.read(name) for name in sheets)
