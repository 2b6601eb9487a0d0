from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from codeact.core.errors import ModelError
from codeact.core.events import Emit, Message, Usage

DONE = "done"
"""The finish of a stream that was closed properly, which is no proof that its reply is whole."""


@dataclass(frozen=True)
class Chunk:
    text: str = ""
    reasoning: str = ""
    """Counted against the budget, and never shown or run."""
    finish: str | None = None
    usage: Usage | None = None


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    schema: dict[str, Any] | None = None
    """Of the JSON that is wanted. A model may ignore it, so the messages describe it too."""
    variant: int = 0
    """Above 0, the reply should differ from the likeliest one, and from other variants."""
    opening: str = ""
    """How the reply is to begin. A model may ignore it, so the messages show it too."""


class Model(Protocol):
    name: str
    """Final once `start` has returned."""
    host: str | None
    """Where prompts go, or None for the embedded model."""

    async def start(self, emit: Emit) -> None: ...

    async def check(self) -> str:
        """For `doctor`: say what would be used, or raise. Nothing is downloaded."""

    def stream(self, request: Request) -> AsyncGenerator[Chunk, None]: ...

    async def close(self) -> None: ...


class PassingFailure(ModelError):
    """Worth another try, after `wait` seconds if the endpoint named a time."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class ContextFull(ModelError):
    """The messages do not fit the model's context."""
