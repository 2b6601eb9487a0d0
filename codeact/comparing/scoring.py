"""Whether an answer is right, by rule. A value and a sentence that say the same score the same."""

import contextlib
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from codeact.comparing.mentions import (
    TOLERANCE,
    Mention,
    dates_in,
    folded,
    lists_in,
    names_in,
    numbers_in,
)
from codeact.comparing.questions import Question
from codeact.events import Finished
from codeact.grounding.audit import MARK
from codeact.grounding.figures import Day, Figure, find_figures
from codeact.grounding.labels import Labels
from codeact.tables import Table
from codeact.values import to_json

MAX_CANDIDATES = 3
"""An answer that puts forward more than this leaves the choice to its reader."""
MAX_CHARS = 20_000

_TRUTHS = {"yes": True, "true": True, "no": False, "false": False}
_CANNOT_TELL = re.compile(
    r"(?i)\b(cannot|can't|can not|unable to|not possible to|impossible to|no way to)( be)? "
    r"(answer|tell|determin|calculat|comput|compar|know|say|identif)"
    r"|\b(no|not have|n't have|not contain|n't contain|not include|n't include|lacks?)\b"
    r"[^.]{0,40}\b(data|information|columns?|details)\b"
    r"|\b(data|tables?|files?|dataset)\b[^.]{0,20}\b(has no|have no|lacks?|does(n't| not) "
    r"(have|contain|include|cover|record|say))\b"
)


class Scorer:
    def __init__(self, tables: Sequence[Table]) -> None:
        """The tables' labels tell a rival answer from the other words of a sentence."""
        self._labels = Labels(tables)
        self._columns = [name for table in tables for name in table.data.column_names]

    def is_right(self, question: Question, end: Finished) -> bool:
        text = end.text.replace(MARK, "")[:MAX_CHARS]
        given = text if end.basis in ("words", None) else to_json(end.value)
        accepted = [question.answer, *question.accept]
        if None in accepted:
            # To say so in words takes no cell, so it is no fault that none ran.
            is_plain = end.status == "answered" or (
                end.status == "ungrounded" and not end.citations
            )
            says_so = is_plain and isinstance(given, str) and _CANNOT_TELL.search(given)
            if end.status == "unanswerable" or says_so:
                return True
        reading = _Reading(question.question, self._labels, self._columns)
        return end.status == "answered" and any(
            reading.gives(given, right, question.match, text)
            for right in accepted
            if right is not None
        )


