"""Shell completion. The scripts only pass the typed words here, so they never grow stale.

typer's own cannot offer paths beside values, nor complete within `--model=a,b` or `critic=NAME`.
"""

import contextlib
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from codeact.apps.cli.commands import COMMANDS, SHELLS
from codeact.apps.cli.grammar import Argument, Command, Option, Paths
from codeact.core.errors import check_choice


@dataclass(frozen=True)
class Completions:
    lead: str = ""
    """The start of the word, which stays: `--model=a,` of `--model=a,b`."""
    values: Mapping[str, str] = field(default_factory=dict)
    """What may follow it, with descriptions."""
    paths: Paths = "none"


def script(shell: str) -> str:
    check_choice("shell", shell, SHELLS)
    return (Path(__file__).parent / "shells" / f"codeact.{shell}").read_text(encoding="utf-8")


def reply(shell: str, typed: Sequence[str]) -> Iterator[str]:
    """The lines that a script reads: which paths to add, the lead, and then each value."""
    # bash also splits words at = and :, so it sends its line, and the part that it will replace.
    words = _split(typed[0])[1:] if shell == "bash" else [*typed]
    *before, word = words or [""]
    found = complete(before, word)
    yield found.paths
    yield found.lead.replace("\n", " ")
    for value, description in found.values.items():
        if shell == "bash":
            yield (found.lead + value)[len(word.removesuffix(typed[1])) :]
        else:
            yield f"{value}\t{description}".rstrip()


def complete(before: Sequence[str], word: str) -> Completions:
    if not before:
        names = {name: command.summary for name, command in COMMANDS.items()}
        flags = {"--help": "Show the commands.", "--version": "Show the version."}
        return _described(flags if word.startswith("-") else names, word)
    if not (command := COMMANDS.get(before[0])):
        return Completions()
    options = {flag: option for option in command.options for flag in option.flags}
    awaited, position, has_options = None, 0, True
    for earlier in before[1:]:
        if awaited:
            awaited = None
        elif earlier == "--" and has_options:
            has_options = False
        elif earlier.startswith("--") and has_options:
            awaited = options[earlier] if earlier in options and options[earlier].metavar else None
        else:
            position += 1
    if awaited:
        return _values(awaited, "", word)
    flag, equals, value = word.partition("=")
    if has_options and equals and flag in options:
        return _values(options[flag], flag + equals, value)
    argument = _argument_at(command, position)
    if argument and not (has_options and word.startswith("-")):
        return _values(argument, "", word)
    flags = {
        flag: o.help if flag == o.flag else f"Turn {o.flag} off." for flag, o in options.items()
    }
    return _described({**flags, "--help": "Show the options and examples."}, word)


def _argument_at(command: Command, position: int) -> Argument | None:
    arguments = command.arguments
    if position < len(arguments):
        return arguments[position]
    return arguments[-1] if arguments and arguments[-1].is_repeated else None


def _values(part: Option | Argument, lead: str, typed: str) -> Completions:
    offered = part.offer(typed) if callable(part.offer) else part.offer
    mark = "," if "," in part.metavar else "=" if "=" in part.metavar else ""
    start = typed.rfind(mark) + 1 if mark else 0
    taken, rest = typed[:start].split(","), typed[start:]
    values = {value: "" for value in offered if value.startswith(rest) and value not in taken}
    return Completions(lead + typed[:start], values, part.paths)


def _described(names: Mapping[str, str], word: str) -> Completions:
    """A description's first sentence is all that fits beside a name."""
    short = {name: re.split(r"\.(?: |$)", text)[0] for name, text in names.items()}
    return Completions("", {name: text for name, text in short.items() if name.startswith(word)})


def _split(line: str) -> list[str]:
    """The last word may be empty, or within quotes that are still open."""
    for closing in ("", '"', "'"):
        with contextlib.suppress(ValueError):
            *words, last = shlex.split(f"{line}\0{closing}")
            return [*words, last.removesuffix("\0")]
    return []
