"""Picks the numbers that a clause is about: the measure by word, and the rows by name."""

import re
from collections.abc import Iterable

from codeact.review.grounding.sentences.clauses import OWN_SUBJECT, Clause, Keys, nouns_of
from codeact.review.grounding.sentences.facts import Fact, Measure
from codeact.review.grounding.sentences.names import COLUMNS, NO, TIME, YES, Key, Mention
from codeact.review.grounding.sentences.quantities import units_in
from codeact.review.grounding.sentences.words import (
    COUNT,
    COUNTED,
    MEAN,
    RATES,
    SHARE,
    STATISTICS,
    TOTAL,
    concepts,
)

_KINDS = {
    re.compile(r"(?i)long|short"): ("time", "length"),
    re.compile(r"(?i)(?:more )?(?:fast|quick|slow)"): ("time",),
    re.compile(r"(?i)heav|light"): ("mass",),
}
"""The kinds of unit that some words compare. "The shortest rides" is not about their number."""
_QUANTITY_OF = re.compile(
    r"(?:the most|more|fewe(?:r|st)|\w+ as many) ([a-z]+s)\b(?! per\b| (?:an?|each) )"
)
_PRICE = concepts("price")
_PER_HEAD = concepts("rate ratio per margin share mean median relative likely")
_SPREADS = concepts("std min max var quartile p")


def series_of(
    clause: Clause, along: Iterable[str], wants_changes: bool = False
) -> list[list[Fact]]:
    """Return the facts of each measure that the clause may mean, in the rows that it names.

    `along` are the dimensions in which it compares rows, and so these narrow nothing down.
    """
    along = set(along)
    measures = clause.sentence.measures
    words = clause.words if any(clause.words & m.topic for m in measures) else _shared_words(clause)
    # In "twice as many visits on half the spend", the noun after the cue says what is compared.
    counted = _counted(clause)
    if any(counted & measure.words for measure in measures):
        words = counted | words & STATISTICS
    kinds = [kind for way, some in _KINDS.items() if way.match(clause.cue[0]) for kind in some]
    fitting = [m for m in measures if any(u.kind in kinds for u in units_in(m.description))]
    words = words - COUNTED if fitting else words
    # In "patients stay longer", the patients are not what is measured.
    if COUNT not in words and any(
        (words - COUNTED - nouns_of(along)) & (m.words - STATISTICS) for m in measures
    ):
        words = words - COUNTED if not words & _PER_HEAD else words
    # What is expensive has a high price, or else a high cost.
    if words >= _PRICE and not any(measure.topic >= _PRICE for measure in measures):
        words = words - _PRICE | concepts("cost")
    rivals = (measure.words for measure in measures if along & {*measure.dimensions})
    known = clause.sentence.vocabulary.words.union(*rivals)
    subject = words & known - STATISTICS - nouns_of(along)
    if COLUMNS in along:  # The columns that it names are the rows here.
        subject -= clause.sentence.vocabulary.words
    scored = []
    for measure in measures:
        if measure.is_change != wants_changes or not along & {*measure.dimensions}:
            continue
        if _may_mean(clause, measure, subject) and (facts := _narrowed(clause, measure, along)):
            is_quoted = any(f.measure is measure for one in clause.amounts for f in one.facts)
            named = {
                d
                for d in measure.dimensions
                if d in clause.dimensions or (d not in TIME and words & nouns_of([d]))
            }
            spare = {d for d, keys in measure.dimensions.items() if len(keys) > 1} - named - along
            score = (
                measure in fitting,
                len(words & measure.topic - STATISTICS),
                len(words & measure.topic),
                is_quoted,
                bool(measure.words - STATISTICS) and measure.words <= words | {TOTAL, COUNT},
                not (measure.words - words) & _SPREADS,
                len(named),
                -len(spare),
            )
            scored.append((score, facts))
    best = max((score for score, _ in scored), default=None)
    return [facts for score, facts in scored if score == best]


def _counted(clause: Clause) -> frozenset[str]:
    """Return the noun that follows a cue such as "the fewest" or "twice as many"."""
    found = _QUANTITY_OF.match(clause.sentence.unnamed(clause.cue.start(), clause.end))
    return concepts(found[1]) if found else frozenset()


