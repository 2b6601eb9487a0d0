"""Finds what a query takes for granted: a column for another word, or a filter of its own."""

import re
from collections.abc import Sequence

from sqlglot import exp

from codeact.agent.guidance.guide import ColumnGuess, FilterGuess
from codeact.agent.guidance.mentions import FILLERS, STEM, plain_words
from codeact.agent.guidance.question import Question
from codeact.agent.guidance.refusals import names_in, no_column
from codeact.agent.guidance.trees import conditions_of
from codeact.core.table.record import Table
from codeact.core.text import words

_MEASURED = "average|mean|median|avg|total|highest|lowest|maximum|minimum|how much"


def of_column(tree: exp.Query, asked: Question, tables: Sequence[Table]) -> ColumnGuess | None:
    """Return the column that a query measures, if the question has another word for it."""
    found = asked.says(rf"(?:{_MEASURED}) (?!{_MEASURED}\b)([^\W\d]{{3,}})( [^\W\d]+)?")
    if not found or found[1] in FILLERS:
        return None
    names = names_in(tables)
    noun = [word for word in (found[1], (found[2] or "").strip()) if word and word not in FILLERS]
    held = [word for name in names for word in words(name)]
    held += (word for mention in asked.mentions for word in mention.words.split())
    if any(_overlap(word, other) for word in noun for other in held):
        return None
    for call in tree.find_all(exp.Sum, exp.Avg, exp.Median, exp.Min, exp.Max):
        name = next((n for n in names if n.lower() == call.this.name.lower()), None)
        if name and not any(_overlap(word, own) for word in asked.words for own in words(name)):
            return ColumnGuess(" ".join(noun), name, no_column(" ".join(noun), names))
    return None


def of_filter(tree: exp.Query, asked: Question, background: str) -> FilterGuess | None:
    """Return a filter on a label, if the user has named neither the label nor its column.

    `background` holds the user's earlier questions and definitions.
    """
    tests = [] if asked.is_follow_up else conditions_of(tree)
    said = [*asked.words, *plain_words(background)]
    for test in tests:
        match test:
            case exp.EQ(
                this=exp.Column() as column, expression=exp.Literal(is_string=True) as value
            ):
                own = [*words(column.name), *plain_words(value.name)]
                is_label = re.search(r"[^\W\d]", value.name)
                is_said = any(
                    a == b or _overlap(a, b) for a in own if a not in FILLERS for b in said
                )
                if (
                    is_label
                    and not is_said
                    and column.name not in (m.column for m in asked.mentions)
                ):
                    rest = tree.copy()
                    rest.set("where", None)
                    rest = rest.where(*(other for other in tests if other is not test))
                    return FilterGuess(column.name, value.name, rest.sql("duckdb"))
    return None


def _overlap(first: str, second: str) -> bool:
    """Whether one word starts as the other does, as an abbreviation would."""
    short, long = sorted((first, second), key=len)
    return len(short) > 2 and short not in FILLERS and long.startswith(short[:STEM])