class _Reading:
    """Reads answers to one question."""

    def __init__(self, question: str, labels: Labels, columns: list[str]) -> None:
        self._question, self._labels, self._columns = question, labels, columns

    def gives(self, given: Any, right: Any, match: str, text: str = "") -> bool:
        """`text` is all that the user would read, with any note."""
        if isinstance(right, dict):
            return all(self._names(given, text, *pair, len(right) == 1) for pair in right.items())
        if isinstance(right, list):
            lists = self._lists_in_words(given, right) if isinstance(given, str) else _lists(given)
            return any(_same_items(items, right, match == "list") for items in lists)
        if match == "boolean" or isinstance(right, bool):
            return _truth(given) is _TRUTHS.get(folded(right), bool(right))
        if not isinstance(given, list | dict) and _same(given, right):
            return True
        if given is None or isinstance(given, bool | int | float):
            return False
        words = given if isinstance(given, str) else _in_words(given)[:MAX_CHARS]
        if match == "number" or not isinstance(right, str):
            return self._states_number(words, right)
        return self._states_name(words, right)

    def _states_number(self, words: str, right: Any) -> bool:
        numbers = self._own(self._numbers(words), [right])
        if len({number.values for number in numbers}) > MAX_CANDIDATES:
            return False
        # "5 or 6" and "5, 6, 7" are no one number; but "2025: 310" is a label and its value.
        alone = (run for run in lists_in(words, numbers) if not _is_several(words, run))
        return any(_same(number, right) for run in alone for number in run)

    def _states_name(self, words: str, right: str) -> bool:
        named = self._own(self._mentions(words, [right]), [right])
        first = next(iter(lists_in(words, named)), [])
        is_few = len({folded(mention.text) for mention in named}) <= MAX_CANDIDATES
        return bool(first) and is_few and all(_same(mention, right) for mention in first)

    def _names(self, given: Any, text: str, name: str, right: Any, is_only: bool) -> bool:
        record = given[0] if isinstance(given, list) and len(given) == 1 else given
        fields = record.items() if isinstance(record, dict) else ()
        stated = [value for key, value in fields if folded(key).lstrip("@") == folded(name)]
        label = re.escape(name).replace("_", "[_ ]")
        for pattern in (rf"@{label}\[((?:[^][]|\[[^][]*\])*)\]", rf"\b{label}\W{{0,2}}[:=](.*)"):
            stated = stated or re.findall(pattern, text, re.IGNORECASE)[-1:]
        for value in stated or [given] * is_only:
            if right in ("", []):
                return value in ([], {}) or folded(value).strip("'") in ("", "[]", "none")
            # Such files write a list as one text, with commas.
            is_listed = isinstance(right, str) and "," in right and _as_number(right) is None
            if is_listed and self.gives(value, _split(right), "list"):
                return True
            match = "text" if _as_number(right) is None else "number"
            return self.gives(value, right, "boolean" if folded(right) in _TRUTHS else match)
        return False

    def _lists_in_words(self, words: str, right: list[Any]) -> Iterator[Sequence[Any]]:
        yield _split(re.split(r"(?i):\s|\b(?:are|were|is|was)\b", words)[-1].rstrip(". "))
        yield _split(words)
        if not right:
            yield [] if re.search(r"(?i)\b(none|no|nothing|empty)\b", words) else [words]
            return
        mentions = self._own(self._mentions(words, right), right)
        runs = lists_in(words, mentions)
        # A list that goes on past what is known here has more items than these.
        goes_on = r"(?:, | and | or |, and )(?:[A-Z]|\d)"
        if mentions and not re.match(goes_on, words[mentions[-1].end :]):
            yield mentions
            yield [*{folded(mention.text): mention for mention in mentions}.values()]
        if runs[1:] and len(longest := max(runs, key=len)) > 1:
            yield longest

    def _numbers(self, words: str) -> list[Mention]:
        """Not those inside a label, such as the 2 of "Store 2"."""
        labels = self._labels.find(words)
        return [n for n in numbers_in(words) if not any(f.start <= n.start < f.end for f in labels)]

    def _mentions(self, words: str, right: list[Any]) -> list[Mention]:
        """All that is of the right answer's kind."""
        texts = [str(item) for item in right]
        columns = set(self._labels.holding(texts).values())
        if all(_as_number(item) is not None for item in right) and not columns:
            return self._numbers(words)
        kinds = {figure.kind if (figure := _as_figure(text)) else None for text in texts}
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
        is_column = not columns and set(texts) <= set(self._columns)
        return names_in(words, [*texts, *rivals, *self._columns * is_column])

    def _own(self, mentions: list[Mention], right: list[Any]) -> list[Mention]:
        """Without what only repeats the question."""
        asked = [*numbers_in(self._question), *dates_in(self._question, ("date", "month"))]

        def is_asked(mention: Mention) -> bool:
            if mention.values:
                return any(mention.values[0] in other.values for other in asked)
            return bool(names_in(self._question, [mention.text]))

        def is_right(mention: Mention) -> bool:
            return any(_same(mention, item) for item in right)

        own = [mention for mention in mentions if not is_asked(mention)]
        if not any(is_asked(mention) and is_right(mention) for mention in mentions):
            return own
        # The question offers the right answer. "Tea or Latte?" offers its rivals too, but a
        # number of its own beside one that is repeated is the answer.
        is_number = any(mention.values for mention in mentions) and len(right) == 1
        return own if own and is_number else mentions


def _same(given: Any, right: Any) -> bool:
    """As numbers, as dates, or else as text."""
    if isinstance(given, bool) or isinstance(right, bool):
        return _truth(given) is _truth(right) and _truth(given) is not None
    text = given.text if isinstance(given, Mention) else str(given)
    if (number := _as_number(right)) is not None:
        values = given.values if isinstance(given, Mention) and given.values else [_as_number(text)]
        slack = TOLERANCE + 1e-9 + abs(number) * 1e-15
        return any(value is not None and abs(value - number) <= slack for value in values)
    if folded(text) == folded(right):
        return given is not None
    mine, theirs = _as_figure(text), _as_figure(str(right))
    if not mine or not theirs:
        return False
    if ":" in str(right):  # a moment, and not just its day
        moments = (folded(re.sub(r"(?<=\d)T", " ", one)) for one in (text, str(right)))
        return len({re.sub(r"(?<=:\d\d):00$", "", moment) for moment in moments}) == 1
    if theirs.kind == "weekday":
        return mine.kind == "weekday" and mine.parts == theirs.parts
    return any(_is_the_day(day, wanted) for day in mine.days for wanted in theirs.days[:1])


