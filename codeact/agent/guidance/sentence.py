"""A question as words, of which each reader takes those that it understands."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from codeact.agent.guidance.english import FACTORS, HARMS, NUMBERS, ORDINALS, stem

MAX_WORDS = 120
"""The rest of a longer question is left to the model."""

_WORD = re.compile(
    r"(?P<number>\d{1,3}(?:,\d{3}){1,4}(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?)"
    r"(?P<ordinal>(?:st|nd|rd|th)\b)?"
    r"|n['’]t\b|[A-Z]{2,}(?=[A-Z][a-z]{2})|[^\W\d_]+?(?=n['’]t\b|(?<=[A-Za-z][a-z])[A-Z]|[\W\d_]|$)"
    r"|[<>!]=?|=+|[%$€£]"
)
_ON_THE_FORM = re.compile(
    r"(?i)(?<=\?)\s+(?:answer|give|round|return|respond|reply|provide|keep|true or|yes or)\b"
    r"|(?<=\.)\s+(?:answer|round|respond|reply)\b"
)
"""A sentence after the question, on how to write the answer."""


@dataclass(frozen=True)
class Word:
    text: str
    """In lower case."""
    start: int
    end: int
    number: float | None = None
    is_ordinal: bool = False

    @property
    def stem(self) -> str:
        return stem(self.text)


def words_in(text: str) -> Iterator[Word]:
    for found in _WORD.finditer(text):
        word = (found["number"] or found[0]).casefold().replace(",", "")
        word = "not" if word in ("n't", "n’t") else word
        is_figure = found["number"] and len(word) < 20
        number = float(word) if is_figure else NUMBERS.get(word, ORDINALS.get(word))
        yield Word(word, *found.span(), number, bool(found["ordinal"]) or word in ORDINALS)


def without_instructions(question: str) -> str:
    return _ON_THE_FORM.split(question)[0]


def spelling(words: Sequence[Word]) -> str:
    """What "PayPal", "pay-pal" and "paypals" share."""
    parts = (f"{word.stem} " if word.text.isdecimal() else word.text for word in words)
    return stem("".join(parts))


class Sentence:
    def __init__(self, text: str) -> None:
        self.text = text
        self.words = [*itertools.islice(words_in(without_instructions(text)), MAX_WORDS)]
        self.taken: set[int] = set()

    @property
    def is_of_harm(self) -> bool:
        return any(word.stem in HARMS for word in self.words)

    def is_free(self, span: range) -> bool:
        return self.taken.isdisjoint(span)

    def take(self, span: range) -> None:
        self.taken.update(span)

    def said(self, span: range) -> str:
        """As it was typed."""
        return self.text[self.words[span[0]].start : self.words[span[-1]].end]

    def span_of(self, start: int, end: int) -> range:
        """The words between two characters."""
        inside = [at for at, word in enumerate(self.words) if start <= word.start < end]
        return range(inside[0], inside[-1] + 1) if inside else range(0)

    def before(self, at: int, pattern: str) -> int:
        """How many words just before this one the pattern matches."""
        text = "".join(f" {word.text}" for word in self.words[:at])
        found = re.search(f" (?:{pattern})$", text)
        return found[0].count(" ") if found else 0

    def after(self, at: int, pattern: str) -> int:
        """How many words from this one on the pattern matches."""
        text = "".join(f"{word.text} " for word in self.words[at:])
        found = re.match(f"(?:{pattern}) ", text)
        return found[0].count(" ") if found else 0

    def is_marked(self, span: range) -> bool:
        """Whether it is in quotes, or has a capital inside a sentence, as a name has."""
        ahead = self.text[: self.words[span[0]].start]
        is_quoted = re.search(r"""(?<!\w)["“'‘`]$""", ahead)
        return bool(is_quoted or (re.search(r"[\w,(] ?$", ahead) and self.said(span)[0].isupper()))

    def figure(self, at: int) -> tuple[float, range] | None:
        """The number that starts here, with its sign, its currency and its "million"."""
        first = at + self.after(at, "[$€£]")
        if first >= len(self.words) or (number := self.words[first].number) is None:
            return None
        if re.search(r"(?:^|[\s(])[-−]$", self.text[: self.words[at].start]):
            number = -number
        if has_factor := self.after(first + 1, "|".join(FACTORS)):
            number *= FACTORS[self.words[first + 1].text]
        return number, range(at, first + 1 + has_factor)
