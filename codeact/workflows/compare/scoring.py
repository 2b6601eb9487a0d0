"""Scores an answer by rules. A value and a sentence that say the same score the same."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from codeact.core.events import Finished
from codeact.core.table.record import Table
from codeact.core.values import to_json
from codeact.core.values.sameness import TRUTHS, as_number, folded
from codeact.review.grounding.audit import MARK
from codeact.review.grounding.labels import Labels
from codeact.workflows.compare import shapes
from codeact.workflows.compare.equality import as_figure, same, same_items
from codeact.workflows.compare.mentions import (
    Item,
    cannot_tell,
    dates_in,
    is_nothing,
    lists_in,
    names_in,
    numbers_in,
    truth,
)
from codeact.workflows.compare.questions import EvalQuestion

MAX_CANDIDATES = 3
"""An answer that puts forward more than this leaves the choice to its reader."""
MAX_CHARS = 20_000
MIN_ROWS = 200
"""At least this many rows of a large table are read."""

_DENIED = re.compile(r"(?i)\W{0,2} (is|was|are|were|does|did)( not|n['’]t)\b")
_FOLLOWS = re.compile(r"(?i)\b(then|followed by)\b")


class Scorer:
    def __init__(self, tables: Sequence[Table]) -> None:
        """The tables' labels tell a rival answer from the other words of a sentence."""
        self._labels = Labels(tables)
        self._columns = [name for table in tables for name in table.data.column_names]

    def is_right(self, question: EvalQuestion, end: Finished) -> bool:
        text = end.text.replace(MARK, "")[:MAX_CHARS]
        accepted = [question.answer, *question.accept]
        rows = MIN_ROWS + len(repr(accepted))  # This is more than a right answer has.
        given = text if end.basis in ("words", None) else to_json(end.value, rows)
        if None in accepted:
            # To say so in words takes no cell, so it is no fault that none ran.
            is_plain = end.status == "answered" or (
                end.status == "ungrounded" and not end.citations
            )
            says_so = is_plain and isinstance(given, str) and cannot_tell(given)
            if end.status == "unanswerable" or says_so:
                return True
        reading = _AnswerReader(question.question, self._labels, self._columns)
        return end.status == "answered" and any(
            reading.gives(given, right, question.match, text)
            for right in accepted
            if right is not None
        )