def _shared_words(clause: Clause) -> frozenset[str]:
    """Return its words, with those of the clause before it if it has no subject of its own."""
    lead = clause.sentence.unnamed(clause.start, clause.cue.start())
    if OWN_SUBJECT.fullmatch(lead) and not _counted(clause):
        return clause.words | concepts(clause.sentence.unnamed(0, clause.start))
    return clause.words


def _may_mean(clause: Clause, measure: Measure, subject: frozenset[str]) -> bool:
    """Whether nothing in the clause shows that it speaks of something else."""
    if any(fact.measure is measure for amount in clause.amounts for fact in amount.facts):
        return True
    code = measure.output.code
    is_vague = not measure.topic - STATISTICS and COUNT not in measure.words
    is_counted = COUNT in measure.words and not subject & clause.sentence.vocabulary.words
    if subject and not subject & measure.topic and not is_counted:
        is_alone = len(measure.output.measures) == 1
        if not ((is_vague or is_alone) and subject & measure.output.code_words):
            return False
    if (asked := clause.words & _PER_HEAD) and not measure.topic & (_PER_HEAD | RATES):
        is_plain_share = asked == {SHARE} and len(measure.dimensions) == 1
        is_mean = bool(re.search(r"(?i)mean|median|/|normalize|avg", code))
        beside = (m for m in measure.output.measures if m.block is measure.block)
        is_mean = is_mean and not any(other.words & (asked | {MEAN, SHARE}) for other in beside)
        if not (is_plain_share or (is_mean and not measure.words & {TOTAL, COUNT})):
            return False
    if clause.words & {TOTAL, COUNT} and not clause.words & _PER_HEAD and MEAN in measure.words:
        return "overall" in clause.text
    return not (measure.words & _SPREADS - clause.words or clause.words & _SPREADS - measure.words)


def _narrowed(clause: Clause, measure: Measure, along: set[str]) -> list[Fact]:
    facts = measure.facts
    for dimension in (d for d in clause.dimensions if d not in along):
        mentions = clause.named(dimension)
        if clause.start and dimension not in TIME and all(map(clause.sentence.is_object, mentions)):
            return []  # The clause is about some other row, which it sets against these.
        if dimension in measure.dimensions:
            keys = {mention.key for mention in mentions}
            facts = [fact for fact in facts if fact.keys.get(dimension) in keys]
        elif dimension != "year" and not all(_is_covered(clause, m, measure) for m in mentions):
            return []
    # The figures that a clause quotes say which of the other rows it means.
    quoted = [fact for amount in clause.amounts for fact in amount.facts if fact in facts]
    for dimension in measure.dimensions.keys() - along - {*clause.dimensions}:
        keys = {fact.keys[dimension] for fact in quoted if dimension in fact.keys}
        if (
            not keys
            and measure.dimensions[dimension] == {YES, NO}
            and "normalize" in measure.output.code
        ):
            keys = {YES}
        if len(keys) == 1:
            facts = [fact for fact in facts if fact.keys.get(dimension) in keys]
    return facts


def _is_covered(clause: Clause, mention: Mention, measure: Measure) -> bool:
    """Whether a named row is one of the measure's under another dimension, or its code's."""
    twins = (m for m in clause.sentence.mentions if m.start == mention.start)
    said = concepts(clause.sentence.text[mention.start : mention.end])
    is_change = measure.is_change and mention.dimension in TIME
    is_twin = any(twin.dimension in measure.dimensions for twin in twins)
    return is_change or is_twin or said <= measure.output.code_words | measure.topic


def facts_at(facts: Iterable[Fact], keys: Keys) -> list[Fact]:
    """Return the facts of a row. A year that they do not show is taken to be theirs."""
    return [
        fact
        for fact in facts
        if all(
            fact.keys.get(dimension, key if dimension == "year" and len(keys) > 1 else None) == key
            for dimension, key in keys.items()
        )
    ]


def grouped(facts: Iterable[Fact], by: Iterable[str]) -> dict[tuple[Key | None, ...], list[Fact]]:
    groups: dict[tuple[Key | None, ...], list[Fact]] = {}
    dimensions = list(by)
    for fact in facts:
        groups.setdefault(tuple(map(fact.keys.get, dimensions)), []).append(fact)
    return groups


def total(facts: Iterable[Fact]) -> float:
    return sum(fact.value for fact in facts)
