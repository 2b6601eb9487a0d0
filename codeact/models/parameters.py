"""What is sent to an endpoint beside the messages, and how that changes when it is refused."""

import re
from dataclasses import asdict, dataclass, field
from typing import Any

from codeact.models.model import Request

TEMPERATURE = 0.2
REASONING_TEMPERATURE = 0.6
"""Reasoning that is sampled more narrowly than this tends to go round in circles."""
VARIED_TEMPERATURE = 0.8
MIN_REPLY_TOKENS = 600
MAX_REPLY_TOKENS = 16_384

_NO_STREAM = re.compile(r"""(?i)['"`]stream['"`]|to stream this|streaming is not""")
_NO_SYSTEM = re.compile(
    r"(?i)system role|support 'system'|developer instruction|got system|roles must alternate"
)
_AFFORDABLE = re.compile(r"can only afford (\d{1,12})")


@dataclass
class Parameters:
    """Little is sent: reasoning models refuse `max_tokens` and `stop`, which a draft would fire."""

    chosen: dict[str, Any]
    """The user's `params`, which win over every default."""
    sets_temperature: bool
    """Services tune their own default, where a server that one runs oneself mostly samples at 1."""
    reasons: bool = False
    streams: bool = True
    asks_for_usage: bool = True
    takes_system: bool = True
    affordable: dict[str, int] = field(default_factory=dict)

    def body(self, model: str, request: Request, schema: dict[str, Any] | None) -> dict[str, Any]:
        messages = [asdict(message) for message in request.messages]
        if not self.takes_system and messages[0]["role"] == "system":
            joined = "\n\n".join(message["content"] for message in messages[:2])
            messages[:2] = [{"role": "user", "content": joined}]
        body = {"model": model, "messages": messages}
        sent: dict[str, Any] = {"stream": self.chosen.get("stream", self.streams)}
        if sent["stream"] and self.asks_for_usage:
            sent["stream_options"] = {"include_usage": True}
        if self.sets_temperature:
            usual = REASONING_TEMPERATURE if self.reasons else TEMPERATURE
            sent["temperature"] = VARIED_TEMPERATURE if request.variant else usual
        if schema:
            wanted = {"name": "reply", "schema": schema}
            sent["response_format"] = {"type": "json_schema", "json_schema": wanted}
        return {**body, **sent, **self.chosen, **self.affordable}

    def adapt(self, status: int, refusal: str) -> None:
        """Go without what the endpoint says that it does not take, if it names anything."""
        is_invalid = status in (400, 422)
        if is_invalid and "stream_options" in refusal and self.asks_for_usage:
            self.asks_for_usage = False
        elif is_invalid and "temperature" in refusal.lower() and self.sets_temperature:
            self.sets_temperature = False
        elif is_invalid and _NO_STREAM.search(refusal) and self.streams:
            self.streams = False
        elif _NO_SYSTEM.search(refusal):
            self.takes_system = False
        elif status == 402 and (found := _AFFORDABLE.search(refusal)):
            self._limit_reply(int(found[1]))

    def _limit_reply(self, affordable: int) -> None:
        """OpenRouter wants credit for the longest reply that the request allows."""
        name = "max_completion_tokens" if "max_completion_tokens" in self.chosen else "max_tokens"
        # The margin is for the next calls, each of which lowers the balance.
        limit = min(MAX_REPLY_TOKENS, affordable * 3 // 4)
        if MIN_REPLY_TOKENS <= limit < self.affordable.get(name, limit + 1):
            self.affordable = {name: limit}