class _AnswerReader:
    """Reads answers to one question."""

    def __init__(self, question: str, labels: Labels, columns: list[str]) -> None:
        self._question, self._labels, self._columns = question, labels, columns

    def gives(self, given: Any, right: Any, match: str, text: str = "") -> bool:
        """Whether `given` gives the right answer. `text` is all that the user would read."""
        if isinstance(right, dict):
            return self._gives_each(given, right, text)
        if isinstance(right, list):
            lists = (
                self._lists_in_words(given, right)
                if isinstance(given, str)
                else shapes.lists_of(given)
            )
            return any(same_items(items, right, match == "list") for items in lists)
        if match == "boolean" or isinstance(right, bool):
            return truth(given) is TRUTHS.get(folded(right), bool(right))
        if not isinstance(given, list | dict) and same(given, right):
            return True
        if given is None or isinstance(given, bool | int | float) or shapes.has_several_rows(given):
            return False
        if (month := shapes.as_month(given)) and same(month, right):
            return True
        words = given if isinstance(given, str) else shapes.in_words(given)[:MAX_CHARS]
        if match == "number" or not isinstance(right, str):
            return self._states_number(words, right)
        return self._states_name(words, right)

    def _states_number(self, words: str, right: Any) -> bool:
        numbers = self._unasked(self._numbers(words), [right])
        if not numbers:
            return same(0, right) and is_nothing(words)
        if len({number.values for number in numbers}) > MAX_CANDIDATES:
            return False
        itemised = self._itemised(words, numbers)
        return any(
            same(number, right) and number not in itemised
            for run in lists_in(words, numbers)
            for number in _single_numbers(words, run)
        )

    def _itemised(self, words: str, numbers: list[Item]) -> list[Item]:
        """Return the numbers of a list such as "Tea 5, Latte 6", none of which is the answer."""
        labels, found = self._labels.find(words), list[Item]()
        for column in {label.column for label in labels}:
            own = [Item(f.text, f.start, f.end) for f in labels if f.column == column]
            for run in lists_in(words, own):
                after = {next((n for n in numbers if n.start >= one.end), None) for one in run}
                if len({number.values for number in after if number}) > 1:
                    found += filter(None, after)
        return found

    def _states_name(self, words: str, right: str) -> bool:
        words = re.sub(r"(?i)\A(between|among|of|out of) [^,.]*, (?=\w)", "", words)
        named = self._unasked(self._mentions(words, [right]), [right])
        if not re.search(r"(?i)\b(not|never|no)\b|n['’]t", self._question):
            named = [one for one in named if not _DENIED.match(words, one.end)] or named
        first = next(iter(lists_in(words, named)), [])
        is_few = len({folded(mention.text) for mention in named}) <= MAX_CANDIDATES
        # In a ranking, those that follow the leader do not tie with it.
        tied = (one for one in first if not _FOLLOWS.search(words, first[0].end, one.start))
        return bool(first) and is_few and all(same(mention, right) for mention in tied)

    def _gives_each(self, given: Any, right: dict[str, Any], text: str) -> bool:
        """Whether each name has its value. Unnamed values follow the question's order."""
        stated = shapes.by_name(given, text, [*right])
        if not stated:
            names = sorted(right, key=lambda name: self._question.find(f"@{name}["))
            row = [given] if len(right) == 1 else shapes.fields_of(given, len(right))
            stated = {name: (value, False) for name, value in zip(names, row, strict=False)}
        return all(name in stated and self._is_value(*stated[name], right[name]) for name in right)

    def _is_value(self, value: Any, is_exact: bool, right: Any) -> bool:
        if right in ("", []):
            return value in ([], {}) or folded(value).strip("'") in ("", "[]", "none")
        if folded(right) in TRUTHS:
            return self.gives(value, right, "boolean")
        if not isinstance(right, str) or as_number(right) is not None:
            return self.gives(value, right, "number")
        # EvalQuestion files with named answers write a list as one text, with commas.
        if "," in right and self.gives(value, shapes.split(right), "list"):
            return True
        if is_exact and isinstance(value, str):
            return same(value.strip("[]* "), right.strip("[]* "))
        return self.gives(value, right, "text")

    def _lists_in_words(self, words: str, right: list[Any]) -> Iterator[Sequence[Any]]:
        yield shapes.split(re.split(r"(?i):\s|\b(?:are|were|is|was)\b", words)[-1].rstrip(". "))
        yield shapes.split(words)
        if not right:
            named = [Item(f.text, f.start, f.end) for f in self._labels.find(words)]
            yield self._unasked(named, []) if is_nothing(words) else [words]
            return
        mentions = self._unasked(self._mentions(words, right), right)
        runs = lists_in(words, mentions)
        # A list that goes on past what is known here has more items than these.
        has_digits = any(re.match(r"\W*\d", mention.text) for mention in mentions)
        goes_on = rf"(?:, | and | or |, and )[A-Z{'0-9' if has_digits else ''}]"
        if mentions and not re.match(goes_on, words[mentions[-1].end :]):
            yield mentions
            yield [one for one in mentions if not words.startswith(":", one.end)]  # "Week 1: 40"
            yield [*{folded(mention.text): mention for mention in mentions}.values()]
        if runs[1:] and len(longest := max(runs, key=len)) > 1:
            yield longest

    def _numbers(self, words: str) -> list[Item]:
        """Return a text's numbers, except those inside a label, such as the 2 of "Store 2"."""
        labels = self._labels.find(words)
        numbers = numbers_in(words, self._question)
        return [n for n in numbers if not any(f.start <= n.start < f.end for f in labels)]

    def _mentions(self, words: str, right: list[Any]) -> list[Item]:
        """Return everything in a text that is of the right answer's kind."""
        texts = [str(item) for item in right]
        columns = set(self._labels.holding(texts).values())
        if all(as_number(item) is not None for item in right) and not columns:
            return self._numbers(words)
        kinds = {figure.kind if (figure := as_figure(text)) else None for text in texts}
        if kinds <= {"date", "month"}:
            return dates_in(words, ("date", "month"))
        if kinds == {"weekday"}:
            return dates_in(words, ("weekday",))
        found = self._labels.find(words)
        # A label of another column is no rival, but one that holds the right label hides it.
        rivals = [
            label.text
            for label in found
            if label.column in columns or any(folded(t) in folded(label.text) for t in texts)
        ]
        if not columns and set(texts) <= set(self._columns):
            rivals += self._columns
        return names_in(words, [*(text.strip('"“”') for text in texts), *rivals])

    def _unasked(self, mentions: list[Item], right: list[Any]) -> list[Item]:
        """Return the mentions that do not merely repeat the question."""
        asked = [*numbers_in(self._question), *dates_in(self._question, ("date", "month"))]

        def is_asked(mention: Item) -> bool:
            if mention.values:
                return any(mention.values[0] in other.values for other in asked)
            return bool(names_in(self._question, [mention.text]))

        def is_right(mention: Item) -> bool:
            return any(same(mention, item) for item in right)

        own = [mention for mention in mentions if not is_asked(mention)]
        if not any(is_asked(mention) and is_right(mention) for mention in mentions):
            return own
        # The question offers the right answer. "Tea or Latte?" offers its rivals too, but a
        # number of its own beside one that is repeated is the answer.
        is_number = any(mention.values for mention in mentions) and len(right) == 1
        return own if own and is_number else mentions


def _single_numbers(words: str, run: list[Item]) -> list[Item]:
    """Return the numbers of a run that may be the answer, which neither of "5 or 6" is."""
    # "2025: 310" is a label and its value, "3 / 4 = 0.75" has a result, and in "310, 12% of all"
    # the two numbers are of different kinds.

    def is_several(some: list[Item]) -> bool:
        pairs = itertools.pairwise(some)
        joints = (words[a.end : b.start] for a, b in pairs if a.values != b.values)
        return any(not re.fullmatch(r"\W*[:=]\W*", joint) for joint in joints)

    if run[1:] and re.fullmatch(r"[^;,=]*[-+*/×÷][^;,=]*=\W*", words[run[0].end : run[-1].start]):
        return run[-1:]
    kinds = ([one for one in run if ("%" in one.text) is is_share] for is_share in (True, False))
    return [one for some in kinds if not is_several(some) for one in some]
