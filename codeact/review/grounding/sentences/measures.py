"""Checks that a figure is told as what it measures: orders as orders, and a mean as a mean."""

import re
from collections.abc import Iterator

from codeact.review.grounding.sentences.facts import Fact, Measure
from codeact.review.grounding.sentences.names import COLUMNS
from codeact.review.grounding.sentences.quantities import MONEY, units_beside, units_in
from codeact.review.grounding.sentences.sentence import Amount, Sentence
from codeact.review.grounding.sentences.topics import kin_of
from codeact.review.grounding.sentences.words import (
    COUNT,
    COUNTED,
    MEAN,
    MEDIAN,
    RATES,
    SHARE,
    STATISTICS,
    TOTAL,
    any_of,
    concepts,
)

_PHRASE_END = re.compile(r"(?i)[,;(]|\b(?:and|but|while|whereas|with|from|across|over|on|than)\b")
_NOUN = re.compile(r"(?i) (?:in |of )?(?!(?:per|an?|each)\b|of each)([^\W\d]+(?: [^\W\d]+)?)")
_CLAUSE_END = re.compile(r"(?i);|, and\b|\b(?:but|while|whereas)\b")
_YARDSTICK = re.compile(
    r"(?i) ?\b(?:per|over|under|above|below|than|against|versus|exceed\w*) (?:its |the |their )?"
    r"[^\W\d]+(?!\w| (?:of|was|is)\b)"
)
"""The words that say what a figure is set against, and not what it is."""
_DERIVING = concepts("mean median rate ratio per margin change diff")
_SUMMARIES = concepts("mean median min max std quartile per")
_MONEY = concepts("revenue cost price salary profit")
_FORMS = concepts("rate share ratio")
_EXTREMES = {
    "max": any_of("highest largest biggest longest oldest most.expensive"),
    "min": any_of("lowest smallest shortest youngest cheapest"),
}
_GENERIC = frozenset({TOTAL, COUNT})


def is_of_another_measure(sentence: Sentence, amount: Amount, fact: Fact) -> bool:
    """Whether the words beside a figure name another measure, and none of them its own."""
    own = fact.measure
    before, after = _beside(sentence, amount)
    near = sentence.concepts(f"{before} {after}") | ({SHARE} if amount.is_percent else set())
    # A noun that follows a figure says what it counts, whatever came before it.
    following = _NOUN.match(_YARDSTICK.sub(",", after))
    noun = concepts(following[1]) if following else frozenset()
    said = sentence.concepts(_YARDSTICK.sub("", _CLAUSE_END.split(before)[-1])) | noun
    if not own.dimensions:
        extremes = {name for name, way in _EXTREMES.items() if way.search(before)}
        said, near = said | extremes, near | extremes
    if _is_another_statistic(own, "total of" if after.startswith(" in total") else before, near):
        return True
    # Where the code takes means and no column says so, "average" tells no column from another.
    if (
        MEAN in own.output.code_words
        and not any(MEAN in m.words for m in sentence.measures)
        and not noun & COUNTED
    ):
        near -= {MEAN}
    if not amount.is_percent and not near & _DERIVING and _is_no_count(own, noun):
        return True
    is_money = any(unit.kind == MONEY for unit in units_beside(amount.before, amount.after))
    verb = sentence.concepts(" ".join(re.findall(r"\w+ \W?$", before)))
    for rival in _rivals(sentence, own):
        theirs = rival - own.topic - _GENERIC
        theirs = frozenset(word for word in theirs if not units_in(word)) or theirs
        if (is_money and theirs <= COUNTED) or not (sentence.is_english or theirs <= noun | verb):
            continue
        theirs = theirs - _FORMS if amount.is_percent else theirs
        ours = (own.words | own.implied - STATISTICS) - rival
        if not (ours and theirs and theirs <= said):
            continue
        if amount.is_percent:
            # "24% of revenue" does not say that the figure is revenue.
            theirs -= kin_of(own.topic)
            is_unused = _is_unused(sentence, rival, own)
            is_rate = rival & (RATES | STATISTICS) or is_unused
            is_other = theirs & STATISTICS or (not theirs & noun and (ours - _FORMS or is_unused))
            if theirs and is_rate and is_other and not ours & near - _FORMS:
                return True
        elif theirs <= noun and not theirs & STATISTICS and not near & _DERIVING:
            is_counted_in = theirs <= COUNTED and ours & sentence.words and not sentence.amounts[1:]
            if not (ours & noun or ours <= _GENERIC or is_counted_in):
                return True
        elif not (ours & near or (near - rival - own.topic) & _DERIVING):
            is_excused = (
                _may_be(own, theirs)
                if theirs & STATISTICS
                else noun - theirs - STATISTICS and verb != theirs
            )
            if not is_excused:
                return True
    return False


