"""Any OpenAI-compatible chat endpoint. OpenAI's SDK is not used: importing it takes longer than
all the rest of a question."""

import asyncio
import contextlib
import json
import os
import re
from collections.abc import AsyncGenerator
from dataclasses import asdict, replace
from typing import Any
from urllib.parse import urlsplit

import httpx2

from codeact.core.errors import InputError, ModelError, one_line
from codeact.core.events import Emit, Message, Usage
from codeact.core.settings.endpoints import COMMON_KEY, OPENAI_URL, Place, host_of
from codeact.models import sse
from codeact.models.failures import Failures
from codeact.models.model import DONE, Chunk, ModelProfile, Request, TransientError

DEFAULT_MODEL = "gpt-6-luna"
CONNECT_SECONDS = 10
SILENCE_SECONDS = 180  # a reasoning model, or a local one that is loading, says nothing for long
STALL_SECONDS = 600
"""With no word of a reply, while the server keeps the connection alive."""
MIN_SECRET_CHARS = 6
"""A shorter key is a placeholder."""

_OF_ACCOUNT = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_LOOKS_SECRET = re.compile(r".{16,}|(?=.*\d)(?=.*[a-zA-Z]).{6,}")
_NO_STREAM = re.compile(r"""(?i)['"`]stream['"`]|to stream this|streaming is not""")
_NO_SCHEMA = re.compile(r"(?i)response.format|schema|structured|grammar")
_NO_SYSTEM = re.compile(
    r"(?i)system role|support 'system'|developer instruction|got system|roles must alternate"
)


class _Refusal(Exception):
    def __init__(self, response: httpx2.Response, content: bytes) -> None:
        self.status, self.headers = response.status_code, response.headers
        self.body: object = content.decode(errors="replace").strip() or response.reason_phrase
        with contextlib.suppress(ValueError, RecursionError):
            self.body = json.loads(content)


