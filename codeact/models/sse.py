"""The JSON objects in an endpoint's body. The SDK's own reader fails on an empty event, and skips
the `error:` lines of llama.cpp's server."""

import json
from collections.abc import AsyncIterator
from typing import Any

MAX_OBJECT_BYTES = 16 * 2**20


async def streamed(body: AsyncIterator[bytes]) -> AsyncIterator[dict[str, Any]]:
    unread = b""
    async for data in body:
        *lines, unread = _bounded(unread + data).split(b"\n")
        for line in lines:
            field, _, content = line.strip().partition(b":")
            if content.strip() == b"[DONE]" and field == b"data":
                return
            if field in (b"data", b"error") and content:
                found = json.loads(content)
                yield found if field == b"data" else {"error": found}


async def whole(body: AsyncIterator[bytes]) -> Any:
    content = b""
    async for data in body:
        content = _bounded(content + data)
    return json.loads(content)


def _bounded(content: bytes) -> bytes:
    if len(content) > MAX_OBJECT_BYTES:
        raise ValueError("no reply is that long")
    return content
