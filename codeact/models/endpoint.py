"""A model at any OpenAI-compatible chat endpoint, called through OpenAI's SDK."""

import asyncio
import contextlib
import re
from collections.abc import AsyncGenerator
from dataclasses import asdict, replace
from typing import Any

import httpx2
import openai

from codeact.core.errors import InputError, ModelError, one_line
from codeact.core.events import Emit, Message, Usage
from codeact.core.settings.endpoints import OPENAI_URL, Endpoint, host_of
from codeact.models.client import create_client, is_event_stream
from codeact.models.failures import Failures
from codeact.models.model import Chunk, ModelProfile, Request, TransientError

DEFAULT_MODEL = "gpt-6-luna"
STALL_SECONDS = 600
"""How long a server may keep the connection alive with no word of a reply."""

_LOOKS_SECRET = re.compile(r".{16,}|(?=.*\d)(?=.*[a-zA-Z]).{6,}")
_NO_STREAM = re.compile(r"""(?i)['"`]stream['"`]|to stream this|streaming is not""")
_NO_SCHEMA = re.compile(r"(?i)response.format|schema|structured|grammar")
_NO_SYSTEM = re.compile(
    r"(?i)system role|support 'system'|developer instruction|got system|roles must alternate"
)
_MALFORMED = (ValueError, AttributeError, TypeError, LookupError, OverflowError, RecursionError)


