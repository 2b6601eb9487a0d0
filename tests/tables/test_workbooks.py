import zipfile
from datetime import date, datetime, time

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
import xlwt
from files import cells, report, tables, workbook, write

from codeact.core.errors import InputError


def test_every_sheet_is_a_table_and_prose_comes_last():
    book = workbook(
        about=[["About"], ["These figures were collected from our tills in the spring of 2025."]],
        blank=[],
        sales=[["drink", "cups"], ["Tea", 3]],
        costs=[["drink", "cost"], ["Tea", 0.5]],
    )
    assert [table.name for table in tables(book)] == ["sales", "costs", "about"]


def test_a_hidden_sheet_is_not_the_first_table():
    book = openpyxl.load_workbook(workbook(old=[["a"], [1]], new=[["a"], [2]]))
    book["old"].sheet_state, book.active = "hidden", 1
    book.save("book.xlsx")
    new, old = tables("book.xlsx")
    assert new.name == "new" and "hidden" in report(old)


def test_sheets_of_one_name_take_their_files():
    books = [workbook(f"{month}.xlsx", Sheet1=[["a"], [1]]) for month in ("may", "june")]
    assert [table.name for table in tables(*books)] == ["may Sheet1", "june Sheet1"]


def test_a_table_in_mid_sheet():
    rows = [[], [None, "Sales"], [], [None, None, "shop", None, "cups"]]
    rows += [
        [None, None, "Quay", None, 1],
        [None, None, "Mill", None, "few"],
        [None, None, "P", None, 2],
    ]
    (table,) = tables(workbook(s=rows))
    assert table.data.column_names == ["shop", "cups"] and '"few" in row 6' in table.warnings[0]


def test_stored_values_are_not_guessed_at():
    rows = [
        ["n", "small", "mixed", "code", "day", "at", "ok"],
        [1.234, 1e-7, 1.234, "00501", date(2025, 3, 4), time(9, 30), True],
        [5.678, 2, "2,5", 90210, datetime(2025, 4, 3, 8), time(10), False],
    ]
    (table,) = tables(workbook(s=rows), decimal=",")
    assert table.warnings == [] and cells(table) == {
        "n": [1.234, 5.678],
        "small": [1e-7, 2],
        "mixed": [1.234, 2.5],
        "code": ["00501", "90210"],
        "day": [datetime(2025, 3, 4), datetime(2025, 4, 3, 8)],
        "at": ["09:30:00", "10:00:00"],
        "ok": [True, False],
    }


def test_number_formats_that_carry_meaning():
    formats = {"A2": "00000", "A3": "00000", "B2": "0%", "B3": "0.0%"}
    formats |= {"C2": '#,##0.00\\ "€"', "C3": "[$€-407]0", "D2": '"$"0', "D3": "[$£-809]0"}
    rows = [["zip", "share", "paid", "cost"], [501, 0.25, -1.5, 1], [90210, 0.5, 2, 2]]
    (table,) = tables(workbook(s=rows, formats=formats))
    assert cells(table)["zip"] == ["00501", "90210"] and cells(table)["share"] == [0.25, 0.5]
    assert cells(table)["paid"] == [-1.5, 2] and table.units == {"paid": "€"}
    assert "0.25 is 25%" in report(table) and "mixes $ and £" in table.warnings[0]


def test_merged_headers_and_labels():
    rows = [
        ["Sales by shop"],
        ["region", "shop", 2024, None, 2025],
        [None, None, "cups", "paid", "cups", "paid"],
        ["North", "Quay", 1, 2, 3, 4],
        [None, "Mill", 5, 6, 7, 8],
    ]
    (table,) = tables(
        workbook(s=rows, merge=["A1:F1", "A2:A3", "B2:B3", "C2:D2", "E2:F2", "A4:A5"])
    )
    assert cells(table)["region"] == ["North"] * 2 and cells(table)["2025 paid"] == [4, 8]
    assert table.warnings == []


def test_a_merged_name_over_words_takes_no_record():
    rows = [
        ["name", "address", None, "tel"],
        ["Al", "1 High St", "York", "x"],
        ["Bo", "Quay", "Bath", "y"],
    ]
    assert cells(tables(workbook(s=rows, merge=["B1:C1"]))[0])["name"] == ["Al", "Bo"]


def test_a_row_that_equals_one_level_of_the_header_stays():
    rows = [["judge", "entry"], [None, 1, 2, 3], ["Al", 2, 1, 3], ["Bo", 1, 2, 3]]
    assert cells(tables(workbook(s=rows, merge=["A1:A2", "B1:D1"]))[0])["entry 1"] == [2, 1]


