import openpyxl

from codeact.core.settings.read_options import ReadOptions
from codeact.tables import read_tables
from codeact.tables.raw_sheet import raw_sheet


def test_each_row_of_a_sheet_has_its_place_and_its_role():
    book = openpyxl.Workbook()
    rows = [["Sales in March"], [], ["drink", "paid"], ["Tea", 21], ["Mocha", 34], ["Latte", 45]]
    for row in [*rows, ["Total", 100], [], ["Source: the till"]]:
        book.active.append([None, *row])
    book.save("book.xlsx")
    tables = read_tables(["book.xlsx"], {}, ReadOptions())
    sheet = raw_sheet(tables[0], tables[0].origin, tables)
    roles = ["note", "blank", "header", "data", "data", "data", "total", "blank", "note"]
    assert [(row.line, row.role) for row in sheet.rows] == [*enumerate(roles, 1)]
    assert sheet.rows[3].cells == ["", "Tea", "21"]


def test_only_the_start_of_a_long_text_is_read(tmp_path):
    (tmp_path / "long.csv").write_text("n;word\n" + "1;café\n" * 3000, encoding="utf-16")
    (table,) = read_tables(["long.csv"], {}, ReadOptions())
    sheet = raw_sheet(table, table.origin, [table])
    assert (len(sheet.rows), sheet.is_whole, sheet.rows[-1].cells) == (2000, False, ["1", "café"])
