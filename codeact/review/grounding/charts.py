"""Whether the values in a cell's charts come from the tables, and what they are evidence of."""

import ast
from dataclasses import dataclass

from codeact.core.charts import charts_of
from codeact.core.syntax import parse
from codeact.core.text import listed
from codeact.review.grounding.ledger import FACTORS, Entry, Ledger, as_figure
from codeact.review.grounding.lineage import MAX_CHOICE, Lineage, joined

SEE_THE_CHART = "See the chart."
"""The sandbox puts this in the place of a figure that `final_answer` is given."""


@dataclass(frozen=True)
class Drawing:
    lineage: Lineage
    problem: str | None = None
    is_copied: bool = False
    """Whether some values were typed, from an output or from the question."""


def judge_charts(ledger: Ledger, entry: Entry) -> Drawing | None:
    """None if the cell has no chart."""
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
            return Drawing(lineage, "The chart shows random numbers, and not the user's tables.")
        for figure in filter(None, map(as_figure, sorted(_typed(values)))):
            if found := ledger.holding(figure, exactly=False, before=cell):
                lineage |= Lineage(derived=True, places=found.lineage.places)
            if found or ledger.asked.holds(figure, exactly=True):
                is_copied = True
            elif not (values.derived and figure.is_year):
                invented.append(figure.text)
    if invented:
        numbers = listed([*dict.fromkeys(invented)])
        return Drawing(lineage, f"The chart shows typed numbers that no output holds: {numbers}.")
    if not (lineage.derived or is_copied):
        return Drawing(lineage, "The chart shows nothing from the user's tables.")
    return Drawing(lineage, None, is_copied)


def _typed(values: Lineage) -> set[float]:
    numbers = {n for n in values.typed if not isinstance(n, str)} | (values.worked - FACTORS)
    if values.derived:  # beside the data, these number its rows, or are the settings compared
        numbers = {n for n in numbers if n not in values.used and (n % 1 or n > MAX_CHOICE)}
        numbers |= {number for _, number in values.listed}
    return numbers - {0, 1}


def chart_evidence(entry: Entry) -> list[tuple[Lineage, str]]:
    """The ranges that the model is told of, where nothing but the data was drawn. Never a title or
    a name, and nothing that the cell spells out or takes from a typed variable."""
    if not (charts := charts_of(entry.result)):
        return []
    nodes = ast.walk(parse(entry.code) or ast.Pass())
    constants = (node.value for node in nodes if isinstance(node, ast.Constant))
    spelled = entry.trace.typed | {c for c in constants if isinstance(c, str | int | float)}
    pieces = []
    for panel in (panel for chart in charts for panel in chart.panels):
        for series in panel.series:
            drawn = [values for lines, values in entry.trace.drawn if series.line in lines]
            if drawn and all(v.derived and not (_typed(v) or v.amounts) for v in drawn):
                lineage = Lineage(derived=True, typed=spelled, places=joined(*drawn).places)
                ends = "\n".join([*panel.x.ends, *panel.y.ends])
                pieces.append((lineage, f"{series.extent} {series.values}\n{ends}"))
    return pieces
