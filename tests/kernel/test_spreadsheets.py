import io
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeact.kernel import spreadsheets


def defused(name, content):
    target = io.BytesIO()
    guarded = spreadsheets.defuse(name, content, target)
    return target.getvalue(), guarded


def workbook(rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for _ in range(rows):
        book.active.append(['=HYPERLINK("x"&B1)', -2, "plain"])
    book.active["A1"].number_format = "0.0"
    book.save(saved)
    return saved.getvalue()


BOOK = workbook(1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_formula_in_delimited_text_stays_text(encoding):
    content, guarded = defused("t.csv", "=a\tb\r\n=1+1\té\r\n".encode(encoding))
    assert (content, guarded) == ("'=a\tb\r\n'=1+1\té\r\n".encode(encoding), 2)


def test_a_formula_in_a_workbook_stays_text_wherever_the_pieces_end(monkeypatch):
    monkeypatch.setattr(spreadsheets, "PIECE", 97)
    content, guarded = defused("t.xlsx", workbook(50))
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    rows = {tuple((cell.value, cell.data_type) for cell in row) for row in sheet}
    assert (guarded, rows) == (50, {(('=HYPERLINK("x"&B1)', "s"), (-2, "n"), ("plain", "s"))})


def test_a_file_past_a_limit_is_handed_over_unchecked(monkeypatch):
    monkeypatch.setattr(spreadsheets, "MAX_UNPACKED_BYTES", 2**20)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(2**21))
    for name, content in (("t.xlsx", packed.getvalue()), ("t.csv", b"=a," + b'"b\n",' * 2**19)):
        assert defused(name, content) == (content, None)


@pytest.mark.filterwarnings("ignore:Duplicate name")
@given(st.integers(0, len(BOOK)), st.binary(min_size=1, max_size=4))
def test_a_damaged_workbook_never_raises(at, damage):
    content = BOOK[:at] + damage + BOOK[at + len(damage) :]
    written, guarded = defused("t.xlsx", content)
    assert guarded == 1 or written == content
