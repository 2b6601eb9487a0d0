"""Reads one reply off a model's stream: stops where the plan ends, and retries what may pass."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from codeact.errors import ModelError
from codeact.events import Emit, Message, Notice, Usage
from codeact.models.model import Model, PassingFailure

TRIES = 4
FIRST_WAIT_SECONDS = 0.5
MAX_WAIT_SECONDS = 60
CHARS_PER_TOKEN = 4
# Usage comes last, so a whole plan is followed a little further. A model that runs on past
# that is inventing its code's output, and is cut off.
LINGER_CHUNKS = 16
LINGER_SECONDS = 2

_UNKNOWN = Usage(1, None, None)


@dataclass(frozen=True)
class Reply:
    text: str
    truncated: bool
    usage: Usage
    tokens: int
    """What it cost: as reported, or else estimated."""


def estimate_tokens(messages: Sequence[Message]) -> int:
    return sum(len(message.content) for message in messages) // CHARS_PER_TOKEN


async def read_reply(
    model: Model,
    messages: Sequence[Message],
    is_whole: Callable[[str], bool],
    budget: int,
    emit: Emit,
) -> Reply:
    """`is_whole` sees the text as it grows. The reply is cut after about `budget` tokens."""
    attempt = 1
    while True:
        try:
            return await _read(model, messages, is_whole, budget)
        except PassingFailure as failure:
            wait = failure.wait or FIRST_WAIT_SECONDS * 2 ** (attempt - 1)
            if attempt == TRIES or not 0 <= wait <= MAX_WAIT_SECONDS:
                raise ModelError(f"{failure} Try again later, or use another model.") from None
            emit(Notice(f"{failure} Trying again in {wait:g} s."))
            await asyncio.sleep(wait)
            attempt += 1


async def _read(
    model: Model, messages: Sequence[Message], is_whole: Callable[[str], bool], budget: int
) -> Reply:
    text, written, usage = "", 0, _UNKNOWN
    finish: str | None = None
    lingered = 0
    try:
        async with contextlib.aclosing(model.stream(messages)) as chunks:
            async with asyncio.timeout(None) as deadline:
                async for chunk in chunks:
                    usage = chunk.usage or usage
                    written += len(chunk.text) + len(chunk.reasoning)
                    if lingered:
                        lingered += 1
                        if lingered > LINGER_CHUNKS:
                            break
                        continue
                    text, finish = text + chunk.text, chunk.finish or finish
                    if chunk.text and is_whole(text):
                        finish, lingered = "stop", 1
                        deadline.reschedule(asyncio.get_running_loop().time() + LINGER_SECONDS)
                    elif not finish and written > budget * CHARS_PER_TOKEN:
                        finish = "length"
                        break
    except (TimeoutError, PassingFailure):
        if finish is None:
            raise
    if finish in (None, "error"):
        raise PassingFailure(f"The reply from {model.host or model.name} broke off.")
    sent = usage.prompt_tokens or estimate_tokens(messages)
    tokens = sent + (usage.completion_tokens or written // CHARS_PER_TOKEN)
    return Reply(text, finish in ("length", "content_filter"), usage, tokens)
