"""The work that one question has under way: its spans, tasks and sandboxes."""

import asyncio
import itertools
import time
from collections import Counter
from dataclasses import replace

from codeact.agent.run.branch import Branch
from codeact.core.events import Closed, Emit, Event, Noted, Opened


class Scope:
    """Keeps track of what a question starts, so that all of it stops when the question ends."""

    def __init__(self, listener: Emit) -> None:
        self._listener = listener
        self.began = time.monotonic()
        self.span_numbers, self.variants = itertools.count(1), itertools.count()
        self.branches: list[Branch] = []
        self.roles: set[str] = set()
        """The roles that have had a part."""
        self.open_spans = Counter[asyncio.Task[object] | None]()
        """How many spans each task is inside."""
        self.is_over = False

    def emit(self, event: Event) -> None:
        """Pass an event on, or cancel a task that a user's strategy has left running."""
        if self.is_over:
            raise asyncio.CancelledError
        self._listener(event)

    async def close(self, kept: Branch, cell_turn: asyncio.Lock) -> None:
        """Cancel the tasks that are still at work, and close every sandbox but one."""
        self.is_over = True
        # `asyncio.gather` leaves its other tasks running once one of them has met a limit.
        for task in +self.open_spans:
            if task and task is not asyncio.current_task():
                task.cancel()
        async with cell_turn:
            await asyncio.gather(*(one.kernel.close() for one in self.branches if one is not kept))


class Span:
    """A run's place in the trace. It opens on the outermost `with`, and closes at its end.

    The question's first run has the number 0, and no events.
    """

    def __init__(
        self, scope: Scope, parent: "Span | None" = None, opening: Opened | None = None
    ) -> None:
        self._scope, self._parent, self._opening = scope, parent, opening
        self.number = self.depth = 0
        self._began = 0.0
        self._has_failed = False

    def __enter__(self) -> None:
        scope = self._scope
        self.depth += 1
        scope.open_spans[asyncio.current_task()] += 1
        if self.depth == 1 and self._opening and self._parent:
            self.number, self._began = next(scope.span_numbers), time.monotonic()
            at = round(self._began - scope.began, 3)
            scope.emit(replace(self._opening, span=self.number, parent=self._parent.number, at=at))

    def __exit__(self, *error: object) -> None:
        self.depth -= 1
        self._scope.open_spans[asyncio.current_task()] -= 1
        if not self.depth and self._opening and not self._scope.is_over:
            seconds = round(time.monotonic() - self._began, 3)
            self._scope.emit(Closed(self.number, seconds, self._has_failed))
            self._has_failed = False

    def note(self, text: str) -> None:
        """Add a remark to the trace, which no model reads."""
        self._scope.emit(Noted(self.number, text))

    def fail(self) -> None:
        self._has_failed = True
