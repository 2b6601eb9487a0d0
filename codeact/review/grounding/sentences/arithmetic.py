"""Works out a figure that no output holds: a difference, sum, ratio or share of figures that do."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from codeact.review.grounding.sentences.facts import Fact, Measure
from codeact.review.grounding.sentences.names import TIME, Key
from codeact.review.grounding.sentences.sentence import Amount, Sentence
from codeact.review.grounding.sentences.series import total
from codeact.review.grounding.sentences.units import says_scale
from codeact.review.grounding.sentences.words import COUNT, COUNTED, DOWN, UP, any_of

MAX_OPERANDS = 8
MAX_NAMED = 4
MAX_SUMMED = 30
TIMES = re.compile(r"(?i) ?(?:times\b|x\b|×|-?fold|-?mal\b|-?fache?|veces|fois|volte|vezes)")
_MORE, _LESS = (
    any_of("more higher above larger greater longer ahead"),
    any_of("less lower below fewer smaller shorter behind"),
)
_SUMMING = any_of(r"together combined between\sthem jointly altogether total\w*")
_DIFFERING = any_of(r"by gap differ\w+ ahead behind lead lost change\w* swing margin")
_SHARE = re.compile(r"(?i)% of|percent of|\bshare")
_REST = any_of(r"remain\w+ rest other")
_PER = any_of("per pro par por je apiece each average ratio an? factor")
_EARLIER = any_of("before earlier previous prior last")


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


Result = tuple[float, list[Operand]]


def worked_out(sentence: Sentence, amount: Amount, supported: list[Amount]) -> list[Operand]:
    """Return the operands that give a figure, or nothing."""
    quoted = [one for one in supported if one is not amount][:MAX_OPERANDS]
    groups = [[Operand(a.value, a.figure.text, a.is_percent) for a in quoted]]
    groups.append([_exact(one) for one in quoted])  # The stated figures may be rounded.
    # "26% of the total" is worked out from a lone figure that the sentence only names.
    lone = (m for m in sentence.measures if len(m.facts) == 1 and m.words & sentence.words)
    groups += ([*groups[0], Operand.of(measure.facts[0])] for measure in lone if len(quoted) == 1)
    ranges = [(low, high) for low, high, scale in amount.ranges() if scale == amount.figure.scale]
    # The operands may stand in a column of millions, with the scale written only once.
    if amount.figure.scale > 1 and any(
        says_scale(o.code + o.text, amount.figure.scale) for o in sentence.outputs
    ):
        ranges = [(low, high) for low, high, _ in amount.ranges()]
    if amount.is_points and not amount.is_percent:
        ranges += [(low / 100, high / 100) for low, high in ranges]
    results = itertools.chain(
        *(_results(sentence, amount, group, is_quoted=True) for group in groups),
        _of_named_rows(sentence, amount),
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
    sentence: Sentence, amount: Amount, operands: list[Operand], is_quoted: bool
) -> Iterator[Result]:
    """Yield what the operands can give, of the kind that the figure is written as.

    Rows that are only named give many more results, so there a word must say which one is meant.
    """
    near = sentence.text[max(0, amount.start - 30) : amount.end + 25]
    is_rise = bool(UP.search(near) or _MORE.search(amount.after[:25]))
    is_fall = bool(DOWN.search(near) or _LESS.search(amount.after[:25]))
    is_change = (
        is_quoted
        or is_rise
        or is_fall
        or " than " in amount.after
        or _DIFFERING.search(sentence.text)
    )
    is_compared = is_rise or is_fall or re.match(r" \w+er\b", amount.after)
    is_part = amount.after.startswith(" of") or (is_quoted and not is_compared)
    for first, second in itertools.permutations(operands, 2):
        a, b, pair = first.value, second.value, [first, second]
        if first.is_percent != second.is_percent:
            continue
        if TIMES.match(amount.after):
            yield (a / b if b else 0), pair
        elif amount.is_points or not amount.is_percent:
            if is_change and (amount.is_points or not first.is_percent):
                yield a - b, pair
            if b and is_quoted and not (amount.is_points or first.is_percent) and _PER.search(near):
                yield a / b, pair
        elif b:
            if is_change and (is_rise == is_fall or is_rise == (a > b)):
                yield (a - b) / b, pair
            if is_part or (is_quoted and len(operands) > 2) or _is_the_change(sentence, first):
                yield a / b, pair
            if is_part and is_quoted and a + b and not first.is_percent:
                yield a / (a + b), pair
    if not TIMES.match(amount.after) and (is_quoted or _SUMMING.search(sentence.text)):
        yield from _sums(sentence, amount, operands)


def _is_the_change(sentence: Sentence, operand: Operand) -> bool:
    """Whether an operand is itself the change, as 39 is in "fell by 39 from 410"."""
    return bool(re.search(rf"\b(?:by|up|down) \W?{re.escape(operand.text)}", sentence.text))


def _sums(sentence: Sentence, amount: Amount, operands: list[Operand]) -> Iterator[Result]:
    alike = [operand for operand in operands if operand.is_percent == amount.is_percent]
    if amount.is_percent and alike and (len(alike) == 1 or _REST.search(sentence.text)):
        yield 1 - sum(operand.value for operand in alike), alike
    for size in range(2, len(alike) + 1):
        for some in itertools.combinations(alike, size):
            yield sum(operand.value for operand in some), list(some)
    whole = sorted((one for one in operands if not one.is_percent), key=lambda one: one.value)
    if len(whole) > 2 and whole[-1].value:
        parts = sum(part.value for part in whole[:-1])
        yield (parts / whole[-1].value if amount.is_percent else whole[-1].value - parts), whole


def _of_named_rows(sentence: Sentence, amount: Amount) -> Iterator[Result]:
    """Yield the same for the rows that a sentence names without quoting their figures."""
    for measure in _spoken_of(sentence, amount):
        named = {
            d: keys for d in measure.dimensions if (keys := {m.key for m in sentence.named(d)})
        }
        facts = _narrowed(measure.facts, named)
        # "Store is 5% higher" leaves only one row to compare with.
        if len(measure.facts) == 2 and not amount.after.startswith(" of"):
            yield from _results(
                sentence, amount, [*map(Operand.of, measure.facts)], is_quoted=False
            )
        is_dated = any(way.search(sentence.text) for way in (UP, DOWN, _EARLIER))
        if len(facts) == 1 and facts[0].period and is_dated:
            facts = [*_previous(facts[0]), *facts]
        if named and 0 < len(facts) <= MAX_NAMED:
            yield from _results(sentence, amount, [*map(Operand.of, facts)], is_quoted=False)
            if (amount.is_percent or amount.is_points) and (shares := _as_shares(measure, facts)):
                yield from _results(sentence, amount, shares, is_quoted=False)
        if measure.is_complete:
            # The whole is all rows, or those that are left when one name is ignored.
            for ignored in ({*named}, *({dimension} for dimension in named), set()):
                whole = _narrowed(measure.facts, {d: named[d] for d in named.keys() - ignored})
                yield from _of_a_whole(sentence, amount, facts, whole)


def _spoken_of(sentence: Sentence, amount: Amount) -> list[Measure]:
    """Return the measures to try. The fewer digits a figure has, the likelier a chance hit is."""
    levels = [measure for measure in sentence.measures if not measure.is_change]
    if amount.digits > 3:
        return levels
    levels = [m for m in levels if any(map(sentence.named, m.dimensions))] or levels
    quoted = {
        fact.measure for other in sentence.amounts if other is not amount for fact in other.facts
    }

    def fit(measure: Measure) -> int:
        return len(measure.topic & sentence.words - COUNTED)

    best = max(map(fit, levels), default=0)
    is_named = (m for m in levels if m.words and m.words <= sentence.words)
    return [*dict.fromkeys([*(m for m in levels if fit(m) == best or m in quoted), *is_named])]


def _narrowed(facts: list[Fact], named: dict[str, set[Key]]) -> list[Fact]:
    return [f for f in facts if all(f.keys.get(d) in keys for d, keys in named.items())]


def _previous(fact: Fact) -> list[Fact]:
    """Return the same row's fact of the period before, if there is one."""
    row = {dimension: key for dimension, key in fact.keys.items() if dimension not in TIME}
    earlier = (
        f for f in fact.measure.facts if f.period < fact.period and row.items() <= f.keys.items()
    )
    return sorted(earlier, key=lambda one: one.period)[-1:]


def _as_shares(measure: Measure, facts: list[Fact]) -> list[Operand]:
    if not all(0 <= fact.value <= 100 for fact in measure.facts):
        return []
    scale = 1 if all(fact.value <= 1 for fact in measure.facts) else 100
    return [Operand(fact.value / scale, fact.text, True, fact) for fact in facts]


def _of_a_whole(
    sentence: Sentence, amount: Amount, parts: list[Fact], whole: list[Fact]
) -> Iterator[Result]:
    """Yield the total of some rows, and the named rows' shares of it."""
    size, operands = total(whole), [*map(Operand.of, whole)]
    if not size or not 1 < len(whole) <= MAX_SUMMED:
        return
    if not amount.is_percent:
        if re.search(
            r"(?i)\b(?:total\w*|overall|over|across|all|of|combined|together)\b", sentence.text
        ):
            yield size, operands
    elif len(parts) < len(whole) and (
        COUNT in whole[0].measure.words or _SHARE.search(sentence.text)
    ):
        yield total(parts) / size, operands
        if len(parts) <= MAX_NAMED and not _SUMMING.search(sentence.text):
            yield from ((part.value / size, operands) for part in parts)
