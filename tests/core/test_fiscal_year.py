from datetime import date, timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeact.core.fiscal_year import FiscalYear, fiscal_year_in
from codeact.core.relative_dates import find_periods

APRIL = FiscalYear(4)
SAID = {
    "the fiscal year starts in April": APRIL,
    "- Our financial year runs from 1 April to 31 March.": APRIL,
    "**Fiscal year**: Apr–Mar": APRIL,
    "| Fiscal year | April to March |": APRIL,
    "fiscal_year = April": APRIL,
    "FY begins on April 1st.": APRIL,
    "FY25 = April 2024 - March 2025": APRIL,
    "The fiscal year (FY) is April to March.": APRIL,
    "The year ends on 31 March. Sales peak in May.": APRIL,
    "Year-end is March": APRIL,
    "Amounts are in euros. The fiscal year starts in\nApril.": APRIL,
    "## Fiscal year\n\nStarts in April.": APRIL,
    "The fiscal year does not start in January, but in April.": APRIL,
    "The fiscal year starts in April, not January.": APRIL,
    "April is the first month of the fiscal year.": APRIL,
    "The fiscal year starts in month 4.": APRIL,
    "- The fiscal year starts in July.\n- The fiscal year starts in April.": APRIL,
    "The fiscal year ends in December.": FiscalYear(1),
    "The fiscal year ends on 28 February.": FiscalYear(3),
    "The fiscal year starts in May.": FiscalYear(5),
    "The accounting year starts on the 6th of April.": FiscalYear(4, 6),
    "The fiscal year starts on the first Sunday of February.": FiscalYear(2, floats=True),
    "The fiscal year may differ by country.": None,
    "The budget for the fiscal year was agreed in June.": None,
    "The best month of the year is December.": None,
    "`fy` is the fiscal year. Prices rose in June.": None,
}


@pytest.mark.parametrize("text", SAID)
def test_the_fiscal_year_is_read_from_plain_words(text):
    assert fiscal_year_in(text) == SAID[text]


@pytest.mark.parametrize(
    ("question", "fiscal", "spans"),
    [
        ("this year", APRIL, ["2024-04-01 to 2025-02-10"]),
        ("year to date", APRIL, ["2024-04-01 to 2025-02-10"]),
        ("last FY", APRIL, ["2023-04-01 to 2024-03-31"]),
        ("the last two fiscal years", APRIL, ["2022-04-01 to 2024-03-31"]),
        ("this calendar year", APRIL, ["2025-01-01 to 2025-02-10"]),
        ("last quarter", FiscalYear(2), ["2024-11-01 to 2025-01-31"]),
        ("last month", FiscalYear(4, 6), ["2025-01-01 to 2025-01-31"]),
        ("this year", FiscalYear(2, floats=True), []),
        ("this fiscal year, or YTD", None, []),
    ],
)
def test_relative_dates_obey_it(question, fiscal, spans):
    table = SimpleNamespace(name="sales", last_dates={"day": date(2025, 2, 10)})
    assert [*map(str, find_periods(question, [table], fiscal))] == spans


@given(st.dates(date(1990, 1, 1), date(2090, 1, 1)), st.integers(1, 12), st.integers(1, 31))
def test_every_day_lies_in_a_quarter_of_its_year(day, month, first):
    fiscal = FiscalYear(month, first)
    year, quarter = fiscal.start_of(day, 12), fiscal.start_of(day, 3)
    assert day - timedelta(366) < year <= quarter <= day < quarter + timedelta(93)
    assert year.month == month and fiscal.start_of(quarter, 12) == year
