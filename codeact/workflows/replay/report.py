"""Replays a report: its findings run again, and it is written anew from what they now show."""

import time
from dataclasses import replace
from datetime import date

from codeact.agent.replay.replay import Replayer
from codeact.core import events
from codeact.core.events import Emit, Finished, Found, Notice, Status, to_each
from codeact.core.text import quoted
from codeact.core.values.wire import Mapping
from codeact.records import Question, ReportState, Transcript
from codeact.review.grounding import Text, find_figures
from codeact.workflows.replay.conversation import answer_to, data_doubts
from codeact.workflows.replay.result import ReplayedAnswer, ReplayResult
from codeact.workflows.report.plain import plain_report

_WRITING = (
    events.Outlined | events.Assigned | events.Searched | events.Written | events.Reviewed
) | events.Decided
"""The events that hold a report's prose, and how that came about."""


async def replay_report(replayer: Replayer, listener: Emit) -> ReplayResult:
    """On new data the model's prose is left out whole, since no check can renew a conclusion."""
    began, original = time.monotonic(), replayer.original
    old, state = ReportState(original.events), ReportState()
    emit = to_each([state, listener])
    terms = replace(old.terms, day=date.today(), doubts=data_doubts(replayer))
    answers: list[ReplayedAnswer] = []
    ends: dict[str, Finished] = {}

    def announce(question: Question) -> None:
        if not answers:
            emit(replayer.loaded)
            emit(replace(replayer.started(question, 1), question=old.topic))
            emit(replace(terms, is_plain=True))
        listener(Notice(question.title))

    for question in (question for question in original.questions if question.steps):
        transcript = Transcript()
        async for end in replayer.answers([question], to_each([transcript.add, emit]), announce):
            transcript.add(replayer.started(question, 1))
            transcript.add(replace(end, warnings=(*terms.doubts, *end.warnings)))
            emit(_found(old.asked[question.title], transcript, end, replayer.is_original_data))
            ends[question.title] = end
        answers.append(answer_to(question, transcript, replayer))
    end = _whole_end(ends)
    if replayer.is_original_data and end.verified and old.draft:
        for event in (terms, *(e for e in original.events if isinstance(e, _WRITING))):
            emit(event)
    else:
        emit(plain_report(state, old.topic))
    seconds = round(time.monotonic() - began, 3)
    emit(replace(end, warnings=(*terms.doubts, *end.warnings), seconds=seconds))
    return ReplayResult(answers, state.transcripts[-1])


def _found(old: Found, transcript: Transcript, end: Finished, is_same: bool) -> Found:
    cells = transcript.cells
    evidence = {cell.number: cell.output for cell in cells}
    if cells:
        evidence[cells[-1].number] += f"\n{end.text}"
    if is_same and end.verified:
        return old
    title = old.title if is_same or old.breakdown else _without_old_figures(old.title, transcript)
    return replace(old, title=title, end=end, cells=tuple(evidence), evidence=evidence)


def _without_old_figures(title: str, transcript: Transcript) -> str:
    """Return a model's question without the amounts in it that the cells no longer show."""
    known = Text(f"{transcript.code}\n{transcript.end.text}")
    for figure in reversed(find_figures(title)):
        if figure.is_amount and not known.holds(figure, exactly=True):
            title = f"{title[: figure.start]}…{title[figure.end :]}"
    return title


def _whole_end(ends: dict[str, Finished]) -> Finished:
    """Return all the findings as one answer, each under its question."""
    statuses = {end.status for end in ends.values()}
    worst: list[Status] = ["error", "ungrounded", "answered", "unanswerable"]
    verdicts = [end.verified for end in ends.values()]
    return Finished(
        next(status for status in worst if status in statuses),
        "\n\n".join(f"{question}\n{end.text}" for question, end in ends.items()),
        Mapping(kind="mapping", items=[(question, end.value) for question, end in ends.items()]),
        tuple(f"{quoted(asked)}: {text}" for asked, end in ends.items() for text in end.warnings),
        tuple(file for end in ends.values() for file in end.files),
        verified=None if verdicts[0] is None else all(verdicts),
    )
