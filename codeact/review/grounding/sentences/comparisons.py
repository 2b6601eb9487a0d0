"""Checks that one named row is above or below another, as in "Latte sold more than Mocha"."""

import re
from collections.abc import Iterator

from codeact.review.grounding.sentences.clauses import EVERY, Clause, Keys
from codeact.review.grounding.sentences.facts import Fact
from codeact.review.grounding.sentences.names import TIME, Mention
from codeact.review.grounding.sentences.quantities import units_in
from codeact.review.grounding.sentences.sentence import Ruling
from codeact.review.grounding.sentences.series import facts_at, grouped, series_of, total
from codeact.review.grounding.sentences.trends import trends
from codeact.review.grounding.sentences.words import GOOD, any_of, concepts, is_more_good

_AMOUNT = r"\W?\d|half|(?:a|two|three|four|five|six|seven|eight|nine|ten)\s"
_DEAR = r"(?:\s(?:ch[eè]re?|élevée?|car[oa]|alt[oa])s?)?(?=\sque\s)"
MORE = any_of(
    rf"more(?!\sthan\s(?:{_AMOUNT}|(?-i:ma[dk]es?\s|offset|[a-z]+ed\s))|\squickly|\sslowly)"
    r" higher larger bigger greater longer older heavier busier"
    r" pricier dearer fuller richer denser deeper wider (?:faster|quicker|more\squickly)(?=\sthan)"
    r" happier warmer hotter wetter taller above(?!\s\W?\d) exceed(?:s|ed|ing)?(?!\s\W?\d)"
    r" outs(?:old|ells?) out-?earn(?:s|ed)? surpass(?:es|ed)? overt(?:ook|akes)"
    r" out-?(?:number|yield|scor|spen[dt])\w* twice double triple times\s(?:as|that|the)"
    rf" (?:mehr|höher|größer|teurer)\w*(?=.*\bals\s) (?:plus|más){_DEAR}"
)
LESS = any_of(
    rf"(?:less|fewer)(?!\sthan\s(?:{_AMOUNT})) lower smaller shorter younger lighter cheaper"
    r" quieter colder cooler drier below(?!\s\W?\d) half\sas (?:slower|more\sslowly)(?=\sthan)"
    r" (?:weniger|niedriger|geringer|kleiner|günstiger|billiger)\w*(?=.*\bals\s)"
    rf" (?:moins|menos){_DEAR}"
)
_SPEED = any_of(r"faster quicker slower more\s(?:quickly|slowly)")
BETTER = any_of(r"better stronger ahead\sof beat(?:s|ing)? outperform(?:s|ed|ing)?")
WORSE = any_of(r"worse weaker behind trail(?:s|ed|ing)? lag(?:s|ged|ging) underperform(?:s|ed)?")
_NEEDS_THAN = re.compile(r"(?i)more|less|fewer|mehr|\w+ere?[nrs]?")
_THAN = re.compile(r"(?i)\b(?:than|als|as|compared (?:with|to)|versus|vs)\b")
_ADJECTIVES = any_of(
    "popular expensive common frequent(?:ly)? often profitable costly likely money used visited"
    " chosen ordered sold"
)
_YIELDING = re.compile(r"\b(?:produce[sd]?|generate[sd]?|use[sd]?|sold|sells?|had|has|got) $")
_MULTIPLES = {"twice": 2, "double": 2, "triple": 3, "half as": 0.5}
_THE_ONE_BEFORE = re.compile(
    r"(?i) (?:in )?(?:the|a) (?:\w+ (?:before|earlier)|(?:previous|prior) )"
)
_OTHERS = re.compile(r"(?i)\W*(?:\w+ )?(?:any|all|every)(?: of)?(?: the)? others?\b")


def _is_a_duration(fact: Fact) -> bool:
    return any(unit.kind == "time" for unit in units_in(fact.measure.description))


