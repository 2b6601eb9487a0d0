"""Whether two answers say the same, in whatever form each says it."""

import math
import re
from collections.abc import Sequence
from typing import Any

from codeact.agent.run import Attempt
from codeact.core.values import digests, leaves, shed, to_json
from codeact.core.values.convert import flatten
from codeact.core.values.sameness import TOLERANCE, TRUTHS, as_number, folded, matches

MAX_QUOTED_CHARS = 60
MAX_ROUNDING = 0.005
"""The share of a number that rounding may account for."""

_STANCE = re.compile(r"(?i)\W*(yes|no)\b(?![ -]?\w)")
_NEGATION = re.compile(
    r"(?i)\b(?:(?:is|are|was|were|do|does|did|has|have|had)(?: not|n['’]t)|never)\b"
)
_DIRECTION = re.compile(
    r"(?i)\b(?:(?P<up>r[io]se[ns]?|rising|gr[eo]w(?:n|s|th|ing)?|increas\w+|gain\w*|improv\w+|up"
    r"|above|more|most|better|best|(?:high|larg|bigg|great|long|fast|strong)(?:er|est)|positive\w*)"
    r"|f[ae]ll(?:en|s|ing)?|shr[aiu]nk|decreas\w+|declin\w+|drop\w*|los[st]|worsen\w*|down|below"
    r"|less|least|worse|worst|(?:low|small|few|short|slow|weak)(?:er|est)|negative\w*)\b"
)
_Row = list[Any]


def agree(first: Attempt, second: Attempt) -> bool:
    if first.status != second.status or first.status == "unanswerable":
        return first.status == second.status
    if digests(first.outcome.value) != digests(second.outcome.value):
        return False  # Large tables agree only if they are the very same.
    rows = _rows(first), _rows(second)
    if _is_a_sentence(first) and _is_a_sentence(second) and _are_opposed(first, second):
        return False
    if _is_a_sentence(first) or _is_a_sentence(second):
        mine, theirs = ([[item] for item in {i for row in one for i in row}] for one in rows)
        rows = sorted(mine, key=_order), sorted(theirs, key=_order)
    return matches(*rows, _is_close)


def group_by_agreement(attempts: Sequence[Attempt]) -> list[list[Attempt]]:
    """Groups of attempts that agree, the largest first. Each begins with its best answer."""
    groups: list[list[Attempt]] = []
    for attempt in attempts:
        # It must agree with each member, since two numbers may differ and both round to a third.
        group = next((g for g in groups if all(agree(other, attempt) for other in g)), None)
        if group is None:
            groups.append([attempt])
        else:
            group.append(attempt)
    ranked = [sorted(group, key=_faults) for group in groups]
    return sorted(ranked, key=lambda group: (-len(group), _faults(group[0])))


def summary(attempt: Attempt) -> str:
    """An attempt's answer on one line, with the cell that it is from."""
    if attempt.status == "unanswerable":
        return "that the tables cannot tell"
    value = attempt.outcome.value
    text = " ".join((attempt.text if value is None else ", ".join(leaves(value, 20))).split())
    if len(text) > MAX_QUOTED_CHARS:
        text = re.sub(r"\S*\Z", "…", text[:MAX_QUOTED_CHARS], count=1)
    cells = attempt.snapshot.ledger.current
    return f"{text} (cell {cells[-1].number})" if cells else text


def _faults(attempt: Attempt) -> tuple[bool, int, bool]:
    """A key that sorts the soundest answer first."""
    verdict = attempt.outcome.verdict
    is_computed = bool(verdict and verdict.basis == "computed")
    return attempt.status != "answered", len(attempt.warnings), not is_computed


def _is_a_sentence(attempt: Attempt) -> bool:
    value, verdict = attempt.outcome.value, attempt.outcome.verdict
    is_words = bool(verdict and verdict.basis == "words")
    return is_words or (isinstance(value, str) and len(value.split()) > 3)


def _are_opposed(first: Attempt, second: Attempt) -> bool:
    """Whether two sentences say opposite things, as "A beats B" and "B beats A" do, or "rose" and
    "fell", or "is" and "is not". A yes or a no at the start speaks for itself."""
    if _STANCE.match(first.text):
        return False
    if first.labels != second.labels and {*first.labels} == {*second.labels}:
        return True
    (is_denied, way), (other_is_denied, other_way) = _sense(first), _sense(second)
    return is_denied != other_is_denied or way * other_way < 0


def _sense(attempt: Attempt) -> tuple[bool, int]:
    """Whether the first sentence is negated, and its direction: 1 up, -1 down, or 0 for none."""
    value = attempt.outcome.value
    sentence = re.split(r"[.;!]\s", value if isinstance(value, str) else attempt.text)[0]
    word = _DIRECTION.search(sentence)
    return bool(_NEGATION.search(sentence)), (1 if word["up"] else -1) if word else 0


def _rows(attempt: Attempt) -> list[_Row]:
    """The answer as rows, without column names. A list keeps its order; labelled rows do not."""
    value, verdict = to_json(shed(attempt.outcome.value)), attempt.outcome.verdict
    if _is_a_sentence(attempt):
        cited = [c.figure for c in (verdict.citations if verdict else ()) if c.source == "cell"]
        figures = [figure for figure in cited if not _is_all_of(value, figure)]
        stance = _STANCE.match(attempt.text)
        said = [stance[1]] if stance else [*figures, *attempt.labels] or [value or attempt.text]
        return [[_plain(figure)] for figure in said]
    parts = [*value.items()] if isinstance(value, dict) else value
    rows = [[*map(_plain, flatten(one))] for one in (parts if isinstance(parts, list) else [parts])]
    return sorted(rows, key=_order) if any(len(row) > 1 for row in rows) else rows


def _is_all_of(value: object, cited: str) -> bool:
    """Whether a citation is the whole value, as it is for a computed text with no figure."""
    return isinstance(value, str) and value.startswith(cited) and len(cited) >= min(len(value), 100)


def _plain(item: Any) -> float | str:
    """Return an item as a number, or else as folded text. An id such as 007 stays text."""
    text = folded(item).rstrip(".")
    number = as_number(digits := text.strip("$€£% "))
    if number is not None and not re.match(r"\+|-?(0\d|\d{16}|[\d.]+e\d)", digits):
        return number
    return str(TRUTHS.get(text, text))


def _order(row: _Row) -> list[tuple[float, str]]:
    return [(item, "") if isinstance(item, float) else (-math.inf, item) for item in row]


def _is_close(first: float, second: float) -> bool:
    """Whether two numbers are equal, or one is the other rounded."""
    is_rounded = any(
        round(exact, places) == short
        for exact, short in ((first, second), (second, first))
        for places in range(10)
    )
    return math.isclose(first, second, rel_tol=MAX_ROUNDING if is_rounded else TOLERANCE)
