"""Reads what a question asks to have done. Its cues choose the worked examples."""

import re

from codeact.agent.guidance.columns import FEW, Column
from codeact.agent.guidance.conditions import pair_in
from codeact.agent.guidance.english import SCALES, YES_OR_NO
from codeact.agent.guidance.intent import Intent, Part
from codeact.agent.guidance.links import COMPARES, Links
from codeact.agent.guidance.outline import EXTREMES, HOWS, Outline
from codeact.agent.guidance.roles import (
    better_subject,
    is_a_noun,
    read_group,
    read_measure,
    read_subject,
)

_COMPARED = "|".join(w for w in SCALES if w.endswith("er") or w in ("more", "less"))
_CUES = {
    "chart": r"plot|chart|graph(?! from)|histogram|visuali[sz]e|draw",
    "share": r"(?<!mean )(?<!average )percentage|percent of|% of|share|proportion|fraction"
    r"|C\d+ rate|rate of C\d+",
    "distinct": r"different|distinct|unique",
    "range": r"range|spread|difference between (?:the )?(?:highest|largest|max\w*|lowest|min\w*)",
    "correlation": r"correlat\w+|relationship|against|scatter",
    "percentile": r"percentile",
    "closest": r"(?:closest|nearest) to",
    "often": r"common\w*|frequent\w*|often|popular|mode|busiest|quietest|rarest|prevalent",
    "all": r"(?:are|is|do|does|did|were|was|have|has) (?:all|every\w*|each)",
    "any": r"any\w*|ever|exists?|(?:is|was) there an?|contains?|includes?|appears?",
    "majority": r"(?:are|is|do|did|were|was) most|majority|more than half",
    "first": r"(?<!st )first|earliest",
    "last": r"last(?! on| for)|latest|most recent\w*|newest",
    "growth": r"gr[eo]w\w*|(?:percent\w*|%)(?: \S+){0,4} "
    r"(?:increase\w*|decrease\w*|change\w*|higher|lower)",
    "change": r"(?:increase|decrease|r[io]se|f[ae]ll|gr[eo]w|drop|decline)\w* (?:from|between)",
    "missing": r"missing|null|nan|blank",
    "zero": r"zero",
    "absent": r"nothing|(?:no|without(?: any| a)?) (?!C)\S+",
    "times": r"T\d+ (?:times?|rows|records)|(?:appear|occur|used|repeat)\w* T\d+",
    "of-rows": r"(?:are|were) there T\d+|T\d+ (?:rows|records|entries)"
    r"|(?:includes?|contains?|have) T\d+",
    "by-count": r"(?:(?:most|fewest|least|more|fewer)(?: C\d+)*|(?:number|count) of) rows",
    "columns": r"(?:how many|number of|which|what|list)(?: \S+){0,2} columns"
    r"|which column|column names",
}


def intent_of(links: Links) -> Intent:
    outline, question = Outline(links), links.sentence.text
    intent = Intent(outline.text, {cue for cue, pattern in _CUES.items() if outline.find(pattern)})
    intent.how = next((how for how, pattern in HOWS.items() if outline.find(pattern)), None)
    found = outline.find(f"(?<!at )(?:{EXTREMES})(?! recent)")
    if not found and outline.find("which") and not outline.find("than"):
        found = outline.find(_COMPARED)
    intent.is_most = _direction(outline, found) if found else None
    intent.cues |= {"whether"} if YES_OR_NO.search(question) else set()
    intent.cues |= {"all"} if "always" in question else set()
    intent.cues |= {"compare"} if COMPARES.search(question) else set()
    _read_figures(outline, intent)
    read_subject(outline, intent)
    read_group(outline, intent)
    read_measure(outline, intent)
    _settle(outline, intent)
    unheard = intent.unheard.items()
    intent.unheard = {role: span for role, span in unheard if span}
    return intent


def _direction(outline: Outline, found: re.Match[str]) -> bool:
    """ "The top 3 cheapest" and "the most cheap" are low; "the least cheap" is high."""
    words = [w for w in outline.text[found.start() :].split() if w in SCALES][:2]
    if words[0] == "top" and words[1:] and re.fullmatch(EXTREMES, words[1]):
        del words[0]
    is_turned = words[0] in ("best", "worst") and outline.links.sentence.is_of_harm
    return SCALES[words[0]][1] != is_turned


