"""A question's events as a tree of spans: who did what, and what it cost.

A saved run may come from anyone. A span can only hang from, or come after, one that opened before
it, so the tree has no cycle whatever the events say.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from codeact.core.events import (
    Cell,
    Closed,
    Doubted,
    Drew,
    Event,
    Finished,
    Noted,
    Opened,
    Planned,
    Replied,
    Started,
    Usage,
)

MAX_DEPTH = 12
"""A span that is nested deeper stands beside its parent."""


@dataclass(eq=False)
class Ran:
    number: int
    cell: Cell
    pictures: list[Drew] = field(default_factory=list)
    is_abandoned: bool = False


@dataclass(eq=False)
class Span:
    opened: Opened
    above: tuple["Span", ...] = field(default=(), repr=False)
    """The spans that hold it, from the question down."""
    after: tuple["Span", ...] = field(default=(), repr=False)
    steps: list["Span | Ran | Noted | Doubted"] = field(default_factory=list, repr=False)
    seconds: float | None = None
    """None if it never closed."""
    failed: bool = False
    usage: Usage = field(default_factory=Usage)
    """With that of the spans inside it."""

    @property
    def name(self) -> str:
        return self.opened.name

    @property
    def at(self) -> float:
        return _time(self.opened.at)

    @property
    def children(self) -> list["Span"]:
        return [step for step in self.steps if isinstance(step, Span)]

    @property
    def cells(self) -> list[Ran]:
        return [step for step in self.steps if isinstance(step, Ran)]

    @property
    def notes(self) -> list[str]:
        return [step.text for step in self.steps if isinstance(step, Noted)]

    @property
    def is_abandoned(self) -> bool:
        """Whether cells ran in it, and the strategy left them all."""
        return {ran.is_abandoned for span in self.walk() for ran in span.cells} == {True}

    def walk(self) -> Iterator["Span"]:
        yield self
        for child in self.children:
            yield from child.walk()


class Trace:
    """Takes one question's events, all at once or as they come. It keeps no prompt or reply."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.root = Span(Opened(0, 0, "question"))
        self.cells: list[Ran] = []
        self._spans = {0: self.root}
        self._planned: Planned | None = None
        for event in events:
            self.add(event)

    @property
    def has_spans(self) -> bool:
        return len(self._spans) > 1

    def span(self, number: int) -> Span:
        """What names a span that never opened belongs to the question."""
        return self._spans.get(number, self.root)

    def add(self, event: Event) -> None:
        match event:
            case Started():
                self.root.opened = Opened(0, 0, event.strategy)
            case Opened() if event.span not in self._spans:
                self._open(event)
            case Closed() if (span := self.span(event.span)) is not self.root:
                span.seconds, span.failed = _time(event.seconds), event.failed
            case Replied():
                for span in (*self.span(event.span).above, self.span(event.span)):
                    span.usage += event.usage
            case Noted() | Doubted():
                self.span(event.span).steps.append(event)
            case Planned():
                self._planned = event
            case Cell():
                planned = self._planned or Planned("", "", 0)
                # A resumed report goes on with its numbers; a replay begins anew for each question.
                least = self.cells[-1].number + 1 if self.cells else 1
                self.cells.append(Ran(max(planned.number, least), event))
                self.span(planned.span).steps.append(self.cells[-1])
            case Drew() if self.cells:
                self.cells[-1].pictures.append(event)
            case Finished():
                self.root.seconds, left = _time(event.seconds), set(event.abandoned)
                for ran in self.cells:
                    ran.is_abandoned = ran.number in left

    def _open(self, event: Opened) -> None:
        parent = self.span(event.parent)
        above = (*parent.above, parent)[:MAX_DEPTH]
        earlier = map(self.span, dict.fromkeys(event.after))
        after = tuple(span for span in earlier if span.above == above)
        self._spans[event.span] = Span(event, above, after)
        above[-1].steps.append(self._spans[event.span])


def _time(seconds: float) -> float:
    return min(max(0, seconds), 1e9) if math.isfinite(seconds) else 0
