"""Errors, in words for a reader who has no command line."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from codeact.apps.web.databases import NeedsLogin
from codeact.apps.web.folders import uploads_folder
from codeact.apps.web.matches import Match, matches_in
from codeact.core.errors import CodeactError, InputError, ModelError, SandboxError, one_line

_SENTENCE_END = re.compile(r"(?<=[.?]) (?=[A-Z])")
_FOR_THE_SHELL = re.compile(r"(?<!\S)--[a-z]|`codeact |\b(OPENAI|AZURE|CODEACT|XDG)_[A-Z]")


class NotFound(InputError):
    """A request names something that is not there."""


class Busy(InputError):
    """A request has to wait for work that is under way."""


class TooLarge(InputError):
    """A request is past a limit."""


@dataclass(frozen=True)
class Problem:
    kind: Literal["input", "model", "sandbox", "other"]
    text: str
    login: dict[str, object] | None = None
    """The fields of the database that needs a login, if that is the way out."""
    matches: Sequence[Match] = ()
    """The ways to settle columns that do not fit."""


class Failed(CodeactError):
    """The work that a request waited for has failed."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.text)
        self.problem = problem


def problem_of(error: Exception) -> Problem:
    match error:
        case Failed():
            return error.problem
        case NeedsLogin(address=address):
            names = ("engine", "host", "port", "database")
            return Problem("input", str(error), {name: getattr(address, name) for name in names})
        case InputError():
            return Problem("input", for_the_page(str(error)), matches=matches_in(str(error)))
        case ModelError():
            return Problem("model", for_the_page(str(error)))
        case SandboxError():  # Only a terminal can mend a sandbox, so the advice stays.
            return Problem("sandbox", str(error))
        case CodeactError():
            return Problem("other", for_the_page(str(error)))
    logging.getLogger("codeact").error("A request failed.", exc_info=error)
    return Problem("other", f"codeact failed unexpectedly ({one_line(error)}).")


def for_the_page(text: str) -> str:
    """Return a message without the folder that holds uploads, and without advice for the shell."""
    uploads = re.escape(str(uploads_folder())) + r"/\w+/"
    cause, *advice = _SENTENCE_END.split(re.sub(rf"{uploads}| \(--[a-z-]+\)", "", text))
    return " ".join([cause, *(one for one in advice if not _FOR_THE_SHELL.search(one))])
