"""The commands of a chat, which begin with a slash. Any other line is a question."""

import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.syntax import Syntax

from codeact.agent.table_changes import reset_code
from codeact.agent.workspace import Sources
from codeact.apps.cli.chat.rows import show_rows
from codeact.apps.cli.chat.screen import ChatScreen
from codeact.apps.cli.inspect.views import show_tables
from codeact.apps.cli.options import parse_words
from codeact.apps.cli.output import ANSWERED, to_stdout
from codeact.core.errors import InputError
from codeact.core.events import Usage
from codeact.core.settings.layers import take_read_options
from codeact.core.text import closest, counted, printable
from codeact.core.threads import blocking
from codeact.tables import pick_table
from codeact.workflows.export import export_conversation

_KEYS = """
Tab completes a column, a value or a file; Up and Ctrl-R find earlier lines.
Alt-Enter starts a new line. Ctrl-C stops a question, and Ctrl-D leaves."""


class Leave(BaseException):
    """Raised when the user asks to leave the chat."""


@dataclass(frozen=True)
class SlashCommand:
    """A command of the chat. The docstring of `run` is its line in /help."""

    arguments: str
    run: Callable[[ChatScreen, str], int | None]

    @property
    def purpose(self) -> str:
        return (self.run.__doc__ or "").strip()


def follow(screen: ChatScreen, line: str) -> int:
    """Do what the line asks, and return the exit status for this line alone."""
    if line.lower() in ("exit", "quit", "/exit", "/q"):
        raise Leave
    if not (found := re.match(r"(?s)/(\S*)\s*(.*)", line)):
        return screen.ask(line) if line else ANSWERED
    if not (command := COMMANDS.get(name := found[1].lower())):
        near = closest(name, COMMANDS)
        advice = f"Did you mean /{near}?" if near else "/help lists them."
        raise InputError(f"There is no command /{name}. {advice}")
    if found[2] and not command.arguments:
        raise InputError(f"/{name} takes nothing after it.")
    if not found[2] and command.arguments[:1] not in ("", "["):
        raise InputError(f"Type: /{name} {command.arguments}")
    return command.run(screen, found[2]) or ANSWERED


def _tables(screen: ChatScreen, name: str) -> None:
    """List the tables, or show how one was read"""
    tables = screen.conversation.tables
    if not name:
        screen.list_tables(tables)
        return
    with to_stdout():
        show_tables([pick_table(tables, None if name == "df" else name)[0]], "")


def _load(screen: ChatScreen, text: str) -> None:
    """Add tables; takes the reading options, such as --sheet"""
    options, files = parse_words("/load", _words(text), "/load takes the reading options.")
    if "-" in files:
        raise InputError("chat reads your questions from standard input. Name a file, not -.")
    screen.list_tables(
        blocking(screen.conversation.add(Sources(files), take_read_options(options)))
    )


def _code(screen: ChatScreen, number: str) -> None:
    """Show the code of the last answer, or of question N"""
    known = [at for at, code in screen.code.items() if code]
    if not known:
        raise InputError("No code has run yet. Ask a question first.")
    if number and not (number.isdecimal() and len(number) < 9 and int(number) in known):
        raise InputError(f"Question {number} has no code. The last that has is {known[-1]}.")
    if not number and known[-1] != screen.conversation.state.asked:
        screen.say(f"The last question has no code. This is from question {known[-1]}.", "dim")
    code = printable(screen.code[int(number or known[-1])])
    with to_stdout():  # The code gets no margin and no padding, so that it can be copied.
        text = Syntax(code, "python", theme="ansi_dark").highlight(code)
        Console(file=sys.stdout).print(text, soft_wrap=True, end="")


def _rows(screen: ChatScreen, figure: str) -> None:
    """Show the rows behind a figure of the last answer"""
    if not screen.last:
        raise InputError("There is no answer yet. Ask a question first.")
    show_rows(screen.conversation, screen.last, figure)


def _remember(screen: ChatScreen, definition: str) -> None:
    """Add a definition to codeact.md, or show those in force"""
    conversation = screen.conversation
    if not definition:
        screen.say(conversation.definitions.words or "There is none yet. Type: /remember WORDS")
        return
    before = conversation.definitions.fiscal_year
    screen.terminal.line(f"Remembered in {blocking(conversation.remember(definition))}")
    if (fiscal := conversation.definitions.fiscal_year) and fiscal != before:
        screen.say(fiscal.in_words, "dim")


