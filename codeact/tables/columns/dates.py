"""Dates and times, with one order of day and month for the whole column."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.notes import Choice, Note
from codeact.core.text import quoted
from codeact.tables.columns.calendar import ZONE_HOURS, month_number, parse_date
from codeact.tables.columns.shapes import Conversion, Shape, Shapes, byte_span
from codeact.tables.grid import Array, Mask, to_mask

_KIND = pa.timestamp("us")
_ISO = re.compile(r"9999-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?")
_SECOND = 10**6
_DAY = 86_400 * _SECOND
_END_OF_9999 = 2_932_897 * _DAY
_FIRST_SHORT_YEAR = 69  # POSIX has this rule.
_SPREADSHEET_DAYS_TO_1970 = 25_569
_BUDDHIST_YEARS = range(2443, 2650)
_HIJRI_YEARS = range(1370, 1460)
"""The recent years of the Islamic and Persian calendars."""
_BUDDHIST_LEAD = 543
_ZERO_DATE = r"^\s*([-/.0 ]*[-/.:]0*[-/.:0T ]*|0{8}|1900-01-00|0?0[/.]0?1[/.]1900)\s*$"
"""What MySQL, SAP and Excel write for no date."""


def read_dates(
    shapes: Shapes,
    chosen: str | None,
    hint: str | None,
    day_first: bool,
    extra: Sequence[re.Pattern[str]],
    past: bool,
) -> Conversion | None:
    """Read texts as dates, in the order that is `chosen`, that more texts fit, or that is usual.

    Dates that must be `past`, such as dates of birth, have no two-digit year in the future.
    """
    parts = {shape: found for shape in shapes.filled if (found := parse_date(shape.text, extra))}
    if not parts:
        return None
    if all(_ISO.fullmatch(shape.text) for shape in parts):
        with contextlib.suppress(
            pa.ArrowInvalid, OverflowError
        ):  # An impossible day is found further down.
            values = shapes.only(parts).cast(_KIND)
            year = pc.min(values).as_py().year
            if year not in _BUDDHIST_YEARS and year not in _HIJRI_YEARS:
                return Conversion("dates", values)

    fields = _Fields(shapes, parts, date.today().year % 100 + 1 if past else _FIRST_SHORT_YEAR)
    dotted = any("." in found["between"] for found in parts.values() if "one" in found.groupdict())
    usual = hint or ("dmy" if dotted or day_first else "mdy")
    orders = [usual, *(other for other in ("dmy", "mdy", "ymd") if other != usual)]
    if chosen or not fields.unordered.any():
        orders = [chosen or usual]
    readings = {order: fields.days(order) for order in orders}
    votes = {order: int(valid.sum()) for order, (_, valid) in readings.items()}
    order = max(votes, key=votes.__getitem__)
    days, valid = readings[order]

    def example(rows: Mask) -> str:
        at = rows.argmax()
        return f"{quoted(shapes.text(at))} is read as {_in_words(days[at])}"

    # Few files put a two-digit year first. One with dashes may, unless it then covers far more
    # time. Any other shows it by covering far less.
    dashed = all(re.match(r"\s*\d\d-\d\d-\d\d\b", shape.text) for shape in parts)
    share = 10 if dashed else 0.1
    rivals = {
        other: differing
        for other, (other_days, _) in readings.items()
        if votes[other] == votes[order] and (differing := valid & (other_days != days)).any()
        if other != "ymd" or np.ptp(other_days[valid]) < share * np.ptp(days[valid]) + dashed
    }
    notes = []
    if rivals:
        unclear = "day and year" if [*rivals] == ["ymd"] else "day and month"
        text = f"nothing shows the order of {unclear}, so {example(next(iter(rivals.values())))}."
        advice = f"If that is wrong, pass --date-order {' or '.join(rivals)}."
        places = {order: next(iter(rivals.values())).argmax()}
        places |= {other: differing.argmax() for other, differing in rivals.items()}
        choices = tuple(
            Choice(f"{shapes.text(at)} is {_in_words(readings[way][0][at])}", "date_order", way)
            for way, at in places.items()
        )
        notes.append(Note(text, True, advice=advice, choices=choices))
    elif (written := valid & fields.unordered).any():
        first = {"d": "day", "m": "month", "y": "year"}[order[0]]
        notes.append(
            Note(f"the {first} comes first: {example(written)}.", order == "ymd" != chosen)
        )
        if fields.look_swapped(order, valid):
            text = (
                "days after the 12th are written one way and all others another, so a spreadsheet "
                "may have swapped day and month in the others. Check them against the source."
            )
            notes.append(Note(text, doubt=True))
    if (short := valid & fields.short_year).any():
        latest = days[short].max()
        future = np.datetime64(int(latest), "D").item().year > date.today().year + 1
        text = f"years have two digits: {example(short & (days == latest))}."
        advice = "If that is wrong, save them with four, or try --date-order ymd." if future else ""
        notes.append(Note(text, future, advice=advice))

    if fields.is_buddhist and valid.any():
        notes.append(Note(f"years are taken to be of the Buddhist era: {example(valid)}.", True))
    elif valid.any() and all(year in _HIJRI_YEARS for year in np.unique(fields.year[valid])):
        text = f"years may be of the Islamic or Persian calendar, but {example(valid)}."
        notes.append(Note(text, True, advice="If so, export them as Gregorian dates."))

    values = _zoned(days * _DAY + fields.time, valid, fields, notes)
    # 01/01 has no rival, and yet shows no order. Nor does the span of a single day.
    is_one_day = not valid.any() or not np.ptp(days[valid])
    tied = [
        other
        for other in readings
        if other != order and votes[other] == votes[order]
        if other != "ymd" or other in rivals or is_one_day
    ]
    is_open = bool(rivals or {*tied} - {"ymd"})
    shown = order if len(readings) > 1 and not is_open else None
    fits = (order, *tied) if (valid & fields.unordered).any() else ()
    likely = "," if dotted else None
    dates = Conversion(
        "dates", values, notes, shown=shown, guessed=is_open, fits=fits, likely=likely
    )
    return dates if valid.all() else _with_zero_dates(dates, shapes)


def _with_zero_dates(dates: Conversion, shapes: Shapes) -> Conversion:
    zeros = to_mask(pc.match_substring_regex(shapes.texts, _ZERO_DATE))
    if not zeros.any():
        return dates
    note = Note(f"{quoted(shapes.text(zeros.argmax()))} is read as missing.")
    return replace(dates, notes=[*dates.notes, note], blank=zeros)


def _in_words(days: np.integer) -> str:
    day = np.datetime64(int(days), "D").item()
    return f"{day.day} {day:%B %Y}"


def read_day_numbers(shapes: Shapes, numbers: Conversion, forced: bool) -> Conversion | None:
    """Read numbers as the counts of days that a spreadsheet saves for an unformatted date."""
    ends = pc.min_max(numbers.values).as_py()
    if numbers.unit or ends["min"] is None or not 20_000 < ends["min"] <= ends["max"] < 60_000:
        return None
    days = pc.subtract(numbers.values.cast(pa.float64()), _SPREADSHEET_DAYS_TO_1970)
    seconds = pc.round(pc.multiply(days, 86_400)).cast(pa.int64())
    values = seconds.cast(pa.timestamp("s")).cast(_KIND)
    at = pc.index(values.is_valid(), True).as_py()
    text = (
        f"a spreadsheet's day numbers: {quoted(shapes.text(at))} is read as "
        f"{values[at].as_py():%Y-%m-%d}."
    )
    choices = (Choice("Dates", "types", "date"), Choice("Plain numbers", "types", "number"))
    return Conversion("dates", values, [Note(text, not forced, choices=choices)])


class _Fields:
    """The parts of each text. Where the order is open, `month` and `day` stand as written."""

    def __init__(
        self, shapes: Shapes, parts: Mapping[Shape, re.Match[str]], first_short_year: int
    ) -> None:
        self._first_short_year = first_short_year
        size = len(shapes)
        self.year, self.month, self.day, self.offset = np.zeros((4, size), np.int32)
        self.time = np.zeros(size, np.int64)
        self.valid, self.unordered, self.short_year, self.zoned = np.zeros((4, size), bool)
        for shape, rows, texts in shapes.groups(parts):
            self._fill(rows, texts, parts[shape])
        years = self.year[self.year > 0]
        self.is_buddhist = bool(years.size) and all(
            int(year) in _BUDDHIST_YEARS for year in (years.min(), years.max())
        )
        if self.is_buddhist:
            self.year = np.maximum(self.year - _BUDDHIST_LEAD, 0)

    def _fill(self, rows: Array, texts: Array, found: re.Match[str]) -> None:
        part = found.groupdict()

        def number(name: str) -> Array:
            value = np.zeros(len(rows), np.int64)
            for at in byte_span(found.string, found.span(name)) if part.get(name) else ():
                value = value * 10 + (texts[:, at] - ord("0"))
            return value

        unordered = "one" in part
        self.unordered[rows], self.short_year[rows] = unordered, len(part["year"]) == 2
        self.year[rows] = number("year")
        self.day[rows] = number("two" if unordered else "day") if unordered or "day" in part else 1
        named = month_number(part["name"]) if "name" in part else None
        self.month[rows] = named or number("one" if unordered else "month")
        self.valid[rows] = True
        if not part.get("hour"):
            return
        hour, minute, second = number("hour"), number("minute"), number("second")
        if part["half"]:
            hour = np.where(hour > 12, hour, hour % 12 + (12 if part["half"] in "Pp" else 0))
        seconds = hour * 3600 + minute * 60 + second
        self.valid[rows] = (minute < 60) & (second < 61) & (seconds <= 86_400)
        self.time[rows] = seconds * _SECOND + number("part") * 10 ** (6 - len(part["part"] or ""))
        self.zoned[rows] = bool(part["zone"] or part["east"])
        if part["zone"]:
            self.offset[rows] = ZONE_HOURS[part["zone"].upper()] * 60
        elif part["east"]:
            minutes = number("zone_hour") * 60 + number("zone_minute")
            self.valid[rows] &= minutes <= 14 * 60
            self.offset[rows] = minutes if part["east"] == "+" else -minutes

    def days(self, order: str) -> tuple[Array, Mask]:
        """Return the days since 1970 in this order, and whether each is in the calendar."""
        year, month, day, valid, open_ = self.year, self.month, self.day, self.valid, self.unordered
        if order == "dmy":
            month, day = np.where(open_, day, month), np.where(open_, month, day)
        elif order == "ymd":
            valid = valid & (~open_ | self.short_year)
            year, month, day = np.where(open_, [month, day, year], [year, month, day])
        year = year + self.short_year * np.where(year < self._first_short_year, 2000, 1900)
        months = (year - 1970) * 12 + month - 1
        # Each month in the range is converted once, and not once for each row.
        first = months.min()
        starts = np.arange(first, months.max() + 2).astype("M8[M]").astype("M8[D]").astype(np.int64)
        days = starts[months - first] + day - 1
        valid = valid & (year > 0) & (month > 0) & (month < 13) & (day > 0)
        return days, valid & (days < starts[months - first + 1])

    def look_swapped(self, order: str, valid: Mask) -> bool:
        """Whether a foreign spreadsheet has converted just the dates that it could misread."""
        written = (self.month if order == "dmy" else self.day)[valid & self.unordered]
        converted = self.day[valid & ~self.unordered]
        enough = len(np.unique(written)) > 1 and len(converted) > 1
        return bool(enough and written.min() > 12 >= converted.max())


def _zoned(moments: Array, valid: Mask, fields: _Fields, notes: list[Note]) -> pa.Array:
    """Give times a zone: their only offset, so that they read as written, or else UTC."""
    valid = valid & (moments < _END_OF_9999)
    offsets = np.unique(fields.offset[valid & fields.zoned])
    if not offsets.size:
        return pa.array(moments, _KIND, mask=~valid)
    own = int(offsets[0]) if offsets.size == 1 else 0
    zone = f"{'-' if own < 0 else '+'}{abs(own) // 60:02}:{abs(own) % 60:02}" if own else "UTC"
    if offsets.size > 1:
        notes.append(Note("it mixes time zones, so its times and dates are in UTC.", doubt=True))
    if (valid & ~fields.zoned).any():
        notes.append(Note(f"some times name no zone, and are taken to be in {zone}.", doubt=True))
    moments = moments - np.where(fields.zoned, fields.offset, own).astype(np.int64) * 60 * _SECOND
    # At the calendar's two ends, Python cannot apply a zone.
    valid = valid & (fields.short_year | ((fields.year > 1) & (fields.year < 9999)))
    return pa.array(moments, pa.timestamp("us", zone), mask=~valid)
