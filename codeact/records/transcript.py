"""One question's events, folded into the form that every display, export and recipe reads.

A saved run may come from anyone. A span can only hang from, or come after, one that opened before
it, so the tree of spans has no cycle whatever the events say.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from codeact.core import events
from codeact.core.events import Called, Drafted, Drew, Event, Finished, Opened, Reused, Usage
from codeact.core.trails import Trail

MAX_DEPTH = 12
"""A span that is nested deeper stands beside its parent."""


@dataclass(eq=False)
class CellRecord:
    """A cell of code, with all that came of it."""

    number: int
    """The cell's place among its question's cells, from 1."""
    span: "Span" = field(repr=False)
    code: str
    preface: str = ""
    """What the model wrote before the code."""
    state: Literal["proposed", "running", "done"] = "running"
    output: str = ""
    error: str | None = None
    pictures: list[Drew] = field(default_factory=list, repr=False)
    calls: list[Called] = field(default_factory=list, repr=False)
    """The cell's calls of the user's own tools."""
    reused: list[Reused] = field(default_factory=list, repr=False)
    """The statements of failed cells that this cell builds on."""
    is_sent_back: bool = False
    """Whether the review held back an answer that followed this cell."""
    is_abandoned: bool = False
    """Whether the cell lies on a branch that the strategy left."""

    @property
    def stands(self) -> bool:
        """Whether the cell succeeded, and its branch was kept."""
        return self.error is None and not self.is_abandoned

    @property
    def event(self) -> events.Cell:
        return events.Cell(self.code, self.output, self.error)


@dataclass(frozen=True, eq=False)
class Remark:
    """Words between cells: a strategy's note, or something that the model or user was told."""

    span: "Span" = field(repr=False)
    text: str
    kind: Literal["note", "doubt"]


@dataclass(eq=False)
class Span:
    """A part of a strategy's work, such as one role's turn. The root span is the whole question."""

    opened: Opened
    above: tuple["Span", ...] = field(default=(), repr=False)
    """The spans that hold this one, from the root down."""
    after: tuple["Span", ...] = field(default=(), repr=False)
    """The sibling spans whose results this one needed."""
    steps: list["Span | CellRecord | Remark"] = field(default_factory=list, repr=False)
    seconds: float | None = None
    """How long the span took, or None if it never closed."""
    failed: bool = False
    usage: Usage = field(default_factory=Usage)
    """The model calls of this span and of the spans inside it."""

    @property
    def name(self) -> str:
        return self.opened.name

    @property
    def at(self) -> float:
        return _plausible_seconds(self.opened.at)

    @property
    def children(self) -> list["Span"]:
        return [step for step in self.steps if isinstance(step, Span)]

    @property
    def cells(self) -> list[CellRecord]:
        return [step for step in self.steps if isinstance(step, CellRecord)]

    @property
    def notes(self) -> list[str]:
        return [s.text for s in self.steps if isinstance(s, Remark) and s.kind == "note"]

    @property
    def is_abandoned(self) -> bool:
        """Whether cells ran in this span, and the strategy left them all."""
        return {cell.is_abandoned for span in self.walk() for cell in span.cells} == {True}

    def walk(self) -> Iterator["Span"]:
        yield self
        for child in self.children:
            yield from child.walk()


