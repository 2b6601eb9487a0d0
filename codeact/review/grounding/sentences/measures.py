"""Checks that a figure is told as what it measures: orders as orders, and a mean as a mean."""

import re
from collections.abc import Iterator

from codeact.review.grounding.sentences.facts import Fact, Measure
from codeact.review.grounding.sentences.sentence import Amount, Sentence
from codeact.review.grounding.sentences.words import (
    COUNT,
    MEAN,
    MEDIAN,
    RATES,
    SHARE,
    STATISTICS,
    TOTAL,
    concepts,
)

_PHRASE_END = re.compile(r"(?i)[,;(]|\b(?:and|but|while|whereas|with|from|across|over|on|than)\b")
_NOUN = re.compile(r"(?i) (?:in |of )?(?!per\b)([^\W\d]+(?: [^\W\d]+)?)")
_DERIVING = concepts("mean median rate ratio per margin change diff")
_GENERIC = frozenset({TOTAL, COUNT})


def is_of_another_measure(sentence: Sentence, amount: Amount, fact: Fact) -> bool:
    """Whether the words beside a figure name another measure, and none of them its own."""
    own = fact.measure
    before, after = _beside(sentence, amount)
    near = concepts(f"{before} {after}") | ({SHARE} if amount.is_percent else set())
    # A noun that follows a figure says what it counts, whatever came before it.
    following = _NOUN.match(after)
    noun = concepts(following[1]) if following else frozenset()
    said = concepts(re.sub(r"(?i)\bper \w+", "", before)) | noun
    if _is_another_statistic(own, before, near):
        return True
    words = own.words | own.implied
    for rival in _rivals(sentence, own):
        theirs, ours = rival - own.topic, words - rival
        telling = theirs - _GENERIC
        if (
            not telling
            and not theirs
            and rival - _GENERIC
            and rival - _GENERIC <= noun
            and ours == {MEAN}
        ):
            if not near & _DERIVING and not amount.is_percent and own.words != rival:
                return True
        if not (ours and telling and telling <= said):
            continue
        if amount.is_percent:
            is_rate = (
                telling & (RATES | STATISTICS)
                or rival & RATES
                or (telling <= said - noun and _is_unused(sentence, rival, own))
            )
            if (
                is_rate
                and not ours & near - {SHARE} - (RATES if rival & RATES else set())
                and not (ours <= RATES and not telling & STATISTICS)
            ):
                return True
        elif telling <= noun and not telling & STATISTICS and not near & _DERIVING:
            if not (ours & noun or ours <= _GENERIC):
                return True
        elif not (ours & near or (near - rival - own.topic) & _DERIVING):
            if telling & STATISTICS:
                if not _may_be(own, telling):
                    return True
            elif not noun - telling:
                return True
    return False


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
    known = (own.words & STATISTICS or own.implied) & {MEAN, MEDIAN, TOTAL}
    said = concepts(re.sub(r"(?i)\boverall\b", "", re.split(r"[,;:]", before)[-1]))
    said &= {MEAN, MEDIAN, TOTAL}
    if len(known) != 1 or len(said) != 1 or known & near:
        return False
    if said == {TOTAL}:  # The mean of a column called "total" is a total too.
        return bool(re.search(r"(?i)total(?:l?ed| of)\W*$", before))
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
    for output in sentence.outputs:
        yield from (measure.words for measure in output.measures if measure is not own)
    for words in sentence.vocabulary.amounts.values():
        if _is_unused(sentence, words, own):
            yield words
