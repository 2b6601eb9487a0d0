"""A trial: one question put to one variant, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from codeact.core.events import (
    Cell,
    Doubted,
    Event,
    Finished,
    Noted,
    Opened,
    Prompted,
    Refused,
    Replied,
)
from codeact.models.reply import CHARS_PER_TOKEN, estimate_tokens
from codeact.workflows.compare.questions import EvalQuestion

Cause = Literal["parse", "tool", "limit", "wrong", "ungrounded"]
CAUSES: tuple[Cause, ...] = ("parse", "tool", "limit", "wrong", "ungrounded")
Traced = Opened | Replied | Refused | Cell | Doubted | Noted


def exchanges(events: Sequence[Event]) -> list[tuple[Prompted, Replied]]:
    """Pair each prompt with its reply, in the prompts' order. Different spans may overlap."""
    waiting: dict[int, tuple[int, Prompted]] = {}
    pairs = []
    for at, event in enumerate(events):
        if isinstance(event, Prompted):
            waiting[event.span] = at, event
        elif isinstance(event, Replied) and event.span in waiting:
            pairs.append((*waiting[event.span], event))
    return [(prompt, reply) for _, prompt, reply in sorted(pairs, key=lambda pair: pair[0])]


@dataclass(frozen=True)
class Variant:
    """One combination of the things that are compared."""

    plan_format: str
    strategy: str
    model: str


@dataclass(frozen=True)
class Trial:
    question: EvalQuestion
    variant: Variant
    repeat: int
    end: Finished
    right: bool | None = None
    """None if the question has no right answer, or the model or the sandbox was unavailable."""
    trace: Sequence[Traced] = ()
    prompt_tokens: int = 0
    completion_tokens: int = 0
    is_estimated: bool = False
    """Whether the endpoint left out any count, which is then taken from the text's length."""
    run: str | None = None
    is_warned: bool = False
    """Whether the answer has a warning of its own, beyond those from reading the files."""
    is_reused: bool = False
    is_from_other_version: bool = False

    def with_events(self, events: Sequence[Event]) -> Self:
        """Return the trial with the end, the trace and the token counts of its run."""
        sent = written = 0
        is_estimated = False
        for prompt, reply in exchanges(events):
            counts = reply.usage.prompt_tokens, reply.usage.completion_tokens
            sent += estimate_tokens(prompt.messages) if counts[0] is None else counts[0]
            written += len(reply.text) // CHARS_PER_TOKEN if counts[1] is None else counts[1]
            is_estimated |= None in counts
        trace = [event for event in events if isinstance(event, Traced)]
        end = next(event for event in reversed(events) if isinstance(event, Finished))
        trial = replace(self, end=end, trace=trace, is_estimated=is_estimated)
        return replace(trial, prompt_tokens=sent, completion_tokens=written)

    @property
    def is_done(self) -> bool:
        return self.end.status != "error"

    @property
    def misleads(self) -> bool:
        return self.right is False and self.end.status == "answered" and not self.is_warned

    @property
    def calls(self) -> int:
        return sum(isinstance(event, Replied) for event in self.trace)

    @property
    def steps(self) -> int:
        return sum(isinstance(event, Cell) for event in self.trace)

    @property
    def cause(self) -> Cause | None:
        """Why the trial failed. Where there was no answer, this is what went wrong last."""
        if self.right is not False:
            return None
        if self.end.status != "limit":
            return "ungrounded" if self.end.status == "ungrounded" else "wrong"
        last = next((e for e in reversed(self.trace) if isinstance(e, Refused | Cell)), None)
        if isinstance(last, Refused):
            return last.cause
        lines = (last.error or "").split("\n")[:2] if last else []
        kinds = {line.partition(":")[0] for line in lines if line}
        if kinds & {"SyntaxError", "IndentationError"}:
            return "parse"
        return "tool" if kinds and not kinds & {"TimeoutError", "MemoryError"} else "limit"
