"""Errors, in words for a reader who has no command line."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from codeact.apps.web.databases import NeedsLogin
from codeact.apps.web.folders import uploads_folder
from codeact.apps.web.ways import Way, ways_out
from codeact.core.errors import CodeactError, InputError, ModelError, SandboxError, one_line
from codeact.core.settings.options import OPTIONS

_SENTENCE_END = re.compile(r"(?<=[.?]) (?=[A-Z]|--[a-z])")
_FOR_THE_SHELL = re.compile(r"(?<!\S)--[a-z]|`codeact |\b(OPENAI|AZURE|CODEACT|XDG)_[A-Z]")
_OR_AN_OPTION = re.compile(r"[,;] or (?:\w+ ){1,6}--[a-z].*")
_QUOTE_OR_FLAG = re.compile(r'"[^"]*"|(?<![\w-])--[a-z][a-z-]*')
_FLAGS_IN_WORDS = {
    **{
        option.flag: f"the setting “{option.flag[2:].replace('-', ' ')}”"
        for option in OPTIONS.values()
    },
    "--private": "private mode",
    "--range": "the range",
    "--header-row": "the header row",
    "--type": "the choice of a type",
    "--match": "the choice of a column",
    "--memory": "the memory",
}
_PLAINER = {
    r"is not [\w-]+ throughout\.": "cannot be read as text.",
    r"If it is a binary file, save it as CSV or xlsx": "Save it again as a CSV or Excel file",
    r"To go on without it, name the other files": "To go on without it, choose the other files",
    r"which is not set\. Set it\.": "which is not set on this machine.",
    r"^Read as [\w-]+\.$": "The file does not say how its letters are stored.",
}
_ASK_FOR_HELP = "Whoever set up codeact can find the cure with `codeact doctor`."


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
    ways: Sequence[Way] = ()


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
            return Problem("input", for_the_page(str(error)), ways=ways_out(error))
        case ModelError():
            return Problem("model", for_the_page(str(error)))
        case SandboxError():
            return Problem("sandbox", f"{for_the_page(str(error))} {_ASK_FOR_HELP}")
        case CodeactError():
            return Problem("other", for_the_page(str(error)))
    logging.getLogger("codeact").error("A request failed.", exc_info=error)
    return Problem("other", f"codeact failed unexpectedly ({one_line(error)}).")


def for_the_page(text: str) -> str:
    """Return a message without the folder that holds uploads, and without advice for the shell."""
    uploads = re.escape(str(uploads_folder())) + r"/\w+/"
    text = re.sub(rf"{uploads}| \(--[a-z-]+\)", "", text)
    for pattern, plainer in _PLAINER.items():
        text = re.sub(pattern, plainer, text)
    cause, *advice = (_OR_AN_OPTION.sub(".", one) for one in _SENTENCE_END.split(text))
    said = _QUOTE_OR_FLAG.sub(lambda found: _FLAGS_IN_WORDS.get(found[0], found[0]), cause)
    if cause.startswith("--"):
        said = said[0].upper() + said[1:]
    return " ".join([said, *(one for one in advice if not _FOR_THE_SHELL.search(one))])
