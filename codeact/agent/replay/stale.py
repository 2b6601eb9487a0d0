"""Finds the constants in saved code that the new data contradicts.

A model may type what it read in the profile: the latest month, a list of all products, the number
of months. Such a constant is stale if it equals a fact of the old data, that fact has changed, and
the user did not name it.
"""

import calendar
import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from codeact.agent.replay.typed import Typed, typed_in
from codeact.core.events import Loaded, TableRead
from codeact.core.table.sketch import Sketch, digest
from codeact.core.text import listed, quoted, words
from codeact.review.checks.unsettled import names
from codeact.tables.stacking.naming import month_in, naming

_UNITS = ("year", "quarter", "month", "week", "period")
_TIME_FACTORS = (7, 12, 24, 52, 60, 365)
"""These turn one unit of time into another, so a like number of rows or labels is chance."""
_TIME_COUNTS = ("days", "weeks", "months", "files")
_ISO = re.compile(r"((?:19|20)\d\d)-(0[1-9]|1[0-2])(?:-(\d\d))?(?:[ T][\d:]+)?")
_QUARTER = re.compile(r"((?:19|20)\d\d)-?Q([1-4])")
_MONTH_AND_YEAR = re.compile(r"\w{1,9}[-/. ](19|20)\d\d|(19|20)\d\d[-/. ]?\w{2,9}")
MAX_PHRASE_CHARS = 200
_MEANS_THE_LATEST = re.compile(r"(?i)\b(latest|newest|recent|current|last|this)\b")


@dataclass(frozen=True)
class _Span:
    """The days that a column of dates covers."""

    first: date
    last: date

    def periods(self, unit: str) -> list[int]:
        """Return the number of each year, quarter, month or week in the span, in order."""
        days = range(
            max(0, (self.last - self.first).days - 4000), (self.last - self.first).days + 1
        )
        numbers = [_number_of(self.first + timedelta(day), unit) for day in days]
        return [n for at, n in enumerate(numbers) if not at or n != numbers[at - 1]]


def stale_constants(
    cells: Sequence[str], asked: Sequence[str], before: Loaded, now: Loaded, moved: Collection[str]
) -> list[str]:
    """Return a sentence on each stale constant in the cells.

    `asked` holds what the user has said, ending with the question. The dates in `moved` have been
    brought up to date already.
    """
    typed, code = typed_in(cells), "\n".join(cells)
    typed.texts -= set(moved)
    for items in typed.lists:  # A list of all twelve months fits any data.
        if len({month_in(str(item).lower()) for item in items} - {None}) == 12:
            typed.texts -= {str(item) for item in items}
    said = asked[-1] if _MEANS_THE_LATEST.search(asked[-1]) else "\n".join(asked)
    newer = {table.name: table for table in now.tables}
    found: list[str] = []
    for at, old in enumerate(before.tables):
        is_used = old.name in code or (at == 0 and names(code, "df")) or "tables." in code
        if old.name in newer:
            comparison = _Comparison(typed, code, said, old, newer[old.name])
            found += comparison.findings() if is_used else ()
            found += comparison.of_the_latest_period() if at == 0 else ()
    return [f"The code spells out {text}." for text in dict.fromkeys(found)]


