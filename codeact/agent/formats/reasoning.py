"""Tells a model's reasoning, which may hold draft plans, from its reply."""

import re

from codeact.agent.formats.actions import Unusable

_NAME = r"(?:seed:)?think(?:ing)?|thought"
# Inside a sentence or in backticks, a mark is only spoken of.
_BEGIN = (
    rf"(?<!`)<(?:{_NAME})>|(?<![^\n>])<reasoning>|\[THINK\]|◁think▷|<\|START_THINKING\|>"
    r"|<\|channel\|>analysis|<\|channel>thought"
)
_END = (
    rf"</(?:{_NAME}|reasoning)>|\[/THINK\]|◁/think▷|<\|END_THINKING\|>"
    r"|<\|channel\|>final<\|message\|>|<channel\|>|assistantfinal"
)
MARKS = rf"(?P<think>(?:{_BEGIN}).*?(?:{_END}|\Z))|(?P<thought>{_END})"
"""Reasoning; or its end alone, where the chat template wrote the opening tag itself."""

GLANCE = 100
MUSING = 200
"""A preface this long may well be reasoning."""
MIN_SEQUEL = 400
MAX_SEQUEL = 20_000
SEQUEL_PER_CHAR = 20

_TAG = re.compile(rf"{_BEGIN}|(?P<end>{_END})", re.IGNORECASE)
_INVENTED = re.compile(r"(?i)\s*(<(output|error|result|observation)|```output)")
_LABELLED = re.compile(r"(?im)^\W*(output|observation|result)s?\W*:")


def sequel_length(preface: str, sequel: str) -> int:
    """How far to read on after a plan, to learn whether it was a draft in untagged reasoning.

    The more a model has mused before it, the likelier that is. What looks like the plan's output
    is invented, and not worth waiting for.
    """
    start = sequel[:GLANCE]
    if _INVENTED.match(start) or (len(preface) < MUSING and _LABELLED.search(start)):
        return GLANCE
    return min(MIN_SEQUEL + SEQUEL_PER_CHAR * len(preface), MAX_SEQUEL)


def end_of_thought(sequel: str) -> int | None:
    """Where reasoning ends that had begun before the plan."""
    tag = _TAG.search(sequel)
    return tag.end() if tag and tag["end"] else None


def cut_short(has_begun: bool) -> Unusable:
    """Reasoning can use up a reply before its first word."""
    what = "part-way" if has_begun else "before it said anything"
    return Unusable(f"The reply hit the model's length limit {what}, so nothing ran.", "limit")
