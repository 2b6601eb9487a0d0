"""A plan as numbered lines: `1. tool: name = value, name = value`."""

import re
from collections.abc import Iterator
from typing import Any

from codeact.agent.formats.actions import Step
from codeact.agent.formats.literals import STRING, Malformed, Unfinished, inline
from codeact.agent.formats.steps import ParsedPlan, numbered
from codeact.agent.formats.toolbox import Toolbox
from codeact.kernel.tools import ENDINGS

_COUNTER = r"[ \t>*#-]*+(?:(?i:step) *+)?(?:(?P<number>\d{1,4})\**+[.):]?[ \t*]*+)?"
_LINE = re.compile(
    rf"(?m)(?:^|(?<=think>)){_COUNTER}(?:\$(?P<result>\d{{1,4}}) *+= *+)?"
    r"[`*]*+(?P<tool>[^\W\d]\w*+)[`*]*+[ \t]*+(?P<mark>[:(]|(?=\w++ *+=))\**+(?P<rest>.*+)"
)
_HEADING = re.compile(_COUNTER)
_CONTINUED = re.compile(r"\n(?P<indent>[ \t]*+(?:[-*] *+)?)(?P<name>\w++)[ \t]*+(?P<mark>[=:]).*+")
_CONDITION = re.compile(r"(?i)\n[ \t]++(?:[-*] *+)?(?:and|or|where) .*?[=<>]")
# Only a remark may follow a call's last bracket.
_REMARK = re.compile(r"(?!.*[=<>] *\S)|\s*(?:#|//|->|→|=>|[-–—] |\()")
_CALL_LIKE = re.compile(r"\btable *=|\w *= *\$\d")
_INVENTED = re.compile(r"(?im)^\W*(output|observation|result)s?\W*[:>]|</think>")
_TRAILER = re.compile(
    r"""\s*(?:(?:->|→|=>) *\$\d+|(?:  |(?<=["'\])]) )# .*)?[\s,;]*+\Z"""
    r"""|(?:(?<=\$\d)|(?<=\$\d\d)|(?<=["\]]))\.\s*\Z"""
)


class TextSyntax:
    name = "text"

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox

    def start(self, text: str, position: int) -> int | None:
        line = next(self._lines(text, position), None)
        return line.start() if line else None

    def read(self, text: str, start: int, ended: bool) -> ParsedPlan:
        steps: list[Step] = []
        end = start
        while line := next(self._lines(text, end), None):
            between = text[end : line.start()]
            headings = (_HEADING.match(other) for other in reversed(between.splitlines()))
            heading = next((h["number"] for h in headings if h and h["number"]), None)
            number = numbered(line["number"] or line["result"] or heading, steps)
            starts_again = steps and number <= steps[0].number and between.strip("\r\n") != ""
            if starts_again or _INVENTED.search(between):
                return ParsedPlan(steps, end)
            if steps and (lost := _lost_step(between, steps[-1].number, number)):
                problem = f"step {lost} is not written as a tool's name, a colon and its arguments"
                raise Malformed(problem, text, line.start())
            written, end = self._arguments(text, line, ended)
            steps.append(self._step(number, line["tool"], written, text, end))
            if line["tool"] in ENDINGS:
                return ParsedPlan(steps, end)
        if not (ended or _INVENTED.search(text, end)):
            raise Unfinished
        return ParsedPlan(steps, end)

    def _lines(self, text: str, position: int) -> Iterator[re.Match[str]]:
        """The lines that are steps, unlike "1. Latte: 782 cups" or "1. sum_rows: this adds up"."""
        for line in _LINE.finditer(text, position):
            rest = line["rest"].strip()
            is_known = line["tool"] in self._toolbox.by_name
            is_call = re.match(r"(\w+ *[=:]|\$\d|df\b)|$", rest) or line["mark"] == "("
            is_meant = "_" in line["tool"] or re.match(r"table *=", rest)
            is_unknown = line["number"] and is_meant and re.match(r"\w+ *=|\$\d+(,|$)|df\b", rest)
            if line["tool"] in ENDINGS or (is_known and is_call) or is_unknown:
                yield line

    def _arguments(self, text: str, line: re.Match[str], ended: bool) -> tuple[str, int]:
        """A step's arguments and their end. They go on over lines in brackets or with a name."""
        start, end = line.start("rest"), line.end()
        is_call, names = line["mark"] == "(", self._toolbox.arguments_of(line["tool"])
        has_fixed_form = not is_call and line["tool"] not in ENDINGS
        while end < len(text):
            so_far = text[start:end]
            is_open = re.search(r"[=:] *[\[{]", so_far) and not is_call
            if (
                (is_call or is_open)
                and _depth(so_far) >= (0 if is_call else 1)
                and len(so_far) < 4000
            ):
                if _LINE.match(text, end + 1) and re.match(r"\s*\d+[.)] ", text[end : end + 20]):
                    break
                end = found if (found := text.find("\n", end + 1)) > 0 else len(text)
            elif (more := _CONTINUED.match(text, end)) and (
                more["name"] in names or (has_fixed_form and _is_an_argument(more, so_far))
            ):
                end = more.end()
            elif line["tool"] not in ENDINGS and _CONDITION.match(text, end):
                raise Malformed("a step takes one condition; give each its own step", text, end)
            else:
                break
        if not ended and re.fullmatch(r"\n?[ \t*-]*\w*[ \t]*", text[end : end + 100]):
            raise Unfinished
        written = re.sub(r"\n[ \t]*[-*] ", "\n", text[start:end]).strip()
        written = written.rstrip("`") if written.count("`") % 2 else written
        if is_call:
            closed = next((at for at, depth in _depths(written, 0) if depth < 0), 0)
            if not closed:
                raise Malformed("a ) is missing", text, end)
            if not _REMARK.match(written, closed):
                raise Malformed("a step's arguments must all be inside its brackets", text, end)
            written = written[: closed - 1]
        return written, end

    def _step(self, number: int, tool: str, written: str, text: str, end: int) -> Step:
        named: dict[str, Any] = {}
        given: list[Any] = []
        names = self._toolbox.arguments_of(tool)
        for name, value in _pieces(written, names, is_free_text=tool in ENDINGS):
            value = inline(_TRAILER.sub("", value, 1))
            if name in named:
                raise Malformed(f"step {number} has {name} twice; a step filters once", text, end)
            if name:
                named[name] = value
            elif value != "" and tool not in ENDINGS and not getattr(value, "is_compound", False):
                given += getattr(value, "items", None) or [value]
            elif value != "":
                given.append(value)
        return Step(number, tool, named, (*given,), str(named.get("description", "")))


