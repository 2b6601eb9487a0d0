"""Tells a model's reasoning, which may hold draft plans, from its reply.

Many chat templates write the opening mark themselves, so the reply has only the closing one. Until
a reply has ended, any plan in it may therefore turn out to be a draft.
"""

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
"""Matches reasoning between its marks as `think`, and a closing mark alone as `thought`."""

LONG_PREFACE_CHARS = 200
"""Words of this length before a plan may well be reasoning."""
LOOK_AHEAD_CHARS = 400
"""How far past a plan a second one is looked for."""
RUNAWAY_CHARS = 100_000
"""A model that writes this much after a plan with a short preface is taken to be stuck."""

_TAG = re.compile(rf"{_BEGIN}|(?P<end>{_END})", re.IGNORECASE)
_CLOSING_MARK = re.compile(_END, re.IGNORECASE)
_STRING_OR_CLOSING_MARK = re.compile(
    r"""(?<![^\W_rbf])(?:(\"\"\"|''')(?:\\.|(?!\1)[^\\])*+\1|(["'])(?:\\.|(?!\2)[^\\\n])*+\2)"""
    rf"|(?P<end>{_END})",
    re.DOTALL | re.IGNORECASE,
)
_INVENTED_OUTPUT = re.compile(
    r"(?i)[\s`]*(<(output|error|result|observation)|output\n|\W*(output|observation|result)s?\W*:)"
)


def end_of_draft(reply: str, start: int, end: int) -> int | None:
    """Return where the reasoning closes, if the plan at `reply[start:end]` is a draft inside it.

    The mark of a draft that was left unfinished lies within the plan. In a string it is only data.
    """
    for token in _STRING_OR_CLOSING_MARK.finditer(reply, start, end):
        if token["end"]:
            return token.end()
    tag = _TAG.search(reply, end)
    return tag.end() if tag and tag["end"] else None


def has_ended(reply: str) -> bool:
    """Return whether the reasoning of a reply has closed, so that no later plan is a draft."""
    return bool(_CLOSING_MARK.search(reply))


def is_settled(preface: str, sequel: str, has_reasoned: bool) -> bool:
    """Return whether the rest of a reply need not be read, given the text around its plan."""
    if has_reasoned:
        return len(sequel) >= LOOK_AHEAD_CHARS
    return len(preface) < LONG_PREFACE_CHARS and len(sequel) >= RUNAWAY_CHARS


def survives_cut(preface: str, sequel: str, has_reasoned: bool) -> bool:
    """Return whether a plan may run although its reply was cut off, perhaps before a closing mark.

    Reasoning does not open with a whole plan, nor go from a few words to the plan's output.
    """
    if has_reasoned or not preface or is_settled(preface, sequel, has_reasoned):
        return True
    return len(preface) < LONG_PREFACE_CHARS and bool(_INVENTED_OUTPUT.match(sequel))


def cut_short(has_begun: bool) -> Unusable:
    """Return the problem with a reply that was cut off, which reasoning alone can cause."""
    what = "part-way" if has_begun else "before it said anything"
    return Unusable(f"The reply hit the model's length limit {what}, so nothing ran.", "limit")
