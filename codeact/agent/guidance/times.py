"""Turns the days, months, years and hours that a question names into filters."""

import calendar
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from codeact.agent.guidance.columns import Column
from codeact.agent.guidance.conditions import NEGATION, Condition
from codeact.agent.guidance.english import MONTHS, WEEKDAYS
from codeact.agent.guidance.sentence import Sentence
from codeact.core.relative_dates import Period

_MONTH = f"(?P<month>{'|'.join(sorted(MONTHS, key=len, reverse=True))})\\b\\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:1[89]|20)\d\d)\b"
_NTH = ("first", "second", "third", "fourth")
_FORMS = [
    re.compile(rf"(?ai)(?<![\w.$€£-])(?:{form})")
    for form in (
        rf"{_YEAR}[-/](?P<month>[01]?\d)(?:[-/]{_DAY})?\b",
        rf"(?:the )?{_DAY} (?:of )?{_MONTH}(?:,? {_YEAR})?",
        rf"{_MONTH} {_DAY}(?:,? {_YEAR})?",
        rf"{_MONTH}(?:,? (?:of )?{_YEAR})?",
        rf"(?:the )?(?:q(?P<quarter>[1-4])|(?P<nth>{'|'.join(_NTH)}) (?P<of>quarter|half))"
        rf"(?:,? (?:of )?{_YEAR})?",
        rf"(?:the year )?{_YEAR}",
    )
]
_CLOCK = re.compile(
    r"(?i)\b(?P<side>before|after|from|at) (?:(?P<noon>noon|midday)|(?P<hour>[012]?\d)"
    r"(?=:00| ?[ap]\.?m| o.clock| in the)(?::00)? ?"
    r"(?P<half>[ap]\.?m\b|in the (?:morning|afternoon|evening))?)"
)
_PARTS_OF_A_DAY = {"morning": " < 12", "afternoon": ".between(12, 17)", "evening": " >= 18"}


@dataclass(frozen=True)
class Time:
    """A stretch of the calendar as the question names it, which may leave out the year."""

    span: range
    year: int | None
    months: tuple[int, int] | None
    day: int | None

    def days(self, year: int) -> tuple[date, date]:
        """Return the first and last day, in `year` if the question named none."""
        year, (first, last) = self.year or year, self.months or (1, 12)
        end = self.day or calendar.monthrange(year, last)[1]
        return date(year, first, self.day or 1), date(year, last, end)


def find_times(sentence: Sentence) -> list[Time]:
    """Return the times that a question names, and take their words."""
    times = []
    for found in (found for form in _FORMS for found in form.finditer(sentence.text)):
        span, parts = sentence.span_of(*found.span()), found.groupdict()
        if not span or not sentence.is_free(span) or not _is_a_time(sentence, span):
            continue
        year, day = (int(parts[name]) if parts.get(name) else None for name in ("year", "day"))
        time = Time(span, year, _months(parts), day)
        try:
            time.days(2000)
        except ValueError:
            continue
        times.append(time)
        sentence.take(span)
    times.sort(key=lambda time: time.span.start)
    # In "March and April 2024" or "in 2024, in March", the year is said once.
    years = [time for time in times if time.year]
    if len({time.year for time in years}) == 1 and any(not time.year for time in times):
        return [replace(time, year=years[0].year) for time in times if time.months]
    return times


def _is_a_time(sentence: Sentence, span: range) -> bool:
    """Return whether a match is a time: "over 2000" and the verb "may" are none."""
    word = sentence.words[span[0]]
    if len(span) > 1:
        return True
    if word.number:
        return not sentence.before(span.start, "than|over|under|above|below|least|most|[<>]=?")
    return word.text != "may" or bool(sentence.before(span.start, "in|of|and|to|from|since|or"))


def _months(parts: dict[str, str | None]) -> tuple[int, int] | None:
    if month := parts.get("month"):
        number = MONTHS.get(month.casefold()) or (int(month) if month.isdecimal() else 0)
        return number, number
    if not (parts.get("quarter") or parts.get("nth")):
        return None
    nth = int(parts["quarter"] or _NTH.index((parts["nth"] or "").casefold()) + 1)
    length = 6 if (parts["of"] or "").casefold() == "half" else 3
    return (nth - 1) * length + 1, nth * length


def time_filters(
    sentence: Sentence, times: Sequence[Time], column: Column, is_comparison: bool
) -> Iterator[Condition]:
    """Yield a filter for each time. In a comparison, "from March to April" is two filters."""
    waiting = [*times]
    while waiting:
        time = waiting.pop(0)
        start, year = time.span.start, column.date_range[1].year if column.date_range else 2000
        is_yearless = not time.year and not (
            column.date_range and column.date_range[0].year == year
        )
        try:
            first, last = time.days(year)
            opening = sentence.before(start, "between|from")
            joints = "to|through|until|and" if opening else "to|through|until"
            if waiting and sentence.after(time.span.stop, joints) and not is_comparison:
                end = waiting.pop(0)
                last = end.days(year)[1]
                months = ((time.months or (1,))[0], (end.months or (12,))[-1])
                time = Time(range(start - opening, end.span.stop), time.year, months, time.day)
        except ValueError:  # The year has no 29 February.
            continue
        test, needs, side = _time_test(sentence, time, first, last, is_yearless, column)
        negation = sentence.before(time.span.start - side, NEGATION)
        span = range(time.span.start - side - negation, time.span.stop)
        sentence.take(span)
        held = column.date_range or (first, last)
        is_beyond = last < held[0] or first > held[1]
        is_outside = is_beyond and bool(time.year) and not (side or negation)
        subject = test.partition(" == ")[0] if " == " in test and not negation else None
        yield Condition(
            column, test, sentence.phrase(span), span, needs, bool(negation), subject, is_outside
        )


