"""Plans written as Python between execute tags."""

import re
import textwrap
from dataclasses import dataclass

from codeact import prompts
from codeact.actions import Action, Code, Prose, Unusable

_OPEN = r"<execute(?:_python)?\s*>"
_CLOSE = r"</execute(?:_python)?\s*>"
_MARK = re.compile(
    r"(?P<think><think(?:ing)?>.*?(?:</think(?:ing)?>|\Z))"
    r"|(?P<thought></think(?:ing)?>)"  # some chat templates write the opening tag themselves
    rf"|(?P<open>{_OPEN})(?!`[^`]|[ ](?:tag|block)s?\b)",  # not a mere mention
    re.DOTALL | re.IGNORECASE,
)
# Just enough of Python's lexer to tell a closing tag from one inside a string.
_TOKEN = re.compile(
    rf"(?P<close>{_CLOSE})|(?P<open>{_OPEN})|#(?:(?!{_CLOSE})[^\n])*"
    r"""|(?P<quotes>\"\"\"|''')(?:\\.|(?!(?P=quotes))[^\\])*+(?:(?P=quotes)|(?P<endless>\\?\Z))"""
    r"""|(?P<quote>["'])(?:\\.|(?!(?P=quote))[^\\\n])*+(?:(?P=quote)|(?P<broken>))""",
    re.DOTALL | re.IGNORECASE,
)
_FENCE = re.compile(
    r"^[ \t]*```[ \t]*(?:python3?|py|ipython)[ \t]*\n(?P<code>.*?)(?:(?P<end>```[ \t]*$)|\Z)",
    re.DOTALL | re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class _Parts:
    prose: str
    code: str | None = None
    closed: bool = False
    tagged: bool = False


class CodeFormat:
    def instructions(self) -> str:
        return prompts.render("code")

    def draft(self, reply: str) -> tuple[Code, bool]:
        # A fence is never the end: tags may yet follow, and they win.
        parts = _split(reply, ended=False)
        prose, code = parts.prose, parts.code or ""
        half_tag = re.compile(r"</?[a-z_]*\Z|`+\Z")
        drafted = Code(half_tag.sub("", code).rstrip(), half_tag.sub("", prose).rstrip())
        return drafted, parts.tagged and parts.closed

    def parse(self, reply: str, truncated: bool) -> Action:
        parts = _split(reply, ended=not truncated)
        if truncated and not parts.closed:
            what = "before it said anything" if not parts.prose and not parts.code else "part-way"
            return Unusable(f"The reply hit the model's length limit {what}, so nothing ran.")
        if parts.code:
            return Code(parts.code, parts.prose)
        if re.search(r"^[\s`]*(final_answer|cannot_answer)\(", parts.prose, re.MULTILINE):
            return Unusable("The reply's code stood outside <execute_python> tags, so nothing ran.")
        if parts.code is None and parts.prose:
            return Prose(parts.prose)
        return Unusable("The reply held no code and no answer.")

    def write(self, action: Code) -> str:
        return f"{action.preface}\n<execute_python>\n{action.code}\n</execute_python>".lstrip()


def _split(reply: str, ended: bool) -> _Parts:
    """The first block outside any reasoning. What follows it may be invented output."""
    reply = reply.replace("\r\n", "\n")
    prose, position = "", 0
    while mark := _MARK.search(reply, position):
        prose = "" if mark["thought"] else prose + reply[position : mark.start()]
        position = mark.end()
        if mark["open"]:
            code, closed = _block(reply[position:], ended)
            if prose.count("```") % 2:  # the tags stand inside a fence
                prose = re.sub(r"```\w*\s*\Z", "", prose)
            return _Parts(prose.strip(), _tidy(code), closed, tagged=True)
    prose += reply[position:]
    if fence := _FENCE.search(prose):
        return _Parts(prose[: fence.start()].strip(), _tidy(fence["code"]), bool(fence["end"]))
    return _Parts(prose.strip())


def _block(text: str, ended: bool) -> tuple[str, bool]:
    start = 0
    for token in _TOKEN.finditer(text):
        if token["open"]:  # so the earlier one was a mention
            start = token.end()
        if token["close"]:
            return text[start : token.start()], True
        # A string that never ends is the model's typo, which Python will point out.
        broken = token["broken"] is not None and (ended or token.end() + 1 < len(text))
        endless = token["endless"] is not None and ended
        if (broken or endless) and (close := re.search(_CLOSE, token[0], re.IGNORECASE)):
            return text[start : token.start() + close.start()], True
    return text[start:], False


def _tidy(code: str) -> str:
    if fenced := re.fullmatch(r"\s*```\w*[ \t]*\n(.*?)(?:```\s*)?", code, re.DOTALL):
        code = fenced[1]
    return textwrap.dedent(code).strip()
