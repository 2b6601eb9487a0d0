"""`--confirm`: the user has seen a cell, and runs it, edits it or stops."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from codeact.agent.run import Confirm
from codeact.core.errors import InputError
from codeact.core.threads import in_thread

_PROMPT = "Run this cell? [r]un, [e]dit, [s]top: "
_RUN = ("r", "run", "y", "yes")
_STOP = ("s", "stop", "n", "no", "q", "quit")


def on_a_thread(confirm: Callable[[str], str | bool | None]) -> Confirm:
    """Make a blocking confirm awaitable. It may also return True for "run it", or False."""

    async def confirmed(code: str) -> str | None:
        wanted = await in_thread(lambda: confirm(code))
        return code if wanted is True else wanted or None

    return confirmed


def ask_the_user(code: str, read: Callable[[str], str] | None = None) -> str | None:
    """The code to go on with, or None to stop. Edited code is shown and asked about again."""
    while True:
        word = ((read or _read_line)(_PROMPT) or "s").strip().lower()
        if word in _RUN or word in _STOP:
            return code if word in _RUN else None
        if word in ("e", "edit") and (edited := _edit(code)) != code:
            return edited or None


def ask_in_a_notebook(code: str) -> str | None:
    """The code to run, or None to stop. A notebook has no terminal, and so offers no editor."""
    while True:
        try:
            word = input("Run this cell? [r]un, [s]top: ").strip().lower()
        except EOFError:
            return None
        except NotImplementedError:
            raise InputError(
                "Nobody can answer --confirm in this notebook. Leave it out."
            ) from None
        if word in _RUN or word in _STOP:
            return code if word in _RUN else None


def _read_line(prompt: str) -> str:
    """A line from standard input, or nothing at its end."""
    print(prompt, end="", file=sys.stderr, flush=True)
    # This read is unbuffered, as a thread that waits in `sys.stdin` crashes Python at Ctrl-C.
    with open(0, "rb", buffering=0, closefd=False) as typed:
        line = typed.readline()
        if not (typed.isatty() and line):
            print(file=sys.stderr)
    return line.decode(errors="replace")


def _edit(code: str) -> str:
    """The code after the user has had it in their editor."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cell.py")
        path.write_text(code + "\n", encoding="utf-8")
        try:
            # Standard output is for the answer, and may be a pipe.
            subprocess.run([*shlex.split(editor), path], check=True, stdout=2)
            return path.read_text(encoding="utf-8-sig").strip()
        except (OSError, ValueError, subprocess.CalledProcessError):
            print(
                f"The editor {editor!r} failed, so the cell is as it was. Set EDITOR.",
                file=sys.stderr,
            )
            return code
