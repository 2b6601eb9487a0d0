"""Checks a range or a bound against the rows that it covers."""

import itertools
import re
from collections.abc import Iterator

from codeact.review.grounding.sentences.clauses import EVERY, Clause
from codeact.review.grounding.sentences.facts import Fact
from codeact.review.grounding.sentences.names import TIME
from codeact.review.grounding.sentences.sentence import Amount, Ruling, Sentence
from codeact.review.grounding.sentences.series import facts_at, series_of
from codeact.review.grounding.sentences.units import scale_in
from codeact.review.grounding.sentences.words import any_of

_FIGURE = r"(?=\s(?:(?:about|roughly|around|the)\s)?[-−$€£*]*\d)"
RANGE = any_of(rf"(?:between|(?:rang|var[iy])\w*\s(?:\w+\s){{0,2}}from|range\sof){_FIGURE}")
ABOVE = any_of(rf"(?:above|over|(?:more|higher|greater)\sthan|at\sleast|exceed\w*|topped){_FIGURE}")
BELOW = any_of(rf"(?:below|under|(?:less|fewer|lower)\sthan){_FIGURE}")
_STAYING = any_of(r"stay\w* remain\w* held kept")
_NEVER = any_of(r"no never none")
_MOSTLY = any_of(
    r"most\w* half \w*quartile typical\w* usual\w* interval middle general\w*"
    r" top bottom (?<!all\s)(?:two|three|four|five) smaller larger many majority bulk"
)
_OF_A_CHANGE = re.compile(
    r"(?i)(?: \w+)? (?:more|less|fewer|higher|lower|above|below|times|ahead)\b"
)
Reading = tuple[bool, list[Fact]]


def bounds(clause: Clause) -> Iterator[tuple[Ruling, list[Amount]]]:
    """Yield a ruling on a range or a bound, with the figures that state it."""
    cue = clause.cue
    following = [amount for amount in clause.sentence.amounts if amount.start > cue.start()]
    if not following or following[0].start - cue.end() > 12:
        return
    if cue.re is RANGE and following[1:] and not (clause.is_unsure or _MOSTLY.search(clause.text)):
        yield from ((one, following[:2]) for one in clause.rule(_in_range(clause, following[:2])))
    elif cue.re in (ABOVE, BELOW):
        rulings = [*_of_a_figure(clause, following[0])] or clause.rule(
            _in_bound(clause, following[0])
        )
        yield from ((ruling, following[:1]) for ruling in rulings)


def has_owners(sentence: Sentence, ends: list[Amount]) -> bool:
    """Whether a range says whose its ends are, as in "from 120 for Tea to 885 for Latte"."""
    return any(ends[0].end <= mention.start < ends[-1].start for mention in sentence.mentions)


def _of_a_figure(clause: Clause, bound: Amount) -> Iterator[Ruling]:
    """Rule on "0.47 is below 0.05"."""
    sentence, cue = clause.sentence, clause.cue
    for amount in sentence.amounts:
        link = re.fullmatch(
            r"\)?,? (?:is|was) (?:\w+ly |well |just )?", sentence.text[amount.end : cue.start()]
        )
        is_alike = amount.is_percent == bound.is_percent and not _OF_A_CHANGE.match(bound.after)
        is_wrong = amount.value != bound.value and (amount.value > bound.value) != (cue.re is ABOVE)
        if link and is_alike and is_wrong:
            yield Ruling(False, *cue.span(), amount.figure.text)


def _covered(clause: Clause, amounts: list[Amount]) -> Iterator[list[Fact]]:
    """Yield the rows of each measure that a range may be about."""
    sentence = clause.sentence
    every = {dimension for measure in sentence.measures for dimension in measure.dimensions}
    # A name that follows a figure says whose that is, and does not narrow the range down.
    owning = {m.dimension for m in sentence.mentions if m.start >= amounts[0].end}
    owning = owning if has_owners(sentence, amounts) else set()
    quoted = [fact for amount in amounts for fact in amount.facts]
    for wants_changes in (False, True):
        for facts in series_of(clause, every, wants_changes):
            for dimension in {*clause.dimensions} - {*TIME} - owning:
                keys = {mention.key for mention in clause.named(dimension)}
                facts = [fact for fact in facts if fact.keys.get(dimension) in keys]
            if not owning & {*TIME}:
                facts = _in_span(clause, facts)
            is_meant = clause.is_of_changes == wants_changes or any(f in facts for f in quoted)
            if facts and is_meant:
                yield facts


