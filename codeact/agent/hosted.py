"""A question that is answered by a model outside codeact, which sends one cell at a time.

That model has its own loop, so there is no strategy. All else is as for any question: the kernel,
the review, the files and the record.
"""

import asyncio
import time
from dataclasses import dataclass, replace
from pathlib import Path

from codeact.agent.answer import begin_turn, end_turn, finish_answer
from codeact.agent.conversation import Conversation
from codeact.agent.formats.actions import Code
from codeact.agent.prompting.history import room_for_earlier
from codeact.agent.rows import trace_answer
from codeact.agent.run import Branch, CellRunner
from codeact.agent.run.state import MAX_RECALLED_CHARS
from codeact.core.events import Doubted, Drew, Emit, Event, Finished, Started, to_each
from codeact.core.paths import stamp
from codeact.core.threads import in_thread
from codeact.records import Transcript
from codeact.review.checks import Doubt
from codeact.review.conclusion import conclude
from codeact.review.grounding import Entry, Text
from codeact.review.reviewer import Outcome, Reviewer

UNNAMED = "(The assistant did not pass the question on.)"
_UNCHECKED = "The assistant had no answer checked."


@dataclass(frozen=True)
class CellResult:
    """A cell that has run, with what the checks make of it."""

    entry: Entry
    doubts: list[Doubt]
    pictures: list[Drew]
    files: tuple[str, ...]
    restart: str
    """What became of the variables, if the cell before this one was cancelled."""


