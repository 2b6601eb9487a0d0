"""What every model offers: messages in, a stream of text and usage out."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from codeact.core.errors import ModelError
from codeact.core.events import Emit, Message, Usage

DONE = "done"
"""The finish of a stream that was closed properly, which is no proof that its reply is whole."""
TOOL_CALL = "tool_calls"
"""The finish of a reply that called a tool, although none is ever offered."""


@dataclass(frozen=True)
class Chunk:
    """One piece of a streamed reply."""

    text: str = ""
    reasoning: str = ""
    """Reasoning is counted against the budget, and is never shown or run."""
    finish: str | None = None
    usage: Usage | None = None
    rival: str = ""
    chance: float = 0.0
    """The next likeliest text in this one's place, and its probability, if the model tells them."""


@dataclass(frozen=True)
class Request:
    """What a model is asked in one call."""

    messages: Sequence[Message]
    schema: dict[str, Any] | None = None
    """The schema of the JSON that is wanted. A model may ignore it, so the messages give it too."""
    variant: int = 0
    """A variant above 0 asks for a reply that differs from the likeliest, and from the others."""
    opening: str = ""
    """How the reply is to begin. A model may ignore it, so the messages show it too."""


@dataclass(frozen=True)
class ModelProfile:
    """What a model can do. The defaults describe a model at an endpoint."""

    is_small: bool = False
    """A small model is guided by default, and codeact writes the cells and prose of its reports."""
    takes_parallel_calls: bool = True
    takes_any_schema: bool = False
    """Endpoints take a JSON schema only for an object."""
    marks_reasoning: bool = False
    """Whether reasoning always has its opening mark, so that a plan outside it is never a draft."""
    tells_chances: bool = False
    """Whether each chunk comes with its `rival`, which shows how sure the model is."""
    may_truncate_prompt: bool = True
    """Whether the part of a prompt that exceeds the context may be dropped with no error."""
    is_self_hosted: bool = False
    """A server that someone runs for themselves may have a context of a few thousand tokens."""


class Model(Protocol):
    """A language model, at an endpoint or embedded."""

    name: str
    """The name is final once `start` has returned."""
    host: str | None
    """Where prompts go, or None for the embedded model. What it can do is in `profile`."""
    profile: ModelProfile

    async def start(self, emit: Emit) -> None:
        """Get ready for calls, which may take a download. A second start does nothing."""

    async def check(self) -> str:
        """Return a line for `doctor` on what would be used, or raise. Nothing is downloaded."""

    def read_ahead(self, system: str, cache: Path | None) -> None:
        """Begin on a system message, if that saves time. What is read may be kept in `cache`."""

    def stream(self, request: Request) -> AsyncGenerator[Chunk, None]: ...

    async def close(self) -> None: ...


class TransientError(ModelError):
    """A failure that is worth another try, after `wait` seconds if the endpoint named a time."""

    def __init__(self, message: str, wait: float | None = None, is_busy: bool = False) -> None:
        super().__init__(message)
        self.wait = wait
        self.is_busy = is_busy
        """Whether it is a rate limit or an overload, which time alone will mend."""


class ContextFull(ModelError):
    """The messages do not fit the model's context."""


def describe_model(name: str, host: str | None, private: bool) -> str:
    """Return a model's name with the sentence that tells the user where their data goes."""
    if not host:
        return f"{name} (embedded: the data stays on this machine)"
    sent = "names, types and counts" if private else "profile and cell outputs"
    return f"{name} (the data's {sent} go to {host})"
