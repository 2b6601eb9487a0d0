"""Tells a figure that is aimed at from one that is claimed."""

import re

from codeact.review.grounding.sentences.names import TIME, Mention
from codeact.review.grounding.sentences.sentence import Amount, Sentence
from codeact.review.grounding.sentences.words import any_of

_ADVICE = re.compile(
    r"(?i)\b(?:should|recommend\w*|suggest (?:a|that|\w+ing)|propose|aim\w*|ought to|needs? to|must"
    r"|(?:an?|the|our|one) (?:\w+ ){0,2}(?:target|goal|objective)"
    r"|consider|could|(?:plan|try|want) to"
    r"|let['’]s|worth \w+ing|next step)\b"
    r"|(?:^\W*|[,:;] (?:so )?|\band )(?:bring|raise|cut|reduce|increase|lift|keep|set|grow|lower"
    r"|push|target|goal|boost|cap|limit|get|trim|improve|shift|move|hold|offer|allocate|add|hire)\b"
    r"(?! (?:of|in|was|is|were)\b)"
)
_AS_A_GOAL = any_of("would should target goal priority")
_AIMED = re.compile(
    r"(?i)\b(?:to|below|under|above|over|by|at|least|most|than|for|reach|hit|target(?:ing)?|within"
    r"|towards?|beyond|past|an?|be|another|add|hire|shift|move|allocate"
    r"|(?:target|goal|cap|limit|budget|ceiling|floor)(?: \w+){0,3}(?: of| is|:))"
    r" (?:about |around |roughly )?[$€£*]*$"
)
_REPORTING = any_of(
    r"was were had rose fell grew since because given which as currently now already today['’]s"
)
_OUTCOME = any_of("met missed beat beaten exceeded reached")


def is_target(sentence: Sentence, amount: Amount) -> bool:
    """Whether a figure is something to aim at, as in "bring its share below 25% next year"."""
    advice = [*_ADVICE.finditer(amount.before)]
    if not advice and _AS_A_GOAL.search(amount.after):
        advice = [*re.finditer(r"^\W*\w+ing\b", amount.before)]
    if not advice or not _AIMED.search(amount.before) or _OUTCOME.search(sentence.text):
        return False
    # "Keep Tea, at 2.4% of sales" states a result inside its advice.
    is_aside = re.search(r"[,(] ?(?:at|with) \W?$", amount.before)
    return not (is_aside or _REPORTING.search(amount.before, advice[-1].end()))


def deadlines(sentence: Sentence, targets: list[Amount]) -> list[Mention]:
    """Return the periods by which the targets are to be met."""
    if not targets:
        return []
    named = (mention for part in TIME for mention in sentence.named(part, targets[0].end))
    return [m for m in named if not _REPORTING.search(sentence.text, targets[0].end, m.start)]
