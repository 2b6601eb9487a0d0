"""Ollama's own chat API, in the terms of OpenAI's.

Ollama's `/v1` cannot set the context, which is mostly 4,096 tokens, and drops what does not fit in
silence. Its own API can set the context, and can refuse a prompt that is too long.
"""

import math
from typing import Any, Self

import openai

CONTEXT_STEP = 16_384
"""The context grows in large steps, since each one makes Ollama load the model again."""
REPLY_TOKENS = 4096
CHARS_PER_TOKEN = 3
"""Tables take more tokens than prose does."""

_OUTSIDE_OPTIONS = ("model", "messages", "stream", "think", "keep_alive")


class Ollama:
    """One model on an Ollama server."""

    def __init__(self, root: str, reasons: bool) -> None:
        self.chat_url, self.reasons = f"{root}/api/chat", reasons
        self._context = CONTEXT_STEP

    @classmethod
    async def find(cls, client: openai.AsyncOpenAI, model: str) -> Self | None:
        """Return the model, if it is Ollama that serves it at the client's address."""
        root = str(client.base_url).rstrip("/").removesuffix("/v1")
        try:
            about: Any = await client.get(
                f"{root}/api/version", cast_to=object, options={"timeout": 10}
            )
            if not isinstance(about, dict) or "version" not in about:
                return None
            shown: Any = await client.post(
                f"{root}/api/show", body={"model": model}, cast_to=object, options={"timeout": 60}
            )
        except (openai.APIError, ValueError):
            return None
        if not isinstance(shown, dict) or "details" not in shown:
            return None
        return cls(root, "thinking" in (shown.get("capabilities") or ()))

    def request(self, body: dict[str, Any]) -> dict[str, Any]:
        """Return Ollama's form of a request. Ollama caps the context at the model's own."""
        options = dict(body)
        request = {name: options.pop(name) for name in _OUTSIDE_OPTIONS if name in options}
        options.pop("stream_options", None)
        if effort := options.pop("reasoning_effort", None):
            request["think"] = False if effort == "none" else effort
        if wanted := options.pop("response_format", None):
            request["format"] = wanted.get("json_schema", {}).get("schema", "json")
        if limit := options.pop("max_tokens", None):
            options["num_predict"] = limit
        chars = sum(len(message["content"]) for message in body["messages"])
        steps = math.ceil((chars / CHARS_PER_TOKEN + REPLY_TOKENS) / CONTEXT_STEP)
        self._context = max(self._context, steps * CONTEXT_STEP)
        nested = options.pop("options", {})
        options = {"num_ctx": self._context, **options, **nested}
        return {**request, "options": options, "truncate": False, "shift": False}


def as_openai(part: dict[str, Any]) -> dict[str, Any]:
    """Return OpenAI's form of a whole reply, or of one streamed part."""
    said = {**part["message"], "reasoning": part["message"].get("thinking")}
    finish = (part.get("done_reason") or "stop") if part.get("done") else None
    return {
        "choices": [{"delta": said, "message": said, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": part.get("prompt_eval_count"),
            "completion_tokens": part.get("eval_count"),
        },
    }
