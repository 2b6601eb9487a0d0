"""Checks that a figure is told of the row and the column that it stands in."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise

from codeact.review.grounding.sentences.facts import Fact
from codeact.review.grounding.sentences.names import CYCLES, TIME, Key, Mention
from codeact.review.grounding.sentences.sentence import Amount, Ruling, Sentence
from codeact.review.grounding.sentences.words import (
    any_of,
    concepts,
    phrase,
)

_COMPARING = (
    r"and|or|but|while|to|than|more|less|fewer|higher|lower|above|below|over|ahead|behind|short"
    r"|against|versus|vs|compared|up|down|from|times|und|et|y|e"
)
_UNIT = rf"(?:\s?[€$£°/]\w*)?(?: (?!(?:{_COMPARING})\b)[^\W\d]+){{0,2}}"
_OF_THE_NEXT = re.compile(
    rf"(?i)\**{_UNIT} (?P<link>in|for|at|on|among|during|from|im|für|en|pour|para|em) (?:the )?\**"
    r"| ?\((?:in |for )?| "
)
_OF_A_GROUP = re.compile(r" (?P<link>of) (?:the )?")
_OF_THE_LAST = re.compile(r"\**(?: \w+)?(?: ?\(|: |['’]s? )[$€£*]*")
_STARTS_A_PHRASE = re.compile(
    r"(?i)(?:^|[,;:(—–]|\b(?:and|but|while|whereas|followed by|then))\W*(?:(?:the|in|for) )*\**$"
)
_BREAK = re.compile(rf"(?i)[,;:()—–]|\b(?:{_COMPARING})\b")
_ELSEWHERE = any_of(
    "from than against versus vs compared behind previous\\w* prior preceding before earlier later"
    " next others? rest remaining runner following after while whereas but no nobody none"
    " elsewhere rival\\w* counterparts?"
)
_YARDSTICK = re.compile(r"(?i)\b(?:below|above|under|over|of|off|\w+s) (?:the|its|their) \D*$")
_JOINED = re.compile(rf"(?i){_UNIT}(?:,|,? (?:and|vs\.?|versus|against|to|und|et|y)) [-$€£]*")
_WHOLE = any_of(
    r"total\w* overall all of whole combined together across includ\w+ others? rest non"
)
_OTHERS = concepts("other rest remaining overall non")


def is_a_label(sentence: Sentence, amount: Amount) -> bool:
    """Whether a whole number is a row's name, which some results merely round to."""
    rows = (keys for measure in sentence.measures for keys in measure.dimensions.values())
    is_quoted = any(fact.value == amount.value for fact in amount.facts)
    return not is_quoted and any((amount.figure.text,) in keys for keys in rows)


def is_of_another_row(sentence: Sentence, amount: Amount, fact: Fact) -> bool:
    return any(_is_misplaced(sentence, amount, fact, dimension) for dimension in fact.keys)


