"""The text of `--help` and `--version`."""

import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from codeact.apps.cli.overview import EXAMPLES, SUMMARIES, SUMMARY

if TYPE_CHECKING:
    from codeact.apps.cli.grammar import Command, Option

_NAMES_WIDTH = 24
_UNBROKEN = "\N{NO-BREAK SPACE}"


def of_program() -> str:
    commands = [(name, summary.partition(". ")[0]) for name, summary in SUMMARIES.items()]
    options = [
        ("-h, --help", "Show this; after a command, its options and examples."),
        ("--version", "Show the version."),
    ]
    return _page(
        f"{_bold('Usage:')} codeact COMMAND [ARGUMENTS] [OPTIONS]",
        _wrapped(SUMMARY),
        _section("Commands", [(name, text.rstrip(".") + ".") for name, text in commands], 10),
        _section("Options", options, 10),
        _examples(EXAMPLES),
        _wrapped(
            "Defaults and named models go in a settings file, beneath the environment and the "
            "options. `codeact doctor` shows where it lies."
        ),
    )


def of_command(command: "Command") -> str:
    arguments = [(argument.name, argument.help) for argument in command.arguments]
    groups = {title: [*map(_row, options)] for title, options in command.groups.items()}
    sections = {"Arguments": arguments, **groups}
    width = min(max(len(name) for rows in sections.values() for name, _ in rows), _NAMES_WIDTH)
    usage = ["codeact", command.name, *(argument.metavar for argument in command.arguments)]
    return _page(
        " ".join([_bold("Usage:"), *usage, *["[OPTIONS]"] * bool(groups)]),
        _wrapped(command.summary),
        *(_section(title, rows, width) for title, rows in sections.items() if rows),
        _examples(command.examples),
    )


def version() -> str:
    from importlib import metadata

    return f"codeact {metadata.version('codeact')}"


def _row(option: "Option") -> tuple[str, str]:
    notes = ["Repeatable."] * option.is_repeated
    if option.default is not None:
        notes.append(f"Default: {option.default}.".replace(" ", _UNBROKEN))
    return f"{', '.join(option.flags)} {option.metavar}".rstrip(), " ".join([option.help, *notes])


def _section(title: str, rows: Iterable[tuple[str, str]], width: int) -> str:
    lines, margin = [_bold(f"{title}:")], " " * (width + 4)
    for name, text in rows:
        lines.append(f"  {name:<{width}}  {_wrapped(text, margin).lstrip()}")
    return "\n".join(lines)


def _examples(examples: Mapping[str, str]) -> str:
    """They are never wrapped, so that they can be copied."""
    shown = (f"{_styled(2, f'# {purpose}')}\n{line}" for purpose, line in examples.items())
    return _bold("Examples:") + "\n" + textwrap.indent("\n\n".join(shown), "  ")


def _wrapped(text: str, margin: str = "") -> str:
    width = max(min(shutil.get_terminal_size().columns, 100), len(margin) + 24)
    text = textwrap.fill(
        text, width, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False
    )
    return text.replace(_UNBROKEN, " ")


def _page(*parts: str) -> str:
    return "\n\n".join(parts)


def _bold(text: str) -> str:
    return _styled(1, text)


def _styled(code: int, text: str) -> str:
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return f"\x1b[{code}m{text}\x1b[0m" if sys.stdout.isatty() and not is_plain else text
