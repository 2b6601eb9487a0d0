"""`codeact replay`: a saved analysis runs again, on its own files or on newer ones."""

import sys
from typing import Any

import click

from codeact.apps.cli.options import (
    Command,
    files_argument,
    json_option,
    offering,
    run_argument,
    table_options,
)
from codeact.apps.cli.output import (
    ANSWERED,
    UNTRUSTED,
    interruption_shown,
    show,
    stdout_kept_clear,
    to_stdout,
)
from codeact.core.text import printable, wrapped

_OPTIONS = table_options(
    "replay",
    tool={"help": "Call this tool afresh, not as it was recorded."},
    timeout={"default": "the run's"},
    memory={"default": "the run's"},
    engine={"help": "Run the queries afresh on this cluster."},
)


@click.command(cls=Command, params=_OPTIONS)
@run_argument
@files_argument("Newer files or folders, to take the places of the run's.", required=False)
@click.option(
    "--out",
    "outs",
    multiple=True,
    metavar="PATH",
    help="Export the replay, in any format of `codeact export`. Repeatable.",
    shell_complete=offering(paths="files"),
)
@click.option("--force", is_flag=True, help="Replace each --out, whatever it holds.")
@click.option("--clean", is_flag=True, help="Leave the code out of each --out, to send it on.")
@json_option
def replay(
    run: str,
    files: tuple[str, ...],
    outs: tuple[str, ...],
    force: bool,
    clean: bool,
    save: str | None,
    tool: list[str] | None,
    as_json: bool,
    **options: Any,
) -> int:
    """Run a saved analysis again, with no model.

    \b
    # Check that the last answer comes out the same
    codeact replay last
    # Put a saved analysis to this month's data, and write it as a page
    codeact replay margin.jsonl april.csv --out april.html
    """
    from codeact.apps.api.saved_runs import replayed
    from codeact.apps.api.terminal import Terminal
    from codeact.apps.api.terminal.replay import show_replay
    from codeact.kernel.tools import HostTools

    terminal, tools = Terminal(), HostTools(tool or [])
    with interruption_shown([], as_json), stdout_kept_clear():
        done = replayed(run, files, tools, terminal, save, outs, force, clean, **options)
    if as_json:
        show(done, as_json)
    show_replay(terminal, done, None if as_json else _print)
    return ANSWERED if done.is_whole else UNTRUSTED


def _print(text: str) -> None:
    with to_stdout():
        print(wrapped(printable(text), sys.stdout))
