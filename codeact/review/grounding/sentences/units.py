"""Checks that a figure is told in the scale, the unit and with the sign that it has."""

import itertools
import re
from collections.abc import Iterator

from codeact.review.grounding.matching import range_of
from codeact.review.grounding.sentences.facts import Fact
from codeact.review.grounding.sentences.quantities import MONEY, units_beside, units_in, with_per
from codeact.review.grounding.sentences.sentence import Amount, Match, Ruling, Sentence
from codeact.review.grounding.sentences.words import (
    CHANGES,
    CORRELATION,
    COUNT,
    RATES,
    SHARE,
    any_of,
    concepts,
    stem,
)

_SCALES = {
    1e9: any_of(r"billions? bn mrd (?<=[(\[_$€£])b 1e9 1_000_000_000 1000000000"),
    1e6: any_of(r"millions? mio mn (?<=[(\[_$€£\d])m m(?:usd|eur) lakh crore 1e6 1_?000_?000"),
    1e3: any_of(r"thousands? (?<![\d,._])000s? tsd (?<=[(\[_$€£\d])k k(?:usd|eur) 1e3 1_?000(?!_)"),
    0.01: any_of("cents? ¢"),
}
"""The words by which a name or some code says that its numbers are in a scale."""
_HUNDREDFOLD = re.compile(r"\* ?100\b|\b100(?:\.0)? ?\*|mul\(100")
_CONVERTING = re.compile(r"[*/] ?(?!100\b)\d")
_PERCENT_WORDS = re.compile(r"(?i)%|per ?cent|pct|prozent")
_POINTS = any_of(r"pp (?:pct|percentage).(?:points?|pts)")
_COUNTING = re.compile(r"value_counts\(\)|\.(?:size|count|nunique|sum)\(|crosstab")
_PER = re.compile(r"(?:per[ _]|/)([^\W_]+)")
_WITHOUT_UNIT = concepts("pct chi p")
_EARNINGS = concepts("income profit net margin balance surplus")
_STATED = re.compile(r"(?i)(?:\b(?:was|is|were|are|of|at|r)|[=:]) ?[$€£]?$")
_NEGATIVE = any_of(
    r"negativ\w+ minus los[st]\w* deficit\w* below under\w* less\w* lower\w* fewer short\w* down"
    r" f[ae]ll\w* drop\w* declin\w+ decreas\w+ reduc\w+ shr[aiu]nk\w* cut\w* invers\w+ behind"
    r" refund\w* outflows? spen[dt]\w* cost\w* early earlier gap differ\w+ absolute magnitude"
    r" dip\w* contract\w+ slump\w* worse worst miss\w+ owe\w* debits? withdraw\w+ expenses? t z"
)


def scale_in(text: str) -> float:
    return next((scale for scale, words in _SCALES.items() if words.search(text)), 1)


def says_scale(text: str, scale: float) -> bool:
    nearest = next((size for size in _SCALES if scale >= size / 10.1), 0.01)
    return bool(_SCALES[nearest].search(text))


def rescaled(sentence: Sentence, amount: Amount) -> Iterator[Match]:
    """Yield the facts that a figure stands for once converted, as "1.8 tonnes" for 1,828 kg."""
    said = units_beside(amount.before, amount.after)
    if not sentence.is_english and len(sentence.text.split()) > 4:  # "1.122" may round 1122.3.
        for reading, scale in (pair for pair in amount.readings if pair[0].foreign):
            ends = range_of(reading, amount.figure.hedge or "about", False)
            found = (fact for output in sentence.outputs for fact in output.between(*ends))
            yield from (
                Match(f, scale)
                for f in found
                if amount.standing == "lacking" and scale == amount.figure.scale
            )
    for measure in sentence.measures if not amount.is_percent else ():
        sizes = {scale_in(measure.description), scale_in(sentence.vocabulary.titles)} - {1, 0.01}
        for unit, own in itertools.product(said, units_in(measure.description) if said else ()):
            if unit.kind == own.kind and unit != own and unit.size:
                sizes.add(own.size / unit.size)
        for size, (low, high, scale) in itertools.product(sizes, amount.ranges()):
            for fact in measure.output.between(low / size, high / size):
                if fact.measure is measure and scale == amount.figure.scale:
                    yield Match(fact, scale / size, is_converted=True)


def is_in_another_scale(sentence: Sentence, amount: Amount, match: Match) -> bool:
    measure, written = match.fact.measure, amount.figure.scale
    name, vocabulary = measure.description, sentence.vocabulary
    if amount.is_percent and amount.is_points and {SHARE, stem("change")} <= measure.words:
        return not (_POINTS.search(name) or re.search(r"diff\(|share|rate", measure.output.code))
    if amount.is_percent and not amount.is_points and _POINTS.search(name):
        return sentence.is_english
    if amount.is_percent and "varia" in amount.after[:25] and CORRELATION in measure.topic:
        return stem("rsquared") not in measure.words and "**" not in measure.output.code
    if amount.is_percent:
        return _is_no_such_percentage(match, name)
    if written == 0.01 and measure.topic & RATES:  # "11 cents in the dollar" is 11%.
        return False
    if written == 1:
        is_money = any(unit.kind == MONEY for unit in units_beside(amount.before, amount.after))
        return is_money and scale_in(name) > 1 and scale_in(sentence.text) == 1
    if match.factor != 1 or re.search(r"\d ?mm?$", amount.figure.text):  # It may mean metres.
        return match.factor == written > 1 and scale_in(name) > 1
    if scale_in(name) != 1:
        return not says_scale(name, written)
    units = " ".join([*vocabulary.units.values(), vocabulary.titles])
    hints = f"{measure.output.code}\n{measure.output.text}\n{vocabulary.notes}\n{units}"
    return not says_scale(hints, written)


