"""Reads an answer in words: its numbers, dates and labels, its lists, and its yes or no."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from codeact.core.values.sameness import PLAIN_MARKS, TRUTHS, folded
from codeact.review.grounding.figures import Figure, find_figures

MAX_FIELDS = 4
"""A record with more fields than this is no plain yes or no."""

_NEGATED = re.compile(
    r"(?i)(\b(not|non|than|instead of|except|neither|nor)|n['’]t)\W*(?:the |an? )?\W*\Z"
)
_FELL_BY = re.compile(
    r"(?i)\b(fell|fall\w*|drop\w*|decreas\w*|declin\w*|down|lower|less|loss|shr[au]nk|negative"
    r"|minus)( (by|of|was|is|about))*\W*\Z"
)
_LOWER = re.compile(r"(?i)\W{0,3}(fall|drop|decrease|decline|down|lower|less|fewer|loss)\b")
_DATE_NAME = re.compile(
    r"\b((mon|tues|wednes|thurs|fri|satur|sun)day|(jan|febr)uary|march|april|ju(ne|ly)|august"
    r"|(septem|octo|novem|decem)ber)"
)
# Between two items of a list there is nothing but marks, "and", and what is said of an item.
_JOINT = re.compile(r"(?i)\([^()]*\)|\b(and|or|then|followed by|true|false)\b|[\W\d_]")

_END = r"\W*?(?:[,.:;!(—–-]|$)"
_OPENING = re.compile(rf"\W*(yes\b|true\b|false\b|no(?={_END}))")
_LATER = re.compile(rf"\b(not |n't )?(yes|true|false|no){_END}")
_NO_SUCH = re.compile(r"\W*no (?!idea|doubt|clue|answer)")

_CANNOT = re.compile(
    r"\b(cannot|can't|can not|unable to|(not |im)possible to|no way to)( be)? "
    r"(answer|tell|determin|calculat|comput|compar|know|say|identif)"
    r"|\bno [^.]{0,40} is possible|\b(not enough|insufficient) (data|information)"
)
_FLAW = r"(?![^.,;]{0,12}\b(missing|null|nan|empty|blank|duplicate|gap))"
_LACKS = re.compile(
    rf"(\bno|(\bnot|n't) (have|contain|include)|\blacks?)\b{_FLAW}"
    r"[^.]{0,40}\b(data|information|columns?|details)\b"
    r"|\b(data|tables?|files?|dataset)\b[^.]{0,20}\b(has no|have no|lacks?|does(n't| not) "
    rf"(have|contain|include|cover|record|say))\b{_FLAW}"
)


@dataclass(frozen=True)
class Item:
    """A number, date or label that an answer mentions, with its place in the text."""

    text: str
    start: int
    end: int
    values: tuple[float, ...] = ()
    """The numbers that it may mean, if it is one: 2.5% is 2.5 or 0.025."""


def numbers_in(text: str, question: str = "") -> list[Item]:
    """Return a text's numbers. Incidental ones, as in "top 3", count only if there is no other."""
    found = find_figures(text)
    # A full hour is its number, unless it is the time of a date.
    dated = {figure.end + 1 for figure in found if figure.kind == "date"}
    hours = [f for f in found if f.kind == "time" and not f.parts[1] and f.start not in dated]
    figures = [figure for figure in found if figure.kind == "number" or figure in hours]
    opening = re.match(r"\W*(?=[A-Za-z]+ (?!of\b))", text)  # As in "Seven days, out of 388".
    plain = [f for f in figures if not f.incidental or (opening and f.start == opening.end())]
    return [_number(text, f, question) for f in plain or figures if not _is_negated(text, f.start)]


