"""Finds the figures in a text: numbers, dates, times of day, and names of months and weekdays."""

import calendar
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

Day = tuple[int | None, int | None, int | None]
"""A year, a month and a day, each None where it is not given."""

_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_UNITS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_WORDS = {word: n for n, word in enumerate(_UNITS)} | {w: 20 + 10 * n for n, w in enumerate(_TENS)}
_SCALES = {
    **dict.fromkeys(
        (
            "%",
            "percent",
            "prozent",
            "por ciento",
            "pour cent",
            "per cent",
            "pct",
            "pp",
            "percentage",
            "cents",
            "céntimos",
            "centimes",
            "¢",
        ),
        0.01,
    ),
    **dict.fromkeys(("basis points", "bps"), 1e-4),
    "hundred": 1e2,
    "lakh": 1e5,
    "crore": 1e7,
    **dict.fromkeys(("k", "thousand", "tsd", "tausend", "mil", "mille"), 1e3),
    **dict.fromkeys(("m", "mn", "mm", "mio", "million", "millions", "millionen", "millones"), 1e6),
    **dict.fromkeys(
        ("b", "bn", "billion", "mrd", "milliarde", "milliarden", "milliard", "milliards"), 1e9
    ),
    **dict.fromkeys(("tn", "trillion"), 1e12),
}

_MONTH = "(?:" + "|".join(f"{m[:3]}(?:{m[3:]})?" for m in _MONTHS) + r"|Sept)\b\.?"
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?\b(?![.,:]\d|\s?%)"
_DAYS = rf"{_DAY}(?:(?:[-–]|, |,? and | to ){_DAY}){{0,5}}"
_YEAR = r"(?:1[6-9]|2[01])\d\d\b(?![.,]\d)"
_TO = r"(?:\s?[-–—]\s?| to | and | until )"
_HALF = r"\s?(?i:[ap]\.?m\b\.?|o'clock)"
_CLOCK = r"[012]?\d:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?"
_HOUR = r"[012]?\d(?:[:.][0-5]\d)?"
_WORD = "|".join(sorted(_WORDS, key=len, reverse=True))
_DIGIT = "|".join(_UNITS[1:10])
_SCALE = "|".join(sorted(_SCALES, key=len, reverse=True))
_WEEKDAY = "|".join(f"{day[:3]}(?:{day[3:]}s?)?" for day in _WEEKDAYS)
_CURRENCY = "USD|EUR|GBP|CHF|INR|JPY|Rs"
_DIGITS = (
    r"\d{1,3}(?:[ \u00a0\u202f\u2009'’]\d{3}(?!\d))+(?:[.,]\d+)?"
    r"|(?:\d+(?:(?:[.,]|\{,\})\d+)*|(?<![.\w])\.\d+)(?:[eE][-+]?\d{1,3}\b)?"
)
_SEASONS = "|".join(f"{year:02}[-–/]{(year + 1) % 100:02}" for year in range(100))
"""The ends of a school year or a fiscal year, such as 2015-16."""
_FIGURE = re.compile(
    r"(?:(?<![0-9A-Za-z_])|(?<=\dT))(?:"
    r"(?P<iso>(?:1[6-9]|2[01])\d\d[-/](?:0[1-9]|1[0-2])(?:[-/][0-3]\d)?(?!\d))"
    r"|(?P<slashed>[0-3]?\d(?P<mark>[/.-])[0-3]?\d(?P=mark)(?:\d{4}|\d\d)\b)"
    r"|(?P<season>(?:19|20)(?:" + _SEASONS + r")(?![\d%]|[-/.,]\d))"
    rf"|(?P<dated>{_DAYS}[ -](?:of )?{_MONTH}(?:,?[ -]{_YEAR})?"
    rf"|{_MONTH} (?:the )?{_DAY}(?:(?: ?[-–] ?| and | to ){_DAY}(?! {_MONTH}))?(?:,? {_YEAR})?"
    rf"|{_MONTH},?[ -](?:of )?{_YEAR})"
    rf"|(?P<time>{_HOUR}(?:{_HALF})?{_TO}{_HOUR}{_HALF}"
    rf"|{_CLOCK}(?:{_TO}{_CLOCK})?(?:{_HALF})?|{_HOUR}{_HALF})"
    rf"|(?P<month>(?!May (?:I|be|have|not)\b){_MONTH})"
    rf"|(?P<weekday>(?:{_WEEKDAY})\b)"
    rf"|(?P<code>(?!(?:{_CURRENCY}|[Tt]op|mid)-?\d)[A-Za-z]+[-_]?\d\w*(?:-\d\w*)*)"
    rf"|(?:{_CURRENCY})?(?:(?P<number>{_DIGITS})|(?P<word>(?i:{_WORD})(?:[- ](?i:{_DIGIT}))?\b))"
    rf"(?:(?P<ordinal>st|nd|rd|th)\b|[ \u00a0\u202f]?(?P<scale>[%¢]|(?i:{_SCALE})\b))?"
    ")",
    re.ASCII,
)
_HEDGE = re.compile(
    r"(?i)(?:(?P<above>\b(?:over|above|more than|at least|upwards of|exceed\w*)|>)"
    r"|(?P<below>\b(?:under|below|less than|fewer than|nearly|almost|short of|shy of)|<)"
    r"|\b(?:about|around|roughly|approx\w*\.?|some|circa|close to)|[~≈])[\s*$€£¥₹]*$"
)
# A number after one of these words is a rank, or points into the work.
_COUNTER = re.compile(
    r"(?i)(?:#|\b(?:top|bottom|first|last|best|step|cell|line|rank|no\.|figure)[ -])$"
)
_IN_A_REFERENCE = re.compile(r"(?i)\[cells? (?:\d+(?:[-–]|,? and |, ?)(?:cell )?)*\Z")
_LIST_ITEM = re.compile(r"[\s*#(]*\d{1,2}[.):]\**\s|\|\s*\d{1,2}\s*\|")
# These numbers are the ends of a scale, or the usual levels of significance.
_LANDMARK = re.compile(
    r"(?i)(?:\b(?:close to|near|scale (?:of|from)|[01] (?:to|and)) [-−+]?[01]"
    r"|(?:\bp(?:-value)?\W{0,3}[<>≤≥]|(?:alpha|α) ?(?:=|of)|below|above|than) ?0?\.(?:05|01|001))$"
)
_CONVENTION = re.compile(
    r"(?i)7[ -]day|24[ -]hour|12[ -]month|36[56][ -]day|52[ -]week"
    r"|9[059] ?% (?:\w+ )?(?:confidence|interval|CI\b)"
    r"|\w+ (?:decimal|d\.?p\b|significant (?:digit|figure))"
    r"|(?:1|5|10) ?% (?:significance|level)|0\.(?:05|01|001) (?:significance|level|threshold)"
)


