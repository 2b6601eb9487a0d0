"""Reads one reply from a model's stream, and tries again after a transient failure."""

import asyncio
import contextlib
import math
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from codeact.core.errors import ModelError, one_line
from codeact.core.events import Drafted, Emit, Message, Notice, Usage
from codeact.models.model import DONE, TOOL_CALL, Model, Request, TransientError

TRIES = 4
BUSY_TRIES = 8
"""A rate limit gets more tries, whose doubling waits come to a minute."""
FIRST_WAIT_SECONDS = 0.5
MAX_WAIT_SECONDS = 60
CHARS_PER_TOKEN = 4
LINGER_SECONDS = 2
"""How long to wait for the usage, once a reply has finished."""
PAUSE_SECONDS = 20
"""A reply that is silent for this long after a whole plan is taken as cut off."""
QUIET_SECONDS = 120
"""After this long with no word of a reply, the user is told that the wait goes on."""
EAGER_CHARS = 2000
"""A longer reply is parsed again when it has grown by 2%, and not at each chunk."""
LEAST_CHANCE = 0.05
"""A less likely turning is not kept."""
SQUEEZED_TOKENS = 400
"""No server limits its replies to fewer tokens than this."""

_UNKNOWN_USAGE = Usage(1, None, None)
_WHOLE = ("stop", "eos", "eos_token", "end", "end_turn", "stop_sequence", "complete", TOOL_CALL)
_BROKEN = (DONE, "error", "abort", "insufficient_system_resource")
_AT_LIMIT = re.compile(r"length|max_\w*tokens")
_FILTERED = re.compile(r"content.filter|safety|recitation|blocklist|prohibited|spii|refusal|guard")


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
class Turning:
    """A point at which a reply might have gone on with another token, and the chance of that."""

    before: str
    token: str
    chance: float

    @property
    def opening(self) -> str:
        return self.before + self.token


@dataclass(frozen=True)
class Reply:
    """A reply that has ended, whole or cut off."""

    text: str
    finish: str
    usage: Usage
    """The counts that the model reported, which may be unknown."""
    prompt_tokens: int
    completion_tokens: int
    """These two counts are estimated where the model reported none."""
    turnings: Sequence[Turning] = ()

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    @property
    def truncated(self) -> bool:
        return self.finish not in _WHOLE

    @property
    def was_filtered(self) -> bool:
        return bool(_FILTERED.search(self.finish))

    @property
    def odd_ending(self) -> str | None:
        """How the reply ended, unless it came to its end or to a length limit."""
        if self.finish == TOOL_CALL or "function_call" in self.finish:
            return "was a tool call, and there are no tools to call"
        if self.finish == "stalled":
            return "stood still"
        if self.truncated and not _AT_LIMIT.search(self.finish):
            return f"was ended by the endpoint ({one_line(self.finish, 60)})"
        return None

    @property
    def was_squeezed(self) -> bool:
        """Whether the reply was cut because a long prompt left it no room in the context."""
        is_short = self.completion_tokens < SQUEEZED_TOKENS < self.prompt_tokens // 2
        return self.finish == "length" and is_short


def estimate_tokens(messages: Sequence[Message]) -> int:
    return sum(len(message.content) for message in messages) // CHARS_PER_TOKEN


async def read_reply(
    model: Model,
    request: Request,
    draft: Callable[[str], Draft],
    afford: Callable[[int], bool],
    emit: Emit,
    needs_count: bool = False,
) -> Reply:
    """Return the model's reply to a request.

    `draft` parses the text as it grows. `afford` is given the tokens so far, and cuts the reply off
    by returning False. With `needs_count`, a model that runs on gets a while to reach its usage.
    """
    attempt = 1
    while True:
        try:
            return await _read_once(model, request, draft, afford, emit, needs_count)
        except TransientError as failure:
            # The jitter keeps analysts that failed together from coming back together.
            backoff = FIRST_WAIT_SECONDS * 2 ** (attempt - 1) * random.uniform(1, 1.2)
            wait, tries = failure.wait or backoff, BUSY_TRIES if failure.is_busy else TRIES
            if attempt >= tries or wait > MAX_WAIT_SECONDS:
                why = f"{attempt} tries failed. " if attempt >= tries else ""
                if failure.wait:
                    why += f"It asks for a wait of {math.ceil(wait):,} s. "
                raise ModelError(f"{failure} {why}Try again later, or use another model.") from None
            if attempt > 1:  # The wait that was named has proved too short before.
                wait = max(wait, backoff)
            attempt += 1
            emit(Notice(f"{failure} Trying again in {wait:.2g} s (try {attempt} of {tries})."))
            await asyncio.sleep(wait)


async def _read_once(
    model: Model,
    request: Request,
    draft: Callable[[str], Draft],
    afford: Callable[[int], bool],
    emit: Emit,
    needs_count: bool,
) -> Reply:
    text, parsed_chars, written_chars, usage = "", 0, 0, _UNKNOWN_USAGE
    finish: str | None = None
    turnings: list[Turning] = []
    so_far, clock = draft(text), asyncio.get_running_loop().time
    failure = TransientError(f"The reply from {model.host or model.name} broke off.")
    waiting = Notice(f"{model.name} has said nothing yet. It may be loading, reading or reasoning.")
    reminder = asyncio.get_running_loop().call_later(QUIET_SECONDS, emit, waiting)
    try:
        async with (
            contextlib.aclosing(model.stream(request)) as chunks,
            asyncio.timeout(None) as deadline,
        ):
            async for chunk in chunks:
                usage = chunk.usage or usage
                if finish:
                    continue
                if chunk.chance >= LEAST_CHANCE:
                    turnings.append(Turning(text, chunk.rival, chunk.chance))
                text, finish = text + chunk.text, str(chunk.finish or "").lower() or None
                written_chars += len(chunk.text) + len(chunk.reasoning)
                if written_chars:
                    reminder.cancel()
                if len(text) > (
                    parsed_chars if parsed_chars < EAGER_CHARS else parsed_chars * 1.02
                ):
                    so_far, parsed_chars = draft(text), len(text)
                    emit(Drafted(so_far.prose, so_far.code))
                if finish:
                    deadline.reschedule(clock() + LINGER_SECONDS)
                elif so_far.is_settled or (so_far.end and model.profile.marks_reasoning):
                    finish = "stop"
                    if not needs_count:
                        break
                    deadline.reschedule(clock() + PAUSE_SECONDS)
                elif not afford(written_chars // CHARS_PER_TOKEN):
                    finish = "length"
                    break
                elif chunk.text:
                    deadline.reschedule(clock() + PAUSE_SECONDS if so_far.end else None)
    except TimeoutError:
        finish = finish or "stalled"
    except TransientError as error:
        failure = error
    finally:
        reminder.cancel()
    if finish == DONE and draft(text).end:
        finish = "stop"
    if finish is None or finish in _BROKEN:
        raise failure
    prompt_tokens = usage.prompt_tokens or estimate_tokens(request.messages)
    completion_tokens = usage.completion_tokens or written_chars // CHARS_PER_TOKEN
    return Reply(text, finish, usage, prompt_tokens, completion_tokens, turnings)