class Transcript:
    """What happened in one question. It takes the events all at once, or as they come."""

    def __init__(self, so_far: Iterable[Event] = ()) -> None:
        self.events: list[Event] = []
        """The events that a saved run keeps."""
        self.started: events.Started | None = None
        self.end = Finished("error", "The run was cut short.")
        self.is_finished = False
        self.root = Span(Opened(0, 0, "question"))
        self.spans = {0: self.root}
        self.cells: list[CellRecord] = []
        """The cells that have run, in order."""
        self.steps: list[CellRecord | Remark] = []
        """The cells that have run and the remarks between them, in order, whatever their span."""
        self.clarifications: list[events.Clarified] = []
        self.models: dict[str, None] = {}
        """The names of the models that have replied, in order."""
        self.pending: CellRecord | None = None
        """The cell that is running, or waiting for the user's word."""
        self.thinking: dict[Span, Drafted | None] = {}
        """The spans that are waiting for the model, each with its reply so far."""
        self.trails: Mapping[int, Trail] = {}
        """The trails of the answer's figures, by their citations' indexes. No file holds them."""
        self.first_rows: dict[int, events.FigureRows] | None = None
        """What a saved run keeps of those trails, or None if no tracing was tried."""
        for event in so_far:
            self.add(event)

    @property
    def usage(self) -> Usage:
        return self.root.usage

    @property
    def number(self) -> int:
        """The question's place in its conversation, from 1; or 0 if that is not recorded."""
        return self.started.number if self.started else 0

    @property
    def has_spans(self) -> bool:
        return len(self.spans) > 1

    @property
    def code(self) -> str:
        """The code of the cells that stand."""
        return "\n\n".join(cell.code for cell in self.cells if cell.stands)

    @property
    def pictures(self) -> list[Drew]:
        """The answer's charts: each name's last version, and a doubted one only if none follows."""
        drawn = [cell.pictures for cell in self.cells if cell.pictures and cell.stands]
        kept = (one for some in drawn for one in some if some is drawn[-1] or not one.is_doubted)
        return [*{picture.name: picture for picture in kept}.values()]

    def span(self, number: int) -> Span:
        """Return the span with that number, or the root if it never opened."""
        return self.spans.get(number, self.root)

    def add(self, event: Event) -> None:
        if not isinstance(event, events.Fleeting):
            self.events.append(event)
        span = self.span(getattr(event, "span", 0))
        self._follow_waiting(event, span)
        match event:
            case events.Started():
                self.started, self.root.opened = event, Opened(0, 0, event.strategy)
            case Opened() if event.span not in self.spans:
                self._open(event)
            case events.Closed() if span is not self.root:
                span.seconds, span.failed = _plausible_seconds(event.seconds), event.failed
            case events.Replied():
                for holder in (*span.above, span):
                    holder.usage += event.usage
                if model := span.opened.model or (self.started and self.started.model):
                    self.models[model] = None
            case events.Noted():
                self._add_step(Remark(span, event.text, "note"))
            case events.Clarified():
                self.clarifications.append(event)
                reply = "none" if event.is_assumed else event.reply
                self._add_step(Remark(span, f"Asked: {event.question} Reply: {reply}", "note"))
            case events.Doubted():
                self._add_doubts(event, span)
            case events.Refused():
                self._add_step(Remark(span, event.problem, "doubt"))
            case events.Notice() if self.started:
                self._add_step(Remark(span, event.text, "doubt"))
            case events.Cell():
                self._add_cell(event)
            case Drew() if self.cells:
                self.cells[-1].pictures.append(event)
            case Called() if self.cells:
                self.cells[-1].calls.append(event)
            case Reused() if self.cells:
                self.cells[-1].reused.append(event)
            case events.RowsNamed():
                self.first_rows = {figure.citation: figure for figure in event.figures}
            case events.Traced():
                self.trails = event.trails
            case Finished():
                self.end, self.root.seconds = event, _plausible_seconds(event.seconds)
                if event.sandbox and self.started:
                    self.started = replace(self.started, sandbox=event.sandbox)
                for cell in self.cells:
                    cell.is_abandoned = cell.number in event.abandoned

    def _follow_waiting(self, event: Event, span: Span) -> None:
        """Keep `thinking` and `pending` up to date."""
        is_proposal = self.pending and self.pending.state == "proposed"
        has_moved_on = isinstance(event, events.Prompted | events.Refused | events.Closed)
        if self.pending and is_proposal and has_moved_on and span is self.pending.span:
            self.pending = None  # The user has declined the cell.
        match event:
            case events.Prompted():
                self.thinking[span] = None
            case Drafted():
                self.thinking[span] = event if event.prose or event.code else None
            case events.Replied() | events.Closed():
                self.thinking.pop(span, None)
            case events.Proposed():
                self.pending = CellRecord(event.number, span, event.code, event.preface, "proposed")
            case events.Planned():
                self.pending = CellRecord(event.number, span, event.code, event.preface)
            case Finished():
                self.is_finished = True
                self.thinking.clear()

    def _add_step(self, step: CellRecord | Remark) -> None:
        self.steps.append(step)
        step.span.steps.append(step)

    def _add_cell(self, event: events.Cell) -> None:
        cell, self.pending = self.pending or CellRecord(0, self.root, ""), None
        if cell.number < 1:
            cell.number = len(self.cells) + 1
        cell.code, cell.output, cell.error = event.code, event.output, event.error
        cell.state = "done"
        self.cells.append(cell)
        self._add_step(cell)

    def _add_doubts(self, event: events.Doubted, span: Span) -> None:
        label = "Sent back" if event.sent_back else "Check"
        for doubt in event.doubts:
            self._add_step(Remark(span, f"{label}: {doubt}", "doubt"))
        succeeded = [cell for cell in span.cells if cell.error is None]
        if event.sent_back and succeeded:
            succeeded[-1].is_sent_back = True

    def _open(self, event: Opened) -> None:
        parent = self.span(event.parent)
        above = (*parent.above, parent)[:MAX_DEPTH]
        earlier = map(self.span, dict.fromkeys(event.after))
        after = tuple(span for span in earlier if span.above == above)
        self.spans[event.span] = Span(event, above, after)
        above[-1].steps.append(self.spans[event.span])


def _plausible_seconds(seconds: float) -> float:
    return min(max(0, seconds), 1e9) if math.isfinite(seconds) else 0
