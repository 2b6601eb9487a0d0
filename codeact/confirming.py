"""`--confirm`: the user has seen a cell, and runs it, edits it or stops."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

_PROMPT = "Run this cell? [r]un, [e]dit, [s]top: "


def ask_the_user(code: str) -> str | None:
    """The code to go on with, or None to stop. Edited code is shown and asked about again."""
    while True:
        match (_answer() or "s").strip().lower():
            case "r" | "run" | "y" | "yes":
                return code
            case "s" | "stop" | "n" | "no" | "q" | "quit":
                return None
            case "e" | "edit" if (edited := _edit(code)) != code:
                return edited or None


def _answer() -> str:
    """A line, or nothing at the input's end."""
    if "ipykernel" in sys.modules:  # a notebook has no standard input, but its own `input`
        return input(_PROMPT) + "\n"
    print(_PROMPT, end="", file=sys.stderr, flush=True)
    # Unbuffered: a thread that waits in `sys.stdin` would crash the interpreter at Ctrl-C.
    with open(0, "rb", buffering=0, closefd=False) as typed:
        line = typed.readline()
        if not (typed.isatty() and line):
            print(file=sys.stderr)
    return line.decode(errors="replace")


def _edit(code: str) -> str:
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
