"""Plans of tool calls. JSON, XML and text differ in their syntax, and in nothing else."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from codeact.agent import prompts
from codeact.agent.formats import reasoning
from codeact.agent.formats.actions import Action, PastCell, Plan, Prose, Step, Steps, Unusable
from codeact.agent.formats.binding import cells_for, step_of
from codeact.agent.formats.literals import Malformed, Unfinished
from codeact.agent.formats.toolbox import Toolbox
from codeact.models.reply import Draft

MAX_SHOWN_CHARS = 4000
"""All of a plan's results get about the room that one cell of code has."""
_MARK = re.compile(reasoning.MARKS, re.DOTALL | re.IGNORECASE)
_OPEN_FENCE = re.compile(r"`{3,}\w*\s*\Z")
# What is meant to run, in whatever syntax, is no answer in words.
_FOREIGN = re.compile(
    r"""(?im)<execute|```(python|py)\b|<step\b|["']tool["']\s*:|\b(final|cannot)_answer\s*[(:]"""
)


@dataclass(frozen=True)
class ParsedPlan:
    """A plan's steps, and where it ends. With no steps, what looked like a plan is none."""

    steps: list[Step]
    end: int


class Syntax(Protocol):
    """Finds and reads the plans of one notation."""

    name: str

    def start(self, text: str, position: int) -> int | None:
        """Where the next plan may begin."""

    def read(self, text: str, start: int, ended: bool) -> ParsedPlan:
        """The plan at `start`. Raises `Malformed`, or `Unfinished` if the text has not `ended`."""


@dataclass(frozen=True)
class _Parts:
    """A reply, split into its words and its plan."""

    prose: str
    text: str = ""
    steps: tuple[Step, ...] = ()
    problem: str = ""
    end: int | None = None
    has_more: bool = False
    is_settled: bool = False


class StepFormat:
    is_code, noun, one_plan = False, "plan", "one plan"

    def __init__(self, syntax: Syntax, toolbox: Toolbox) -> None:
        self._syntax, self._toolbox = syntax, toolbox

    def instructions(self) -> str:
        return prompts.render("steps", syntax=self._syntax.name, tools=self._toolbox.built_in)

    def draft(self, reply: str) -> Draft:
        parts = self._split(reply, ended=False)
        return Draft(parts.prose, parts.text, parts.end, parts.is_settled)

    def parse(self, reply: str, truncated: bool) -> Action:
        parts, name = self._split(reply, ended=not truncated), self._syntax.name
        if parts.steps:
            return Steps(parts.steps, parts.text, parts.prose, parts.has_more)
        if truncated:
            return reasoning.cut_short(bool(parts.prose or parts.text))
        if parts.problem:
            problem = f"The plan cannot be read as {name}, so nothing ran: {parts.problem}"
            return Unusable(problem, text=parts.text)
        calls = "|".join(self._toolbox.by_name)
        if _FOREIGN.search(parts.prose) or re.search(rf"\b({calls})(\(|: *\w+ *=)", parts.prose):
            return Unusable(f"The reply held no {name} plan in the form shown, so nothing ran.")
        if re.search(r"\w", re.sub(r"```\w*", "", parts.prose)):
            return Prose(parts.prose)
        return Unusable("The reply held no plan and no answer.")

    def cells(self, plan: Plan, earlier: Iterable[PastCell]) -> list[str]:
        assert isinstance(plan, Steps)
        return cells_for(plan.steps, self._toolbox, earlier)

    def written(self, cell: str) -> str:
        return cell

    def show(self, outputs: Sequence[tuple[str, str]]) -> str:
        parts, room = list[str](), MAX_SHOWN_CHARS
        for cell, output in reversed(outputs):  # The last results are the ones that are wanted.
            first, _, rest = output.partition("\n")
            if rest and len(output) > room and parts:
                output = f"{first} [the rest is cut]"
            room -= len(output)
            parts.append(output if (number := step_of(cell)) is None else f"${number} = {output}")
        return "\n".join(reversed(parts))

    def show_error(self, cell: str, error: str, line: int | None) -> str:
        if error.startswith(f"line {line}: "):  # The model has not seen the cell's lines.
            error = error.partition("\n")[2]
        number = step_of(cell)
        return f"The last step: {error}" if number is None else f"Step {number}: {error}"

    def advice_after(self, cells: Sequence[str]) -> str:
        # Each role would begin at 1, and so replace the results of those before it.
        last = max((step_of(cell) or 0 for cell in cells), default=0)
        return f"Number your steps from {last + 1}, so that earlier results stay." if last else ""

    def _split(self, reply: str, ended: bool) -> _Parts:
        """The first plan outside any reasoning. What follows it may be invented output."""
        prose, position, has_thought = "", 0, False
        mark = _MARK.search(reply)
        while True:
            start = self._syntax.start(reply, position)
            mark = _MARK.search(reply, position) if mark and mark.start() < position else mark
            if mark and (start is None or mark.start() < start):
                prose = "" if mark["thought"] else prose + reply[position : mark.start()]
                position, has_thought = mark.end(), True
                continue
            if start is None:
                return _Parts(_plain(prose + reply[position:]))
            preface = _plain(_OPEN_FENCE.sub("", prose + reply[position:start]))
            try:
                found = self._syntax.read(reply, start, ended)
            except Unfinished:
                return _Parts(preface, reply[start:])
            except Malformed as error:
                if has_thought or not (after := reasoning.end_of_draft(reply, start, len(reply))):
                    return _Parts(preface, _plain(reply[start:]), problem=str(error))
                prose, position, has_thought = "", after, True
                continue
            if not found.steps:
                prose, position = prose + reply[position : found.end], found.end
                continue
            if not has_thought and (after := reasoning.end_of_draft(reply, start, found.end)):
                prose, position, has_thought = "", after, True
                continue
            text, sequel = _plain(reply[start : found.end]), reply[found.end :]
            if not (ended or reasoning.survives_cut(preface, sequel, has_thought)):
                return _Parts(preface, text, end=found.end)
            has_more = self._syntax.start(sequel[: reasoning.LOOK_AHEAD_CHARS], 0) is not None
            is_settled = reasoning.is_settled(preface, sequel, has_thought)
            return _Parts(preface, text, (*found.steps,), "", found.end, has_more, is_settled)


def numbered(written: object, steps: list[Step]) -> int:
    """A step's number as it is written, or else one more than that of the step before."""
    digits = re.fullmatch(r"(?i)\W*(?:step)?[ _]?(\d{1,4})\W*", str(written))
    if digits:
        return int(digits[1])
    return steps[-1].number + 1 if steps else 1


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").strip()
