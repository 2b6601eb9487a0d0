"""Relative dates in a question, such as "last week", read against the data's last date.

Working the dates out here spares the model the arithmetic, and lets the answer name them.
"""

import calendar
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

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


@dataclass(frozen=True)
class Period:
    phrase: str
    first: date
    last: date
    column: str
    data_end: date

    def __str__(self) -> str:
        return f"{self.first}" if self.first == self.last else f"{self.first} to {self.last}"

    def condition(self, table: str) -> str:
        """As pandas code. Whole days are compared, or the last one would end at its midnight."""
        return f'{table}[{self.column!r}].dt.normalize().between("{self.first}", "{self.last}")'

    def in_sql(self, quote: str) -> str:
        column = quote + self.column.replace(quote, quote * 2) + quote
        return f"CAST({column} AS DATE) BETWEEN '{self.first}' AND '{self.last}'"

    def named_in(self, text: str) -> bool:
        """Whether code or an answer spells out where this period starts."""
        return self.first.isoformat() in text


def find_periods(question: str, last_dates: Mapping[str, date]) -> list[Period]:
    """Counted from the date column that the question names, or else from the first."""
    if not last_dates or _NAMED_TIME.search(question):
        return []
    words = question.lower().replace("_", " ")
    named = [column for column in last_dates if column.lower().replace("_", " ") in words]
    column = max(named, key=len) if named else next(iter(last_dates))
    end = last_dates[column]
    found = list(_PHRASE.finditer(question))
    current = {match["unit"].lower() for match in found if (match["which"] or "").lower() == "this"}
    periods = []
    for match in found:
        try:
            periods.append(Period(match["phrase"], *_span(match, end, current), column, end))
        except (OverflowError, ValueError):  # before the year 1
            continue
    return list(dict.fromkeys(periods))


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
