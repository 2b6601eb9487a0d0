"""Finds the values in the tables that a question speaks of, in whatever language it is asked."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.facts import is_text
from codeact.core.table.record import Table
from codeact.core.text import without_accents

MAX_MENTIONS = 5
MAX_WORDS = 120
MAX_ROWS = 200_000
MAX_VALUES = 50_000
"""So many distinct texts are searched in all, those of the columns with fewest first."""
MAX_VALUE_CHARS = 200
STEM = 4
"""Two words are alike only if they share this many first letters."""
MAX_ENDING = 2
FILLERS = frozenset(
    """a about after all an and any are as at be before besides between by did do does each first
    for from had has have how i if in is it its last least list listed many me more most much name
    no not number of on one only or other over same than that the their there they this time times
    to top total under was we were what when where which who with year yes""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Mention:
    """Some words of a question, and the values of one column that hold them."""

    words: str
    table: Table
    column: str
    values: tuple[str, ...]
    is_whole: bool
    """Whether the words are all of each value, and not a part."""


@dataclass(frozen=True)
class _Value:
    table: Table
    column: str
    text: str
    words: list[str]


def plain_words(text: str) -> list[str]:
    """Return a text's words, without case or accents. Each Chinese character counts as one."""
    return re.findall(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+", without_accents(text.casefold()))


def spelling(text: str) -> str:
    """Return what texts share that differ only in case, accents, spaces or the kind of a dash."""
    letters = without_accents(text.casefold())
    return re.sub(r"[\s_]", "", re.sub(r"(?<=\w)[-–—](?=\w)", "-", letters)).replace("’", "'")


def are_alike(first: str, second: str) -> bool:
    """Whether two words are the same, or one is the other with an ending such as a plural's."""
    short, long = sorted((first, second), key=len)
    if len(short) < STEM or not long.isalpha():
        return long in (short, f"{short}s") if len(short) == STEM - 1 else short == long
    return long.startswith(short) and len(long) - len(short) <= MAX_ENDING


class ValueIndex:
    """The texts in some tables, by the starts of their words."""

    def __init__(self, tables: Sequence[Table], shows_values: bool = True) -> None:
        """Without `shows_values`, as under --private, the index is empty."""
        self.shows_values = shows_values
        self._tables = [table for table in tables if shows_values and not table.totals_of]

    def mentions(self, question: str) -> list[Mention]:
        """Return the surest mentions. Words that are a whole value count for nothing else."""
        asked = plain_words(question)[:MAX_WORDS]
        found: dict[tuple[range, str, str, bool], list[_Value]] = {}
        for start, word in enumerate(asked):
            for value, at in self._by_stem.get(_stem(word), ()):
                length = _shared_run(asked[start:], value.words[at:])
                span, is_whole = range(start, start + length), length == len(value.words)
                if length and self._is_telling(asked[start : span.stop], is_whole, question, value):
                    key = span, value.table.name, value.column, is_whole
                    found.setdefault(key, []).append(value)
        mentions, taken = list[Mention](), dict[int, tuple[range, bool]]()
        for key in sorted(found, key=lambda key: (-len(key[0]), not key[3])):
            (span, _, column, is_whole), values = key, found[key]
            if all(taken.get(at, (span, is_whole)) == (span, is_whole) for at in span):
                taken.update(dict.fromkeys(span, (span, is_whole)))
                words = " ".join(asked[span.start : span.stop])
                values = [v for v in values if " ".join(v.words) == words] or values
                texts = tuple(dict.fromkeys(value.text for value in values))
                mentions.append(Mention(words, values[0].table, column, texts, is_whole))
        # One word inside a longer text is often there by chance, unless it is offered as a choice.
        sure = [
            m for m in mentions if m.is_whole or " " in m.words or m.words in _offered(question)
        ]
        return (sure or mentions)[:MAX_MENTIONS]

    def spellings(self, column: str, text: str) -> list[str]:
        """Return the column's values that differ from a text at most in their `spelling`."""
        words = plain_words(text)
        near = self._by_stem.get(_stem(words[0]), ()) if words else ()
        own = (value.text for value, _ in near if value.column == column)
        alike = [other for other in own if spelling(other) == spelling(text)]
        return [text] if text in alike else [*dict.fromkeys(alike)]

    def _is_telling(self, words: list[str], is_whole: bool, question: str, value: _Value) -> bool:
        """Whether words that match a value are more than the small words of any question."""
        own = [word for word in words if word not in FILLERS and not word.isdecimal()]
        if value.text == value.column:
            return False  # The header is repeated among the rows.
        if is_whole:
            # A code such as "IN" counts where the question has it in capitals too.
            is_code = value.text.isupper() and len(value.text) > 1 and value.text in question
            return bool(own) or len(words) > 1 or is_code
        own = [word for word in own if not any(are_alike(word, name) for name in self._names)]
        is_trimmed = words[0] not in FILLERS and words[-1] not in FILLERS
        shortest = STEM - 1 if words[0] in _offered(question) else STEM + 1
        return is_trimmed and any(len(word) >= shortest and word in value.words for word in own)

    @functools.cached_property
    def _names(self) -> set[str]:
        """The words in the columns' names."""
        names = (name for table in self._tables for name in table.data.column_names)
        return {word for name in names for word in plain_words(name)}

    @functools.cached_property
    def _by_stem(self) -> dict[str, list[tuple[_Value, int]]]:
        index: dict[str, list[tuple[_Value, int]]] = {}
        room = MAX_VALUES
        for table, name, texts in sorted(self._texts(), key=lambda column: len(column[2])):
            for text in texts[:room].to_pylist():
                value = _Value(table, name, text, plain_words(text[:MAX_VALUE_CHARS]))
                for at, word in enumerate(value.words):
                    index.setdefault(_stem(word), []).append((value, at))
            room = max(0, room - len(texts))
        return index

    def _texts(self) -> Iterator[tuple[Table, str, pa.Array]]:
        for table in self._tables:
            for name, column in zip(table.data.column_names, table.data.columns, strict=True):
                kind = (
                    column.type.value_type if pa.types.is_dictionary(column.type) else column.type
                )
                if is_text(kind):
                    yield table, name, pc.unique(column[:MAX_ROWS].cast(kind)).drop_null()


@functools.lru_cache(1)
def _offered(question: str) -> set[str]:
    """Return the words on either side of an "or"."""
    pairs = itertools.pairwise(plain_words(question)[:MAX_WORDS])
    return {word for pair in pairs if "or" in pair for word in pair} - {"or"}


def _stem(word: str) -> str:
    """Return the start that all words like this one share."""
    return word[:STEM].removesuffix("s")


def _shared_run(first: Sequence[str], second: Sequence[str]) -> int:
    """Return how many words at the start of two lists are alike."""
    length = 0
    for one, other in zip(first, second, strict=False):
        if not are_alike(one, other):
            break
        length += 1
    return length
