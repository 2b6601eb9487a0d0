"""Moves the dates of phrases such as "last month" on to newer data."""

import re
from dataclasses import replace

from codeact.core.events import Loaded
from codeact.core.relative_dates import Period, all_periods, find_periods
from codeact.records import Question


def with_moved_dates(
    question: Question, before: Loaded, now: Loaded
) -> tuple[Question, list[Period]]:
    """The question with the dates of phrases such as "last month" moved on to the new data, and
    their periods. Only a filter in the form that codeact gave the model is recognised."""
    asked, fiscal = question.words, question.definitions.fiscal_year
    new = {(p.phrase, p.table, p.column): p for p in all_periods(asked, now.tables, fiscal)}
    spans: dict[tuple[str, str], Period] = {}
    for old in all_periods(asked, before.tables, fiscal):
        if later := new.get((old.phrase, old.table, old.column)):
            spans.setdefault((str(old.first), str(old.last)), later)
    used: list[Period] = []
    moved: set[str] = set()

    def move(found: re.Match[str]) -> str:
        if period := spans.get((found[2], found[4])):
            moved.update((found[2], found[4]))
            used.append(period)
            return f"{found[1]}{period.first}{found[3]}{period.last}"
        return found[0]

    opening = r"""(?:\.between\(\s*|op='between', value=\[)["']"""
    span = rf"""({opening})([\d-]{{10}})(["'],\s*["'])([\d-]{{10}})(?=["']\s*[])])"""
    in_sql = r"(?i)((?:AS DATE|\bdate\([^()]*)\) BETWEEN ')([\d-]{10})(' AND ')([\d-]{10})(?=')"
    steps = [
        replace(s, code=re.sub(in_sql, move, re.sub(span, move, s.code))) for s in question.steps
    ]
    fixed = tuple(text for text in question.finished.fixed if text not in moved)
    question = replace(question, steps=steps, finished=replace(question.finished, fixed=fixed))
    return question, [*used, *find_periods(asked, now.tables, fiscal)]
