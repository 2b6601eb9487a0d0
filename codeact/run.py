"""One question's state: its limits, its messages and its kernel. Strategies drive it."""

import asyncio
import base64
import functools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from codeact.actions import Action, Plan, Steps, Unusable
from codeact.events import (
    Cell,
    Doubted,
    Drew,
    Emit,
    Notice,
    Planned,
    Prompted,
    Proposed,
    Refused,
    Replied,
)
from codeact.formats import Format
from codeact.grounding import Entry
from codeact.history import History
from codeact.kernel.handover import Handover
from codeact.kernel.kernel import Kernel
from codeact.models.model import ContextFull, Model
from codeact.models.reply import Reply, estimate_tokens, read_reply
from codeact.observations import Observations, Told
from codeact.review import Outcome, Review
from codeact.settings import Settings
from codeact.threads import in_thread
from codeact.tools import BadStep, Toolbox, cells_for

Confirm = Callable[[str], str | None]
"""Given a cell's code, it returns that code to run it, other code to propose, or None to stop."""

MAX_PICTURE_BYTES = 2 * 2**20
MAX_DRAWN_BYTES = 8 * 2**20
"""Of pictures in the record of one question. All are handed over as files."""
MAX_RECALLED_CHARS = 600


class LimitReached(Exception):
    """Ends a strategy from wherever it is."""


class Stopped(LimitReached):
    """The user would not have a cell run."""