def _is_misplaced(sentence: Sentence, amount: Amount, fact: Fact, dimension: str) -> bool:
    key, named = fact.keys[dimension], sentence.named(dimension)
    if all(mention.key == key for mention in named):
        return False
    if dimension in TIME and _is_in_a_named_week(sentence, fact):
        return False
    own = [mention for mention in named if mention.key == key]
    if not own and is_named_in_part(sentence, dimension, key):
        return False
    before = [mention for mention in named if mention.end <= amount.start]
    if linked := _linked_next(sentence, amount, fact, dimension):
        is_label_first = (
            before
            and before[-1] in own
            and _has_own(sentence, linked[0], fact, amount, linked[0].end)
        )
        return not (any(mention.key == key for mention in linked) or is_label_first)
    rivals = [
        mention
        for mention in (before or named)
        if mention.key != key and not _has_own(sentence, mention, fact, amount)
        if not sentence.is_object(mention) or _is_linked_last(sentence, mention, amount, fact)
    ]
    if not rivals or (before and any(m.key == key for m in sentence.listed_with(before[-1]))):
        return False
    rival = rivals[-1] if before else rivals[0]
    if _is_linked_last(sentence, rival, amount, fact):
        return True
    if earlier := [mention for mention in own if mention in before]:
        is_subject = _STARTS_A_PHRASE.search(sentence.text, 0, rival.start)
        is_paired = any(_is_joined(sentence, amount, other, fact) for other in sentence.amounts)
        return rival.start > earlier[-1].start and bool(is_subject) and not is_paired
    if own:
        is_apart = _BREAK.search(sentence.text, amount.end, own[0].start)
        if not before:
            return (
                bool(is_apart) and rival.start < own[0].start and not _is_listed(sentence, own[0])
            )
        return (
            bool(is_apart) and not fact.measure.is_change and not _is_aside(sentence, rival, amount)
        )
    keys = [mention.key for mention in named if isinstance(mention.key, int)]
    if (
        isinstance(key, int)
        and len(keys) > 1
        and (min(keys) < key < max(keys) or keys[0] > keys[-1])
    ):
        return False  # The sentence names a span of time.
    if not before and (
        rival.start - amount.end > 30 or ";" in sentence.text[amount.end : rival.start]
    ):
        return False
    return not _is_aside(sentence, rival, amount)


def is_of_other_rows(sentence: Sentence, amount: Amount, fact: Fact) -> bool:
    """Whether the figure of all rows, or of the rest, is told as one row's own."""
    own = fact.measure
    if _WHOLE.search(sentence.text) or len(sentence.amounts) > 1 or own.is_change:
        return False
    for measure in own.output.measures:
        for dimension in measure.dimensions.keys() - fact.keys.keys():
            named = sentence.named(dimension)
            if len(named) != 1 or sentence.is_object(named[0]):
                continue
            if dimension in TIME:
                if not sentence.text[: named[0].start].lower().endswith("in "):
                    continue
            elif named[0].end > amount.start:
                continue
            parts = [f.value for f in measure.facts if fact.keys.items() <= f.keys.items()]
            is_sum = len(parts) > 1 and math.isclose(sum(parts), fact.value, rel_tol=1e-4)
            is_rest = measure.words < own.words and own.words - measure.words & _OTHERS
            if (is_sum or is_rest) and not _BREAK.search(sentence.text, named[0].end, amount.start):
                return True
    return False


def _is_in_a_named_week(sentence: Sentence, fact: Fact) -> bool:
    """Whether a fact's date may label a week that the sentence names by its other end."""
    month, day = fact.keys.get("month"), fact.keys.get("day")
    if not (isinstance(month, int) and isinstance(day, int)) or "week" not in sentence.words:
        return False
    months = {mention.start: mention.key for mention in sentence.named("month")}
    dates = [(months.get(mention.start), mention.key) for mention in sentence.named("day")]
    gaps = [
        (m - month) * 30.5 + d - day for m, d in dates if isinstance(m, int) and isinstance(d, int)
    ]
    return not gaps or any(abs(gap) < 7 or abs(gap) > 358 for gap in gaps)


def _is_listed(sentence: Sentence, mention: Mention) -> bool:
    return len(sentence.listed_with(mention)) > 1


def _is_aside(sentence: Sentence, rival: Mention, amount: Amount) -> bool:
    """Whether a figure is said to be of a row with no name, as in "down from 410"."""
    between = sentence.text[min(rival.end, amount.end) : max(rival.start, amount.start)]
    following = re.split(r"[,;(]| than | from | and ", amount.after)[0][:40]
    is_yardstick = _YARDSTICK.search(between) and not re.match(
        r"\W*(?:\w+ )?(?:was|is|has)|.* (?:was|is|hit|\w+ed) \W*$", between
    )
    return bool(_ELSEWHERE.search(f"{between} {following}") or is_yardstick)


