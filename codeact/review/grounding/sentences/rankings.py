"""Puts rows in the order that a word such as "largest" means, and finds their places in it."""

import itertools
import re
from collections.abc import Iterator

from codeact.review.grounding.sentences.clauses import EVERY, Clause, Keys
from codeact.review.grounding.sentences.comparisons import qualifies_plainly
from codeact.review.grounding.sentences.facts import Fact
from codeact.review.grounding.sentences.names import TIME
from codeact.review.grounding.sentences.quantities import units_in
from codeact.review.grounding.sentences.series import facts_at, grouped, series_of, total
from codeact.review.grounding.sentences.words import DOWN, UP, any_of, concepts, is_more_good

_PLACES = ("first", "second", "third", "fourth", "fifth")
_COUNTS = ("one", "two", "three", "four", "five")
_PLACE = "|".join(_PLACES)
HIGHEST = any_of(
    r"highest largest biggest greatest longest oldest heaviest busiest priciest warmest hottest"
    r" slowest(?!.grow)(?<!grew\sslowest)"
    r" happiest fullest wettest tallest steepest sharpest peak(?:s|ed|ing)? the\smost(?!\srecent)"
    r" (?<!-)dominat(?:es?|ed)"
    r" (?<!at\s)(?<!the\s)most(?=\s(?:popular|common|expensive|frequent|profitable|often))"
    r" fastest(?=.grow) (?<=grew\s)fastest"
    r" (?:its|record|all-time)\shigh(?=\s(?:in|of|at|point)\b|[,.])"
    r" (?:höchst|größt|teuerst)e\w? (?:am|die)\smeisten"
    r" l(?:e|a|es)\splus\s(?:élevée?|ch[eè]re?|grande?|forte?)s?"
    r" (?:la|el|con)\smayor(?!\sparte) más\s(?:alt|car)[oa]s?(?!\sque)"
)
LOWEST = any_of(
    r"lowest smallest shortest youngest lightest cheapest quietest coldest coolest driest fewest"
    r" (?<!at\s)least emptiest bottomed"
    r" (?:its|record|all-time)\slow(?=\s(?:in|of|at|point)\b|[,.])"
    r" fastest(?!.grow) quickest"
    r" (?:niedrigst|geringst|kleinst|günstigst|billigst|wenigst)e\w?"
    r" l(?:e|a|es)\s(?:plus\s(?:faible|bas|basse|petite?)|moins\sch[eè]re?)s?"
    r" (?:la|el|con)\smenor más\s(?:baj|barat)[oa]s?(?!\sque)"
)
BEST = any_of(
    r"best strongest (?<!on\s)top(?:s|ped)? leads(?!\s(?:to|from|were|are)) led(?!\s(?:to|by))"
    rf" leading leader (?:rank(?:s|ed)?|c[oa]mes?|is|was|in|finish(?:es|ed))\s(?:{_PLACE})"
    r"(?=[,.]|\s(?:place|with|at|in|by|on|overall|among|and)\b|\s\(|$)"
)
WORST = any_of(r"worst weakest bottom (?:rank(?:s|ed)?|c[oa]mes?|is|finish(?:es|ed))\slast")
_REACHED = re.compile(r"\bto (?:an?|its|their|the) (?:new |record |all-time )?$")
_RELATIVE = concepts("percentage relative fastest rate")
Row = tuple[float, list[Fact]]


def rankings(clause: Clause, along: list[str], named: list[Keys]) -> Iterator[list[Row]]:
    """Yield each ranking that the clause may mean, best first."""
    is_of_changes = (
        bool(UP.search(clause.plain) or DOWN.search(clause.plain)) or clause.is_of_changes
    )
    # What "climbed to a peak" reached is a level.
    if _REACHED.search(clause.sentence.text, 0, clause.cue.start()):
        is_of_changes = False
    series = series_of(clause, along, wants_changes=is_of_changes)
    # In "the best performer, up 38%", only the figure tells what is ranked.
    quoted = [fact for amount in clause.sentence.amounts for fact in amount.facts]
    if clause.cue.re in (BEST, WORST) and any(fact.measure.is_change for fact in quoted):
        series += [] if is_of_changes else series_of(clause, along, wants_changes=True)
    if is_of_changes and not (series and clause.words & _RELATIVE):
        for facts in series_of(clause, [*along, *TIME]):
            for rows in _changes(clause, facts, along):
                yield from ordered(clause, rows, facts)
    for facts in series:
        if not all(own := [facts_at(facts, keys) for keys in named]):
            continue
        if along == list(TIME):
            along = [part for part in TIME if any(part in keys for keys in named) or part == "year"]
        groups = grouped(facts, along).values()
        if len(groups) < 2 or not qualifies_plainly(clause, facts):
            continue
        if all(len(some) == 1 for some in own):
            yield from ordered(clause, [(fact.value, [fact]) for fact in facts], facts)
            continue
        spare = {d for fact in facts for d in fact.keys} - {*along}
        if EVERY.search(clause.plain):
            tables = [
                t
                for some in grouped(facts, spare).values()
                for t in ordered(clause, [(f.value, [f]) for f in some], facts)
            ]
            wrong = [t for t in tables if not is_placed(clause, t, named, first_place(clause))[0]]
            yield from (wrong or tables)[:1]
            continue
        yield from ordered(clause, [(total(some), some) for some in groups], facts)
        yield from ordered(clause, [(total(some) / len(some), some) for some in groups], facts)
        yield from ordered(clause, [(fact.value, [fact]) for fact in facts], facts)
        for some in grouped(facts, spare).values():
            if any(fact in some for fact in quoted):
                yield from ordered(clause, [(fact.value, [fact]) for fact in some], facts)


