"""JSON lines to and from the bridge. Whatever comes back is untrusted, so bounded and checked."""

import asyncio
import contextlib
import json
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from codeact.kernel.launcher import Sandbox
from codeact.threads import in_thread
from codeact.values import Value

MAX_MESSAGE_BYTES = 64 * 2**20


class Ending(BaseModel):
    """A call of `final_answer` or `cannot_answer`."""

    status: Literal["answered", "unanswerable"]
    value: Value
    note: str = Field(max_length=100_000)
    line: int = 0


_Text = Annotated[str, Field(max_length=2000)]
_Texts = Annotated[list[_Text], Field(max_length=20)]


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


class Result(BaseModel):
    """What one cell came to."""

    model_config = ConfigDict(val_json_bytes="base64")

    id: int = 0
    output: str = Field("", max_length=10_000)
    outline: str = Field("", max_length=200)
    """The last expression's type and shape, with none of its values."""
    error: str | None = Field(None, max_length=100_000)
    error_kind: str | None = Field(None, max_length=200)
    """The exception's class, or None where the host itself worded the error."""
    error_line: int | None = None
    undone: bool = False
    """Whether a failed cell's changes to the tables were taken back."""
    ending: Ending | None = None
    reached: list[tuple[int, int]] = Field([], max_length=10_000)
    """The line and column of each top-level statement, and each block, that began to run."""
    printed: list[tuple[int, Annotated[str, Field(max_length=10_000)]]] = Field([], max_length=5000)
    """What Python printed of the output, in pieces, each with the line that printed it."""
    findings: list[Finding] = Field([], max_length=100)
    files: dict[str, bytes] = {}
    refused: list[str] = Field([], max_length=10)
    exit_status: int | None = None
    """Set when the kernel died."""
    timed_out: bool = False


class Link:
    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self._cells = 0

    def run(self, code: str) -> asyncio.Future[Result | None]:
        """Send a cell. The future holds None if the link breaks or breaks its rules."""
        self._cells += 1
        return in_thread(lambda: self._exchange(self._cells, code))

    def interrupt(self) -> None:
        in_thread(lambda: self._send({"interrupt": True}))

    def _send(self, request: dict[str, object]) -> None:
        with contextlib.suppress(OSError, ValueError):  # reading finds a broken link too
            self.sandbox.write(json.dumps(request).encode() + b"\n")

    def _exchange(self, cell: int, code: str) -> Result | None:
        line = bytearray()
        self._send({"id": cell, "code": code})
        try:
            while not line.endswith(b"\n"):
                data = self.sandbox.read()
                line += data
                if not data or len(line) > MAX_MESSAGE_BYTES:
                    return None
            result = Result.model_validate_json(line)
        except (OSError, ValueError):
            return None
        return result if result.id == cell else None
