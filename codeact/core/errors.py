"""The errors that codeact raises. Each message is one line, with the cause and the next step."""

from collections.abc import Iterable


class CodeactError(Exception):
    """The base of every error that codeact raises on purpose."""


class InputError(CodeactError):
    """A file, a question or an option cannot be used."""


class ModelError(CodeactError):
    """The model is unavailable."""


class SandboxError(CodeactError):
    """The sandbox is unavailable."""


class ReadingWarning(UserWarning):
    """A file was read, but the reading could be wrong."""


class Terminated(KeyboardInterrupt):
    """Raised on SIGTERM or a closed terminal. Unlike Ctrl-C, it ends a chat too."""


def one_line(cause: object, limit: int = 300) -> str:
    """Return another program's message, made fit to quote inside one of ours."""
    text = " ".join(str(cause).split()).rstrip(".")
    return text if len(text) <= limit else text[:limit] + "…"


def check_choice(what: str, given: str, known: Iterable[str]) -> None:
    """Raise InputError, with the choices, unless `given` is one of them."""
    if given not in known:
        raise InputError(f"There is no {what} named {given!r}. Choose from: {', '.join(known)}.")
