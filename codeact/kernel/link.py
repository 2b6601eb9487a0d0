"""JSON lines to and from the bridge. Whatever comes back is untrusted, so bounded and checked."""

import asyncio
import contextlib
import io
import json
import threading
from collections.abc import Sequence
from typing import Protocol

from pydantic_core import from_json

from codeact.core.cell import Result
from codeact.core.events import Called, ToolCall
from codeact.core.threads import in_thread, stopping
from codeact.core.values import to_source, unpack
from codeact.kernel.launchers.launcher import Sandbox

MAX_LINE_BYTES = 6 * 2**20
MAX_VALUES = 300_000
"""The most values in a line. Once parsed, small values take many times their size."""
MAX_CALLS = 1000
MAX_CALL_BYTES = 8 * 2**20
"""The limit on one cell's calls of host tools and their replies, which are all kept for replays."""
PROBE = "_probe"
"""The tool by which checks query a server. Its calls change no result, so none is recorded."""
_TOO_MANY = (
    f"a cell may make {MAX_CALLS:,} calls of tools, with {MAX_CALL_BYTES // 2**20} MB in all. "
    "Call it once for each distinct value"
)


class Tools(Protocol):
    """The tools that a cell can call on the host."""

    @property
    def names(self) -> Sequence[str]: ...

    def call(self, call: ToolCall) -> Called: ...


class Link:
    """The host's end of the talk with one sandbox."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self.is_breached = False
        """Whether the sandbox has sent what no honest bridge would."""
        self._cells = 0
        self._unread = b""
        self._sending, self._stopping = threading.Lock(), threading.Event()

    def run(self, code: str, tools: Tools | None = None) -> asyncio.Future[Result | None]:
        """Send a cell. The future holds None if the link breaks or breaks its rules."""
        self._cells, self._stopping = self._cells + 1, threading.Event()
        return in_thread(lambda: self._exchange(self._cells, code, tools))

    def interrupt(self) -> None:
        self._stopping.set()
        in_thread(lambda: self._send({"interrupt": True}))

    def _send(self, request: dict[str, object]) -> None:
        with self._sending, contextlib.suppress(OSError, ValueError):  # The next read reports it.
            self.sandbox.write(json.dumps(request).encode() + b"\n")

    def _exchange(self, cell: int, code: str, tools: Tools | None) -> Result | None:
        stopping.set(self._stopping)
        self._send({"id": cell, "code": code})
        called: list[Called] = []
        room = MAX_CALL_BYTES
        try:
            while (result := self._result(line := self._line(), cell)).call:
                if result.call.tool == PROBE:
                    self._answer_probe(result.call, tools)
                    continue
                if not tools or result.call.tool not in tools.names:
                    raise ValueError("the tool is not registered")
                if len(called) == MAX_CALLS or (room := room - len(line)) < 0:
                    self._send({"source": "", "error": _TOO_MANY})
                    continue
                called.append(tools.call(result.call))
                room -= len(source := to_source(called[-1].value))
                self._send({"source": source, "error": called[-1].error})
            result.called = called
            result.files = {name: self._bytes(size) for name, size in result.sizes.items()}
            unpack(result.ending.value if result.ending else None, result.packed, self._bytes)
        except EOFError:
            return None
        except ValueError:
            self.is_breached = True
            return None
        return result

    def _answer_probe(self, call: ToolCall, tools: Tools | None) -> None:
        is_live = tools and PROBE in tools.names
        reply = (
            tools.call(call) if tools and is_live else Called(call, None, "no server is at hand")
        )
        self._send({"source": to_source(reply.value), "error": reply.error})

    def _result(self, line: bytes, cell: int) -> Result:
        if sum(map(line.count, b",[{")) > MAX_VALUES:
            raise ValueError("the line holds too much")
        result = Result.model_validate(from_json(line))  # model_validate_json takes 5x the memory.
        if result.id != cell:
            raise ValueError("the line answers another cell")
        return result

    def _line(self) -> bytes:
        line = io.BytesIO()
        while line.tell() <= MAX_LINE_BYTES:
            data, end, self._unread = self._next().partition(b"\n")
            line.write(data)
            if end and line.tell() <= MAX_LINE_BYTES:
                return line.getvalue()
        raise ValueError("the line is too long")

    def _bytes(self, size: int) -> bytes:
        content = io.BytesIO()
        while (missing := size - content.tell()) > 0:
            data = self._next()
            content.write(data[:missing])
            self._unread = data[missing:]
        return content.getvalue()

    def _next(self) -> bytes:
        with contextlib.suppress(OSError, ValueError):  # Another thread has stopped the sandbox.
            if data := self._unread or self.sandbox.read():
                return data
        raise EOFError