@dataclass(frozen=True)
class _Comparison:
    typed: Typed
    code: str
    said: str
    old: TableRead
    new: TableRead

    def findings(self) -> Iterator[str]:
        for name in self.old.last_dates:
            if name in self.new.last_dates and names(self.code, name):
                old, new = _span(self.old, name), _span(self.new, name)
                yield from self._dates(old, new)
                for unit in _UNITS[:-1]:
                    yield from self._numbers(unit, unit, old.periods(unit), new.periods(unit))
        for name, sketch in self.old.sketches.items():
            if name in self.new.sketches and names(self.code, name):
                yield from self._column(name, sketch, self.new.sketches[name])
        yield from self._counts()

    def of_the_latest_period(self) -> Iterator[str]:
        """Check what names the table's latest period elsewhere: in a budget, a title or a key."""
        for name in [name for name in self.old.last_dates if name in self.new.last_dates][:1]:
            old, new = _span(self.old, name), _span(self.new, name)
            for unit in () if names(self.code, name) else ("month", "quarter"):
                then, now = old.periods(unit), new.periods(unit)
                yield from self._numbers(unit, unit, then, now, must_exist=False)
            is_new_month = (old.last.year, old.last.month) != (new.last.year, new.last.month)
            for text in sorted(self.typed.texts):
                if len(text) > MAX_PHRASE_CHARS or _span_of(text, old) or not is_new_month:
                    continue
                is_month = _names_a_month(text, old.last.month) and old.last.month != new.last.month
                is_year = old.last.year != new.last.year and names(text, str(old.last.year))
                if (is_month and not self._names_month(old.last.month)) or (
                    is_year and " " in text and not self._is_asked(str(old.last.year))
                ):
                    yield f"{quoted(text.strip())}, and the new data ends on {new.last}"

    def _column(self, name: str, old: Sketch, new: Sketch) -> Iterator[str]:
        unit = next((unit for unit in _UNITS if unit in words(name)), None)
        if unit and old.ends and new.ends:
            then, now = (
                [*range(max(s.ends[0], s.ends[-1] - 400), s.ends[-1] + 1)] for s in (old, new)
            )
            yield from self._numbers(name, unit, then, now)
        if not old.labels or old.distinct > len(old.labels):
            return
        gained = new.distinct - len(set(old.labels) & set(new.labels))
        own = sorted(text for text in self.typed.texts if digest(text) in old.labels)
        is_listed = any({*map(digest, items)} >= set(old.labels) for items in self.typed.lists)
        is_whole = len(own) == old.distinct and (len(own) > 2 or is_listed)
        if gained and is_whole and not all(map(self._is_asked, own)):
            labels = listed([*map(quoted, own)])
            yield f"{labels}, which was all of {quoted(name)}, and that now has {gained} more"
            return
        for label in own:
            month = naming(label).month
            is_period = month or (unit and gained)
            is_asked = self._names_month(month) if month else self._is_asked(label)
            if is_period and digest(label) not in new.labels and new.distinct <= len(new.labels):
                yield f"{quoted(label)}, which the new data does not have"
            elif is_period and gained and not is_asked:
                yield f"{quoted(label)}, and {quoted(name)} now has further periods"

    def _numbers(
        self, name: str, unit: str, old: list[int], new: list[int], must_exist: bool = True
    ) -> Iterator[str]:
        """Check the numbers that are held against a period, given those that the data covers."""
        for subject, number in sorted(self.typed.compared):
            if number not in old or not _is_about(subject, name):
                continue
            if number == old[-1] != new[-1] and not self._names_period(unit, number):
                yield f"{number}, the latest {unit} of the old data, which is now {new[-1]}"
            elif must_exist and number not in new:
                yield f"the {unit} {number}, which the new data does not have"
        is_last_place = (name, len(old) - 1) in self.typed.positions and 1 < len(old) != len(new)
        if is_last_place and not self._names_period(unit, old[-1]):
            yield f"the place {len(old) - 1}, which was that of the latest {unit}"
        is_named = self._names_period(unit, old[-1]) or not names(self.code, name)
        if len(old) > 1 and old in self.typed.lists and not set(new) <= set(old) and not is_named:
            yield f"the {unit}s {old[0]} to {old[-1]} of the old data, and the new has others"

    def _dates(self, old: _Span, new: _Span) -> Iterator[str]:
        spans = {text: span for text in sorted(self.typed.texts) if (span := _span_of(text, old))}
        latest = [
            text
            for text, span in spans.items()
            if _was_latest(span, old.last, new.last) and not self._names_date(text, span)
        ]
        inside = [text for text, span in spans.items() if span.last >= old.first]
        is_bounded = len(inside) > 1 or any(spans[t].first != spans[t].last for t in inside)
        if latest:
            dates = listed([*map(quoted, latest)])
            yield f"{dates}, at the end of the old data, and the new ends on {new.last}"
        elif is_bounded and all(spans[text].last <= new.first for text in inside):
            yield f"{listed([*map(quoted, inside)])}, and the new data begins on {new.first}"

    def _counts(self) -> Iterator[str]:
        for number in sorted(self.typed.divisors):
            # A power of ten makes percent or thousands.
            if number < 2 or math.log10(number) % 1 == 0 or self._is_asked(f"{number:g}"):
                continue
            then, now = (
                _counts_of(self.old, self.code, self.said),
                _counts_of(self.new, self.code, self.said),
            )
            for what, count in then.items():
                is_factor = number in _TIME_FACTORS and not what.startswith(_TIME_COUNTS)
                if count == number and now.get(what, count) != count and not is_factor:
                    yield f"{count}, the old number of {what}, which is now {now[what]}"
                    break

    def _is_asked(self, text: str) -> bool:
        return names(self.said.casefold(), text.casefold())

    def _names_month(self, month: int) -> bool:
        in_digits = rf"(?i)\d{{4}}[-/.]0?{month}\b|\b0?{month}[-/.]\d{{4}}|month {month}\b"
        return month in map(month_in, words(self.said)) or bool(re.search(in_digits, self.said))

    def _names_period(self, unit: str, number: int) -> bool:
        if unit == "month":
            return self._names_month(number) or self._names_period("quarter", (number + 2) // 3)
        if unit == "quarter":
            ordinal = ("first", "second", "third", "fourth")[(number - 1) % 4]
            return self._is_asked(f"q{number}") or self._is_asked(f"{ordinal} quarter")
        return self._is_asked(str(number))

    def _names_date(self, text: str, span: _Span) -> bool:
        """Whether the user named a date, or a period that it opens, closes or just follows."""
        days = [
            span.first,
            span.last,
            *([span.first - timedelta(1)] if span.first.day == 1 else []),
        ]
        ends_a_year = [d.year for d in days if (d.month, d.day) in ((1, 1), (12, 31))]
        return (
            self._is_asked(text)
            or any(self._names_period("month", day.month) for day in days)
            or (span.first == span.last and any(self._is_asked(str(y)) for y in ends_a_year))
        )


def _span(table: TableRead, name: str) -> _Span:
    """A run of version 1 has only the last day of each column."""
    last = table.last_dates[name]
    return _Span(min(last, table.sketches.get(name, Sketch()).first_day or last), last)


def _was_latest(typed: _Span, old: date, new: date) -> bool:
    """Whether a typed day or period lay at the data's end, which has since moved."""
    if typed.first != typed.last:
        return typed.first <= old <= typed.last and not typed.first <= new <= typed.last
    first = old.replace(day=1)
    if new.replace(day=1) != first:
        return first <= typed.first <= (first + timedelta(32)).replace(day=1)
    # The month's own ends still fit while the data stays within it.
    return new != old and max(first, old - timedelta(8)) < typed.first <= old


def _span_of(text: str, old: _Span) -> _Span | None:
    """Return the days that a text spells out, if it is a date, a month or a quarter."""
    months, day = 1, None
    if found := _ISO.fullmatch(text):
        year, month, day = int(found[1]), int(found[2]), found[3]
    elif found := _QUARTER.fullmatch(text):
        year, month, months = int(found[1]), int(found[2]) * 3 - 2, 3
    elif _MONTH_AND_YEAR.fullmatch(text) and (said := naming(text.replace("/", "-"))).month:
        year, month = said.year or old.last.year, said.month
    elif named := month_in(text.lower()):
        year, month = old.last.year - (named > old.last.month), named
    else:
        return None
    last = date(year, month + months - 1, calendar.monthrange(year, month + months - 1)[1])
    if day:
        only = last.replace(day=max(1, min(int(day), last.day)))
        return _Span(only, only)
    return _Span(date(year, month, 1), last)


def _names_a_month(text: str, month: int) -> bool:
    """Whether a phrase has the month's English name. A short one needs its capital letter."""
    name = calendar.month_name[month]
    return bool(
        re.search(rf"(?<![A-Za-z])({name[:3]}|{name}|(?!may){name.lower()})(?![a-z])", text)
    )


def _number_of(day: date, unit: str) -> int:
    if unit == "week":
        return day.isocalendar().week
    return {"year": day.year, "quarter": (day.month + 2) // 3, "month": day.month}[unit]


def _is_about(subject: str, name: str) -> bool:
    """Whether a variable's name, such as `by_month` or `monthly`, says that it holds this."""
    return subject == name or any(word.removesuffix("ly") == name for word in words(subject)[-1:])


def _counts_of(table: TableRead, code: str, said: str) -> dict[str, int]:
    """Return what a model might have counted in a table's profile, by what it counts."""
    counts: dict[str, int] = {}
    for name in [*table.last_dates][:1]:
        span = _span(table, name)
        counts |= {f"{unit}s": len(span.periods(unit)) for unit in ("month", "quarter", "year")}
        counts["days"] = (span.last - span.first).days + 1
        counts["weeks"] = round(counts["days"] / 7)
    counts |= {"files": len(table.members), "rows": table.rows}
    for name, sketch in table.sketches.items():
        is_meant = names(code, name) or name.casefold() in said.casefold()
        if is_meant and (sketch.labels or not set(words(name)).isdisjoint(_UNITS)):
            counts[f"values of {quoted(name)}"] = sketch.distinct
    return counts
