"""Checks a range or a bound against the rows that it covers, and tells a target from a claim."""

import itertools
import re
from collections.abc import Iterator

from codeact.review.grounding.sentences.clauses import EVERY, Clause, facts_at
from codeact.review.grounding.sentences.facts import Fact
from codeact.review.grounding.sentences.names import TIME, Mention
from codeact.review.grounding.sentences.sentence import Amount, Ruling, Sentence
from codeact.review.grounding.sentences.words import any_of

RANGE = any_of(
    r"(?:between|(?:rang|var[iy])\w*\s(?:\w+\s){0,2}from|range\sof)(?=\s(?:about\s|roughly\s)?[-−$€£*]*\d)"
)
BOUND = any_of(
    r"(?:above|over|more\sthan|at\sleast|exceed\w*|below|under|less\sthan|fewer\sthan)(?=\s[$€£*]*\d)"
)
_LOWER_BOUND = re.compile(r"(?i)above|over|more|at|exceed")
_STAYING = any_of(r"stay\w* remain\w* held kept")
_NEVER = any_of(r"no never none")
_ADVICE = re.compile(
    r"(?i)\b(?:should|recommend\w*|suggest (?:a|that|\w+ing)|propose|aim\w*|(?:a|the|our) (?:\w+ )?"
    r"(?:target|goal)|ought to|needs? to|must|consider|could|plan to|try to)\b|(?:^\W*|[,:;] (?:so )?|"
    r"\band )(?:bring|raise|cut|reduce|increase|lift|keep|set|grow|lower|push|target|boost|cap|limit"
    r"|get|trim|improve|shift|move|hold|offer|allocate)\b(?! (?:of|in|was|is|were)\b)"
)
_AIMED = re.compile(
    r"(?i)\b(?:to|below|under|above|over|by|at|least|most|than|for|reach|hit|target(?:ing)?|within"
    r"|towards?|beyond|past|an?|(?:target|goal|cap|limit|budget)(?: \w+){0,3} (?:of|is|be))"
    r" (?:about |around |roughly )?[$€£*]*$"
)
_REPORTING = any_of(
    r"was were had rose fell grew since because given which as currently now already"
)


def is_target(sentence: Sentence, amount: Amount) -> bool:
    """Whether a figure is something to aim at, as in "bring its share below 25% next year"."""
    advice = [*_ADVICE.finditer(amount.before)]
    if not advice or not _AIMED.search(amount.before):
        return False
    is_past = re.match(
        r"[^,;]{0,30}\b(?:was|were|has been) (?:met|missed|reached|beaten)", amount.after
    )
    is_met = re.search(r"(?i)\b(?:met|missed|beat|exceeded|reached)\b", amount.before)
    return not (_REPORTING.search(amount.before, advice[-1].end()) or is_past or is_met)


def deadlines(sentence: Sentence, targets: list[Amount]) -> list[Mention]:
    """Return the periods by which the targets are to be met."""
    if not targets:
        return []
    named = (mention for part in TIME for mention in sentence.named(part, targets[0].end))
    return [m for m in named if not _REPORTING.search(sentence.text, targets[0].end, m.start)]


def bounds(clause: Clause) -> Iterator[tuple[Ruling, list[Amount]]]:
    """Yield a ruling on a range or a bound, with the figures that state it."""
    following = [amount for amount in clause.amounts if amount.start > clause.cue.start()]
    if not following or following[0].start - clause.cue.end() > 12:
        return
    if RANGE.fullmatch(clause.cue[0].replace("\n", " ")) or clause.cue[0].lower().startswith(
        ("between", "rang", "var")
    ):
        ends = following[:2]
        if (
            len(ends) == 2
            and not clause.is_unsure
            and not re.search(
                r"(?i)\b(?:most|half|quartile|typical|usual|interval|middle|general)", clause.text
            )
        ):
            for ruling in clause.rule(_in_range(clause, ends)):
                yield ruling, ends
    elif re.match(
        r"(?i)above|over|more than|at least|exceed|below|under|less than|fewer than", clause.cue[0]
    ):
        for ruling in clause.rule(_in_bound(clause, following[0])):
            yield ruling, following[:1]


