"""Checks a rise or a fall: against a signed change, two stated figures, or the named periods."""

import itertools
import re
from collections.abc import Iterator

from codeact.review.grounding.sentences.clauses import EVERY, Clause, facts_at, grouped, total
from codeact.review.grounding.sentences.facts import Fact, Measure
from codeact.review.grounding.sentences.names import TIME
from codeact.review.grounding.sentences.sentence import Amount, Ruling
from codeact.review.grounding.sentences.words import any_of, concepts, is_more_good

_MOVING = r"is are was were be been went gone goes edged moved ticked crept trended ly % , \("
_MOVED = "(?:^|" + "|".join(rf"(?<={word}\s)|(?<={word})" for word in _MOVING.split()) + ")"
"""The places where "up" is a direction, as it is not in "make up" or "caught up"."""
UP = any_of(
    r"rose ris(?:e[sn]?|ing) gr[eo]w(?:s|n|ing|th)? increas(?:e[sd]?|ing) climb(?:s|ed|ing)?"
    r" jump(?:s|ed|ing)? gain(?:s|ed|ing)? surg(?:e[sd]?|ing) soar(?:s|ed|ing)? upwards?"
    rf" {_MOVED}up(?!\sto|-)"
    r" doubled tripled rebound(?:s|ed)? expand(?:s|ed)"
)
DOWN = any_of(
    r"f[ae]ll(?:s|en|ing)?(?!\s(?:short|within|between|in\s(?:the\s)?range|into|on|under|outside))"
    r" drop(?:s|ped|ping)? declin(?:e[sd]?|ing) decreas(?:e[sd]?|ing) shr[aiu]nk(?:s|ing)?"
    r" dip(?:s|ped)? slip(?:s|ped) slid slump(?:s|ed)? plung(?:e[sd]?) sank tumbled downwards?"
    rf" {_MOVED}down(?!\sto|-) halved reduction contracted eased"
)
IMPROVED = any_of(r"improv(?:e[sd]?|ing|ement) recover(?:ed|s)")
WORSENED = any_of(r"worsen(?:s|ed|ing)? deteriorat(?:e[sd]?|ing) weakened")
FLAT = any_of(r"flat unchanged (?:held|stayed|remained)\s(?:steady|stable|constant|the\ssame)")
MAX_FLAT = 0.15
"""Nobody calls a change of more than this share flat."""
_FACTORS = {"doubled": 2, "tripled": 3, "halved": 0.5}
_HEDGES = r"(?:(?:about|around|roughly|nearly|almost|over|just|only|some|approximately|another) )*"
_BY = re.compile(rf"(?i)(?: \w+ly)?(?: of| by|[^\d,;]{{0,40}} by|,? by)? \(?{_HEDGES}[-−+$€£*]*")
_FROM = re.compile(rf"(?i)\bfrom (?:[^\d,;]{{0,25}}?|\S+ \d{{4}}\D{{0,4}}){_HEDGES}[-−$€£*(]*$")
_TO = re.compile(rf"(?i)\bto (?:[^\d,;]{{0,25}}?|\S+ \d{{4}}\D{{0,4}}){_HEDGES}[-−$€£*(]*$")
_BASE = re.compile(r"(?i)\b(?:from|between|on|over|vs\.?|versus|against|compared \w+) (?:the )?$")
_MOVEMENTS = concepts("inflation return raise yield coef slope trend cagr vs variance")
_SUBTRACTING = re.compile(r"(?i)[\w)\]] ?- ?[\w(]|pct_change|diff|\.sub|fit\(|regress|ols")
_SIGNED = concepts("change")
_OVER_TIME = any_of(
    r"over\s(?:the|time) trend\w* steadily overall since across\sthe year\son\syear"
)
_PARTLY = any_of(
    r"most mostly few one two three four five only then before until first again \w+est"
)


def directions(clause: Clause) -> Iterator[Ruling]:
    sign = {UP: 1, IMPROVED: 1, DOWN: -1, WORSENED: -1, FLAT: 0}.get(clause.cue.re)
    is_judged = clause.cue.re in (IMPROVED, WORSENED)
    if sign is None or clause.is_unsure or (is_judged and not is_more_good(clause.words)):
        return
    stated = [*_of_a_change(clause, sign), *_of_two_figures(clause, sign)]
    yield from stated
    # "Sick days rise with age (r = -0.4)" speaks of a correlation.
    if sign and clause.sentence.text.startswith(" with ", clause.cue.end()):
        quoted = (fact for amount in clause.amounts for fact in amount.facts)
        yield from clause.rule(
            (f.value * sign > 0, [f]) for f in quoted if f.measure.is_correlation
        )
        return
    if not stated and not _PARTLY.search(clause.plain):
        if not re.search(r"(?i)\b(?:more|less|faster|slower|than|slow\w+)\b", clause.plain):
            yield from clause.rule(_of_periods(clause, sign))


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
    elif amount.facts and all(map(_is_signed, amount.facts)):
        yield from clause.rule((fact.value * sign >= 0, [fact]) for fact in amount.facts)


def _is_signed(fact: Fact) -> bool:
    """Whether a fact's sign tells its direction. A plain difference may be taken either way."""
    measure = fact.measure
    name = measure.name.replace("_", " ")
    if DOWN.search(name) or ("diff" in measure.words and ".diff(" not in measure.output.code):
        return False
    if fact.value < 0 or fact.text.startswith("+"):
        return True
    is_named = measure.topic & _SIGNED or UP.search(name) or "pct_change" in measure.output.code
    return bool(is_named or measure.is_change) and "abs(" not in measure.output.code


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
    if not is_loss and not _moves(clause, old.value, new.value, sign):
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