def test_what_pandas_writes_for_grouped_columns():
    frame = pd.DataFrame({"region": ["N", "S"], "cups": [1, 5], "paid": [2, 9]})
    frame.groupby("region").agg(["sum", "max"]).to_excel("book.xlsx")
    (table,) = tables("book.xlsx")
    assert table.data.column_names == ["region", "cups sum", "cups max", "paid sum", "paid max"]
    assert (cells(table)["paid max"], table.warnings) == ([2, 9], [])


@pytest.mark.parametrize(
    ("formats", "said"),
    [
        (('0 "kg"', '0 "g"'), "mixes g and kg"),
        (("[$$-409]0", "[$$-C09]0"), "mixes $ and AUD"),
        (("#,##0.0,", "#,##0.0,"), "shown in thousands"),
    ],
)
def test_units_in_formats(formats, said):
    book = workbook(s=[["n"], [5], [6]], formats=dict(zip(["A2", "A3"], formats, strict=True)))
    assert said in report(tables(book)[0])


def test_hours_past_a_day_are_no_date():
    book = workbook(s=[["worked"], [1.5625], [0.25]], formats={"A2": "h:mm", "A3": "[h]:mm"})
    assert cells(tables(book)[0])["worked"] == ["37:30:00", "06:00:00"]


def test_a_repeated_text_counts_towards_the_limit():
    with pytest.raises(InputError, match="expands past the limit"):
        tables(ods(row(cell("x" * 30_000), times=20_000)))


def test_a_merged_amount_counts_once():
    rows = [["order", "item", "postage"], [17, "tea", 5], [None, "mug"], [18, "tea", 4]]
    (table,) = tables(workbook(s=rows, merge=["A2:A3", "C2:C3"]))
    assert cells(table)["order"] == [17, 17, 18] and cells(table)["postage"] == [5, None, 4]
    assert "counts once" in table.warnings[0]


def test_formulas_with_no_stored_value_and_errors():
    rows = [["cups", "paid", "rate"], [2, "=A2*3", 1], [4, "=A3*3", "#DIV/0!"], ["=A2+A3"]]
    (table,) = tables(workbook(s=rows))
    assert cells(table)["paid"] == [None] * 3
    said = "\n".join(table.warnings)
    assert '"paid": formulas have no stored value, and are read as missing: rows 2 and 3' in said
    assert '"cups": formulas' in said and '"#DIV/0!" in row 3' in said


