"""Reads a rise or a fall off the periods that a sentence names."""

import itertools
import re
from collections.abc import Iterator

from codeact.review.grounding.sentences.clauses import EVERY, Clause
from codeact.review.grounding.sentences.facts import Fact
from codeact.review.grounding.sentences.names import TIME
from codeact.review.grounding.sentences.series import facts_at, grouped, series_of, total
from codeact.review.grounding.sentences.words import DOWN, UP, any_of, concepts

_BASE = re.compile(
    r"(?i)\b(?:from|between|on|over|vs\.?|versus|against|compared \w+"
    r"|entre|zwischen|von|de) (?:the )?$"
)
_OVER_TIME = any_of(
    r"over\s(?:the|time) trend\w* steadily overall since across\sthe year\son\syear"
)
MAX_FLAT = 0.15
"""Nobody calls a change of more than this share flat."""
FACTORS = {"doubled": 2, "tripled": 3, "halved": 0.5}
_SIGNED = concepts("change")
_FALLS = concepts("drop decrease decline reduction")
_PRONOUN = any_of("it its they their")
_YEARLY = re.compile(r"(?i)year[- ](?:on|over|earlier|before|ago)|(?:last|previous|prior) year|yoy")


def is_signed(fact: Fact) -> bool:
    """Whether a fact's sign tells its direction. A plain difference may be taken either way."""
    measure = fact.measure
    name = measure.name.replace("_", " ")
    if "diff" in measure.words and measure.is_later_minus_earlier:
        return True
    is_of_falls = DOWN.search(name) or measure.topic & _FALLS
    if is_of_falls or ("diff" in measure.words and ".diff(" not in measure.output.code):
        return False
    if fact.value < 0 or fact.text.startswith("+"):
        return True
    is_named = measure.topic & _SIGNED or UP.search(name) or "pct_change" in measure.output.code
    return bool(is_named or measure.is_change) and "abs(" not in measure.output.code


def moves(clause: Clause, old: float, new: float, sign: int) -> bool:
    factor = FACTORS.get(clause.cue[0].lower())
    if not sign:
        return abs(new - old) <= MAX_FLAT * abs(old)
    if not factor or old <= 0 or new <= 0:
        return (new - old) * sign > 0
    reached = (new / old / factor) ** sign
    if re.search(r"(?i)more than $", clause.sentence.text[: clause.cue.start()]):
        return reached > 1
    return 0.8 < reached < 1.3


def trends(clause: Clause, sign: int) -> Iterator[tuple[bool, list[Fact]]]:
    """Yield each way to read a rise or a fall from the rows that the clause names."""
    named = [keys for _, keys in clause.periods]
    others = [dimension for dimension in clause.dimensions if dimension not in TIME]
    is_every = bool(EVERY.search(clause.plain))
    if (
        not others
        and _PRONOUN.search(clause.text)
        and any(m.dimensions.keys() - {*TIME} for m in clause.sentence.measures)
    ):
        return  # "It fell" may be about any row.
    found = False
    for facts in series_of(clause, TIME) if _shows_levels(clause) else ():
        spare = {d for fact in facts for d in fact.keys} - {*TIME}
        is_each = is_every and any(len({f.keys.get(d) for f in facts}) > 1 for d in spare)
        rows = grouped(facts, spare if is_each else others).values()
        for steps in zip(
            *(_steps(clause, row, is_every and not is_each) for row in rows), strict=False
        ):
            pairs = [pair for step in steps for pair in step]
            wrong = [(a, b) for a, b in pairs if not moves(clause, total(a), total(b), sign)]
            old, new = (wrong or pairs)[0]
            found = True
            yield not wrong, [old[0], new[0], *old[1:2], *new[1:2]]
    if found or not sign or clause.cue[0].lower() in FACTORS:
        return
    every = [d for m in clause.sentence.measures for d in m.dimensions] if is_every else []
    for facts in series_of(clause, [*TIME, *others, *every], wants_changes=True):
        for dimension in others:
            keys = {mention.key for mention in clause.named(dimension)}
            facts = [fact for fact in facts if fact.keys.get(dimension) in keys]
        if any(fact.period for fact in facts) and not is_every:
            facts = facts_at(facts, named[-1]) if len(named) == 1 or _are_adjacent(clause) else []
        if facts and all(map(is_signed, facts)):
            wrong_ones = [fact for fact in facts if fact.value * sign < 0]
            if is_every or len(wrong_ones) in (0, len(facts)):
                yield not wrong_ones, wrong_ones or facts


