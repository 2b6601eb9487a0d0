"""Checks a rank: "the largest", "the second lowest", "the top three", "followed by"."""

import re
from collections.abc import Iterator
from dataclasses import replace

from codeact.review.grounding.sentences.clauses import (
    EVERY,
    TIME_NOUNS,
    Clause,
    Keys,
    facts_at,
    grouped,
    nouns_of,
    total,
)
from codeact.review.grounding.sentences.comparisons import qualifies_plainly
from codeact.review.grounding.sentences.directions import DOWN, UP
from codeact.review.grounding.sentences.facts import Fact
from codeact.review.grounding.sentences.names import TIME, Mention
from codeact.review.grounding.sentences.sentence import Ruling
from codeact.review.grounding.sentences.words import any_of, concepts, is_more_good

_PLACES = ("first", "second", "third", "fourth", "fifth")
_COUNTS = ("one", "two", "three", "four", "five")
_PLACE = "|".join(_PLACES)
HIGHEST = any_of(
    r"highest largest biggest greatest longest oldest heaviest busiest priciest warmest hottest"
    r" wettest tallest steepest sharpest peak(?:s|ed|ing)? the\smost(?!\srecent) dominat(?:es?|ed)"
    r" (?<!at\s)(?<!the\s)most(?=\s(?:popular|common|expensive|frequent|profitable|often))"
    r" fastest(?=.grow) (?<=grew\s)fastest"
)
LOWEST = any_of(
    r"lowest smallest shortest youngest lightest cheapest quietest coldest coolest driest fewest"
    r" (?<!at\s)least bottomed"
)
BEST = any_of(
    r"best strongest (?<!on\s)top(?:s|ped)? leads(?!\s(?:to|from|were|are)) led(?!\s(?:to|by))"
    rf" leading leader (?:rank(?:s|ed)?|c[oa]mes?|is|was|in|finish(?:es|ed))\s(?:{_PLACE})"
    r"(?=[,.]|\s(?:place|with|at|in|by|on|overall|among|and)\b|\s\(|$)"
)
WORST = any_of(r"worst weakest bottom (?:rank(?:s|ed)?|c[oa]mes?|is|finish(?:es|ed))\slast")
_NARROWING = any_of(
    r"since after next among(?!\s(?:all|\s)) within\s(?:its|their) of\s(?:these|those|the\s(?:two|three))"
    r" complete full until so\sfar gap spread swing variation variance volatil\w+ difference range"
    r" quartile decile half\sof\sthe (?:first|second)\shalf single individual outside"
)
_VERBS = ("leads", "led", "tops", "topped")
_SPAN = re.compile(r"(?i)\bbetween\b|\bfrom\b.*\bto\b|\bthrough\b|[a-z]–[A-Z]")
_WITHIN = re.compile(
    r"(?:[- ](?!(?:is|was|are|were|came|occurred)\b)\w+){1,3} (?:in|for|of|among) (?:the )?"
)
_THE = re.compile(r"(?i)\bthe (?:\w+[- ])?\w+$")
_RELATIVE = concepts("percentage relative fastest rate")
Row = tuple[float, list[Fact]]


def ranks(clause: Clause) -> Iterator[Ruling]:
    sentence, cue = clause.sentence, clause.cue
    if cue.re not in (HIGHEST, LOWEST, BEST, WORST) or clause.is_unsure:
        return
    if _NARROWING.search(clause.plain) or re.match(r"[- ]\d+ ?%", sentence.text[cue.end() :]):
        return
    # "Well below the January peak" does not rank the sentence's subject.
    naming = re.search(r"(?:the |its )(?:\w+ )?$|\w+['’]s $|$", sentence.text[: cue.start()])
    if naming and naming[0] and sentence.is_yardstick(naming.start()) and " as " not in clause.text:
        return
    readings = list(_readings(clause))
    yield from clause.rule(readings)
    if all(holds for holds, _ in readings):
        yield from _runners_up(clause)