def _covered(clause: Clause, amounts: list[Amount]) -> Iterator[list[Fact]]:
    """Yield the rows of each measure that a range may be about."""
    sentence = clause.sentence
    every = {d for output in sentence.outputs for m in output.measures for d in m.dimensions}
    # A name that follows a figure says whose that is, and does not narrow the range down.
    owners = {
        m.dimension for m in sentence.mentions if amounts[0].end <= m.start < amounts[-1].end + 25
    }
    owners = (
        owners
        if len(amounts) > 1
        and any(amounts[0].end <= m.start < amounts[1].start for m in sentence.mentions)
        else set()
    )
    along = every - {*clause.dimensions} | {*TIME} | owners
    for wants_changes in (False, True):
        for facts in clause.series(
            along | {*clause.dimensions[:0]}, wants_changes
        ) or clause.series(every, wants_changes):
            for dimension in {*clause.dimensions} - {*TIME} - owners:
                keys = {mention.key for mention in clause.named(dimension)}
                facts = [
                    fact for fact in facts if fact.keys.get(dimension, min(keys, key=str)) in keys
                ]
            if not owners & {*TIME}:
                facts = _in_span(clause, facts)
            if facts and (
                clause.is_of_changes
                or not wants_changes
                or any(f in facts for a in amounts for f in a.facts)
            ):
                yield facts


def _in_span(clause: Clause, facts: list[Fact]) -> list[Fact]:
    if not clause.periods or not any(fact.period for fact in facts):
        return facts
    named = [facts_at(facts, keys) for _, keys in clause.periods]
    if not all(named):
        return []
    lead = clause.sentence.text[: clause.periods[0][0].start].lower()
    periods = [fact.period for some in named for fact in some]
    if len(named) == 2 and (
        lead.endswith("between ") or len(clause.sentence.listed_with(clause.periods[0][0])) == 1
    ):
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
    slack = max(step / 2, value * 0.05 if amount.figure.hedge == "about" else 0)
    value *= amount.sign or 1
    return value - slack, value + slack


def _in_range(clause: Clause, ends: list[Amount]) -> Iterator[tuple[bool, list[Fact]]]:
    between = clause.sentence.unnamed(ends[0].end, ends[1].start)
    if not re.search(r"\b(?:and|to)\b|[-–]", between):
        return
    for facts in _covered(clause, ends):
        sizes = [size for end in ends for size in _sizes(end, facts, ends[1].is_percent)]
        low, high = min(sizes), max(sizes)
        inside = [fact for fact in facts if low <= fact.value <= high]
        if len(facts) > 1 and inside:
            outside = [fact for fact in facts if not low <= fact.value <= high]
            is_of_them = all(any(f.measure is facts[0].measure for f in end.facts) for end in ends)
            is_near = high <= 2 * max(f.value for f in facts) or is_of_them
            if (not outside and is_near) or (
                outside and (is_of_them or _STAYING.search(clause.text))
            ):
                yield not outside, outside or inside


def _in_bound(clause: Clause, amount: Amount) -> Iterator[tuple[bool, list[Fact]]]:
    is_lower = bool(_LOWER_BOUND.match(clause.cue[0]))
    lead = clause.sentence.text[clause.start : clause.cue.start()]
    is_never = bool(_NEVER.search(lead))
    if (clause.is_unsure and not is_never) or re.search(
        r"(?i)\b(?:by|with|only|most|\w+ing) $", lead
    ):
        return
    if re.match(
        r"(?i)(?: \w+)? (?:more|less|fewer|higher|lower|above|below|times|ahead)\b", amount.after
    ):
        return
    is_every = is_never or EVERY.search(clause.plain) or _STAYING.search(lead)
    for facts in _covered(clause, [amount]):
        low, high = _sizes(amount, facts, amount.is_percent)
        bound = (low + high) / 2
        # A bound far from every value is about something else.
        if (is_every or (clause.dimensions and len(facts) == 1)) and any(
            bound / 2 < f.value < bound * 2 for f in facts
        ):
            if not amount.is_percent or max(abs(fact.value) for fact in facts) <= 100:
                wrong = [
                    f
                    for f in facts
                    if f.value != bound and (f.value > bound) != (is_lower != is_never)
                ]
                if is_every or not wrong or any(fact in facts for fact in amount.facts):
                    yield not wrong, wrong or facts
