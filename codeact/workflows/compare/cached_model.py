"""Lets a trial that was cut short start again without paying for its earlier replies twice."""

import contextlib
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace

from codeact.core.events import Event, Finished, Message, Replied
from codeact.models.model import Chunk, Model, Request
from codeact.workflows.compare.trials import exchanges


class CachedModel:
    """A model that repeats its earlier replies, for as long as the prompts are the same."""

    def __init__(self, model: Model, earlier: Sequence[Event]) -> None:
        self._model, self.name, self.host = model, model.name, model.host
        self.profile = model.profile
        self.start, self.check, self.close = model.start, model.check, model.close
        self.read_ahead = model.read_ahead
        self._paid = exchanges(earlier)
        self._repeated: Replied | None = None
        self._saved = 0.0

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
        """Return the event with the time that the repeated replies took when they were first
        given."""
        if isinstance(event, Replied) and self._repeated:
            event, self._repeated = replace(self._repeated, span=event.span), None
            self._saved += event.seconds
        elif isinstance(event, Finished):
            return replace(event, seconds=round(event.seconds + self._saved, 3))
        return event


def _is_same(then: Sequence[Message], request: Request) -> bool:
    """Whether a request repeats an earlier one."""
    # A reply is stored only up to its plan's end, so a remark on what followed does not recur.
    now = request.messages
    pairs = zip(then, now, strict=False)
    return len(then) == len(now) and all(a.content.endswith(b.content) for a, b in pairs)
