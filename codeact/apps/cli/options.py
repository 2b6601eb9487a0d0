"""Turns the table of options into click's parameters, for the commands, `%ask` and `/load`."""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import click
from click.shell_completion import CompletionItem

from codeact.core.errors import InputError
from codeact.core.settings.file import model_names
from codeact.core.settings.option_types import Paths
from codeact.core.settings.options import GROUPS, OPTIONS, Option
from codeact.core.settings.read_options import TYPES
from codeact.core.settings.strategies import REPORT, STRATEGIES, roles_of

Completer = Callable[[click.Context, click.Parameter, str], list[CompletionItem]]


class Command(click.Command):
    """A command whose help lists the options under the headings of the table."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        headings = {option.name: title for title, group in GROUPS.items() for option in group}
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in ("Options", *GROUPS)}
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (row := param.get_help_record(ctx)):
                sections[headings.get(param.name or "", "Options")].append(row)
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


def table_options(command: str, **changes: Mapping[str, Any]) -> list[click.Parameter]:
    """Return the options that this command takes. The value of one that is not given is None.

    `changes` holds, by an option's name, another `help`, `metavar` or `default` to show.
    """
    return [
        _click_option(option, **changes.get(name, {}))
        for name, option in OPTIONS.items()
        if command in option.commands
    ]


def _click_option(
    option: Option, help: str = "", metavar: str = "", default: object = None
) -> click.Option:
    sentences = [help or option.help]
    if option.type.collect:
        sentences.append("Repeatable.")
    if option.variable:
        sentences.append(f"Or set {option.variable}.")
    if default := default or option.default:
        sentences.append(f"Default: {'on' if default is True else default}.")
    is_switch, is_number = option.type.annotation is bool, option.type.annotation in (int, float)
    return click.Option(
        [option.flag, option.name],
        type=option.type.annotation if is_switch or is_number else str,
        is_flag=is_switch,
        default=None,
        multiple=bool(option.type.collect),
        metavar=metavar or option.type.metavar,
        help=" ".join(sentences),
        callback=functools.partial(_value, option),
        shell_complete=functools.partial(_complete_option, option),
    )


def _value(option: Option, ctx: click.Context, param: click.Parameter, typed: Any) -> Any:
    """Return the option's value in the form that its Python keyword takes."""
    # Left alone, `--save --private` would write a file of that name, and send the data.
    flags = [flag for other in ctx.command.params for flag in other.opts + other.secondary_opts]
    for word in typed if param.multiple else [typed]:
        if word in flags and word.startswith("--"):
            raise click.UsageError(f"--{option.key} needs a value before {word}.")
    if option.type.collect:
        return option.type.collect(typed) if typed else None
    return typed


def offering(choices: Collection[str] = (), paths: Paths = "none") -> Completer:
    """Return a `shell_complete` function that offers these values, and paths.

    Where the metavar has a comma or an equals sign, the part after the last one is completed.
    """

    def complete(_: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
        marks = [mark for mark in ",=" if mark in (param.metavar or "")]
        start = typed.rfind(marks[0]) + 1 if marks else 0
        lead, rest = typed[:start], typed[start:]
        values = [one for one in choices if one.startswith(rest) and one not in lead.split(",")]
        items = [CompletionItem(lead + value) for value in values]
        if paths != "none":
            items.append(CompletionItem(typed, type="file" if paths == "files" else "dir"))
        return items

    return complete


def _complete_option(
    option: Option, ctx: click.Context, param: click.Parameter, typed: str
) -> list[CompletionItem]:
    """Offer the type's choices, or those that depend on the user's settings or on what is typed."""
    choices = option.type.choices
    if option.name == "model" or (option.name == "roles" and "=" in typed):
        choices = [*model_names(), "embedded"]
    elif option.name == "roles":
        strategies = [REPORT] if ctx.command.name == "report" else STRATEGIES
        choices = [f"{role}=" for role in roles_of(strategies)]
    elif option.name == "types" and "=" in typed:
        choices = TYPES
    elif option.name == "strategy" and ctx.command.name == "compare":
        choices = [*choices, "all"]
    return offering(choices, option.type.paths)(ctx, param, typed)


def files_argument(
    help: str = "CSV and other delimited text, xlsx, xls, ods, Parquet or JSON; a folder of them; "
    "a SQLite or DuckDB file; a postgresql://, mysql:// or https:// address; "
    "or - for standard input.",
    required: bool = True,
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    metavar = "FILE..." if required else "[FILE]..."
    paths = offering(paths="files")
    return click.argument(
        "files", nargs=-1, required=required, metavar=metavar, help=help, shell_complete=paths
    )


run_argument = click.argument(
    "run",
    help="A file from --save, or `last` for the newest run.",
    shell_complete=offering(["last"], "files"),
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def parse_words(
    command: str, words: Sequence[str], advice: str, own: Sequence[click.Option] = ()
) -> tuple[dict[str, Any], list[str]]:
    """Return the options among the words, by keyword, and the other words.

    This is for `%ask` and `/load`, which are typed outside a shell. `advice` ends any error,
    and `own` are the options that the command has beside those of the table.
    """
    params = [*table_options(command), *own, click.Argument(["words"], nargs=-1)]
    try:
        parser = click.Command(command, params=params, add_help_option=False)
        given = parser.make_context(command, [*words]).params
    except click.UsageError as misuse:
        raise usage_error(misuse, advice) from None
    others = [*given.pop("words")]
    return {name: value for name, value in given.items() if value is not None}, others


def usage_error(misuse: click.UsageError, advice: str) -> InputError:
    """Return click's complaint as one of our errors, which is one line with a next step."""
    said = misuse.format_message()
    if not said.endswith((".", "?", "?)")):
        said += "."
    return InputError(f"{said} {advice}")
