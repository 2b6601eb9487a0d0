"""Any OpenAI-compatible chat endpoint."""

import contextlib
import json
import re
from collections.abc import AsyncGenerator, Sequence
from dataclasses import asdict
from typing import Any
from urllib.parse import urlsplit

import openai

from codeact.errors import InputError, ModelError, one_line
from codeact.events import Emit, Message, Usage
from codeact.models.model import Chunk, ContextFull, PassingFailure

DEFAULT_MODEL = "gpt-6-luna"
OPENAI_URL = "https://api.openai.com/v1"
CONNECT_SECONDS = 10
SILENCE_SECONDS = 180  # a reasoning model, or a local one that is loading, says nothing for long

_TOO_LONG = re.compile(r"context.(length|size|window)|maximum context|prompt is too long", re.I)


class Endpoint:
    def __init__(self, name: str | None, base_url: str | None, key: str | None) -> None:
        self.name = name or DEFAULT_MODEL
        self.host: str | None = _host(base_url or OPENAI_URL)
        self._key = key
        self._must_look_up = not name and not key
        self._has_answered = False
        # Little is sent, since each further parameter is refused by some model.
        self._options: dict[str, Any] = {"stream_options": {"include_usage": True}}
        if key and not (key.isascii() and key.isprintable()):
            raise ModelError("OPENAI_API_KEY holds characters that no key has. Copy it again.")
        try:
            self._client = openai.AsyncOpenAI(
                base_url=base_url or OPENAI_URL,
                api_key=key or "unused",  # local servers need none, but the SDK insists
                timeout=openai.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
                max_retries=0,
            )
        except (ImportError, OSError, ValueError) as error:
            raise ModelError(
                f"No connection can be set up ({one_line(error)}). "
                "Check the proxy variables and SSL_CERT_FILE."
            ) from error

    async def start(self, emit: Emit) -> None:
        """A local server with a single model needs no name."""
        if not self._must_look_up:
            return
        names = []
        with contextlib.suppress(openai.APIError, ValueError, AttributeError, TypeError):
            names = [model.id for model in (await self._client.models.list(timeout=10)).data]
        if len(names) > 1:
            listed = one_line(", ".join(names))
            raise InputError(f"{self.host} serves several models. Pass one as --model: {listed}.")
        self.name = names[0] if names else self.name
        self._must_look_up = False

    async def check(self) -> str:
        """A real call of a few tokens: only that proves the address, the key and the name."""
        await self.start(lambda event: None)
        async with contextlib.aclosing(self.stream([Message("user", "Say OK.")])) as chunks:
            if await anext(chunks, None) is None:
                raise ModelError(f"{self.host} sent no reply. Check --base-url.")
        return f"{self.name} answers at {self.host}, where the data's profile and outputs will go"

    async def stream(self, messages: Sequence[Message]) -> AsyncGenerator[Chunk, None]:
        try:
            async with await self._request(messages) as stream:
                self._has_answered = True
                if stream.response.headers.get("content-type", "").startswith("application/json"):
                    # A server that does not stream, or an error inside a 200.
                    yield self._chunk(json.loads(await stream.response.aread()), "message")
                    return
                async for part in stream:
                    yield self._chunk(part.to_dict(warnings=False), "delta")
        except openai.APIError as error:
            raise self._explain(error) from None  # the SDK's own message may quote the key
        except (ValueError, AttributeError, TypeError, LookupError) as error:
            raise ModelError(
                f"{self.host} did not reply as a chat endpoint does. Check --base-url."
            ) from error

    async def close(self) -> None:
        await self._client.close()

    async def _request(self, messages: Sequence[Message]) -> Any:
        sent: Any = [asdict(message) for message in messages]
        try:
            return await self._client.chat.completions.create(
                model=self.name, messages=sent, stream=True, **self._options
            )
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            refused = next((option for option in self._options if option in str(error)), None)
            if refused is None:
                raise
            del self._options[refused]
            return await self._request(messages)

    def _chunk(self, part: dict[str, Any], field: str) -> Chunk:
        choice = (part.get("choices") or [{}])[0]
        if failure := part.get("error") or choice.get("error"):
            raise self._failure(None, failure)
        said, used = choice.get(field) or {}, part.get("usage") or {}
        text = said.get("content") or said.get("refusal") or ""
        if isinstance(text, list):
            text = "".join(piece["text"] for piece in text if piece.get("type") == "text")
        counts = (used.get("prompt_tokens"), used.get("completion_tokens"))
        return Chunk(
            text=text.encode(errors="replace").decode(),
            reasoning=str(said.get("reasoning_content") or said.get("reasoning") or ""),
            finish=choice.get("finish_reason"),
            usage=Usage(1, *(None if n is None else int(n) for n in counts)) if used else None,
        )

    def _explain(self, error: openai.APIError) -> ModelError:
        if isinstance(error, openai.APIConnectionError):
            cause = self._quote(error.__cause__ or "") or "no answer in time"
            if self._has_answered:
                return PassingFailure(f"The connection to {self.host} failed ({cause}).")
            return ModelError(
                f"Cannot reach {self.host} ({cause}). Check --base-url, and that the server is up."
            )
        if not isinstance(error, openai.APIStatusError):
            return self._failure(None, error.body or error.message)
        wait = None
        with contextlib.suppress(ValueError):
            wait = float(error.response.headers.get("retry-after", ""))
        return self._failure(error.status_code, error.body or error.message, wait)

    def _failure(self, status: int | None, body: object, wait: float | None = None) -> ModelError:
        details: dict[str, Any] = body if isinstance(body, dict) else {"message": body}
        if status is None and isinstance(details.get("code"), int):
            status = details["code"]
        said = self._quote(details.get("message") or details)
        if status in (401, 403) or (status == 400 and "api key" in said.lower()):
            problem = "refused the key" if self._key else "wants a key"
            return ModelError(f"{self.host} {problem} ({said}). Check OPENAI_API_KEY.")
        if status == 402 or "insufficient_quota" in str(details):
            return ModelError(f"The account at {self.host} has no credit left ({said}). Top it up.")
        if status == 404:
            return ModelError(
                f"{self.host} has no model {self.name!r} at that address ({said}). "
                "Check --model, and --base-url, which mostly ends in /v1."
            )
        if _TOO_LONG.search(str(details)):
            return ContextFull(said)
        if status is None or status in (408, 409, 429) or status >= 500:
            return PassingFailure(f"{self.host} failed ({status or 'error'}: {said}).", wait)
        return ModelError(f"{self.host} refused the request ({status}: {said}). Check --model.")

    def _quote(self, cause: object) -> str:
        """Servers echo a wrong key. A key of a few letters is a placeholder, and no secret."""
        secret = self._key if self._key and len(self._key) >= 8 else None
        return one_line(str(cause).replace(secret, "[key]") if secret else cause)


def _host(url: str) -> str:
    """The part of the address that is safe to show: a path or a user name may be a secret."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.netloc.rpartition("@")[2]
    raise InputError("--base-url must be an address such as http://localhost:11434/v1.")