def qualifies_plainly(clause: Clause, facts: list[Fact]) -> bool:
    """Whether "more" or "most" is of the measure. "More reliable" may mean fewer faults."""
    following = re.match(r"[- ](\w+)", clause.sentence.text[clause.cue.end() :])
    if _SPEED.fullmatch(clause.cue[0]):
        return facts[0].measure.is_change or _is_a_duration(facts[0])
    if not following or not re.fullmatch(r"(?i)(?:the )?(?:more|less|most|least)", clause.cue[0]):
        return True
    word = following[1]
    if any(mention.start == clause.cue.end() + 1 for mention in clause.sentence.mentions):
        return True
    # "Produced more power" has a noun, while "is more reliable" has an adjective.
    lead = clause.sentence.text[clause.start : clause.cue.start()]
    is_noun = (word.endswith("s") and not word.endswith("ous")) or (
        _YIELDING.search(lead) and not word.endswith("ly")
    )
    is_measure = (
        any(word[:6] == known[:6] for known in facts[0].measure.topic)
        or concepts(word) <= facts[0].measure.topic | GOOD
    )
    return bool(is_noun or is_measure or _ADJECTIVES.fullmatch(word) or word in ("per", "overall"))


def comparisons(clause: Clause) -> Iterator[Ruling]:
    word, text = clause.cue[0], clause.sentence.text
    sign = 1 if clause.cue.re in (MORE, BETTER) else -1
    if clause.is_unsure or clause.cue.re not in (MORE, LESS, BETTER, WORSE):
        return
    pivot = clause.cue.end()
    if _NEEDS_THAN.fullmatch(word.split()[0]) or word.lower() in ("worse", "half as"):
        if not (than := _THAN.search(text, pivot, clause.end)):
            return
        pivot = than.end()
    elif than := re.compile(r"(?i)\b(?:than|as)\b").search(text, pivot + 3, clause.end):
        pivot = than.end() if word.lower().startswith(("twice", "times")) else pivot
    if re.search(r"(?i)\bcombined\b|together|zusammen|réuni|junt[oa]s", clause.text):
        return
    if (
        _THE_ONE_BEFORE.match(text, pivot)
        and clause.cue.re in (MORE, LESS)
        and not word.lower().startswith(("tw", "ti", "half"))
    ):
        yield from clause.rule(trends(clause, sign))
    else:
        yield from clause.rule(_readings(clause, sign, pivot))


def _sides(clause: Clause, pivot: int) -> Iterator[tuple[list[str], list[Keys], list[Keys] | None]]:
    """Yield the dimensions that are compared, and the rows on each side. None is all the others."""
    sentence = clause.sentence

    def is_near(mention: Mention) -> bool:
        between = sentence.unnamed(pivot, mention.start)
        return (
            mention.start >= pivot and len(between.split()) < 5 and "," not in between.strip(", ")
        )

    for dimension in (d for d in clause.dimensions if d not in TIME):
        left = [m for m in sentence.named(dimension, 0, pivot) if m.start >= clause.start]
        left = left or [m for m in sentence.named(dimension, 0, pivot)[:1] if _is_shared(clause)]
        right = [m for m in sentence.named(dimension, pivot, clause.end)[:1] if is_near(m)]
        if left and (right or _OTHERS.match(sentence.text, pivot)):
            subjects = sentence.listed_with(left[-1])
            if len({m.key for m in left}) <= len(subjects):
                objects = (
                    [{dimension: m.key} for m in sentence.listed_with(right[0])] if right else None
                )
                yield [dimension], [{dimension: m.key} for m in subjects], objects
    earlier = [keys for mention, keys in clause.periods if mention.start < pivot]
    later = [keys for mention, keys in clause.periods if is_near(mention)]
    if len(earlier) == 1 and later:
        yield list(TIME), earlier, later[:1]


def _is_shared(clause: Clause) -> bool:
    """Whether a clause goes on about the subject of the one before it."""
    lead = clause.sentence.text[clause.start : clause.cue.start()]
    return bool(re.fullmatch(r"(?i)\W*(?:(?:and|it|is|was|has|had|well|far|just|\w+ly) )*", lead))


