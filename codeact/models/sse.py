"""The JSON objects in an endpoint's body. The SDK's own reader fails on an empty event, and skips
the `error:` lines of llama.cpp's server."""

import json
import re
from collections.abc import AsyncIterator
from typing import Any

MAX_OBJECT_BYTES = 16 * 2**20


async def streamed(body: AsyncIterator[bytes]) -> AsyncIterator[dict[str, Any] | None]:
    """None stands for `[DONE]`."""
    held = b""
    async for line in _lines(body):
        field, _, content = line.partition(b":")
        if field not in (b"data", b"error") or not content.strip():
            continue
        if content.strip() == b"[DONE]" and not held:
            yield None
            return
        held = _bounded(held + content)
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
    content = b""
    async for data in body:
        content = _bounded(content + data)
    return json.loads(content)


def _bounded(content: bytes) -> bytes:
    if len(content) > MAX_OBJECT_BYTES:
        raise ValueError("no reply is that long")
    return content
