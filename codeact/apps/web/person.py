"""The questions that a turn puts to the person at the page, who replies with a later request."""

import asyncio
from collections.abc import Callable, Sequence

from codeact.agent.run.clarifying import Clarification
from codeact.apps.web.problems import NotFound, for_the_page


class Person:
    def __init__(self, touch: Callable[[], object]) -> None:
        self._touch = touch
        self._reply: asyncio.Future[str | None] | None = None
        self._edited: str | None = None
        self.query: Clarification | None = None
        """The clarifying question that waits for a reply."""

    async def clarify(self, question: str, choices: Sequence[str]) -> str | None:
        self.query = Clarification(for_the_page(question), tuple(choices))
        return await self._wait()

    async def confirm(self, code: str) -> str | None:
        """Wait for the word on a cell, which the page already shows among the turn's steps."""
        if code == self._edited:  # The user has just written it, and need not be asked again.
            self._edited = None
            return code
        wanted = await self._wait()
        self._edited = None if wanted == code else wanted
        return wanted

    def reply(self, text: str | None) -> None:
        if not self._reply or self._reply.done():
            raise NotFound("Nothing is waiting for a reply.")
        self._reply.set_result(text)

    async def _wait(self) -> str | None:
        self._reply = asyncio.get_running_loop().create_future()
        self._touch()
        try:
            return await self._reply
        finally:
            self._reply = self.query = None
            self._touch()
