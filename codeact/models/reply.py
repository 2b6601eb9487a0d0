"""Reads one reply off a model's stream: stops where the plan ends, and retries what may pass."""

import asyncio
import contextlib
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from codeact.core.errors import ModelError
from codeact.core.events import Drafted, Emit, Message, Notice, Usage
from codeact.models.model import DONE, Model, Request, TransientError

TRIES = 4
FIRST_WAIT_SECONDS = 0.5
MAX_WAIT_SECONDS = 60
CHARS_PER_TOKEN = 4
LINGER_SECONDS = 2
"""How long to wait for more, such as the usage, once the plan or the reply is whole."""
EAGER_CHARS = 2000
"""A longer reply is parsed at each fiftieth more, and not at each chunk."""

SQUEEZED_TOKENS = 400

_UNKNOWN = Usage(1, None, None)
_WHOLE = ("stop", "eos", "eos_token", "end", "end_turn", "stop_sequence", "complete", "tool_calls")
_BROKEN = (DONE, "error", "abort", "insufficient_system_resource")


@dataclass(frozen=True)
class Draft:
    """What a reply holds so far."""

    prose: str
    code: str
    end: int | None
    """Where its plan ends, once that is whole."""
    is_settled: bool
    """Whether the rest of the reply can change nothing."""


@dataclass(frozen=True)
class Reply:
    text: str
    finish: str
    usage: Usage
    sent: int
    written: int
    """Tokens: as reported, or else estimated."""

    @property
    def tokens(self) -> int:
        return self.sent + self.written

    @property
    def truncated(self) -> bool:
        return self.finish not in _WHOLE

    @property
    def was_squeezed(self) -> bool:
        """No length limit is so low: a long prompt has left it no room in the context."""
        return self.finish == "length" and self.written < SQUEEZED_TOKENS < self.sent // 2


def estimate_tokens(messages: Sequence[Message]) -> int:
    return sum(len(message.content) for message in messages) // CHARS_PER_TOKEN


async def read_reply(
    model: Model,
    request: Request,
    draft: Callable[[str], Draft],
    afford: Callable[[int], bool],
    emit: Emit,
) -> Reply:
    """`draft` sees the text as it grows, and `afford` its tokens: False cuts it off."""
    attempt = 1
    while True:
        try:
            return await _read(model, request, draft, afford, emit)
        except TransientError as failure:
            # The spread keeps analysts that failed together from coming back together.
            backoff = FIRST_WAIT_SECONDS * 2 ** (attempt - 1) * random.uniform(1, 1.2)
            wait = failure.wait or backoff
            if attempt == TRIES or wait > MAX_WAIT_SECONDS:
                asked = f"It asks for a wait of {wait:,.0f} s."
                why = asked if attempt < TRIES else f"{TRIES} tries failed."
                raise ModelError(
                    f"{failure} {why} Try again later, or use another model."
                ) from None
            attempt += 1
            emit(Notice(f"{failure} Trying again in {wait:.2g} s (try {attempt} of {TRIES})."))
            await asyncio.sleep(wait)


async def _read(
    model: Model,
    request: Request,
    draft: Callable[[str], Draft],
    afford: Callable[[int], bool],
    emit: Emit,
) -> Reply:
    text, parsed, written, usage = "", 0, 0, _UNKNOWN
    finish: str | None = None
    seen, clock = draft(text), asyncio.get_running_loop().time
    failure = TransientError(f"The reply from {model.host or model.name} broke off.")
    try:
        async with (
            contextlib.aclosing(model.stream(request)) as chunks,
            asyncio.timeout(None) as deadline,
        ):
            async for chunk in chunks:
                usage = chunk.usage or usage
                if finish:
                    continue
                text, finish = text + chunk.text, str(chunk.finish or "").lower() or None
                written += len(chunk.text) + len(chunk.reasoning)
                if len(text) > (parsed if parsed < EAGER_CHARS else parsed * 1.02):
                    seen, parsed = draft(text), len(text)
                    emit(Drafted(seen.prose, seen.code))
                if chunk.text or finish:
                    deadline.reschedule(clock() + LINGER_SECONDS if finish or seen.end else None)
                is_whole = seen.is_settled or (seen.end and model.profile.marks_reasoning)
                if not finish and (is_whole or not afford(written // CHARS_PER_TOKEN)):
                    finish = "stop" if is_whole else "length"
                    break
    except TimeoutError:
        finish = finish or "stop"
    except TransientError as error:
        failure = error
    if finish == DONE and draft(text).end:
        finish = "stop"
    if finish is None or finish in _BROKEN:
        raise failure
    sent = usage.prompt_tokens or estimate_tokens(request.messages)
    return Reply(text, finish, usage, sent, usage.completion_tokens or written // CHARS_PER_TOKEN)
