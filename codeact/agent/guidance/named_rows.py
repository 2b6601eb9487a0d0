"""Works out which rows a question is about, from the values that it names.

A small model takes any named value for a filter, also where the question is about other rows.
"""

from dataclasses import dataclass

import pyarrow.compute as pc

from codeact.agent.guidance.mentions import FILLERS, Mention, are_alike, plain_words
from codeact.agent.guidance.question import Question
from codeact.agent.guidance.trees import sql_name, sql_text
from codeact.core.table.facts import TEXT

_NEXT_TO = (
    r"(?:is|was|comes|came|listed|immediately|right|directly|just|(?:next|previous)(?: \w+){0,3})"
    r" (after|below|before|above)"
)
_OF_SEVERAL = r"^(?:which|what) (?!was|comes|does|has)\w+[^s]s"
"""A plural after "which" asks for all the rows on one side, and not for the next."""


@dataclass(frozen=True)
class Related:
    """The rows that a question reaches by way of a named one: its neighbour, or those like it."""

    start: Mention
    condition: str


@dataclass(frozen=True)
class Choice:
    """The start of the query for "which has more, A or B?"."""

    start: str
    grouping: str
    """The clauses that it needs if an option has several rows, or else nothing."""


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
    for mention in _single_values(asked) if asked.kind in ("name", None) else ():
        column, value = sql_name(mention.column), sql_text(mention.values[0])
        named = rf"(?:the |\w\w )?{mention.words}(?! s\b)"
        found = asked.says(rf"{_NEXT_TO} {named}")
        if found and _rows_with(mention) == 1 and not asked.says(_OF_SEVERAL) and _is_sorted(asked):
            step = "+" if found[1] in ("after", "below") else "-"
            row = f"SELECT MIN(rowid) {step} 1 FROM df WHERE {column} = {value}"
            return Related(mention, f"rowid = ({row})")
        found = asked.says(rf"same ((?:(?!and )\w+ ){{1,7}})as {named}")
        if found and asked.kind and (shared := _column_named(found[1].split(), mention)):
            its = f"SELECT {shared} FROM df WHERE {column} = {value}"
            return Related(mention, f"{shared} IN ({its}) AND {column} <> {value}")
    return None


def choice(asked: Question) -> Choice | None:
    named = _single_values(asked) if asked.kind == "choice" else []
    for last in (one for one in named if asked.says(rf"or (?:\w+ ){{0,2}}{one.words}")):
        offered = [one for one in named if one.column == last.column]
        if len(offered) > 1:
            column = sql_name(last.column)
            values = ", ".join(sorted(sql_text(one.values[0]) for one in offered))
            grouping = f"GROUP BY {column} and ORDER BY a SUM, an AVG or COUNT(*)"
            start = f"SELECT {column} FROM df WHERE {column} IN ({values})"
            return Choice(start, grouping if max(map(_rows_with, offered)) > 1 else "")
    return None


def _single_values(asked: Question) -> list[Mention]:
    return [one for one in asked.mentions if one.table is asked.table and len(one.values) == 1]


def _rows_with(mention: Mention) -> int:
    cells = mention.table.data[mention.column].cast(TEXT)
    return int(pc.sum(pc.equal(cells, mention.values[0])).as_py())


def _is_sorted(asked: Question) -> bool:
    """Whether the order of the rows is the one that is meant, as no dates run against it."""
    data = asked.table.data
    dates = [data[name].drop_null() for name in asked.dates if name in data.column_names]
    is_rising = (not pc.any(pc.less(one[1:], one[:-1])).as_py() for one in dates)
    return not dates or any(is_rising) or bool(asked.says("listed|above|below"))


def _column_named(said: list[str], mention: Mention) -> str | None:
    """Return the one column whose name some words fit best, taking the earliest of the words."""

    def fit(name: str) -> tuple[int, int, int]:
        own = [word for word in plain_words(name) if word not in FILLERS - {"year", "time"}]
        places = [at for at, word in enumerate(said) if any(are_alike(word, one) for one in own)]
        return len(places), -min(places, default=0), -len(own)

    fits = {name: fit(name) for name in mention.table.data.column_names if name != mention.column}
    most = max(fits.values(), default=(0, 0, 0))
    best = [name for name in fits if fits[name] == most]
    return sql_name(best[0]) if most[0] and len(best) == 1 else None
