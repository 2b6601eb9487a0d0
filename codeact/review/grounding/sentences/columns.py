"""Checks that one measure is above or below another, as in "Legal spent more than its budget"."""

import re
from collections.abc import Iterator

from codeact.review.grounding.sentences.clauses import EVERY, Clause
from codeact.review.grounding.sentences.facts import Fact, Measure
from codeact.review.grounding.sentences.words import RATES, any_of, concepts

_PLANS = r"(?=\s(?:(?:its|their|the)\s)?(?:budget|target|plan|forecast|quota)s?\b)"
OVER_PLAN = any_of(rf"(?:over|above|exceed\w*|beat|ahead\sof){_PLANS} overspen[dt]\w*")
UNDER_PLAN = any_of(rf"(?:under|below|missed|short\sof|within){_PLANS} underspen[dt]\w*")
_PLAN = concepts("budget target plan forecast quota")
_OBJECT = re.compile(r"(?: than)? (?:(?:its|their|the) )?([^\W\d]+(?: [^\W\d]+)?)")
_ABOVE = any_of(r"more higher larger greater above exceed(?:s|ed)?")
_BELOW = any_of(r"less fewer lower smaller below")


def between_measures(clause: Clause) -> Iterator[tuple[bool, list[Fact]]]:
    """Yield whether the clause holds, if it sets two measures of the same rows side by side."""
    cue, sentence = clause.cue, clause.sentence
    levels = [
        m for m in sentence.measures if m.words and m.facts and not (m.is_change or m.words & RATES)
    ]
    if cue.re in (OVER_PLAN, UNDER_PLAN):
        sign = 1 if cue.re is OVER_PLAN else -1
        second = [m for m in levels if m.words & _PLAN]
        first = [m for m in levels if not m.words & _PLAN and _is_of_a_size(m, second)]
        # A cost that beats its budget lies below it.
        if re.match(r"(?i)beat|ahead|missed", cue[0]) and "budget" in clause.words:
            return
    else:
        sign = 1 if _ABOVE.fullmatch(cue[0]) else -1 if _BELOW.fullmatch(cue[0]) else 0
        following = _OBJECT.match(sentence.text, cue.end())
        # In "earns less profit", the profit is what is compared, and no yardstick.
        if following and re.fullmatch(r"more|less|\w+er", cue[0]) and " than" not in following[0]:
            return
        second = _named(levels, concepts(following[1])) if following else []
        first = _named(levels, concepts(sentence.unnamed(clause.start, cue.start())))
        if not first and second and second[0].words & _PLAN:
            first = [m for m in levels if not m.words & _PLAN and _is_of_a_size(m, second)]
        is_elsewhere = re.search(
            r"\b(?:others?|of|for|in)\b", sentence.text[cue.end() : clause.end]
        )
        if is_elsewhere or any(cue.end() <= m.start < clause.end for m in sentence.mentions):
            return
    if second and second[0].words & _PLAN and first[1:]:
        first = [min(first, key=lambda m: abs(m.facts[0].value - second[0].facts[0].value))]
    if not sign or len(first) != 1 or len(second) != 1 or first == second or clause.is_unsure:
        return
    if not _is_of_a_size(first[0], second) or {*clause.dimensions} - {*first[0].dimensions}:
        return
    pairs = [
        (one, other)
        for one, other in zip(first[0].facts, second[0].facts, strict=False)
        if one.keys == other.keys
        if all(any(m.key == one.keys.get(d) for m in clause.named(d)) for d in clause.dimensions)
    ]
    wrong = [(one, other) for one, other in pairs if (one.value - other.value) * sign < 0]
    if pairs and (len(wrong) in (0, len(pairs)) or EVERY.search(clause.plain)):
        yield not wrong, [*(wrong or pairs)[0]]


def _named(measures: list[Measure], words: frozenset[str]) -> list[Measure]:
    """Return the measures that the words name. What all their names share need not be said."""
    common = frozenset.intersection(*(m.words for m in measures)) if measures else frozenset()
    return [m for m in measures if m.words - common and m.words - common <= words]


def _is_of_a_size(measure: Measure, others: list[Measure]) -> bool:
    """Whether a measure is of the same rows as another, and near enough to be in its unit."""
    return any(
        measure.dimensions == other.dimensions
        and measure.facts
        and other.facts
        and other.facts[0].value / 3 < measure.facts[0].value < other.facts[0].value * 3
        for other in others
    )
