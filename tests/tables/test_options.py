from datetime import datetime

import pytest
from files import cells, column, read, tables, workbook, write

from codeact.core.errors import InputError


def test_delimiter_and_encoding():
    assert cells(read("a;b,c\n1;2,3\n", delimiter=",")) == {"a;b": ["1;2"], "c": [3]}
    assert cells(read("a\tb\n1\t2\n", delimiter="tab")) == {"a": [1], "b": [2]}
    table = read("city,n\nŁódź,1\n".encode("cp1250"), encoding="cp1250")
    assert cells(table)["city"] == ["Łódź"] and table.warnings == []


@pytest.mark.parametrize(
    ("header_row", "expected"),
    [
        (1, {"a": ["x", "1"], "b": ["y", "2"]}),
        (3, {"x": [1], "y": [2]}),
        ("1-3", {"a x": [1], "b y": [2]}),
        ("none", {"column_1": ["a", "x", "1"], "column_2": ["b", "y", "2"]}),
    ],
)
def test_the_header_row_is_a_line_of_the_file(header_row, expected):
    assert cells(read("a,b\n\nx,y\n1,2\n", header_row=header_row)) == expected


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
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        tables(write("shop,cups\nCafé,1\n"), **options)
