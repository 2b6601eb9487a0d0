"""Checks that a figure is told in the scale, the unit and with the sign that it has."""

import re
from collections.abc import Iterator

from codeact.review.grounding.sentences.facts import Fact, Measure
from codeact.review.grounding.sentences.sentence import Amount, Match, Ruling, Sentence
from codeact.review.grounding.sentences.words import (
    CHANGES,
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
_PERCENT_WORDS = re.compile(r"(?i)%|per ?cent|pct|prozent")
_POINTS = any_of(r"pp (?:pct|percentage).(?:points?|pts)")
_COUNTING = re.compile(r"value_counts\(\)|\.(?:size|count|nunique|sum)\(|crosstab")
_FAMILIES = [
    [any_of(unit) for unit in family]
    for family in (
        (r"usd dollars?", "eur euros?", "gbp sterling", "jpy yen", "inr rupees?", "chf francs?"),
        ("seconds? secs?", "minutes? mins?", "hours? hrs?", "days?", "weeks?", "months?", "years?"),
        ("mg milligrams?", "g grams?", "kg kilograms? kilos?", "tonnes? tons?", "lbs? pounds?"),
        ("mm millimet(?:er|re)s?", "cm centimet(?:er|re)s?", "met(?:er|re)s?", "inch(?:es)?"),
        ("km kilomet(?:er|re)s?", "miles?", "met(?:er|re)s?"),
        ("ml millilit(?:er|re)s?", "lit(?:er|re)s?", "gallons?"),
        ("wh", "kwh", "mwh", "gwh"),
        ("celsius c", "fahrenheit f"),
        ("ms milliseconds?", "seconds? secs? s"),
    )
]
"""Units that are easily taken for each other."""
_SYMBOLS = str.maketrans({"$": " usd ", "€": " eur ", "£": " gbp ", "¥": " jpy ", "₹": " inr "})
_EARNINGS = concepts("profit net margin balance surplus")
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


def _name_of(measure: Measure) -> str:
    """Return all that describes a measure: its name, its title, and its data's unit."""
    units = measure.output.vocabulary.units
    own = [unit for name, unit in units.items() if name in measure.name]
    return " ".join([measure.name, measure.block.title, *own])


def rescaled(sentence: Sentence, amount: Amount) -> Iterator[Match]:
    """Yield the facts that a figure stands for in their own scale: 28,200 for `sales_k` 28.2."""
    for low, high, scale in amount.ranges():
        for size in (1e3, 1e6, 1e9) if scale == amount.figure.scale else ():
            for output in sentence.outputs:
                for fact in output.between(low / size, high / size):
                    if scale_in(_name_of(fact.measure)) == size:
                        yield Match(fact, scale / size)


def is_in_another_scale(sentence: Sentence, amount: Amount, match: Match) -> bool:
    measure, written = match.fact.measure, amount.figure.scale
    name, vocabulary = _name_of(measure), sentence.vocabulary
    if amount.is_percent and amount.is_points and {SHARE, stem("change")} <= measure.words:
        return not (_POINTS.search(name) or re.search(r"diff\(|share|rate", measure.output.code))
    if amount.is_percent and not amount.is_points and _POINTS.search(name):
        return sentence.is_english
    if amount.is_percent:
        return _is_no_such_percentage(match, name)
    if written == 1:
        is_dropped = match.factor == 1 and scale_in(name) > 1
        return is_dropped and sentence.is_english and scale_in(sentence.text) == 1
    if match.factor != 1 or re.search(r"\d ?mm?$", amount.figure.text):  # It may mean metres.
        return match.factor == written > 1 and scale_in(name) > 1
    if scale_in(name) != 1:
        return not says_scale(name, written)
    units = " ".join(vocabulary.units.values())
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
    if fact.text.endswith("%") or (_HUNDREDFOLD.search(code) and COUNT not in measure.words):
        return False
    if max(sizes) <= 1:
        is_given = any(
            _PERCENT_WORDS.search(n) for n in measure.output.vocabulary.amounts if n in code
        )
        return not is_given and (not is_said or bool(re.search(r"normalize|pct_change|/", code)))
    if is_said or measure.topic & RATES:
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


def is_in_another_unit(amount: Amount, fact: Fact) -> bool:
    """Whether the unit beside a figure is one of a kind of which its measure has another."""
    measure, vocabulary = fact.measure, fact.measure.output.vocabulary
    beside = re.findall(r"[$€£¥₹]-?$|\b[A-Z]{3} $", amount.before)
    beside += re.findall(r"^[ -]?(?:[$€£¥₹]|°?[^\W\d]+)", amount.after)
    said = " ".join(beside).translate(_SYMBOLS)
    code = measure.output.code
    used = [name for name in vocabulary.amounts if name in code]
    sources = " ".join(f"{name} {vocabulary.units.get(name, '')}" for name in used)
    named = re.sub(r"(?i)\b(?:per|by|each|a)[ _]\w+", "", _name_of(measure).replace("_", " "))
    own = f"{fact.text} {named}".translate(_SYMBOLS)
    for at, family in enumerate(_FAMILIES):
        for unit in (unit for unit in family if unit.search(said)):
            known = own
            if not any(other.search(own) for other in family):
                if at or COUNT in measure.words:  # Only a currency surely outlasts a computation.
                    continue
                known = f"{sources} {vocabulary.notes}".translate(_SYMBOLS)
            is_converted = at and re.search(r"[*/] ?\d", code)
            has_other = any(other.search(known) for other in family)
            if has_other and not (unit.search(known) or is_converted):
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
        return bool(re.search(r"(?i)\b(?:a (?:net )?(?:loss|deficit) of) \W?$", amount.before))
    if fact.value > 0 or not sentence.is_english or _NEGATIVE.search(sentence.text):
        return False
    return bool(_STATED.search(amount.before)) and not fact.measure.words & {"statistic", "stat"}