def _are_adjacent(clause: Clause) -> bool:
    months = [keys.get("month") for _, keys in clause.periods]
    return len(months) == 2 and isinstance(months[0], int) and months[1] == months[0] % 12 + 1


def _shows_levels(clause: Clause) -> bool:
    """Whether no differenced or running series could be taken for the plain one."""
    for output in clause.sentence.outputs:
        is_told_apart = any(measure.is_change for measure in output.measures)
        is_named = any(re.search(r"cum|running|rolling", m.name) for m in output.measures)
        if re.search(r"cumsum|rolling", output.code) and not is_named:
            return False
        if re.search(r"pct_change|\.diff\(", output.code) and not is_told_apart:
            return False
    return True


Step = tuple[list[Fact], list[Fact]]


def _steps(clause: Clause, facts: list[Fact], is_steady: bool) -> Iterator[list[Step]]:
    """Yield each reading of which periods are compared. All the steps of a reading must hold."""
    by_period = grouped((fact for fact in facts if fact.period), TIME)
    line = [by_period[key] for key in sorted(by_period, key=lambda key: [k or 0 for k in key])]
    # Months with no year may run over a new year, if they are printed in the calendar's order.
    months = [some[0].keys.get("month") for some in by_period.values()]
    if all(isinstance(a, int) and b == a % 12 + 1 for a, b in itertools.pairwise(months)):
        line = [*by_period.values()]
    places = [
        [at for at, some in enumerate(line) if facts_at(some, keys)] for _, keys in clause.periods
    ]
    if len(line) < 2 or not all(places):
        return
    if len(places) == 1 and len(places[0]) == len(line):
        places = []
    if any(len(some) > 1 for some in places):
        return
    named = [some[0] for some in places]
    if not named:
        if is_steady:
            yield list(itertools.pairwise(line))
        elif len(line) == 2 or _OVER_TIME.search(clause.text):
            half = len(line) // 2
            yield [(line[0], line[-1])]
            yield [([*itertools.chain(*line[:half])], [*itertools.chain(*line[-half:])])]
        return
    first = clause.periods[0][0]
    lead = clause.sentence.text[: first.start].lower()
    is_list = len(clause.sentence.listed_with(first)) > 1 and not lead.endswith(
        ("between ", "entre ")
    )
    if len(named) == 2 and not is_list:
        low, high = sorted(named)
        if not any(_BASE.search(clause.sentence.text, 0, m.start) for m, _ in clause.periods):
            return
        yield (
            list(itertools.pairwise(line[low : high + 1]))
            if is_steady and low < high
            else [(line[low], line[high])]
        )
    elif lead.endswith(("since ", "after ", "from ", "on ", "with ", "to ", "by ", "through ")):
        (at, *_) = named
        if lead.endswith(("to ", "by ", "through ")) and at:
            yield from ([(line[other], line[at])] for other in (0, at - 1))
        elif at + 1 < len(line):
            yield from ([(line[at], line[other])] for other in (at + 1, -1))
    elif all(named) and (is_list or len(named) == 1):
        if len(line[0][0].period) > ("year" in line[0][0].keys) and _YEARLY.search(clause.text):
            return  # The same month of last year is not the period before.
        yield [(line[at - 1], line[at]) for at in named]
