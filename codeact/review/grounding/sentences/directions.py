"""Checks a rise or a fall: against a signed change or two stated figures."""

import itertools
import re
from collections.abc import Iterator

from codeact.review.grounding.sentences.clauses import Clause
from codeact.review.grounding.sentences.facts import Fact, Measure
from codeact.review.grounding.sentences.names import TIME
from codeact.review.grounding.sentences.sentence import Amount, Ruling
from codeact.review.grounding.sentences.trends import FACTORS, is_signed, moves, trends
from codeact.review.grounding.sentences.words import (
    DOWN,
    GOOD,
    STATISTICS,
    UP,
    any_of,
    concepts,
    is_more_good,
)

IMPROVED = any_of(r"improv(?:e[sd]?|ing|ement) recover(?:ed|s)")
WORSENED = any_of(r"worsen(?:s|ed|ing)? deteriorat(?:e[sd]?|ing) weakened")
FLAT = any_of(r"flat unchanged (?:held|stayed|remained)\s(?:steady|stable|constant|the\ssame)")
_HEDGES = (
    r"(?:(?:about|around|roughly|nearly|almost|over|just|only|some|approximately|another"
    r"|a further) )*"
)
_BY = re.compile(
    rf"(?i)(?: \w+ly)?(?: of| del?| un|[^,;]{{0,40}} um|[^\d,;]{{0,40}} by|,? by)?"
    rf" \(?{_HEDGES}[-−+$€£*]*"
)
_FROM = re.compile(
    rf"(?i)\b(?:from|von) (?:[^\d,;]{{0,25}}?|\S+ \d{{4}}\D{{0,4}}){_HEDGES}[-−$€£*(]*$"
)
_TO = re.compile(rf"(?i)\b(?:to|auf) (?:[^\d,;]{{0,25}}?|\S+ \d{{4}}\D{{0,4}}){_HEDGES}[-−$€£*(]*$")
_ALONG_WITH = re.compile(r" with | (?:as|when) [\w ]+")
_MOVEMENTS = concepts("inflation return raise yield coef slope trend cagr vs variance")
_SUBTRACTING = re.compile(r"(?i)[\w)\]] ?- ?[\w(]|pct_change|diff|\.sub|fit\(|regress|ols")
_PARTLY = any_of(
    r"most mostly few one two three four five only then before until first again \w+est"
    r" more less faster than slow\w+"
)


def directions(clause: Clause) -> Iterator[Ruling]:
    sign = {UP: 1, IMPROVED: 1, DOWN: -1, WORSENED: -1, FLAT: 0}.get(clause.cue.re)
    is_judged = clause.cue.re in (IMPROVED, WORSENED)
    topics = {m.topic - STATISTICS for m in clause.sentence.measures}
    is_good = is_more_good(clause.words, topics.pop() & GOOD if len(topics) == 1 else frozenset())
    if sign is None or clause.is_unsure or (is_judged and not is_good):
        return
    stated = [*_of_a_change(clause, sign), *_of_two_figures(clause, sign)]
    stated = stated or [*clause.rule(_of_a_level(clause, sign))]
    yield from stated
    # "Sick days rise with age (r = -0.4)" speaks of a correlation.
    if sign and (link := _ALONG_WITH.match(clause.sentence.text, clause.cue.end())):
        sign *= -1 if DOWN.search(link[0]) else 1
        quoted = (fact for amount in clause.sentence.amounts for fact in amount.facts)
        if correlations := [fact for fact in quoted if fact.measure.is_correlation]:
            yield from clause.rule((fact.value * sign > 0, [fact]) for fact in correlations)
        if correlations or link[0] == " with ":
            return
    is_a_count = clause.cue[0] in ("added", "lost", "shed")
    is_foreign = not clause.sentence.is_english and len(clause.sentence.text.split()) > 5
    is_foreign = is_foreign and len(clause.periods) != 2
    if not (stated or is_a_count or is_foreign) and not _PARTLY.search(
        re.sub(r"(?i)\ball \w+", "", clause.plain)
    ):
        yield from clause.rule(trends(clause, sign))


def size_of_change(clause: Clause) -> Amount | None:
    """Return the figure that says by how much, as in "fell by 39" or "a 12% rise"."""
    text, cue = clause.sentence.text, clause.cue
    for amount in clause.amounts:
        if amount.start > cue.start() and _BY.fullmatch(text, cue.end(), amount.start):
            return amount
        if re.fullmatch(r"(?:[- ]points?)? ", text[amount.end : cue.start()]) and amount.is_percent:
            return amount
    return None


