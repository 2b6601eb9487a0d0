"""Has typer parse a command line by the table of commands."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import typer

from codeact.apps.cli import help
from codeact.apps.cli.commands import COMMANDS
from codeact.apps.cli.grammar import Argument, Command, Option
from codeact.apps.cli.output import to_stdout
from codeact.core.errors import InputError


def parse(arguments: Sequence[str]) -> Callable[[], int]:
    """What the command line asks for, yet to be done."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    top = [_shows(["-h", "--help"], help.of_program), _shows(["--version"], help.version)]
    app.callback(add_help_option=False)(_function(top, lambda _: None))
    for name, command in COMMANDS.items():
        # The others are there only by name, for "Did you mean".
        parameters = _parameters(command) if name in arguments else []
        app.command(name, add_help_option=False)(_function(parameters, partial(_bound, command)))
    try:
        asked = app([*arguments], prog_name="codeact", standalone_mode=False)
    except typer.TyperException as misuse:
        said = misuse.format_message().rstrip(".")
        raise InputError(f"{said}{'' if said.endswith('?') else '.'} See --help.") from None
    return asked if callable(asked) else lambda: asked


def _bound(command: Command, values: dict[str, Any]) -> Callable[[], int]:
    for option in command.options:
        if values[option.key] is not None:
            values[option.key] = option.convert(values[option.key])
    return partial(command.action, values)


def _parameters(command: Command) -> list[inspect.Parameter]:
    shows_help = _shows(["-h", "--help"], partial(help.of_command, command))
    return [*map(_argument, command.arguments), *map(_option, command.options), shows_help]


def _argument(argument: Argument) -> inspect.Parameter:
    info = typer.Argument(None if argument.is_optional else ..., metavar=argument.name)
    return _parameter(argument.key, list[str] if argument.is_repeated else str, info)


def _option(option: Option) -> inspect.Parameter:
    absent = False if option.kind is bool and not option.is_negatable else None
    least = 1 if option.most else None
    info = typer.Option(absent, "/".join(option.flags), min=least, max=option.most)
    return _parameter(option.key, list[str] if option.is_repeated else option.kind, info)


def _shows(flags: Sequence[str], text: Callable[[], str]) -> inspect.Parameter:
    def show(is_wanted: bool) -> None:
        if is_wanted:
            with to_stdout():
                print(text())
            raise typer.Exit

    info = typer.Option(False, *flags, callback=show, is_eager=True)
    return _parameter(flags[-1][2:], bool, info)


def _parameter(name: str, kind: object, info: object) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=info, annotation=kind)


def _function(
    parameters: Sequence[inspect.Parameter], use: Callable[[dict[str, Any]], object]
) -> Callable[..., object]:
    """typer learns a command's options from a function's signature."""

    def function(**values: Any) -> object:
        return use(values)

    vars(function)["__signature__"] = inspect.Signature(parameters)
    return function
