"""A trial that was cut short starts again in a clean kernel, with the replies already paid for."""

import contextlib
from collections import deque
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace

from codeact.events import Emit, Event, Finished, Message, Prompted, Replied
from codeact.models.model import Chunk, Model


class Resumed:
    """A model that repeats its earlier replies, for as long as the prompts are the same."""

    def __init__(self, model: Model, earlier: Sequence[Event]) -> None:
        self._model, self.name, self.host = model, model.name, model.host
        self._paid: deque[tuple[Prompted, Replied]] = deque()
        prompt = None
        for event in earlier:
            if isinstance(event, Prompted):
                prompt = event
            elif isinstance(event, Replied) and prompt:
                self._paid.append((prompt, event))
        self._repeated: Replied | None = None
        self._saved = 0.0

    async def start(self, emit: Emit) -> None:
        await self._model.start(emit)

    async def check(self) -> str:
        return await self._model.check()

    async def close(self) -> None:
        await self._model.close()

    async def stream(self, messages: Sequence[Message]) -> AsyncGenerator[Chunk, None]:
        if self._paid and _is_same(self._paid[0][0].messages, messages):
            self._repeated = reply = self._paid.popleft()[1]
            yield Chunk(reply.text, finish=reply.finish, usage=reply.usage)
            return
        self._paid.clear()
        async with contextlib.aclosing(self._model.stream(messages)) as chunks:
            async for chunk in chunks:
                yield chunk

    def timed(self, event: Event) -> Event:
        """With the time that the repeated replies had taken."""
        if isinstance(event, Replied) and self._repeated:
            event, self._repeated = self._repeated, None
            self._saved += event.seconds
        elif isinstance(event, Finished):
            return replace(event, seconds=round(event.seconds + self._saved, 3))
        return event


def _is_same(then: Sequence[Message], now: Sequence[Message]) -> bool:
    """A reply is kept up to its plan's end, so a remark on what followed does not come again."""
    pairs = zip(then, now, strict=False)
    return len(then) == len(now) and all(a.content.endswith(b.content) for a, b in pairs)