class EndpointModel:
    """A model at an endpoint. It learns from refusals what the endpoint does not take."""

    profile = ModelProfile()

    def __init__(self, endpoint: Endpoint) -> None:
        key = endpoint.key
        self.name = endpoint.model or DEFAULT_MODEL
        self._url_setting = endpoint.setting("base-url")
        if not (host := host_of(endpoint.base_url or OPENAI_URL)):
            example = "http://localhost:11434/v1"
            raise InputError(f"{self._url_setting} must be an address such as {example}.")
        if key and not (key.isascii() and key.isprintable()):
            raise ModelError(
                f"{endpoint.key_variable} holds characters that no key has. Copy it again."
            )
        self.host: str | None = host
        self._failures = Failures(host, endpoint)
        # In a reply, a placeholder such as "not-needed" may well be an ordinary word.
        self._key = key if key and _LOOKS_SECRET.fullmatch(key) else ""
        self._must_look_up_name = not endpoint.model and not key
        self._has_responded = self._has_replied = False
        # Reasoning models refuse `temperature`, `max_tokens` and `stop`, and `stop` would also fire
        # on a draft. Endpoints sample by default, so a variant needs no parameter either.
        self._options: dict[str, Any] = {"stream": True, "stream_options": {"include_usage": True}}
        self._takes_system = self._takes_schema = True
        try:
            self._client = create_client(endpoint)
        except (ImportError, OSError, ValueError, httpx2.InvalidURL) as error:
            raise ModelError(
                f"No connection can be set up ({self._failures.quote(error)}). "
                "Check the proxy variables and SSL_CERT_FILE."
            ) from None

    async def start(self, emit: Emit) -> None:
        """Look up the name of a local server's only model, if the user gave none."""
        if not self._must_look_up_name:
            return
        names = []
        with contextlib.suppress(openai.APIError, *_MALFORMED):
            served: Any = await self._client.get("/models", cast_to=object, options={"timeout": 10})
            names = [str(model["id"]) for model in served["data"]]
        if len(names) > 1:
            listed = one_line(", ".join(names))
            raise InputError(f"{self.host} serves several models. Pass one as --model: {listed}.")
        self.name = names[0] if names else self.name
        self._must_look_up_name = False

    async def check(self) -> str:
        """Make a real call of a few tokens: only that proves the address, the key and the name."""
        await self.start(lambda event: None)
        request = Request([Message("user", "Say OK.")])
        async with contextlib.aclosing(self.stream(request)) as chunks:
            if await anext(chunks, None) is None:
                raise ModelError(f"{self.host} sent no reply. Check {self._url_setting}.")
        return f"{self.name} answers at {self.host}, where the data's profile and outputs will go"

    async def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        clock, held = asyncio.get_running_loop().time, ""
        deadline = clock() + STALL_SECONDS
        async with contextlib.aclosing(self._chunks(request)) as chunks:
            while True:
                try:
                    async with asyncio.timeout_at(deadline):
                        chunk = await anext(chunks, None)
                except TimeoutError:
                    raise ModelError(
                        f"{self.host} sent no word of a reply in {STALL_SECONDS} s. "
                        "Try again later, or use another model."
                    ) from None
                if chunk is None:
                    return
                if chunk.text or chunk.reasoning:
                    deadline = clock() + STALL_SECONDS
                text, held = self._without_key(held + chunk.text, is_last=bool(chunk.finish))
                yield replace(chunk, text=text)

    async def close(self) -> None:
        await self._client.close()

    def _without_key(self, text: str, is_last: bool) -> tuple[str, str]:
        """Return a reply's text with the key hidden, and an end that may be the key's beginning.

        Some gateways give their errors, which quote the key, as a reply.
        """
        if not self._key:
            return text, ""
        text = text.replace(self._key, "[key]")
        starts = range(max(0, len(text) - len(self._key)), 0 if is_last else len(text))
        cut = next((at for at in starts if self._key.startswith(text[at:])), len(text))
        return text[:cut], text[cut:]

    async def _chunks(self, request: Request) -> AsyncGenerator[Chunk, None]:
        """Yield a reply's chunks. No error is chained, since the SDK's own may quote the key."""
        try:
            async with await self._send(request) as parts:
                if is_event_stream(parts.response):
                    async for part in parts:
                        self._has_replied = True
                        yield self._chunk(part or {}, "delta")
                    return
                # The server does not stream, or has sent an error inside a 200.
                await parts.response.aread()
                whole = parts.response.json()
                chunk = self._chunk(whole, "message")
                finish = whole["choices"][0].get("finish_reason") or "stop"
                self._has_replied = True
                yield replace(chunk, finish=finish)
        except openai.APIStatusError as refusal:
            response = refusal.response
            body = refusal.body or response.reason_phrase or "no text"
            raise self._failures.refusal(
                self.name, body, response.status_code, response.headers
            ) from None
        except (openai.APIConnectionError, httpx2.RequestError) as error:
            raise self._failures.no_connection(error, self._has_responded) from None
        except openai.APIError as error:
            raise self._failures.refusal(self.name, error.body) from None
        except _MALFORMED:
            if self._has_replied:
                raise TransientError(f"The reply from {self.host} was garbled.") from None
            raise ModelError(
                f"{self.host} did not reply as a chat endpoint does. Check {self._url_setting}."
            ) from None

    async def _send(self, request: Request) -> openai.AsyncStream[Any]:
        """Send a request, again and again without whatever the endpoint refuses in it."""
        schema = request.schema if self._takes_schema else None
        while True:
            before = dict(self._options), self._takes_system
            try:
                # Plain JSON is asked for, since compatible servers stray from the SDK's types.
                parts = await self._client.post(
                    "/chat/completions",
                    body=self._body(request, schema),
                    cast_to=object,
                    stream=True,
                    stream_cls=openai.AsyncStream[object],
                )
            except openai.APIStatusError as error:
                self._has_responded = True
                refusal, is_invalid = error.response.text, error.status_code in (400, 422)
                # A call that ran beside this one may have adapted already.
                has_adapted = before != (self._options, self._takes_system)
                if has_adapted or self._adapt(refusal, is_invalid):
                    continue
                # Servers refuse a schema in too many ways to go by their words alone.
                if not schema or not (is_invalid or _NO_SCHEMA.search(refusal)):
                    raise
                schema = None
            else:
                self._has_responded = True
                if schema is not request.schema:
                    self._takes_schema = False
                return parts

    def _body(self, request: Request, schema: dict[str, Any] | None) -> dict[str, Any]:
        messages = [asdict(message) for message in request.messages]
        if not self._takes_system and messages[0]["role"] == "system":
            joined = "\n\n".join(message["content"] for message in messages[:2])
            messages[:2] = [{"role": "user", "content": joined}]
        body = {"model": self.name, "messages": messages, **self._options}
        if schema:
            wanted = {"name": "reply", "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": wanted}
        return body

    def _adapt(self, refusal: str, is_invalid: bool) -> bool:
        """Go without what the endpoint says that it does not take. Return whether there was any."""
        if is_invalid and "stream_options" in refusal and "stream_options" in self._options:
            del self._options["stream_options"]
        elif is_invalid and _NO_STREAM.search(refusal) and self._options["stream"]:
            self._options = {"stream": False}
        elif self._takes_system and _NO_SYSTEM.search(refusal):
            self._takes_system = False
        else:
            return False
        return True

    def _chunk(self, part: dict[str, Any], field: str) -> Chunk:
        """Return the chunk in a streamed `delta` or a whole `message`, or raise its error."""
        choice = (part.get("choices") or [{}])[0]
        is_error = part.get("object") == "error"
        if failure := part if is_error else part.get("error") or choice.get("error"):
            raise self._failures.refusal(self.name, failure)
        said, used = choice.get(field) or {}, part.get("usage") or {}
        text = said.get("content") or said.get("refusal") or ""
        reasoning = said.get("reasoning_content") or said.get("reasoning") or ""
        if isinstance(text, list):
            reasoning = [piece for piece in text if piece.get("type") != "text"] or reasoning
            text = "".join(piece["text"] for piece in text if piece.get("type") == "text")
        counts = (used.get("prompt_tokens"), used.get("completion_tokens"))
        return Chunk(
            text=text.encode(errors="replace").decode(),
            reasoning=str(reasoning),
            finish=choice.get("finish_reason"),
            # Every prompt has tokens, but some servers write zeros for what they did not count.
            usage=Usage(1, *(n if n is None else int(n) for n in counts)) if any(counts) else None,
        )
