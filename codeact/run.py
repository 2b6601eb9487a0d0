"""One question's state: its limits, its messages and its kernel. Strategies drive it."""

import re
from dataclasses import dataclass, field

from codeact import prompts
from codeact.actions import Action, Code, Unusable
from codeact.events import Cell, Drafted, Emit, Message, Notice, Planned, Prompted, Replied, Status
from codeact.formats import Format
from codeact.kernel.handover import Handover
from codeact.kernel.kernel import Kernel
from codeact.kernel.link import Result
from codeact.models.model import ContextFull, Model
from codeact.models.reply import Reply, estimate_tokens, read_reply
from codeact.settings import Settings
from codeact.values import Value, to_text

MAX_RECALLED_CHARS = 600
_ELIDED = re.compile(r"^\.{2,3} |  \.\.\.  |, \.\.\., |^ +\.\.\.\s*$|bytes of output cut", re.M)


@dataclass(frozen=True)
class Outcome:
    status: Status
    text: str
    value: Value = None


class LimitReached(Exception):
    """Ends a strategy from wherever it is."""


@dataclass
class Run:
    settings: Settings
    model: Model
    plan_format: Format
    kernel: Kernel
    emit: Emit
    system: str
    earlier: list[list[Message]]
    """The messages of earlier questions. The oldest are dropped when the context is full."""
    messages: list[Message] = field(default_factory=list)
    results: list[tuple[str, Result]] = field(default_factory=list)
    handover: Handover = field(default_factory=Handover)
    calls: int = 0
    tokens: int = 0

    def say(self, text: str) -> None:
        """Tell the model something, with its next call."""
        self.messages.append(Message("user", text))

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
        gave_up = bool(self.results) and self.results[-1][1].timed_out
        if gave_up:
            raise LimitReached(f"{action.text}\nA cell reached its time limit (--timeout).")
        return Outcome("answered", action.text)

    async def plan(self) -> Action:
        if self.calls >= self.settings.max_steps:
            raise LimitReached(f"No answer within the limit of {self.calls} steps (--max-steps).")
        reply = await self._call()
        self.calls += 1
        self.tokens += reply.tokens
        self.emit(Replied(reply.text, reply.usage))
        action = self.plan_format.parse(reply.text, reply.truncated)
        if not isinstance(action, Unusable):
            said = self.plan_format.write(action) if isinstance(action, Code) else action.text
            self.messages.append(Message("assistant", said))
        return action

    async def act(self, action: Code) -> Outcome | None:
        self.emit(Planned(action.code, action.preface))
        result = await self.kernel.run(action.code)
        self.handover.collect(result)
        self.results.append((action.code, result.model_copy(update={"files": {}})))
        self.emit(Cell(action.code, result.output, result.error))
        ending = None if result.error else result.ending
        if ending is None:
            self._observe(result, result.output)
            return None
        shown = to_text(ending.value) if ending.status == "answered" else ""
        text = "\n".join(filter(None, (shown, ending.note)))
        self._observe(result, text[:MAX_RECALLED_CHARS], ended=True)
        return Outcome(ending.status, text or "(no text)", ending.value)

    def _observe(self, result: Result, output: str, ended: bool = False) -> None:
        error = result.error
        if self.settings.private:
            # Outputs and messages cannot be scrubbed reliably, so none of them is sent.
            output = "" if ended or error else f"(withheld; the last expression: {result.outline})"
            if result.error_kind:
                error = f"{result.error_kind} on line {result.error_line}"
        elided = not ended and bool(_ELIDED.search(output))
        # Text from a cell must not be able to close the tags that mark it as data.
        output, error = (re.sub(r"</(output|error)", r"<\\/\1", t or "") for t in (output, error))
        self.say(
            prompts.render(
                "observation",
                output=output,
                error=error,
                elided=elided,
                undone=result.undone,
                ended=ended,
                private=self.settings.private,
            )
        )

    async def _call(self) -> Reply:
        def is_whole(text: str) -> bool:
            draft, whole = self.plan_format.draft(text)
            self.emit(Drafted(draft.preface, draft.code))
            return whole

        while True:
            messages = self._history()
            budget = self.settings.max_tokens - self.tokens - estimate_tokens(messages)
            if budget <= 0:
                limit = f"{self.settings.max_tokens:,} tokens"
                raise LimitReached(f"No answer within the limit of {limit} (--max-tokens).")
            self.emit(Prompted(messages))
            try:
                return await read_reply(self.model, messages, is_whole, budget, self.emit)
            except ContextFull:
                if not self.earlier:
                    raise LimitReached(
                        "The tables' profile and the work no longer fit the model's context. "
                        "Use fewer columns, or a model with a larger context."
                    ) from None
                del self.earlier[: (len(self.earlier) + 1) // 2]
                self.emit(Notice("The model's context is full, so it forgets earlier questions."))

    def _history(self) -> tuple[Message, ...]:
        """One system message, then strictly alternating roles, as some chat templates demand."""
        history = [Message("system", self.system)]
        for message in (m for question in (*self.earlier, self.messages) for m in question):
            if message.role == history[-1].role:
                message = Message(message.role, f"{history.pop().content}\n\n{message.content}")
            history.append(message)
        return tuple(history)
