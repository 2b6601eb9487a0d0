"""Checks a rank: "the largest", "the second lowest", "the top three", "followed by"."""

import re
from collections.abc import Iterator
from dataclasses import replace

from codeact.review.grounding.sentences.clauses import TIME_NOUNS, Clause, Keys, nouns_of
from codeact.review.grounding.sentences.facts import Fact
from codeact.review.grounding.sentences.names import COLUMNS, TIME, Mention
from codeact.review.grounding.sentences.rankings import (
    BEST,
    HIGHEST,
    LOWEST,
    WORST,
    first_place,
    is_placed,
    ordered,
    places_covered,
    rankings,
)
from codeact.review.grounding.sentences.sentence import Ruling
from codeact.review.grounding.sentences.series import facts_at
from codeact.review.grounding.sentences.words import (
    BAD,
    COUNT,
    COUNTED,
    GOOD,
    STATISTICS,
    UP,
    any_of,
    concepts,
)

_NARROWING = any_of(
    r"since after next among(?!\s(?:all|\s)) within\s(?:its|their)"
    r" of\s(?:these|those|the\s(?:two|three))"
    r" complete full until so\sfar gap spread swing variation variance volatil\w+ difference range"
    r" quartile decile half\sof\sthe (?:first|second)\shalf single individual outside"
    r" nach après tras después deuxième troisième segund[oa] tercer[oa]?"
    r" écart diferencia unterschied"
)
_VERBS = ("leads", "led", "tops", "topped")
_SPAN = re.compile(r"(?i)\bbetween\b|\bfrom\b.*\bto\b|\bthrough\b|[a-z]–[A-Z]")
_WITHIN = re.compile(
    r"(?:[- ](?!(?:is|was|are|were|came|occurred)\b)\w+){1,3} (?:in|for|of|among) (?:the )?"
)
_THE = re.compile(r"(?i)\bthe (?:\w+[- ])?\w+$")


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
    if not all(holds for holds, _ in readings) and _quotes_its_place(clause):
        return
    yield from clause.rule(readings)
    if all(holds for holds, _ in readings):
        yield from _runners_up(clause)


def _quotes_its_place(clause: Clause) -> bool:
    """Whether a figure of the clause has the place that is claimed, by whatever it measures.

    In "Pro took the biggest hit, falling 4.1%", the figure shows what is ranked, and how.
    """
    sentence, cue = clause.sentence, clause.cue
    end = re.compile(r"(?i);|\b(?:and|but|while|whereas|followed|ahead|than|despite)\b|$")
    stop = end.search(sentence.text, cue.end())
    assert stop
    own = [a for a in sentence.amounts if clause.start <= a.start < stop.start()]
    for fact in (fact for amount in own for fact in amount.facts):
        measure = fact.measure
        others = (m for m in sentence.measures if m.words - measure.topic - STATISTICS)
        if measure.words & {"min", "max"} == {"max" if cue.re is HIGHEST else "min"} and re.match(
            r"-| \w+ \(", sentence.text[cue.end() :]
        ):
            return True  # As in "the lowest-paid engineer".
        said = clause.words if COUNT in clause.words else clause.words - COUNTED
        if any(m.words <= said for m in others) and not measure.words & clause.words:
            continue
        for along, named in _subjects(clause):
            rest = {d: key for d, key in fact.keys.items() if d not in along}
            values = [one.value for one in facts_at(measure.facts, rest)]
            if len(named) != 1 or not facts_at([fact], named[0]) or len(values) < 2:
                continue
            orders = [sorted(values, reverse=cue.re in (HIGHEST, BEST))]
            is_open = cue.re in (BEST, WORST) and not measure.topic & GOOD
            if (is_open and not measure.topic & BAD) or (
                fact.value < 0 and not UP.search(clause.plain)
            ):
                orders.append(orders[0][::-1])
            elif is_open and not re.match(r"(?i)top|lead|led|bottom", cue[0]):
                orders = [orders[0][::-1]]
            if any(fact.value in order[first_place(clause) :][:1] for order in orders):
                return True
    return False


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
        # "The youngest" and "the least satisfied" name a column as the measure, and not as a row.
        is_measure = mention.dimension == COLUMNS and cue.start() <= mention.start <= cue.end() + 1
        if not (sentence.is_object(mention) or is_led or is_within or is_measure):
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
    if not told and not sentence.is_english:
        told = [one for one in found if one[0] != list(TIME) and _is_subject(clause, one[2])]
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
        for rows in rankings(clause, along, named):
            yield is_placed(clause, rows, named, first_place(clause))
    following = [a for a in clause.amounts if a.start > clause.cue.start() and a.standing == "held"]
    if subjects or clause.dimensions or not following or following[0].figure.incidental:
        return
    if (
        places_covered(clause) > 1
        or first_place(clause)
        or not re.search(r"est$|peak", clause.cue[0])
    ):
        return
    between = clause.sentence.text[clause.cue.end() : following[0].start]
    if re.fullmatch(r"(?: [^\W\d]+){0,4} (?:was|is|at|of) \W*", between):
        for fact in following[0].facts:
            facts = fact.measure.facts
            if len(fact.measure.dimensions) == 1 or {*fact.keys} <= {*TIME}:
                for rows in ordered(clause, [(one.value, [one]) for one in facts], facts):
                    yield rows[0][0] == fact.value or fact not in facts, rows[0][1]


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
            first = first_place(clause) + len(named)
            for rows in rankings(clause, along, named):
                if is_placed(clause, rows, named, first_place(clause))[0]:
                    count = len(sentence.listed_with(mention))
                    readings.append(
                        is_placed(clause, rows, [{along[0]: mention.key}], first, count)
                    )
    for ruling in clause.rule(readings):
        yield replace(ruling, start=clause.end, end=clause.end + len("followed"))
