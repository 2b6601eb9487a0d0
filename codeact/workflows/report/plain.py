"""Writes a report with no model: each finding, in sentences that only repeat its table."""

import math
import statistics
from collections.abc import Iterable, Iterator
from datetime import date

from codeact.core.events import Breakdown, Passage, Written
from codeact.core.text import counted, listed
from codeact.core.values import Value, to_columns, to_json, to_text
from codeact.core.values.formats import is_number
from codeact.records import Finding, ReportState
from codeact.render.document.wording import as_label, day_in_words, readable
from codeact.render.figures import for_people
from codeact.review.grounding.charts import SEE_THE_CHART
from codeact.workflows.report.breakdowns import DAYS, FIRST, GAP, LAST, LAST_MONTH, ROWS, SHARE
from codeact.workflows.report.drafts import literal
from codeact.workflows.report.stated import ADDRESS

MIN_COVERAGE = 0.85
"""A first or last period with less than this share of the usual days is not compared."""
FEW_ROWS = 5
MAX_TIED = 6
MAX_LINES = 30


def plain_report(state: ReportState, title: str) -> Written:
    overviews, highs, sections = list[Passage](), list[Passage](), list[Passage]()
    for finding in sorted(state.findings, key=lambda finding: finding.number):
        mark, value = f"[cell {finding.number}]", finding.found.end.value
        breakdown = finding.found.breakdown
        if breakdown and not breakdown.by:
            overviews.append(Passage("paragraph", _cited(_overview(value, breakdown), mark)))
            continue
        sections.append(Passage("heading", literal(finding.found.title)))
        if not breakdown:
            sections += _answer(finding, mark)
        elif sentences := [*_Summary(value, breakdown).sentences()]:
            highs.append(Passage("bullet", _cited(sentences[:1], mark)))
            sections.append(Passage("paragraph", _cited(sentences, mark)))
        if to_columns(value)[1] not in (1, 2):  # Two bars show no more than two numbers do.
            sections.append(Passage("chart", mark))
        sections.append(Passage("table", mark))
    summary = [Passage("heading", "Summary"), *overviews, *highs] if overviews else []
    return Written(title, (*summary, *sections, *_pages(state)), is_plain=True)


def _cited(sentences: Iterable[str], mark: str) -> str:
    return " ".join(f"{literal(sentence).removesuffix('.')} {mark}." for sentence in sentences)


def _overview(value: Value, breakdown: Breakdown) -> Iterator[str]:
    facts = dict(to_json(value))
    span = [facts.pop(name, None) for name in (FIRST, LAST, LAST_MONTH)][:2]
    days = [day_in_words(date.fromisoformat(day)) for day in span if day]
    dated = f", dated from {days[0]} to {days[-1]}" if days else ""
    yield f"The table “{breakdown.table}” has {counted(facts.pop(ROWS), 'row')}{dated}"
    gaps = {name: facts.pop(name) for name in [*facts] if name.startswith(GAP)}
    amounts = [
        f"the {name} is {_with_unit(breakdown.unit, *readable([n]))}" for name, n in facts.items()
    ]
    if amounts:
        yield f"Over all rows, {listed(amounts)}"
    if lacking := [counted(n, "row") + name.removeprefix(ROWS) for name, n in gaps.items()]:
        yield f"There are gaps: {listed(lacking)}"


def _with_unit(unit: str, amount: str) -> str:
    if unit in ("$", "£", "¥", "₹"):
        return f"-{unit}{amount[1:]}" if amount.startswith("-") else unit + amount
    return f"{amount}%" if unit == "%" else f"{amount} {unit}".strip()