def _is_the_day(day: Day, wanted: Day) -> bool:
    """A day is not its month; but a year may be added where none is asked for."""
    return day[1:] == wanted[1:] and wanted[0] in (None, day[0])


def _as_figure(text: str) -> Figure | None:
    """A date, with or without a time of day; a month; or a weekday."""
    text = re.sub(r"(?<=\d)[T ]\d\d:\d\d\S*\Z", "", text.strip())
    figures = find_figures(text.title() if text.isalpha() else text)
    is_whole = len(figures) == 1 and len(figures[0].text) >= len(text.rstrip("."))
    return figures[0] if is_whole and figures[0].kind in ("date", "month", "weekday") else None


def _as_number(value: Any) -> float | None:
    text = str(value).strip().replace("−", "-")
    if re.fullmatch(r"[-+]?\d{1,3}(,\d{3})+(\.\d+)?", text):
        text = text.replace(",", "")
    with contextlib.suppress(ValueError):
        if "_" not in text and math.isfinite(number := float(text)):
            return number
    return None


def _truth(given: Any) -> bool | None:
    if isinstance(given, list | dict):
        parts = given.values() if isinstance(given, dict) else given
        truths = {_truth(part) for part in parts} - {None}
        return truths.pop() if len(truths) == 1 and len(given) <= MAX_CANDIDATES + 1 else None
    # The "no" of "no doubt" is no answer.
    said = re.findall(
        r"(?im)^\W*(yes|true|false)\b|\b(yes|true|false|no)\W*?(?:[,.:;!—–-]|$)", str(given)
    )
    found = {_TRUTHS[(first or later).lower()] for first, later in said}
    return found.pop() if len(found) == 1 else None


def _in_words(value: Any) -> str:
    """A record or a list as a sentence would put it, so that the same rules read both."""
    if isinstance(value, dict):
        return "; ".join(f"{key} = {_in_words(item)}" for key, item in value.items())
    if isinstance(value, list):
        is_record = len({type(item) is str for item in value}) > 1 and len(value) <= MAX_CANDIDATES
        return (" = " if is_record else ", ").join(map(_in_words, value))
    return "" if value is None else str(value)


def _is_several(words: str, run: list[Mention]) -> bool:
    joints = (words[a.end : b.start] for a, b in itertools.pairwise(run) if a.values != b.values)
    return any(not re.fullmatch(r"\W*[:=]\W*", joint) for joint in joints)


def _lists(given: Any) -> Iterator[list[Any]]:
    """Each list that a value holds: itself, a mapping's keys or values, a table's columns."""
    if isinstance(given, dict):
        yield from ([*given], [*given.values()])
        yield from (part for part in given.values() if isinstance(part, list))
    elif not isinstance(given, list):
        yield [given]
    elif given and all(isinstance(row, dict) for row in given):
        yield from ([row.get(name) for row in given] for name in given[0])
        yield from _lists(given[0]) if len(given) == 1 else ()
    elif given and all(isinstance(row, list) for row in given):
        yield from map(list, zip(*given, strict=False))
        yield from given if len(given) == 1 else ()
    else:
        yield given


def _split(words: str) -> list[str]:
    items = re.split(r"\s*(?:[,;\n]\s*(?:and )?| and )\s*", words.strip().strip("[]"))
    return [re.sub(r"^(\d+[.)] |[-*•] )", "", item).strip("*'\" ") for item in items if item]


def _same_items(items: Sequence[Any], right: list[Any], in_order: bool) -> bool:
    if len(items) != len(right):
        return False
    if in_order:
        return all(map(_same, items, right))
    left = sorted(items, key=_order)
    for wanted in sorted(right, key=_order):
        at = next((at for at, item in enumerate(left) if _same(item, wanted)), None)
        if at is None:
            return False
        del left[at]
    return True


def _order(item: Any) -> tuple[float, str]:
    text = item.text if isinstance(item, Mention) else item
    return _as_number(text) or 0, folded(text)
