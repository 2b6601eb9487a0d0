"""Finds what points outside a report: addresses, bracketed numbers and named authorities."""

import re
from collections.abc import Callable, Iterator, Sequence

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


def stray_references(
    text: str, pages: Sequence[str], is_known: Callable[[str], bool]
) -> Iterator[str]:
    """`pages` are those that it cites, and `is_known` tells the user's own words and data."""
    pages = [page.lower() for page in pages]
    yield from (found[0] for found in _BRACKETED.finditer(text) if not is_known(found[0]))
    for address in ADDRESS.findall(text):  # a page may name a firm, but not send readers on
        is_named = not re.search("[/:]", address) and any(address.lower() in p for p in pages)
        if not (is_named or is_known(address)):
            yield address
    for found in (found for pattern in _AUTHORITIES for found in pattern.finditer(text)):
        name = re.sub("['’]s$", "", found["name"])
        is_own = name and (_NOBODY.fullmatch(name) or is_known(name))
        if not is_own and not any(name.lower() in page for page in pages):
            yield found[0]
