"""Replays a question, or all of a conversation's questions in one kernel."""

from dataclasses import replace
from pathlib import PurePath

from codeact.agent.replay.replay import Replayer
from codeact.core.events import Emit, Event, ReadingDoubt
from codeact.core.text import listed, words
from codeact.records import Question, SavedRun, Transcript
from codeact.workflows.replay.result import ReplayedAnswer, ReplayResult, is_trusted


def questions_to_replay(run: SavedRun) -> list[Question]:
    """The user's own cells after the last question are left out: no answer rests on them."""
    asked = [at for at, question in enumerate(run.questions, 1) if not question.started.is_code]
    return run.questions[: max(asked, default=None)]


def data_doubts(replayer: Replayer) -> tuple[str, ...]:
    """Return the warnings about which file took which place, which go with every answer."""
    return tuple(map(ReadingDoubt, replayer.workspace.warnings))


def _other_files(question: Question, replayer: Replayer) -> list[str]:
    """Return a note if a question names the old data, such as "the 2024 file", and not the new."""
    old, new = (
        [file.own_name for file in loaded.files]
        for loaded in (replayer.original.loaded, replayer.loaded)
    )
    gone = {word for name in old for word in words(PurePath(name).stem)} - {*words(" ".join(new))}
    if not new or gone.isdisjoint(word for word in words(question.words) if len(word) > 2):
        return []
    return [f"The question was asked about {listed(old, 3)}. This answer is from {listed(new, 3)}."]


async def replay_conversation(replayer: Replayer, listener: Emit) -> ReplayResult:
    questions = questions_to_replay(replayer.original)
    transcripts: list[Transcript] = []

    def emit(event: Event) -> None:
        if transcripts:
            transcripts[-1].add(event)
        listener(event)

    def announce(question: Question) -> None:
        # A table that was added on the way must be missing from the record until then.
        if not transcripts or question.tables != questions[len(transcripts) - 1].tables:
            later = set(questions[-1].tables) - set(question.tables)
            tables = tuple(table for table in replayer.loaded.tables if table.name not in later)
            listener(replace(replayer.loaded, tables=tables))
        transcripts.append(Transcript())
        emit(replayer.started(question, len(transcripts)))

    async for end in replayer.answers(questions, emit, announce):
        started, launcher = transcripts[-1].started, replayer.workspace.launcher
        if started and launcher and launcher.name != started.sandbox:
            end = replace(end, sandbox=launcher.name)
        notes = (*_other_files(questions[len(transcripts) - 1], replayer), *end.notes)
        emit(replace(end, warnings=(*data_doubts(replayer), *end.warnings), notes=notes))
    answers = [
        answer_to(question, transcript, replayer)
        for question, transcript in zip(questions, transcripts, strict=True)
        if not question.started.is_code or question is questions[-1]
    ]
    return ReplayResult(answers, transcripts[-1])


def answer_to(question: Question, transcript: Transcript, replayer: Replayer) -> ReplayedAnswer:
    saved = replayer.saved(question)
    before = saved.finished if saved and is_trusted(saved.finished) else None
    return ReplayedAnswer(question.title, transcript, before, is_trusted(question.finished))