class HostedQuestion:
    """One question, open from `begin` to `end`. The caller holds the conversation for each step."""

    def __init__(self, conversation: Conversation, model: str, listener: Emit) -> None:
        self._conversation, self._state = conversation, conversation.state
        self._model, self._listener = model, listener
        self.words = ""
        """The user's question, if the model has passed it on."""
        self._work = Transcript()
        """The events so far. The record gets them at the end, when the question has its words."""
        self._began = time.monotonic()
        self._warnings: list[str] = []
        self._told: list[str] = []
        self._ending: tuple[Entry, Outcome] | None = None
        self._draft: Outcome | None = None
        self._delivered: dict[str, str | None] = {}

    @property
    def has_answer(self) -> bool:
        return bool(self._ending or self._draft)

    @property
    def has_ending(self) -> bool:
        """Whether a cell has called `final_answer` or `cannot_answer`."""
        return bool(self._ending)

    @property
    def has_begun(self) -> bool:
        return bool(self._work.started)

    async def begin(self) -> None:
        branch = await self._state.start_kernel(self._emit)
        await begin_turn("", None, self._state, branch, self._emit)

    def name(self, words: str) -> None:
        self.words = words
        self._branch.ledger.add_to_question(words)

    def recall(self, figures: str) -> None:
        """Let answers quote these figures from before a replay, which no cell can show again."""
        self._branch.ledger.replayed = Text(figures)

    async def run(self, code: str) -> CellResult:
        """Run a cell, and deliver its files at once. An answer in it does not end the question."""
        restart = await self._branch.kernel.recover() or ""
        runner = CellRunner(self._state.briefing.tools_for, self._emit, self._warnings.append)
        entry = await runner.run(self._branch, 0, code)
        reviewer = self._reviewer()
        if entry.result.ending and not entry.result.error:
            outcome = reviewer.of_ending(entry)
            self._ending, self._draft = (entry, outcome), None
            doubts = reviewer.objections(outcome)
        else:
            doubts = reviewer.remarks(entry)
        self._tell(doubts, is_sent_back=False)
        files = await in_thread(self._deliver) if entry.wrote_files else ()
        return CellResult(entry, doubts, self._work.cells[-1].pictures, files, restart)

    def review(self, draft: str) -> Finished:
        """Hold a draft against the cells. The question ends with it, unless another follows."""
        reviewer = self._reviewer()
        if not self._state.briefing.view.shows_values:
            # The verdict on a guess would tell the model a value, so its words are not read.
            return conclude(self._standing(), self._branch.ledger.current)
        if self._ending and self._ending[1].status == "unanswerable":
            outcome = reviewer.of_ending(_with_reason(self._ending[0], draft))
        else:
            outcome = self._with_value(reviewer.with_references_checked(reviewer.of_prose(draft)))
        self._draft = outcome
        if outcome.status == "ungrounded":
            self._tell(reviewer.objections(outcome), is_sent_back=True)
        return conclude(outcome, self._branch.ledger.current)

    async def end(self, has_time: bool = True) -> Transcript:
        """Record the question with its last answer. Without time, nothing is traced or rerun."""
        state, branch, record = self._state, self._branch, self._conversation.record
        transcript = Transcript()
        emit = to_each([transcript.add, self._conversation.emit])
        for event in self._work.events:
            emit(self._attributed(event) if isinstance(event, Started) else event)
        end = Finished("error", "Interrupted.")
        try:
            self._withdraw_files()
            journal = record.journal if record and has_time else None
            concluded = conclude(self._standing(), branch.ledger.current)
            end = await finish_answer(concluded, self._warnings, state, branch, emit, journal)
            self._remember(end)
            if has_time:
                await trace_answer(branch, end, emit)
        except asyncio.CancelledError:
            if end.status == "error":  # The cells' files must not go with a check that is stopped.
                end = replace(end, files=self._deliver())
            raise
        finally:
            state.branch = Branch(branch.kernel, branch.ledger)
            end_turn(end, state, transcript, emit, self._began)
        return transcript

    @property
    def _branch(self) -> Branch:
        assert self._state.branch
        return self._state.branch

    def _emit(self, event: Event) -> None:
        if self.has_begun or isinstance(event, Started):
            self._work.add(event)
            self._listener(event)
        else:
            self._conversation.emit(event)

    def _attributed(self, started: Started) -> Started:
        question = self.words or UNNAMED
        return replace(started, question=question, model=self._model, host="MCP", is_code=False)

    def _reviewer(self) -> Reviewer:
        """Return a new reviewer, since the question's words and tables may have changed."""
        briefing = self._state.briefing
        reviewer = briefing.view.reviewer(self._branch.ledger, briefing.periods(self.words))
        reviewer.count_as_told(self._told)
        return reviewer

    def _tell(self, doubts: list[Doubt], is_sent_back: bool) -> None:
        if texts := tuple(doubt.text for doubt in doubts):
            self._told += texts
            self._emit(Doubted(texts, is_sent_back))

    def _standing(self) -> Outcome:
        return self._draft or (self._ending[1] if self._ending else Outcome("limit", _UNCHECKED))

    def _with_value(self, outcome: Outcome) -> Outcome:
        """Give a draft the value of the `final_answer` that it quotes, which a replay computes."""
        if not (self._ending and outcome.verdict and outcome.status == "answered"):
            return outcome
        entry, computed = self._ending
        if not (computed.status == "answered" and computed.verdict):
            return outcome
        cited = {one.cell for one in outcome.verdict.citations if one.question == entry.question}
        answering = {cell.number for cell in self._branch.ledger.current if cell.result.ending}
        if cited and cited & answering != {entry.number}:
            return outcome
        unexplained = (d for d in computed.doubts if not d.is_explained_by(outcome.text, True))
        return replace(
            outcome,
            value=computed.value,
            doubts=tuple(dict.fromkeys([*outcome.doubts, *unexplained])),
            verdict=replace(
                outcome.verdict, basis=computed.verdict.basis, fixed=computed.verdict.fixed
            ),
        )

    def _deliver(self) -> tuple[str, ...]:
        """Write the question's files as they now are, in the place of their earlier versions."""
        if (folder := self._state.setup.out_dir) is None:
            return ()
        self._withdraw_files()
        files = self._branch.handover.deliver(Finished("answered", ""), folder).files
        self._delivered = {name: stamp(Path(name)) for name in files}
        return files

    def _withdraw_files(self) -> None:
        """Remove the files that this question has written, unless somebody has changed them."""
        while self._delivered:
            name, as_written = self._delivered.popitem()
            if as_written and stamp(Path(name)) == as_written:
                Path(name).unlink()

    def _remember(self, end: Finished) -> None:
        """Add the question to the history, so that codeact's own model can follow it up."""
        history, briefing = self._state.history, self._state.briefing
        room = room_for_earlier(self._state.settings.max_tokens)
        history.begin(self.words or UNNAMED, self.words, room)
        if code := self._work.code:
            history.add("assistant", Code(code).text, code)
            shown = end.text[:MAX_RECALLED_CHARS] if end.status == "answered" else ""
            history.add("user", briefing.observations.of_answer(shown, is_final=True).text)


def _with_reason(entry: Entry, reason: str) -> Entry:
    assert entry.result.ending
    ending = entry.result.ending.model_copy(update={"note": reason})
    return replace(entry, result=entry.result.model_copy(update={"ending": ending}))
