"""One question's state: its limits, its messages and its kernel. Strategies drive it."""

import asyncio
import base64
import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from codeact import prompts
from codeact.actions import Action, Code, Prose, Unusable
from codeact.checks import Doubt
from codeact.events import (
    Cell,
    Doubted,
    Drew,
    Emit,
    Notice,
    Planned,
    Prompted,
    Proposed,
    Replied,
)
from codeact.formats import Format
from codeact.grounding import Entry
from codeact.history import History
from codeact.kernel.handover import Handover
from codeact.kernel.kernel import Kernel
from codeact.kernel.link import Result
from codeact.models.model import ContextFull, Model
from codeact.models.reply import Reply, estimate_tokens, read_reply
from codeact.review import Outcome, Review
from codeact.settings import Settings
from codeact.threads import in_thread

Confirm = Callable[[str], str | None]
"""Given a cell's code, it returns that code to run it, other code to propose, or None to stop."""

MAX_PICTURE_BYTES = 2 * 2**20
MAX_DRAWN_BYTES = 8 * 2**20
"""Of pictures in the record of one question. All are handed over as files."""
MAX_RECALLED_CHARS = 600
_ELIDED = re.compile(r"^\.{2,3} |  \.\.\.  |, \.\.\., |^ +\.\.\.\s*$|bytes of output cut", re.M)


class LimitReached(Exception):
    """Ends a strategy from wherever it is."""


class Stopped(LimitReached):
    """The user would not have a cell run."""


@dataclass
class Run:
    settings: Settings
    model: Model
    plan_format: Format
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
        if isinstance(action, Code):
            return await self.act(action)
        if isinstance(action, Unusable):
            self.emit(Notice(action.problem))
            self.say(f"{action.problem} Reply briefly, with one block of code.")
            return None
        if self.settings.private:
            self.say("You have seen no values, so call final_answer or cannot_answer in a block.")
            return None
        cells = self.review.ledger.current
        if cells and cells[-1].result.stopped:
            raise LimitReached(f"{action.text}\nA cell reached its time limit (--timeout).")
        return self._accepted(self.review.of_prose(action.text))

    async def plan(self) -> Action:
        if self.calls >= self.settings.max_steps:
            limit = f"No answer within the limit of {self.calls} steps (--max-steps)."
            raise LimitReached(f"{limit} {self._unusable}".strip())
        reply = await self._call()
        self.calls += 1
        self.tokens += reply.tokens
        self.emit(Replied(reply.text[: self.plan_format.draft(reply.text).end], reply.usage))
        action = self.plan_format.parse(reply.text, reply.truncated)
        if isinstance(action, Unusable) and reply.finish == "content_filter":
            action = Unusable("The endpoint's content filter cut the reply, so nothing ran.")
        self._unusable = action.problem if isinstance(action, Unusable) else ""
        if isinstance(action, Code):
            self.history.add("assistant", self.plan_format.write(action), action.preface)
        elif isinstance(action, Prose):
            self.history.add("assistant", action.text)
        elif reply.was_squeezed:
            self._tell_left_out(self.history.drop_old())
        return action

    async def act(self, action: Code) -> Outcome | None:
        entry = await self._run_cell(await self._confirmed(action))
        result = entry.result
        if result.error or result.ending is None:
            remarks = self.review.remarks(entry)
            if remarks:
                self.emit(Doubted(tuple(doubt.text for doubt in remarks), sent_back=False))
            if action.has_more:
                self.emit(Notice("The reply held a further block, which did not run."))
                self.say("Only the first block of your reply ran. Send one block at a time.")
            self._observe(result, result.output, remarks)
            return None
        outcome = self.review.of_ending(entry)
        # Figures that the model typed are not read back to it as if a cell had given them.
        shown = "" if outcome.status == "ungrounded" else outcome.text[:MAX_RECALLED_CHARS]
        printed = "\n".join(filter(None, (result.output, shown)))
        if accepted := self._accepted(outcome, "" if self.settings.private else printed):
            self._observe(result, shown, [], ended=True)
        return accepted

    async def _confirmed(self, action: Code) -> Code:
        number, code = len(self.review.ledger.current) + 1, action.code
        while self.confirm:
            self.emit(Proposed(code, action.preface if code == action.code else "", number))
            wanted = await in_thread(functools.partial(self.confirm, code))
            if not wanted:
                raise Stopped(f"Stopped before cell {number} ran (--confirm).")
            if wanted is True or wanted == code:  # type: ignore[comparison-overlap]
                break
            code = wanted
        if code != action.code and not self.settings.private:  # an edit may hold cell values
            self.say(prompts.render("edited", plan=self.plan_format.write(Code(code))))
        return replace(action, code=code)

    async def _run_cell(self, action: Code) -> Entry:
        ledger = self.review.ledger
        self.emit(Planned(action.code, action.preface, len(ledger.current) + 1))
        try:
            result = await self.kernel.run(action.code)
        except asyncio.CancelledError:
            if cut := self.kernel.interrupted:  # what it had assigned by then stays
                ledger.record(action.code, cut)
                self.emit(Cell(action.code, cut.output, cut.error))
            raise
        self.handover.collect(result)
        entry = ledger.record(action.code, result)
        self.emit(Cell(action.code, result.output, result.error))
        for name, content in result.files.items():
            room = min(MAX_PICTURE_BYTES, MAX_DRAWN_BYTES - self._drawn)
            if content.startswith(b"\x89PNG") and len(content) <= room:
                self._drawn += len(content)
                self.emit(Drew(name, base64.b64encode(content).decode()))
        for reused in ledger.reused(entry):
            self.emit(reused)
        return entry

    def _accepted(self, outcome: Outcome, output: str = "") -> Outcome | None:
        """None if the answer goes back to the model."""
        objections = self.review.objections(outcome)
        if not objections or self.calls >= self.settings.max_steps:
            return outcome
        self.held = outcome
        self.emit(Doubted(tuple(doubt.text for doubt in objections), sent_back=True))
        self.say(
            prompts.render(
                "objection",
                output=_as_data(output),
                checks=map(_as_data, self.review.for_the_model(objections)),
                ungrounded=outcome.status == "ungrounded",
            ),
            _as_data(output),
        )
        return None

    def _observe(
        self, result: Result, output: str, remarks: Sequence[Doubt], ended: bool = False
    ) -> None:
        error = result.error
        if self.settings.private:
            # Outputs and messages cannot be scrubbed reliably, so none of them is sent.
            output = "" if ended or error else f"(withheld; the last expression: {result.outline})"
            if result.error_kind:
                error = f"{result.error_kind} on line {result.error_line}"
                error += f"\n{result.restart}" if result.restart else ""
        self.say(
            prompts.render(
                "observation",
                output=_as_data(output),
                error=_as_data(error or ""),
                checks=[*map(_as_data, self.review.for_the_model(remarks))],
                elided=not ended and bool(_ELIDED.search(output)),
                undone=result.undone,
                ended=ended,
                private=self.settings.private,
            ),
            "" if ended else _as_data(output),  # an answer is short, and a follow-up needs it
        )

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


def _as_data(text: str) -> str:
    """Text from a cell must not be able to close the tags that mark it as data."""
    return re.sub(r"(?i)<(\s*)/(\s*(?:output|error|checks))", r"<\1\\/\2", text)
