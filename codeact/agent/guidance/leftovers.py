"""Finds the words that change a question's meaning, and that no worked example accounts for."""

import re
from collections.abc import Iterator

from codeact.agent.guidance.english import SCALES
from codeact.agent.guidance.intent import Intent
from codeact.agent.guidance.links import Links

_UNCOVERED = (
    r"not|never|neither|except|excluding|without|outside|both(?= C)|only(?= C)|there no"
    r"|duplicates?|repeat(?! \w+ed)|weighted|interquartile|geometric|cumulative|running|rolling"
    r"|moving|consecutive|streak|winter|spring|summer|autumn|minus|ratio of|gap|#\d+ (?:%|percent)"
    r"|(?:first|last) #\d+ (?:day|week|month|year)s"
    r"|\w+st (?:increase|decrease|growth|drop|rise|fall|change|difference)"
    r"|(?:highest|lowest) (?:max|min)\w*"
    r"|C\d+ (?:\w+ ){0,2}C\d+ or C\d+ (?:\w+ ){0,2}C\d+"
)
_OPERATION = r"(?:mean|average|median|total|sum|min\w*|max\w*|highest|lowest)"
_TWO_OPERATIONS = rf"{_OPERATION}(?: N\d+)? (?:and|or)(?: the)? {_OPERATION}"


def leftovers(links: Links, intent: Intent) -> list[str]:
    found = re.findall(rf"(?<= )(?:{_UNCOVERED})(?= )", intent.outline)
    if "range" not in intent.cues:
        found += re.findall(rf"(?<= ){_TWO_OPERATIONS}(?= )", intent.outline)
    if "label" in intent.cues:  # "Never bought it" is about all of a customer's rows.
        found += (c.phrase for c in links.conditions if c.phrase.casefold().startswith("never"))
    filters = {condition.span.start: condition.phrase for condition in links.conditions}
    words = links.sentence.words

    def as_typed(mark: re.Match[str]) -> str:
        return filters.get(int(mark[1]), words[int(mark[1])].text)

    return [*(re.sub(r"[NC#](\d+)", as_typed, one) for one in found), *_qualifiers(links, intent)]


def _qualifiers(links: Links, intent: Intent) -> Iterator[str]:
    """Yield the unknown words that narrow a noun, as in "refunded revenue" or "those who left"."""
    words, unknown = links.sentence.words, links.unknown
    starts = {mention.span.start for mention in links.mentions}
    unmatched = {at for span in intent.unmatched.values() for at in span}
    for at in (at for at in unknown if at not in unmatched and words[at].text not in SCALES):
        is_a_state = re.search("(ed|able|ive)$", words[at].text)
        has_a_noun = at + 1 in starts or (at + 1 < len(words) and words[at + 1].text.endswith("s"))
        opens = links.sentence.before(at, "the|many|of|for|total|average|among|only")
        if (is_a_state and has_a_noun and opens) or links.sentence.before(at, "who|that are"):
            yield words[at].text
