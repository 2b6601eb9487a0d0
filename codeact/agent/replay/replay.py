"""Runs a saved analysis again with no model, on its own files or on newer ones."""

import functools
import time
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from codeact.agent.definitions import outdated_warnings
from codeact.agent.replay.moved_dates import with_moved_dates
from codeact.agent.replay.restate import restated, was_grounded, without_copied_answer
from codeact.agent.replay.restore import Rerun, defer_added_tables, restore
from codeact.agent.replay.same_data import outdated_questions, same_data
from codeact.agent.replay.unrepeatable import why_stale
from codeact.agent.replay.verify import reuse_warnings, with_verdict
from codeact.agent.rows import trace_answer
from codeact.agent.run import Branch
from codeact.agent.table_changes import change_warnings
from codeact.agent.workspace import Workspace
from codeact.core.events import Emit, Finished, Loaded, ReadingDoubt, Started
from codeact.core.relative_dates import Period
from codeact.core.settings.options import Settings
from codeact.core.text import listed, quoted, words
from codeact.core.threads import in_thread
from codeact.kernel.tools import SQL, HostTools, RecordedTools
from codeact.kernel.tools.host import DESCRIBE_TABLES
from codeact.records import Question, SavedRun, calls_in, recorded_line
from codeact.records.definitions import Definitions
from codeact.review.grounding import Ledger
from codeact.tables.stacking.naming import month_in


