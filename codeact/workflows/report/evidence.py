"""Looks a figure up in one piece of a report's evidence: a finding or a web page."""

import functools
import re
from collections.abc import Sequence
from dataclasses import replace

from codeact.core.events import Page
from codeact.core.settings.endpoints import host_of
from codeact.records import Finding
from codeact.review.grounding import Text
from codeact.review.grounding.claims import Claims
from codeact.review.grounding.figures import Figure, find_figures
from codeact.workflows.report.stated import in_ascii_digits

Mark = tuple[str, int]
"""A citation, such as ("cell", 3)."""

_KEYS = ("label", "date", "month", "weekday", "time")
_ROW = re.compile(r"\S {2,}\S|\A.{1,60}: \S+\Z")
_PERCENT = re.compile(r"(?i)%|per ?cent|pct|\d ?pp\b")
_PERCENTAGES = re.compile(
    r"(?i)\d[\d.,]{0,20}(?:\s?(?:[-–]|to|and)\s?\d[\d.,]{0,20})?\s?(?:%|per ?cent|prozent)"
)
_HUNDREDTHS = re.compile(r"(?i)%|per ?cent|pct|\b100\b")
_RATES = re.compile(r"(?i)rate|share|margin|growth|ratio|yield|discount")
_SCALES = {
    100_000_000: re.compile(r"(?i)billion|\bbn\b|mrd|[(\[_$€£]b\b"),
    100_000: re.compile(r"(?i)million|\b(?:mio|mn)\b|[(\[_$€£]m\b|lakh|crore"),
    100: re.compile(r"(?i)thousand|(?<![\d,.])000s?\b|tsd|[(\[_$€£]k\b"),
    0: re.compile(r"(?i)cents|¢"),
}
"""The words by which a text says that its numbers are in a scale of at least this size."""


class SourceEvidence:
    def __init__(self, number: int, page: Page) -> None:
        self._mark = ("source", number)
        self._text = Text(in_ascii_digits(f"{page.title}\n{page.content}"))
        self._percentages = Text("; ".join(_PERCENTAGES.findall(self._text.text)))
        self.words = f"{self._text.text} {host_of(page.url)}"

    def place_of(self, figure: Figure, exactly: bool) -> Mark | None:
        if _PERCENT.search(figure.text):
            return self._mark if _holds(self._percentages, figure, exactly) else None
        return self._mark if _holds(self._text, _in_scale(figure, self.words), exactly) else None


class FindingEvidence:
    """The outputs behind one finding. To cite one of its cells is to cite them all."""

    def __init__(self, finding: Finding, claims: Claims, meanings: str) -> None:
        self._claims, found = claims, finding.found
        self._cells = {cell: Text(found.evidence[cell]) for cell in sorted(found.evidence)[::-1]}
        self.constants = Text(found.constants)
        self.words = "\n".join(found.evidence.values())
        work = (text for cell in finding.cells for text in (cell.code, cell.output))
        self.work = "\n".join([*work, found.end.text])
        """The code and all its output. It proves no figure, but tells their kind and scale."""
        self._hints = f"{self.work}\n{meanings}"

    def place_of(self, figure: Figure, exactly: bool) -> Mark | None:
        figure = self._as_meant(figure)
        holding = (cell for cell, text in self._cells.items() if _holds(text, figure, exactly))
        return next((("cell", cell) for cell in holding), None)

    def other_row(self, figure: Figure, beside: Sequence[Figure]) -> str | None:
        """Return the row that a figure really stands in, if the sentence names only others."""
        if not figure.is_amount:
            return None
        figure = self._as_meant(figure)
        named = [any(_names(f, key) for key in keys for f in beside) for keys, _ in self._rows]
        holding = [at for at, (_, row) in enumerate(self._rows) if _holds(row, figure, False)]
        fits = any(named[at] or not self._rows[at][0] for at in holding)
        if fits or not holding or not any(named):
            return None
        return " ".join(key.text for key in self._rows[holding[0]][0])

    def _as_meant(self, figure: Figure) -> Figure:
        """Let 24% stand for 24, or 3 million for 3, only if the work speaks of that scale."""
        if figure.kind != "number" or not _PERCENT.search(figure.text):
            return _in_scale(figure, self._hints)
        is_rate = figure.readings and figure.readings[-1].value >= 1 and _RATES.search(self._hints)
        return figure if is_rate or _HUNDREDTHS.search(self._hints) else _only_scaled(figure)

    @functools.cached_property
    def _rows(self) -> list[tuple[list[Figure], Text]]:
        """Each line of the evidence, with its labels and dates if it is a table's row."""
        keys = [figure for figure in self._claims.figures(self.words) if figure.kind in _KEYS]
        has_hours, rows = "hour" in self.work.lower(), []
        for line in re.finditer(".+", self.words):
            own = [key for key in keys if line.start() <= key.start < line.end()]
            if has_hours and not own and (hour := re.match(r"\s*(\d\d?)(?::|\s)\s", line[0])):
                own = find_figures(f"{hour[1]}:00")
            rows.append((own if _ROW.search(line[0]) else [], Text(line[0])))
        return rows


def _holds(text: Text, figure: Figure, exactly: bool) -> bool:
    """Whether the text has the figure."""
    # A table has many small numbers, so 30 stands for 29 only with a word such as "about".
    is_small = any(reading.value < 1000 for reading in figure.readings[:1])
    return text.holds(figure, exactly or (is_small and not figure.hedge))


def _in_scale(figure: Figure, hints: str) -> Figure:
    if not figure.readings or not figure.readings[0].value:
        return figure
    scaled, bare = figure.readings[0], figure.readings[len(figure.readings) // 2]
    has_scale = re.search(r"(?i)[a-z¢]$", figure.text) and scaled != bare
    if not has_scale or scaled.foreign != bare.foreign:
        return figure
    words = next(words for least, words in _SCALES.items() if scaled.value / bare.value >= least)
    return figure if words.search(hints) else _only_scaled(figure)


def _only_scaled(figure: Figure) -> Figure:
    """Drop the readings that ignore the figure's scale, which are the second half."""
    return replace(figure, readings=figure.readings[: len(figure.readings) // 2], parts=())


def _names(figure: Figure, key: Figure) -> bool:
    if "label" in (figure.kind, key.kind):
        return figure.text.casefold() == key.text.casefold()
    is_alike = (figure.kind == "weekday") == (key.kind == "weekday")
    return figure.kind in _KEYS and is_alike and Text(key.text).holds(figure)