def _subjects(clause: Clause) -> list[tuple[list[str], list[Keys]]]:
    """Return each thing that may be ranked: its dimensions, and the rows that are said to lead."""
    sentence, cue = clause.sentence, clause.cue
    lists: dict[tuple[str, int], list[tuple[Mention, Keys]]] = {}
    named = [(m, {d: m.key}) for d in clause.dimensions if d not in TIME for m in clause.named(d)]
    if not _SPAN.search(clause.text):
        named += clause.periods
    for mention, keys in named:
        is_led = cue[0].lower() in _VERBS and mention.start > cue.start()
        # "The highest salary in Finance is 88,417" ranks the rows within Finance.
        is_within = _THE.search(sentence.text, 0, cue.end()) and _WITHIN.fullmatch(
            sentence.text, cue.end(), mention.start
        )
        if not (sentence.is_object(mention) or is_led or is_within):
            dimension = "year" if mention.dimension in TIME else mention.dimension
            first = sentence.listed_with(mention)[0]
            lists.setdefault((dimension, first.start), []).append((mention, keys))
    found = [
        (list(TIME) if dimension == "year" else [dimension], [keys for _, keys in run], start)
        for (dimension, start), run in lists.items()
    ]
    # "The busiest month" says what is ranked, and the other names then only narrow it down.
    following = re.split(
        r"\b(?:of|in|for|per|at|on|this)\b|,", sentence.unnamed(cue.start(), clause.end)
    )[0]
    noun = concepts(" ".join(following.split()[:4]))
    told = [one for one in found if noun & nouns_of(one[0])]
    if not told and noun & concepts(TIME_NOUNS) - sentence.vocabulary.words - {"peak"}:
        return []
    has_noun = len(following.split()) > len(cue[0].split()) and _THE.search(
        sentence.text, 0, cue.end()
    )
    if not told and has_noun:
        told = [one for one in found if _is_subject(clause, one[2])]
    told = told or [one for one in found if len(found) == 1 or not _is_setting(clause, one[0])]
    return [(along, keys) for along, keys, _ in told or found]


def _is_subject(clause: Clause, start: int) -> bool:
    lead = clause.sentence.text[:start]
    return start < clause.cue.start() and not re.search(
        r"(?i)\b(?:in|for|at|on|of|among) (?:the )?$", lead
    )


def _is_setting(clause: Clause, along: list[str]) -> bool:
    """Whether a sentence opens with these rows as its scene, as in "In July, ..."."""
    named = [mention for dimension in along for mention in clause.named(dimension)]
    lead = clause.sentence.text[: min(mention.start for mention in named)]
    return bool(re.fullmatch(r"(?i)\W*(?:in|for|at|on|during) (?:the )?", lead))


def _readings(clause: Clause) -> Iterator[tuple[bool, list[Fact]]]:
    subjects = _subjects(clause)
    for along, named in subjects:
        for rows in _tables(clause, along, named):
            yield _is_placed(clause, rows, named, _first_place(clause))
    following = [a for a in clause.amounts if a.start > clause.cue.start() and a.standing == "held"]
    if subjects or clause.dimensions or not following or following[0].figure.incidental:
        return
    if _count(clause) > 1 or _first_place(clause) or not re.search(r"est$|peak", clause.cue[0]):
        return
    between = clause.sentence.text[clause.cue.end() : following[0].start]
    if re.fullmatch(r"(?: [^\W\d]+){0,4} (?:was|is|at|of) \W*", between):
        for fact in following[0].facts:
            facts = fact.measure.facts
            if len(fact.measure.dimensions) == 1 or {*fact.keys} <= {*TIME}:
                for rows in _ordered(clause, [(one.value, [one]) for one in facts], facts):
                    yield rows[0][0] == fact.value or fact not in facts, rows[0][1]


def _tables(clause: Clause, along: list[str], named: list[Keys]) -> Iterator[list[Row]]:
    """Yield each ranking that the clause may mean, best first."""
    is_of_changes = (
        bool(UP.search(clause.plain) or DOWN.search(clause.plain)) or clause.is_of_changes
    )
    series = clause.series(along, wants_changes=is_of_changes)
    # In "the best performer, up 38%", only the figure tells what is ranked.
    quoted = [fact for amount in clause.sentence.amounts for fact in amount.facts]
    if clause.cue.re in (BEST, WORST) and any(fact.measure.is_change for fact in quoted):
        series += [] if is_of_changes else clause.series(along, wants_changes=True)
    if is_of_changes and not (series and clause.words & _RELATIVE):
        for facts in clause.series([*along, *TIME]):
            for rows in _changes(clause, facts, along):
                yield from _ordered(clause, rows, facts)
    for facts in series:
        if not all(own := [facts_at(facts, keys) for keys in named]):
            continue
        if along == list(TIME):
            along = [part for part in TIME if any(part in keys for keys in named) or part == "year"]
        groups = grouped(facts, along).values()
        if len(groups) < 2 or not qualifies_plainly(clause, facts):
            continue
        if all(len(some) == 1 for some in own):
            yield from _ordered(clause, [(fact.value, [fact]) for fact in facts], facts)
            continue
        spare = {d for fact in facts for d in fact.keys} - {*along}
        if EVERY.search(clause.plain):
            tables = [
                t
                for some in grouped(facts, spare).values()
                for t in _ordered(clause, [(f.value, [f]) for f in some], facts)
            ]
            wrong = [t for t in tables if not _is_placed(clause, t, named, _first_place(clause))[0]]
            yield from (wrong or tables)[:1]
            continue
        yield from _ordered(clause, [(total(some), some) for some in groups], facts)
        yield from _ordered(clause, [(total(some) / len(some), some) for some in groups], facts)
        yield from _ordered(clause, [(fact.value, [fact]) for fact in facts], facts)
        for some in grouped(facts, spare).values():
            if any(fact in some for fact in quoted):
                yield from _ordered(clause, [(fact.value, [fact]) for fact in some], facts)


