"""Dates and times, with one order of day and month for the whole column."""

import re
from datetime import datetime, timedelta

import pyarrow as pa

from codeact.tables.reading import Reading
from codeact.tables.table import Note, quoted

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTHS = {name[:size]: n for n, name in enumerate(_MONTH_NAMES, 1) for size in (3, 4, 9)}
_DAY_ZERO = datetime(1899, 12, 30)
_TIME = (
    r"(?:,?[T\s]\s*(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?"
    r"\s?(?P<half>[AP]M)?\s?(?P<zone>Z|UTC|[-+]\d\d(?::?\d\d)?)?)?"
)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FORMS = [
    re.compile(form + _TIME, re.IGNORECASE)
    for form in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        # With dots and a short year, only 01.02.24 counts: 1.2.24 may be a version.
        rf"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)(?P<one>\d\d?)([-/.])(?P<two>\d\d?)\2{_YEAR}",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- ](?P<month>[a-z]+)\.?,?[- ]{_YEAR}",
        r"(?P<month>[a-z]+)\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
    )
]


def read_dates(texts: list[str]) -> Reading:
    parts = {}
    for text in texts:
        if found := next(filter(None, (form.fullmatch(text) for form in _FORMS)), None):
            parts[text] = found

    def moments(day_first: bool) -> dict[str, datetime]:
        read = ((text, _moment(found.groupdict(), day_first)) for text, found in parts.items())
        return {text: moment for text, moment in read if moment}

    notes = []
    values = moments(day_first=False)
    if unordered := [text for text, found in parts.items() if "one" in found.re.groupindex]:
        other = moments(day_first=True)
        differing = [text for text in unordered if values.get(text) != other.get(text)]
        undecided = len(other) == len(values) and differing
        if len(other) > len(values) or (undecided and parts[differing[0]][2] == "."):
            values = other
        if undecided and differing[0] in values:
            text = (
                f"does not show whether day or month comes first: {quoted(differing[0])} is read "
                f"as {values[differing[0]]:%d %B %Y}. If that is wrong, write dates as YYYY-MM-DD."
            )
            notes.append(Note(text, doubt=True))
    if short := [text for text in values if len(parts[text]["year"]) == 2]:
        latest = max(short, key=values.__getitem__)
        year_first = all(re.match(r"\d\d-(0\d|1[0-2])-([0-2]\d|3[01])", text) for text in short)
        text = f"has two-digit years: {quoted(latest)} is read as {values[latest]:%d %B %Y}."
        notes.append(Note(text, doubt=year_first or values[latest].year > datetime.now().year + 1))

    offsets = {text: _offset(parts[text]["zone"]) for text in values if parts[text]["zone"]}
    if len(set(offsets.values())) > 1:
        values = {text: at - offsets.get(text, timedelta()) for text, at in values.items()}
        notes.append(Note("mixes time zones, so its times and dates are in UTC.", doubt=True))
    elif offsets:
        zone = parts[next(iter(offsets))]["zone"]
        notes.append(Note(f"is in the time zone {zone}; its times stand as written."))
    return Reading("dates", pa.timestamp("us"), values, notes)


def read_day_numbers(name: str, numbers: Reading) -> Reading | None:
    """A spreadsheet saves a date that has lost its format as a count of days."""
    named = re.search(r"(?<![a-z])([dD]ate(time)?|[dD]atum)(?![a-z])|Date(?![a-z])|\bDATE\b", name)
    days = numbers.values
    if not (named and numbers.kind and days and all(20_000 < n < 60_000 for n in days.values())):
        return None
    values = {text: _DAY_ZERO + timedelta(seconds=round(n * 86_400)) for text, n in days.items()}
    text, moment = next(iter(values.items()))
    note = f"holds a spreadsheet's day numbers: {quoted(text)} is read as {moment:%Y-%m-%d}."
    return Reading("dates", pa.timestamp("us"), values, [Note(note, doubt=True)])


def _moment(part: dict[str, str], day_first: bool) -> datetime | None:
    if "one" in part:
        day, month = (part["one"], part["two"]) if day_first else (part["two"], part["one"])
    else:
        day, month = part["day"], part["month"]
    year = int(part["year"])
    if len(part["year"]) == 2:
        year += 2000 if year < 69 else 1900
    hour = int(part["hour"] or 0)
    if part["half"] and hour <= 12:
        hour = hour % 12 + (12 if part["half"].upper() == "PM" else 0)
    try:
        moment = datetime(
            *(year, _MONTHS.get(month.lower()) or int(month), int(day)),
            *(hour, int(part["minute"] or 0), int(part["second"] or 0)),
            int((part["part"] or "").ljust(6, "0")[:6]),
        )
    except ValueError:
        return None
    # At the calendar's two ends, no zone can be applied.
    return None if part["zone"] and year in (1, 9999) else moment


def _offset(zone: str) -> timedelta:
    digits = re.sub(r"\D", "", zone).ljust(4, "0")
    size = timedelta(hours=int(digits[:2]), minutes=int(digits[2:]))
    return -size if zone[0] == "-" else size
