"""Works out which rows a question is about, from the values that it names.

A small model takes any named value for a filter, also where the question is about other rows.
"""

import itertools
from dataclasses import dataclass

import pyarrow.compute as pc

from codeact.agent.guidance.mentions import FILLERS, Mention, are_alike, plain_words
from codeact.agent.guidance.question import Question
from codeact.agent.guidance.trees import sql_name, sql_text
from codeact.core.table.facts import TEXT

_OF_A_RANGE = (
    r"\w+est|most|total|average|sum|times|days?|rows|all|every\w*"
    r"|^(?:which|what) (?!was|comes|does|has)\w+[^s]s"
)
"""With these words, the value that follows "after" is the limit of a range of rows."""


@dataclass(frozen=True)
class Related:
    """The rows that a question reaches by way of a named one: its neighbour, or those like it."""

    start: Mention
    condition: str


def whole_of_share(asked: Question) -> Mention | None:
    """Return the value of which a share is wanted, as in "what percentage of poetry was late?"."""
    if asked.says(r"(?:among|out of|in) all|overall|total"):
        return None
    share = r"(?:percent\w*|share|proportion) of (?:the |all |our )?"
    share += r"(?:\w+ (?:from|in|at|for|to|out of) )?"
    for mention in _single_values(asked):
        # With nothing after its noun, the value is the part, and not the whole.
        if mention.is_whole and asked.says(rf"{share}{mention.words}(?: \w+){{2,}}"):
            return mention
    return None


def related(asked: Question) -> Related | None:
    if asked.kind in ("yes or no", "choice"):
        return None
    for mention in _single_values(asked):
        column, value = sql_name(mention.column), sql_text(mention.values[0])
        named = rf"(?:the |\w\w )?{mention.words}"
        if found := asked.says(rf"(after|following|below|before|previous to|above) {named}"):
            if asked.kind in ("number", "list") or asked.says(_OF_A_RANGE):
                return None
            step = "+" if found[1] in ("after", "following", "below") else "-"
            row = f"SELECT MIN(rowid) {step} 1 FROM df WHERE {column} = {value}"
            return Related(mention, f"rowid = ({row})")
        found = asked.says(rf"same ((?:\w+ ){{1,7}})as {named}")
        if found and (shared := _column_named(found[1].split(), mention)):
            its = f"SELECT {shared} FROM df WHERE {column} = {value}"
            return Related(mention, f"{shared} IN ({its}) AND {column} <> {value}")
    return None


def start_of_choice(asked: Question) -> tuple[str, str] | None:
    """Return the start of the query for "which has more, A or B?", and what it still lacks."""
    for one, other in itertools.permutations(_single_values(asked), 2):
        is_offered = asked.says(rf"{one.words} or (?:\w+ ){{0,2}}{other.words}")
        if asked.kind == "choice" and one.column == other.column and is_offered:
            column, values = sql_name(one.column), (one.values[0], other.values[0])
            cells = one.table.data[one.column].cast(TEXT)
            is_repeated = any(pc.sum(pc.equal(cells, value)).as_py() > 1 for value in values)
            grouping = f"GROUP BY {column}, " if is_repeated else ""
            both = f"{column} IN ({', '.join(map(sql_text, values))})"
            return f"SELECT {column} FROM df WHERE {both}", f"{grouping}ORDER BY and LIMIT 1"
    return None


def _single_values(asked: Question) -> list[Mention]:
    return [one for one in asked.mentions if one.table is asked.table and len(one.values) == 1]


def _column_named(said: list[str], mention: Mention) -> str | None:
    """Return the one column whose name some words fit best, taking the earliest of the words."""

    def fit(name: str) -> tuple[int, int, int]:
        own = [word for word in plain_words(name) if word not in FILLERS - {"year", "time"}]
        places = [at for at, word in enumerate(said) if any(are_alike(word, one) for one in own)]
        return len(places), -min(places, default=0), -len(own)

    names = [name for name in mention.table.data.column_names if name != mention.column]
    best = [name for name in names if fit(name) == max(map(fit, names)) and fit(name)[0]]
    return sql_name(best[0]) if len(best) == 1 else None
