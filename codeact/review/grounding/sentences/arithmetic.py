"""Works out a figure that no output holds: a difference, sum, ratio or share of figures that do."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from codeact.review.grounding.sentences.directions import DOWN, UP
from codeact.review.grounding.sentences.facts import Fact
from codeact.review.grounding.sentences.sentence import Amount, Sentence
from codeact.review.grounding.sentences.words import any_of

MAX_OPERANDS = 8
_TIMES = re.compile(r"(?i) ?(?:times\b|x\b|×|-?fold)")
_MORE, _LESS = any_of("more higher above larger greater"), any_of("less lower below fewer smaller")
_SUMMING = any_of(r"together combined total\w* sum between\sthem both jointly altogether all and")
_PARTIAL = re.compile(r"head\(|tail\(|nlargest|nsmallest|\[:\d|(?i:limit) \d")


class Operand(NamedTuple):
    value: float
    """A percentage is a fraction here."""
    text: str
    is_percent: bool = False
    fact: Fact | None = None
    """The number in an output, if the sentence names its row and does not quote it."""

    @classmethod
    def of(cls, fact: Fact) -> "Operand":
        return cls(fact.value, fact.text, False, fact)


def worked_out(sentence: Sentence, amount: Amount, supported: list[Amount]) -> list[Operand]:
    """Return the operands that give a figure, or nothing."""
    quoted = [one for one in supported if one is not amount][:MAX_OPERANDS]
    groups = [[Operand(a.value, a.figure.text, a.is_percent) for a in quoted]]
    groups.append([_exact(one) for one in quoted])  # The stated figures may be rounded.
    ranges = [(low, high) for low, high, scale in amount.ranges() if scale == amount.figure.scale]
    if amount.is_points and not amount.is_percent:
        ranges += [(low / 100, high / 100) for low, high in ranges]
    results = itertools.chain(
        *(_results(sentence, amount, group) for group in groups), _of_named_rows(sentence, amount)
    )
    for result, operands in results:
        if any(low <= abs(result) <= high for low, high in ranges):
            return operands
    return []


def _exact(amount: Amount) -> Operand:
    value = amount.value
    for match in amount.matches[:1]:
        value = match.fact.value * amount.figure.scale / match.factor
    return Operand(value, amount.figure.text, amount.is_percent)


def _results(
    sentence: Sentence, amount: Amount, operands: list[Operand]
) -> Iterator[tuple[float, list[Operand]]]:
    """Yield what the operands can give, of the kind that the figure is written as."""
    near = f"{amount.before[-30:]} {amount.after[:20]}"
    is_rise = UP.search(near) or _MORE.search(amount.after[:20])
    is_fall = DOWN.search(near) or _LESS.search(amount.after[:20])
    for first, second in itertools.permutations(operands, 2):
        a, b, pair = first.value, second.value, [first, second]
        is_alike = first.is_percent == second.is_percent
        if _TIMES.match(amount.after):
            if b and is_alike:
                yield a / b, pair
        elif amount.is_points or not amount.is_percent:
            if is_alike and (amount.is_points or not first.is_percent):
                yield a - b, pair
            if b and not amount.is_points and not first.is_percent:
                if second.is_percent:
                    yield a * b, pair
                elif re.search(r"(?i)\b(?:per|each|average|ratio|an?|factor)\b", near):
                    yield a / b, pair
        elif b and is_alike:
            if bool(is_rise) == bool(is_fall) or bool(is_rise) == (a > b):
                yield (a - b) / b, pair
            if not (is_rise or is_fall) or amount.after.startswith(" of"):
                yield a / b, pair
                if a + b and not first.is_percent:
                    yield a / (a + b), pair
    if _TIMES.match(amount.after):
        return
    alike = [operand for operand in operands if operand.is_percent == amount.is_percent]
    if amount.is_percent and re.search(r"(?i)\b(?:remain\w+|rest|other)\b", sentence.text) and alike:
        yield 1 - sum(operand.value for operand in alike), alike
    for size in range(2, len(operands) + 1):
        for some in itertools.combinations(alike, size):
            yield sum(operand.value for operand in some), list(some)
    if amount.is_percent and len(whole := [o for o in operands if not o.is_percent]) > 2:
        *parts, largest = sorted(whole, key=lambda operand: operand.value)
        if largest.value:
            yield sum(part.value for part in parts) / largest.value, whole


def _of_named_rows(sentence: Sentence, amount: Amount) -> Iterator[tuple[float, list[Operand]]]:
    """Yield the same for the rows that a sentence names without quoting their figures."""
    measures = [measure for output in sentence.outputs for measure in output.measures]
    spoken_of = [measure for measure in measures if measure.topic & sentence.words]
    for measure in spoken_of or measures:
        named = {d: {m.key for m in sentence.named(d)} for d in measure.dimensions}
        facts = [
            fact
            for fact in measure.facts
            if all(key in named[d] for d, key in fact.keys.items() if named[d])
        ]
        is_named = all(named[d] or len(keys) < 3 for d, keys in measure.dimensions.items())
        if not (any(named.values()) and is_named and 0 < len(facts) <= 4) or measure.is_change:
            continue
        operands = [*map(Operand.of, facts)]
        yield from _results(sentence, amount, operands)
        is_share = all(0 <= fact.value <= 100 for fact in measure.facts)
        if is_share and (amount.is_percent or amount.is_points):
            scale = 1 if all(fact.value <= 1 for fact in measure.facts) else 100
            shares = [o._replace(value=o.value / scale, is_percent=True) for o in operands]
            yield from _results(sentence, amount, shares)
        whole = sum(fact.value for fact in measure.facts)
        is_complete = whole and not _PARTIAL.search(measure.output.code) and "..." not in measure.output.text
        if amount.is_percent and is_complete and not (UP.search(sentence.text) or DOWN.search(sentence.text)):
            for part in [*([one] for one in operands), *([operands] if _SUMMING.search(sentence.text) else [])]:
                yield sum(operand.value for operand in part) / whole, part
