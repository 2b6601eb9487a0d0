"""Decides whether an answer's item equals the right one: as a number, a date, or else as text."""

import calendar
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from codeact.core.values.sameness import as_number, folded
from codeact.review.grounding.figures import Day, Figure, find_figures
from codeact.workflows.compare.mentions import Item, truth

MAX_ERROR = 0.01
"""How far off a right number may be. Below 1, it is a share of the number."""


def same(given: Any, right: Any) -> bool:
    if isinstance(given, bool) or isinstance(right, bool):
        return truth(given) is truth(right) and truth(given) is not None
    text = given.text if isinstance(given, Item) else str(given)
    if (number := as_number(right)) is not None:
        if (
            number > 2**53 and text.isdecimal() and str(right).isdecimal()
        ):  # A float would round it.
            return text.lstrip("0") == str(right).lstrip("0")
        values = given.values if isinstance(given, Item) and given.values else [as_number(text)]
        slack = _tolerance(number, str(right)) * (1 + 1e-7) + abs(number) * 1e-15
        return any(value is not None and abs(value - number) <= slack for value in values)
    if folded(text).strip("'") == folded(right).strip("'"):
        return given is not None
    mine, theirs = as_figure(text), as_figure(str(right))
    if theirs and theirs.kind == "month" and type(given) is int:
        return given == theirs.days[0][1]
    if not mine or not theirs:
        return False
    if ":" in str(right):  # The time of day is asked for too.
        moments = (folded(re.sub(r"(?<=\d)T", " ", one)) for one in (text, str(right)))
        return len({re.sub(r"(?<=:\d\d):00$", "", moment) for moment in moments}) == 1
    if theirs.kind == "weekday":
        return mine.kind == "weekday" and mine.parts == theirs.parts
    return any(_is_the_day(day, wanted) for day in mine.days for wanted in theirs.days[:1])


def _tolerance(number: float, written: str) -> float:
    """Return how far off an answer may be: 1%, or what rounds to the written digits, up to 0.01."""
    exponent = Decimal(written.replace(",", "").replace("−", "-")).as_tuple().exponent
    half_digit = 10.0 ** min(int(exponent), 0) / 2
    return min(MAX_ERROR, max(half_digit, abs(number) * MAX_ERROR))


def _is_the_day(day: Day, wanted: Day) -> bool:
    """Whether a date is the wanted one. It may add a year where none is asked for."""
    # A month's first or last day stands for the month, since pandas labels months so.
    year, month, number = day
    if year and month and not wanted[2] and number in (1, calendar.monthrange(year, month)[1]):
        number = None
    return (month, number) == wanted[1:] and wanted[0] in (None, year)


def as_figure(text: str) -> Figure | None:
    """Return the date, month or weekday that the whole text spells, without any time of day."""
    text = re.sub(r"(?<=\d)[T ]\d\d:\d\d\S*\Z", "", text.strip())
    text = re.sub(r"\A(\d\d?)/(\d{4})\Z", lambda found: f"{found[2]}-{found[1]:0>2}", text)
    figures = find_figures(text.title() if text.isalpha() else text)
    is_whole = len(figures) == 1 and len(figures[0].text) >= len(text.rstrip("."))
    return figures[0] if is_whole and figures[0].kind in ("date", "month", "weekday") else None


def same_items(items: Sequence[Any], right: list[Any], in_order: bool) -> bool:
    if len(items) != len(right):
        return False
    if in_order:
        return all(map(same, items, right))
    left = sorted(items, key=_order)
    for wanted in sorted(right, key=_order):
        at = next((at for at, item in enumerate(left) if same(item, wanted)), None)
        if at is None:
            return False
        del left[at]
    return True


def _order(item: Any) -> tuple[float, str]:
    text = item.text if isinstance(item, Item) else item
    return as_number(text) or 0, folded(text)
