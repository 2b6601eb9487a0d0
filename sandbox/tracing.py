"""Where a cell went, and which of its lines printed what. The host's grounding reads both."""

import ast
import builtins
import contextlib
import io
import sys
from types import FrameType
from typing import Any, TextIO

from outputs import HEAD_BYTES, TAIL_BYTES
from results import clean

_MARK = "_codeact_reached"
_BLOCKS = ("body", "orelse", "finalbody")

namespace: dict[str, Any] = {}
_reached: dict[tuple[int, int], None] = {}
_running: set[str] = set()
"""The name under which the running cell was compiled."""
_head: list[tuple[int, str]] = []
_tail: list[tuple[int, str]] = []


def current_line() -> int:
    """Return the innermost line of the running cell, or 0 outside any cell."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename not in _running:
        frame = frame.f_back
    return frame.f_lineno or 0 if frame else 0


def _reach(line: int, column: int) -> None:
    _reached[line, column] = None
    if not _running:
        _running.add(sys._getframe(1).f_code.co_filename)


class _Marker:
    """Marks each top-level statement and the start of each block. Functions are left as they are:
    they may run once for every row."""

    def visit(self, tree: ast.Module) -> ast.Module:
        tree.body = [part for node in tree.body for part in (self._mark(node), self._enter(node))]
        return tree

    def _enter(self, node: Any) -> Any:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            return node
        for name in _BLOCKS:
            if block := getattr(node, name, None):
                setattr(node, name, [self._mark(block[0]), *map(self._enter, block)])
        for branch in (*getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            self._enter(branch)
        return node

    def _mark(self, node: ast.stmt) -> ast.stmt:
        (mark,) = ast.parse(f"{_MARK}({node.lineno}, {node.col_offset})").body
        for part in ast.walk(mark):
            ast.copy_location(part, node)
        return mark


class _Attributed:
    """Standard output, which notes the line behind the start and the end of what it is given."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.room = HEAD_BYTES

    def write(self, text: str) -> int:
        written = self.stream.write(text)
        line = current_line()
        early, late = text[: self.room], text[self.room :][-TAIL_BYTES:]
        self.room -= len(early)
        for parts, part in ((_head, early), (_tail, late)):
            if parts and parts[-1][0] == line:
                parts[-1] = (line, (parts[-1][1] + part)[-HEAD_BYTES:])
            elif part:
                parts.append((line, part))
        if len(_tail) > 2 * TAIL_BYTES:
            del _tail[:-TAIL_BYTES]
        return written

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


_stdout = _Attributed(sys.stdout)


def install(shell: Any) -> None:
    global namespace
    namespace = shell.user_ns
    setattr(builtins, _MARK, _reach)
    shell.ast_transformers.append(_Marker())
    reset_streams()


def reset_streams() -> None:
    """Open stdout and stderr anew, since a cell may have replaced or closed them."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    _stdout.stream = _opened(1)
    sys.stdout, sys.stderr = _stdout, _opened(2)


def _opened(number: int) -> TextIO:
    raw = io.FileIO(number, "w", closefd=False)
    return io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)


def take() -> dict[str, Any]:
    """Return the statements that the cell reached and what each line printed, and start anew."""
    room = TAIL_BYTES
    last: list[tuple[int, str]] = []
    for line, text in reversed(_tail):
        if room > 0:
            last.insert(0, (line, text[-room:]))
        room -= len(text)
    if room >= 0 and last and _head[-1][0] == last[0][0]:  # Nothing was cut between the two.
        last[0] = (last[0][0], _head.pop()[1] + last[0][1])
    printed = [(line, clean(text)) for line, text in (*_head, *last)]
    trace = {"reached": list(_reached)[:10_000], "printed": printed}
    for kept in (_reached, _running, _head, _tail):
        kept.clear()
    _stdout.room = HEAD_BYTES
    return trace
