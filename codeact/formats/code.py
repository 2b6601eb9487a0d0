"""Plans written as Python between execute tags."""

import re
from dataclasses import dataclass

from codeact import prompts
from codeact.actions import Action, Code, Draft, Prose, Unusable
from codeact.formats import reasoning

_OPEN = r"""<execute(?:_python)?(?: \w{1,20}=["']\w{0,20}["']){0,3}\s{0,9}>"""
_CLOSE = r"</execute(?:_python)?\s{0,9}>"
_FENCE = re.compile(r"(?im:(?:^|(?<=>))[ \t]*`{3,}[ \t]*(?:python3?|py|ipython)[ \t]*\r?\n)")
_MARK = re.compile(
    rf"{reasoning.MARKS}|(?P<fence>{_FENCE.pattern})"
    rf"|(?P<open>{_OPEN})(?!`[^`]|[ ](?:tag|block)s?\b)",  # not a mere mention
    re.DOTALL | re.IGNORECASE,
)
# Just enough of Python's lexer to tell a closing tag or a fence from one inside a string.
_ESCAPE = r"\\(?:\r\n|.)"
_TOKEN = re.compile(
    rf"(?P<close>{_CLOSE})|(?P<open>{_OPEN})|(?P<fence>`{{3,}}\w*)|#(?:(?!{_CLOSE})[^\n])*+"
    rf"""|(?P<quotes>\"\"\"|''')(?:{_ESCAPE}|(?!(?P=quotes))[^\\])*+"""
    r"(?:(?P=quotes)|(?P<endless>\\?\Z))"
    rf"""|(?P<quote>["'])(?:{_ESCAPE}|(?!(?P=quote))[^\\\n])*+(?:(?P=quote)|(?P<broken>))""",
    re.DOTALL | re.IGNORECASE,
)
_HALF_TAG = re.compile(r"</?[a-z_]{0,20}\Z|`{1,4}\Z")


@dataclass(frozen=True)
class _Parts:
    prose: str
    code: str | None = None
    closed: bool = False
    has_more: bool = False
    end: int | None = None
    """Where a block in tags ends. A fence never ends a reply: tags may yet follow, and they win."""
    is_settled: bool = False


class CodeFormat:
    def instructions(self) -> str:
        return prompts.render("code")

    def draft(self, reply: str) -> Draft:
        parts = _split(reply, ended=False)
        prose, code = (_HALF_TAG.sub("", part or "").rstrip() for part in (parts.prose, parts.code))
        return Draft(prose, code, parts.end, parts.is_settled)

    def parse(self, reply: str, truncated: bool) -> Action:
        parts = _split(reply, ended=not truncated)
        if truncated and not parts.closed:
            what = "before it said anything" if not parts.prose and not parts.code else "part-way"
            return Unusable(f"The reply hit the model's length limit {what}, so nothing ran.")
        if parts.code:
            return Code(parts.code, parts.prose, parts.has_more)
        if re.search(r"^[ \t`]*(final_answer|cannot_answer)\(", parts.prose, re.MULTILINE):
            return Unusable("The reply's code stood outside <execute_python> tags, so nothing ran.")
        if parts.code is None and parts.prose:
            return Prose(parts.prose)
        return Unusable("The reply held no code and no answer.")

    def write(self, action: Code) -> str:
        return f"{action.preface}\n<execute_python>\n{action.code}\n</execute_python>".lstrip()


def _split(reply: str, ended: bool) -> _Parts:
    """The first block outside any reasoning. What follows it may be invented output."""
    prose, position, has_thought = "", 0, False
    blank: _Parts | None = None
    while mark := _MARK.search(reply, position):
        prose = "" if mark["thought"] else prose + reply[position : mark.start()]
        position = mark.end()
        if mark["fence"]:  # a tag in one of its strings is no tag
            stops = (t.start() for t in _TOKEN.finditer(reply, position) if t["open"] or t["fence"])
            position = next(stops, len(reply))
            prose += reply[mark.start() : position]
            continue
        if not mark["open"]:
            has_thought = True
            continue
        inside, end = _block(reply, position, ended, "close")
        preface, code = _plain(prose), _tidy(inside)
        if preface.count("```") % 2:  # the tags stand inside a fence
            preface = re.sub(r"```\w*\Z", "", preface).rstrip()
        if end is None:
            return _Parts(preface, code)
        start = reply[end : end + reasoning.MIN_SEQUEL]
        length = reasoning.sequel_length("" if has_thought else preface, start)
        sequel = reply[end : end + length]
        if not has_thought and (thought := reasoning.end_of_thought(sequel)):
            prose, position, has_thought = "", end + thought, True
        elif not code:  # the model shows its tags before it uses them
            position, blank = end, _Parts(preface, "", closed=True)
        else:
            has_more = any(later["open"] for later in _MARK.finditer(sequel))
            return _Parts(preface, code, True, has_more, end, len(sequel) == length)
    prose += reply[position:]
    if fence := _FENCE.search(prose):
        inside, end = _block(prose, fence.end(), ended, "fence")
        has_more = bool(end and _FENCE.search(prose, end))
        return _Parts(_plain(prose[: fence.start()]), _tidy(inside), end is not None, has_more)
    return blank or _Parts(_plain(prose))


def _block(text: str, start: int, ended: bool, closer: str) -> tuple[str, int | None]:
    """The code from `start`, and where its closing tag or fence ends, if it has one."""
    closing = re.compile(_CLOSE if closer == "close" else "```", re.IGNORECASE)
    for token in _TOKEN.finditer(text, start):
        if token["open"]:  # so the earlier one was a mention
            start = token.end()
        if token[closer]:
            return text[start : token.start()], token.end()
        # A string that never ends is the model's typo, which Python will point out.
        broken = token["broken"] is not None and (ended or token.end() + 1 < len(text))
        endless = token["endless"] is not None and ended
        if (broken or endless) and (close := closing.search(text, *token.span())):
            return text[start : close.start()], close.end()
    return text[start:], None


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").strip()


def _tidy(code: str) -> str:
    """Without the fences inside the tags, or the words around those."""
    code = re.sub(r"\r\n?", "\n", code)
    fences = [token for token in _TOKEN.finditer(code) if token["fence"]]
    ends = [*(fence.start() for fence in fences), len(code)]
    fenced = [code[fence.end() : end] for fence, end in zip(fences[::2], ends[1::2], strict=True)]
    return "\n".join(filter(None, map(_dedented, fenced))) or _dedented(code[: ends[0]])


def _dedented(code: str) -> str:
    """By the first statement's margin: a comment, or a string's later lines, may have less."""
    first, *lines = code.split("\n")
    statements = [line for line in (first, *lines) if line.strip() and line.strip()[0] != "#"]
    head, *rest = statements or [""]
    if head is first and rest and not re.search(r"""[:(\[{,\\]\s*(#.*)?$|'''|\"\"\"""", first):
        head = rest[0]  # the first statement stands beside the tag, and has no margin of its own
    margin = head[: len(head) - len(head.lstrip())]
    return "\n".join(line.removeprefix(margin) for line in (first, *lines)).strip()