def is_a_level(measure: Measure) -> bool:
    """Whether a measure surely holds no changes, so that "rose 12%" cannot be quoting it."""
    if measure.is_change or measure.topic & _MOVEMENTS or not measure.facts:
        return False
    if any(fact.value < 0 or fact.text.startswith("+") for fact in measure.facts):
        return False
    name = measure.name.replace("_", " ")
    is_told_apart = measure.block.is_table and any(
        m.is_change and m.block is measure.block for m in measure.output.measures
    )
    return not (UP.search(name) or DOWN.search(name)) and (
        is_told_apart or not _SUBTRACTING.search(measure.output.code)
    )


def _of_a_change(clause: Clause, sign: int) -> Iterator[Ruling]:
    amount = size_of_change(clause)
    if not amount or amount.figure.incidental or not sign:
        return
    if amount.sign * sign < 0 and sign > 0:
        yield Ruling(
            False, clause.cue.start(), clause.cue.end(), f"a change of -{amount.figure.text}"
        )
    elif amount.facts and all(map(is_signed, amount.facts)):
        yield from clause.rule((fact.value * sign >= 0, [fact]) for fact in amount.facts)


def ends_of(clause: Clause) -> tuple[Amount, Amount] | None:
    """Return the figures of "from 410 to 371", in the order of time."""
    size = size_of_change(clause)
    amounts = [one for one in clause.amounts if one is not size and not one.figure.incidental]
    for first, second in itertools.pairwise(amounts):
        between = clause.sentence.text[first.end : second.start]
        if first.is_percent != second.is_percent:
            continue
        if _FROM.search(first.before) and _TO.search(between):
            return first, second
        is_level = _TO.search(first.before) or clause.cue[0].lower() in ("up", "down")
        if (
            _FROM.search(between)
            and is_level
            and (first.end < clause.cue.start() or _TO.search(first.before))
        ):
            return second, first
    return None


def _of_two_figures(clause: Clause, sign: int) -> Iterator[Ruling]:
    if not (ends := ends_of(clause)) or re.search(r"(?i)\b(?:rang|rank|place)", clause.text):
        return
    old, new = ends
    pairs = [(a, b) for a in old.facts for b in new.facts if a.measure is b.measure]
    if any(a.measure.is_change for a, _ in pairs) or old.value == new.value:
        return
    is_loss = any(a.value < 0 and not old.sign for a, _ in pairs)
    if not is_loss and not moves(clause, old.value, new.value, sign):
        shown = f"{old.figure.text} and then {new.figure.text}"
        yield Ruling(False, clause.cue.start(), clause.cue.end(), shown)
    else:
        yield from clause.rule((_may_precede(a, b), [b, a]) for a, b in pairs)


def _may_precede(first: Fact, second: Fact) -> bool:
    """Whether one fact may be the earlier. Without their years, December may precede January."""
    facts = first.measure.facts
    is_printed_first = (
        first in facts and second in facts and facts.index(first) < facts.index(second)
    )
    is_new_year = "year" not in first.keys and first.period > (9,) and second.period < (4,)
    return first.period <= second.period or (is_new_year and is_printed_first)


def _of_a_level(clause: Clause, sign: int) -> Iterator[tuple[bool, list[Fact]]]:
    """Read "fell to 371" against the rows that it may have fallen from."""
    levels = [
        a
        for a in clause.amounts
        if a.start > clause.cue.start() and re.search(r"\bto \W?$", a.before)
    ]
    if len(levels) != 1 or len(clause.amounts) > 1 or not sign or clause.cue[0].lower() in FACTORS:
        return
    for fact in levels[0].facts:
        # The other rows that differ from it in one dimension only, or in their period.
        row = {d: key for d, key in fact.keys.items() if d not in TIME}
        facts = [f for f in fact.measure.facts if f is not fact and not fact.measure.is_change]
        bases = [f for f in facts if row.items() <= f.keys.items() and f.period < fact.period]
        if not fact.period:
            pairs = [d for d, keys in fact.measure.dimensions.items() if len(keys) == 2]
            bases = [
                f
                for f in facts
                if [d for d in row if f.keys.get(d) != row[d]] in ([d] for d in pairs)
            ]
        for base in (
            bases
            if len(clause.periods) > 1 or not fact.period
            else sorted(bases, key=lambda f: f.period)[-1:]
        ):
            yield moves(clause, base.value, fact.value, sign), [base, fact]
        if (
            bases
            and fact.period
            and not re.match(r"(?i)\W*(?:\w+ )?(?:in|on|at|the)\b", levels[0].after)
        ):
            first = min(bases, key=lambda f: f.period)
            yield moves(clause, first.value, fact.value, sign), [first, fact]
