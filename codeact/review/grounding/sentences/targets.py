"""Tells a figure that is aimed at from one that is claimed."""

import re

from codeact.review.grounding.sentences.names import TIME, Mention
from codeact.review.grounding.sentences.sentence import Amount, Sentence
from codeact.review.grounding.sentences.words import any_of

MAX_DIGITS = 3
"""Nobody aims at a number with more significant digits."""
_ADVICE = any_of(
    r"should must ought (?:i|we|you)\s(?:would|could|might|want|need|plan) (?:i|we)['’]d let['’]s"
    r" (?:would|could|might)\s(?:\w+\s)?(?:be|help|make\ssense) ^\w+ing\s.*\s(?:would|could|might)"
    r" try recommend\w* suggest(?!\sthat) propose consider aim\w* (?:a|the|our|first)\spriority"
    r" worth\s\w+ing next\sstep"
    r" (?:within|in)\sreach realistic achievable feasible sensible"
    r" (?:next|coming)\s(?:year|quarter|month|season)"
    r" it\smakes\ssense \w*ziel empfehl\w+ sollte\w* objeti\w+ objecti[fv]\w* obiettiv\w+ viser"
    r" recom[ae]nd\w+ recommand\w+ deber\w+ devr\w+ faudrait conv[ie]\w+r[ií]a"
)
_SUPPOSING = re.compile(
    r"(?i)\W*(?:if|suppose|assuming|extrapolating"
    r"|(?:at|on) (?:th(?:is|at)|(?:the )?(?:current|same|present))"
    r" (?:\w+ )?(?:pace|rate|trends?))\b"
)
_FORESEEING = any_of("would will should could might")
_GOAL = any_of(r"(?<!of\s)(?<!of\sits\s)(?<!of\sthe\s)(?:target|goal|objective)s?")
_ORDERS = (
    "bring|raise|cut|reduce|increase|lift|keep|set|grow|lower|push|boost|cap|limit|get|trim|improve"
    "|shift|move|hold|offer|allocate|add|hire|shorten|run|test|plan|expand|invest|budget|negotiate"
    "|ask|encourage|require|renegotiate|focus|work|review|pilot|launch|target|make|give"
)
_NO_VERBS = r"about|only|over|under|just|in|at|on|for|with|of|by|to|after|around|overall|across|if"
_IMPERATIVE = re.compile(
    rf"(?i)\W*(?:so |and |then )?(?:(?:{_ORDERS}) (?!(?:of|in|was|is|were|are)\b)"
    rf"|^(?!(?:{_NO_VERBS}|\w+(?:ly|s|ed|ing))\b)[a-z]+ (?:it|them|an?) (?!\w+(?:s|ed)\b))"
)
_CLAUSE = re.compile(r"(?i)(?:(?!\b(?:since|because|given|which|where)\b)[^,;:(]|(?<=\d),(?=\d))+")
_AIMED = re.compile(
    r"(?i)\b(?:to|below|under|above|over|by|least|most|than|reach|hit|within|towards?|beyond|past"
    r"|(?:target|goal|cap|limit|budget|ceiling|floor)(?: \w+){0,3}(?: of| is)?)"
    r" (?:about |around |roughly )?[$€£*]*$"
)
_KNOWN = re.compile(
    r"(?i)(?:\b(?:the|its|their|our|from|current|currently)|(?<!let)['’]s) (?:\w+ )?\W?$"
)
_REPORTING = any_of(
    r"was were had has rose fell grew now already met missed beat beaten exceeded reached"
    r" (?:would|could|should)\s(?:\w+\s)?(?:add|bring|save|earn|generate|yield|cost|give|mean|gain"
    r"|lose|expect|be\sworth) (?<!target\s)(?<!goal\s)(?:is|are)(?!\s(?:to|an?|worth|advis\w+)\b)"
)


def advice_at(sentence: Sentence, at: int) -> str:
    """Return the clause around a place if it gives advice, or else nothing."""
    clause = next((c[0] for c in _CLAUSE.finditer(sentence.text) if c.start() <= at < c.end()), "")
    # Where the data has targets of its own, a target is a result like any other.
    is_goal = _GOAL.search(clause) and not any(map(_GOAL.search, sentence.vocabulary.words))
    is_order = sentence.is_english and _IMPERATIVE.match(clause)
    is_advice = is_goal or is_order or _ADVICE.search(clause)
    is_supposed = _SUPPOSING.match(clause) or (
        _SUPPOSING.match(sentence.text) and _FORESEEING.search(clause)
    )
    return clause if is_supposed or (is_advice and not _REPORTING.search(clause)) else ""


def is_target(sentence: Sentence, amount: Amount) -> bool:
    """Whether a figure is something to aim at, as in "bring its share below 25% next year"."""
    if amount.digits > MAX_DIGITS:
        return False
    if not advice_at(sentence, amount.start):
        return bool(re.search(r", say,? \W?$", amount.before))
    if _AIMED.search(amount.before):
        return True
    # "Build on its 31% share" states a result inside its advice.
    return not _KNOWN.search(amount.before) and (amount.standing == "lacking" or amount.digits < 3)


def deadlines(sentence: Sentence) -> list[Mention]:
    """Return the periods that a sentence names only in its advice."""
    return [m for part in TIME for m in sentence.named(part) if advice_at(sentence, m.start)]
