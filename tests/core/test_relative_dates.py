from datetime import date

import pytest

from codeact.core.relative_dates import find_periods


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
    assert list(map(str, find_periods(question, {"day": date.fromisoformat(end)}))) == spans


def test_the_column_that_the_question_names_wins():
    dates = {"born": date(2001, 5, 5), "ship_date": date(2025, 1, 9)}
    assert find_periods("Whose ship date is today?", dates)[0].last == date(2025, 1, 9)
    assert find_periods("today", {}) == []
