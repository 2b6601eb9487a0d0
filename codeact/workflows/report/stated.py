"""The figures that a report's sentence states, as opposed to those that it merely uses."""

import re
import unicodedata
from dataclasses import replace
from datetime import date

from codeact.review.grounding import Ledger
from codeact.review.grounding.claims import Claims
from codeact.review.grounding.figures import Day, Figure
from codeact.workflows.report.references import ADDRESS

MAX_PASSING = 12
"""The top 10 is a manner of speaking, and the top 87 is a count."""
_PART = re.compile(
    r"(?i)\b(?:finding|recommendation|action|section|paragraph|point|item|table|chart|option|part"
    r"|phase|priority)s? (?:\d{1,2}(?:,| and|,? ?) ?)?\Z"
)
_PROPOSED = re.compile(r"\d{1,3}-(?:day|week|month|minute)\b")
_CONVENTION = re.compile(r"(?i)(?:24[ -]hour|36[56][ -]day|52[ -]week|9[059] ?% )")
_COUNTED = re.compile(r" (?:more|fewer|new|[a-z]+[^s\W]s)\b")
_DATING = re.compile(
    r"(?i)(?:\A\W*|\b(?:in|for|of|since|from|to|until|by|during|and|through|early|late|the|our|its"
    r"|than|with|on|[qh][1-4]|spring|summer|autumn|fall|winter) |[-/(,] ?)\Z"
)


class Stated:
    def __init__(self, ledger: Ledger, today: date) -> None:
        self.claims, self._today = Claims(ledger, (), private=False), today
        self._ends = [*(end for span in ledger.spans for end in span), today]
        names = {name for table in ledger.tables for name in (table.name, *table.data.column_names)}
        mixed = [
            name for name in names if re.search(r"\d", name) and re.search(r"[^\W\d_]{3}", name)
        ]
        spelled = ["[ _]+".join(map(re.escape, re.split("[ _]+", name))) for name in mixed]
        either = "|".join(sorted(spelled, key=len, reverse=True)) or "(?!)"
        self._names = re.compile(rf"(?i)(?<!\w)(?:{either})(?!\w|[.,]\d|%)")

    def of(self, text: str, is_cited: bool = True) -> tuple[list[Figure], list[Figure]]:
        """All its figures and labels, and those of them that need support."""
        text = self._names.sub("", ADDRESS.sub("", in_ascii_digits(text)))  # their digits are names
        figures = self.claims.figures(text)
        stated = (figure for figure in figures if self._is_stated(figure, text, is_cited))
        return figures, [replace(figure, incidental=False) for figure in stated]

    def _is_stated(self, figure: Figure, text: str, is_cited: bool) -> bool:
        before = text[max(0, figure.start - 30) : figure.start]
        if figure.kind in ("month", "weekday"):
            return False
        if figure.is_year:
            is_count = _COUNTED.match(text, figure.end) and not _DATING.search(before)
            is_price = before.endswith(("$", "€", "£", "¥"))
            return bool(is_count or is_price) or not self._is_period((int(figure.text), None, None))
        if figure.kind != "number":
            return not (figure.incidental or any(map(self._is_period, figure.days)))
        if not figure.text.isdecimal():
            return not figure.incidental
        if int(figure.text) <= MAX_PASSING and (figure.incidental or _PART.search(before)):
            return False
        is_proposed = not is_cited and _PROPOSED.match(text, figure.start)
        return not (is_proposed or _CONVENTION.match(text, figure.start))

    def _is_period(self, named: Day) -> bool:
        """The data's first or last day, or a month or year since it began, is no result."""
        year, month, day = named
        if day or not year:
            return any(
                (month, day) == (e.month, e.day) and year in (None, e.year) for e in self._ends
            )
        first = min(self._ends)
        return (first.year, first.month) <= (year, month or 12) and year <= self._today.year + 2


def in_ascii_digits(text: str) -> str:
    return re.sub(r"[^\D0-9]", lambda digit: str(unicodedata.decimal(digit[0])), text)
