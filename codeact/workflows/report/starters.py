"""Questions to begin with, worded from the breakdowns that a report would make of the tables."""

from collections.abc import Sequence
from dataclasses import replace

from codeact.core.events import Breakdown
from codeact.core.table.facts import column_type
from codeact.core.table.record import FIRST_ROWS, Table
from codeact.workflows.report.breakdowns import menus

MAX_STARTERS = 4
OVERVIEW = "What is in this data, and what could I ask?"


def starter_questions(tables: Sequence[Table]) -> list[str]:
    """Return a few questions that the main table can answer. Its first rows decide which."""
    if len(tables) < 2 or not all(table.catalog for table in tables):
        return _about_the_first(tables)
    # A database lists its tables by name, and the one with dated amounts is likeliest to matter.
    main = max(tables, key=lambda table: (_has_dated_amounts(table), table.rows))
    return [
        question if question == OVERVIEW else f"{question[:-1]}, in {main.name}{question[-1]}"
        for question in _about_the_first([main])
    ]


def _has_dated_amounts(table: Table) -> bool:
    types = {column_type(kind) for kind in table.data.schema.types}
    return {"date", "number"} <= types


def _about_the_first(tables: Sequence[Table]) -> list[str]:
    firsts = [
        replace(table, data=table.data.slice(0, FIRST_ROWS), engine=None, known={})
        for table in tables
    ]
    found = menus(firsts)
    if not found:
        return [OVERVIEW]
    overview, *breakdowns = found[0].breakdowns()
    if overview.measure and not any(map(str.isalpha, overview.measure)):  # It names a period.
        ranks = (f"Which {one.grouping} was highest in {one.measure}?" for one in breakdowns[:2])
        return [*ranks, OVERVIEW]
    questions = [_question(one, at) for at, one in enumerate(breakdowns[: MAX_STARTERS - 1])]
    if overview.statistic == "count":
        return [*questions, OVERVIEW]
    return [f"What is the {overview.what}?", *questions]


def _question(breakdown: Breakdown, place: int) -> str:
    if breakdown.part:
        return f"Chart the {breakdown.what} by {breakdown.grouping}."
    if place % 2:
        return f"Which {breakdown.grouping} has the highest {breakdown.what}?"
    return f"Show the {breakdown.what} by {breakdown.grouping}."
