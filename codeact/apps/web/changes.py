"""Tells the open pages that something has changed.

Each thing that a page shows has a version. A page asks for all that is newer than what it has, and
that request waits until there is some. So a page that lost its connection has missed nothing.
"""

import asyncio
import contextlib
import time
from collections.abc import Callable

WAIT_SECONDS = 25
STREAM_SECONDS = 0.08
"""How long the pieces of a streaming reply are gathered before the pages hear of them."""


class Changes:
    def __init__(self) -> None:
        self.version = time.time_ns() // 1000
        """The newest version. It starts from the clock, so that it also grows across restarts."""
        self._changed = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._is_closed = False

    def note(self, is_urgent: bool = True) -> int:
        """Wake the waiting pages, and return the version of what has just changed."""
        self.version += 1
        if is_urgent:
            self._wake()
        elif not self._timer:
            self._timer = asyncio.get_running_loop().call_later(STREAM_SECONDS, self._wake)
        return self.version

    async def wait(self, has_news: Callable[[], bool]) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(WAIT_SECONDS):
                while not (has_news() or self._is_closed):
                    await self._changed.wait()

    def close(self) -> None:
        self._is_closed = True
        self._wake()

    def _wake(self) -> None:
        if self._timer:
            self._timer.cancel()
        changed, self._changed, self._timer = self._changed, asyncio.Event(), None
        changed.set()
