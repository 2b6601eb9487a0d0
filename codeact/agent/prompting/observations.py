"""What the model is told of the cells that ran. Under `--private`, that is no value."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from codeact.agent.formats.actions import Code
from codeact.agent.formats.binding import step_of
from codeact.agent.prompting import prompts
from codeact.core.cell import Result
from codeact.core.charts import charts_of
from codeact.review.grounding import Entry

MAX_PLAN_CHARS = 4000
"""All of a plan's steps get about the room that one cell of code has."""
MAX_REPORTED_CHARS = 2000
"""Of a plan's output, as another role reads it."""
MAX_DRAWN_CHARS = 1500
"""Of what is said of one plan's charts."""
_LACKING = re.compile(r"Error: No module named '(\w+)'\. It is not installed")
_INSTALLS = re.compile(r"""(?m)^[^#\n]*\b(pip3?|conda|apt(-get)?)["', ]+install\b""")
_ELIDED = re.compile(r"^\.{2,3} |  \.\.\.  |, \.\.\., |^ +\.\.\.\s*$|bytes of output cut", re.M)


@dataclass(frozen=True)
class Told:
    text: str
    output: str = ""
    """The part that may give way."""


@dataclass(frozen=True)
class Observations:
    code: bool
    """Whether the model writes code, and not steps."""
    private: bool

    def of_cells(self, entries: Sequence[Entry], checks: Sequence[str]) -> Told:
        output, error = self._seen(entries)
        undone = entries[-1].result.undone
        text = self._observation(output, error, checks, undone, entries=entries)
        return Told(text, _as_data(output))

    def of_work(self, work: Sequence[tuple[str, Sequence[Entry], str]]) -> Told:
        """Some plans, each with its cells and its answer, for a role that did not write them."""
        parts = []
        for plan, entries, answer in work:
            output, error = self._seen(entries) if entries else ("", "")
            if len(output) > MAX_REPORTED_CHARS:
                output = prompts.cut(output, MAX_REPORTED_CHARS)
            ending = entries[-1].result.ending if entries and not error else None
            if self.private and ending:
                output, answer = "", f"({ending.status}, withheld)"
            output = "\n".join(filter(None, (output, self._drawn(entries))))
            parts.append(
                {
                    "cells": [entry.number for entry in entries],
                    "plan": plan,
                    "output": _as_data(output),
                    "error": _as_data(error),
                    "answer": _as_data(answer),
                    "is_rejected": not answer and bool(ending or not (entries or plan)),
                }
            )
        text = prompts.render("work", parts=parts)
        return Told(text, text)

    def _seen(self, entries: Sequence[Entry]) -> tuple[str, str]:
        """The output and the error."""
        result = entries[-1].result
        output, error = self._outputs(entries), result.error or ""
        if self.private:
            # Outputs and messages cannot be scrubbed reliably, so none of them is sent.
            outline = f"; the last expression: {result.outline}" * self.code
            output = "" if error else f"(withheld{outline})"
            if result.error_kind:
                error = result.error_kind + f" on line {result.error_line}" * self.code
                if module := lacking(result):  # a name that the model did not type may be a value
                    is_typed = re.search(rf"\b{module}\b", entries[-1].code)
                    error += (
                        f": {module if is_typed else 'a library that it needs'} is not installed"
                    )
                error += f"\n{result.restart}" if result.restart else ""
        if error and not self.code:  # the model has not seen the cell, so its line is no help
            number = step_of(entries[-1].code)
            which = "The last step" if number is None else f"Step {number}"
            error = f"{which}: " + re.sub(r"\Aline \d+: .*\n", "", error)
        return output, error

    def of_answer(self, shown: str, is_final: bool, entries: Sequence[Entry] = ()) -> Told:
        """It never gives way: it is short, and a follow-up needs it."""
        ended = "The user has this answer." if is_final else "That is your answer so far."
        return Told(self._observation("" if self.private else shown, ended=ended, entries=entries))

    def of_objection(
        self, entries: Sequence[Entry], shown: str, checks: Sequence[str], ungrounded: bool
    ) -> Told:
        printed = "\n".join(filter(None, (self._outputs(entries), shown)))
        output = "" if self.private else _as_data(printed)
        output = "\n".join(filter(None, (output, _as_data(self._drawn(entries)))))
        values = {"output": output, "checks": map(_as_data, checks), "ungrounded": ungrounded}
        return Told(prompts.render("objection", code=self.code, **values), output)

    def of_edit(self, code: str) -> Told:
        plan = Code(code).text if self.code else code
        return Told(prompts.render("edited", code=self.code, plan=plan))

    def _outputs(self, entries: Sequence[Entry]) -> str:
        printed = [(step_of(e.code), e.result.output) for e in entries if e.result.output]
        if self.code:
            return "\n".join(output for _, output in printed)
        parts, room = list[str](), MAX_PLAN_CHARS
        for number, output in reversed(printed):  # the last results are the ones that are wanted
            first, _, rest = output.partition("\n")
            if rest and len(output) > room and parts:
                output = f"{first} [the rest is cut]"
            room -= len(output)
            parts.append(output if number is None else f"${number} = {output}")
        return "\n".join(reversed(parts))

    def _drawn(self, entries: Sequence[Entry]) -> str:
        charts = (chart for entry in entries for chart in charts_of(entry.result))
        text = "\n".join(chart.described(self.private) for chart in charts)
        return prompts.cut(text, MAX_DRAWN_CHARS, "[…]") if len(text) > MAX_DRAWN_CHARS else text

    def _observation(
        self,
        output: str,
        error: str = "",
        checks: Sequence[str] = (),
        undone: bool = False,
        ended: str = "",
        entries: Sequence[Entry] = (),
    ) -> str:
        return prompts.render(
            "observation",
            output=_as_data(output),
            error=_as_data(error),
            checks=[*map(_as_data, checks)],
            elided=not ended and bool(_ELIDED.search(output)),
            undone=undone,
            drawn=_as_data(self._drawn(entries)),
            wrote=any(entry.wrote_files for entry in entries),
            installs=self.code and any(_INSTALLS.search(entry.code) for entry in entries),
            ended=ended,
            private=self.private,
            code=self.code,
        )


def lacking(result: Result) -> str | None:
    """The module that a cell failed to import, because the sandbox does not have it."""
    found = _LACKING.search(result.error or "")
    return found[1] if found else None


def _as_data(text: str) -> str:
    """Text from a cell must not be able to close the tags that mark it as data."""
    return re.sub(r"(?i)<(\s*)/(\s*(?:output|error|checks|answer|charts))", r"<\1\\/\2", text)
