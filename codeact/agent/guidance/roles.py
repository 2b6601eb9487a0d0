"""Finds which of a question's columns is its answer, which it groups by and which it measures."""

import re

from codeact.agent.guidance.columns import Column
from codeact.agent.guidance.english import FLOWS, ROWS, SCALES, is_common, stem
from codeact.agent.guidance.intent import DatePart, Intent
from codeact.agent.guidance.mentions import SYNONYM, Mention
from codeact.agent.guidance.outline import AGGREGATES, EXTREMES, Outline

_ASKING = (
    r"which|what(?: (?:is|are|was|were|s))?|whose|list|name|give(?: me| us)?|show(?: me)?|provide"
    r"|find|identify|tell me|return|answer with"
)
_WHICH = r"which|^ when|what (?!is |are |was |were |s |do|did|perc|share|prop|frac)\S+"
_COUNTING = r"how many|(?:number|count|no) of|^ count|how often|headcount"
_BEFORE_SUBJECT = (
    r"(?: (?:(?:\w+ )?(?:id|type|kind|names?) of|values? (?:of|in|for)|the|an?|all|of|s|me|our"
    r"|their|its|single|different|distinct|unique|full|names?|#\d+|C\d+|top|first|last))*"
)
"""Matches the words that may stand between the question word and its subject."""
_OF_ROWS = (
    r"(?:most|fewest|least|more|fewer|(?:number|count) of)(?: C\d+)* "
    r"(?!N|(?:in|on|for|over|at|per|with|from|overall) )\S+"
)
_OF_AN_AMOUNT = (
    r"(?<!mean )(?<!average )(?:percentage|percent|%|share|proportion|fraction) of"
    r"(?: (?:the|all|total))* N\d+"
)


def read_subject(outline: Outline, intent: Intent) -> None:
    """Set the intent's subject, and its cues "count" and "which"."""
    counted = rf"(?<!average )(?<!mean )(?:{_COUNTING})"
    is_ranked = outline.find(rf"(?:{EXTREMES}|by)(?: \w+)? (?:{_COUNTING})")
    is_counted = outline.find(counted) and not is_ranked and not outline.find(r"^ (?:\w+ )?which")
    if is_counted:
        intent.cues.add("count")
        opening = rf"(?:{counted})(?: (?:different|distinct|unique|total|the|of|C\d+))* "
        if outline.find(rf"{opening}values"):
            opening += r"values (?:\w+ ){0,5}"
    elif outline.find(r"^ who|who (?:is|has|had|was)"):
        intent.cues.add("which")
        opening = "who (?:is|was) the "
    else:
        asking = outline.find(f"(?:{_ASKING})")
        start = f"(?<=^.{{{asking.start()}}})(?:{_ASKING})" if asking else "^"
        opening = rf"{start}{_BEFORE_SUBJECT}(?: (?:most|least) \w+| \w+est)? "
    mention = outline.column(rf"{opening}(?:[a-z]+ (?=L))?(?P<it>[NLD]\d+)")
    if mention and is_counted and _are_rows(mention, outline, intent):
        outline.mentions.pop(mention.span.start)
        outline.text = re.sub(rf"[NLD]{mention.span.start}\b", "rows", outline.text)
        return
    part = outline.date_part(opening) or (
        outline.date_part("^ ") if outline.find("^ when") else None
    )
    if outline.find("^ when") and (days := [c for c in outline.links.columns if c.kind == "date"]):
        named = outline.column(r"(?P<it>D\d+)")
        part = DatePart("day", named.column if named else days[0])
    if mention and mention.column.kind == "date":
        part = part or DatePart("day", mention.column)
    intent.subject = part or (mention.column if mention else None)
    if not is_counted and outline.find(_WHICH):
        intent.cues.add("which")
    noun = outline.find(rf"{opening}(?P<it>[a-z]+)")
    is_a_label = intent.cues & {"which", "several", "distinct"} or outline.find("list")
    if not intent.subject and noun and is_a_noun(noun["it"]) and is_a_label:
        intent.unmatched["subject"] = outline.noun_span(noun["it"])
    if outline.find("^ who") and not intent.subject and not outline.find(r"^ who L\d+"):
        intent.unmatched["subject"] = range(1)
    if "distinct" in intent.cues and not intent.subject and "subject" not in intent.unmatched:
        intent.cues.discard("distinct")


def _are_rows(mention: Mention, outline: Outline, intent: Intent) -> bool:
    """Return whether "how many orders" counts rows, though a column has "order" in its name."""
    if "distinct" in intent.cues or outline.find(r"T\d+"):
        return False
    column = mention.column
    if column.is_measure:
        word = outline.words[mention.span.start].stem
        return word in map(stem, ("sales", "payments", "purchases", "charges", "expenses", "fares"))
    is_mostly_unique = not column.is_key and column.distinct > len(column.data) / 2
    return not mention.is_whole or column.kind == "date" or column.is_unique or is_mostly_unique


