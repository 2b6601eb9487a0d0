"""Relative dates in a question, such as "last week", read against the data's last date.

Working the dates out here spares the model the arithmetic, and lets the answer name them.
"""

import calendar
import contextlib
import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Protocol

from codeact.core.fiscal_year import CALENDAR_YEAR, FiscalYear
from codeact.core.table.engine import Engine
from codeact.core.text import words

FIRST_PLACEHOLDER_YEAR = 2099
"""Dates such as 2099-12-31 and 9999-12-31 stand for "no end", and say nothing about today."""
MAX_CHOICES = 6
"""The most columns whose periods are offered to the model."""
_DATE_WORDS = "date datetime time timestamp day at on of"

_COUNTS = (
    *("one", "two", "three", "four", "five", "six"),
    *("seven", "eight", "nine", "ten", "eleven", "twelve"),
)
_DAYS = {"day": 1, "week": 7}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_PHRASE = re.compile(
    r"\b(?P<phrase>today|yesterday|(?P<to_date>(?:fiscal\s+)?(?:year[\s-]to[\s-]date|f?ytd))"
    r"|(?P<which>last|past|this)\s+"
    rf"(?:(?P<count>[1-9]\d{{0,2}}|{'|'.join(_COUNTS)})\s+)?"
    r"(?:(?P<kind>fiscal|financial|calendar)\s+)?(?P<unit>day|week|month|quarter|year|fy)s?)\b"
    # "The last week of March" is counted from March; "the last week of the data" is ours.
    r"(?!\s+(?:of|before|after|prior|until|they|we|when|that)\b(?!\s+(?:the\s+)?data\b))",
    re.IGNORECASE,
)
# A question that names a time of its own may count from there, so it is left to the model.
_NAMED_TIME = re.compile(
    r"\b((19|20)\d\d|january|february|march|april|(?-i:May)|in may|june|july|august|september"
    r"|october|november|december|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|q[1-4]"
    r"|(each|every|same) (day|week|month|quarter|year))\b",
    re.IGNORECASE,
)