@pytest.mark.parametrize(("stored", "values", "warnings"), [(0, [None], 1), (6, [6], 0)])
def test_a_writers_placeholder_is_no_value(stored, values, warnings):
    with xlsxwriter.Workbook("book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["cups", "paid"])
        sheet.write(1, 0, 2)
        sheet.write_formula(1, 1, "=A2*3", None, stored)
    (table,) = tables("book.xlsx")
    assert (cells(table)["paid"], len(table.warnings)) == (values, warnings)


def test_xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("old")
    for at, name in enumerate(["region", "zip", "day", "paid", "double"]):
        sheet.write(0, at, name)
    sheet.write_merge(1, 2, 0, 0, "North")
    for row in (1, 2):
        sheet.write(row, 1, 500 + row, xlwt.easyxf(num_format_str="00000"))
        sheet.write(row, 2, date(2025, 3, row), xlwt.easyxf(num_format_str="DD/MM/YY"))
        sheet.write(row, 3, row / 2)
        sheet.write(row, 4, xlwt.Formula(f"D{row + 1}*2"))
    book.save("book.xls")
    (table,) = tables("book.xls")
    assert [*table.data.to_pylist()[1].values()] == [
        "North",
        "00502",
        datetime(2025, 3, 2),
        1,
        None,
    ]
    assert '"double": formulas have no stored value' in table.warnings[0]


def ods(*rows):
    spaces = " ".join(
        f'xmlns:{space}="urn:oasis:names:tc:opendocument:xmlns:{space}:1.0"'
        for space in ("office", "table", "text")
    )
    with zipfile.ZipFile("book.ods", "w") as book:
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        table = f'<table:table table:name="open">{"".join(rows)}</table:table>'
        book.writestr("content.xml", f"<office:document {spaces}>{table}</office:document>")
    return "book.ods"


def row(*cells, times=1):
    return (
        f'<table:table-row table:number-rows-repeated="{times}">{"".join(cells)}</table:table-row>'
    )


def cell(text="", attributes=""):
    return (
        f"<table:table-cell {attributes}>{text and f'<text:p>{text}</text:p>'}</table:table-cell>"
    )


def test_ods():
    money = 'office:value-type="currency" office:currency="EUR" office:value="1.234"'
    day = 'office:value-type="date" office:date-value="2025-03-04"'
    rest = cell("1,23 €", money) + cell("4.3.", day) + cell("", 'table:formula="of:=1"')
    (table,) = tables(
        ods(
            row(*map(cell, ["region", "paid", "day", "sum"])),
            row(cell("Far<text:s/>North", 'table:number-rows-spanned="3"'), rest),
            row("<table:covered-table-cell/>", rest, times=2),
            row(cell("", 'table:number-columns-repeated="16000"'), times=1_000_000),
        )
    )
    expected = {"region": "Far North", "paid": 1.234, "day": datetime(2025, 3, 4), "sum": None}
    assert table.data.to_pylist() == [expected] * 3 and table.units == {"paid": "€"}
    assert "no stored value" in table.warnings[0]


def test_a_stray_cell_far_away_is_refused_before_it_fills_the_memory():
    book = openpyxl.load_workbook(workbook(s=[["a"], [1]]))
    book["s"]["XFD1048576"] = "x"
    book.save("book.xlsx")
    repeated = row(cell("x", 'table:number-columns-repeated="16000"'), times=1_000_000)
    for name in ("book.xlsx", ods(repeated)):
        with pytest.raises(InputError, match="limit"):
            tables(name)


def test_a_style_far_away_is_no_cell():
    assert len(tables(workbook(s=[["a"], [1]], formats={"XFD1048576": "0%"}))[0].data) == 1


def test_text_that_is_named_as_a_workbook():
    assert cells(tables(write("a\tb\n1\t2\n", "export.xls"))[0]) == {"a": [1], "b": [2]}


def test_what_is_no_workbook(tmp_path):
    whole = (tmp_path / workbook(s=[["a"], [1]])).read_bytes()
    with zipfile.ZipFile("files.zip", "w") as archive:
        archive.writestr("a.png", "a\n1\n")
    locked = b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")
    for name, message in (
        (write(whole[:1000], "cut.xlsx"), "cannot be read as a workbook"),
        (write(b"\xd0\xcf\x11\xe0" + bytes(600), "cut.xls"), "cannot be read as a workbook"),
        (write(locked, "locked.xlsx"), "password"),
        ("files.zip", "Unpack it"),
        (workbook(s=[]), "is empty"),
    ):
        with pytest.raises(InputError, match=message):
            tables(name)


def test_an_error_in_ods_is_missing_and_not_zero():
    shown = [(10, "10"), (0, "#DIV/0!"), (20, "20"), (0, "Err:502"), (0, "#N/A")]
    number = 'office:value-type="float" office:value="{}"'
    (table,) = tables(ods(row(cell("n")), *(row(cell(t, number.format(n))) for n, t in shown)))
    assert cells(table) == {"n": [10, None, 20, None, None]}
    assert "rows 3 and 5, a formula's error" in table.warnings[0]


def test_one_long_text_in_many_cells_is_refused_before_it_expands(monkeypatch):
    text = "x" * 32_000
    with xlsxwriter.Workbook("shared.xlsx") as book:
        book.add_worksheet().write_column(0, 0, [text] * 10_000)
    with xlsxwriter.Workbook("merged.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["label", "n"])
        sheet.merge_range(1, 0, 10_000, 0, text)
        sheet.write_column(1, 1, range(10_000))
    old = xlwt.Workbook()
    sheet = old.add_sheet("s")
    for at in range(10_000):
        sheet.write(at, 0, text)
    old.save("book.xls")
    for name in ("merged.xlsx", "book.xls", ods(row(cell(text), times=10_000))):
        with pytest.raises(InputError, match="limit of 256 MB"):
            tables(name)
    monkeypatch.delattr(
        "codeact.tables.readers.xlsx.patched_rows"
    )  # calamine must not get that far
    monkeypatch.delattr("codeact.tables.readers.xlsx._patches")
    with pytest.raises(InputError, match="limit of 256 MB"):
        tables("shared.xlsx")


def test_runs_of_spaces_in_ods_are_counted_before_they_are_made():
    with pytest.raises(InputError, match="limit of 256 MB"):
        tables(ods(row(cell('<text:s text:c="20000"/>' * 15_000))))


def test_a_header_row_that_misses_a_table_is_refused():
    sales = [["Sales"], [], ["shop", "cups"], ["Quay", 1]]
    (table,) = tables(workbook(sales=sales, about=[["From the tills"]]), header_row=3)
    assert "A sheet is left out" in table.warnings[0]
    with pytest.raises(InputError, match=r"costs.*pass --sheet"):
        tables(workbook(sales=sales, costs=sales[2:]), header_row=3)