def _in_span(clause: Clause, facts: list[Fact]) -> list[Fact]:
    if not clause.periods:
        return facts
    if not any(fact.period for fact in facts):
        return facts if all({*keys} == {"year"} for _, keys in clause.periods) else []
    named = [facts_at(facts, keys) for _, keys in clause.periods]
    if not all(named):
        return []
    first = clause.periods[0][0]
    lead = clause.sentence.text[: first.start].lower()
    periods = [fact.period for some in named for fact in some]
    is_span = lead.endswith("between ") or len(clause.sentence.listed_with(first)) == 1
    if len(named) == 2 and is_span:
        return [fact for fact in facts if min(periods) <= fact.period <= max(periods)]
    if re.search(r"(?:since|after|before|until|from|through|to|by) $", lead):
        return []
    return list(itertools.chain(*named))


def _sizes(amount: Amount, facts: list[Fact], is_percent: bool) -> tuple[float, float]:
    """Return the least and the greatest value that a figure allows, in the facts' own scale."""
    reading, scale = amount.readings[0]
    value, step = abs(amount.value), reading.step
    if is_percent:
        is_fraction = all(abs(f.value) <= 1 and not f.text.endswith("%") for f in facts)
        factor = (0.01 if is_fraction else 1) / scale
        value, step = value * factor, step * factor
    elif (size := scale_in(facts[0].measure.description)) > 1 and scale > 1:
        value, step = value / size, step / size
    slack = max(step / 2, value * 0.05 if amount.figure.hedge == "about" else 0)
    value *= amount.sign or 1
    return value - slack, value + slack


def _in_range(clause: Clause, ends: list[Amount]) -> Iterator[Reading]:
    if not re.search(r"\b(?:and|to)\b|[-–]", clause.sentence.unnamed(ends[0].end, ends[1].start)):
        return
    for facts in _covered(clause, ends):
        sizes = [size for end in ends for size in _sizes(end, facts, ends[1].is_percent)]
        # An end that is a rounding of a row's figure covers that row.
        sizes += [fact.value for end in ends for fact in end.facts if fact in facts]
        low, high = min(sizes), max(sizes)
        outside = [fact for fact in facts if not low <= fact.value <= high]
        if len(facts) < 2 or len(outside) == len(facts):
            continue
        is_of_them = all(any(f.measure is facts[0].measure for f in end.facts) for end in ends)
        if not outside and (is_of_them or high <= 2 * max(fact.value for fact in facts)):
            yield True, facts
        elif outside and (is_of_them or _STAYING.search(clause.text) or EVERY.search(clause.text)):
            yield False, outside


def _in_bound(clause: Clause, amount: Amount) -> Iterator[Reading]:
    lead = clause.sentence.text[clause.start : clause.cue.start()]
    is_never = bool(_NEVER.search(lead)) and not re.search(
        r"(?i)\bother|\belse|except", clause.text
    )
    is_of_a_change = re.search(r"(?i)\b(?:by|up|down|rose|grew|most|\w+ing) $", lead)
    if (clause.is_unsure and not is_never) or is_of_a_change or _OF_A_CHANGE.match(amount.after):
        return
    is_every = is_never or EVERY.search(clause.plain) or _STAYING.search(lead)
    for facts in _covered(clause, [amount]):
        bound = sum(_sizes(amount, facts, amount.is_percent)) / 2
        is_of_named = clause.dimensions and len(facts) <= len(clause.sentence.mentions)
        is_of_named = is_of_named and len(clause.amounts) == 1
        # A bound far from every value is about something else.
        is_near = any(bound / 2 < fact.value < bound * 2 for fact in facts)
        if amount.is_percent and max(abs(fact.value) for fact in facts) > 100:
            continue
        if (is_every or is_of_named) and is_near:
            wants_above = (clause.cue.re is ABOVE) != is_never
            wrong = [f for f in facts if f.value != bound and (f.value > bound) != wants_above]
            is_sure = clause.words & facts[0].measure.topic or any(f in facts for f in amount.facts)
            if is_every or not wrong or is_sure:
                yield not wrong, wrong or facts
