"""Decides whether a figure, as it is written, stands in some text. All checks use this matcher."""

import bisect
import functools
import math
import re
from collections.abc import Sequence

from codeact.review.grounding.figures import Day, Figure, NumberReading, find_figures, weekday_of

ROUND_NUMBER = 0.05
"""How far off a number with trailing zeros may be, as a share: 12,000 stands for 11,873."""
LOOSE = 0.15
"""How far off a whole number may be at most, or one with a word such as "about" or "over"."""
_NOISE = 1e-9
_RUN = re.compile(r"\d{3,18}")
_DURATION = re.compile(r"(\d{1,9}) days?,? \+?(\d\d?):(\d\d):(\d\d(?:\.\d+)?)")


class Text:
    """A text, indexed by its figures. Signs are ignored: -0.12 may be told as "fell by 12%"."""

    def __init__(self, text: str) -> None:
        self.text = text

    @classmethod
    def of_all(cls, texts: Sequence["Text"]) -> "Text":
        """Join several texts, without searching them for figures again."""
        whole = cls("\n".join(text.text for text in texts))
        whole._figures = [figure for text in texts for figure in text._figures]
        return whole

    @functools.cached_property
    def _figures(self) -> list[Figure]:
        # "one" and "ten" in a cell's text are no results.
        return [
            f for f in find_figures(self.text) if f.kind != "number" or re.search(r"\d", f.text)
        ]

    @functools.cached_property
    def _days(self) -> list[Day]:
        return [day for figure in self._figures for day in figure.days]

    @functools.cached_property
    def _numbers(self) -> list[float]:
        numbers = [f for f in self._figures if f.kind == "number"]
        return sorted(
            [r.value for f in numbers for r in f.readings if not r.foreign or f.readings[0].foreign]
            + [part for figure in numbers for part in figure.parts if not _is_grouped(figure)]
            + [float(n) for f in self._figures if f.kind == "code" for n in _RUN.findall(f.text)]
            + [
                number
                for found in _DURATION.finditer(self.text)
                for number in _duration_numbers(found)
            ]
            + ([0.0] if "False" in self.text else [])  # False may be told as "0 are missing".
            + [year for year, _, _ in self._days if year]
        )

    def holds(self, figure: Figure, exactly: bool = False) -> bool:
        """Whether the text has the figure. `exactly` allows only rounding to the written digits."""
        match figure.kind:
            case "number":
                # 1.912 is 1912 in German, but it takes every digit to be read so.
                rounded = any(
                    self.has(reading.value)
                    if reading.foreign and not figure.readings[0].foreign
                    else self._between(*range_of(reading, figure.hedge, exactly))
                    for reading in figure.readings
                )
                return rounded or (bool(figure.parts) and all(map(self.has, figure.parts)))
            case "date" | "month":
                return any(self._has_day(day) for day in figure.days)
            case "time":
                hour, minute = figure.parts
                times = [other.parts for other in self._figures if other.kind == "time"]
                if minute:
                    return figure.parts in times
                return self.has(hour) or any(hour == other for other, _ in times)
            case "weekday":
                (number,) = figure.parts
                named = [other.parts[0] for other in self._figures if other.kind == "weekday"]
                return number in (*named, *map(weekday_of, self._days)) or self.has(number)
        return self.names(figure.text)

    def names(self, label: str) -> bool:
        whole = rf"(?<![0-9a-z]){re.escape(label.strip())}(?:e?s)?(?![0-9a-z])"
        return bool(re.search(whole, self.text, re.IGNORECASE))

    def has(self, number: float) -> bool:
        return self._between(number, number)

    def _between(self, low: float, high: float) -> bool:
        at = bisect.bisect_left(self._numbers, low - abs(low) * _NOISE)
        return at < len(self._numbers) and self._numbers[at] <= high * (1 + _NOISE)

    def _has_day(self, day: Day) -> bool:
        year, month, number = day
        for other_year, other_month, other_number in self._days:
            same_year = year is None or other_year in (None, year)
            if same_year and month == other_month and number in (None, other_number):
                return True
        # Grouped by month, an output has 10 for October.
        if self._days or not self.has(month or 0):
            return False
        return not number or (self.has(number) and self.has(year or 0))


def range_of(reading: NumberReading, hedge: str | None, exactly: bool) -> tuple[float, float]:
    """Return the least and the greatest number that a written one may stand for."""
    value, step = reading.value, reading.step
    slack = min(step / 2, value * LOOSE) if reading.whole else step / 2
    is_year = step == 1 and 1900 <= value <= 2100 and not hedge and value != 2000
    if is_year or exactly or not math.isfinite(value):
        return value - slack, value + slack
    digits = f"{value / step:.0f}" if reading.whole and value else "1"
    zeros = len(digits) - len(digits.rstrip("0"))
    fives = 5 if hedge and digits.rstrip("0").endswith("5") else 1  # As in "roughly 25".
    unit = step * 10 ** min(zeros, 15) * fives
    below = above = max(slack, min(unit / 2, value * (LOOSE if hedge else ROUND_NUMBER)))
    if hedge == "above":
        above = max(above, min(unit, value * LOOSE))
    elif hedge == "below":
        below = max(below, min(unit, value * LOOSE))
    elif not reading.whole:  # Models often cut digits off, and do not round.
        above = max(above, min(step * (1 - 1e-6), value * 0.005))
    return value - below, value + above


def _duration_numbers(duration: re.Match[str]) -> list[float]:
    """Return a duration's parts, and its whole length in seconds, minutes, hours and days."""
    days, hours, minutes, seconds = map(float, duration.groups())
    whole = ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    return [hours, minutes, seconds, int(seconds), *(whole / n for n in (1, 60, 3600, 86400))]


def _is_grouped(figure: Figure) -> bool:
    """Whether it is surely one number, as 1,234.5 is. 3,14,15 and `10 250` may be several."""
    return bool(re.fullmatch(r"\d{1,3}(,\d{3})+(\.\d+)?\D*", figure.text))