def _changes(clause: Clause, facts: list[Fact], along: list[str]) -> Iterator[list[Row]]:
    """Yield the rows' changes, in units and in proportion, where only their levels are shown."""
    dated = sorted((fact for fact in facts if fact.period), key=lambda fact: fact.period)
    if along == list(TIME):
        pairs = list(zip(dated, dated[1:], strict=False))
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


def _ordered(clause: Clause, rows: list[Row], facts: list[Fact]) -> Iterator[list[Row]]:
    """Yield the rows from the end that the cue means, or from both ends if that is not known."""
    word = clause.cue[0]
    is_high = clause.cue.re in (HIGHEST, BEST)
    measure = facts[0].measure
    is_judged = clause.cue.re in (BEST, WORST) and not is_more_good(clause.words | measure.topic)
    values = [value for value, _ in rows]
    is_of_falls = DOWN.search(clause.plain) or re.search(
        r"(?i)\b(?:loss|deficit|negative)", clause.plain
    )
    if len(rows) < 2:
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
    elif min(values) < 0 and clause.words & concepts("change effect move coef"):
        yield sorted(rows, key=lambda row: abs(row[0]), reverse=is_high)


def _first_place(clause: Clause) -> int:
    """Return how many rows are said to come before the named ones."""
    cue = clause.cue
    found = re.search(
        rf"(?i)\b(?:({_PLACE})|(\d)(?:nd|rd|th))(?:[- ]\w+)?$", clause.sentence.text[: cue.end()]
    )
    if not found:
        return 0
    return _PLACES.index(found[1].lower()) if found[1] else int(found[2]) - 1


def _count(clause: Clause) -> int:
    """Return how many places the cue covers, as in "the top three" or "the two largest"."""
    text, cue, number = clause.sentence.text, clause.cue, rf"({'|'.join(_COUNTS)}|\d\d?)"
    found = re.search(rf"(?i)\b{number} $", text[: cue.start()]) or re.match(
        rf"(?i)[- ]{number}\b(?![.,]\d)", text[cue.end() :]
    )
    if not found:
        return 1
    return int(found[1]) if found[1].isdigit() else _COUNTS.index(found[1].lower()) + 1


def _is_placed(
    clause: Clause, rows: list[Row], named: list[Keys], first: int, count: int = 0
) -> tuple[bool, list[Fact]]:
    last = first + (count or max(len(named), _count(clause)))
    places = {value for value, _ in rows[first:last]}
    holds = all(
        any(value in places and facts_at(facts, keys) for value, facts in rows) for keys in named
    )
    own = [facts[-1] for _, facts in rows if any(facts_at(facts, keys) for keys in named)]
    return holds, [*(facts[-1] for _, facts in rows[:last]), *own]


def _runners_up(clause: Clause) -> Iterator[Ruling]:
    """Rule on the row that "followed by" names."""
    sentence = clause.sentence
    cue = re.compile(r"(?i)followed (?:closely )?by (?:the )?").match(sentence.text, clause.end)
    readings = []
    for along, named in _subjects(clause) if cue else ():
        following = [
            m for m in sentence.named(along[0], clause.end) if cue and m.start == cue.end()
        ]
        for mention in following if len(along) == 1 else ():
            first = _first_place(clause) + len(named)
            for rows in _tables(clause, along, named):
                if _is_placed(clause, rows, named, _first_place(clause))[0]:
                    count = len(sentence.listed_with(mention))
                    readings.append(
                        _is_placed(clause, rows, [{along[0]: mention.key}], first, count)
                    )
    for ruling in clause.rule(readings):
        yield replace(ruling, start=clause.end, end=clause.end + len("followed"))
