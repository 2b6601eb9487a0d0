"""A saved run on the same files, or on next month's."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from codeact.agent.replay.match_inputs import find_inputs, same_data
from codeact.agent.replay.rerun import (
    answering,
    difference,
    hold_back,
    not_repeatable,
    rerun,
    reuse_warnings,
)
from codeact.agent.workspace import Workspace
from codeact.apps.api.answer import Answer
from codeact.core.errors import InputError
from codeact.core.events import Emit, Event, Finished, Fleeting, Loaded, Notice, Started, Status
from codeact.core.relative_dates import Period, all_periods, find_periods
from codeact.core.settings.options import Settings
from codeact.core.text import listed, quoted
from codeact.core.threads import in_thread
from codeact.core.values.wire import Mapping
from codeact.kernel.output_files import Handover
from codeact.kernel.tools import SQL, HostTools, RecordedTools
from codeact.records import Question, ReportState, SavedRun, calls_in
from codeact.review.conclusion import conclude
from codeact.review.grounding import Entry, Ledger, Text, find_figures
from codeact.review.grounding.ledger import spelled
from codeact.review.grounding.references import REFERENCE
from codeact.review.reviewer import Review
from codeact.tables import Source
from codeact.tables.open import Intake

_NO_VALUE = {
    "words": "The answer was given in words",
    "copied": "The answer held figures or labels that the model copied from an output",
    None: "The model found that the tables could not answer the question",
}
_UNTRUSTED = "The run gave no answer that can be trusted"
_LEFT_OUT = "[left out: it uses a figure from the old data]\n"


async def replay_run(
    run: SavedRun, files: Sequence[Source], settings: Settings, own: HostTools, listener: Emit
) -> Answer:
    events: list[Event] = []

    def emit(event: Event) -> None:
        if not isinstance(event, Fleeting):
            events.append(event)
        listener(event)

    talks = _talks(run)
    intake = Intake(settings, listener)
    inputs, doubts = await in_thread(lambda: find_inputs(run, files, settings.reading, intake))
    own = own.with_sql(intake.cluster.sql) if intake.cluster else own
    began = time.monotonic()
    replay = _Replay(run, Workspace(inputs, settings, intake), settings, own, emit)
    try:
        ends = [await replay.of(talk) for talk in talks]
    finally:
        replay.workspace.close()
    end = _together(talks, ends) if run.is_report else ends[0]
    warnings = (*(w for table in inputs.tables for w in table.warnings), *doubts, *end.warnings)
    emit(replace(end, warnings=warnings, seconds=round(time.monotonic() - began, 3)))
    return Answer(events)


@dataclass
class _Replay:
    run: SavedRun
    workspace: Workspace
    settings: Settings
    own: HostTools
    emit: Emit
    has_begun: bool = False

    async def of(self, questions: list[Question]) -> Finished:
        """In a kernel of their own."""
        run, workspace = self.run, self.workspace
        ledger, handover = Ledger(workspace.tables), Handover()
        tools = RecordedTools(calls_in(questions), self.own)
        kernel = await workspace.new_kernel(self.emit, tools)
        try:
            hold_back(kernel, questions)
            kernel.warm_up()
            loaded = await in_thread(workspace.record)
            is_same = same_data(run, loaded, self.settings.reading)
            moved = [_moved(question, run.loaded, loaded) for question in questions]
            questions, periods = [question for question, _ in moved], moved[-1][1]
            self._announce(questions[-1].started.question, kernel.launcher.name)
            await rerun(kernel, questions, ledger, handover, self.emit)
        finally:
            await kernel.close()

        question = questions[-1]
        end = _conclusion(questions, ledger, periods, is_same)
        warnings = [*reuse_warnings(questions), *end.warnings]
        is_remote = SQL in tools.reused and any(table.source for table in run.loaded.tables)
        if tools.reused:
            option = "--engine" if is_remote else "--tool"
            warnings.append(
                f"The replies of {listed([*tools.reused])} are those that the run recorded. "
                f"For today's, pass {option}."
            )
        if is_same and not (self.own.names or is_remote) and _was_grounded(question.finished):
            how = difference(question, ledger)
            end = replace(end, verified=not how)
            if how and end.status != "error":
                end = replace(end, status="ungrounded")
                warnings.append(not_repeatable(how))
        if end.verified is False or end.status == "error":
            warnings += _other_libraries(run.loaded, loaded)
        if fixed := [] if is_same else question.finished.fixed:
            warnings.append(
                f"The code spells out {listed([quoted(text) for text in fixed])}, chosen for the "
                "old data. Check that this still fits the question."
            )
        paths, undelivered = handover.deliver()
        return replace(end, warnings=(*warnings, *undelivered), files=tuple(map(str, paths)))

    def _announce(self, question: str, sandbox: str) -> None:
        if not self.has_begun:
            topic = ReportState(self.run.events).topic if self.run.is_report else question
            self.emit(Started(topic, None, None, sandbox, False))
        if self.run.is_report:
            self.emit(Notice(question))
        self.has_begun = True


def _talks(run: SavedRun) -> list[list[Question]]:
    """The questions that share a kernel. The user's own cells after the last question have no part
    in its answer."""
    asked = [at for at, question in enumerate(run.questions, 1) if not question.started.is_code]
    kept = run.questions[: max(asked, default=None)]
    talks = [[question] for question in kept] if run.is_report else [kept]
    for talk in talks:
        last = talk[-1]
        if last.finished.basis == "copied" and last.steps and not last.steps[-1].output:
            talk[-1] = replace(last, steps=last.steps[:-1])  # it would only say the old figure
    if not (talks := [talk for talk in talks if any(question.steps for question in talk)]):
        raise InputError(f"The run {run.path} has no cell to replay: none computed anything.")
    return talks


def _together(talks: list[list[Question]], ends: list[Finished]) -> Finished:
    """A report's findings, each under its question. Its prose was about the old figures."""
    named = [(talk[-1].title, end) for talk, end in zip(talks, ends, strict=True)]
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
    return end.status == "answered" or end.verified is False


