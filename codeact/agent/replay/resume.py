"""Brings a saved conversation back: its variables, its evidence, and what the model was told."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from codeact.agent.formats.actions import Code, Plan
from codeact.agent.prompting.briefing import Briefing
from codeact.agent.prompting.history import History, room_for_earlier
from codeact.agent.prompting.observations import Observations
from codeact.agent.replay.match_inputs import find_inputs, outdated_questions, same_data
from codeact.agent.replay.rerun import hold_back
from codeact.agent.run.run import MAX_RECALLED_CHARS
from codeact.core.errors import InputError, one_line
from codeact.core.events import Cell, Emit, Loaded, Progress, Replied
from codeact.core.settings.options import Settings
from codeact.kernel.kernel import Kernel
from codeact.kernel.tools import RecordedTools
from codeact.records import Question, calls_in, later_tables, read_run
from codeact.review.grounding import Entry, Ledger
from codeact.review.reviewer import Review
from codeact.tables import Source
from codeact.tables.open import Intake

_CHANGED = (
    "The data has changed since this conversation began. Its variables were worked out anew, "
    "so earlier answers may no longer hold."
)
_DRAWN_ANEW = "Earlier cells ran again to resume, so their random samples are now others."


class Resumption:
    def __init__(
        self,
        name: str | os.PathLike[str],
        files: Sequence[Source],
        frames: Mapping[str, Any],
        settings: Settings,
        intake: Intake,
    ) -> None:
        """The run has no say in the model or the sandbox: it may come from anyone."""
        self.run = run = read_run(name)
        if run.is_report:
            raise InputError(f"{run.path} is a report. Go on with `codeact report --resume`.")
        was_private = any(question.started.private for question in run.questions)
        reading = run.settings.reading.overridden_by(settings.reading)
        self.settings = replace(settings, private=settings.private or was_private, reading=reading)
        self.inputs, self.warnings = find_inputs(run, files, reading, intake, frames)
        if run.settings.describe and not settings.describe:
            self.warnings.append(
                "The conversation had --describe. Pass it again, if it still holds."
            )
        self._observations = Observations(settings.writes_code, self.settings.private)

    async def restore(
        self,
        kernel: Kernel,
        loaded: Loaded,
        ledger: Ledger,
        history: History,
        briefing: Briefing,
        emit: Emit,
    ) -> list[str]:
        """Runs the cells of a replay in a kernel that has yet to start. Returns the warnings."""
        questions = self.run.questions
        tools, every = RecordedTools(calls_in(questions)), kernel.tables
        is_same = same_data(self.run, loaded, self.settings.reading)
        outdated = outdated_questions(self.run) if is_same else len(questions)
        hold_back(kernel, questions)
        for at, (question, added) in enumerate(
            zip(questions, later_tables(questions), strict=True)
        ):
            emit(Progress("Running the saved cells again", at, len(questions)))
            await kernel.add_tables([n for n in added if n in every and n not in kernel.tables])
            ledger.begin(question.started.question)
            for step in question.steps:
                ledger.pass_over(step.number - 1)
                entry = ledger.record(step.code, await kernel.run(step.code, tools))
                if entry.result.error:
                    raise InputError(
                        f"The conversation cannot go on: cell {step.number} of question {at + 1} "
                        f"now fails ({one_line(entry.result.error.splitlines()[-1])}). "
                        "Resume it with the files that it had, or start a new one."
                    )
            ledger.pass_over(sum(isinstance(event, Cell) for event in question.events))
            self._recall(question, ledger, kernel, history, briefing, at >= outdated)
            ledger.forget_old()
        await kernel.add_tables([name for name in every if name not in kernel.tables])
        return [*self.warnings, *[_CHANGED] * bool(outdated), *[_DRAWN_ANEW] * kernel.has_drawn]

    def _recall(
        self,
        question: Question,
        ledger: Ledger,
        kernel: Kernel,
        history: History,
        briefing: Briefing,
        is_same: bool,
    ) -> None:
        started, entries = question.started, ledger.current
        room = room_for_earlier(self.settings.max_tokens)
        answer = self._answer(question, ledger, briefing, is_same)
        if started.is_code:
            for entry in entries:
                text, output = briefing.own_cell(entry, kernel.variables)
                history.begin(text, "", room, output, stays=True)
            return
        plans = self._plans(question, entries, briefing)
        if not plans and not answer:
            return
        if not plans and question.finished.basis != "words":  # as from another plan format
            plans = [("(My work for that is left out.)", entries[-1:])]
        history.begin(briefing.question(started.question, {}), started.question, room)
        for plan, cells in plans:
            history.add("assistant", plan)
            is_last = answer and cells and cells[-1] is entries[-1] and cells[-1].result.ending
            if cells:
                observe = self._observations
                told = observe.of_answer(answer, True) if is_last else observe.of_cells(cells, [])
                history.add("user", told.text, told.output)
        if answer and question.finished.basis == "words":
            history.add("assistant", answer)

    def _answer(self, question: Question, ledger: Ledger, briefing: Briefing, is_same: bool) -> str:
        """As it is on today's data. The review also makes its figures evidence again."""
        end, cells = question.finished, ledger.current
        if end.status not in ("answered", "unanswerable"):
            return ""
        if end.basis == "words":
            return end.text[:MAX_RECALLED_CHARS] * (is_same and not self.settings.private)
        if not (cells and cells[-1].result.ending):
            return ""
        periods = briefing.periods(question.started.question)
        outcome = Review(ledger, periods, self.settings.private).of_ending(cells[-1])
        return "" if outcome.status == "ungrounded" else outcome.text[:MAX_RECALLED_CHARS]

    def _plans(
        self, question: Question, entries: Sequence[Entry], briefing: Briefing
    ) -> list[tuple[str, Sequence[Entry]]]:
        """What the model wrote, each with its cells. Under --private, nothing that has seen values:
        neither a reply from before that was chosen, nor the user's edit of a cell."""
        replies = [event.text for event in question.events if isinstance(event, Replied)]
        if self.settings.private and not question.started.private:
            names = (n for e in entries for n in e.result.names if n in e.code)
            made = ", ".join(names) or "no variable"
            return [(f"(My code for that is withheld. It made {made}.)", [])] * bool(entries)
        if self.settings.writes_code:
            is_open = not self.settings.private
            known = (e for e in entries if is_open or any(e.code in text for text in replies))
            return [(Code(entry.code).text, [entry]) for entry in known]
        actions = (briefing.format.parse(text, False) for text in replies)
        plans = [action.text for action in actions if isinstance(action, Plan)]
        return [(plan, entries) for plan in plans[-1:] if entries]
