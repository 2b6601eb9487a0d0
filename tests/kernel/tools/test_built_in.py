import datetime

import pandas as pd
import pytest

from codeact.core import paths
from codeact.core.cell_tools import BUILT_IN, built_in_source

tools = paths.sandbox_module("tools")
SALES = pd.DataFrame(
    {
        "at": pd.to_datetime(["2025-01-31 23:30", "2025-02-01 08:00", "2025-02-01 18:00", None]),
        "code": ["007", "7", None, "7"],
        "drink": pd.Categorical(["Iced Latte", "Tea, green", "Latte", "Latte"]),
        "paid": [3.5, 2.0, None, 1200.0],
        "open": [True, False, True, True],
        "size": pd.Categorical(
            ["small", "large", "medium", None], ["small", "medium", "large"], True
        ),
        "clock": [datetime.time(23, 30), datetime.time(8), datetime.time(18), None],
        "share": pd.Series([0.1, 0.2, 0.3, 0.4], dtype="float32"),
    }
)


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
@pytest.mark.parametrize(
    ("column", "op", "value", "rows"),
    [
        ("at", "==", "2025-02-01", [1, 2]),
        ("at", "<=", "2025-01-31", [0]),
        ("at", ">", "2025-01", [1, 2]),
        ("at", "==", "February 2025", [1, 2]),
        ("at", "==", 2025, [0, 1, 2]),
        ("at", "<", "2025-02-01 12:00", [0, 1]),
        ("at", "between", ["2025-01-31", "2025-02-01"], [0, 1, 2]),
        ("at", "in", ["2025-01", "2025-03"], [0]),
        ("code", "==", 7, [1, 3]),
        ("code", "==", "007", [0]),
        ("code", "!=", "7", [0, 2]),
        ("code", "==", None, [2]),
        ("drink", "==", ["Latte"], [2, 3]),
        ("drink", "contains", "latte", [0, 2, 3]),
        ("drink", "contains", ".", []),
        ("drink", "in", "Tea, green", [1]),
        ("drink", "in", "Latte, Iced Latte", [0, 2, 3]),
        ("paid", ">=", "3.50", [0, 3]),
        ("paid", "==", "1,200", [3]),
        ("paid", "in", [2, None], [1, 2]),
        ("paid", "contains", "0", [3]),
        ("open", "==", "No", [1]),
        ("at", "==", pd.Timestamp("2025-02-01"), [1, 2]),
        ("at", "<=", pd.Timestamp("2025-01-31"), [0]),
        ("code", "<", 10, [0, 1, 3]),
        ("size", ">", "small", [1, 2]),
        ("size", "in", ["large", "huge"], [1]),
        ("clock", "==", "8:00", [1]),
        ("share", "in", [0.1], [0]),
    ],
)
def test_a_value_is_read_in_its_columns_type(column, op, value, rows, zone):
    table = SALES.assign(at=SALES["at"].dt.tz_localize(zone))
    assert list(tools.filter_rows(table, column, op, value).index) == rows


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: tools.sum_rows(SALES, "Paid"), "no column 'Paid'. It has 'at', 'code'"),
        (lambda: tools.sum_rows(SALES, "code"), "'code' holds text"),
        (lambda: tools.sum_rows(3.5, "paid"), "a table is needed"),
        (lambda: tools.filter_rows(SALES, "at", "==", "01/02/2025"), "like 2020-12-31"),
        (lambda: tools.filter_rows(SALES, "at", "==", "February"), "like 2020-12-31"),
        (lambda: tools.filter_rows(SALES, "paid", ">", "1,5"), "'1,5' is none"),
        (lambda: tools.filter_rows(SALES, "paid", "==", SALES), "a table of 4"),
        (lambda: tools.filter_rows(SALES, "drink", ">", 3), "text such as 'Iced Latte'"),
        (lambda: tools.join_tables(SALES, SALES, "code", "paid"), "'paid' holds numbers"),
        (lambda: tools.calculate(float("nan"), ">", 1), "missing value"),
        (lambda: tools.last_rows(SALES, 0), "from 1"),
        (lambda: tools.group_rows(SALES, "drink", "sum"), "needs a column"),
        (lambda: tools.add_column(SALES, "x", "code", "*", 2), "one side is text"),
        (lambda: tools.add_date_part(SALES, "paid", "year"), "holds no dates"),
    ],
)
def test_a_misuse_names_its_cause(call, said):
    with pytest.raises((tools.UnknownColumn, tools.WrongType), match=said):
        call()


def test_a_moment_of_the_column_is_not_its_whole_day():
    hours = pd.DataFrame({"at": pd.date_range("2025-01-01", periods=3, freq="h")})
    assert len(tools.filter_rows(hours, "at", "==", tools.get_column_min(hours, "at"))) == 1


