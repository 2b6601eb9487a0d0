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
    r"\b(?P<phrase>today|yesterday|(?P<which>last|past|this)\s+"
    rf"(?:(?P<count>[1-9]\d{{0,2}}|{'|'.join(_COUNTS)})\s+)?"
    r"(?P<unit>day|week|month|quarter|year)s?)\b"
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


def find_periods(question: str, tables: Sequence[DatedTable]) -> list[Period]:
    """The periods on the date column that the question most nearly names.

    Where several columns fit equally and give different days, a phrase has a period for each of
    them, the latest first, and the model chooses.
    """
    periods = all_periods(question, tables)
    choices: dict[tuple[str, date, date], Period] = {}
    for period in periods:
        if _fit(question, period) == _fit(question, periods[0]):
            choices.setdefault((period.phrase, period.first, period.last), period)
    latest_first = sorted(choices.values(), key=lambda period: period.data_end, reverse=True)
    columns = list(dict.fromkeys((period.table, period.column) for period in latest_first))
    return [p for p in latest_first if (p.table, p.column) in columns[:MAX_CHOICES]]


def all_periods(question: str, tables: Sequence[DatedTable]) -> list[Period]:
    """The periods on every date column, beginning with the columns that fit the question best."""
    if _NAMED_TIME.search(question):
        return []
    found = list(_PHRASE.finditer(question))
    current = {match["unit"].lower() for match in found if (match["which"] or "").lower() == "this"}
    periods = []
    for match, table in itertools.product(found, tables):
        for column, end in table.last_dates.items():
            if end.year < FIRST_PLACEHOLDER_YEAR:
                with contextlib.suppress(OverflowError, ValueError):  # It starts before the year 1.
                    span = _span(match, end, current)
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


def _span(match: re.Match[str], end: date, current: set[str]) -> tuple[date, date]:
    if not match["unit"]:
        day = end - timedelta(match["phrase"].lower() == "yesterday")
        return day, day
    which, unit, count = match["which"].lower(), match["unit"].lower(), match["count"]
    if which == "this":
        return _start(end, unit), end
    if which == "last" and not count and (unit in current or unit in _MONTHS):
        # A whole calendar period: the latest that is complete, or the one before "this".
        last = _start(end if unit in current else end + timedelta(1), unit) - timedelta(1)
        return _start(last, unit), last
    number = (
        int(count) if count and count.isdigit() else _COUNTS.index((count or "one").lower()) + 1
    )
    after = end + timedelta(1)
    if unit in _DAYS:
        return after - timedelta(number * _DAYS[unit]), end
    year, month = divmod(after.year * 12 + after.month - 1 - number * _MONTHS[unit], 12)
    return date(year, month + 1, min(after.day, calendar.monthrange(year, month + 1)[1])), end


def _start(day: date, unit: str) -> date:
    """The first day of the calendar period that holds this day. Weeks start on Monday."""
    if unit in _DAYS:
        return day - timedelta(day.weekday() % _DAYS[unit])
    return day.replace(month=day.month - (day.month - 1) % _MONTHS[unit], day=1)
