"""Finds the questions that the tables cannot answer. A small model would never say so itself."""

import re
from collections.abc import Sequence
from datetime import date

from sqlglot import exp

from codeact.agent.guidance.mentions import are_alike
from codeact.agent.guidance.question import Question
from codeact.core.table.record import Table
from codeact.core.text import closest, nearest, quoted, words

_OPEN_ENDED = {"before", "after", "since", "until", "till", "from", "between", "by", "prior", "up"}
_OF_DATES = {"year", "month", "day", "date", "time", "name", "rowid"}


def names_in(tables: Sequence[Table]) -> list[str]:
    return [name for table in tables for name in table.data.column_names]


def missing_column(tree: exp.Query, asked: Question, tables: Sequence[Table]) -> str | None:
    """Return the refusal if the query names a column after the question, and none is like it."""
    names = names_in(tables)
    known = {*map(str.lower, names), *(alias.alias.lower() for alias in tree.find_all(exp.Alias))}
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
    """Return the refusal if the question is about years for which its date column has no rows."""
    years = [int(word) for word in asked.words if re.fullmatch(r"(19|20)\d\d", word)]
    if not years or _OPEN_ENDED & {*asked.words}:
        return None
    for test in tree.find_all(exp.Predicate):
        used = {column.name.lower() for column in test.find_all(exp.Column)}
        if not any(str(year) in one.name for one in test.find_all(exp.Literal) for year in years):
            continue
        for table in tables:
            for name in (name for name in table.data.column_names if name.lower() in used):
                ends = table.facts(name).ends
                if ends and isinstance(ends[0], date):
                    first, last = ends
                    if not any(first.year <= year <= last.year for year in years):
                        span = f"from {first:%Y-%m-%d} to {last:%Y-%m-%d}"
                        return f"{quoted(name)} runs {span}, so there is nothing for {years[0]}."
    return None
