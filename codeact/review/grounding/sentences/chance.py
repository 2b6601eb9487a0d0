"""Checks that a short number does not merely happen to stand somewhere in an output."""

import re

from codeact.review.grounding.sentences.facts import Fact
from codeact.review.grounding.sentences.names import labels_in, periods_in
from codeact.review.grounding.sentences.owners import is_named_in_part
from codeact.review.grounding.sentences.quantities import units_in
from codeact.review.grounding.sentences.sentence import Amount, Sentence
from codeact.review.grounding.sentences.topics import kin_of, untouched
from codeact.review.grounding.sentences.words import (
    COUNTED,
    SHARE,
    STATISTICS,
    any_of,
    concepts,
)

MAX_DIGITS = 3
"""A number with more significant digits is hardly ever in an output by chance."""
MIN_STRANGE = 3
"""With this many words that the work never used, a sentence is not just naming a row loosely."""
_REFERRING_AFTER = any_of(r"\w{3,}est most least best worst top bottom one")
_SUPERLATIVE = any_of(r"the\s\w{3,}est most least best worst")
_CLAUSE_END = re.compile(r"(?i)[,;:(]|\b(?:and|but|while|as|because|with)\b")
_CAUSE = re.compile(
    r"(?i)[,;:(—]|\b(?:and|but|while|as|because|with|after|before|despite|due|thanks|so|which|when)\b"
)
_REFERRING = any_of(
    r"\w{3,}est most least best worst top bottom peak\w* rang\w+ between from one some only other"
    r" another it its they their that those this these high low maximum minimum lead\w* up\sto"
    r" each every all second third last first next which who"
)
_NAMED_RATE = re.compile(r"([a-z]+) rate\b[^,;]*$")
_NAMED_COUNT = re.compile(r" ((?:[a-z]+ )?[a-z]{3,}s)\W*$")
_VAGUE = concepts(
    "figure level result gap likelihood chance odds probability typical about around roughly just"
    " nearly almost over under also still meanwhile then again further later subsequently however"
    " here there now sales amount size"
    " performance score volume contribution portion part rise fall drop increase decline"
)


def is_by_chance(sentence: Sentence, amount: Amount, fact: Fact) -> bool:
    """Whether a figure is said of something that has no part in the output that holds it."""
    if is_off_topic(sentence, amount):
        return True
    if not sentence.is_english or fact not in fact.measure.facts:
        return False
    clause = _CLAUSE_END.split(sentence.unnamed(0, amount.start))[-1]
    if _REFERRING.search(clause) or _SUPERLATIVE.search(amount.before):
        return False
    context = f"{sentence.earlier}\n{sentence.vocabulary.notes[-500:]}"
    known = fact.measure.topic | fact.measure.output.code_words | concepts(context)
    if _is_row_named(sentence, fact, context):
        return _is_renamed(sentence, amount, fact, known)
    others = (f for other in sentence.amounts if other is not amount for f in other.facts)
    if (sentence.mentions or not amount.is_percent) and any(
        f.measure is fact.measure for f in others
    ):
        return False
    if fact.measure.words and fact.measure.words <= sentence.words - {SHARE}:
        return False
    is_of_it = concepts(f"{clause} {amount.after[:30]}") & known - STATISTICS
    strange = concepts(sentence.unnamed(0, len(sentence.text))) - known - STATISTICS - _VAGUE
    if amount.digits > MAX_DIGITS:
        return False
    is_adrift = len(strange) >= MIN_STRANGE and len(sentence.amounts) == 1 and not sentence.mentions
    is_adrift = (
        is_adrift
        and not re.search(r"(?<!^)\b[A-Z]", sentence.text)
        and not _REFERRING_AFTER.search(amount.after)
    )
    is_short = amount.digits < MAX_DIGITS
    return is_adrift or (is_short and not is_of_it and len(concepts(clause)) > 1)


def is_off_topic(sentence: Sentence, amount: Amount) -> bool:
    """Whether a figure is said of something, such as refunds, that the work never touched."""
    before = _CAUSE.split(sentence.unnamed(0, amount.start))[-1]
    after = _CAUSE.split(sentence.unnamed(amount.end, len(sentence.text)))[0]
    said = sentence.concepts(" ".join([before, *after.split()[:4]]))
    noun = concepts(" ".join(after.split()[:1]))
    is_of_a_measure = any(
        said & m.topic - STATISTICS - COUNTED or (m.words and m.words == noun)
        for m in sentence.measures
    )
    return bool(untouched(sentence, said)) and not is_of_a_measure


def _is_row_named(sentence: Sentence, fact: Fact, context: str) -> bool:
    """Whether the text may name a fact's row, or the fact is one of too few to need a name."""
    phrases = [sentence.vocabulary.phrases, fact.measure.output.phrases]
    mentions = [*sentence.mentions, *labels_in(context, phrases), *periods_in(context)]
    varied = [dimension for dimension, keys in fact.measure.dimensions.items() if len(keys) > 2]
    for dimension in varied:
        key = fact.keys.get(dimension)
        if key is None or any((m.dimension, m.key) == (dimension, key) for m in mentions):
            return True
        is_numbered = isinstance(key, tuple) and not any(map(str.isalpha, key))
        if is_numbered or is_named_in_part(sentence, dimension, key):
            return True
    return not varied


def _is_renamed(sentence: Sentence, amount: Amount, fact: Fact, known: frozenset[str]) -> bool:
    """Whether a figure gets a name that is new to the work, and nowhere the name that it has."""
    if amount.is_percent:
        named = _NAMED_RATE.search(sentence.unnamed(0, amount.start))
    else:
        named = _NAMED_COUNT.match(sentence.unnamed(amount.end, len(sentence.text)))
    own = fact.measure.words - STATISTICS
    if not (named and own) or sentence.amounts[1:] or units_in(named[1]):
        return False
    said = sentence.words | {kin for word in sentence.words for kin in kin_of(frozenset({word}))}
    if any(word[:3] == other[:3] for word in fact.measure.topic - STATISTICS for other in said):
        return False
    usual = known | sentence.vocabulary.names | COUNTED | STATISTICS | _VAGUE
    return bool(concepts(named[1])) and not concepts(named[1]) & usual
