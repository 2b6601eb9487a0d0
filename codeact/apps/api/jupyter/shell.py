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
    """None outside IPython, which is then not imported."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def in_notebook() -> bool:
    return hasattr(current_shell(), "kernel")


def variable_of(value: object, likely: str) -> str | None:
    """What the notebook calls it."""
    names = shell.user_ns if (shell := current_shell()) else {}
    holders = (name for name in (likely, *names) if names.get(name) is value)
    return next((name for name in holders if not name.startswith("_")), None)


def notes_bundle(notes: Sequence[str]) -> dict[str, str]:
    return {"text/plain": printable("\n".join(notes)), "text/html": render("notes", notes=notes)}


def say(*notes: str) -> None:
    if in_notebook():
        current_shell().display_pub.publish(notes_bundle(notes))
    else:
        print(printable("\n".join(notes)), file=sys.stderr)


@contextlib.contextmanager
def briefly() -> Iterator[None]:
    """IPython shows such an error as one line. It is raised all the same, so "Run all" stops."""
    try:
        yield
    except (CodeactError, KeyboardInterrupt) as error:
        is_ours = isinstance(error, CodeactError)
        line = f"{type(error).__name__}: {error}" if is_ours else "Interrupted."
        # Not a lambda, with which the error could no longer be pickled.
        vars(error)["_render_traceback_"] = functools.partial(list, [printable(line)])
        raise