def is_a_noun(word: str) -> bool:
    return not is_common(word) and stem(word) not in ROWS and word not in SCALES


def read_group(outline: Outline, intent: Intent) -> None:
    """Set the column, or the part of a date, that the intent groups by."""
    each = r"(?:per|each|every|by|across)(?: the)? "
    mention = outline.column(rf"{each}(?P<it>[LD]\d+)")
    mention = mention or outline.column(r"(?:each|per) (?P<it>N\d+)")
    if not mention and intent.is_most is None:  # Otherwise "by" says what rows are ranked by.
        mention = outline.column(r"(?:N\d+|rows)(?: \w+)? by (?P<it>N\d+)")
    part = outline.date_part(each) or outline.date_part(r"(?=\w+ly |annual )")
    if mention and (mention.column.names_rows or mention.column.is_row_key):
        mention = None  # "The average per order" has no groups.
    intent.group = part or (mention.column if mention else None)
    if mention and mention.column.kind == "date" and not part:
        intent.group = DatePart("day", mention.column)


def read_measure(outline: Outline, intent: Intent) -> None:
    """Set the column of numbers that the intent measures, and any further column."""
    cues = "|".join([*AGGREGATES.values(), EXTREMES, "by|how much"])
    used = [intent.subject, intent.group]
    free = [m for m in outline.mentions.values() if m.column not in used]
    numbers = [m for m in free if m.column.is_measure]
    led = outline.column(rf"(?:{cues})(?: (?!N)\S+){{0,3}}? (?P<it>N\d+)")
    best = max(numbers, key=lambda m: (m.score > SYNONYM, m is led, m.score), default=None)
    is_counted = outline.find(_OF_ROWS) or "often" in intent.cues or "count" in intent.cues
    if best and not best.is_whole and is_counted and best is not led:
        best = None
    intent.measure = best.column if best else None
    rest = [m.column for m in free if m.is_whole and m.column is not intent.measure]
    rest = [c for c in rest if c.kind != "date" and not c.is_row_key]
    intent.other = next(iter(rest), None)
    named = (at for m in outline.mentions.values() for at in m.span if m.column.kind == "number")
    if outline.find(r"how much") or any(outline.words[at].text in FLOWS for at in named):
        intent.cues.add("amount")
    if outline.find(_OF_AN_AMOUNT):
        intent.cues.add("of-amount")
    is_of_rows = intent.cues & {"first", "last"} and isinstance(intent.subject, DatePart)
    is_of_rows = is_of_rows or ("share" in intent.cues and "of-amount" not in intent.cues)
    if best and not best.is_whole and is_of_rows and "growth" not in intent.cues:
        best = intent.measure = None
    cues = "|".join(
        [*AGGREGATES.values(), "highest|lowest|max\\w*|min\\w*|largest|smallest|how much"]
    )
    noun = outline.find(
        rf"(?:{cues})(?: (?:number|of|the|values?|in|for|#\d+|{cues}))* (?P<it>[a-z]+)"
    )
    is_named = isinstance(intent.subject, Column) and intent.subject.kind == "number"
    if not best and noun and is_a_noun(noun["it"]) and ("which" in intent.cues or not is_named):
        intent.unmatched["measure"] = outline.noun_span(noun["it"])


def refine_subject(outline: Outline, intent: Intent) -> Column | DatePart | None:
    """Correct the subject once the other roles are known, and return it.

    In "the heaviest parcel" the second word is asked for, and a month is given by its name.
    """
    subject = intent.subject
    if found := outline.find(rf"(?:{EXTREMES})(?: #\d+)? N(\d+) [NL](\d+)"):
        first, second = (outline.mentions[int(at)] for at in found.groups())
        word = outline.words[first.span.start].text
        is_an_adjective = word in SCALES or word.endswith("ed")
        if is_an_adjective and subject in (None, first.column) and intent.aggregate != "sum":
            subject, intent.measure, intent.other = second.column, first.column, None
    wants_names = re.search(r"\bnames?\b", outline.links.sentence.text)
    if wants_names and isinstance(subject, Column) and subject.kind == "number":
        words = {word.text for word in subject.words}
        subject = next((c for c in outline.links.columns if c.unit in words), subject)
    is_chosen = intent.is_most is not None or intent.cues & {"often", "distinct"}
    if not subject and is_chosen and intent.other and intent.other.kind == "label":
        subject, intent.other = intent.other, None
        intent.unmatched.pop("subject", None)
    if not subject and "count" in intent.cues and not outline.links.thresholds:
        named = (m.column for m in outline.mentions.values() if m.column.kind == "number")
        subject = next((c for c in named if c.has_word("quantity", "qty", "units")), None)
    intent.subject = subject
    return subject
