"""Joins a question's filters into one expression of pandas."""

from collections.abc import Sequence
from dataclasses import replace

from codeact.agent.guidance.conditions import Condition, among, are_exclusive
from codeact.agent.guidance.links import Links

_VERBS = {"were", "are", "have", "had", "came", "come", "what", "did"}
_AS_TEXT = dict.fromkeys(("", ".dt.normalize()"), ".dt.date.astype(str)")
_AS_TEXT['.dt.to_period("M")'] = '.dt.strftime("%Y-%m")'


def tested_in(links: Links) -> list[Condition]:
    """Return the filters whose share is asked for. The others say what it is a share of."""
    conditions, words = [*links.conditions], links.sentence.words
    if rated := [c for c in conditions if links.sentence.after(c.span.stop, "rate")]:
        return rated[:1]
    for at in reversed(range(1, len(conditions))):  # as in "of the red cars were sold"
        between = words[conditions[at - 1].span.stop : conditions[at].span.start]
        if any(word.text.endswith(("s", "ed")) or word.text in _VERBS for word in between):
            return conditions[at:]
    last = [c for c in conditions if c.column.kind != "date"][-1:] or conditions[-1:]
    return [c for c in conditions if any(c is one or are_exclusive(c, one) for one in last)]


def mask(conditions: Sequence[Condition], frame: str, links: Links) -> str:
    """Return a mask's code. Values of one column are alternatives, as are those beside "or"."""
    tests: list[list[str]] = []
    for at, condition in enumerate(conditions):
        alike = [c for c in conditions if are_exclusive(c, condition)]
        if alike and alike[0] is not condition:
            continue
        if alike[1:] and condition.subject is not None:
            condition = _any_of(alike)
        between = range(conditions[at - 1].span.stop, condition.span.start) if at else ()
        if tests and any(links.sentence.words[place].text == "or" for place in between):
            tests[-1].append(condition.code(frame))
        else:
            tests.append([condition.code(frame)])
    return _joined(" & ", [_joined(" | ", either) for either in tests])


def _any_of(alike: Sequence[Condition]) -> Condition:
    """Return one filter for several values. Dates become text, since `isin` parses none."""
    first, subject = alike[0], alike[0].subject or ""
    values = dict.fromkeys(one.test.removeprefix(f"{subject} == ") for one in alike)
    part = _AS_TEXT.get(subject, subject) if first.column.kind == "date" else ""
    return replace(first, test=part + among([*values]))


def _joined(joint: str, tests: Sequence[str]) -> str:
    return tests[0] if len(tests) == 1 else joint.join(f"({test})" for test in tests)