def _is_no_such_percentage(match: Match, name: str) -> bool:
    fact, measure = match.fact, match.fact.measure
    code, sizes = measure.output.code, [abs(one.value) for one in measure.facts or [fact]]
    is_said = fact.text.endswith("%") or _PERCENT_WORDS.search(name)
    if match.factor != 1:
        is_scaled = is_said and max(sizes) > 1 and _HUNDREDFOLD.search(code)
        return (
            fact.text.endswith("%") or bool(is_scaled) or ("." not in fact.text and fact.value > 1)
        )
    beside = [m for m in measure.output.measures if m.block is measure.block and m is not measure]
    if not is_said and measure.block.is_table:
        # Where one column is named as a percentage, a column of whole numbers beside it is none.
        is_whole = len(sizes) > 1 and all(size.is_integer() for size in sizes)
        if (
            is_whole
            and not measure.topic & RATES
            and any(_PERCENT_WORDS.search(m.name) for m in beside)
        ):
            return True
        is_of_large = any(one.value > 100 for other in beside for one in other.facts)
        if measure.is_change and is_of_large and not re.search(r"/|pct|div|100", code):
            return True
    if fact.text.endswith("%") or (_HUNDREDFOLD.search(code) and COUNT not in measure.words):
        return False
    if max(sizes) <= 1:
        is_given = any(
            _PERCENT_WORDS.search(n) for n in measure.output.vocabulary.amounts if n in code
        )
        return not is_given and (not is_said or bool(re.search(r"normalize|pct_change|/", code)))
    if is_said:
        return False
    asked = re.findall(r"\((.*?)\)", measure.output.vocabulary.notes)
    is_quotient = "/" in code and not measure.words
    if is_quotient or units_in(" ".join([name, *asked])):
        return not measure.topic & RATES - CHANGES
    if measure.topic & RATES:
        return False
    are_whole = all(size.is_integer() for size in sizes)
    return max(sizes) > 1000 or (are_whole and (len(sizes) > 1 or bool(_COUNTING.search(code))))


def of_a_label(sentence: Sentence, amount: Amount) -> Iterator[Ruling]:
    """Rule on a percentage whose digits an output has only as a row's label, such as an hour."""
    if amount.is_percent and amount.standing == "held" and not amount.matches:
        digits = re.sub(r"[^\d.]", "", amount.figure.text)
        facts = (fact for measure in sentence.measures for fact in measure.facts)
        if row := next((fact for fact in facts if digits in fact.labels), None):
            yield Ruling(False, amount.start, amount.end, f"it only as a label, in {row}")


def is_in_another_unit(amount: Amount, match: Match) -> bool:
    """Whether the unit beside a figure is of a kind of which its measure has another."""
    fact = match.fact
    measure, vocabulary = fact.measure, fact.measure.output.vocabulary
    said, code = units_beside(amount.before, amount.after), measure.output.code
    own = units_in(f"{fact.text} {measure.description}") if said else set()
    is_a_ratio = re.search(r"(?i)per|/|pro\b", measure.name) or measure.block.title
    told_per, own_per = (
        units_in(" ".join(_PER.findall(text)))
        for text in (amount.after[:16], with_per(measure.name))
    )
    if any(a.kind == b.kind != "time" and a != b for a in told_per for b in own_per):
        return not match.is_converted
    for unit in said - own:
        # A share or a test's statistic has no unit, and a weight has none of money.
        if measure.words & _WITHOUT_UNIT and not own and "." in fact.text and unit.kind != MONEY:
            return True
        if CORRELATION in measure.words and measure.is_correlation:
            return True
        named = {other.kind for other in units_in(measure.name)} - {"time"}
        if named and unit.kind == MONEY and MONEY not in named and not is_a_ratio:
            return True
        known = {other for other in own if other.kind == unit.kind}
        is_a_count = COUNT in measure.topic and not own and "." not in fact.text
        if unit.kind != MONEY and (is_a_count or (named and not known and not is_a_ratio)):
            beside = (m for m in measure.output.measures if m.block is measure.block)
            if any(unit in units_in(other.description) for other in beside):
                return True
        if unit.kind == MONEY and not known:
            if COUNT in measure.topic and not own and measure.words and "." not in fact.text:
                return True
            # Only a currency surely outlasts a computation.
            used = (f"{n} {vocabulary.units.get(n, '')}" for n in vocabulary.amounts if n in code)
            known = {u for u in units_in(" ".join([*used, vocabulary.notes])) if u.kind == MONEY}
        is_converted = unit.kind != MONEY and (match.is_converted or _CONVERTING.search(code))
        if known and unit not in known and not is_converted:
            return True
    return False


def has_another_sign(sentence: Sentence, amount: Amount, fact: Fact) -> bool:
    if fact.measure.words & CHANGES - {stem("change")} or not fact.value:
        return False  # A difference may have been taken either way round.
    if amount.sign:
        is_signed = fact.value < 0 or not re.search(r"abs\(", fact.measure.output.code)
        is_bullet = not amount.before.strip("-–+ $€£")
        is_loss = amount.sign < 0 and _NEGATIVE.search(fact.measure.name.replace("_", " "))
        return is_signed and amount.sign * fact.value < 0 and not (is_bullet or is_loss)
    if (
        fact.value > 0
        and fact.measure.topic & _EARNINGS
        and not _NEGATIVE.search(fact.measure.name)
    ):
        return bool(re.search(r"(?i)\b(?:an? (?:\w+ )?(?:loss|deficit) of) \W?$", amount.before))
    if fact.value > 0 or not sentence.is_english or _NEGATIVE.search(sentence.text):
        return False
    return bool(_STATED.search(amount.before)) and not fact.measure.words & {"statistic", "stat"}
