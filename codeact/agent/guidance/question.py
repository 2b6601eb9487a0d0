"""What code can tell of a question before the model has read it."""

import functools
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from codeact.agent.guidance.kinds import kind_of
from codeact.agent.guidance.mentions import Mention, ValueIndex, plain_words
from codeact.core.table.record import Table
from codeact.core.text import quoted

MAX_QUOTED_CHARS = 60
MIN_WORDS = 4
_POINTS_BACK = (
    "^(?:and|but|now|only|just|also|then|und|et|y|e|what about|how about)"
    "|those|these|them|they|instead|same|again|(?:of|for|plot|chart|save|split|break) (?:that|it)"
)
_RANKS = r"more|less|fewer|most|first|last|(?:high|low|larg|small|long|short|bigg|bett|old)er"
_WANTED = {
    "yes or no": "Return TRUE or FALSE.",
    "number": "Return one number.",
    "name": "Return only the one that is asked for.",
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
    if_dated: bool = False


class Question:
    def __init__(self, text: str, tables: Sequence[Table], values: ValueIndex) -> None:
        self.words, self._first = plain_words(text), tables[0]
        self.kind, self.mentions = kind_of(text), values.mentions(text)
        self.wanted = _WANTED.get(self.kind or "", "")
        """The sentence that asks the model for an answer of this kind."""
        is_dated = any(pa.types.is_temporal(kind) for t in tables for kind in t.data.schema.types)
        hints = [] if self.kind == "program" else _all_hints()
        self.hints = [h for h in hints if self.says(h.when) and (is_dated or not h.if_dated)]

    def says(self, pattern: str) -> re.Match[str] | None:
        """Search for whole words, in lower case and without accents or marks."""
        return re.search(rf"\b(?:{pattern})\b", " ".join(self.words))

    @property
    def is_follow_up(self) -> bool:
        """Whether the question may take over the filters of the one before it."""
        return len(self.words) < MIN_WORDS or bool(self.says(_POINTS_BACK))

    @property
    def whole(self) -> Mention | None:
        """The value of which a share is wanted, as in "what percentage of poetry was late?"."""
        for mention in [] if self.says(r"(?:among|out of|in) all|overall|total") else self.mentions:
            if mention.is_whole and len(mention.values) == 1 and mention.table is self._first:
                share = r"(?:percent\w*|share|proportion) of (?:the |all |our )?"
                share += r"(?:\w+ (?:from|in|at|for|to|out of) )?"
                # With nothing after its noun, the value is the part, and not the whole.
                if self.says(rf"{share}{mention.words}(?: \w+){{2,}}"):
                    return mention
        return None

    def advice(self) -> str:
        """Return the words that follow the question."""
        said = [self.wanted, *(hint.say for hint in self.hints)]
        said += filter(None, [self._worked_example()])
        found = "; ".join(map(self._in_words, self.mentions))
        return "\n".join(filter(None, [found and f"({found})", " ".join(said).strip()]))

    def _worked_example(self) -> str | None:
        """Return the filter for a question that the model gets wrong, on the table's own values."""
        if whole := self.whole:
            return f"The whole is WHERE {quoted(whole.column, 300)} = {_literal(whole.values[0])}."
        named = [one for one in self.mentions if one.table is self._first and len(one.values) == 1]
        for mention in named if self.kind not in ("number", "yes or no", "list") else ():
            column, value = quoted(mention.column, 300), _literal(mention.values[0])
            if self.says(rf"(?:after|before|above|below) (?:the |\w\w )?{mention.words}"):
                if self.says(r"\w+est|most|total|average|sum|times|days?|rows"):
                    return None  # The value is the limit of a range, and not a row to start from.
                sign = "+" if self.says("after|below") else "-"
                row = f"SELECT MIN(rowid) {sign} 1 FROM df WHERE {column} = {value}"
                return f"That row is WHERE rowid = ({row})."
            if self.says(rf"same (?:\w+ ){{1,6}}as {mention.words}"):
                its = f"SELECT x FROM df WHERE {column} = {value}"
                return f"Use WHERE x IN ({its}) AND {column} <> {value}, with x as what they share."
            for other in (other for other in named if other.column == mention.column):
                if self.says(rf"{mention.words} or (?:\w+ )?{other.words}") and self.says(_RANKS):
                    both = f"{column} IN ({value}, {_literal(other.values[0])})"
                    return f"Select {column} WHERE {both}, with ORDER BY and LIMIT 1."
        return None

    def _in_words(self, mention: Mention) -> str:
        column, values = quoted(mention.column, 300), mention.values
        if mention.table is not self._first:
            column = f"{quoted(mention.table.name, 300)}.{column}"
        if mention.is_whole or (len(values) == 1 and len(values[0]) <= MAX_QUOTED_CHARS):
            return f"{column} has {' and '.join(map(_literal, values[:3]))}"
        return f"{column} has values like {_literal(f'%{mention.words}%')}"


@functools.cache
def _all_hints() -> list[Hint]:
    text = Path(__file__).with_name("hints.toml").read_text(encoding="utf-8")
    return [Hint(**entry) for entry in tomllib.loads(text)["hint"]]


def _literal(text: str) -> str:
    return "'" + " ".join(text.splitlines()).replace("'", "''") + "'"
