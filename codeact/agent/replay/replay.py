"""Replays a saved run on the same files, or on next month's."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from codeact.agent.replay.match_inputs import SavedSources, same_data
from codeact.agent.replay.restore import Rerun, defer_added_tables, restore
from codeact.agent.replay.verify import prints_the_same, reuse_warnings, with_verdict
from codeact.agent.run import Branch
from codeact.agent.strategies.workers import MODEL_REPLY
from codeact.agent.table_changes import change_warnings
from codeact.agent.workspace import Workspace
from codeact.core.errors import InputError
from codeact.core.events import (
    Emit,
    Finished,
    Loaded,
    Notice,
    Started,
    Status,
    to_each,
)
from codeact.core.relative_dates import Period, all_periods, find_periods
from codeact.core.settings.options import Settings
from codeact.core.text import listed, quoted
from codeact.core.threads import in_thread
from codeact.core.values.wire import Mapping
from codeact.kernel.output_files import OUT_DIR
from codeact.kernel.tools import SQL, HostTools, RecordedTools
from codeact.records import Question, ReportState, SavedRun, Transcript, calls_in, recorded_line
from codeact.review.conclusion import conclude
from codeact.review.grounding import Entry, Ledger, Text, find_figures
from codeact.review.grounding.claims import REFERENCE
from codeact.review.grounding.ledger import spelled
from codeact.review.reviewer import Reviewer
from codeact.tables import Source

_NO_VALUE = {
    "words": "The answer was given in words",
    "copied": "The answer held figures or labels that the model copied from an output",
    None: "The model found that the tables could not answer the question",
}
_UNTRUSTED = "The run gave no answer that can be trusted"
_LEFT_OUT = "[left out: it uses a figure from the old data]\n"


async def replay_run(
    run: SavedRun,
    files: Sequence[Source],
    settings: Settings,
    own: HostTools,
    listener: Emit,
    out_dir: Path = OUT_DIR,
) -> Transcript:
    """Run the saved cells with `files` in the places of the run's own. The tools in `own` are
    called afresh, and any others give their recorded replies."""
    transcript = Transcript()
    emit = to_each([transcript.add, listener])
    groups = _kernel_groups(run)
    async with Workspace.open(SavedSources(files, run=run), settings, listener) as workspace:
        began = time.monotonic()
        replay = _Replay(run, workspace, settings, workspace.with_sql(own), emit, out_dir)
        ends = [await replay.of(group, group is groups[0]) for group in groups]
    end = _report_end(groups, ends) if run.is_report else ends[0]
    warnings = (*workspace.reading_doubts, *workspace.warnings, *end.warnings)
    emit(replace(end, warnings=warnings, seconds=round(time.monotonic() - began, 3)))
    return transcript


@dataclass(frozen=True)
class _Replay:
    run: SavedRun
    workspace: Workspace
    settings: Settings
    own: HostTools
    emit: Emit
    out_dir: Path

    async def of(self, questions: list[Question], is_first: bool) -> Finished:
        """Run the questions in a kernel of their own, and return the end of the last one."""
        run, workspace = self.run, self.workspace
        tools = RecordedTools(calls_in(questions), self.own)
        kernel = await workspace.new_kernel(self.emit, tools)
        branch = Branch(kernel, Ledger(workspace.tables))
        try:
            defer_added_tables(branch, questions)
            kernel.warm_up()
            loaded = await in_thread(workspace.record)
            is_same = same_data(run, loaded, self.settings.reading)
            moved = [_with_moved_dates(question, run.loaded, loaded) for question in questions]
            questions, periods = [question for question, _ in moved], moved[-1][1]
            if not is_same:
                questions[-1] = _without_copied_answer(questions[-1])
            self._announce(questions[-1].started.question, kernel.launcher.name, is_first)
            reruns = [rerun async for rerun in restore(branch, questions, self.emit)]
        finally:
            await kernel.close()

        before = questions[-1].finished
        end = _conclusion(reruns, branch.ledger, periods, is_same)
        warnings = reuse_warnings(questions)
        if not questions[-1].started.keeps_changes:
            warnings += change_warnings(branch)
        if end.status == "answered" and not is_same and (why := _why_stale(reruns)):
            end = replace(end, status="ungrounded", warnings=(*end.warnings, why))
        is_remote = SQL in tools.reused and any(table.source for table in run.loaded.tables)
        if tools.reused:
            option = "--engine" if is_remote else "--tool"
            warnings.append(
                f"The replies of {listed([*tools.reused])} are those that the run recorded. "
                f"For today's, pass {option}."
            )
            if is_remote or not is_same:  # A program that reads the answer alone must see this.
                end = replace(end, text=f"{end.text}\n{recorded_line(questions, tools.reused)}")
        if is_same and not (self.own.names or is_remote) and _was_grounded(before):
            end = with_verdict(end, reruns, branch.ledger)
        warnings += end.warnings
        if end.verified is False or end.status == "error":
            warnings += _other_libraries(run.loaded, loaded)
        if before.fixed and not is_same:
            warnings.append(
                f"The code spells out {listed([quoted(text) for text in before.fixed])}, chosen "
                "for the old data. Check that this still fits the question."
            )
        end = replace(end, warnings=tuple(warnings))
        return await in_thread(lambda: branch.handover.deliver(end, self.out_dir))

    def _announce(self, question: str, sandbox: str, is_first: bool) -> None:
        if is_first:
            topic = ReportState(self.run.events).topic if self.run.is_report else question
            self.emit(Started(topic, None, None, sandbox, False))
        if self.run.is_report:
            self.emit(Notice(question))


def _kernel_groups(run: SavedRun) -> list[list[Question]]:
    """The run's questions, in groups that share a kernel.

    The user's own cells after the last question are left out: they have no part in its answer.
    """
    asked = [at for at, question in enumerate(run.questions, 1) if not question.started.is_code]
    kept = run.questions[: max(asked, default=None)]
    groups = [[question] for question in kept] if run.is_report else [kept]
    if not (groups := [group for group in groups if any(question.steps for question in group)]):
        raise InputError(f"The run {run.path} has no cell to replay: none computed anything.")
    return groups


def _without_copied_answer(question: Question) -> Question:
    """The question without a last cell that would only repeat a figure from the old data."""
    if question.finished.basis == "copied" and question.steps and not question.steps[-1].output:
        return replace(question, steps=question.steps[:-1])
    return question


def _report_end(groups: list[list[Question]], ends: list[Finished]) -> Finished:
    """A report's findings, each under its question. Its prose was about the old figures."""
    named = [(group[-1].title, end) for group, end in zip(groups, ends, strict=True)]
    statuses = {end.status for end in ends}
    worst: list[Status] = ["error", "ungrounded", "answered"]
    return Finished(
        next(status for status in worst if status in statuses),
        "\n\n".join(f"{question}\n{end.text}" for question, end in named),
        Mapping(kind="mapping", items=[(question, end.value) for question, end in named]),
        tuple(f"{quoted(question)}: {text}" for question, end in named for text in end.warnings),
        tuple(file for end in ends for file in end.files),
        verified=None if ends[0].verified is None else all(end.verified for end in ends),
    )


