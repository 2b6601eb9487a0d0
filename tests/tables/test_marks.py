"""Marks on numbers, and cells whose shape says less than it seems to."""

from datetime import datetime

import pytest
from files import cells, column, read
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("written", "numbers", "marks"),
    [
        (["927E", "1,204", "F", "x"], [927, 1204, None, None], ["E", None, "F", "x"]),
        (
            ["4.1 p", ": c", "5.0 bd", ":", "7"],
            [4.1, None, 5, None, 7],
            ["p", ": c", "bd", ":", None],
        ),
        (["12*", "*13", "**", "..", "4"], [12, 13, None, None, 4], ["*", "*", "**", "..", None]),
        (["12.5¹", "3.5 2)", "4.5 3", "7"], [12.5, 3.5, 4.5, 7], ["¹", "2)", "3", None]),
        (["\\1 250", "(Z)", "30 (r)", "[c]"], [250, None, 30, None], ["\\1", "(Z)", "(r)", "[c]"]),
        (["4.1 p", ": c", "7.2 d"], [4.1, None, 7.2], ["p", ": c", "d"]),
        (["12.5%*", "3%"], [12.5, 3], ["*", None]),
        (["12.5", "(1)", "3.0"], [12.5, None, 3], [None, "(1)", None]),
    ],
)
def test_marks_are_kept_beside_their_numbers(written, numbers, marks):
    table = read(
        "row\tn\n" + "".join(f"r{at}\t{cell}\n" for at, cell in enumerate(written)), decimal="."
    )
    assert (cells(table)["n"], cells(table)["n mark"]) == (numbers, marks)
    assert table.marks == {"n mark": "n"} and table.warnings == []


@given(st.lists(st.tuples(st.integers(1, 10**6), st.sampled_from(["", "E", " p", "*", "†"]))))
def test_no_mark_changes_a_number(pairs):
    pairs = [(7, ""), *pairs]
    values, _ = column(*(f"{number}{mark}" for number, mark in pairs), keep_totals=True)
    assert values == [number for number, _ in pairs]


def test_under_a_year_a_letter_is_a_flag():
    assert column("4.1 b", "12 d", "7", name="2022") == ([4.1, 12, 7], [])


def test_one_columns_marks_explain_anothers():
    table = read("area,a,b,c\nNorth,120,13E,x\nSouth,x,15E,x\nWest,927E,21E,x\n")
    assert cells(table)["b"] == [13, 15, 21] and cells(table)["c"] == [None] * 3
    assert cells(table)["area"] == ["North", "South", "West"]


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("x", ["12A", "14", "221B", "7"]),
        ("x", ["****1234", "****8765", "7"]),
        ("x", ["1" + "*" * 37 + "!", "7"]),
        ("seat", ["12E", "14"]),
        ("x", ["1", "2", "X", "Y", "21"]),
        ("x", ["720p", "1080p"]),
        ("x", ["1.5M", "2.5", "3k"]),
        ("minutes", ["30", "2 h", "45", "50"]),
        ("hours", ["30", "2 d", "45"]),
        ("price_eur", ["30", "$2", "45"]),
        ("x", ["100.00 CR", "20.00"]),
        ("age", ["18-", "25-"]),
        ("x", ["18-", "25-"]),
        ("footnote", ["(1)", "(2)", "3"]),
        ("x", ["(1)", "(2)"]),
        ("departure", ["10.32", "9.05"]),
        ("time", ["10.30", "11.45"]),
        ("x", ["08.30", "10.15"]),
        ("x", [f"{6 + n}.{10 + n * 4}" for n in range(12)]),
        ("start", ["10,30", "9,15"]),
        ("dialling code", ["+44", "+1"]),
        ("npk", ["10-10-10", "20-10-10"]),
        ("sort code", ["20-05-11", "20-06-12"]),
        ("section", ["2.3", "2.30", "4.1"]),
        ("x", ["2.3", "2.30", "4.1"]),
    ],
)
def test_a_shape_alone_converts_nothing(name, written):
    assert column(*written, name=name)[0] == written


@pytest.mark.parametrize(
    ("name", "written", "values"),
    [
        ("amount", ["18-", "(25)"], [-18, -25]),
        ("x", ["18-", "25", "(4)"], [-18, 25, -4]),
        ("2024", ["(120)", "(5)"], [-120, -5]),
        ("start price", ["10.30", "11.45"], [10.3, 11.45]),
        ("time", ["9.58", "10.03"], [9.58, 10.03]),
        ("weight", ["2.3", "2.30"], [2.3, 2.3]),
        ("minutes", ["30", "2 min"], [30, 2]),
        ("x", ["$30", "2"], [30, 2]),
        ("x", ["'-3", "-\ufeff4", "\u200e5", '="1.50"'], [-3, -4, 5, 1.5]),
        ("x", ["'5", "'12"], [5, 12]),
        ("x", ["24,266", "1,589"], [24266, 1589]),
        ("x", ["38,9", "5,0"], [38.9, 5]),
        ("x", ['="Tea"', "Tea\u200b"], ["Tea", "Tea"]),
        ("x", ["26-06-24", "03-08-24"], [datetime(2024, 6, 26), datetime(2024, 8, 3)]),
        ("x", ["14.03.2025", "00.00.0000"], [datetime(2025, 3, 14), None]),
        ("x", ["2025-03-14", "00/01/1900"], [datetime(2025, 3, 14), None]),
        ("x", ["Mill\xa0Road", "Quay"], ["Mill Road", "Quay"]),
        ("date", ["20250314", "00000000"], [datetime(2025, 3, 14), None]),
    ],
)
def test_evidence_settles_a_shape(name, written, values):
    found, warnings = column(*written, name=name)
    assert found == values and not warnings


@pytest.mark.parametrize("written", ["29/02/2567", "2567-02-29"])
def test_buddhist_years(written):
    values, (warning,) = column(written)
    assert values == [datetime(2024, 2, 29)] and "Buddhist" in warning


def test_years_of_another_calendar_are_in_doubt():
    assert "Islamic" in column("1446-09-14", "1446-09-15")[1][0]


def test_dotted_dates_put_a_decimal_point_in_doubt():
    table = read("day\tvisits\n14.03.2025\t2.345\n15.03.2025\t12.500\n")
    assert cells(table)["visits"] == [2345, 12500] and '"visits"' in table.warnings[0]


def test_case_stays_where_another_column_tells_labels_apart():
    rows = "SHH,human,1\nShh,mouse,2\nSHH,human,4\nShh,mouse,9\n"
    assert cells(read("gene,species,n\n" + rows))["gene"] == ["SHH", "Shh"] * 2
    assert len({*cells(read("gene,species,n\n" + rows + "SHH,mouse,5\n"))["gene"]}) == 1


def test_codes_that_a_spreadsheet_made_dates():
    assert "turned a code into a date" in column("TP53", "2-Sep", "MYC", "EGFR")[1][0]
