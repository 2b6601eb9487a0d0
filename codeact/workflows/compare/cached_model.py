"""A trial that was cut short starts again in a clean kernel, with the replies already paid for."""

import contextlib
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace

from codeact.core.events import Emit, Event, Finished, Message, Replied
from codeact.models.model import Chunk, Model, Request
from codeact.workflows.compare.trials import exchanges


class Resumed:
    """A model that repeats its earlier replies, for as long as the prompts are the same."""

    def __init__(self, model: Model, earlier: Sequence[Event]) -> None:
        self._model, self.name, self.host = model, model.name, model.host
        self.profile = model.profile
        self._paid = exchanges(earlier)
        self._repeated: Replied | None = None
        self._saved = 0.0

    async def start(self, emit: Emit) -> None:
        await self._model.start(emit)

    async def check(self) -> str:
        return await self._model.check()

    async def close(self) -> None:
        await self._model.close()

    async def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        # Calls that ran at once may come in another order this time.
        same = (at for at, (then, _) in enumerate(self._paid) if _is_same(then.messages, request))
        if (at := next(same, None)) is not None:
            self._repeated = reply = self._paid.pop(at)[1]
            yield Chunk(reply.text, finish=reply.finish, usage=reply.usage)
            return
        async with contextlib.aclosing(self._model.stream(request)) as chunks:
            async for chunk in chunks:
                yield chunk

    def timed(self, event: Event) -> Event:
        """With the time that the repeated replies had taken."""
        if isinstance(event, Replied) and self._repeated:
            event, self._repeated = replace(self._repeated, span=event.span), None
            self._saved += event.seconds
        elif isinstance(event, Finished):
            return replace(event, seconds=round(event.seconds + self._saved, 3))
        return event


def _is_same(then: Sequence[Message], request: Request) -> bool:
    """A reply is kept up to its plan's end, so a remark on what followed does not come again."""
    now = request.messages
    pairs = zip(then, now, strict=False)
    return len(then) == len(now) and all(a.content.endswith(b.content) for a, b in pairs)
