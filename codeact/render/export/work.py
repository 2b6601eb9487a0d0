"""How a question was worked out, arranged for the pages: in the order run, and span by span."""

import re
from collections.abc import Sequence

from codeact.core.events import Cell, Doubted, Drew, Event, Noted
from codeact.records.transcript import Ran, Span, Trace
from codeact.render.courses import courses
from codeact.render.outline import outline, path_of


class Work:
    def __init__(self, events: Sequence[Event]) -> None:
        self._trace = trace = Trace()
        self._remarks: dict[Ran | None, list[Noted | Doubted]] = {}
        last = None
        for event in events:
            if not isinstance(event, Drew) or re.fullmatch(r"[A-Za-z0-9+/=]*", event.base64):
                trace.add(event)
            if isinstance(event, Cell):
                last = trace.cells[-1]
            elif isinstance(event, Noted | Doubted):
                self._remarks.setdefault(last, []).append(event)
        self.root, self.cells = trace.root, trace.cells
        self.lines = {line.span: line for line in outline(self.root)}
        self.brief = outline(self.root, is_brief=True)
        self.graphs = courses(self.brief)
        self._owners = {ran: span for span in self.lines for ran in span.cells}
        ends = (span.at + (span.seconds or 0) for span in self.root.walk())
        self.seconds = max(ends)

    def remarks_after(self, ran: Ran | None) -> list[Noted | Doubted]:
        """Up to the next cell. None gives those before the first."""
        return self._remarks.get(ran, [])

    def owner(self, step: Ran | Noted | Doubted) -> str:
        """The path of its span, or nothing for the question's own."""
        span = self._owners.get(step) if isinstance(step, Ran) else self._trace.span(step.span)
        return path_of(span) if span and span.above else ""

    def bar(self, span: Span) -> tuple[float, float]:
        """Where it starts and how long it is, in percent. One that never closed runs to the end."""
        whole = self.seconds or 1
        seconds = whole - span.at if span.seconds is None else span.seconds
        return round(100 * span.at / whole, 1), round(100 * seconds / whole, 1)
