"""A model at any OpenAI-compatible chat endpoint, called through OpenAI's SDK."""

import asyncio
import contextlib
import re
from collections.abc import AsyncGenerator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from codeact.core.errors import InputError, ModelError, one_line
from codeact.core.events import Emit, Message, Usage
from codeact.core.network import is_loopback
from codeact.core.settings.endpoints import OPENAI_URL, Endpoint, host_of
from codeact.models.client import create_client, is_event_stream
from codeact.models.failures import Failures
from codeact.models.model import Chunk, ModelProfile, Request, TransientError
from codeact.models.ollama import Ollama, as_openai
from codeact.models.parameters import Parameters
from codeact.models.tool_calls import ToolCall, refused_call

DEFAULT_MODEL = "gpt-6-luna"
FIRST_WORD_SECONDS = 1800
"""A model that reasons unseen, or that reads a long prompt on a slow CPU, says nothing for long."""
STALL_SECONDS = 600
"""A reply that has begun, and then stands still for this long, is taken as broken."""

_OLLAMA_PORT = 11434
_LOOKS_SECRET = re.compile(r".{16,}|(?=.*\d)(?=.*[a-zA-Z]).{6,}")
_NO_SCHEMA = re.compile(r"(?i)response.format|schema|structured|grammar")
_MALFORMED = (ValueError, AttributeError, TypeError, LookupError, OverflowError, RecursionError)


class EndpointModel:
    """A model at an endpoint. It learns from refusals what the endpoint does not take."""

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
        address = urlsplit(endpoint.base_url or OPENAI_URL)
        is_local = address.scheme == "http" or is_loopback(address.hostname or "")
        is_self_hosted = not endpoint.is_azure and (is_local or address.port == _OLLAMA_PORT)
        self.profile = ModelProfile(is_self_hosted=is_self_hosted)
        self._parameters = Parameters(dict(endpoint.params), sets_temperature=is_self_hosted)
        self._takes_schema = True
        self._may_be_ollama = is_self_hosted and address.path.rstrip("/").endswith("/v1")
        self._ollama: Ollama | None = None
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

    def read_ahead(self, system: str, cache: Path | None) -> None:
        """Do nothing, since an endpoint is sent nothing before there is a question."""

    async def check(self) -> str:
        """Make a real call of a few tokens: only that proves the address, the key and the name."""
        await self.start(lambda event: None)
        request = Request([Message("user", "Say OK.")])
        async with contextlib.aclosing(self.stream(request)) as chunks:
            if await anext(chunks, None) is None:
                raise ModelError(f"{self.host} sent no reply. Check {self._url_setting}.")
        return f"{self.name} answers at {self.host}, where the data's profile and outputs will go"

    async def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        clock, held, has_begun = asyncio.get_running_loop().time, "", False
        deadline = clock() + FIRST_WORD_SECONDS
        async with contextlib.aclosing(self._chunks(request)) as chunks:
            while True:
                try:
                    async with asyncio.timeout_at(deadline):
                        chunk = await anext(chunks, None)
                except TimeoutError:
                    if has_begun:
                        raise TransientError(f"The reply from {self.host} stood still.") from None
                    raise ModelError(
                        f"{self.host} sent no word of a reply in {FIRST_WORD_SECONDS:,} s. "
                        "Try again later, or use another model."
                    ) from None
                if chunk is None:
                    return
                if chunk.text or chunk.reasoning:
                    deadline, has_begun = clock() + STALL_SECONDS, True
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
        call = ToolCall()
        try:
            async with await self._send(request) as parts:
                if is_event_stream(parts.response):
                    async for part in parts:
                        self._has_replied = True
                        yield self._chunk(part or {}, "delta", call)
                    return
                # The server does not stream, or has sent an error inside a 200.
                await parts.response.aread()
                chunk = self._chunk(parts.response.json(), "message", call)
                self._has_replied = True
                yield chunk
        except (openai.APIConnectionError, httpx2.RequestError) as error:
            raise self._failures.no_connection(error, self._has_responded) from None
        except openai.APIError as error:
            if refused := refused_call(error.body):
                yield refused.ending(Chunk(finish="stop"))
            elif isinstance(error, openai.APIStatusError):
                response = error.response
                body = error.body or response.reason_phrase or "no text"
                raise self._failures.refusal(
                    self.name, body, response.status_code, response.headers
                ) from None
            else:
                raise self._failures.refusal(self.name, error.body) from None
        except _MALFORMED:
            if self._has_replied:
                raise TransientError(f"The reply from {self.host} was garbled.") from None
            raise ModelError(
                f"{self.host} did not reply as a chat endpoint does. Check {self._url_setting}."
            ) from None

    async def _send(self, request: Request) -> openai.AsyncStream[Any]:
        """Send a request, again and again without whatever the endpoint refuses in it."""
        # The question stays open until a reply has come, since the server may not be up yet.
        if self._may_be_ollama and not (self._ollama or self._has_replied):
            self._ollama = await Ollama.find(self._client, self.name)
            self._parameters.reasons = bool(self._ollama and self._ollama.reasons)
        schema = request.schema if self._takes_schema else None
        while True:
            body = self._parameters.body(self.name, request, schema)
            try:
                # Plain JSON is asked for, since compatible servers stray from the SDK's types.
                parts = await self._client.post(
                    self._ollama.chat_url if self._ollama else "/chat/completions",
                    body=self._ollama.request(body) if self._ollama else body,
                    cast_to=object,
                    stream=True,
                    stream_cls=openai.AsyncStream[object],
                )
            except openai.APIStatusError as error:
                self._has_responded = True
                refusal, status = error.response.text, error.status_code
                # A call that ran beside this one may have adapted already.
                if body == self._parameters.body(self.name, request, schema):
                    self._parameters.adapt(status, refusal)
                if body != self._parameters.body(self.name, request, schema):
                    continue
                # Servers refuse a schema in too many ways to go by their words alone.
                if not schema or not (status in (400, 422) or _NO_SCHEMA.search(refusal)):
                    raise
                schema = None
            else:
                self._has_responded = True
                if schema is not request.schema:
                    self._takes_schema = False
                return parts

    def _chunk(self, part: dict[str, Any], field: str, call: ToolCall) -> Chunk:
        """Return the chunk in a streamed `delta` or a whole `message`, or raise its error."""
        if self._ollama and "message" in part:
            part = as_openai(part)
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
        finish = choice.get("finish_reason")
        if field == "message":
            finish = part["choices"][0].get("finish_reason") or "stop"
        self._parameters.reasons |= bool(reasoning) or "<think>" in text
        if part.get("system_fingerprint") == "fp_ollama" and not self.profile.is_self_hosted:
            self.profile = ModelProfile(is_self_hosted=True)  # A gateway stands in front of it.
            self._parameters.sets_temperature = True
        chunk = Chunk(
            text=text,
            # Like reasoning, a tool call is paid for as it grows, and is not shown meanwhile.
            reasoning=str(reasoning) + call.add(said.get("tool_calls") or []),
            finish=finish,
            usage=_usage(used),
        )
        chunk = call.ending(chunk)
        return replace(chunk, text=chunk.text.encode(errors="replace").decode())


def _usage(used: dict[str, Any]) -> Usage | None:
    counts = (used.get(f"{kind}_tokens") for kind in ("prompt", "completion", "total"))
    prompt, completion, total = (count if count is None else int(count) for count in counts)
    if prompt and total:  # xAI and Gemini count reasoning in the total alone.
        completion = max(completion or 0, total - prompt)
    # Every prompt has tokens, but some servers write zeros for what they did not count.
    return Usage(1, prompt, completion) if prompt or completion else None
