"""Words the messages that tell the model what its cells did. The view decides what they show."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from codeact.agent import prompts
from codeact.agent.formats import Format
from codeact.agent.prompting.view import ModelView
from codeact.core.cell import MAX_TEXT_CHARS
from codeact.core.charts import charts_of
from codeact.review.checks import Doubt
from codeact.review.grounding import Entry

MAX_REPORTED_CHARS = 2000
"""How much of a plan's output another role reads."""
MAX_CHART_CHARS = 1500
"""How much is said about one plan's charts."""
_INSTALLS = re.compile(r"""(?m)^[^#\n]*\b(pip3?|conda|apt(-get)?)["', ]+install\b""")
_ELIDED = re.compile(r"^\.{2,3} |  \.\.\.  |, \.\.\., |^ +\.\.\.\s*$|bytes of output cut", re.M)


@dataclass(frozen=True)
class Observation:
    text: str
    output: str = ""
    """The part of the text that may be trimmed when the context is full."""


@dataclass(frozen=True)
class Observations:
    view: ModelView
    format: Format

    def of_cells(self, cells: Sequence[Entry], checks: Sequence[str]) -> Observation:
        """The result of a plan that gave no answer."""
        output, error = self._results(cells)
        return Observation(self._render(cells, output, error, checks), _as_data(output))

    def of_answer(self, shown: str, is_final: bool, cells: Sequence[Entry] = ()) -> Observation:
        """An answer that stands. It is never trimmed: it is short, and a follow-up needs it."""
        ended = "The user has this answer." if is_final else "That is your answer so far."
        return Observation(self._render(cells, self.view.text(shown), ended=ended))

    def of_objection(
        self,
        cells: Sequence[Entry],
        shown: str,
        doubts: Sequence[Doubt],
        ungrounded: bool,
        is_partly_wrong: bool = False,
    ) -> Observation:
        """An answer that goes back to the model, with the reasons."""
        printed = self.view.text(_lines(self._results(cells)[0], shown))
        output = _as_data(_lines(printed, self._charts(cells)))
        checks = map(_as_data, self.view.doubts(doubts))
        text = prompts.render(
            "objection",
            code=self.format.is_code,
            output=output,
            checks=checks,
            ungrounded=ungrounded,
            is_partly_wrong=is_partly_wrong,
        )
        return Observation(text, output)

    def for_host(self, cell: Entry, checks: Sequence[str]) -> str:
        """The result of a cell, for a model outside codeact. An answer in it is not yet checked."""
        output, error = self._results([cell])
        if ending := None if error else cell.result.ending:
            answer = cell.answer if ending.status == "answered" else ""
            if len(answer) > MAX_TEXT_CHARS:
                answer = prompts.cut(answer, MAX_TEXT_CHARS, "[further bytes of output cut]")
            output = _lines(output, self.view.text(_lines(answer, ending.note)))
        if error:
            return self._render([cell], output, error, checks)
        then = "Next, call check_answer with your reply to the user."
        if not ending:
            then = "Go on, or pass the result to final_answer. Call check_answer before you reply."
        return self._render([cell], output, checks=checks, then=then)

    def of_edit(self, code: str) -> Observation | None:
        """The cell that the user ran in place of the model's, if the model may see it."""
        plan = self.view.text(self.format.written(code))
        text = prompts.render("edited", code=self.format.is_code, plan=plan)
        return Observation(text) if plan else None

    def of_work(self, work: Sequence[tuple[str, Sequence[Entry], str]]) -> Observation:
        """Some plans, each with its cells and its answer, for a role that did not write them."""
        parts = []
        for plan, cells, answer in work:
            output, error = self._results(cells)
            if len(output) > MAX_REPORTED_CHARS:
                output = prompts.cut(output, MAX_REPORTED_CHARS)
            ending = cells[-1].result.ending if cells and not error else None
            answer = self.view.answer(answer, ending)
            if ending:
                output = self.view.text(output)
            parts.append(
                {
                    "cells": [cell.number for cell in cells],
                    "plan": plan,
                    "output": _as_data(_lines(output, self._charts(cells))),
                    "error": _as_data(error),
                    "answer": _as_data(answer),
                    "is_rejected": not answer and bool(ending or not (cells or plan)),
                }
            )
        text = prompts.render("work", parts=parts)
        return Observation(text, text)

    def _results(self, cells: Sequence[Entry]) -> tuple[str, str]:
        """The output and the error."""
        if not cells:
            return "", ""
        output, error = self.view.outputs(cells, self.format)
        last = cells[-1]
        return output, error and self.format.show_error(last.code, error, last.result.error_line)

    def _charts(self, cells: Sequence[Entry]) -> str:
        text = "\n".join(self.view.chart(c) for cell in cells for c in charts_of(cell.result))
        return prompts.cut(text, MAX_CHART_CHARS, "[…]") if len(text) > MAX_CHART_CHARS else text

    def _render(
        self,
        cells: Sequence[Entry],
        output: str,
        error: str = "",
        checks: Sequence[str] = (),
        ended: str = "",
        then: str = "",
    ) -> str:
        return prompts.render(
            "observation",
            output=_as_data(output),
            error=_as_data(error),
            checks=[*map(_as_data, checks)],
            elided=not ended and bool(_ELIDED.search(output)),
            undone=bool(error and cells[-1].result.undone),
            drawn=_as_data(self._charts(cells)),
            wrote=any(cell.wrote_files for cell in cells),
            installs=self.format.is_code and any(_INSTALLS.search(cell.code) for cell in cells),
            ended=ended or then,
            may_state=self.view.shows_values,
            code=self.format.is_code,
        )


def _lines(*parts: str) -> str:
    return "\n".join(filter(None, parts))


def _as_data(text: str) -> str:
    """The text with its closing tags escaped, so that it cannot leave the tags that mark data."""
    return re.sub(r"(?i)<(\s*)/(\s*(?:output|error|checks|answer|charts))", r"<\1\\/\2", text)