@dataclass
class Run:
    settings: Settings
    model: Model
    plan_format: Format
    toolbox: Toolbox
    kernel: Kernel
    emit: Emit
    history: History
    review: Review
    confirm: Confirm | None = None
    held: Outcome | None = None
    """The last answer that was sent back. It stands if no other comes."""
    handover: Handover = field(default_factory=Handover)
    calls: int = 0
    tokens: int = 0
    shortfall: str | None = None
    """A warning that the endpoint has not read all of a prompt."""
    _drawn: int = 0
    _unusable: str = ""
    """What was wrong with the last reply."""

    def say(self, text: str, output: str = "") -> None:
        """Tell the model something, with its next call. `output` is the part that may give way."""
        self.history.add("user", text, output)

    async def step(self) -> Outcome | None:
        """One model call and what it asks for. None while the question is still open."""
        action = await self.plan()
        if isinstance(action, Plan):
            return await self.act(action)
        if isinstance(action, Unusable):
            one = "one block of code" if self.settings.writes_code else "one plan"
            self._refuse(action, f"Reply briefly, with {one}.")
            return None
        if self.settings.private:
            said = "You have seen no values, so call final_answer or cannot_answer"
            self.say(f"{said} in a {'block' if self.settings.writes_code else 'plan'}.")
            return None
        cells = self.review.ledger.current
        if cells and cells[-1].result.stopped:
            raise LimitReached(f"{action.text}\nA cell reached its time limit (--timeout).")
        return self._accepted(self.review.of_prose(action.text))

    async def plan(self) -> Action:
        if self.calls >= self.settings.max_steps:
            limit = f"No answer within the limit of {self.calls} steps (--max-steps)."
            raise LimitReached(f"{limit} {self._unusable}".strip())
        began = time.monotonic()
        reply = await self._call()
        self.calls += 1
        self.tokens += reply.tokens
        said = reply.text[: self.plan_format.draft(reply.text).end]
        self.emit(Replied(said, reply.usage, reply.finish, round(time.monotonic() - began, 3)))
        action = self.plan_format.parse(reply.text, reply.truncated)
        if isinstance(action, Unusable) and reply.finish == "content_filter":
            action = Unusable("The endpoint's content filter cut the reply, so nothing ran.")
        self._unusable = ""
        if isinstance(action, Plan):
            written = f"{action.preface}\n{action.text}".lstrip()
            self.history.add("assistant", written, action.preface)
        elif action.text:
            self.history.add("assistant", action.text, action.text * isinstance(action, Unusable))
        elif reply.was_squeezed:
            self._tell_left_out(self.history.drop_old())
        return action

    async def act(self, plan: Plan) -> Outcome | None:
        """A plan's cells run one by one, up to the first that fails or answers."""
        try:
            cells = self._cells(plan)
        except BadStep as error:
            self._refuse(Unusable(f"{error} Nothing ran.", "tool"), "Reply with a corrected plan.")
            return None
        entries: list[Entry] = []
        for code in cells:
            preface = "" if entries else plan.preface
            code = await self._confirmed(code, preface)
            entries.append(await self._run_cell(code, preface, len(entries)))
            if (result := entries[-1].result).error or result.ending:
                break
        if result.error or result.ending is None:
            remarks = [doubt for entry in entries for doubt in self.review.remarks(entry)]
            if remarks:
                self.emit(Doubted(tuple(doubt.text for doubt in remarks), sent_back=False))
            if plan.has_more:
                noun = "block" if self.settings.writes_code else "plan"
                self.emit(Notice(f"The reply held a further {noun}, which did not run."))
                self.say(f"Only the first {noun} of your reply ran. Send one {noun} at a time.")
            self._tell(self._observations.of_cells(entries, self.review.for_the_model(remarks)))
            return None
        outcome = self.review.of_ending(entries[-1])
        # Figures that the model typed are not read back to it as if a cell had given them.
        shown = "" if outcome.status == "ungrounded" else outcome.text[:MAX_RECALLED_CHARS]
        if accepted := self._accepted(outcome, entries, shown):
            self._tell(self._observations.of_answer(shown))
        return accepted

    @property
    def _observations(self) -> Observations:
        return Observations(self.settings.writes_code, self.settings.private)

    def _tell(self, told: Told) -> None:
        self.say(told.text, told.output)

    def _refuse(self, reply: Unusable, advice: str) -> None:
        self._unusable = reply.problem
        self.emit(Refused(reply.problem, reply.cause))
        gap = " " if reply.problem.endswith(".") else "\n"  # else it ends in a quotation
        self.say(f"{reply.problem}{gap}{advice}")

    def _cells(self, plan: Plan) -> list[str]:
        if not isinstance(plan, Steps):
            return [plan.code]
        ledger = self.review.ledger
        now = len(ledger.questions)
        earlier = ((e.code, bool(e.result.error), e.question == now) for e in ledger.entries)
        return cells_for(plan.steps, self.toolbox, earlier)

    async def _confirmed(self, written: str, preface: str) -> str:
        number, code = len(self.review.ledger.current) + 1, written
        while self.confirm:
            self.emit(Proposed(code, preface if code == written else "", number))
            wanted = await in_thread(functools.partial(self.confirm, code))
            if not wanted:
                raise Stopped(f"Stopped before cell {number} ran (--confirm).")
            if wanted is True or wanted == code:  # type: ignore[comparison-overlap]
                break
            code = wanted
        if code != written and not self.settings.private:  # an edit may hold cell values
            self._tell(self._observations.of_edit(code))
        return code

    async def _run_cell(self, code: str, preface: str, unseen: int) -> Entry:
        ledger = self.review.ledger
        self.emit(Planned(code, preface, len(ledger.current) + 1))
        try:
            result = await self.kernel.run(code)
        except asyncio.CancelledError:
            if cut := self.kernel.interrupted:  # what it had assigned by then stays
                ledger.record(code, cut)
                self.emit(Cell(code, cut.output, cut.error))
            raise
        self.handover.collect(result)
        entry = ledger.record(code, result, unseen)
        self.emit(Cell(code, result.output, result.error))
        for called in result.called:
            self.emit(called)
        for name, content in result.files.items():
            room = min(MAX_PICTURE_BYTES, MAX_DRAWN_BYTES - self._drawn)
            if content.startswith(b"\x89PNG") and len(content) <= room:
                self._drawn += len(content)
                self.emit(Drew(name, base64.b64encode(content).decode()))
        for reused in ledger.reused(entry):
            self.emit(reused)
        return entry

    def _accepted(
        self, outcome: Outcome, entries: Sequence[Entry] = (), shown: str = ""
    ) -> Outcome | None:
        """None if the answer goes back to the model."""
        objections = self.review.objections(outcome)
        if not objections or self.calls >= self.settings.max_steps:
            return outcome
        self.held = outcome
        self.emit(Doubted(tuple(doubt.text for doubt in objections), sent_back=True))
        checks, ungrounded = self.review.for_the_model(objections), outcome.status == "ungrounded"
        self._tell(self._observations.of_objection(entries, shown, checks, ungrounded))
        return None

    async def _call(self) -> Reply:
        left_out = self.history.fit()
        while True:
            self._tell_left_out(left_out)
            messages = self.history.messages()
            budget = self.settings.max_tokens - self.tokens - estimate_tokens(messages)
            if budget <= 0:
                limit = f"No answer within the limit of {self.settings.max_tokens:,} tokens"
                raise LimitReached(f"{limit} (--max-tokens). {self._unusable}".strip())
            self.emit(Prompted(messages))
            try:
                draft = self.plan_format.draft
                reply = await read_reply(self.model, messages, draft, budget, self.emit)
            except ContextFull as full:
                if not (left_out := self.history.make_room()):
                    raise LimitReached(
                        "The question, the profile and the last step fill the model's context "
                        f"({full}). Use fewer columns, or a model with a larger context."
                    ) from None
            else:
                self._check_count(reply.usage.prompt_tokens)
                return reply

    def _tell_left_out(self, what: str | None) -> None:
        if what:
            self.emit(Notice(f"The model's context is full, so it goes on without {what}."))

    def _check_count(self, counted: int | None) -> None:
        if self.model.host and (expected := self.history.expected_tokens(counted)):
            self.shortfall = (
                f"{self.model.host} counted {counted:,} tokens in a prompt of about {expected:,}, "
                "so it may have dropped the question or the profile. Raise the server's context "
                "length (for Ollama, OLLAMA_CONTEXT_LENGTH)."
            )
