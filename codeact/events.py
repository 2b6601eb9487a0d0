"""Typed records of what happened: the only thing that displays and saved runs read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from codeact.values import Value

Status = Literal["answered", "unanswerable", "ungrounded", "limit", "error"]


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Usage:
    """Token counts are None where the endpoint did not report them: unknown is not zero."""

    calls: int = 0
    prompt_tokens: int | None = 0
    completion_tokens: int | None = 0

    def __add__(self, other: "Usage") -> "Usage":
        def total(first: int | None, second: int | None) -> int | None:
            return None if first is None or second is None else first + second

        return Usage(
            self.calls + other.calls,
            total(self.prompt_tokens, other.prompt_tokens),
            total(self.completion_tokens, other.completion_tokens),
        )


@dataclass(frozen=True)
class Notice:
    """Something that the user should know now."""

    text: str


@dataclass(frozen=True)
class Progress:
    """Slow preparation under way. The next event of another kind ends it."""

    task: str
    done: float
    total: float
    """Zero where it is unknown."""


@dataclass(frozen=True)
class Started:
    question: str
    model: str
    host: str | None
    """Where prompts go, or None for a model inside codeact."""
    sandbox: str
    private: bool


@dataclass(frozen=True)
class Prompted:
    """Exactly what was sent to the model."""

    messages: tuple[Message, ...]


@dataclass(frozen=True)
class Drafted:
    """The reply so far, while it streams in."""

    prose: str
    code: str


@dataclass(frozen=True)
class Replied:
    text: str
    usage: Usage


@dataclass(frozen=True)
class Planned:
    """A cell that is about to run."""

    code: str
    preface: str


@dataclass(frozen=True)
class Cell:
    """A cell that has run."""

    code: str
    output: str
    error: str | None


@dataclass(frozen=True)
class Finished:
    status: Status
    text: str
    value: Value = None
    warnings: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    seconds: float = 0


Event = Notice | Progress | Started | Prompted | Drafted | Replied | Planned | Cell | Finished
Fleeting = Drafted | Progress
"""Worth showing as it happens, and not worth keeping."""
Emit = Callable[[Event], None]
