"""Checks that a cell's charts show values from the tables, and turns them into evidence."""

import ast
from dataclasses import dataclass

from codeact.core.charts import charts_of
from codeact.core.syntax import parse_cell
from codeact.core.text import listed
from codeact.review.grounding.ledger import FACTORS, Entry, Ledger, as_figure
from codeact.review.grounding.lineage import MAX_CHOICE, Lineage, joined

SEE_THE_CHART = "See the chart."
"""The sandbox puts this in the place of a figure that `final_answer` is given."""


@dataclass(frozen=True)
class ChartVerdict:
    lineage: Lineage
    problem: str | None = None
    is_copied: bool = False
    """Whether some values were typed, from an output or from the question."""


def judge_charts(ledger: Ledger, entry: Entry) -> ChartVerdict | None:
    """Return the verdict on a cell's charts, or None if it drew none."""
    if not (charts := charts_of(entry.result)):
        return None
    drawn = [(entry, values) for _, values in entry.trace.drawn]
    if any(series.line == 0 for chart in charts for series in chart.series):
        earlier = [other for other in ledger.entries[: entry.position] if other.trace.drawn]
        drawn += [(other, values) for other in earlier[-1:] for _, values in other.trace.drawn]
    # What an unknown function draws counts as data, if the cell has read any.
    lineage = joined(*(values for _, values in drawn)) if drawn else entry.trace.read
    invented, is_copied = [], False
    for cell, values in drawn:
        if values.random:
            return ChartVerdict(
                lineage, "The chart shows random numbers, and not the user's tables."
            )
        for figure in filter(None, map(as_figure, sorted(_typed_numbers(values)))):
            if found := ledger.holding(figure, exactly=False, before=cell):
                lineage |= Lineage(derived=True, places=found.lineage.places)
            if found or ledger.asked.holds(figure, exactly=True):
                is_copied = True
            elif not (values.derived and figure.is_year):
                invented.append(figure.text)
    if invented:
        numbers = listed([*dict.fromkeys(invented)])
        return ChartVerdict(
            lineage, f"The chart shows typed numbers that no output holds: {numbers}."
        )
    if not (lineage.derived or is_copied):
        return ChartVerdict(lineage, "The chart shows nothing from the user's tables.")
    return ChartVerdict(lineage, None, is_copied)


def _typed_numbers(values: Lineage) -> set[float]:
    numbers = {n for n in values.typed if not isinstance(n, str)} | (values.worked - FACTORS)
    if values.derived:  # Beside the data, small numbers are row numbers or settings.
        numbers = {n for n in numbers if n not in values.used and (n % 1 or n > MAX_CHOICE)}
        numbers |= {number for _, number in values.listed}
    return numbers - {0, 1}


def chart_evidence(entry: Entry) -> list[tuple[Lineage, str]]:
    """Return the value ranges of the series that show only data, as the model is told them.

    Titles, names and anything that the cell typed are no evidence.
    """
    if not (charts := charts_of(entry.result)):
        return []
    nodes = ast.walk(parse_cell(entry.code) or ast.Pass())
    constants = (node.value for node in nodes if isinstance(node, ast.Constant))
    spelled = entry.trace.typed | {c for c in constants if isinstance(c, str | int | float)}
    pieces = []
    for panel in (panel for chart in charts for panel in chart.panels):
        for series in panel.series:
            drawn = [values for lines, values in entry.trace.drawn if series.line in lines]
            if drawn and all(v.derived and not (_typed_numbers(v) or v.amounts) for v in drawn):
                lineage = Lineage(derived=True, typed=spelled, places=joined(*drawn).places)
                ends = "\n".join([*panel.x.ends, *panel.y.ends])
                pieces.append((lineage, f"{series.extent} {series.values}\n{ends}"))
    return pieces
