"""The IPython shell that codeact may be running in."""

import contextlib
import functools
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from codeact.core.errors import CodeactError
from codeact.core.text import printable
from codeact.render.html.templates import render


def current_shell() -> Any:
    """The running IPython shell, or None. IPython is not imported just to find out."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def in_notebook() -> bool:
    return hasattr(current_shell(), "kernel")


def can_type() -> bool:
    """Whether somebody can type into the notebook. Nobody can in one that a program runs."""
    return bool(getattr(current_shell().kernel, "_allow_stdin", False))


def variable_of(value: object, likely: str) -> str | None:
    """The name of a notebook variable that holds the value, preferably `likely`."""
    names = shell.user_ns if (shell := current_shell()) else {}
    holders = (name for name in (likely, *names) if names.get(name) is value)
    return next((name for name in holders if not name.startswith("_")), None)


def notes_bundle(notes: Sequence[str]) -> dict[str, str]:
    """The notes as a notebook output, in text and in HTML."""
    return {"text/plain": printable("\n".join(notes)), "text/html": render("notes", notes=notes)}


def say(*notes: str) -> None:
    """Show notes in the running notebook cell, or else on stderr."""
    if in_notebook():
        current_shell().display_pub.publish(notes_bundle(notes))
    else:
        print(printable("\n".join(notes)), file=sys.stderr)


@contextlib.contextmanager
def short_tracebacks() -> Iterator[None]:
    """Have IPython show codeact's errors as one line. They are still raised, so "Run all" stops."""
    try:
        yield
    except (CodeactError, KeyboardInterrupt) as error:
        is_ours = isinstance(error, CodeactError)
        line = f"{type(error).__name__}: {error}" if is_ours else "Interrupted."
        # With a lambda here, the error could no longer be pickled.
        vars(error)["_render_traceback_"] = functools.partial(list, [printable(line)])
        raise
