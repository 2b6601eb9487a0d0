"""Finds the questions that the tables cannot answer. A small model would never say so itself."""

import re
from collections.abc import Sequence
from datetime import date

from sqlglot import exp

from codeact.agent.guidance.mentions import are_alike
from codeact.agent.guidance.question import Question
from codeact.agent.guidance.trees import conditions_of, names_made
from codeact.core.table.record import Table
from codeact.core.text import closest, nearest, quoted, words

_OF_DATES = {"year", "month", "day", "date", "time", "name", "rowid"}


def names_in(tables: Sequence[Table]) -> list[str]:
    return [name for table in tables for name in table.data.column_names]


def missing_column(tree: exp.Query, asked: Question, tables: Sequence[Table]) -> str | None:
    """Return the refusal if the query names a column after the question, and none is like it."""
    names = names_in(tables)
    known = {*map(str.lower, names), *names_made(tree)}
    held = {word for name in names for word in words(name)} | _OF_DATES
    for column in tree.find_all(exp.Column):
        own = words(column.name)
        is_value = isinstance(column.parent, exp.Predicate) and column.parent.this is not column
        if is_value or not own or column.name.lower() in known or closest(column.name, names):
            continue
        is_asked = all(any(are_alike(word, other) for other in asked.words) for word in own)
        if is_asked and not any(are_alike(word, other) for word in own for other in held):
            return no_column(" ".join(own), names)
    return None


def no_column(wanted: str, names: list[str]) -> str:
    offered = nearest(wanted, names)
    return f"No column is named like {quoted(wanted)}. If one holds it, ask by its name: {offered}."


def missing_year(tree: exp.Query, asked: Question, tables: Sequence[Table]) -> str | None:
    """Return the refusal if the query keeps to the question's year, which has no row."""
    years = {word for word in asked.words if re.fullmatch(r"(19|20)\d\d", word)}
    if len(years) != 1 or asked.says("fiscal|financial|fy"):
        return None
    (year,) = years
    tests = [test for test in conditions_of(tree) if year in test.sql("duckdb")]
    is_closed = any(isinstance(test, exp.EQ | exp.Between) for test in tests) or any(
        isinstance(test, exp.GTE) and f"{int(year) + 1}-01-01" in tree.sql() for test in tests
    )
    used = {column.name.lower() for test in tests for column in test.find_all(exp.Column)}
    ranges = [
        (name, table.facts(name).ends)
        for table in tables
        for name in table.data.column_names
        if name.lower() in used
    ]
    if not is_closed or not all(ends and isinstance(ends[0], date) for _, ends in ranges):
        return None
    if not ranges or any(first.year <= int(year) <= last.year for _, (first, last) in ranges):
        return None
    name, (first, last) = ranges[0]
    return f"{quoted(name)} runs from {first:%Y-%m-%d} to {last:%Y-%m-%d}, so it has no {year}."
