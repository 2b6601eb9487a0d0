from datetime import UTC, datetime, timedelta, timezone

import pytest
from files import cells, column, read, report


@pytest.mark.parametrize(
    ("written", "values"),
    [
        (["1", "", "N/A", "..", "-"], [1, None, None, None, None]),
        (["1,234.50", "7"], [1234.5, 7]),
        (["1.234,50", "0,5"], [1234.5, 0.5]),
        (["0,125", "1,500"], [0.125, 1.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1 234", "12'345", "1\u202f000", "2\xa0000"], [1234, 12345, 1000, 2000]),
        (["12,34,567.5"], [1234567.5]),
        (["1,200", "950"], [1200, 950]),
        (["$1,234", "$5"], [1234, 5]),
        (["$5.00", "($2.50)", "-$1", "$(3)", "4-", "$ -", "$-6"], [5, -2.5, -1, -3, -4, 0, -6]),
        (["1.200,50 €", "(3,00 €)", "−2 EUR", "(4) €", "5,- €"], [1200.5, -3, -2, -4, 5]),
        (["R$ 1.200,50", "R$ 3,00"], [1200.5, 3]),
        (["CHF 12.-", "CHF 13.50", "CHF 20.–"], [12, 13.5, 20]),
        (["١٢", "3"], [12, 3]),
        (["01.2025", "10.2025"], ["01.2025", "10.2025"]),
        (["1.1", "1.9", "1.10"], ["1.1", "1.9", "1.10"]),
        (["9007199254740993", "2.5"], ["9007199254740993", "2.5"]),
        (["12.5%", "3 %", "(2%)"], [12.5, 3, -2]),
        (["30 ml", "120ml"], [30, 120]),
        (["3504.", "1e5", "3.5", ".5", "+2"], [3504, 100_000, 3.5, 0.5, 2]),
        (["1.5e-3", "2", "-inf"], [0.0015, 2, float("-inf")]),
        (["0.1", "0.30000000000000004"], [0.1, 0.30000000000000004]),
        (["192.168.100.101"], ["192.168.100.101"]),
        (["00501", "90210"], ["00501", "90210"]),
        (['="00501"', '="90210"'], ["00501", "90210"]),
        (["+4915112345678", "+4915187654321"], ["+4915112345678", "+4915187654321"]),
        (["9007199254740993", ""], ["9007199254740993", None]),
        (["1E5", "2E7", "123"], ["1E5", "2E7", "123"]),
        (["DE", "NA", "None"], ["DE", "NA", "None"]),
        (["NA", "NA"], ["NA", "NA"]),
        (["None", "Mild", "None", "null"], ["None", "Mild", "None", "null"]),
        (["Tea\0"] + ["Mocha"] * 30, ["Tea"] + ["Mocha"] * 30),
        (["TRUE", "false", ""], [True, False, None]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
    ],
)
def test_numbers_and_what_only_looks_like_them(written, values):
    assert column(*written) == (values, [])


@pytest.mark.parametrize(
    ("written", "values"),
    [
        (["Tea", "TEA ", "Tea", " tea"], ["Tea"] * 4),
        (["TEA", "TEA", "Tea", "Bun"], ["TEA", "TEA", "TEA", "Bun"]),
        (["Cafe\u0301", "Caf\xe9"], ["Caf\xe9"] * 2),
        (["Store 1", "STORE 1", "Store 1"], ["Store 1"] * 3),
        (["Yes", "No", "no", "No", "YES", "Yes"], ["Yes", "No", "No", "No", "Yes", "Yes"]),
        (["aB1", "Ab1", "aB1", "m", "M", "m"], ["aB1", "Ab1", "aB1", "m", "M", "m"]),
        (["xYzq", "XyZq", "xYzq", "XyZq"], ["xYzq", "XyZq", "xYzq", "XyZq"]),
        (
            ["GBP", "GBp", "GBP", "Maße", "Masse", "Masse"],
            ["GBP", "GBp", "GBP", "Maße", "Masse", "Masse"],
        ),
        (["İzmir", "İZMİR", "İzmir"], ["İzmir"] * 3),
        (["Polish", "polish", *"abcdefgh"], ["Polish", "polish", *"abcdefgh"]),
    ],
)
def test_labels(written, values):
    assert column(*written) == (values, [])


def test_ids_and_codes_are_left_alone():
    assert column("abc", "ABC", "abc", name="promo_code") == (["abc", "ABC", "abc"], [])
    assert column("1.10", "1.1", name="version") == (["1.10", "1.1"], [])
    values, (warning,) = column("A1", "A1 ", "B2")
    assert values == ["A1", "A1 ", "B2"] and "outer spaces" in warning
    values, (warning,) = column("1.23457E+15", "1.23458E+15", name="Order ID")
    assert values == ["1.23457E+15", "1.23458E+15"] and "rounded" in warning


def test_whole_numbers_beside_gaps():
    frame = read("id,phone,cups,ok\n1,491511234567,1,true\n,,,\n,2,,\n3,,4,false\n").to_frame()
    assert frame.dtypes.astype(str).tolist() == ["Int64", "Int64", "float64", "boolean"]


def day(*parts):
    return datetime(2025, *parts)


@pytest.mark.parametrize(
    ("written", "values"),
    [
        (["2025/3/1 9:05", "2025-03-02", "NaT"], [day(3, 1, 9, 5), day(3, 2), None]),
        (["03/04/2025", "13/04/2025"], [day(4, 3), day(4, 13)]),
        (["4/3/25 12:30 AM", "4/13/25 1:05:09 p.m."], [day(4, 3, 0, 30), day(4, 13, 13, 5, 9)]),
        (["05/05/2025"], [day(5, 5)]),
        (["1-Mar-25", "March 2, 2025", "3rd Sept 2025"], [day(3, 1), day(3, 2), day(9, 3)]),
        (["2025-04-01", "13.04.2025", "02/04/25"], [day(4, 1), day(4, 13), day(4, 2)]),
        (["3. März 2025", "1 de mayo de 2025", "2 août 2025"], [day(3, 3), day(5, 1), day(8, 2)]),
        (["Mon, 3 Mar 2025 10:00", "Tue Mar  4 08:00:00 2025"], [day(3, 3, 10), day(3, 4, 8)]),
        (
            ["14/03/2025 1:05 p. m.", "2025. 03. 14.", "14.03.2025 10.30"],
            [day(3, 14, 13, 5), day(3, 14), day(3, 14, 10, 30)],
        ),
        (["٢٠٢٥-٠٣-٠٤"], [day(3, 4)]),
        (["2025年3月4日", "04MAR2025"], [day(3, 4), day(3, 4)]),
        (["2025-03-01 10:00:00.25"], [day(3, 1, 10, 0, 0, 250_000)]),
        (["31/12/99", "01/01/00"], [datetime(1999, 12, 31), datetime(2000, 1, 1)]),
        (["1066-10-14", "9999-12-31"], [datetime(1066, 10, 14), datetime(9999, 12, 31)]),
    ],
)
def test_dates(written, values):
    assert column(*written) == (values, [])


def test_one_zone_is_kept_and_several_become_utc():
    (moment,), warnings = column("2025-03-01T23:30:00+02:00")
    assert (moment.hour, moment.utcoffset(), warnings) == (23, timedelta(hours=2), [])
    moments, (warning,) = column(
        "2025-03-01 23:30-0500", "2025-03-02 04:30Z", "1 Mar 2025 23:30 EST"
    )
    assert moments == [day(3, 2, 4, 30).replace(tzinfo=UTC)] * 3 and "UTC" in warning
    moments, (warning,) = column("2025-03-01 10:00+01:00", "2025-03-01 10:00")
    assert set(moments) == {day(3, 1, 10).replace(tzinfo=timezone(timedelta(hours=1)))}


def test_what_a_date_columns_name_decides():
    assert column("20250304", name="order_date") == ([day(3, 4)], [])
    assert column("45669", name="sales to date") == ([45669], [])
    assert column("13/01/65", name="Date of birth") == ([datetime(1965, 1, 13)], [])
    assert column("20250304", name="updates") == ([20250304], [])
    values, (warning,) = column("45669.5", name="orderDate")
    assert values == [day(1, 12, 12)] and "day numbers" in warning


@pytest.mark.parametrize(
    ("written", "delimiter", "values", "warning"),
    [
        (["03/04/2025"], ",", [day(3, 4)], "4 March 2025. If that is wrong, pass --date-order dmy"),
        (["03.04.2025"], ",", [day(4, 3)], "--date-order mdy"),
        (["03/04/2025"], ";", [day(4, 3)], "--date-order mdy"),
        (["13/01/2025", "01/13/2025"], ",", ["13/01/2025", "01/13/2025"], "kept as text"),
        (["2025-02-28", "2025-02-30"], ",", ["2025-02-28", "2025-02-30"], "on line 3"),
        (["24-03-15"], ",", [datetime(2015, 3, 24)], "--date-order ymd"),
        (["15/03/68"], ",", [datetime(2068, 3, 15)], "15 March 2068"),
        (["1,234"], ",", [1234], "--decimal comma"),
        (["1.234"], ";", [1234], "--decimal point"),
        (["1.200", "350"], "\t", [1.2, 350], "--decimal comma"),
        (["€1.200", "€350"], ",", [1200, 350], "--decimal point"),
        (["$5 USD", "$7 CAD"], ",", ["$5 USD", "$7 CAD"], "mixes $ and CAD"),
        (["$1.2M", "$300K"], ",", ["$1.2M", "$300K"], "suffix"),
        (["24/12/14", "25/01/05"], ",", [datetime(2014, 12, 24), datetime(2005, 1, 25)], "ymd"),
        (["2025-01-01", "9999-12-31 24:00"], ",", ["2025-01-01", "9999-12-31 24:00"], "line 3"),
        (["1,2", "5"], ",", [1.2, 5], "decimal mark"),
        (["1.5", "2.5", "3,5"], ",", ["1.5", "2.5", "3,5"], '"3,5" on line 4'),
        (["1", "2", "three"], ",", ["1", "2", "three"], '"three" on line 4'),
        (["1", "#DIV/0!"], ",", [1, None], '"#DIV/0!" on line 3'),
        (["$1", "€2"], ",", ["$1", "€2"], "mixes $ and €"),
        (["5 kg", "300 g"], ",", ["5 kg", "300 g"], "mixes g and kg"),
        (["5%", "0.3"], ",", ["5%", "0.3"], "mixes plain numbers and %"),
    ],
)
def test_doubtful_columns_are_named(written, delimiter, values, warning):
    found, (said,) = column(*written, delimiter=delimiter)
    assert found == values and warning in said and 't.csv: Column "x"' in said


def test_dates_that_a_spreadsheet_has_half_converted():
    written = ["2025-01-04", "2025-02-04", "2025-03-04", "13/04/2025", "14/04/2025", "15/04/2025"]
    assert "swapped" in column(*written)[1][0]


def test_one_column_speaks_for_another():
    table = read("a\tb\tc\td\n1,234\t0,5\t03/04/2025\t25/04/2025\n")
    assert (cells(table)["a"], cells(table)["c"]) == ([1.234], [day(4, 3)])
    assert len(table.warnings) == 1 and 'Column "c"' in table.warnings[0]


def test_a_point_elsewhere_settles_nothing_in_a_semicolon_file():
    table = read("pos;price;count\n1.1;1,799;1.200\n1.2;1,829;2.500\n")
    assert cells(table)["price"] == [1.799, 1.829] and '"count"' in table.warnings[-1]
    assert cells(read("price;lat\n1,50;52.520\n"))["lat"] == [52.52]


def test_a_unit_and_a_missing_mark_are_reported():
    table = read("s,paid\na,€5\nb,n/a\n")
    assert table.units == {"paid": "€"} and '"n/a" on line 3, read as missing' in report(table)


@pytest.mark.parametrize(("last", "kind"), [("1.5", "double"), ("007", "large_string")])
def test_the_last_row_counts_for_the_type(last, kind):
    table = read("n,s\n" + "".join(f"{n},x\n" for n in range(30_000)) + f"{last},x\n")
    assert table.data["n"].type == kind


def test_a_line_is_counted_past_blank_lines_and_breaks_in_cells():
    text = "s,n\n" + '"two\nlines",1\n\n' * 20_000 + "z,oops\nz,2\n"
    assert '"oops" on line 60002' in read(text).warnings[0]


def test_the_last_date_is_no_placeholder():
    table = read("id,ends,never\na,2025-03-04,9999-12-31\nb,9999-12-31,9999-12-31\n")
    assert [day.year for day in table.last_dates.values()] == [2025, 9999]