def is_named_in_part(sentence: Sentence, dimension: str, key: Key) -> bool:
    """Whether a word may stand for a label, as "Smith" for "Jo Smith" or "northern" for "North"."""
    if any(m.is_weak and (m.dimension, m.key) == (dimension, key) for m in sentence.mentions):
        return True
    said = phrase(sentence.unnamed(0, len(sentence.text)))
    parts = [part for part in key if len(part) > 2] if isinstance(key, tuple) else []
    return any(word.startswith(part[:5]) for part in parts for word in said)


def _linked_next(sentence: Sentence, amount: Amount, fact: Fact, dimension: str) -> list[Mention]:
    """Return the rows that follow a figure as its own, as in "885 cups for Latte"."""
    for mention in sentence.named(dimension, amount.end)[:1]:
        link = _OF_THE_NEXT.fullmatch(sentence.text, amount.end, mention.start)
        if amount.is_percent and not sentence.text.startswith(("'", "’"), mention.end):
            link = link or _OF_A_GROUP.fullmatch(sentence.text, amount.end, mention.start)
        is_time = dimension in (*TIME, *CYCLES)
        is_base = link and is_time and link["link"] in ("from", "on") and dimension != "day"
        if link and not is_base and not re.match(r"['’]s? \W?\d|:", sentence.text[mention.end :]):
            return sentence.listed_with(mention)[: None if fact.measure.is_change else 9]
    return []


def _is_linked_last(sentence: Sentence, mention: Mention, amount: Amount, fact: Fact) -> bool:
    """Whether a figure follows a row's name as its own, as in "Mocha (700)"."""
    if mention.end > amount.start or fact.measure.is_change:
        return False
    is_paired = any(_is_joined(sentence, amount, other, fact) for other in sentence.amounts)
    return not is_paired and bool(_OF_THE_LAST.fullmatch(sentence.text, mention.end, amount.start))


def _is_joined(sentence: Sentence, amount: Amount, other: Amount, fact: Fact) -> bool:
    """Whether two figures of one measure stand side by side, as in "885 against 700"."""
    first, second = sorted((amount, other), key=lambda one: one.start)
    is_alike = other is not amount and any(
        f.measure.words == fact.measure.words for f in other.facts
    )
    return is_alike and bool(_JOINED.fullmatch(sentence.text, first.end, second.start))


def _has_own(
    sentence: Sentence, mention: Mention, fact: Fact, besides: Amount, start: int = 0
) -> bool:
    """Whether the sentence also gives a named row its own value of this measure."""
    for amount in sentence.amounts:
        if amount is besides or amount.start < start:
            continue
        low, high = min(mention.end, amount.end), max(mention.start, amount.start)
        is_beside = all(m.key == mention.key for m in sentence.named(mention.dimension, low, high))
        own = [
            other
            for other in amount.facts
            if other.measure.words == fact.measure.words
            and other.keys.get(mention.dimension) == mention.key
        ]
        if own and (is_beside or _is_joined(sentence, amount, besides, fact)):
            return True
    return False


def orders(sentence: Sentence) -> Iterator[Ruling]:
    """Rule on "Latte and Mocha sold 885 and 700", where the order says which is whose."""
    amounts = [amount for amount in sentence.amounts if amount.facts]
    if not amounts[1:] or re.search(r"(?i)(?:from|between) \W*$", amounts[0].before):
        return
    if not all(_JOINED.fullmatch(sentence.text, a.end, b.start) for a, b in pairwise(amounts)):
        return
    for dimension in amounts[0].facts[0].keys:
        first = sentence.named(dimension, 0, amounts[0].start)[:1]
        first = [mention for mention in first if not sentence.is_object(mention)]
        named = [one.key for mention in first for one in sentence.listed_with(mention)]
        keys = [{fact.keys.get(dimension) for fact in amount.facts} for amount in amounts]
        is_all = len({*named}) == len(named) == len(keys) and all(some & {*named} for some in keys)
        if is_all and not all(key in some for key, some in zip(named, keys, strict=True)):
            shown = "; ".join(str(amount.facts[0]) for amount in amounts)
            yield Ruling(False, amounts[0].start, amounts[-1].end, shown)