def _number(text: str, figure: Figure, question: str) -> Item:
    if figure.kind == "time":
        return Item(figure.text, figure.start, figure.end, figure.parts[:1])
    readings = [r for r in figure.readings if not r.foreign] or figure.readings
    is_share = bool(re.search(r"(?i)%|per ?cent|pct", figure.text))
    unit = re.search(r"[a-z]{3,}\Z", figure.text.lower())
    if unit and f"in {unit[0]}" in question.lower():  # As in "How many, in thousands?"
        readings = readings[1:] or readings
    sizes = [reading.value for reading in readings[: None if is_share else 1]]
    before = text[max(0, figure.start - 32) : figure.start]
    if re.search(r"(?<![\w)])[-−–][$€£¥₹]?\Z", before):
        sizes = [-size for size in sizes]
    elif _FELL_BY.search(before) or _LOWER.match(text, figure.end):
        sizes += [-size for size in sizes]
    return Item(figure.text, figure.start, figure.end, (*sizes,))


def dates_in(text: str, kinds: Sequence[str]) -> list[Item]:
    text = _DATE_NAME.sub(lambda name: name[0].title(), text)
    figures = (figure for figure in find_figures(text) if figure.kind in kinds)
    return [Item(f.text, f.start, f.end) for f in figures if not _is_negated(text, f.start)]


def names_in(text: str, names: Iterable[str]) -> list[Item]:
    """Return where these names occur. The longest wins, so "Iced Latte" is no "Latte"."""
    by_length = sorted({folded(name) for name in names} - {""}, key=len, reverse=True)
    choices = "|".join(r"\s+".join(map(re.escape, name.split())) for name in by_length)
    pattern = rf"(?<!\w)(?<!\w-)({choices or '(?!)'})(?:e?s)?(?!\w)(?!-\w)"
    found = re.finditer(pattern, text.translate(PLAIN_MARKS), re.IGNORECASE)
    return [Item(one[1], *one.span()) for one in found if not _is_negated(text, one.start())]


def lists_in(text: str, mentions: Sequence[Item]) -> list[list[Item]]:
    """Group the mentions into runs that are joined as the items of a list are."""
    runs: list[list[Item]] = []
    for mention in mentions:
        between = text[runs[-1][-1].end : mention.start] if runs else "nothing"
        is_aside = between.count("(") != between.count(")")
        # "Tea sold 3, Latte sold 9" says the same of each.
        said = _JOINT.sub("", between)
        is_parallel = _JOINT.sub("", text[mention.end : mention.end + 80]).startswith(said)
        is_joined = not said or (runs and not mention.values and is_parallel)
        if not is_joined or is_aside or re.search(r"(?<!\d)\. ", between):
            runs.append([])
        runs[-1].append(mention)
    return runs


def _is_negated(text: str, start: int) -> bool:
    return bool(_NEGATED.search(text[max(0, start - 24) : start]))


def truth(given: Any) -> bool | None:
    """Return an answer's yes or no. An opening one decides; otherwise all of them must agree."""
    if isinstance(given, list | dict):
        parts = given.values() if isinstance(given, dict) else given
        found = {truth(part) for part in parts} - {None}
        return found.pop() if len(found) == 1 and len(given) <= MAX_FIELDS else None
    lines = [folded(line) for line in str(given).strip().split("\n")]
    if opening := _OPENING.match(lines[0]):
        return TRUTHS[opening[1]]
    said = [pair for line in lines for pair in _LATER.findall(line)]
    found = {TRUTHS[word] != bool(denied) for denied, word in said}
    found |= {TRUTHS[opening[1]] for line in lines if (opening := _OPENING.match(line))}
    if not found and _NO_SUCH.match(lines[0]) and not cannot_tell(given):
        return False
    return found.pop() if len(found) == 1 else None


def is_nothing(words: str) -> bool:
    return bool(re.search(r"(?i)\b(none|no|nothing|empty)\b", words)) and not cannot_tell(words)


def cannot_tell(words: str) -> bool:
    """Whether an answer says that the data cannot tell. After a figure, that is only a remark."""
    text = folded(words)
    if _CANNOT.search(text):
        return True
    if not (lack := _LACKS.search(text)):
        return False
    before = numbers_in(text[: lack.start()])
    return all(re.fullmatch(r"(19|20)\d\d", number.text) for number in before)