def _is_no_count(own: Measure, noun: frozenset[str]) -> bool:
    """Whether a mean or the like is told as a count, although another column counts."""
    beside = (other for other in own.output.measures if other.block is own.block)
    return (
        bool(own.words & _SUMMARIES or own.topic & _MONEY)
        and len(noun & COUNTED) == len(noun) == 1
        and COUNT not in own.topic
        and any(COUNT in other.topic or other.words == noun for other in beside)
    )


def _beside(sentence: Sentence, amount: Amount) -> tuple[str, str]:
    """Return the words before and after a figure that belong to no other figure."""
    at = sentence.amounts.index(amount)
    before = sentence.unnamed(sentence.amounts[at - 1].end if at else 0, amount.start)
    if at:
        before = _PHRASE_END.split(before)[-1] if _PHRASE_END.search(before) else ""
    after = sentence.unnamed(amount.end, len(sentence.text)).replace(" on average", " average")
    return before, re.split(r"\d", _PHRASE_END.split(after)[0])[0]


def _is_another_statistic(own: Measure, before: str, near: frozenset[str]) -> bool:
    """Whether a mean is told as a median or a total, or the other way round."""
    known = (own.words & STATISTICS or own.implied) & {MEAN, MEDIAN, TOTAL, "std"}
    if not known and not own.dimensions:
        known = frozenset(
            n
            for n, way in _EXTREMES.items()
            if any(map(way.search, {*own.name.split("_")})) or n in own.words
        )
    said = concepts(re.sub(r"(?i)\boverall\b", "", re.split(r"[,;:]", before)[-1]))
    said &= {MEAN, MEDIAN, TOTAL}
    if len(known) != 1 or len(said) != 1 or known & near:
        return False
    if said == {TOTAL}:  # The mean of a column called "total" is a total too.
        beside = (measure.words for measure in own.output.measures if measure.block is own.block)
        has_total = any(
            words - {TOTAL} == own.words - known and words != own.words for words in beside
        )
        return has_total or bool(re.search(r"(?i)total(?:l?ed| of)\W*$", before))
    return not said & own.output.vocabulary.words


def _may_be(measure: Measure, statistic: frozenset[str]) -> bool:
    """Whether a measure whose name has no statistic may be of this one, as the code takes it."""
    beside = (m for m in measure.output.measures if m.block is measure.block)
    is_taken = any(statistic & STATISTICS <= other.words for other in beside)
    return not (measure.words & STATISTICS or is_taken) and statistic <= measure.output.code_words


def _is_unused(sentence: Sentence, words: frozenset[str], own: Measure) -> bool:
    return not words & (own.output.code_words | sentence.vocabulary.asked)


def _rivals(sentence: Sentence, own: Measure) -> Iterator[frozenset[str]]:
    """Yield the names of the other measures: those shown, and the columns that no code used."""
    # A bare "mean" by team may well be of the attrition that another line gives for all teams.
    is_named = own.words - STATISTICS
    for measure in sentence.measures:
        if measure is not own and (is_named or {*own.dimensions} == {*measure.dimensions}):
            yield measure.words
    # A whole number of anything may be told in people, as in "churn was 57 customers".
    may_count = not own.topic & _MONEY and all(f.value.is_integer() for f in own.facts[:9])
    for words in sentence.vocabulary.amounts.values() if COLUMNS not in own.dimensions else ():
        if _is_unused(sentence, words, own) and not (words <= COUNTED and may_count):
            yield words
