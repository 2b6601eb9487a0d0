"""The JSON objects in an endpoint's body, with empty events, and the `error:` lines of llama.cpp's
server."""

import json
import re
from collections.abc import AsyncIterator
from typing import Any

MAX_OBJECT_BYTES = 16 * 2**20


async def streamed(body: AsyncIterator[bytes]) -> AsyncIterator[dict[str, Any] | None]:
    """None stands for `[DONE]`."""
    held = b""
    async for line in _lines(body):
        field, _, text = line.partition(b":")
        if field not in (b"data", b"error") or not text.strip():
            continue
        if text.strip() == b"[DONE]" and not held:
            yield None
            return
        held = _bounded(held + text)
        try:
            found, held = json.loads(held), b""
        except json.JSONDecodeError:  # an object may take several lines
            continue
        if found is not None:
            yield found if field == b"data" else {"error": found}
    if held:
        raise ValueError("an object is cut short")


async def _lines(body: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """The HTTP library's own would also break at U+2028, which JSON allows in a string."""
    unread = b""
    async for data in body:
        *lines, unread = re.split(rb"[\r\n]", _bounded(unread + data))
        for line in lines:
            yield line
    yield unread


async def whole(body: AsyncIterator[bytes]) -> Any:
    return json.loads(await content(body))


async def content(body: AsyncIterator[bytes]) -> bytes:
    read = b""
    async for data in body:
        read = _bounded(read + data)
    return read


def _bounded(data: bytes) -> bytes:
    if len(data) > MAX_OBJECT_BYTES:
        raise ValueError("no reply is that long")
    return data