def _is_an_argument(line: re.Match[str], before: str) -> bool:
    """Whether a line gives an argument that its tool lacks, and so must not pass as a remark."""
    is_part = bool(line["indent"]) or before.rstrip().endswith(",")
    return is_part and line["mark"] == "=" and not re.match("(?i)result|output", line["name"])


def _lost_step(between: str, before: int, after: int) -> str | None:
    """The number of a line between two steps that is meant as one too. No plan runs without it."""
    for line in between.splitlines():
        heading = _HEADING.match(line)
        if heading and (number := heading["number"]):
            is_call = _CALL_LIKE.search(line) and before <= int(number) < after
            if is_call or before < int(number) < after:
                return number
    return None


def _pieces(written: str, names: list[str], is_free_text: bool) -> list[tuple[str, str]]:
    """Each argument's name, if it has one, and its text. A comma alone does not end a value."""
    known = "|".join(names) or "(?!)"
    others = "" if is_free_text else r"|(?:^|[,;\n])\s*+(?P<other>[^\W\d]\w*+)[ \t]*+="
    boundary = re.compile(
        rf"(?:^|[,;\n])\s*+(?P<known>{known})[ \t]*+[=:]|[ \t](?P<spaced>{known})[ \t]*+={others}"
    )
    pieces, name, start = [], "", 0
    at = _past_literal(written, 0)
    while found := boundary.search(written, at):
        pieces.append((name, written[start : found.start()]))
        name, start = found[found.lastgroup or 0], found.end()
        at = _past_literal(written, start)
    return [*pieces, (name, written[start:])]


def _past_literal(written: str, at: int) -> int:
    """Where the quotes or brackets end that a value begins with."""
    start = at + len(written[at:]) - len(written[at:].lstrip(" \t"))
    if string := STRING.match(written, start):
        return string.end()
    if written[start : start + 1] in ("[", "{"):
        return next((end for end, depth in _depths(written, start) if depth == 0), at)
    return at


def _depths(text: str, start: int) -> Iterator[tuple[int, int]]:
    """The end of each bracket and string, with how many brackets are open there."""
    depth = 0
    for token in re.compile(rf"(?<!\w)(?:{STRING.pattern})|[][(){{}}]").finditer(text, start):
        depth += (token[0] in "[({") - (token[0] in "])}")
        yield token.end(), depth


def _depth(text: str) -> int:
    return [0, *(depth for _, depth in _depths(text, 0))][-1]