def _readings(clause: Clause, sign: int, pivot: int) -> Iterator[tuple[bool, list[Fact]]]:
    sides = list(_sides(clause, pivot))
    if len({str(subjects[0].values()) for _, subjects, _ in sides}) > 1:
        return  # Rows that differ in two ways are compared.
    is_judged = clause.cue.re in (BETTER, WORSE)
    is_of_changes = clause.is_of_changes or re.search(r"(?i)\b(?:gr[eo]w|rose|fell)", clause.text)
    for along, subjects, objects in sides:
        if falls := _quoted_falls(clause, subjects[0], (objects or [{}])[0]):
            # "A larger reduction" is the lower of two negative numbers, and "a lower result" too.
            if _holds(clause, -falls[0].value, -falls[1].value, sign) or sign < 0:
                continue
            yield False, falls
        for facts in series_of(clause, along, wants_changes=bool(is_of_changes)):
            measure = facts[0].measure
            if (
                is_judged and not is_more_good(clause.words, measure.topic)
            ) or not qualifies_plainly(clause, facts):
                yield from ((holds, facts) for holds in (True, False))  # It may mean either.
                continue
            spare = {d for fact in facts for d in fact.keys} - {*along}
            groups = (
                [*grouped(facts, spare).values()]
                if EVERY.search(clause.plain) and objects
                else [facts]
            )
            pairs = [pair for group in groups for pair in _pairs(group, along, subjects, objects)]
            if pairs and all(len(a) == len(b) for a, b in pairs):
                if is_of_changes and any(total(side) < 0 for pair in pairs for side in pair):
                    continue
                # What is faster takes less time.
                way = -sign if _SPEED.fullmatch(clause.cue[0]) and not measure.is_change else sign
                wrong = [(a, b) for a, b in pairs if not _holds(clause, total(a), total(b), way)]
                first, second = (wrong or pairs)[0]
                # A multiple that fits neither way round is of another measure, or no output's.
                is_reversed = _holds(clause, total(second), total(first), way)
                is_figure = re.search(r"\d $", clause.sentence.text[: clause.cue.start()])
                if wrong and is_figure and clause.cue[0].startswith("times") and not is_reversed:
                    continue
                yield not wrong, [first[0], second[0], *first[1:2], *second[1:2]]


def _quoted_falls(clause: Clause, subject: Keys, other: Keys) -> list[Fact]:
    """Return both sides' facts, if the sentence quotes them from negative changes with no sign."""
    quoted = [fact for a in clause.sentence.amounts if not a.sign for fact in a.facts]
    falls = [fact for fact in quoted if fact.measure.is_change and fact.value < 0]
    pairs = ([a, b] for a in facts_at(falls, subject) for b in facts_at(falls, other))
    return next((pair for pair in pairs if pair[0] is not pair[1]), [])


def _pairs(
    facts: list[Fact], along: list[str], subjects: list[Keys], objects: list[Keys] | None
) -> Iterator[tuple[list[Fact], list[Fact]]]:
    for subject in subjects:
        own = facts_at(facts, subject)
        if objects is None:
            others = [some for some in grouped(facts, along).values() if some != own]
        else:
            others = [facts_at(facts, keys) for keys in objects]
        yield from ((own, other) for other in others if own and other and own != other)


def _holds(clause: Clause, first: float, second: float, sign: int) -> bool:
    word, lead = clause.cue[0].lower(), clause.sentence.text[: clause.cue.start()]
    multiple = _MULTIPLES.get(word)
    if word.startswith("times"):
        stated = [amount for amount in clause.amounts if amount.end + 1 == clause.cue.start()]
        multiple = stated[0].value if stated else None
    if not multiple or min(first, second) <= 0:
        return (first - second) * sign > 0
    reached = first / second / multiple
    if re.search(r"(?i)(?:more than|over|at least) (?:\S+ )?$", lead):
        return reached >= 0.99
    if re.search(r"(?i)(?:less than|under) (?:\S+ )?$", lead):
        return reached < 1
    is_hedged = re.search(r"(?i)(?:about|around|roughly|nearly|almost|close to) (?:\S+ )?$", lead)
    return (0.78 if is_hedged else 0.85) < reached < 1.25