def test_a_missing_key_joins_nothing_and_every_column_keeps_a_name():
    owners = pd.DataFrame({"code": ["7", None], "paid": [1, 2]})
    joined = tools.join_tables(tools.join_tables(SALES, owners, "code"), owners, "code")
    assert list(joined["paid_right"].isna()) == [True, False, True, False]
    assert joined["paid_right_2"].equals(joined["paid_right"])


def test_only_a_scale_sorts_in_the_order_of_its_categories():
    table = SALES.assign(
        drink=pd.Categorical(SALES["drink"], ["Tea, green", "Latte", "Iced Latte"])
    )
    assert list(tools.sort_rows(table, "drink").index) == [0, 2, 3, 1]
    assert list(tools.sort_rows(table, "size").index) == [0, 2, 1, 3]
    assert tools.get_column_max(table, "size") == "large"
    assert list(tools.group_rows(table, "open", "max", "size")["max"]) == ["large", "medium"]


@pytest.mark.parametrize(
    "times", [["17:45", "9:15", None, "0:30"], ["5:45 PM", "9:15 am", None, "12:30:00 AM"]]
)
def test_times_in_text_rank_by_the_clock(times):
    table = pd.DataFrame({"at": times, "shop": "a"})
    assert list(tools.sort_rows(table, "at").index) == [3, 1, 0, 2]
    assert tools.get_column_max(table, "at") == times[0]
    assert list(tools.group_rows(table, "shop", "min", "at")["min"]) == [times[3]]
    assert list(tools.filter_rows(table, "at", "between", ["09:00", "12:00"]).index) == [1]
    assert list(tools.filter_rows(table, "at", "in", ["09:15", None]).index) == [1, 2]
    assert list(tools.filter_rows(table, "at", "contains", ":4").index) == [0]
    with pytest.raises(tools.WrongType, match="write '9' like 9:00"):
        tools.filter_rows(table, "at", ">", 9)


def test_arithmetic_does_not_wrap_around():
    table = pd.DataFrame({"n": pd.Series([200], dtype="uint8"), "open": [True]})
    assert tools.add_column(table, "x", "n", "*", "n")["x"][0] == 40_000
    assert tools.add_column(table, "x", "open", "+", "open")["x"][0] == 2
    assert tools.calculate(tools.get_column_max(table, "n"), "+", 100) == 300


def test_a_preview_says_where_it_is_a_part():
    long = pd.DataFrame({"n": range(100, 130)})
    assert tools.preview(long) == "a table of 30 rows, which begins:\n  n\n100\n101\n102"
    assert tools.preview(long.tail(2)) == "a table of 2 rows:\n  n\n128\n129"
    assert tools.preview(long, rows=0) == "a table of 30 rows"
    assert tools.preview([*range(30)]) == "a list of 30 items, which begins: 0, 1, 2, 3, 4"


@pytest.mark.parametrize("name", BUILT_IN)
def test_an_export_gets_each_tool_with_all_that_it_needs(name):
    names = {"pd": pd}
    exec(built_in_source(f"step_1 = {name}(table=df)"), names)
    functions = [one for one in names.values() if getattr(one, "__globals__", None) is names]
    wanted = {n for function in functions for n in function.__code__.co_names if hasattr(tools, n)}
    assert name in names and wanted <= names.keys()
    assert not built_in_source(f"def {name}(x): pass\ndf.{name}()")


def test_a_day_is_whole_and_a_moment_is_not_wherever_a_midnight_falls():
    sales = pd.DataFrame({"at": pd.date_range("2025-01-01", periods=3, freq="h"), "shop": "a"})
    days = tools.group_rows(tools.add_date_part(sales, "at", "day"), "day", "count")
    assert len(tools.filter_rows(sales, "at", "==", tools.get_column(days, "day"))) == 3
    moments = [
        tools.get_column(tools.first_rows(sales, 1), "at"),
        tools.get_unique_entries(tools.filter_rows(sales, "at", "<", "2025-01-01 00:30"), "at"),
        tools.get_column_max(tools.group_rows(sales, "shop", "min", "at"), "min"),
    ]
    assert [len(tools.filter_rows(sales, "at", "==", moment)) for moment in moments] == [1, 1, 1]


@pytest.mark.parametrize("dtype", ["float64", "Int64"])
def test_a_total_of_only_missing_values_is_missing(dtype):
    table = pd.DataFrame({"shop": ["a", "b"], "paid": pd.Series([None, 2], dtype=dtype)})
    assert pd.isna(tools.sum_rows(table.head(1), "paid"))
    assert (tools.sum_rows(table, "paid"), tools.sum_rows(table.head(0), "paid")) == (2, 0)
    assert list(tools.group_rows(table, "shop", "sum", "paid")["sum"].isna()) == [True, False]


def test_a_replaced_column_is_named(capsys):
    with_month = tools.add_date_part(SALES, "at", "month")
    assert not capsys.readouterr().out
    tools.add_date_part(with_month, "at", "month")
    tools.add_column(SALES, "paid", "paid", "*", 2)
    first, second = capsys.readouterr().out.splitlines()
    assert "replaces the table's own column 'month'" in first
    assert "'paid'" in second
