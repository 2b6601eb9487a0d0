"""Finds the data's own labels in a text: "Latte sold best" makes a claim with no digit."""

import re
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.facts import is_text
from codeact.core.table.record import Table
from codeact.review.grounding.figures import Figure

MAX_WORDS = 6
MAX_CHARS = 20_000
_ORDINARY = {
    *("yes", "no", "none", "true", "false", "total", "all", "other", "others", "unknown", "the"),
    *("a", "an", "i", "in", "it", "is", "on", "of", "or", "to", "as", "at", "so", "and", "not"),
    *("missing", "average", "mean", "sum", "count", "note", "both", "same"),
}


class Labels:
    def __init__(self, tables: Sequence[Table]) -> None:
        self._columns = [
            (name, column, table.known.get(name))
            for table in tables
            for name, column in zip(table.data.column_names, table.data.columns, strict=True)
            if is_text(column.type)
            or (pa.types.is_dictionary(column.type) and is_text(column.type.value_type))
        ]

    def find(self, text: str) -> list[Figure]:
        """Return the data's labels in a text. The longest wins, and first letters may differ."""
        spans = [
            (start, end, spelling)
            for start, end in phrases(text[:MAX_CHARS])
            for spelling in _spellings(text[start:end])
        ]
        columns = self.holding([spelling for _, _, spelling in spans])
        found: list[Figure] = []
        covered = 0
        for start, end, spelling in sorted(spans, key=lambda span: (span[0], -span[1], span[2])):
            if spelling in columns and start >= covered and spelling.lower() not in _ORDINARY:
                covered = end
                # "card" and "open" are also plain words.
                plain = spelling.replace(" ", "").isalpha() and (
                    spelling.islower() or text[start].islower()
                )
                label = text[start : start + len(spelling)]
                found.append(
                    Figure("label", label, start, incidental=plain, column=columns[spelling])
                )
        return found

    def holding(self, spellings: Sequence[str]) -> dict[str, str]:
        """Map each spelling that is a value in the data to the first column that has it."""
        wanted = set(spellings)
        columns: dict[str, str] = {}
        for name, column, facts in self._columns if wanted else ():
            found = [value for value in facts.commonest if value in wanted] if facts else []
            if not (facts and facts.has_all_values):
                is_wanted = pc.is_in(column, pa.array(sorted(wanted), pa.string()))
                found += pc.unique(column.filter(is_wanted)).to_pylist()
            for value in found:
                columns.setdefault(value, name)
        return columns


def phrases(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each run of up to `MAX_WORDS` words starts and ends."""
    words = list(re.finditer(r"[^\W_]+", text))
    for at, first in enumerate(words):
        for last in words[at : at + MAX_WORDS]:
            yield first.start(), last.end()


def _spellings(phrase: str) -> set[str]:
    if len(phrase) < 2 or not re.search(r"[^\W\d]", phrase):
        return set()
    cases = (phrase, phrase[0].lower() + phrase[1:], phrase.title() if phrase.islower() else phrase)
    return {form for case in cases for form in (case, case.removesuffix("s")) if form[1:]}
