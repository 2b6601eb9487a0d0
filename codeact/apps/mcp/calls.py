"""Carries out the calls one at a time, and answers each before a host's patience ends."""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from codeact.core.progress import Notice, Progress
from codeact.core.text import printable
from codeact.core.threads import TIDY_SECONDS

if TYPE_CHECKING:
    from codeact.core.events import Event

T = TypeVar("T")
U = TypeVar("U")
Report = Callable[[float, None, str], Awaitable[None]]

PROGRESS_SECONDS = 2
IDLE_SECONDS = 3600
"""A host may keep its servers for weeks, and a kernel may hold gigabytes."""


@dataclass(eq=False)
class _Work(Generic[T]):
    call: object
    task: "asyncio.Task[T]"


class Calls(Generic[T]):
    """Work that outlasts its call goes on. The same call, made again, waits for that work."""

    def __init__(self, wait_seconds: float, rest: Callable[[], Awaitable[None]]) -> None:
        """`rest` is called once there has been nothing to do for a long time."""
        self._wait_seconds, self._rest = wait_seconds, rest
        self._idle: asyncio.TimerHandle | None = None
        self._turn = asyncio.Lock()
        self._running: set[asyncio.Task[Any]] = set()
        self._promised: list[_Work[T]] = []
        """The work whose calls were told to come back."""
        self._doing = ""

    def hear(self, event: "Event") -> None:
        """Note slow preparation for the next report of progress. Notices go to the host's log."""
        self._doing = event.task if isinstance(event, Progress) else ""
        if isinstance(event, Notice):
            print(printable(event.text), file=sys.stderr)

    async def result(
        self, call: object, do: Callable[[], Awaitable[T]], report: Report, doing: str
    ) -> T | None:
        """Return what `do` gives, or None if it is still at work. Cancelling this stops it."""
        if self._idle:
            self._idle.cancel()
        self._idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._start, self._rest)
        if work := next((one for one in self._promised if one.call == call), None):
            self._promised.remove(work)
        else:
            # After this call, the result of an earlier one could be out of date.
            self._promised.clear()
            work = _Work(call, self._start(do))
        began = time.monotonic()
        try:
            while (left := began + self._wait_seconds - time.monotonic()) > 0:
                if (await asyncio.wait([work.task], timeout=min(left, PROGRESS_SECONDS)))[0]:
                    return work.task.result()
                await report(round(time.monotonic() - began, 3), None, self._doing or doing)
        except BaseException:
            work.task.cancel()
            raise
        self._promised.append(work)
        return None

    async def stop(self) -> None:
        for task in self._running:
            task.cancel()
        if self._running:
            await asyncio.wait(self._running, timeout=TIDY_SECONDS)

    def _start(self, do: Callable[[], Awaitable[U]]) -> "asyncio.Task[U]":
        async def in_turn() -> U:
            async with self._turn:
                self._doing = ""
                return await do()

        task = asyncio.create_task(in_turn())
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task
