"""What an answer says with no figure or label: yes, no, none, or that the tables cannot tell."""

import re
from typing import Any

from codeact.workflows.compare.mentions import folded, numbers_in

TRUTHS = {"yes": True, "true": True, "no": False, "false": False}
MAX_FIELDS = 4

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


def truth(given: Any) -> bool | None:
    """An opening yes or no decides. Elsewhere, all that are said must agree."""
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
    """What the data lacks, if it comes after a figure, is only a remark on that figure."""
    text = folded(words)
    if _CANNOT.search(text):
        return True
    if not (lack := _LACKS.search(text)):
        return False
    before = numbers_in(text[: lack.start()])
    return all(re.fullmatch(r"(19|20)\d\d", number.text) for number in before)