def _read_figures(outline: Outline, intent: Intent) -> None:
    for found in re.finditer(r"#(\d+)", outline.text):
        at = int(found[1])
        word = outline.words[at]
        assert word.number is not None
        sentence = outline.links.sentence
        is_aside = re.search(r"\([^)]*$|\?", sentence.text[: word.start])
        if is_aside or sentence.after(at + 1, "decimals?|digits|places|dp"):
            continue
        is_a_count = word.number == int(word.number) and 1 < word.number <= 100
        if outline.find(f"(?:closest|nearest) to #{at}|#{at} percentile") or not is_a_count:
            intent.figure = intent.figure or word.number
        elif intent.count is None:
            intent.count = int(word.number)
            intent.cues.add("nth" if word.is_ordinal else "several")


def _settle(outline: Outline, intent: Intent) -> None:
    """The cues that follow from the columns."""
    links, cues, subject = outline.links, intent.cues, intent.subject
    if "whether" in cues and not subject:
        labels = (m.column for m in outline.mentions.values() if m.column is not intent.measure)
        subject = next((c for c in labels if c.kind == "label" and not c.names_rows), None)
        subject = intent.subject = subject or (
            None if intent.group else outline.part("T\\d+ (?:\\w+ )?")
        )
    subject = better_subject(outline, intent)
    is_a_number = isinstance(subject, Column) and subject.kind == "number" and not subject.is_key
    is_listed = "distinct" in cues and intent.is_most is None
    if is_a_number and not (intent.measure or is_listed or cues & {"which", "often", "count"}):
        intent.measure, subject, intent.subject = subject, None, None  # type: ignore[assignment]
    is_ranked = subject and intent.is_most is not None and intent.measure
    if is_ranked and not intent.how and _is_added_up(outline, intent):
        intent.how = "sum"
    noun = outline.find(r"^ what (?:is|was|were|are) the (?P<it>[a-z]+)")
    if (
        not (subject or intent.measure or cues & {"count", "share"})
        and noun
        and is_a_noun(noun["it"])
    ):
        intent.unheard = intent.unheard or {"measure": outline.phrase(noun["it"])}
    if intent.measure and _is_a_place(intent.measure) and outline.find("top|best|highest"):
        intent.is_most = False
    equal = [c.column for c in links.conditions if c.subject == "" and not c.column.truths]
    flags = {
        "how": intent.how,
        "extreme": intent.is_most is not None,
        "measure": intent.measure or "amount" in cues or "measure" in intent.unheard,
        "other": intent.other,
        "of-things": intent.other and intent.other.is_key and not intent.other.is_unique,
        "label": (subject and not is_a_number) or "subject" in intent.unheard,
        "number": subject and is_a_number,
        "daily": isinstance(subject, Part) and subject.unit == "day",
        "group": intent.group,
        "typical": _is_typical(outline, intent),
        "filter": links.conditions,
        "named": equal,
        "one-row": any(column.is_unique for column in equal),
        "pair": pair_in(links.conditions),
        "threshold": links.thresholds,
    }
    cues.update(cue for cue, holds in flags.items() if holds)
    if not cues & {"pair", "whether"} and not (intent.other and intent.other.kind == "number"):
        cues.discard("compare")
    if "count" in cues and intent.how == "sum" and not (subject or intent.measure):
        intent.how = None  # "the total number of rows"
        cues.discard("how")
    if "whether" not in cues:
        cues -= {"all", "majority", "change"}
    if not links.conditions and intent.measure:
        cues.discard("share")


def _is_added_up(outline: Outline, intent: Intent) -> bool:
    """ "The highest sales" of a shop are its total, and "the highest price" is that of one row."""
    subject = intent.subject
    if isinstance(subject, Column) and (subject.names_rows or subject.distinct > 5 * FEW):
        return False
    if isinstance(subject, Column) and subject.kind == "number" and "which" not in intent.cues:
        return False
    if outline.find(r"[NL]\d+ (?:values )?(?:of|for|on)(?: each of)? the(?: top)? #\d+"):
        return False  # it is of some rows, and not of groups
    mention = next(m for m in outline.mentions.values() if m.column is intent.measure)
    said = {outline.words[at].text for at in mention.span}
    if said & SCALES.keys():
        return False
    return bool("amount" in intent.cues or outline.find("most|fewest|least|by N\\d+"))


def _is_typical(outline: Outline, intent: Intent) -> bool:
    """ "The average daily revenue" is one figure, and "the average price per shop" is a table."""
    is_of_many = isinstance(intent.group, Part) or (intent.group and intent.group.is_key)
    is_of_many = is_of_many or bool(intent.group and outline.find("number of"))
    return bool(is_of_many and intent.how in ("mean", "median") and not outline.find("each|by"))


def _is_a_place(column: Column) -> bool:
    """The best of these is the lowest."""
    return [word.stem for word in column.needed] in (["rank"], ["position"], ["plac"])
