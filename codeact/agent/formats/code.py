"""Plans written as Python between execute tags."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from codeact.agent import prompts
from codeact.agent.formats import reasoning
from codeact.agent.formats.actions import Action, Code, PastCell, Plan, Prose, Unusable
from codeact.core.syntax import parse_python
from codeact.models.reply import Draft

_OPEN = r"""<execute(?:_python)?(?: \w{1,20}=["']\w{0,20}["']){0,3}\s{0,9}>"""
_CLOSE = r"</execute(?:_python)?\s{0,9}>"
_FENCE = re.compile(r"(?im:(?:^|(?<=>))[ \t]*`{3,}[ \t]*(?:python3?|py|ipython)[ \t]*\r?\n)")
_CODE = r"import \w|from [\w.]++ import|[\w.]++[(\[]|[\w.]++(?:, ?\w++)*+ ?[-+*/]?="
_STATEMENT = re.compile(rf"(?m)^[ \t]*+(?:{_CODE})")
# A tag is only mentioned if it stands in backticks, inside a sentence, or around no code.
_MENTION = (
    rf"(?<=[^`\n]`){_OPEN}|(?<=[\w,] ){_OPEN}[ ]++(?!{_CODE}|#|\r?\n|for \w+ in )"
    rf"|{_OPEN}(?:`[^`]|[ ](?:tag|block)s?\b|[,.;:)]|\s{{0,20}}(?:\.\.\.|…)?\s{{0,20}}{_CLOSE})"
)
_MARK = re.compile(
    rf"{reasoning.MARKS}|(?P<fence>{_FENCE.pattern})|(?=<)(?!{_MENTION})(?P<open>{_OPEN})",
    re.DOTALL | re.IGNORECASE,
)
# This is just enough of Python's lexer to tell a closing tag or a fence from one inside a string.
_ESCAPE = r"\\(?:\r\n|.)"
_TOKEN = re.compile(
    rf"(?P<close>{_CLOSE}|(?<=\n)<(?:output|error)>)|(?P<open>{_OPEN})"
    r"|(?P<fence>`{3,}+(?P<language>\w++(?=[ \t]*\r?\n)|python3?[ ])?)"
    rf"|#(?:(?!{_CLOSE})[^\n])*+"
    rf"""|(?P<quotes>\"\"\"|''')(?:{_ESCAPE}|(?!(?P=quotes))[^\\])*+"""
    r"(?:(?P=quotes)|(?P<endless>\\?\Z))"
    rf"""|(?P<quote>["'])(?:{_ESCAPE}|(?!(?P=quote))[^\\\n])*+(?:(?P=quote)|(?P<broken>))""",
    re.DOTALL | re.IGNORECASE,
)
_INLINE = re.compile(rf"(?is){_OPEN}(?P<code>(?:(?!{_OPEN}|{_CLOSE}).)*+){_CLOSE}")
_HALF_TAG = re.compile(r"</?[a-z_]{0,20}\Z|`{1,4}\Z")


@dataclass(frozen=True)
class _Parts:
    """A reply, split into its words and its code."""

    prose: str
    code: str | None = None
    survives_cut: bool = False
    """Whether the code may run if the reply is cut off here: it is whole, and is no draft."""
    has_more: bool = False
    end: int | None = None
    """Where a block in tags ends. A fence never ends a reply: tags may yet follow, and they win."""
    is_settled: bool = False


class CodeFormat:
    is_code, noun, one_plan = True, "block", "one block of code"

    def instructions(self) -> str:
        return prompts.render("code")

    def draft(self, reply: str) -> Draft:
        parts = _split(reply, ended=False)
        prose, code = (_HALF_TAG.sub("", part or "").rstrip() for part in (parts.prose, parts.code))
        return Draft(prose, code, parts.end, parts.is_settled)

    def parse(self, reply: str, truncated: bool) -> Action:
        parts = _split(reply, ended=not truncated)
        if truncated and not parts.survives_cut:
            return reasoning.cut_short(bool(parts.prose or parts.code))
        if parts.code:
            return Code(parts.code, parts.prose, parts.has_more)
        if re.search(r"^[ \t`]*(final_answer|cannot_answer)\(", parts.prose, re.MULTILINE):
            return Unusable("The reply's code stood outside <execute_python> tags, so nothing ran.")
        if parts.code is None and re.search(r"\w", re.sub(f"{_OPEN}|{_CLOSE}", "", parts.prose)):
            return Prose(parts.prose)
        return Unusable("The reply held no code and no answer.")

    def cells(self, plan: Plan, earlier: Iterable[PastCell]) -> list[str]:
        assert isinstance(plan, Code)
        return [plan.code]

    def written(self, cell: str) -> str:
        return Code(cell).text

    def show(self, outputs: Sequence[tuple[str, str]]) -> str:
        return "\n".join(output for _, output in outputs)

    def show_error(self, cell: str, error: str, line: int | None) -> str:
        return error

    def advice_after(self, cells: Sequence[str]) -> str:
        return ""


def _split(reply: str, ended: bool) -> _Parts:
    """The first block outside any reasoning. What follows it may be invented output."""
    prose, position, has_thought = "", 0, False
    while mark := _MARK.search(reply, position):
        prose = "" if mark["thought"] else prose + reply[position : mark.start()]
        position = mark.end()
        if mark["fence"]:  # A tag in one of the fenced code's strings is no tag.
            stops = (t.start() for t in _TOKEN.finditer(reply, position) if t["open"] or t["fence"])
            position = next(stops, len(reply))
            prose += reply[mark.start() : position]
            continue
        if not mark["open"]:
            has_thought = True
            continue
        inside, end = _block(reply, position, ended, "close")
        preface, code = _plain(prose), _tidy(inside)
        if preface.count("```") % 2:  # The tags stand inside a fence.
            preface = re.sub(r"```\w*\Z", "", preface).rstrip()
        if end is None and not ended:
            return _Parts(preface, code)
        if not has_thought and (
            after := reasoning.end_of_draft(reply, position, end or len(reply))
        ):
            prose, position, has_thought = "", after, True
            continue
        sequel = reply[end:] if end else ""
        is_sure = ended or reasoning.survives_cut(preface, sequel, has_thought)
        later = _MARK.finditer(sequel[: reasoning.LOOK_AHEAD_CHARS])
        has_more = any(other["open"] for other in later)
        is_settled = reasoning.is_settled(preface, sequel, has_thought)
        return _Parts(preface, code, is_sure, has_more, end, is_settled)
    prose += reply[position:]
    if fence := _FENCE.search(prose):
        inside, end = _block(prose, fence.end(), ended, "fence")
        has_more = bool(end and _FENCE.search(prose, end))
        preface = _plain(prose[: fence.start()])
        is_sure = bool(end) and reasoning.survives_cut(preface, prose[end:], has_thought)
        return _Parts(preface, _tidy(inside), is_sure, has_more)
    for inline in _INLINE.finditer(prose):  # With no other block, this is no mere mention.
        if _is_python(code := _tidy(inline["code"])) and re.search(r"\w", code):
            return _Parts(_plain(prose[: inline.start()]).rstrip("` "), code, has_thought)
    return _Parts(_plain(prose))


def _block(text: str, start: int, ended: bool, closer: str) -> tuple[str, int | None]:
    """The code from `start`, and where its closing tag or fence ends, if it has one."""
    closing = re.compile(_CLOSE if closer == "close" else "```", re.IGNORECASE)
    for token in _TOKEN.finditer(text, start):
        if token["open"] and closer == "close" and _STATEMENT.search(text[start : token.start()]):
            return text[start : token.start()], token.end()  # The closing tag lacks its slash.
        if token["open"]:  # The earlier tag was only a mention.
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
    """The code without any fences inside the tags, or the words around those."""
    code = re.sub(r"\r\n?", "\n", code)
    fences = [token for token in _TOKEN.finditer(code) if token["fence"]]
    bounds = [0, *(at for fence in fences for at in fence.span()), len(code)]
    parts = [code[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True)]
    kept = []
    for at, part in enumerate(parts):
        language = (fences[at - 1]["language"] or "").strip().lower() if at % 2 else ""
        # After a last bare fence that nothing closes, it is not known which side is the code.
        is_fenced = at % 2 and (at < len(fences) or language)
        if "py" in language if language else is_fenced or _STATEMENT.search(part):
            kept.append(part)
    return "\n".join(filter(None, map(_dedented, kept or parts)))


def _dedented(code: str) -> str:
    """The code less its first statement's margin. A comment or a string's lines may have less."""
    first, *lines = code.split("\n")
    statements = [line for line in (first, *lines) if line.strip() and line.strip()[0] != "#"]
    head, *rest = statements or [""]
    if head is first and rest:
        if _is_python(code.strip()):
            return code.strip()
        # The first statement stands beside the tag, and has no margin of its own.
        head = min(rest, key=lambda line: len(line) - len(line.lstrip()))
    margin = head[: len(head) - len(head.lstrip())]
    return "\n".join(line.removeprefix(margin) for line in (first, *lines)).strip()


def _is_python(code: str) -> bool:
    return parse_python(re.sub(r"(?m)^[%!].*", "", code)) is not None