def _approve(screen: ChatScreen, _: str) -> None:
    """Add the last question and its code to codeact.md, as an example"""
    if not screen.last:
        raise InputError("There is no answer yet. Ask a question first.")
    path = blocking(screen.conversation.approve(screen.last))
    screen.terminal.line(f"Kept as a worked example in {path}")


def _python(screen: ChatScreen, code: str) -> int:
    """Run your own Python in the sandbox; later questions can build on it"""
    return screen.run(code)


def _reset(screen: ChatScreen, name: str) -> int:
    """Put the tables, or one of them, back as they were read"""
    status = screen.run(reset_code(screen.conversation.tables, [name] if name else []))
    if status == ANSWERED:
        screen.say(f"{name or 'Every table'} is as it was read.")
    return status


def _variables(screen: ChatScreen, _: str) -> None:
    """List the variables that cells have made"""
    variables = screen.conversation.state.variables
    width = max(map(len, variables), default=0)
    lines = (f"{name:{width}}  {what}" for name, what in variables.items())
    screen.say("\n".join(lines) or "No cell has made a variable yet.")


def _usage(screen: ChatScreen, _: str) -> None:
    """Show the model calls, tokens and time so far"""

    def spent(usage: Usage) -> str:
        known = usage.prompt_tokens is not None and usage.completion_tokens is not None
        tokens = known and f"{usage.prompt_tokens:,} tokens in, {usage.completion_tokens:,} out"
        return f"{counted(usage.calls, 'model call')} · {tokens or 'tokens not reported'}"

    if screen.last_usage.calls:
        screen.say(f"Last answer: {spent(screen.last_usage)}")
    screen.say(f"In all: {spent(screen.usage)} · {screen.seconds:.1f} s")


def _save(screen: ChatScreen, text: str) -> None:
    """Save the conversation, so far and from now on, for --resume"""
    path = _one_path(_words(text), "save")
    blocking(screen.conversation.save(path))
    screen.say(f"Saving to {path}. To go on later: codeact chat --resume {shlex.quote(str(path))}")


def _export(screen: ChatScreen, text: str) -> None:
    """Write it all to a file, such as .ipynb, .html or .docx"""
    words = _words(text)
    path = _one_path([word for word in words if word not in ("--force", "--clean")], "export")
    exporting = export_conversation(
        screen.conversation, path, "--force" in words, "--clean" in words
    )
    for warning in blocking(exporting):
        screen.say(f"Warning: {warning}", "yellow")
    screen.say(f"Wrote {path}")


def _help(screen: ChatScreen, _: str) -> None:
    """Show this"""
    forms = {f"/{name} {command.arguments}": command for name, command in COMMANDS.items()}
    width = max(map(len, forms))
    screen.say("\n".join(f"{form:{width}}  {one.purpose}" for form, one in forms.items()))
    screen.say(_KEYS, "dim")


def _quit(screen: ChatScreen, _: str) -> None:
    """Leave"""
    raise Leave


def _words(text: str) -> list[str]:
    """Split the text as a shell would. A file's name needs no quotes if it stands alone."""
    try:
        return [text] if Path(text).expanduser().exists() else shlex.split(text)
    except (ValueError, OSError, RuntimeError):
        return [text]


def _one_path(words: list[str], command: str) -> Path:
    if not words or any(word.startswith("--") for word in words):
        raise InputError(f"Type: /{command} {COMMANDS[command].arguments}")
    return Path(" ".join(words)).expanduser()


COMMANDS = {
    "tables": SlashCommand("[NAME]", _tables),
    "load": SlashCommand("FILE...", _load),
    "code": SlashCommand("[N]", _code),
    "rows": SlashCommand("[FIGURE]", _rows),
    "remember": SlashCommand("[WORDS]", _remember),
    "approve": SlashCommand("", _approve),
    "py": SlashCommand("CODE", _python),
    "reset": SlashCommand("[NAME]", _reset),
    "vars": SlashCommand("", _variables),
    "usage": SlashCommand("", _usage),
    "save": SlashCommand("FILE", _save),
    "export": SlashCommand("FILE [--clean]", _export),
    "help": SlashCommand("", _help),
    "quit": SlashCommand("", _quit),
}