def _changes(clause: Clause, facts: list[Fact], along: list[str]) -> Iterator[list[Row]]:
    """Yield the rows' changes, in units and in proportion, where only their levels are shown."""
    dated = sorted((fact for fact in facts if fact.period), key=lambda fact: fact.period)
    if along == list(TIME):
        pairs = list(itertools.pairwise(dated))
        if len({fact.period for fact in dated}) < len(dated):
            return
        rows = [(old, new, [new]) for old, new in pairs]
    else:
        lines = [_ends(clause, line) for line in grouped(dated, along).values()]
        if any(len(line) != 2 for line in lines):
            return
        rows = [(old, new, [old, new]) for old, new in lines]
    if rows and all(old.value > 0 for old, _, _ in rows):
        if not clause.words & _RELATIVE:
            yield [(new.value - old.value, shown) for old, new, shown in rows]
        yield [(new.value / old.value - 1, shown) for old, new, shown in rows]


def _ends(clause: Clause, line: list[Fact]) -> list[Fact]:
    """Return the facts of one row between which its change is meant."""
    if len({fact.period for fact in line}) < len(line):
        return []
    named = [fact for _, keys in clause.periods for fact in facts_at(line, keys)]
    if len(named) == 1:
        return line[max(0, line.index(named[0]) - 1) : line.index(named[0]) + 1]
    return sorted(named or [line[0], line[-1]], key=lambda fact: fact.period)


def ordered(clause: Clause, rows: list[Row], facts: list[Fact]) -> Iterator[list[Row]]:
    """Yield the rows from the end that the cue means, or from both ends if that is not known."""
    word = clause.cue[0]
    is_high = clause.cue.re in (HIGHEST, BEST)
    measure = facts[0].measure
    is_judged = clause.cue.re in (BEST, WORST) and not is_more_good(clause.words, measure.topic)
    values = [value for value, _ in rows]
    is_of_falls = DOWN.search(clause.plain) or re.search(
        r"(?i)\b(?:loss|deficit|negative)", clause.plain
    )
    is_of_speed = word.lower() == "slowest" or (
        clause.cue.re is LOWEST and word.lower() in ("fastest", "quickest")
    )
    if len(rows) < 2 or (
        is_of_speed and all(u.kind != "time" for u in units_in(measure.description))
    ):
        return
    if measure.is_correlation and not clause.words & concepts("positive negative"):
        yield sorted(rows, key=lambda row: abs(row[0]), reverse=is_high)
        if clause.cue.re in (BEST, WORST):
            return
    if min(values) < 0 and is_of_falls:
        if is_high or is_judged:
            yield sorted(rows, key=lambda row: row[0])
        return
    if min(values) < 0 and not is_high and UP.search(clause.plain):
        return
    yield sorted(rows, key=lambda row: row[0], reverse=is_high)
    if is_judged and not re.match(r"(?i)top|lead|led|bottom", word):
        yield sorted(rows, key=lambda row: row[0], reverse=not is_high)
    elif min(values) < 0 and is_high and re.search(r"under|short|saving|miss|cut", clause.plain):
        yield sorted(rows, key=lambda row: row[0])
    elif min(values) < 0 and clause.words & concepts("change effect move coef"):
        yield sorted(rows, key=lambda row: abs(row[0]), reverse=is_high)


def first_place(clause: Clause) -> int:
    """Return how many rows are said to come before the named ones."""
    cue = clause.cue
    found = re.search(
        rf"(?i)\b(?:({_PLACE})|(\d)(?:nd|rd|th))(?:[- ]\w+)?$", clause.sentence.text[: cue.end()]
    )
    if not found:
        return 0
    return _PLACES.index(found[1].lower()) if found[1] else int(found[2]) - 1


def places_covered(clause: Clause) -> int:
    """Return how many places the cue covers, as in "the top three" or "the two largest"."""
    text, cue, number = clause.sentence.text, clause.cue, rf"({'|'.join(_COUNTS)}|\d\d?)"
    found = re.search(rf"(?i)\b{number} $", text[: cue.start()]) or re.match(
        rf"(?i)[- ]{number}\b(?![.,]\d)", text[cue.end() :]
    )
    if not found:
        return 1
    return int(found[1]) if found[1].isdigit() else _COUNTS.index(found[1].lower()) + 1


def is_placed(
    clause: Clause, rows: list[Row], named: list[Keys], first: int, count: int = 0
) -> tuple[bool, list[Fact]]:
    last = first + (count or max(len(named), places_covered(clause)))
    places = {value for value, _ in rows[first:last]}
    holds = all(
        any(value in places and facts_at(facts, keys) for value, facts in rows) for keys in named
    )
    own = [facts[-1] for _, facts in rows if any(facts_at(facts, keys) for keys in named)]
    return holds, [*(facts[-1] for _, facts in rows[:last]), *own]
