"""A model's question to the user, when the meaning of theirs turns on a choice.

It is written as plain words, so that it works in every plan format: a question, then its choices.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from codeact.core.events import Clarified, Emit

Clarify = Callable[[str, Sequence[str]], Awaitable[str | None]]
"""Given a question and its choices, it returns a choice, the user's own words, or None."""

MAX_CHOICES = 4
MAX_QUESTION_CHARS = 300
MAX_REPLY_CHARS = 2000
_ITEM = re.compile(r"\s*(?:[-*•]|\(?(?:\d|[a-dA-D])[.)])\s+(\S.{0,200})")


@dataclass(frozen=True)
class Clarification:
    question: str
    choices: tuple[str, ...] = ()


def query_in(reply: str) -> Clarification | None:
    """Return the short question that a reply consists of, with its first few choices."""
    lines = [line for line in reply.replace("**", "").splitlines() if line.strip()]
    items = [_ITEM.fullmatch(line) for line in lines]
    first = next((at for at, item in enumerate(items) if item), len(lines))
    question = " ".join(" ".join(lines[:first]).split())
    choices = [*dict.fromkeys(item[1].strip() for item in items if item)]
    closing_lines = sum(item is None for item in items[first:])
    if not question.endswith(("?", "？", "؟")) or len(question) > MAX_QUESTION_CHARS:
        return None
    if closing_lines > 1 or len(choices) == 1:
        return None
    return Clarification(question, tuple(choices[:MAX_CHOICES]))


@dataclass
class Clarifier:
    """Puts one turn's questions to the user, if one is there, and records the replies."""

    clarify: Clarify | None
    emit: Emit
    of_model: Clarified | None = None
    """The one question that the model has asked. Every role that asks again gets its reply."""
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def for_model(self, query: Clarification) -> Clarified:
        async with self._turn:
            self.of_model = self.of_model or await self.ask(query, "model")
            return self.of_model

    async def ask(self, query: Clarification, asker: Literal["model", "loader"]) -> Clarified:
        """Without a reply, the first choice is assumed."""
        given = await self.clarify(query.question, query.choices) if self.clarify else None
        words = (given or "").encode(errors="replace").decode().strip()[:MAX_REPLY_CHARS]
        reply = words or next(iter(query.choices), "")
        clarified = Clarified(query.question, query.choices, reply, asker, is_assumed=not words)
        self.emit(clarified)
        return clarified
