"""One call of a model: within the budget, and within the model's context."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from codeact.agent.prompting.history import History, may_exceed_small_context, was_cut_to_fit
from codeact.agent.run.budget import LimitReached
from codeact.agent.run.context import QuestionContext
from codeact.core.errors import one_line
from codeact.core.events import Drafted, Event, Notice, PromptCutShort, Prompted, Replied
from codeact.models.model import ContextFull, Model, Request
from codeact.models.reply import Draft, Reply, estimate_tokens, read_reply

_RAISE_CONTEXT = "Raise the server's context length (for Ollama, OLLAMA_CONTEXT_LENGTH)"


@dataclass(frozen=True)
class Caller:
    context: QuestionContext
    model: Model
    span: int
    history: History
    opening: str = ""

    async def call(
        self,
        draft: Callable[[str], Draft],
        last_fault: str = "",
        schema: dict[str, Any] | None = None,
        variant: int = 0,
    ) -> Reply:
        """Get a reply, and trim the messages if they do not fit. `draft` sees the reply grow."""
        budget, began = self.context.budget, time.monotonic()
        left_out = self.history.fit()
        while True:
            self.tell_left_out(left_out)
            messages = self.history.messages()
            may_overflow = self.model.profile.is_self_hosted and may_exceed_small_context(messages)
            if may_overflow:
                messages = self.history.with_question_last(messages)
            request = Request(messages, schema, variant, self.opening)
            bill = budget.take(estimate_tokens(messages), last_fault)
            self._emit(Prompted(messages, self.span))
            try:
                reply = await read_reply(
                    self.model, request, draft, bill.afford, self._emit, may_overflow
                )
            except ContextFull as full:
                cause, fix = str(full), "Use fewer columns, or a model with a larger context"
            else:
                counted = reply.usage.prompt_tokens
                if not (may_overflow and counted and was_cut_to_fit(messages, counted)):
                    break
                cause = f"{self.model.host} read only {counted:,} tokens"
                fix = f"{_RAISE_CONTEXT}, or use fewer columns"
            bill.cancel()
            if not (left_out := self.history.make_room()):
                raise LimitReached(
                    "The question, the profile and the last step fill the model's context "
                    f"({cause}). {fix}."
                )
        bill.settle(reply.tokens)
        self._check_count(reply.usage.prompt_tokens)
        said, seconds = reply.text[: draft(reply.text).end], round(time.monotonic() - began, 3)
        self._emit(Replied(said, reply.usage, reply.finish, seconds, self.span))
        if reply.was_filtered and not draft(reply.text).end:
            raise LimitReached(
                f"The endpoint's content filter stopped the reply ({one_line(reply.finish, 60)}). "
                "Reword the question, or use another model."
            )
        return reply

    def tell_left_out(self, what: str | None) -> None:
        if what:
            self._emit(Notice(f"The model's context is full, so it goes on without {what}."))

    def _emit(self, event: Event) -> None:
        self.context.emit(replace(event, span=self.span) if isinstance(event, Drafted) else event)

    def _check_count(self, counted: int | None) -> None:
        """Warn, once, if the endpoint seems not to have read all of the prompt."""
        expected = self.model.profile.may_truncate_prompt and self.history.expected_tokens(counted)
        if expected and not any(isinstance(one, PromptCutShort) for one in self.context.warnings):
            said = f"{self.model.host} counted {counted:,} tokens in a prompt of about {expected:,}"
            self.context.warn(
                PromptCutShort(f"{said}, so it may have dropped a part. {_RAISE_CONTEXT}.")
            )
