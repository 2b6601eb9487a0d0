"""Reads what a question asks to have done. Its cues choose the worked examples."""

import re

from codeact.agent.guidance import roles
from codeact.agent.guidance.columns import FEW_VALUES, Column
from codeact.agent.guidance.conditions import pair_in
from codeact.agent.guidance.english import SCALES, YES_OR_NO
from codeact.agent.guidance.intent import DatePart, Intent
from codeact.agent.guidance.links import COMPARES, Links
from codeact.agent.guidance.outline import AGGREGATES, EXTREMES, Outline

_COMPARATIVES = "|".join(w for w in SCALES if w.endswith("er") or w in ("more", "less"))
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
    intent.aggregate = next(
        (how for how, pattern in AGGREGATES.items() if outline.find(pattern)), None
    )
    found = outline.find(f"(?<!at )(?:{EXTREMES})(?! recent)")
    if not found and outline.find("which") and not outline.find("than"):
        found = outline.find(_COMPARATIVES)
    intent.is_most = _asks_for_most(outline, found) if found else None
    for cue, pattern in (("whether", YES_OR_NO), ("all", "always"), ("compare", COMPARES)):
        if re.search(pattern, question):
            intent.cues.add(cue)
    _read_figures(outline, intent)
    roles.read_subject(outline, intent)
    roles.read_group(outline, intent)
    roles.read_measure(outline, intent)
    _add_column_cues(outline, intent)
    intent.unmatched = {role: span for role, span in intent.unmatched.items() if span}
    return intent


def _asks_for_most(outline: Outline, found: re.Match[str]) -> bool:
    """Return whether the highest is wanted. In "the top 3 cheapest", the second word decides."""
    words = [w for w in outline.text[found.start() :].split() if w in SCALES][:2]
    if words[0] == "top" and words[1:] and re.fullmatch(EXTREMES, words[1]):
        del words[0]
    is_reversed = words[0] in ("best", "worst") and outline.links.sentence.names_harm
    return SCALES[words[0]][1] != is_reversed


def _read_figures(outline: Outline, intent: Intent) -> None:
    """Set the intent's count and figure, from the numbers that no filter has taken."""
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


def _add_column_cues(outline: Outline, intent: Intent) -> None:
    """Add the cues that follow from the columns' roles, and drop those that they rule out."""
    links, cues, subject = outline.links, intent.cues, intent.subject
    if "whether" in cues and not subject:
        labels = (m.column for m in outline.mentions.values() if m.column is not intent.measure)
        subject = next((c for c in labels if c.kind == "label" and not c.names_rows), None)
        if not subject and not intent.group:
            subject = outline.date_part(r"T\d+ (?:\w+ )?")
        intent.subject = subject
    subject = roles.refine_subject(outline, intent)
    is_a_number = isinstance(subject, Column) and subject.is_measure
    is_listed = "distinct" in cues and intent.is_most is None
    if is_a_number and not (intent.measure or is_listed or cues & {"which", "often", "count"}):
        intent.measure, subject, intent.subject = subject, None, None  # type: ignore[assignment]
    is_ranked = subject and intent.is_most is not None and intent.measure
    if is_ranked and not intent.aggregate and _is_added_up(outline, intent):
        intent.aggregate = "sum"
    noun = outline.find(r"^ what (?:is|was|were|are) the (?P<it>[a-z]+)")
    has_target = subject or intent.measure or cues & {"count", "share"}
    if not has_target and noun and roles.is_a_noun(noun["it"]):
        intent.unmatched = intent.unmatched or {"measure": outline.noun_span(noun["it"])}
    if intent.measure and _is_a_rank(intent.measure) and outline.find("top|best|highest"):
        intent.is_most = False
    equal = [c.column for c in links.conditions if c.subject == "" and not c.column.yes_no]
    flags = {
        "how": intent.aggregate,
        "extreme": intent.is_most is not None,
        "measure": intent.measure or "amount" in cues or "measure" in intent.unmatched,
        "other": intent.other,
        "of-things": intent.other and intent.other.is_key and not intent.other.is_unique,
        "label": (subject and not is_a_number) or "subject" in intent.unmatched,
        "number": subject and is_a_number,
        "daily": isinstance(subject, DatePart) and subject.unit == "day",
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
    if "count" in cues and intent.aggregate == "sum" and not (subject or intent.measure):
        intent.aggregate = None  # "The total number of rows" is no sum.
        cues.discard("how")
    if "whether" not in cues:
        cues -= {"all", "majority", "change"}
    if not links.conditions and intent.measure:
        cues.discard("share")


def _is_added_up(outline: Outline, intent: Intent) -> bool:
    """Return whether a ranking is by totals, as "highest sales" is and "highest price" is not."""
    subject = intent.subject
    if isinstance(subject, Column) and (subject.names_rows or subject.distinct > 5 * FEW_VALUES):
        return False
    if isinstance(subject, Column) and subject.kind == "number" and "which" not in intent.cues:
        return False
    if outline.find(r"[NL]\d+ (?:values )?(?:of|for|on)(?: each of)? the(?: top)? #\d+"):
        return False  # The question is about some rows, and not about groups.
    mention = next(m for m in outline.mentions.values() if m.column is intent.measure)
    if any(outline.words[at].text in SCALES for at in mention.span):
        return False
    return bool("amount" in intent.cues or outline.find("most|fewest|least|by N\\d+"))


def _is_typical(outline: Outline, intent: Intent) -> bool:
    """Return whether an average over groups is one figure, as "the average daily revenue" is."""
    is_of_many = isinstance(intent.group, DatePart) or (intent.group and intent.group.is_key)
    is_of_many = is_of_many or bool(intent.group and outline.find("number of"))
    return bool(
        is_of_many and intent.aggregate in ("mean", "median") and not outline.find("each|by")
    )


def _is_a_rank(column: Column) -> bool:
    """Return whether a column holds ranks, of which the best is the lowest."""
    return [word.stem for word in column.main_words] in (["rank"], ["position"], ["plac"])