def _moved(question: Question, before: Loaded, now: Loaded) -> tuple[Question, list[Period]]:
    """A relative date moves on with the data, where the code has it as codeact worded it."""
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
    questions: list[Question], ledger: Ledger, periods: list[Period], is_same: bool
) -> Finished:
    before, last = questions[-1].finished, ledger.entries[-1]
    if last.result.error:
        return Finished("error", f"Cell {last.number} fails:\n{last.result.error}")
    entry = answering(ledger)
    if _was_grounded(before) and before.basis == "computed" and entry:
        outcome = Review(ledger, periods, private=False).of_ending(
            _unreferenced(entry if is_same else _fresh(entry))
        )
        return conclude(outcome, ledger.current, periods)
    shown = _fresh_outputs(questions, ledger, is_same)
    if entry and entry.ending[0].derived and not before.basis:
        shown[entry] = f"{shown.get(entry, '').removesuffix(entry.answer)}\n{entry.answer}".strip()
    outputs = [output for cell, output in shown.items() if cell in ledger.current] or shown.values()
    trusted = before.status in ("answered", "unanswerable")
    why = _NO_VALUE.get(before.basis, "No cell answered") if trusted else _UNTRUSTED
    why = "The run holds only cells of your own" if questions[-1].started.is_code else why
    return Finished(
        before.status if trusted else "ungrounded",
        "\n\n".join(outputs) or "The cells printed nothing from the tables.",
        warnings=(f"{why}, so it has no value to replay. These are the cells' fresh outputs.",),
    )


def _fresh_outputs(questions: list[Question], ledger: Ledger, is_same: bool) -> dict[Entry, str]:
    """What the data gave. On new data, a line with a figure from an old output is left out."""
    shown, old = {}, ""
    steps = (step for question in questions for step in question.steps)
    for entry, step in zip(ledger.entries, steps, strict=False):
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


def _fresh(entry: Entry) -> Entry:
    """Without a note that the model typed about the old data."""
    noted, ending = entry.ending[1], entry.result.ending
    if not ending or (noted.derived and not find_figures(spelled(noted.typed - noted.used).text)):
        return entry
    silent = ending.model_copy(update={"note": ""})
    return replace(entry, result=entry.result.model_copy(update={"ending": silent}))


def _unreferenced(entry: Entry) -> Entry:
    """Without the note's references: a replay has only the cells that were kept, numbered anew."""
    if not (ending := entry.result.ending):
        return entry
    plain = ending.model_copy(
        update={"note": re.sub(f" ?{REFERENCE.pattern}", "", ending.note, flags=re.I)}
    )
    return replace(entry, result=entry.result.model_copy(update={"ending": plain}))


def _other_libraries(before: Loaded, now: Loaded) -> list[str]:
    changed = [
        f"{name} {version} (now {now.libraries[name]})"
        for name, version in before.libraries.items()
        if now.libraries.get(name, version) != version
    ]
    return [f"The run was made with {listed(changed)}."] if changed else []
