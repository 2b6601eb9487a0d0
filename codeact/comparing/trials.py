"""One question put to one entrant, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from codeact.comparing.questions import Question
from codeact.events import Cell, Doubted, Event, Finished, Prompted, Refused, Replied
from codeact.models.reply import CHARS_PER_TOKEN, estimate_tokens

Cause = Literal["parse", "tool", "limit", "wrong", "ungrounded"]
CAUSES: tuple[Cause, ...] = ("parse", "tool", "limit", "wrong", "ungrounded")


@dataclass(frozen=True)
class Entrant:
    plan_format: str
    strategy: str
    model: str


@dataclass(frozen=True)
class Trial:
    question: Question
    entrant: Entrant
    repeat: int
    end: Finished
    right: bool | None = None
    """None without a right answer, and where the model or the sandbox was unavailable."""
    trace: Sequence[Replied | Refused | Cell | Doubted] = ()
    prompt_tokens: int = 0
    completion_tokens: int = 0
    is_estimated: bool = False
    """Whether the endpoint left out any count, which is then taken from the text's length."""
    run: str | None = None

    @classmethod
    def of(
        cls,
        question: Question,
        entrant: Entrant,
        repeat: int,
        events: Sequence[Event],
        run: str,
    ) -> "Trial":
        sent = written = guess = 0
        is_estimated = False
        for event in events:
            if isinstance(event, Prompted):
                guess = estimate_tokens(event.messages)
            elif isinstance(event, Replied):
                counts = event.usage.prompt_tokens, event.usage.completion_tokens
                sent += guess if counts[0] is None else counts[0]
                written += len(event.text) // CHARS_PER_TOKEN if counts[1] is None else counts[1]
                is_estimated |= None in counts
        trace = [e for e in events if isinstance(e, Replied | Refused | Cell | Doubted)]
        end = next(event for event in reversed(events) if isinstance(event, Finished))
        return cls(question, entrant, repeat, end, None, trace, sent, written, is_estimated, run)

    @property
    def is_done(self) -> bool:
        return self.end.status != "error"

    @property
    def calls(self) -> int:
        return sum(isinstance(event, Replied) for event in self.trace)

    @property
    def steps(self) -> int:
        return sum(isinstance(event, Cell) for event in self.trace)

    @property
    def cause(self) -> Cause | None:
        """Where there was no answer, it is what went wrong last."""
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
