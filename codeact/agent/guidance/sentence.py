"""Splits a question into words, and keeps track of those that a filter has already taken."""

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
_INSTRUCTION = re.compile(
    r"(?i)(?<=\?)\s+(?:answer|give|round|return|respond|reply|provide|keep|true or|yes or)\b"
    r"|(?<=\.)\s+(?:answer|round|respond|reply)\b"
)
"""Matches the start of a sentence after the question that says how to write the answer."""


@dataclass(frozen=True)
class Word:
    """A word in lower case, with its place in the text, and its value if it is a number."""

    text: str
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
    return _INSTRUCTION.split(question)[0]


def spelling(words: Sequence[Word]) -> str:
    """Return the spelling that variants share, such as "PayPal", "pay-pal" and "paypals"."""
    parts = (f"{word.stem} " if word.text.isdecimal() else word.text for word in words)
    return stem("".join(parts))


class Sentence:
    """A question's words. A span is a range of their positions, and `at` is one position."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.words = [*itertools.islice(words_in(without_instructions(text)), MAX_WORDS)]
        self.taken: set[int] = set()

    @property
    def names_harm(self) -> bool:
        return any(word.stem in HARMS for word in self.words)

    def is_free(self, span: range) -> bool:
        return self.taken.isdisjoint(span)

    def take(self, span: range) -> None:
        self.taken.update(span)

    def phrase(self, span: range) -> str:
        """Return the words of a span as they were typed."""
        return self.text[self.words[span[0]].start : self.words[span[-1]].end]

    def span_of(self, start: int, end: int) -> range:
        """Return the span of the words that begin between two character offsets."""
        inside = [at for at, word in enumerate(self.words) if start <= word.start < end]
        return range(inside[0], inside[-1] + 1) if inside else range(0)

    def before(self, at: int, pattern: str) -> int:
        """Return how many words just before position `at` the pattern matches, or 0."""
        text = "".join(f" {word.text}" for word in self.words[:at])
        found = re.search(f" (?:{pattern})$", text)
        return found[0].count(" ") if found else 0

    def after(self, at: int, pattern: str) -> int:
        """Return how many words from position `at` onwards the pattern matches, or 0."""
        text = "".join(f"{word.text} " for word in self.words[at:])
        found = re.match(f"(?:{pattern}) ", text)
        return found[0].count(" ") if found else 0

    def is_name(self, span: range) -> bool:
        """Return whether a span is in quotes, or has a capital inside a sentence."""
        ahead = self.text[: self.words[span[0]].start]
        is_quoted = re.search(r"""(?<!\w)["“'‘`]$""", ahead)
        return bool(
            is_quoted or (re.search(r"[\w,(] ?$", ahead) and self.phrase(span)[0].isupper())
        )

    def figure(self, at: int) -> tuple[float, range] | None:
        """Return the number that starts at `at`, and its span with any currency and "million"."""
        first = at + self.after(at, "[$€£]")
        if first >= len(self.words) or (number := self.words[first].number) is None:
            return None
        if re.search(r"(?:^|[\s(])[-−]$", self.text[: self.words[at].start]):
            number = -number
        if has_factor := self.after(first + 1, "|".join(FACTORS)):
            number *= FACTORS[self.words[first + 1].text]
        return number, range(at, first + 1 + has_factor)
