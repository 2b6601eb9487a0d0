"""Work that goes on after the request that began it, and that a page can watch and stop."""

import asyncio
from collections.abc import Awaitable, Callable

from codeact.apps.web.problems import Busy, Failed, Problem, problem_of
from codeact.core.events import Drafted, Emit, Event, Progress
from codeact.core.threads import TIDY_SECONDS


class Job:
    """One piece of work at a time, with its progress and how the last one failed."""

    def __init__(self, touch: Callable[[bool], object]) -> None:
        """`touch` is called after each change, with whether the pages should hear it at once."""
        self._touch = touch
        self._task: asyncio.Task[None] | None = None
        self.kind = ""
        self.text = ""
        """What the user typed for this work. It stays after a failure, for the retry."""
        self.progress: Progress | None = None
        self.problem: Problem | None = None

    @property
    def is_running(self) -> bool:
        return self._task is not None

    def check_free(self) -> None:
        if self.is_running:
            raise Busy("Other work is under way here. Wait for it, or stop it.")

    def start(self, kind: str, work: Callable[[], Awaitable[object]], text: str = "") -> None:
        self.check_free()
        self.kind, self.text, self.progress, self.problem = kind, text, None, None
        self._task = asyncio.create_task(self._run(work))
        self._task.add_done_callback(self._end)
        self._touch(True)

    async def run(self, kind: str, work: Callable[[], Awaitable[object]]) -> None:
        """Do work for a request that waits, and that reports a failure itself."""
        self.start(kind, work)
        await self.wait()
        self.raise_failure()

    def raise_failure(self) -> None:
        if problem := self.problem:
            self.dismiss()
            raise Failed(problem)

    async def wait(self) -> None:
        if self._task:
            await asyncio.wait([self._task])

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task], timeout=TIDY_SECONDS)

    def dismiss(self) -> None:
        self.problem = None
        self._touch(True)

    def listener(self, hear: Emit = lambda _: None) -> Emit:
        """Return a listener for any thread. It notes progress, and calls `hear` on the loop."""
        loop = asyncio.get_running_loop()

        def follow(event: Event) -> None:
            self.progress = None
            if isinstance(event, Progress) and not 0 < event.total <= event.done:
                self.progress = event
            hear(event)
            self._touch(not isinstance(event, Drafted | Progress))

        def listen(event: Event) -> None:
            loop.call_soon_threadsafe(follow, event)

        return listen

    async def _run(self, work: Callable[[], Awaitable[object]]) -> None:
        try:
            await work()
        except Exception as error:  # No request is left to raise it to, so the page shows it.
            self.problem = problem_of(error)

    def _end(self, task: object) -> None:
        self._task = self.progress = None
        self._touch(True)
