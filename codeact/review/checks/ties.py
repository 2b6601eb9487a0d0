"""A tie for first place, of which the answer names only a part."""

import re
from collections.abc import Iterator

from codeact.core.cell import Finding
from codeact.core.text import listed, quoted
from codeact.review.checks.doubt import Doubt
from codeact.review.grounding import Text, find_figures

# How code takes one end of a sorted thing.
_TAKES = {
    "tie": "",
    "tie_first": r"(?<!shape)\[0[],]|\[0?:1\]|\bhead\((n=)?1\)|\.first\(|\bnext\("
    r"|first_rows\(.*count=1\)",
    "tie_last": r"\[-1[],:]|\btail\((n=)?1\)|\.last\(|last_rows\(.*count=1\)",
}


def hidden_tie(finding: Finding, code: str, answer: str) -> Iterator[Doubt]:
    """`code` is the lines that the answer rests on."""
    if not re.search(_TAKES[finding.kind], code) or re.search(r"(?i)\b(tie[ds]?|joint)\b", answer):
        return
    said = Text(answer)
    named = {
        name: [value for value in values if _names(said, value)]
        for name, values in finding.fields.items()
    }
    partly = [name for name, some in named.items() if 0 < len(some) < len(finding.fields[name])]
    # With no tied label in the answer, the winner was computed with, unless only its score is told.
    is_score = bool(finding.value) and _names(said, finding.value)
    differ = [name for name, values in finding.fields.items() if len(values) > 1]
    if not partly and (is_score or any(named.values()) or "" not in differ):
        return
    name = min(partly or [""], key=lambda name: len(finding.fields[name]))
    tied = listed([quoted(value) for value in finding.fields[name]], 8)
    score = f", at {finding.value}" if re.fullmatch(r"[-\d.e+: ]+", finding.value) else ""
    yield Doubt(
        f"There is a tie for first place{score}, between {tied}; the code takes one of them.",
        "There is a tie for first place, and the code takes one of the tied.",
    )


def _names(answer: Text, value: str) -> bool:
    figures = find_figures(value)
    if len(figures) == 1 and figures[0].text == value.removeprefix("-"):
        return answer.holds(figures[0], exactly=True)
    return bool(value.strip()) and answer.names(value)