class DatedTable(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def last_dates(self) -> Mapping[str, date]: ...


@dataclass(frozen=True)
class Period:
    """The days that a phrase means, counted from the last date in one column."""

    phrase: str
    first: date
    last: date
    table: str
    column: str
    data_end: date

    def __str__(self) -> str:
        return f"{self.first}" if self.first == self.last else f"{self.first} to {self.last}"

    def condition(self, table: str) -> str:
        """The filter as pandas code. It compares whole days, so that all of the last one counts."""
        return f'{table}[{self.column!r}].dt.normalize().between("{self.first}", "{self.last}")'

    def in_sql(self, engine: Engine) -> str:
        day = engine.day.format(engine.quote(self.column))
        return f"{day} BETWEEN '{self.first}' AND '{self.last}'"

    def named_in(self, text: str) -> bool:
        """Whether code or an answer spells out where this period starts."""
        return self.first.isoformat() in text


def find_periods(
    question: str, tables: Sequence[DatedTable], fiscal: FiscalYear | None = None
) -> list[Period]:
    """The periods on the date column that the question most nearly names.

    Where several columns fit equally and give different days, a phrase has a period for each of
    them, the latest first, and the model chooses.
    """
    periods = all_periods(question, tables, fiscal)
    choices: dict[tuple[str, date, date], Period] = {}
    for period in periods:
        if _fit(question, period) == _fit(question, periods[0]):
            choices.setdefault((period.phrase, period.first, period.last), period)
    latest_first = sorted(choices.values(), key=lambda period: period.data_end, reverse=True)
    columns = list(dict.fromkeys((period.table, period.column) for period in latest_first))
    return [p for p in latest_first if (p.table, p.column) in columns[:MAX_CHOICES]]


def all_periods(
    question: str, tables: Sequence[DatedTable], fiscal: FiscalYear | None = None
) -> list[Period]:
    """The periods on every date column, beginning with the columns that fit the question best."""
    if _NAMED_TIME.search(question):
        return []
    found = [(m, year) for m in _PHRASE.finditer(question) if (year := _year_meant(m, fiscal))]
    current = {_unit(match) for match, _ in found if _which(match) == "this"}
    periods = []
    for (match, year), table in itertools.product(found, tables):
        for column, end in table.last_dates.items():
            if end.year < FIRST_PLACEHOLDER_YEAR:
                with contextlib.suppress(OverflowError, ValueError):  # It starts before the year 1.
                    span = _span(match, end, current, year)
                    periods.append(Period(match["phrase"], *span, table.name, column, end))
    return sorted(periods, key=lambda period: _fit(question, period), reverse=True)


def _fit(question: str, period: Period) -> tuple[int, bool]:
    """The length in words of the column's name if the question has it, and if so, whether it
    names the table too. A table alone settles nothing: "sales by customer last month" is not about
    the customers' dates of birth."""
    said = _stems(_PHRASE.sub(" ", question))
    column = _stems(period.column)
    if not (column - _stems(_DATE_WORDS) or column) <= said:
        return 0, False
    return len(column & said), _stems(period.table) <= said


def _stems(text: str) -> set[str]:
    """The words without their endings, so that "shipped" and "ships" both name `ship_date`."""
    return {re.sub(r"(?<=...)(?:(?<=(.))\1?(?:ed|ing)|es|s|e)$", "", word) for word in words(text)}


def _unit(match: re.Match[str]) -> str:
    return "year" if match["to_date"] else (match["unit"] or "").lower().replace("fy", "year")


def _which(match: re.Match[str]) -> str:
    return "this" if match["to_date"] else (match["which"] or "").lower()


def _year_meant(match: re.Match[str], fiscal: FiscalYear | None) -> FiscalYear | None:
    """The year by which a phrase counts, or None if that is not known and so left to the model."""
    kind = (match["kind"] or "").lower()
    if kind == "calendar" or (not kind and _unit(match) not in ("quarter", "year")):
        return CALENDAR_YEAR
    if not fiscal:
        is_plain = not (kind or match["to_date"] or match["unit"].lower() == "fy")
        return CALENDAR_YEAR if is_plain else None
    return None if fiscal.floats else fiscal


def _span(
    match: re.Match[str], end: date, current: set[str], year: FiscalYear
) -> tuple[date, date]:
    if not _unit(match):
        day = end - timedelta(match["phrase"].lower() == "yesterday")
        return day, day
    which, unit, count = _which(match), _unit(match), match["count"]
    if which == "this":
        return _start(end, unit, year), end
    if which == "last" and not count and (unit in current or unit in _MONTHS):
        # A whole calendar period: the latest that is complete, or the one before "this".
        last = _start(end if unit in current else end + timedelta(1), unit, year) - timedelta(1)
        return _start(last, unit, year), last
    number = (
        int(count) if count and count.isdigit() else _COUNTS.index((count or "one").lower()) + 1
    )
    after = end + timedelta(1)
    if unit in _MONTHS and (match["kind"] or match["unit"].lower() == "fy"):
        after = _start(after, unit, year)  # "The last two fiscal years" are whole ones.
        end = after - timedelta(1)
    if unit in _DAYS:
        return after - timedelta(number * _DAYS[unit]), end
    years, month = divmod(after.year * 12 + after.month - 1 - number * _MONTHS[unit], 12)
    return date(years, month + 1, min(after.day, calendar.monthrange(years, month + 1)[1])), end


def _start(day: date, unit: str, year: FiscalYear) -> date:
    """The first day of the period that holds this day. Weeks start on Monday."""
    if unit in _DAYS:
        return day - timedelta(day.weekday() % _DAYS[unit])
    return year.start_of(day, _MONTHS[unit])
