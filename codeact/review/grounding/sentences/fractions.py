"""Checks a share that is told in words, as in "more than half of revenue"."""

import re
from collections.abc import Iterator

from codeact.review.grounding.sentences.clauses import Clause
from codeact.review.grounding.sentences.facts import Fact
from codeact.review.grounding.sentences.names import TIME
from codeact.review.grounding.sentences.sentence import Ruling
from codeact.review.grounding.sentences.series import series_of, total
from codeact.review.grounding.sentences.words import MEAN, MEDIAN, RATES, SHARE, any_of

_SIZES = {
    "half": 1 / 2,
    "a third": 1 / 3,
    "a quarter": 1 / 4,
    "two thirds": 2 / 3,
    "three quarters": 3 / 4,
}
_SIZE = "|".join(size.replace(" ", r"[-\s]") for size in _SIZES)
FRACTION = any_of(
    rf"(?P<hedge>(?:more|less)\sthan\s|over\s|under\s|about\s|nearly\s|almost\s|roughly\s)(?P<size>{_SIZE})(?=\sof\s)"
    r" (?<=the\s)majority(?=\sof\s)"
)
SLACK = 0.08
"""How far "about half" may be from a half."""
_HOLDS = any_of(
    r"accounts? accounted makes? made represents? generate[sd]? brings? brought contribute[sd]?"
)


def fractions(clause: Clause) -> Iterator[Ruling]:
    if clause.cue.re is FRACTION and _is_given_exactly(clause):
        return
    lead = clause.sentence.text[clause.start : clause.cue.start()]
    if clause.cue.re is FRACTION and (_HOLDS.search(lead) or not lead) and not clause.is_unsure:
        yield from clause.rule(
            (_fits(clause.cue, share), facts) for share, facts in _shares(clause)
        )


def _is_given_exactly(clause: Clause) -> bool:
    """Whether a fitting figure follows, as in "about a third of visits (32%)", to be checked."""
    return any(
        amount.is_percent
        and re.fullmatch(r"[^,;()\d]*\(", clause.sentence.text[clause.cue.end() : amount.start])
        and _fits(clause.cue, amount.value)
        for amount in clause.sentence.amounts
    )


def _fits(cue: re.Match[str], share: float) -> bool:
    size = _SIZES[(cue["size"] or "half").lower().replace("-", " ")]
    hedge = (cue["hedge"] or "over").lower()
    if hedge.startswith(("more", "over")):
        return share > size
    return share < size if hedge.startswith(("less", "under")) else abs(share - size) < SLACK


def _shares(clause: Clause) -> Iterator[tuple[float, list[Fact]]]:
    """Yield the share of the rows that are the clause's subject, by each measure it may mean."""
    # In "most of the purchases are by card", the rows are named after the share.
    pivot = clause.cue.start() or (clause.end if len(clause.sentence.mentions) == 1 else 0)
    for dimension in (d for d in clause.dimensions if d not in TIME):
        keys = {m.key for m in clause.named(dimension) if m.start < pivot}
        for facts in series_of(clause, [dimension]):
            measure = facts[0].measure
            own = [fact for fact in facts if fact.keys.get(dimension) in keys]
            adds_up = not measure.topic & (RATES - {SHARE} | {MEAN, MEDIAN}) and measure.is_complete
            if own and adds_up and len(own) < len(facts) and min(fact.value for fact in facts) > 0:
                yield total(own) / total(facts), [*own, *facts]