class Endpoint:
    profile = ModelProfile()

    def __init__(self, place: Place) -> None:
        name, base_url, key = place.model, place.base_url, place.key
        self.name = name or DEFAULT_MODEL
        if not (host := host_of(base_url or OPENAI_URL)):
            raise InputError("--base-url must be an address such as http://localhost:11434/v1.")
        self._address = place.setting("base-url")
        self.host: str | None = host
        secrets = (key or "", urlsplit(base_url or "").password or "")
        self._failures = Failures(host, place, [s for s in secrets if len(s) >= MIN_SECRET_CHARS])
        # In a reply, a placeholder such as "not-needed" may well be an ordinary word.
        self._key = key if key and _LOOKS_SECRET.fullmatch(key) else ""
        self._must_look_up = not name and not key
        self._has_answered = self._has_replied = False
        # Little is sent, since each further parameter is refused by some model.
        self._options: dict[str, Any] = {"stream": True, "stream_options": {"include_usage": True}}
        self._takes_system = self._takes_schema = True
        if key and not (key.isascii() and key.isprintable()):
            raise ModelError(
                f"{place.key_variable} holds characters that no key has. Copy it again."
            )
        try:
            self._client = httpx2.AsyncClient(
                base_url=base_url or OPENAI_URL,
                headers=_headers(key, is_common=place.key_variable == COMMON_KEY),
                timeout=httpx2.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
                follow_redirects=True,
            )
        except (ImportError, OSError, ValueError, httpx2.InvalidURL) as error:
            raise ModelError(
                f"No connection can be set up ({one_line(error)}). "
                "Check the proxy variables and SSL_CERT_FILE."
            ) from error

    async def start(self, emit: Emit) -> None:
        """A local server with a single model needs no name."""
        if not self._must_look_up:
            return
        names = []
        with contextlib.suppress(httpx2.HTTPError, ValueError, LookupError, TypeError):
            async with self._client.stream("GET", "models", timeout=10) as response:
                served = await sse.whole(response.raise_for_status().aiter_bytes())
            names = [str(model["id"]) for model in served["data"]]
        if len(names) > 1:
            listed = one_line(", ".join(names))
            raise InputError(f"{self.host} serves several models. Pass one as --model: {listed}.")
        self.name = names[0] if names else self.name
        self._must_look_up = False

    async def check(self) -> str:
        """A real call of a few tokens: only that proves the address, the key and the name."""
        await self.start(lambda event: None)
        request = Request([Message("user", "Say OK.")])
        async with contextlib.aclosing(self.stream(request)) as chunks:
            if await anext(chunks, None) is None:
                raise ModelError(f"{self.host} sent no reply. Check {self._address}.")
        return f"{self.name} answers at {self.host}, where the data's profile and outputs will go"

    async def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        """Endpoints sample by default, so a variant needs no parameter."""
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
        await self._client.aclose()

    def _without_key(self, text: str, is_last: bool) -> tuple[str, str]:
        """Some gateways give their errors as a reply. What may begin the key waits a chunk."""
        if not self._key:
            return text, ""
        text = self._failures.hide(text)
        starts = range(max(0, len(text) - len(self._key)), 0 if is_last else len(text))
        cut = next((at for at in starts if self._key.startswith(text[at:])), len(text))
        return text[:cut], text[cut:]

    async def _chunks(self, request: Request) -> AsyncGenerator[Chunk, None]:
        try:
            async with contextlib.aclosing(await self._request(request)) as response:
                self._has_answered = True
                kind = response.headers.get("content-type", "")
                if kind.startswith("text/html"):
                    raise ValueError(kind)
                if kind.startswith("application/json"):
                    # A server that does not stream, or an error inside a 200.
                    whole = await sse.whole(response.aiter_bytes())
                    chunk = self._chunk(whole, "message")
                    finish = whole["choices"][0].get("finish_reason") or "stop"
                    self._has_replied = True
                    yield replace(chunk, finish=finish)
                    return
                async for part in sse.streamed(response.aiter_bytes()):
                    self._has_replied = True
                    yield Chunk(finish=DONE) if part is None else self._chunk(part, "delta")
        except _Refusal as refusal:
            body = refusal.body or "no text"
            raise self._failures.explain(self.name, refusal.status, body, refusal.headers) from None
        except httpx2.RequestError as error:
            raise self._explain(error) from None  # its own message may quote the key
        except (ValueError, AttributeError, TypeError, LookupError, OverflowError, RecursionError):
            if self._has_replied:
                raise TransientError(f"The reply from {self.host} was garbled.") from None
            raise ModelError(
                f"{self.host} did not reply as a chat endpoint does. Check {self._address}."
            ) from None

    async def _request(self, request: Request) -> httpx2.Response:
        schema = request.schema if self._takes_schema else None
        while True:
            sent: Any = [asdict(message) for message in request.messages]
            if not self._takes_system and sent[0]["role"] == "system":
                sent[:2] = [
                    {"role": "user", "content": "\n\n".join(m["content"] for m in sent[:2])}
                ]
            known = dict(self._options), self._takes_system
            form = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
            options: dict[str, Any] = self._options | ({"response_format": form} if schema else {})
            try:
                response = await self._post({"model": self.name, "messages": sent, **options})
            except _Refusal as error:
                self._has_answered = True
                refusal, status = str(error.body), error.status
                # A call that ran beside this one may have adapted already.
                if known != (self._options, self._takes_system) or self._adapt(refusal, status):
                    continue
                # Servers word this refusal in too many ways to go by their words alone.
                if not schema or not (status in (400, 422) or _NO_SCHEMA.search(refusal)):
                    raise
                schema = None
            else:
                self._takes_schema &= schema is request.schema
                return response

    async def _post(self, body: dict[str, Any]) -> httpx2.Response:
        request = self._client.build_request("POST", "chat/completions", json=body)
        response = await self._client.send(request, stream=True)
        if response.is_success:
            return response
        async with contextlib.aclosing(response):
            raise _Refusal(response, await sse.content(response.aiter_bytes()))

    def _adapt(self, refusal: str, status: int) -> bool:
        """Go without what the endpoint says that it does not take."""
        is_invalid = status in (400, 422)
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
        choice = (part.get("choices") or [{}])[0]
        is_error = part.get("object") == "error"
        if failure := part if is_error else part.get("error") or choice.get("error"):
            raise self._failures.explain(self.name, None, failure, {})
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
            # No prompt has no tokens: some servers write zeros for what they did not count.
            usage=Usage(1, *(n if n is None else int(n) for n in counts)) if any(counts) else None,
        )

    def _explain(self, fault: httpx2.RequestError) -> ModelError:
        is_dropped = isinstance(
            fault, httpx2.ReadError | httpx2.WriteError | httpx2.RemoteProtocolError
        )
        cause = self._failures.quote(fault) or ("reset" if is_dropped else "no answer in time")
        # A server that took the request and hung up is there, though it has never answered.
        if self._has_answered or is_dropped:
            return TransientError(f"The connection to {self.host} failed ({cause}).")
        if isinstance(fault, httpx2.ReadTimeout):
            return ModelError(
                f"{self.host} took the request, and said nothing for {SILENCE_SECONDS} s. "
                "It may still be loading the model: try again later."
            )
        return ModelError(
            f"Cannot reach {self.host} ({cause}). Check {self._address}, and that the server is up."
        )


def _headers(key: str | None, is_common: bool) -> httpx2.Headers:
    """Those that OpenAI's SDK takes from the environment are the common endpoint's alone."""
    # Some local servers need no key, and yet insist on the header.
    headers = httpx2.Headers({"Authorization": f"Bearer {key or 'unused'}"})
    headers.update({"Accept": "application/json", "User-Agent": "codeact"})
    if is_common:
        headers.update({name: os.environ[v] for name, v in _OF_ACCOUNT.items() if os.getenv(v)})
        lines = (line.partition(":") for line in os.getenv("OPENAI_CUSTOM_HEADERS", "").split("\n"))
        headers.update({name.strip(): value.strip() for name, colon, value in lines if colon})
    return headers
