"""What code can tell of a question before the model has read it."""

import functools
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from codeact.agent.guidance.kinds import COUNTS, kind_of
from codeact.agent.guidance.mentions import ValueIndex, plain_words
from codeact.agent.guidance.trees import sql_name
from codeact.core.table.record import Table

MIN_WORDS = 4
_POINTS_BACK = (
    "^(?:and|but|now|only|just|also|then|und|et|y|e|what about|how about)"
    "|those|these|them|they|instead|same|again|(?:of|for|plot|chart|save|split|break) (?:that|it)"
)
_BEFORE_A_COUNT = r"(?:the|our|top|which|\w+est)"
_WANTED = {
    "yes or no": "Return TRUE or FALSE.",
    "number": "Return one number.",
    "name": "Return only the one that is asked for.",
    "choice": "Return only the name of the one that wins.",
    "list": "Return one column, with a row for each.",
    "chart": "Return just the data for the chart: the labels in order, and then the numbers.",
    "file": "Return just the rows for the file.",
    "program": "Write Python this time. df is a DataFrame. End with final_answer(value).",
}


@dataclass(frozen=True)
class Hint:
    """An entry of `hints.toml`."""

    when: str
    say: str
    needs: str = ""


class Question:
    def __init__(self, text: str, tables: Sequence[Table], values: ValueIndex) -> None:
        self.words, self.table = plain_words(text), tables[0]
        self.kind, self.mentions = kind_of(text), values.mentions(text)
        self.wanted = _WANTED.get(self.kind or "", "")
        """The sentence that asks the model for an answer of this kind."""
        fields = (field for table in tables for field in table.data.schema)
        self.dates = dates = [field.name for field in fields if pa.types.is_temporal(field.type)]
        # Of several columns of dates, the model must choose the one that is meant.
        date = sql_name(dates[0]) if len(dates) == 1 else "that_date"
        hints = [] if self.kind == "program" else _all_hints()
        self.hints = [
            replace(hint, say=hint.say.replace("{date}", date))
            for hint in hints
            if self.says(hint.when) and (dates or "{date}" not in hint.say)
        ]

    def says(self, pattern: str) -> re.Match[str] | None:
        """Search for whole words, in lower case and without accents or marks."""
        return re.search(rf"\b(?:{pattern})\b", " ".join(self.words))

    @property
    def count(self) -> int | None:
        """How many rows a list is to have, as in "the three dearest"."""
        found = self.says(rf"{_BEFORE_A_COUNT} ([2-9]|1\d|{COUNTS}) (?!day|week|month|year)\w+")
        if not found or self.kind != "list":
            return None
        return int(found[1]) if found[1].isdecimal() else COUNTS.split("|").index(found[1]) + 2

    @property
    def is_follow_up(self) -> bool:
        """Whether the question may take over the filters of the one before it."""
        return len(self.words) < MIN_WORDS or bool(self.says(_POINTS_BACK))


@functools.cache
def _all_hints() -> list[Hint]:
    text = Path(__file__).with_name("hints.toml").read_text(encoding="utf-8")
    return [Hint(**entry) for entry in tomllib.loads(text)["hint"]]