def _was_grounded(end: Finished) -> bool:
    """Whether the answer passed the review, even if --verify then rejected it."""
    return end.status == "answered" or end.verified is False


def _why_stale(reruns: list[Rerun]) -> str | None:
    """Why the cells, though they ran, are known not to answer the question on new data."""
    if not reruns[-1].question.finished.repeatable:
        return (
            "The answer rested on work that a replay cannot repeat, such as a half-done cell. "
            "Ask the question again on the new data."
        )
    for rerun in reruns:
        for at, (step, _) in enumerate(rerun.cells):
            inputs = (cell for cell in rerun.cells[:at] if _was_shown(cell[0].code, step.code))
            if step.code.startswith(MODEL_REPLY) and not all(prints_the_same(*c) for c in inputs):
                return (
                    f"Cell {step.number} holds a model's reply about the old data, and what the "
                    "model was shown has changed. Ask the question again on the new data."
                )
    return None


def _was_shown(earlier: str, reply: str) -> bool:
    """Whether the output of an earlier task's cell may have been an input to a call of `llm`."""
    call = reply.partition("\n")[0]
    if not (made := re.search(r"(?m)^(?:step_(\d+)|(\w+)) =", earlier)):
        return earlier.startswith("print(preview(")
    name = rf"(step_|\$\{{?){made[1]}" if made[1] else made[2]
    return not call.endswith(")") or bool(re.search(rf"{name}\b", call))


