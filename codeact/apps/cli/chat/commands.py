"""What a line asks for: a command after a slash, or else an answer."""

import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from rich.console import Console
from rich.syntax import Syntax

from codeact.apps.cli.chat.sitting import Sitting
from codeact.apps.cli.inspect import show_tables
from codeact.apps.cli.output import ANSWERED, to_stdout
from codeact.core.errors import InputError
from codeact.core.events import Usage
from codeact.core.settings.read_options import Reading, ReadingKeywords, checked_reading
from codeact.core.text import closest, counted, printable
from codeact.core.threads import blocking
from codeact.tables import pick_table

READING_OPTIONS = [
    f"--{name.replace('_', '-').replace('types', 'type')}"
    for name in ReadingKeywords.__annotations__
]
_KEYS = """
Tab completes a column, a value or a file; Up and Ctrl-R find earlier lines.
Alt-Enter starts a new line. Ctrl-C stops a question, and Ctrl-D leaves."""


class Leave(BaseException):
    """The user is done."""


@dataclass(frozen=True)
class Command:
    arguments: str
    run: Callable[[Sitting, str], int | None]

    @property
    def purpose(self) -> str:
        return (self.run.__doc__ or "").strip()


def follow(sitting: Sitting, line: str) -> int:
    """Returns what the exit status would be for this line alone."""
    if line.lower() in ("exit", "quit", "/exit", "/q"):
        raise Leave
    if not (found := re.match(r"(?s)/(\S*)\s*(.*)", line)):
        return sitting.ask(line) if line else ANSWERED
    if not (command := COMMANDS.get(name := found[1].lower())):
        near = closest(name, COMMANDS)
        advice = f"Did you mean /{near}?" if near else "/help lists them."
        raise InputError(f"There is no command /{name}. {advice}")
    if found[2] and not command.arguments:
        raise InputError(f"/{name} takes nothing after it.")
    if not found[2] and command.arguments[:1] not in ("", "["):
        raise InputError(f"Type: /{name} {command.arguments}")
    return command.run(sitting, found[2]) or ANSWERED


def _tables(sitting: Sitting, name: str) -> None:
    """List the tables, or show how one was read"""
    tables = sitting.conversation.tables
    if not name:
        sitting.list_tables(tables)
        return
    with to_stdout():
        show_tables([pick_table(tables, None if name == "df" else name)[0]], "")


def _load(sitting: Sitting, text: str) -> None:
    """Add tables; takes the reading options, such as --sheet"""
    files, reading = _files_and_reading(_words(text))
    if "-" in files:
        raise InputError("chat reads your questions from standard input. Name a file, not -.")
    paths = [Path(file).expanduser() for file in files]
    sitting.list_tables(blocking(sitting.conversation.add(paths, {}, reading)))


def _code(sitting: Sitting, number: str) -> None:
    """Show the code of the last answer, or of question N"""
    known = [at for at, code in sitting.code.items() if code]
    if not known:
        raise InputError("No code has run yet. Ask a question first.")
    if number and not (number.isdecimal() and len(number) < 9 and int(number) in known):
        raise InputError(f"Question {number} has no code. The last that has is {known[-1]}.")
    if not number and known[-1] != sitting.conversation.asked:
        sitting.say(f"The last question has no code. This is from question {known[-1]}.", "dim")
    code = printable(sitting.code[int(number or known[-1])])
    with to_stdout():  # with no margin and no padding, so that it can be copied
        text = Syntax(code, "python", theme="ansi_dark").highlight(code)
        Console(file=sys.stdout).print(text, soft_wrap=True, end="")


def _python(sitting: Sitting, code: str) -> int:
    """Run your own Python in the sandbox; later questions can build on it"""
    return sitting.run(code)


def _variables(sitting: Sitting, _: str) -> None:
    """List the variables that cells have made"""
    variables = sitting.conversation.variables
    width = max(map(len, variables), default=0)
    lines = (f"{name:{width}}  {what}" for name, what in variables.items())
    sitting.say("\n".join(lines) or "No cell has made a variable yet.")


def _usage(sitting: Sitting, _: str) -> None:
    """Show the model calls, tokens and time so far"""

    def spent(usage: Usage) -> str:
        known = usage.prompt_tokens is not None and usage.completion_tokens is not None
        tokens = known and f"{usage.prompt_tokens:,} tokens in, {usage.completion_tokens:,} out"
        return f"{counted(usage.calls, 'model call')} · {tokens or 'tokens not reported'}"

    if sitting.last_usage.calls:
        sitting.say(f"Last answer: {spent(sitting.last_usage)}")
    sitting.say(f"In all: {spent(sitting.usage)} · {sitting.seconds:.1f} s")


def _save(sitting: Sitting, text: str) -> None:
    """Save the conversation, so far and from now on, for --resume"""
    path = _one_path(_words(text), "save")
    blocking(sitting.conversation.save(path))
    sitting.say(f"Saving to {path}. To go on later: codeact chat --resume {shlex.quote(str(path))}")


def _export(sitting: Sitting, text: str) -> None:
    """Write it all as .ipynb, .py, .html, .md or .docx"""
    words = _words(text)
    path = _one_path([word for word in words if word != "--force"], "export")
    for warning in blocking(sitting.conversation.export(path, "--force" in words)):
        sitting.say(f"Warning: {warning}", "yellow")
    sitting.say(f"Wrote {path}")


def _help(sitting: Sitting, _: str) -> None:
    """Show this"""
    forms = {f"/{name} {command.arguments}": command for name, command in COMMANDS.items()}
    width = max(map(len, forms))
    sitting.say("\n".join(f"{form:{width}}  {one.purpose}" for form, one in forms.items()))
    sitting.say(_KEYS, "dim")


def _quit(sitting: Sitting, _: str) -> None:
    """Leave"""
    raise Leave


def _words(text: str) -> list[str]:
    """As a shell would split them; but a file's name needs no quotes if it stands alone."""
    try:
        return [text] if Path(text).expanduser().exists() else shlex.split(text)
    except (ValueError, OSError, RuntimeError):
        return [text]


def _files_and_reading(words: list[str]) -> tuple[list[str], Reading]:
    files, given, rest = list[str](), dict[str, Any](), iter(words)
    for word in rest:
        option, is_joined, value = word.partition("=")
        if not word.startswith("--"):
            files.append(word)
        elif option not in READING_OPTIONS:
            raise InputError(f"/load has no option {option}. It has {', '.join(READING_OPTIONS)}.")
        elif option == "--raw":
            given["raw"] = True
        elif not (value := value if is_joined else next(rest, "")):
            raise InputError(f"{option} needs a value.")
        elif option == "--type":
            column, _, kind = value.rpartition("=")
            given.setdefault("types", {})[column] = kind
        elif option == "--sheet":
            given.setdefault("sheet", []).append(value)
        else:
            given[option[2:].replace("-", "_")] = value
    return files, checked_reading(cast(ReadingKeywords, given))


def _one_path(words: list[str], command: str) -> Path:
    if not words or any(word.startswith("--") for word in words):
        raise InputError(f"Type: /{command} {COMMANDS[command].arguments}")
    return Path(" ".join(words)).expanduser()


COMMANDS = {
    "tables": Command("[NAME]", _tables),
    "load": Command("FILE...", _load),
    "code": Command("[N]", _code),
    "py": Command("CODE", _python),
    "vars": Command("", _variables),
    "usage": Command("", _usage),
    "save": Command("FILE", _save),
    "export": Command("FILE", _export),
    "help": Command("", _help),
    "quit": Command("", _quit),
}
