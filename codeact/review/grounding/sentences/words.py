"""Turns names and prose into words that can be compared: `avg_prices` says "average price"."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from codeact.core.text import words

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""These scripts put no space between words, so each of their characters counts as one."""
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+|\d+")
_SYNONYMS = {
    "mean": "average avg",
    "total": "sum totalled overall",
    "count": "number n num cnt frequency popular common frequent busiest busier quietest quieter",
    "min": "minimum",
    "max": "maximum",
    "std": "sd deviation stdev",
    "share": "pct percent percentage proportion fraction perc",
    "change": "growth delta chg yoy mom qoq veränderung évolution evolution variación wachstum"
    " croissance crecimiento zuwachs progression",
    "diff": "difference gap",
    "revenue": "turnover earn earner takings rev",
    "price": "expensive cheap cheaper cheapest pricier priciest",
    "profit": "profitable",
    "salary": "pay paid wage",
    "quantity": "qty",
    "temperature": "temp warmest hottest coldest coolest warmer hotter colder cooler",
    "age": "older oldest younger youngest",
    "correlation": "corr correlate r rho",
    "p": "pvalue pval pr",
    "satisfaction": "csat satisfied happier happiest",
    "distance": "km",
    "dof": "freedom",
    "female": "woman women",
    "male": "man men",
}


class Word(NamedTuple):
    stem: str
    start: int
    end: int


@functools.lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Return a word without its English ending."""
    word = word.casefold()
    if len(word) > 3:
        word = re.sub(r"ies$", "y", word)
        word = re.sub(r"(?<![su])s$", "", word)
        word = re.sub(r"(?<=\w{3})e$|(?<=\w{3})ed$|(?<=\w{4})ing$", "", word)
    return word


_CONCEPTS = {
    stem(word): stem(name) for name, others in _SYNONYMS.items() for word in others.split()
}


def concept(word_stem: str) -> str:
    """Return the one stem that stands for a word and its synonyms."""
    return _CONCEPTS.get(word_stem, word_stem)


def words_in(text: str) -> Iterator[Word]:
    """Yield a text's words. "and" is left out, since a label may have "&" in its place."""
    for found in _WORD.finditer(text):
        if found[0] != "and":
            yield Word(stem(found[0]), found.start(), found.end())


def phrase(label: str) -> tuple[str, ...]:
    return tuple(word.stem for word in words_in(label))


@functools.lru_cache(maxsize=2000)
def _concepts(name: str) -> frozenset[str]:
    name = re.sub(r"\b[a-z]{1,2}[A-Z]{1,2}[a-z]?\b", lambda unit: unit[0].lower(), name)  # pH, kWh
    return frozenset(concept(stem(word)) for word in words(name) if not word.isdigit())


FILLERS = _concepts(
    "a an the of in on at by for to from with and or is are was were be been has have had it its"
    " this that as than s each all value values name dtype np float int index t"
)
STATISTICS = _concepts(
    "mean median total count min max std var share rate ratio change diff correlation p statistic"
    " stat slope intercept coef top unique freq chi dof quartile range"
)
RATES = _concepts("share rate ratio margin change yield discount return roi ctr conversion")
CHANGES = _concepts("change diff increase decrease drop decline gain lift uplift")
TOTAL, COUNT, MEAN, MEDIAN, SHARE = map(stem, ("total", "count", "mean", "median", "share"))
GOOD = _concepts(
    "revenue sales profit units quantity orders score rating conversion converted income margin"
    " amount money yield points goals wins satisfaction retention sold seller selling salary"
    " traffic sessions visits signups mrr arr bookings subscribers attendance accuracy"
)
BAD = _concepts(
    "return refund cancel cost price loss time days hours minutes late churn attrition defect error"
    " fault failure complaint delay wait downtime outage incident accident death mortality risk"
    " sick absence debt default bounce waste emissions pollution crime unemployment latency"
)
CORRELATION = stem("correlation")
COUNTED = _concepts(
    "people employees staff workers customers users members patients students passengers guests"
    " respondents visitors visits orders transactions purchases bookings tickets trips rides"
    " records rows cases headcount participants sessions clicks conversions signups"
    " clients leads calls shipments deliveries pupils accounts items"
)
"""Things that a table usually has one row for, so that to speak of them is to count rows."""


def concepts(name: str) -> frozenset[str]:
    """Return what a name or some prose speaks of."""
    return _concepts(name) - FILLERS


def is_more_good(said: frozenset[str], measured: frozenset[str] = frozenset()) -> bool:
    """Whether "better" surely means "more": of something good, or of a named, harmless measure."""
    is_named = said & measured - STATISTICS and not measured & (RATES | {COUNT})
    return bool((said | measured) & GOOD or is_named) and not (said | measured) & BAD


def any_of(choices: str) -> re.Pattern[str]:
    """Return a pattern for any of these whole words, which may themselves be patterns."""
    return re.compile(rf"(?i)(?<![^\W_])(?:{'|'.join(choices.split())})(?![^\W_])")


_MOVING = r"is are was were be been went gone goes edged moved ticked crept trended ly % , \("
_MOVED = "(?:^|" + "|".join(rf"(?<={word}\s)|(?<={word})" for word in _MOVING.split()) + ")"
"""The places where "up" is a direction, as it is not in "make up" or "caught up"."""
UP = any_of(
    r"rose ris(?:e[sn]?|ing) gr[eo]w(?:s|n|ing|th)? increas(?:e[sd]?|ing) climb(?:s|ed|ing)?"
    r" jump(?:s|ed|ing)? gain(?:s|ed|ing)? surg(?:e[sd]?|ing) soar(?:s|ed|ing)? upwards?"
    rf" {_MOVED}up(?!\sto|-)"
    r" (?<=became\s)(?:more\sexpensive|dearer|higher|larger|longer)"
    r" stiege?n? gestiegen wuchse?n? gewachsen anstieg hausse augment(?:é|e|ent|ation)"
    r" progress(?:é|e)"
    r" aument(?:ó|o|aron) subi(?:ó|eron) creci(?:ó|eron)"
    r" added(?=\s\W?\d) doubled doubling tripled tripling rebound(?:s|ed)? expand(?:s|ed)"
)
DOWN = any_of(
    r"f[ae]ll(?:s|en|ing)?(?!\s(?:short|within|in\s(?:the\s)?range|into|on|under|outside"
    r"|between\s(?!(?:19|20)\d\d\b|(?-i:[A-Z]))))"
    r" drop(?:s|ped|ping)? declin(?:e[sd]?|ing) decreas(?:e[sd]?|ing) shr[aiu]nk(?:s|ing)?"
    r" dip(?:s|ped)? slip(?:s|ped) slid slump(?:s|ed)? plung(?:e[sd]?) sank tumbled downwards?"
    rf" {_MOVED}down(?!\sto|-) halved reduction contracted eased"
    r" (?<=became\s)(?:cheaper|lower|smaller|shorter) sanken gesunken fiele?n? gefallen rückgang"
    r" baiss(?:e|é|ent) recul(?:e|é)? diminu(?:e|é) chut(?:e|é) ca(?:yó|yeron|ída) baj(?:ó|aron)"
    r" disminu(?:yó|yeron)"
    r" (?:lost|shed)(?=\s\W?\d)(?!\s\S+\sof\s(?!its))"
    r" (?:lower(?:s|ed)|reduce[sd])(?=\s(?:\w+\s){1,2}by\s\W?\d)"
)