def _with_moved_dates(
    question: Question, before: Loaded, now: Loaded
) -> tuple[Question, list[Period]]:
    """The question with the dates of phrases such as "last month" moved on to the new data, and
    their periods. Only a filter in the form that codeact gave the model is recognised."""
    asked = question.started.question
    new = {(p.phrase, p.table, p.column): p for p in all_periods(asked, now.tables)}
    spans: dict[tuple[str, str], Period] = {}
    for old in all_periods(asked, before.tables):
        if later := new.get((old.phrase, old.table, old.column)):
            spans.setdefault((str(old.first), str(old.last)), later)
    used: list[Period] = []
    moved: set[str] = set()

    def move(found: re.Match[str]) -> str:
        if period := spans.get((found[2], found[4])):
            moved.update((found[2], found[4]))
            used.append(period)
            return f"{found[1]}{period.first}{found[3]}{period.last}"
        return found[0]

    opening = r"""(?:\.between\(\s*|op='between', value=\[)["']"""
    span = rf"""({opening})([\d-]{{10}})(["'],\s*["'])([\d-]{{10}})(?=["']\s*[])])"""
    in_sql = r"(?i)(AS DATE\) BETWEEN ')([\d-]{10})(' AND ')([\d-]{10})(?=')"
    steps = [
        replace(s, code=re.sub(in_sql, move, re.sub(span, move, s.code))) for s in question.steps
    ]
    fixed = tuple(text for text in question.finished.fixed if text not in moved)
    question = replace(question, steps=steps, finished=replace(question.finished, fixed=fixed))
    return question, [*used, *find_periods(asked, now.tables)]


def _conclusion(
    reruns: list[Rerun], ledger: Ledger, periods: list[Period], is_same: bool
) -> Finished:
    """The last question's computed answer, or else the fresh outputs of its cells."""
    last = reruns[-1]
    before, entry = last.question.finished, last.answering
    if failed := last.failed:
        return Finished("error", f"Cell {failed.number} fails:\n{failed.result.error}")
    if _was_grounded(before) and before.basis == "computed" and entry:
        outcome = Reviewer(ledger, periods, private=False).of_ending(
            _without_references(entry if is_same else _without_typed_note(entry))
        )
        return conclude(outcome, ledger.current)
    shown = _fresh_outputs(reruns, ledger, is_same)
    if entry and entry.ending[0].derived and not before.basis:
        shown[entry] = f"{shown.get(entry, '').removesuffix(entry.answer)}\n{entry.answer}".strip()
    outputs = [output for cell, output in shown.items() if cell in ledger.current] or shown.values()
    trusted = before.status in ("answered", "unanswerable")
    why = _NO_VALUE.get(before.basis, "No cell answered") if trusted else _UNTRUSTED
    why = "The run holds only cells of your own" if last.question.started.is_code else why
    return Finished(
        before.status if trusted else "ungrounded",
        "\n\n".join(outputs) or "The cells printed nothing from the tables.",
        warnings=(f"{why}, so it has no value to replay. These are the cells' fresh outputs.",),
    )


def _fresh_outputs(reruns: list[Rerun], ledger: Ledger, is_same: bool) -> dict[Entry, str]:
    """What each cell printed from the data. On new data, a line with an old figure is left out."""
    shown, old = {}, ""
    for step, entry in (cell for rerun in reruns for cell in rerun.cells):
        pieces, before = [], Text(old)
        for line, text in entry.result.printed:
            lineage = entry.trace.shown.get(line, entry.trace.read)
            typed = find_figures(spelled(lineage.typed | lineage.used | lineage.worked).text)
            amounts = (f for f in typed if f.readings and len(f.text) > 1 and not f.is_year)
            is_old = any(before.holds(f, True) and not ledger.asked.holds(f) for f in amounts)
            if line and lineage.derived:
                pieces.append(_LEFT_OUT if is_old and not is_same else text)
        if step.is_finding and entry.answer and entry.ending[0].derived:
            pieces.append(entry.answer)
        if output := "".join(pieces).rstrip():
            shown[entry] = output
        old += f"\n{step.output or ''}"
    return shown


def _without_typed_note(entry: Entry) -> Entry:
    """The cell without its answer's note, if the model typed that about the old data."""
    noted, ending = entry.ending[1], entry.result.ending
    if not ending or (noted.derived and not find_figures(spelled(noted.typed - noted.used).text)):
        return entry
    silent = ending.model_copy(update={"note": ""})
    return replace(entry, result=entry.result.model_copy(update={"ending": silent}))


def _without_references(entry: Entry) -> Entry:
    """The cell without references such as [cell 2] in its note: a replay numbers cells anew."""
    if not (ending := entry.result.ending):
        return entry
    plain = ending.model_copy(
        update={"note": re.sub(f" ?{REFERENCE.pattern}", "", ending.note, flags=re.I)}
    )
    return replace(entry, result=entry.result.model_copy(update={"ending": plain}))


def _other_libraries(before: Loaded, now: Loaded) -> list[str]:
    """A warning that names the libraries whose versions have changed since the run."""
    changed = [
        f"{name} {version} (now {now.libraries[name]})"
        for name, version in before.libraries.items()
        if now.libraries.get(name, version) != version
    ]
    return [f"The run was made with {listed(changed)}."] if changed else []
