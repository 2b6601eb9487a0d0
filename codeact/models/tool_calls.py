"""Reads a tool call that a model makes although it was offered no tool, as gpt-oss does."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from codeact.core.syntax import parse_cell
from codeact.models.model import TOOL_CALL, Chunk

_RUNS_PYTHON = re.compile(r"(?i)python|code|execute|^$")
_UNPARSED = re.compile(r"(?s)error parsing tool call: raw='(.*)', err=")


@dataclass
class ToolCall:
    """The first tool call of a reply, which a stream sends in pieces."""

    name: str = ""
    arguments: str = ""
    is_made: bool = False
    _has_ended: bool = False

    def add(self, pieces: list[dict[str, Any]]) -> str:
        """Take in a chunk's `tool_calls`, and return the text that they added."""
        before = len(self.arguments)
        for piece in pieces:
            function = piece.get("function") or {}
            name, given = function.get("name") or "", function.get("arguments") or ""
            # Not every server numbers its calls, but each names a call as it begins.
            if piece.get("index") or (name and self.arguments):
                self._has_ended = True
            if not self._has_ended:
                self.is_made, self.name = True, self.name or name
                self.arguments += given if isinstance(given, str) else json.dumps(given)
        return self.arguments[before:]

    def ending(self, last: Chunk) -> Chunk:
        """Return a reply's last chunk, with the call's Python as a block of its text."""
        if not self.is_made or last.finish not in ("stop", TOOL_CALL):
            return last
        code = self._code()
        block = f"\n<execute_python>\n{code}\n</execute_python>" if code else ""
        return replace(last, text=last.text + block, finish=TOOL_CALL)

    def _code(self) -> str | None:
        try:
            given = json.loads(self.arguments)
        except ValueError:
            given = self.arguments
        if isinstance(given, dict):
            given = given.get("code") or (next(iter(given.values())) if len(given) == 1 else None)
        if not isinstance(given, str) or not _RUNS_PYTHON.search(self.name):
            return None
        # A call with no name may be for any tool, and a shell's `ls -R` is valid Python too.
        is_python = self.name or ("(" in given and parse_cell(given))
        return given if is_python else None


def refused_call(error: object) -> ToolCall | None:
    """Return the call that Ollama or Groq reports as an error, if the error is one of those."""
    details = error if isinstance(error, dict) else {"message": error}
    if unparsed := _UNPARSED.search(str(details.get("message"))):
        return ToolCall("", unparsed[1], is_made=True)
    if details.get("code") != "tool_use_failed":
        return None
    call = ToolCall(is_made=True)
    # Groq quotes the call as JSON, but leaves arguments that are plain code unquoted.
    quoted = r'(?s)\{"name": *"([^"]*)", *"arguments": *(.*)\}'
    if found := re.fullmatch(quoted, str(details.get("failed_generation")).strip()):
        call.name, call.arguments = found.groups()
    return call
