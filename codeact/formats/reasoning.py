"""Tells a model's reasoning, which may hold draft plans, from its reply."""

import re

_NAME = r"(?:seed:)?think(?:ing)?|reasoning"
_BEGIN = rf"<(?:{_NAME})>|\[THINK\]|◁think▷|<\|channel\|>analysis"
_END = rf"</(?:{_NAME})>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>"
MARKS = rf"(?P<think>(?:{_BEGIN}).*?(?:{_END}|\Z))|(?P<thought>{_END})"
"""Reasoning; or its end alone, where the chat template wrote the opening tag itself."""

MIN_SEQUEL = 100
MAX_SEQUEL = 20_000
SEQUEL_PER_CHAR = 20

_TAG = re.compile(rf"{_BEGIN}|(?P<end>{_END})", re.IGNORECASE)
_INVENTED = re.compile(
    r"(?im)<(output|error|result|observation)|```output|^\W*(output|observation|result)s?\W*:"
)


def sequel_length(preface: str, sequel: str) -> int:
    """How far to read on after a plan, to learn whether it was a draft in untagged reasoning.

    The more a model has mused before it, the likelier that is. What looks like the plan's output
    is invented, and not worth waiting for.
    """
    if _INVENTED.search(sequel[:MIN_SEQUEL]):
        return MIN_SEQUEL
    return min(MIN_SEQUEL + SEQUEL_PER_CHAR * len(preface), MAX_SEQUEL)


def end_of_thought(sequel: str) -> int | None:
    """Where reasoning ends that had begun before the plan."""
    tag = _TAG.search(sequel)
    return tag.end() if tag and tag["end"] else None