def _time_test(
    sentence: Sentence, time: Time, first: date, last: date, is_yearless: bool, column: Column
) -> tuple[str, tuple[str, ...], int]:
    """Return a time's test, the literals that it needs, and how many words before it it covers."""
    sides = (
        ("on or after|since|starting(?: from)?", ">=", first),
        ("on or before|until|up to|through|by(?: the end of)?", "<", last + timedelta(1)),
        ("after|later than", ">=", last + timedelta(1)),
        ("before|prior to|earlier than", "<", first),
    )
    start = time.span.start
    if sentence.after(time.span.stop, "onwards?|or later|and later"):
        return f' >= "{first}"', (), sentence.before(start, "from|in")
    for words, sign, day in sides:
        if (length := sentence.before(start, words)) and is_yearless and not time.day:
            return f".dt.month {sign} {day.month}", (), length
        if length:
            return f' {sign} "{day}"', (), length
    days = ".dt.normalize()" if column.has_times else ""
    if first == last:
        if is_yearless:
            return f'.dt.strftime("%m-%d") == "{first:%m-%d}"', (), 0
        return f'{days} == "{first}"', (str(first.year),), 0
    is_a_month = (first.year, first.month) == (last.year, last.month) and not time.day
    if not time.year and not time.day:
        months = (month % 12 + 1 for month in range(first.month - 1, last.month + 12))
        between = f".between({first.month}, {last.month})"
        between = f".isin({[*months]})" if last.month < first.month else between
        return f".dt.month{f' == {first.month}' if is_a_month else between}", (), 0
    if is_a_month:
        return f'.dt.to_period("M") == "{first:%Y-%m}"', (str(first.year),), 0
    if (first, last) == (date(first.year, 1, 1), date(first.year, 12, 31)):
        return f".dt.year == {first.year}", (str(first.year),), 0
    return f'{days}.between("{first}", "{last}")', (str(first.year),), 0


def period_filters(
    sentence: Sentence, periods: Sequence[Period], columns: Sequence[Column]
) -> Iterator[Condition]:
    """Yield a filter for each relative period, such as "last week", whose dates are known."""
    for phrase in dict.fromkeys(period.phrase for period in periods):
        period = next(period for period in periods if period.phrase == phrase)
        column = next((one for one in columns if one.name == period.column), None)
        start = sentence.text.find(period.phrase)
        if column and (span := sentence.span_of(start, start + len(period.phrase))):
            sentence.take(span)
            test = f'.dt.normalize().between("{period.first}", "{period.last}")'
            yield Condition(column, test, period.phrase, span, (str(period.first),))


def weekday_and_hour_filters(
    sentence: Sentence, days: Column, hours: Column | None
) -> Iterator[Condition]:
    """Yield the filters on hours of the clock, weekdays, weekends and parts of a day."""
    for found in _CLOCK.finditer(sentence.text) if hours else ():
        hour = 12 if found["noon"] else int(found["hour"])
        is_late = re.search("(?i)^p|noon|evening", found["half"] or "")
        if found["half"]:
            hour = hour % 12 + 12 if is_late else hour % 12
        sign = {"before": "<", "at": "=="}.get(found["side"].casefold(), ">=")
        if hours and (span := sentence.span_of(*found.span())):
            later = sentence.after(span.stop, "or later|onwards?")
            sign, span = ">=" if later else sign, range(span.start, span.stop + later)
            sentence.take(span)
            yield Condition(hours, f".dt.hour {sign} {hour}", found[0].strip(), span)
    for at, word in enumerate(sentence.words):
        name, column = word.text.removesuffix("s"), days
        negation = sentence.before(at, NEGATION)
        if name in WEEKDAYS:
            subject, value = ".dt.day_name()", f'"{name.title()}"'
        elif name == "weekend" or (name == "weekday" and _is_a_working_day(sentence, at)):
            subject, value = ".dt.day_of_week", ""
        elif name in _PARTS_OF_A_DAY and hours:
            subject, value, column = ".dt.hour", "", hours
        else:
            continue
        if at in sentence.taken:
            continue
        if value:
            test = f" {'!=' if negation else '=='} {value}"
        else:
            is_weekend = (name == "weekend") != bool(negation)
            test = _PARTS_OF_A_DAY.get(name, " >= 5" if is_weekend else " < 5")
        span = range(at - negation, at + 1)
        sentence.take(span)
        alternative = subject if value and not negation else None
        yield Condition(column, subject + test, sentence.phrase(span), span, subject=alternative)


def _is_a_working_day(sentence: Sentence, at: int) -> bool:
    """Return whether "weekday" means Monday to Friday, and does not ask for a day of the week."""
    is_plural = sentence.words[at].text.endswith("s")
    is_asked = sentence.before(at, r"(?:which|what|each|per|by|top|\w+est)(?: \w+)?")
    return not is_asked and (is_plural or bool(sentence.before(at, "on an?|on")))