@dataclass(frozen=True)
class Replayer:
    """Answers saved questions again, on the tables of a workspace."""

    run: SavedRun
    """The run that the user named. The same data must give its answers again."""
    original: SavedRun
    """The run in which the code was written. It is another only if `run` is itself a replay."""
    workspace: Workspace
    loaded: Loaded
    settings: Settings
    own: HostTools
    """The tools that are called afresh. Any others give their recorded replies."""
    out_dir: Path | None

    @functools.cached_property
    def is_original_data(self) -> bool:
        """Whether the data is what the code was written for, so that all its words still hold."""
        return same_data(self.original, self.loaded, self.settings.reading)

    def saved(self, question: Question) -> Question | None:
        """Return one of the original's questions as the named run has it."""
        if self.run.is_report:
            return next((q for q in self.run.questions if q.title == question.title), None)
        pairs = zip(self.original.questions, self.run.questions, strict=False)
        return next((saved for own, saved in pairs if own is question), None)

    def started(self, question: Question, number: int) -> Started:
        launcher = self.workspace.launcher
        return replace(
            question.started,
            model=None,
            host=None,
            sandbox=launcher.name if launcher else "",
            strategy=Started.strategy,
            number=number,
            day=question.started.day
            if calls_in([question]) and not self.own.names
            else date.today(),
        )

    async def answers(
        self, questions: Sequence[Question], emit: Emit, announce: Callable[[Question], None]
    ) -> AsyncIterator[Finished]:
        """Run the questions in one new kernel, and yield the end of each."""
        moved = [with_moved_dates(one, self.original.loaded, self.loaded) for one in questions]
        current = [question for question, _ in moved]
        if not self.is_original_data:
            current = [*map(without_copied_answer, current)]
        tools = RecordedTools(calls_in(questions), self.own)
        kernel = await self.workspace.new_kernel(emit, tools)
        branch = Branch(kernel, Ledger(self.workspace.tables, self.workspace.meanings))
        reruns: list[Rerun] = []
        try:
            defer_added_tables(branch, current)
            kernel.warm_up()
            running = restore(branch, current, emit, keeps_numbers=self.run.is_report)
            for question, (_, periods) in zip(questions, moved, strict=True):
                began = time.monotonic()
                announce(question)
                for clarified in question.transcript.clarifications:
                    emit(clarified)
                if not (rerun := await anext(running, None)):
                    yield Finished(
                        "error", f"Not run, since {quoted(reruns[-1].question.title)} fails."
                    )
                    continue
                reruns.append(rerun)
                end = self._judged(reruns, branch, periods)
                end = self._confirmed(end, self.saved(question), reruns, branch.ledger, tools)
                end = await in_thread(functools.partial(self._delivered, end, branch))
                if question is questions[-1] and not self.run.is_report:
                    await trace_answer(branch, end, emit)
                yield replace(end, seconds=round(time.monotonic() - began, 3))
        finally:
            await kernel.close()

    def _judged(self, reruns: list[Rerun], branch: Branch, periods: list[Period]) -> Finished:
        """Return the last question's answer, which is not `answered` if it is known to be stale."""
        question, ledger = reruns[-1].question, branch.ledger
        before, is_new = question.finished, not self.is_original_data
        is_aside = any(not other.started.is_code for other in self.original.questions)
        if question.started.is_code and is_aside and not reruns[-1].failed:
            ending = reruns[-1].answering
            return Finished("answered", ending.answer if ending else "")
        end = restated(reruns, ledger, periods, not is_new)
        warnings = reuse_warnings([rerun.question for rerun in reruns])
        if not question.started.keeps_changes:
            warnings += change_warnings(branch)
        # Only the team's files are held against the run: a replay takes no others.
        house = tuple(file for file in question.started.definitions if file.kind == "house")
        changed = outdated_warnings(Definitions(house), self.workspace.definitions)
        warnings += [*map(ReadingDoubt, changed), *end.warnings]
        data = self.original.loaded, self.loaded
        if (
            is_new
            and end.status == "answered"
            and (stale := why_stale(reruns, ledger, *data, periods))
        ):
            return replace(end, status="ungrounded", warnings=(*warnings, *stale))
        if is_new and (fixed := _in_doubt(question, periods)):
            warnings.append(
                f"The code spells out {listed([quoted(text) for text in fixed])}, chosen "
                "for the old data. Check that this still fits the question."
            )
        return replace(end, warnings=tuple(warnings), repeatable=before.repeatable)

    def _confirmed(
        self,
        end: Finished,
        saved: Question | None,
        reruns: list[Rerun],
        ledger: Ledger,
        tools: RecordedTools,
    ) -> Finished:
        """Hold an answer against the saved one if the data is the same, and date old replies."""
        is_remote = SQL in tools.reused and any(table.source for table in self.run.loaded.tables)
        if tools.reused:
            option = "--engine" if is_remote else "--tool"
            warning = (
                f"The replies of {listed([*tools.reused])} are those that the run recorded. "
                f"For today's, pass {option}."
            )
            end = replace(end, warnings=(warning, *end.warnings))
            if is_remote or not self.is_original_data:
                # A program that reads the answer alone must see this.
                line = recorded_line([rerun.question for rerun in reruns], tools.reused)
                end = replace(end, text=f"{end.text}\n{line}")
        is_same = same_data(self.run, self.loaded, self.settings.reading) and not (
            {*self.own.names} - {DESCRIBE_TABLES} or is_remote
        )
        outdated = () if self.run.is_report else self.run.questions[: outdated_questions(self.run)]
        is_same = is_same and not any(question is saved for question in outdated)
        if is_same and saved and was_grounded(saved.finished) and not saved.started.is_code:
            end = with_verdict(end, self._as_saved(reruns, saved), ledger)
        if end.verified is False or end.status == "error":
            end = replace(
                end, warnings=(*end.warnings, *_other_libraries(self.run.loaded, self.loaded))
            )
        return end

    def _as_saved(self, reruns: list[Rerun], last: Question) -> list[Rerun]:
        """Return the cells beside the outputs and the answers that the named run recorded."""
        if self.run is self.original:
            return reruns
        paired = []
        for rerun, saved in zip(
            reruns, [*self.run.questions[: len(reruns) - 1], last], strict=False
        ):
            steps = {step.number: step for step in saved.steps}
            cells = [(steps.get(entry.number, step), entry) for step, entry in rerun.cells]
            paired.append(replace(rerun, question=saved, cells=cells))
        return paired

    def _delivered(self, end: Finished, branch: Branch) -> Finished:
        handover = branch.take_handover()
        return handover.deliver(end, self.out_dir, branch.live_formulas()) if self.out_dir else end


def _in_doubt(question: Question, periods: Sequence[Period]) -> list[str]:
    """The typed constants, but for a month that the user named and a period's start that holds."""
    named = {str(month_in(word)) for word in words(question.words)}
    named |= {str(period.first) for period in periods}
    return [text for text in question.finished.fixed if text not in named]


def _other_libraries(before: Loaded, now: Loaded) -> list[str]:
    """A warning that names the libraries whose versions have changed since the run."""
    changed = [
        f"{name} {version} (now {now.libraries[name]})"
        for name, version in before.libraries.items()
        if now.libraries.get(name, version) != version
    ]
    return [f"The run was made with {listed(changed)}."] if changed else []