@dataclass(frozen=True)
class NumberReading:
    """One number that some digits may mean: "1.912" has two, and so has "3 million"."""

    value: float
    step: float
    """The size of the last digit that is written."""
    whole: bool
    """Whether it is written without decimals, so that its last zeros may be rounding."""
    foreign: bool = False
    """Whether it takes a decimal comma, which Python never prints."""


@dataclass(frozen=True)
class Figure:
    """Something in a text that can be checked: a number, date, time, code or data label."""

    kind: Literal["number", "date", "time", "month", "weekday", "code", "label"]
    text: str
    start: int
    readings: tuple[NumberReading, ...] = ()
    parts: tuple[float, ...] = ()
    """The separate numbers in it: the 1 and 234 of a list `1,234`, or an hour and a minute."""
    days: tuple[Day, ...] = ()
    hedge: str | None = None
    """How a word before it loosens it: `above`, `below` or `about`."""
    incidental: bool = False
    """Whether it is likely a manner of speaking, as in "the two months", "top 3" or "1st"."""
    column: str = ""
    """The column that holds it, if it is a label."""
    scale: float = 1
    """The factor of its "million" or "%". The first half of its readings have that applied."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_year(self) -> bool:
        return bool(re.fullmatch(r"(19|20)\d\d([-–/]\d\d)?", self.text) and self.readings)

    @property
    def is_amount(self) -> bool:
        return self.kind == "number" and not self.is_year


def find_figures(text: str) -> list[Figure]:
    return [figure for match in _FIGURE.finditer(text) if (figure := _figure(match))]


def _figure(match: re.Match[str]) -> Figure | None:
    text, start = match[0], match.start()
    if _IN_A_REFERENCE.search(match.string, max(0, start - 60), start):
        return None
    if written := match["iso"] or match["slashed"] or match["dated"]:
        return Figure("date", written.rstrip("."), start, days=tuple(_days(match)))
    if match["season"]:
        return Figure("number", text, start, (NumberReading(int(text[:4]), 1, True),))
    if match["time"]:
        return Figure("time", text, start, parts=_time(text))
    if match["month"]:
        return Figure("month", text.rstrip("."), start, days=((None, _month(text), None),))
    if match["weekday"]:
        return Figure("weekday", text, start, parts=([d[:3] for d in _WEEKDAYS].index(text[:3]),))
    if match["code"]:  # AB-1409 is an identifier, but Q3 and int64 are words.
        is_file = re.match(r"\.[a-z]", match.string[match.end() : match.end() + 2])
        return Figure("code", text, start) if re.search(r"\d{3}", text) and not is_file else None
    return _number(match)


def _month(text: str) -> int:
    return next(n for n, name in enumerate(_MONTHS, 1) if name[:3] in text)


def _days(match: re.Match[str]) -> Iterator[Day]:
    numbers = [int(number) for number in re.findall(r"\d+", match[0])]
    if match["iso"]:
        yield numbers[0], numbers[1], numbers[2] if numbers[2:] else None
    elif match["slashed"]:
        year = numbers[2] + 2000 if numbers[2] < 100 else numbers[2]
        yield from ((year, numbers[1], numbers[0]), (year, numbers[0], numbers[1]))
    else:  # Either end of a range will do, since a week is labelled by one of them.
        named_year = next((number for number in numbers if number > 31), None)
        days = [number for number in numbers if number <= 31]
        yield from ((named_year, _month(match[0]), day) for day in days or (None,))


def _time(text: str) -> tuple[float, ...]:
    """Return the hour and the minute at which a time, or a range of times, starts."""
    found = re.match(r"(\d+)(?:[:.](\d\d))?", text)
    assert found
    hour = int(found[1])
    if half := re.search(r"(?i)([ap])\.?m", text):
        hour = hour % 12 + (12 if half[1].lower() == "p" else 0)
    return hour, int(found[2] or 0)


def _number(match: re.Match[str]) -> Figure:
    before = match.string[max(0, match.start() - 24) : match.start()]
    if match["word"]:
        value = sum(_WORDS[word] for word in re.split("[- ]", match["word"].lower()))
        plain = [NumberReading(value, 1, True)]
        parts: tuple[float, ...] = ()
    else:
        plain = list(_readings(match["number"]))
        pieces = re.split(r"[, ]", match["number"])
        readable = len(pieces) > 1 and all(re.fullmatch(r"\d+(\.\d+)?", p) for p in pieces)
        parts = tuple(map(float, pieces)) if readable else ()
    scale = _SCALES.get((match["scale"] or "").lower())
    scaled = (
        [replace(r, value=r.value * scale, step=r.step * scale) for r in plain] if scale else []
    )
    # "3 million" may stand in a column of millions, so the bare number counts too.
    figure = Figure("number", match[0], match.start(), (*scaled, *plain), parts, scale=scale or 1)
    if hedge := _HEDGE.search(before):
        figure = replace(figure, hedge=hedge.lastgroup or "about")
    line = match.string.rfind("\n", 0, match.start()) + 1
    item = _LIST_ITEM.match(match.string, line)
    incidental = (
        (match["word"] and not scale and plain[0].value < 13)
        or match["ordinal"]
        or (_COUNTER.search(before) and match[0].isdigit() and len(match[0]) < 3)
        or (item and match.start() < item.end())
        or _LANDMARK.search(before + match[0])
        or _CONVENTION.match(match.string, match.start())
    )
    return replace(figure, incidental=bool(incidental))


def _readings(written: str) -> Iterator[NumberReading]:
    """Yield what digits mean with a decimal point and with a decimal comma, where each fits."""
    digits, _, power = re.sub(r"[^\d.,eE+-]", "", written).lower().partition("e")
    for decimal, group in (".,", ",."):
        whole, _, fraction = digits.partition(decimal)
        grouped = re.fullmatch(rf"\d*|[1-9]\d{{0,2}}([{group}]\d\d\d?)*[{group}]\d{{3}}", whole)
        if grouped and re.fullmatch(r"\d*", fraction):
            if decimal == "," and digits.isdecimal():
                return
            value = float(f"{whole.replace(group, '') or 0}.{fraction or 0}e{power or 0}")
            if math.isfinite(value):
                step = float(f"1e{int(power or 0) - len(fraction)}")
                yield NumberReading(value, step, not (fraction or power), decimal == ",")


def weekday_of(day: Day) -> int | None:
    year, month, number = day
    try:
        return calendar.weekday(year, month, number) if year and month and number else None
    except ValueError:
        return None
