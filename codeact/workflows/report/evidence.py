"""Looks a figure up in one piece of a report's evidence: a finding or a web page."""

import functools
import re
from dataclasses import replace

from codeact.core.events import Page
from codeact.core.settings.endpoints import host_of
from codeact.core.values import to_text
from codeact.records import Finding
from codeact.review.grounding import Text
from codeact.review.grounding.figures import Figure
from codeact.review.grounding.sentences.facts import Output
from codeact.review.grounding.sentences.names import Vocabulary
from codeact.review.grounding.sentences.units import says_scale
from codeact.workflows.report.stated import in_ascii_digits

Mark = tuple[str, int]
"""A citation, such as ("cell", 3)."""

_PERCENT = re.compile(r"(?i)%|per ?cent|pct|\d ?pp\b")
_PERCENTAGES = re.compile(
    r"(?i)\d[\d.,]{0,20}(?:\s?(?:[-–]|to|and)\s?\d[\d.,]{0,20})?\s?(?:%|per ?cent|prozent)"
)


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

    def __init__(self, finding: Finding, vocabulary: Vocabulary) -> None:
        self._finding, self._vocabulary, found = finding, vocabulary, finding.found
        self._cells = {cell: Text(found.evidence[cell]) for cell in sorted(found.evidence)[::-1]}
        self.constants = Text(found.constants)
        self.words = "\n".join(found.evidence.values())
        work = (text for cell in finding.cells for text in (cell.code, cell.output))
        self.work = "\n".join([*work, found.end.text])
        """The code and all its output. It proves no figure, but tells what was studied."""

    @functools.cached_property
    def outputs(self) -> list[Output]:
        """What its cells printed and returned, with each number's labels."""
        found, cells = self._finding.found, self._finding.cells
        code = "\n".join(cell.code for cell in cells)
        texts = [cell.output for cell in cells if cell.number in found.evidence]
        if found.end.basis == "computed":
            texts.append(to_text(found.end.value))
        return [Output(text, code, self._vocabulary) for text in texts if text]

    def place_of(self, figure: Figure, exactly: bool) -> Mark | None:
        holding = (cell for cell, text in self._cells.items() if _holds(text, figure, exactly))
        return next((("cell", cell) for cell in holding), None)


def _holds(text: Text, figure: Figure, exactly: bool) -> bool:
    """Whether the text has the figure."""
    # A table has many small numbers, so 30 stands for 29 only with a word such as "about".
    is_small = any(reading.value < 1000 for reading in figure.readings[:1])
    return text.holds(figure, exactly or (is_small and not figure.hedge))


def _in_scale(figure: Figure, page: str) -> Figure:
    """Let "3 million" stand for 3 only if the page speaks of that scale."""
    scale = figure.scale
    if scale == 1 or says_scale(page, scale):
        return figure
    return replace(figure, readings=figure.readings[: len(figure.readings) // 2], parts=())