def _moves(clause: Clause, old: float, new: float, sign: int) -> bool:
    factor = _FACTORS.get(clause.cue[0].lower())
    if not sign:
        return abs(new - old) <= MAX_FLAT * abs(old)
    if not factor or old <= 0 or new <= 0:
        return (new - old) * sign > 0
    reached = (new / old / factor) ** sign
    if re.search(r"(?i)more than $", clause.sentence.text[: clause.cue.start()]):
        return reached > 1
    return 0.8 < reached < 1.3


def _of_periods(clause: Clause, sign: int) -> Iterator[tuple[bool, list[Fact]]]:
    """Yield each way to read a rise or a fall from the rows that the clause names."""
    named = [keys for _, keys in clause.periods]
    others = [dimension for dimension in clause.dimensions if dimension not in TIME]
    is_every = bool(EVERY.search(clause.plain))
    found = False
    for facts in clause.series(TIME) if _shows_levels(clause) else ():
        spare = {d for fact in facts for d in fact.keys} - {*TIME}
        is_each = is_every and any(len({f.keys.get(d) for f in facts}) > 1 for d in spare)
        rows = grouped(facts, spare if is_each else others).values()
        for steps in zip(
            *(_steps(clause, row, is_every and not is_each) for row in rows), strict=False
        ):
            pairs = [pair for step in steps for pair in step]
            wrong = [(a, b) for a, b in pairs if not _moves(clause, total(a), total(b), sign)]
            old, new = (wrong or pairs)[0]
            found = True
            yield not wrong, [old[0], new[0], *old[1:2], *new[1:2]]
    if found or not sign or clause.cue[0].lower() in _FACTORS:
        return
    for facts in clause.series([*TIME, *others], wants_changes=True):
        for dimension in others:
            keys = {mention.key for mention in clause.named(dimension)}
            facts = [fact for fact in facts if fact.keys.get(dimension) in keys]
        if any(fact.period for fact in facts) and not is_every:
            facts = facts_at(facts, named[-1]) if len(named) == 1 or _are_adjacent(clause) else []
        if facts and all(map(_is_signed, facts)):
            wrong_ones = [fact for fact in facts if fact.value * sign < 0]
            if is_every or len(wrong_ones) in (0, len(facts)):
                yield not wrong_ones, wrong_ones or facts


def _are_adjacent(clause: Clause) -> bool:
    months = [keys.get("month") for _, keys in clause.periods]
    return len(months) == 2 and isinstance(months[0], int) and months[1] == months[0] % 12 + 1


def _shows_levels(clause: Clause) -> bool:
    """Whether no differenced or running series could be taken for the plain one."""
    for output in clause.sentence.outputs:
        is_told_apart = any(measure.is_change for measure in output.measures)
        if re.search(r"cumsum|rolling", output.code):
            return False
        if re.search(r"pct_change|\.diff\(", output.code) and not is_told_apart:
            return False
    return True


Step = tuple[list[Fact], list[Fact]]


def _steps(clause: Clause, facts: list[Fact], is_steady: bool) -> Iterator[list[Step]]:
    """Yield each reading of which periods are compared. All the steps of a reading must hold."""
    by_period = grouped((fact for fact in facts if fact.period), TIME)
    line = [by_period[key] for key in sorted(by_period, key=lambda key: [k or 0 for k in key])]
    # Months with no year may run over a new year, if they are printed in the calendar's order.
    months = [some[0].keys.get("month") for some in by_period.values()]
    if all(isinstance(a, int) and b == a % 12 + 1 for a, b in itertools.pairwise(months)):
        line = [*by_period.values()]
    places = [
        [at for at, some in enumerate(line) if facts_at(some, keys)] for _, keys in clause.periods
    ]
    if len(line) < 2 or not all(places):
        return
    if len(places) == 1 and len(places[0]) == len(line):
        places = []
    if any(len(some) > 1 for some in places):
        return
    named = [some[0] for some in places]
    if not named:
        if is_steady:
            yield list(itertools.pairwise(line))
        elif len(line) == 2 or _OVER_TIME.search(clause.text):
            half = len(line) // 2
            yield [(line[0], line[-1])]
            yield [(sum(line[:half], []), sum(line[-half:], []))]
        return
    first = clause.periods[0][0]
    lead = clause.sentence.text[: first.start].lower()
    is_list = len(clause.sentence.listed_with(first)) > 1 and not lead.endswith("between ")
    if len(named) == 2 and not is_list:
        low, high = sorted(named)
        if not any(_BASE.search(clause.sentence.text, 0, m.start) for m, _ in clause.periods):
            return
        yield (
            list(itertools.pairwise(line[low : high + 1]))
            if is_steady and low < high
            else [(line[low], line[high])]
        )
    elif lead.endswith(("since ", "after ", "from ", "on ", "with ", "to ", "by ", "through ")):
        (at, *_) = named
        if lead.endswith(("to ", "by ", "through ")) and at:
            yield from ([(line[other], line[at])] for other in (0, at - 1))
        elif at + 1 < len(line):
            yield from ([(line[at], line[other])] for other in (at + 1, -1))
    elif all(named) and (is_list or len(named) == 1):
        if not re.search(r"(?i)year[- ](?:on|over|earlier|before|ago)|last year|yoy", clause.text):
            yield [(line[at - 1], line[at]) for at in named]
