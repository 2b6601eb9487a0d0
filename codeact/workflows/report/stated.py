"""Finds what a report's sentence must support: its figures, and its references to the outside."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date

from codeact.review.grounding import Ledger
from codeact.review.grounding.claims import Claims
from codeact.review.grounding.figures import Day, Figure

MAX_PASSING = 12
"""Up to this, "the top 10" is a manner of speaking. "The top 87" is a count."""
_PART = re.compile(
    r"(?i)\b(?:finding|recommendation|action|section|paragraph|point|item|table|chart|option|part"
    r"|phase|priority)s? (?:\d{1,2}(?:,| and|,? ?) ?)?\Z"
)
_PROPOSED = re.compile(r"\d{1,3}-(?:day|week|month|minute)\b")
_CONVENTION = re.compile(r"(?i)(?:24[ -]hour|36[56][ -]day|52[ -]week|9[059] ?% )")
_COUNTED = re.compile(r" (?:more|fewer|new|[a-z]+[^s\W]s)\b")
_DATING = re.compile(
    r"(?i)(?:\A\W*|\b(?:in|for|of|since|from|to|until|by|during|and|through|early|late|the|our|its"
    r"|than|with|on|[qh][1-4]|spring|summer|autumn|fall|winter) |[-/(,] ?)\Z"
)
ADDRESS = re.compile(
    r"(?i)(?:\b[a-z][a-z+]{1,20}://|\b(?:www\.|doi:|mailto:|javascript:|arxiv:)|\b10\.\d{4,9}/)"
    r"\S*[\w/]|\b[a-z\d-]{2,63}(?:\.[a-z\d-]{1,63}){0,4}"
    r"\.(?:com|org|net|gov|edu|int|io|info|eu|uk|de|example)\b(?:/\S*[\w/])?"
)
_BRACKETED = re.compile(r"(?i)\[[^]]{0,200}?(?:\d|\b(?:source|ref|citation|picture))[^]]{0,200}\]")
_NAME = r"(?P<name>\b[A-Z][\w&'’-]+)"
_ARTICLE = r"(?:the |an? )?(?:\d{4} )?"
_WORKS = r"(?i:stud(?:y|ies)|surveys?|research|reports?|papers?|polls?)"
_AUTHORITIES = [
    re.compile(pattern)
    for pattern in (
        rf"(?i:according to|(?:reported|published|estimated) by|source:) {_ARTICLE}{_NAME}",
        rf"{_WORKS} (?:by|from) {_ARTICLE}{_NAME}",
        rf"(?:\b(?i:an?|the|one|recent|\d{{4}}) |(?=\S+['’]s ))(?:[A-Z]\S* )*?{_NAME} {_WORKS}\b",
        rf"{_NAME} (?:et al\b|(?:reports|reported|notes|estimates|found|finds|says|said) that\b)",
        rf"\b[Aa]s (?:[A-Z]\S* )*?{_NAME} (?:reports|notes|estimates|found|says|argues)\b",
        rf"\({_NAME}[\w&.'’ -]{{0,60}},? (?:19|20)\d\d[a-z]?\)",
        r"(?i)\b(?:studies|surveys|experts|researchers|(?:industry|market) (?:research|reports?"
        r"|benchmarks|data)) (?:\w+ )?(?:shows?|suggests?|says?|finds?|found|indicates?|agree)\b"
        r"(?P<name>)",
    )
]
_NOBODY = re.compile(
    r"(?i)[qh][1-4]|fy\d*|spring|summer|autumn|fall|winter|early|mid|late|since|from|until|in|for"
    r"|table|chart|figure|appendix|we|it|they|this|that|our|analysis|annual|monthly|quarterly|sales"
)


class FigureFinder:
    def __init__(self, ledger: Ledger, today: date) -> None:
        self.claims, self._today = Claims(ledger, (), private=False), today
        self._ends = [*(end for span in ledger.spans for end in span), today]
        names = {name for table in ledger.tables for name in (table.name, *table.data.column_names)}
        mixed = [
            name for name in names if re.search(r"\d", name) and re.search(r"[^\W\d_]{3}", name)
        ]
        spelled = ["[ _]+".join(map(re.escape, re.split("[ _]+", name))) for name in mixed]
        either = "|".join(sorted(spelled, key=len, reverse=True)) or "(?!)"
        self._names = re.compile(rf"(?i)(?<!\w)(?:{either})(?!\w|[.,]\d|%)")

    def without_names(self, text: str) -> str:
        """Return a text without its addresses and column names, whose digits are no figures."""
        return self._names.sub("", ADDRESS.sub("", in_ascii_digits(text)))

    def of(self, text: str, is_cited: bool = True) -> list[Figure]:
        """Return the figures and labels of a text that need support."""
        stated = (f for f in self.claims.figures(text) if self._is_stated(f, text, is_cited))
        return [replace(figure, incidental=False) for figure in stated]

    def _is_stated(self, figure: Figure, text: str, is_cited: bool) -> bool:
        before = text[max(0, figure.start - 30) : figure.start]
        if figure.kind in ("month", "weekday"):
            return False
        if figure.is_year:
            is_count = _COUNTED.match(text, figure.end) and not _DATING.search(before)
            is_price = before.endswith(("$", "€", "£", "¥"))
            return bool(is_count or is_price) or not self._is_period(
                (int(figure.text[:4]), None, None)
            )
        if figure.kind != "number":
            return not (figure.incidental or any(map(self._is_period, figure.days)))
        if not figure.text.isdecimal():
            return not figure.incidental
        if int(figure.text) <= MAX_PASSING and (figure.incidental or _PART.search(before)):
            return False
        is_proposed = not is_cited and _PROPOSED.match(text, figure.start)
        return not (is_proposed or _CONVENTION.match(text, figure.start))

    def _is_period(self, named: Day) -> bool:
        """Whether a date is no result: the data's first or last day, or a period since then."""
        year, month, day = named
        if day or not year:
            return any(
                (month, day) == (e.month, e.day) and year in (None, e.year) for e in self._ends
            )
        first = min(self._ends)
        return (first.year, first.month) <= (year, month or 12) and year <= self._today.year + 2


def in_ascii_digits(text: str) -> str:
    return re.sub(r"[^\D0-9]", lambda digit: str(unicodedata.decimal(digit[0])), text)


def stray_references(
    text: str, pages: Sequence[str], is_known: Callable[[str], bool]
) -> Iterator[str]:
    """Yield the addresses, bracketed numbers and authorities that were never retrieved.

    `pages` are the cited pages' texts. `is_known` recognises the user's own words and data.
    """
    pages = [page.lower() for page in pages]
    yield from (found[0] for found in _BRACKETED.finditer(text) if not is_known(found[0]))
    for address in ADDRESS.findall(text):  # A page may name a firm's domain, but give no link.
        is_named = not re.search("[/:]", address) and any(address.lower() in p for p in pages)
        if not (is_named or is_known(address)):
            yield address
    for found in (found for pattern in _AUTHORITIES for found in pattern.finditer(text)):
        name = re.sub("['’]s$", "", found["name"])
        is_own = name and (_NOBODY.fullmatch(name) or is_known(name))
        if not is_own and not any(name.lower() in page for page in pages):
            yield found[0]
