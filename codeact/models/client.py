"""Sets up OpenAI's SDK for one endpoint, and keeps it from sending what is meant for another."""

import os
import re
import string
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import quote, urlsplit

import httpx2
import openai

from codeact.core.network import is_loopback
from codeact.core.settings.endpoints import AZURE_TOKEN, COMMON_KEY, OPENAI_URL, Endpoint
from codeact.models.model import DONE

CONNECT_SECONDS = 10
MAX_OBJECT_BYTES = 16 * 2**20

_EVENT_END = re.compile(rb"\n\n|\r\r|\r\n\r\n")
_DONE_CHUNK = f'data: {{"choices": [{{"finish_reason": "{DONE}"}}]}}\n\n'.encode()


def create_client(endpoint: Endpoint) -> openai.AsyncOpenAI:
    """Return a client that does not retry, since `read_reply` does, and also for broken streams."""
    address = urlsplit(endpoint.base_url or OPENAI_URL)
    # The SDK insists on a key, and so do some local servers that never check it.
    key = endpoint.key or "unused"
    transport = None
    if is_loopback(address.hostname or ""):
        # A client that is given its transport reads no proxy variable. Plain HTTP has no use for
        # SSL_CERT_FILE either, which is slow to load.
        transport = httpx2.AsyncHTTPTransport(trust_env=address.scheme == "https")
    # Consoles often show the address of the call itself.
    path = address.path.rstrip("/").removesuffix("/chat/completions")
    base_url = httpx2.URL(address._replace(path=path, query="", fragment="").geturl())
    query = quote(address.query, safe=string.punctuation).encode()

    async def add_query(request: httpx2.Request) -> None:
        """The SDK would encode the query anew, which spoils a signed one. No other host gets it."""
        if query and request.url.netloc == base_url.netloc:
            request.url = request.url.copy_with(query=query)

    options: dict[str, Any] = {
        "base_url": base_url,
        # The body is guarded before it would be decompressed.
        "default_headers": {"Accept-Encoding": "identity", **_account_headers(endpoint, key)},
        "max_retries": 0,
        # The caller times the reply, since a server's keep-alive comments would reset this clock.
        "timeout": httpx2.Timeout(None, connect=CONNECT_SECONDS),
        "http_client": openai.DefaultAsyncHttpxClient(
            transport=transport, event_hooks={"request": [add_query], "response": [_guard_body]}
        ),
    }
    if not endpoint.api_version:
        return openai.AsyncOpenAI(api_key=key, **options)
    options["azure_ad_token" if endpoint.key_variable == AZURE_TOKEN else "api_key"] = key
    return openai.AsyncAzureOpenAI(api_version=endpoint.api_version, **options)


def custom_headers() -> dict[str, str]:
    """Return the headers that the SDK reads from OPENAI_CUSTOM_HEADERS."""
    lines = (line.partition(":") for line in os.getenv("OPENAI_CUSTOM_HEADERS", "").split("\n"))
    return {name.strip(): value.strip() for name, colon, value in lines if colon}


def _account_headers(endpoint: Endpoint, key: str) -> dict[str, object]:
    """Return the overrides that keep the environment's headers with the common key."""
    if endpoint.key_variable == COMMON_KEY:
        return {}
    names = ("OpenAI-Organization", "OpenAI-Project", *custom_headers())
    credential = {"Authorization": f"Bearer {key}"}
    if endpoint.api_version and endpoint.key_variable != AZURE_TOKEN:
        credential = {"api-key": key}
    return {**dict.fromkeys(names, openai.omit), **credential}


async def _guard_body(response: httpx2.Response) -> None:
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    has_lines = response.headers.get("content-type", "").startswith("application/x-ndjson")
    response.stream = _GuardedBody(response.stream, is_event_stream(response), has_lines)


def is_event_stream(response: httpx2.Response) -> bool:
    """Return whether a reply is streamed. Servers label their streams in many ways."""
    kind = response.headers.get("content-type", "")
    return response.is_success and not kind.startswith(("application/json", "text/html"))


class _GuardedBody(httpx2.AsyncByteStream):
    """A body in which no object exceeds the limit, as the SDK has none, and no event trips it."""

    def __init__(self, body: httpx2.AsyncByteStream, has_events: bool, has_lines: bool) -> None:
        self._body, self._has_events = body, has_events
        # Ollama streams one object on each line, where others stream events.
        self._end = re.compile(rb"\n") if has_lines else _EVENT_END
        self._prefix = b"data: " if has_lines else b""

    async def __aiter__(self) -> AsyncIterator[bytes]:
        unread = b""
        async for data in self._body:
            unread += data
            if len(unread) > MAX_OBJECT_BYTES:
                raise ValueError("no reply is that long")
            if self._has_events and self._end.search(unread[-len(data) - 3 :]):
                *events, unread = self._end.split(unread)
                yield b"".join(_standard_event(self._prefix + event) for event in events)
        yield _standard_event(self._prefix + unread) if self._has_events else unread

    async def aclose(self) -> None:
        await self._body.aclose()


def _standard_event(event: bytes) -> bytes:
    """Return an event as the SDK can read it.

    The SDK skips the `error:` lines of llama.cpp's server, fails on an event with no data, and does
    not tell `[DONE]` from a stream that broke off.
    """
    if error := re.match(rb"\s*error:(.+)", event):
        return b'data: {"error": %s}\n\n' % error[1]
    if re.match(rb"\s*data: ?\[DONE\]", event):
        return _DONE_CHUNK + event + b"\n\n"
    return event + b"\n\n" if re.search(rb"(?m)(^|\r)data:\s*\S", event) else b""
