from datetime import date
from types import SimpleNamespace

import pytest

from codeact.core.relative_dates import find_periods


def table(name, **ends):
    last_dates = {column: date.fromisoformat(end) for column, end in ends.items()}
    return SimpleNamespace(name=name, last_dates=last_dates)


@pytest.mark.parametrize(
    ("question", "end", "spans"),
    [
        ("Sales last week?", "2025-03-19", ["2025-03-13 to 2025-03-19"]),
        ("In the past two weeks", "2025-03-19", ["2025-03-06 to 2025-03-19"]),
        ("The last 30 days of the data", "2025-03-19", ["2025-02-18 to 2025-03-19"]),
        ("Last month in Berlin", "2025-03-19", ["2025-02-01 to 2025-02-28"]),
        ("Last month", "2025-03-31", ["2025-03-01 to 2025-03-31"]),
        ("last quarter", "2025-03-19", ["2024-10-01 to 2024-12-31"]),
        ("the last 3 months", "2025-05-30", ["2025-02-28 to 2025-05-30"]),
        ("the past year", "2025-03-19", ["2024-03-20 to 2025-03-19"]),
        ("today or yesterday", "2025-03-01", ["2025-03-01", "2025-02-28"]),
        (
            "this week against last week",
            "2025-03-19",
            ["2025-03-17 to 2025-03-19", "2025-03-10 to 2025-03-16"],
        ),
        (
            "this year against last year",
            "2025-12-31",
            ["2025-01-01 to 2025-12-31", "2024-01-01 to 2024-12-31"],
        ),
        ("The last week of March", "2025-06-01", []),
        ("The last month in 2024", "2025-06-01", []),
        ("The last day in March", "2025-06-01", []),
        ("The last week before Christmas", "2025-06-01", []),
        ("Compare this month with the same month last year", "2025-06-01", []),
        ("The last five transactions", "2025-06-01", []),
        ("The last weekend", "2025-06-01", []),
    ],
)
def test_spans(question, end, spans):
    assert list(map(str, find_periods(question, [table("sales", day=end)]))) == spans


@pytest.mark.parametrize(
    ("question", "columns"),
    [
        ("Whose ship date is today?", ["ship_date"]),
        ("What shipped last week?", ["ship_date"]),
        ("How many orders last month?", ["order_date"]),
        ("Customers with a birth date last month", ["birth_date"]),
        ("Revenue by customer last month", ["order_date", "birth_date"]),
        ("Sales last week", ["ship_date", "order_date", "birth_date"]),
        ("Sales last month", ["order_date", "birth_date"]),
    ],
)
def test_periods_are_on_the_column_that_is_named_or_else_on_each_that_differs(question, columns):
    tables = [
        table("customers", birth_date="2004-05-05", valid_until="9999-12-31"),
        table("orders", order_date="2025-01-07", ship_date="2025-01-09"),
    ]
    assert [period.column for period in find_periods(question, tables)] == columns


def test_a_table_without_dates_has_no_periods():
    assert find_periods("today", [table("menu")]) == []
