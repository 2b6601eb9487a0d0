"""The errors that codeact raises. Each message is one line, with the cause and the next step."""

import re
from collections.abc import Iterable, Sequence

# A path that was made of an address has only one slash left after the scheme.
_USER_INFO = re.compile(r"(?i)([a-z][a-z0-9]://?)(?:[^\s/:@]*:\S*|[^\s/@]+)@")
_SECRET_PARAMETER = re.compile(r"""(?i)([?&;][\w-]*(?:password|pwd|token|key|secret)=)[^\s&;'"]+""")


class CodeactError(Exception):
    """The base of every error that codeact raises on purpose.

    Messages are shown, logged and saved in runs, so the secrets of any address in one are hidden.
    """

    def __init__(self, message: object = "") -> None:
        super().__init__(hide_passwords(str(message)))


class InputError(CodeactError):
    """A file, a question or an option cannot be used."""

    places: Sequence[str] = ()
    """The names of the files or sheets that cannot be read, if that is the cause."""
    other_sheets: Sequence[str] = ()
    """The rest of a workbook's sheets, if the cause lies in one sheet."""


class ModelError(CodeactError):
    """The model is unavailable."""


class SandboxError(CodeactError):
    """The sandbox is unavailable."""


class ReadingWarning(UserWarning):
    """A file was read, but the reading could be wrong."""


class Terminated(KeyboardInterrupt):
    """Raised on SIGTERM or a closed terminal. Unlike Ctrl-C, it ends a chat too."""


def hide_passwords(text: str) -> str:
    """Return a text without the user, password or token of any address in it."""
    return _SECRET_PARAMETER.sub(r"\1…", _USER_INFO.sub(r"\1…@", text))


def one_line(cause: object, limit: int = 300) -> str:
    """Return another program's message, made fit to quote inside one of ours."""
    text = " ".join(hide_passwords(str(cause)).split()).rstrip(".")
    return text if len(text) <= limit else text[:limit] + "…"


def check_choice(what: str, given: str, known: Iterable[str]) -> None:
    """Raise InputError, with the choices, unless `given` is one of them."""
    if given not in known:
        raise InputError(f"There is no {what} named {given!r}. Choose from: {', '.join(known)}.")
