from datetime import datetime

import pytest
from files import cells, column, read, tables, workbook, write

from codeact.core.errors import InputError
from codeact.core.settings.option_types import PER_FILE
from codeact.core.settings.read_options import ReadOptions, checked_reading
from codeact.tables import read_tables


def test_delimiter_and_encoding():
    assert cells(read("a;b,c\n1;2,3\n", delimiter=",")) == {"a;b": ["1;2"], "c": [3]}
    assert cells(read("a\tb\n1\t2\n", delimiter="tab")) == {"a": [1], "b": [2]}
    table = read("city,n\nŁódź,1\n".encode("cp1250"), encoding="cp1250")
    assert cells(table)["city"] == ["Łódź"] and table.warnings == []


@pytest.mark.parametrize(
    ("header_row", "expected"),
    [
        (1, {"a": ["w", "1"], "b": ["y", "2"]}),
        (3, {"w": [1], "y": [2]}),
        ("1-3", {"a w": [1], "b y": [2]}),
        ("none", {"column_1": ["a", "w", "1"], "column_2": ["b", "y", "2"]}),
    ],
)
def test_the_header_row_is_a_line_of_the_file(header_row, expected):
    assert cells(read("a,b\n\nw,y\n1,2\n", header_row=header_row)) == expected


def test_an_option_settles_the_doubt():
    assert column("03/04/2025", date_order="dmy") == ([datetime(2025, 4, 3)], [])
    assert column("24-03-15", date_order="ymd") == ([datetime(2024, 3, 15)], [])
    assert column("1,234", decimal=",") == ([1.234], [])
    assert column("1.234", delimiter=";", decimal="point") == ([1.234], [])
    assert read("10,20\n30,40\n", header_row=1).warnings == []
    assert read("10,20\n30,40\n", header_row="none").warnings == []


def test_an_option_that_the_cells_contradict_is_not_applied_in_silence():
    for values, options in (
        (["13/04/2025", "14/04/2025"], {"date_order": "mdy"}),
        (["1.5", "2.25"], {"decimal": ","}),
    ):
        found, (warning,) = column(*values, **options)
        assert found == values and "line" in warning


@pytest.mark.parametrize(
    ("kind", "written", "values"),
    [
        ("text", ["1.50", " a ", ""], ["1.50", " a ", None]),
        (str, ["1"], ["1"]),
        ("number", ["007", "1E5"], [7, 100_000]),
        ("integer", ["9007199254740993", ""], [9007199254740993, None]),
        ("date", ["20250304"], [datetime(2025, 3, 4)]),
        ("date", ["45669"], [datetime(2025, 1, 12)]),
        ("date", ["Jan 2025", "2025-02"], [datetime(2025, 1, 1), datetime(2025, 2, 1)]),
        ("boolean", ["Yes", "0", ""], [True, False, None]),
    ],
)
def test_a_columns_type(kind, written, values):
    assert column(*written, types={"x": kind}) == (values, [])


@pytest.mark.parametrize(("kind", "odd"), [("number", "many"), ("integer", "2.5")])
def test_what_does_not_fit_a_chosen_type_is_named(kind, odd):
    values, (warning,) = column("1", odd, types={"x": kind})
    assert values == [1, None] and f'"{odd}" on line 3' in warning


def test_raw_keeps_every_cell():
    table = read("Title\n\n shop ,n\n Tea,007\nTEA,\nTea,NA\nTotal,7\n", raw=True)
    assert cells(table) == {" shop ": [" Tea", "TEA", "Tea", "Total"], "n": ["007", "", "NA", "7"]}


def test_a_sheet_by_name_or_number():
    book = workbook(first=[["a"], [1]], second=[["b"], [2]])
    for sheet in ("second", "SECOND", 2):
        assert [table.name for table in tables(book, sheet=sheet)] == ["second"]
    with pytest.raises(InputError, match='It has "first" and "second"'):
        tables(book, sheet="third")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delimiter": ";;"}, "one character"),
        ({"encoding": "klingon"}, "no encoding"),
        ({"encoding": "hex"}, "no encoding"),
        ({"encoding": "ascii"}, "not ascii"),
        ({"header_row": 0}, "counted from 1"),
        ({"header_row": 9}, "no header on line 9"),
        ({"date_order": "ydm"}, "dmy, mdy, ymd"),
        ({"decimal": ";"}, "point or a comma"),
        ({"types": {"cups": "money"}}, "no column type"),
        ({"types": {"cup": "text"}}, 'There are "shop" and "cups"'),
        ({"sheet": "one"}, "for workbooks"),
        ({"range": "C9:A1"}, "top left to bottom right"),
        ({"range": "F1:G9"}, "no cell in the range"),
        ({"hidden_rows": "drop"}, "keep, skip"),
        ({"per_file": {"u.csv": {"raw": True}}}, 'There are "t.csv"'),
        ({"per_file": {"t.csv": {"types": {"cup": "text"}}}}, "no column 'cup'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        tables(write("shop,cups\nCafé,1\n"), **options)


@pytest.mark.parametrize("wanted", ["B2:C4", "$b$2:$c$4", "B2:C", "B2"])
def test_a_range_of_cells(wanted):
    rows = [["memo", 1, 2], ["a", "shop", "cups"], ["b", "Quay", 1], ["c", "Mill", 5]]
    text = "".join(",".join(map(str, row)) + "\n" for row in rows)
    for source in (workbook(s=rows), write(text)):
        (table,) = tables(source, range=wanted)
        assert cells(table) == {"shop": ["Quay", "Mill"], "cups": [1, 5]} and not table.warnings


def test_totals_can_stay():
    table = read("shop,cups\nQuay,10\nMill,25\nTotal,35\n", keep_totals=True)
    assert cells(table)["cups"] == [10, 25, 35]


def test_options_for_one_file_or_sheet():
    rows = [["n"], [7], [8]]
    typed = ["a.csv:type=n=text", "book.xlsx/Q2:header-row=none", "book.xlsx/q2:range=2:3"]
    given = {"per_file": PER_FILE.collect(typed)}
    sources = write("n\n7\n", "a.csv"), write("n\n7\n", "b.csv"), workbook(Q1=rows, Q2=rows)
    found = [*map(cells, tables(*sources, **given))]
    assert found == [{"n": ["7"]}, {"n": [7]}, {"n": [7, 8]}, {"column_1": [7, 8]}]
    # Next month's workbook has another name.
    kept = checked_reading(given).for_file("book.xlsx")
    assert [*map(cells, read_tables([workbook("may.xlsx", Q2=rows)], {}, kept))] == found[3:]
    with pytest.raises(InputError, match="--for takes"):
        PER_FILE.collect(["a.csv:colour=red"])


@pytest.mark.parametrize(
    "written", [["03/04/2025"], ['"1,234"'], ["1", "2", "three"], ["10-10-10", "20-10-10"]]
)
def test_each_choice_of_a_doubt_settles_it(written):
    table = read("row,x\n" + "".join(f"r{at},{cell}\n" for at, cell in enumerate(written)))
    (doubt,) = [note for note in table.notes if note.doubt]
    readings = []
    for choice in doubt.choices:
        options = ReadOptions().corrected(table.origin.place, doubt.keywords(choice))
        (again,) = read_tables(["t.csv"], {}, options)
        assert doubt not in again.notes
        readings.append(cells(again))
    assert readings[0] == cells(table) != readings[1]
