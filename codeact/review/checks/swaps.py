"""Notices when the question names a value that the data lacks, and the code takes another."""

import difflib
import re
from collections.abc import Iterator, Sequence

from codeact.core.cell import Finding
from codeact.core.text import quoted, without_accents, words
from codeact.review.checks.doubts import Doubt
from codeact.review.grounding import Entry, Ledger, Text, find_figures
from codeact.review.grounding.labels import phrases
from codeact.review.grounding.ledger import RECALLED_QUESTIONS

LIKENESS = 0.7
WORD_LIKENESS = 0.5
TYPO_LIKENESS = 0.9
MIN_GROUP = 3
"""So many values for one name spell out a group, as the states do for "New England"."""
# A name stands in quotes, or has capitals inside a sentence.
_NAME = re.compile(
    r"""(?<!\w)["“'‘]([^"“”'‘’\n]{2,40})["”'’](?!\w)"""
    r"|(?<=[\w,] )([A-Z][a-zà-ÿ]+(?: [A-Z][a-zà-ÿ]+)*)\b"
)
_ENDING = re.compile(r"(?<=\w{4})(ship|al|ing|ed|ly|ren)$")
_YEAR = re.compile(r"(?<![\w.])(?:19|20)\d\d(?!\w|\.\d)")


def substitutions(
    ledger: Ledger, used: Sequence[tuple[Entry, Finding]], answer: str
) -> Iterator[Doubt]:
    """Yield a doubt for each swap. `used` are the findings in the lines behind the answer."""
    question, said = ledger.questions[-1], Text(answer)
    for entry, finding in used:
        value = finding.value
        if finding.kind != "matched" or value not in entry.code or entry not in ledger.current:
            continue
        taken = {f.value for _, f in used if (f.kind, f.column) == ("matched", finding.column)}
        wanted = _in_place_of(ledger, finding, question, is_of_a_group=len(taken) >= MIN_GROUP)
        if wanted and not (said.names(wanted) and said.names(value)):
            yield Doubt(
                f"The question names {quoted(wanted)}, which the data does not hold; "
                f"the code takes {quoted(value)} in its place.",
                None,
                is_for_user=_likeness(_stemmed(wanted), _stemmed(value)) >= TYPO_LIKENESS,
            )
    yield from _other_year(ledger, question, said)


def _in_place_of(
    ledger: Ledger, finding: Finding, question: str, is_of_a_group: bool
) -> str | None:
    value = _stemmed(finding.value)
    asked = re.sub(r"(?i)\bhow many\b", "", question[:2000])  # "Many" is much like "Germany".
    spans = [asked[start:end] for start, end in phrases(asked)]
    missed = [
        other.value
        for entry in ledger.current
        for other in entry.result.findings
        if other.kind == "unmatched" and other.column == finding.column
        if _stemmed(other.value) in map(_stemmed, spans)
    ]
    # A capital marks a name in English alone. And a column of codes, or of two values, is there
    # to be translated into: "Spain" is ESP, and "Women" are Female.
    is_english = re.search(r"(?i)\b(how|what|which|who|the|of|for|from|did|many)\b", question)
    is_coded = finding.value.isupper() or finding.total <= 2 or re.search(r" 0\d+$", finding.value)
    marked = [quote or name for quote, name in _NAME.findall(question) if quote or is_english]
    named = [name for name in marked if name and not (is_coded or is_of_a_group)]
    # "Vanilla Latte" holds "Latte", and is another thing.
    longer = [n for n in (*missed, *named) if value in _stemmed(n) and value != _stemmed(n)]
    if not longer and (
        len(value) < 2
        or f" {value} " in f" {_stemmed(' '.join(ledger.questions[-RECALLED_QUESTIONS:]))} "
    ):
        return None
    # "bars and restaurants" is a way to write "Bars & Restaurants", and no other thing.
    if not longer and set(value.split()) <= set(_stemmed(question).split()):
        return None
    # People leave out a label's gloss, and say "inflows" for "Inflows (income)".
    plain = _stemmed(finding.value.partition(" (")[0])
    if not longer and "(" not in question and f" {plain} " in f" {_stemmed(question)} ":
        spans = []
    alike = [
        span
        for span in spans
        if len(value) > 4
        and not value.replace(" ", "").isdecimal()
        and _is_alike(_stemmed(span).split(), value.split())
    ]
    code = _stemmed(" ".join(entry.code for entry in ledger.current if not entry.result.error))
    # A name that the code spells out was looked for, and is not passed over.
    unheard = [name for name in named if _stemmed(name) not in code and not find_figures(name)]
    candidates = longer or [*missed, *alike, *unheard]
    return next((name for name in candidates if not _is_known(ledger, name)), None)


def _is_alike(asked: list[str], taken: list[str]) -> bool:
    """Whether two names are alike in every word. With other endings alone, they are the same."""
    if len(asked) != len(taken):
        return False
    pairs = [*zip(asked, taken, strict=True)]
    if all(_ENDING.sub("", one) == _ENDING.sub("", other) for one, other in pairs):
        return False
    return _likeness(" ".join(asked), " ".join(taken)) >= LIKENESS and all(
        _likeness(*pair) >= WORD_LIKENESS for pair in pairs
    )


def _likeness(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, one, other).ratio()


def _is_known(ledger: Ledger, name: str) -> bool:
    """Whether a name is a value in the data, or a word from a table's or a column's name."""
    names = [n for table in ledger.tables for n in (table.name, *table.data.column_names)]
    if set(_stemmed(name).split()) <= set(_stemmed(" ".join(names)).split()):
        return True
    forms = {name, name.removesuffix("s"), name.removesuffix("es")}
    cases = (str, str.lower, str.upper, str.title, str.capitalize)
    return bool(ledger.labels.holding([case(form) for form in forms for case in cases]))


def _stemmed(text: str) -> str:
    """Return a text's words without accents or plural endings, and without "and", or "&"."""
    said = (word for word in words(without_accents(text)) if word != "and")
    return " ".join(re.sub(r"(?<=\w\w)(?:ies?|y|e?s|e)$", "", word) for word in said)


def _other_year(ledger: Ledger, question: str, answer: Text) -> Iterator[Doubt]:
    last = next((entry for entry in reversed(ledger.current) if not entry.result.error), None)
    plan = ledger.entries[last.first : last.position + 1] if last else []
    code = re.sub(r"#.*", "", "\n".join(entry.code for entry in plan))
    asked, taken = set(_YEAR.findall(question)), set(_YEAR.findall(code))
    held = {str(year) for first, end in ledger.spans for year in range(first.year, end.year + 1)}
    others = sorted(taken & held)
    if asked and not asked & (taken | held) and others and not answer.names(others[0]):
        yield Doubt(
            f"The question names {min(asked)}, which the data does not cover; "
            f"the code takes {others[0]} in its place.",
            None,
        )