class _Summary:
    """Puts one breakdown's table into sentences: its highest, its lowest, and its course."""

    def __init__(self, value: Value, breakdown: Breakdown) -> None:
        self._breakdown, (self._columns, count) = breakdown, to_columns(value)
        keys, values = [*self._columns.values()][:2] if count else ([], [])
        self._values: list[float] = values
        self._labels = [*map(as_label, keys)]
        self._shown = [_with_unit(breakdown.unit, text) for text in readable(self._values)]
        self._is_whole = count == len(keys)  # A very long table has only its first rows here.
        self._partial_periods = _partial_periods(self._columns.get(DAYS, []))
        known = (at for at, value in enumerate(self._values) if is_number(value))
        self._rows = [at for at in known if at not in self._partial_periods]

    def sentences(self) -> Iterator[str]:
        """Yield the sentences. The first one also stands alone in the report's summary."""
        breakdown, rows, shown, labels = self._breakdown, self._rows, self._shown, self._labels
        if not rows or (breakdown.part and not self._is_whole):
            return
        start = f"By {breakdown.grouping}, the {breakdown.what} is"
        if self._partial_periods:
            start = f"Of the complete {breakdown.part}s, the {breakdown.what} is"
        low, high = (self._tied(pick(self._values[at] for at in rows)) for pick in (min, max))
        if high == rows and self._is_whole:
            yield f"{start} {shown[rows[0]]} for {'each' if rows[1:] else labels[rows[0]]}"
        else:
            share = self._columns[SHARE][high[0]] if SHARE in self._columns else None
            highest = f"{start} highest for {self._said(high)}"
            yield f"{highest}, or {share}% of the whole" if share else highest
            if self._is_whole:
                yield f"It is lowest for {self._said(low)}"
        if breakdown.part in ("year", "month") and len(rows) > 2:
            first, last = rows[0], rows[-1]
            yield f"It was {shown[first]} in {labels[first]}, and {shown[last]} in {labels[last]}"
        for at in self._partial_periods:
            days = counted(self._columns[DAYS][at], "day")
            yield f"{labels[at]} has data for only {days}, and is left out of these comparisons"

    def _tied(self, value: float) -> list[int]:
        return [at for at in self._rows if math.isclose(self._values[at], value, rel_tol=1e-12)]

    def _said(self, tied: list[int]) -> str:
        labels, shown = [self._labels[at] for at in tied], self._shown[tied[0]]
        if len(tied) > MAX_TIED:
            return f"several, among them {labels[0]}, each at {shown}"
        if len(tied) > 1:
            return f"{listed(labels, MAX_TIED)}, each at {shown}"
        sizes = self._columns[ROWS] if self._breakdown.statistic == "average" else []
        if sizes and sizes[tied[0]] < FEW_ROWS <= max(sizes):
            return f"{labels[0]}, at {shown}, from only {counted(sizes[tied[0]], 'row')}"
        return f"{labels[0]}, at {shown}"


def _partial_periods(days: list[int]) -> list[int]:
    if not (inner := [*filter(None, days[1:-1])]):
        return []
    return [at for at in (0, len(days) - 1) if days[at] < MIN_COVERAGE * statistics.median(inner)]


def _answer(finding: Finding, mark: str) -> list[Passage]:
    """Return an analyst's checked answer as passages, without its table, which is set apart."""
    end = for_people(finding.found.end)
    text = end.text.removeprefix(to_text(end.value)) if to_columns(end.value)[1] else end.text
    lines = [line for line in text.splitlines() if line.strip() and line != SEE_THE_CHART]
    if len(lines) > MAX_LINES:
        lines[MAX_LINES:] = ["The rest is in the appendix"]
    if len(lines) > 2:
        return [Passage("bullet", f"{literal(line)} {mark}") for line in lines]
    return [Passage("paragraph", _cited([line], mark)) for line in lines]


def _pages(state: ReportState) -> Iterator[Passage]:
    if state.sources:
        yield Passage("heading", "What web pages say")
    for number, source in state.sources.items():
        page = (source.page.title, source.page.content.split("\n")[0])
        title, excerpt = (literal(ADDRESS.sub("…", text)) for text in page)  # Links are unchecked.
        yield Passage("paragraph", f"**{title}:** “{excerpt}” [source {number}]")
