"""JSON lines to and from the bridge. Whatever comes back is untrusted, so bounded and checked."""

import asyncio
import contextlib
import io
import json
import threading
from collections.abc import Sequence
from typing import Annotated, Literal, Protocol, Self

from pydantic import BaseModel, Field, model_validator
from pydantic_core import from_json

from codeact.events import Called, ToolCall
from codeact.kernel.launcher import Sandbox
from codeact.threads import in_thread, stopping
from codeact.values import Value, to_source, unpack

MAX_LINE_BYTES = 6 * 2**20
MAX_VALUES = 300_000
"""Parsed, a line of small values takes many times its size."""
MAX_FILES = 100
MAX_FILE_BYTES = 32 * 2**20
MAX_TEXT_CHARS = 10_000
MAX_CALLS = 1000
MAX_CALL_BYTES = 8 * 2**20
"""For one cell's calls of host tools, in both directions: all are kept, for a replay."""
_TOO_MANY = (
    f"a cell may make {MAX_CALLS:,} calls of tools, with {MAX_CALL_BYTES // 2**20} MB in all. "
    "Call it once for each distinct value"
)


class Tools(Protocol):
    """Those that run on the host."""

    @property
    def names(self) -> Sequence[str]: ...

    def call(self, call: ToolCall) -> Called: ...


class Ending(BaseModel):
    """A call of `final_answer` or `cannot_answer`."""

    status: Literal["answered", "unanswerable"]
    value: Value
    note: str = Field(max_length=MAX_TEXT_CHARS)
    line: int = 0


_Text = Annotated[str, Field(max_length=2000)]
_Texts = Annotated[list[_Text], Field(max_length=20, fail_fast=True)]


class Finding(BaseModel):
    """Something that pandas was seen to do. Every text in it may be a cell value."""

    kind: Literal[
        "matched",
        "unmatched",
        "unused",
        "empty",
        "unknown",
        "coerced",
        "unmapped",
        "ungrouped",
        "unjoined",
        "unfilled",
        "multiplied",
        "tie",
        "tie_first",
        "tie_last",
    ]
    line: int
    column: _Text = ""
    value: _Text = ""
    nearest: _Texts = []
    values: _Texts = []
    span: _Texts = []
    rows: int = 0
    total: int = 0
    fields: dict[_Text, _Texts] = Field({}, max_length=30)
    """Of tied rows: their labels under "", and the distinct values of each column."""


class Variable(BaseModel):
    kind: str = Field(max_length=100)
    shape: list[int] = Field(max_length=2)
    index: _Texts = []
    columns: _Texts = []
    """The first few. After a pivot, these are values from the data."""
    altered: _Texts = []
    """Of `df`: the table's columns whose numbers a cell has changed."""


class Result(BaseModel):
    """What one cell came to."""

    id: int = 0
    output: str = Field("", max_length=MAX_TEXT_CHARS)
    outline: str = Field("", max_length=200)
    """The last expression's type and shape, with none of its values."""
    error: str | None = Field(None, max_length=MAX_TEXT_CHARS)
    error_kind: str | None = Field(None, max_length=200)
    """The exception's class, or None where the host itself worded the error."""
    error_line: int | None = None
    undone: bool = False
    """Whether a failed cell's changes to the tables were taken back."""
    ending: Ending | None = None
    reached: list[tuple[int, int]] = Field([], max_length=10_000, fail_fast=True)
    """The line and column of each top-level statement, and each block, that began to run."""
    printed: list[tuple[int, str]] = Field([], max_length=5000, fail_fast=True)
    """What Python printed of the output, in pieces, each with the line that printed it."""
    findings: list[Finding] = Field([], max_length=100, fail_fast=True)
    names: list[_Text] = Field([], max_length=100, fail_fast=True)
    """The variables that the cell made."""
    variables: dict[_Text, Variable] | None = Field(None, max_length=400, fail_fast=True)
    """`df`, and all that cells have made."""
    threads: int = 0
    """How many it left running."""
    sizes: dict[_Text, Annotated[int, Field(ge=0)]] = Field(
        {}, max_length=MAX_FILES, fail_fast=True
    )
    files: dict[str, bytes] = Field({}, max_length=0, fail_fast=True)
    """They follow the line, as bytes of those sizes."""
    packed: int = 0
    """How many bytes of a large answer follow the files."""
    refused: _Texts = []
    exit_status: int | None = None
    """Set when the kernel died."""
    spent: Literal["disk", "threads", "memory"] | None = None
    """What the cell has used up."""
    stopped: bool = False
    """By its time limit, or by the user."""
    restart: str | None = None
    """What became of the variables, if the sandbox was replaced. Only the host sets it."""
    call: ToolCall | None = None
    """With this, the line is no result: the cell waits for a tool on the host."""
    called: list[Called] = Field([], max_length=0, fail_fast=True)

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        if sum(len(text) for _, text in self.printed) > MAX_TEXT_CHARS:
            raise ValueError("too much is printed")
        if sum(self.sizes.values()) > MAX_FILE_BYTES:
            raise ValueError("the files are too large")
        return self


class Link:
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
        with self._sending, contextlib.suppress(OSError, ValueError):  # reading finds it broken
            self.sandbox.write(json.dumps(request).encode() + b"\n")

    def _exchange(self, cell: int, code: str, tools: Tools | None) -> Result | None:
        stopping.set(self._stopping)
        self._send({"id": cell, "code": code})
        called: list[Called] = []
        room = MAX_CALL_BYTES
        try:
            while (result := self._result(line := self._line(), cell)).call:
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

    def _result(self, line: bytes, cell: int) -> Result:
        if sum(map(line.count, b",[{")) > MAX_VALUES:
            raise ValueError("the line holds too much")
        result = Result.model_validate(from_json(line))  # a fifth of the memory of one step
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
        with contextlib.suppress(OSError, ValueError):  # another thread has stopped the sandbox
            if data := self._unread or self.sandbox.read():
                return data
        raise EOFError
