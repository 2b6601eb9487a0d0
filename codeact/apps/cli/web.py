"""`codeact web`: the app, in a browser."""

import os
import sys
from typing import Any

import click

from codeact.apps.cli.options import Command, files_argument, table_options
from codeact.apps.cli.output import ANSWERED, say, stdout_kept_clear
from codeact.core.errors import InputError
from codeact.core.settings.layers import resolve_settings


@click.command(cls=Command, params=table_options("chat"))
@files_argument("Files or folders to begin with. The app also takes uploads.", required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The port on this machine; 0 picks a free one. Default: 8642, if it is free.",
)
@click.option("--no-browser", is_flag=True, help="Print the address, and open no browser.")
def web(
    files: tuple[str, ...],
    port: int | None,
    no_browser: bool,
    tool: list[str] | None,
    search: str | None,
    save: str | None,
    confirm: bool | None,
    resume: str | None,
    **options: Any,
) -> int:
    """Ask, check and repeat in your browser. It is for one person, on this machine.

    \b
    # Start, and drop files onto the page
    codeact web
    # Start with a workbook
    codeact web sales.xlsx
    """
    if "-" in files:
        raise InputError("The app cannot keep standard input. Name a file, not -.")
    if save and not (files or resume):
        raise InputError("--save records the conversation about the named files. Name some.")
    settings = resolve_settings(**options)
    from codeact.kernel.launchers.launcher import QUIET_BLAS

    os.environ.update(QUIET_BLAS | os.environ)
    from codeact.agent.state import Setup
    from codeact.agent.strategies import Strategy
    from codeact.apps.web.serve import Launch, serve
    from codeact.core.threads import blocking
    from codeact.kernel.tools import HostTools

    def announce(address: str) -> None:
        click.echo(f"codeact is at {address}", stdout)
        say("Keep this window open while you work. Ctrl-C stops it.")

    stdout = sys.stdout
    with stdout_kept_clear():
        setup = Setup(settings, Strategy(settings.strategy), HostTools(tool or [], search))
        launch = Launch(files, port, not no_browser, bool(confirm), save, resume)
        blocking(serve(setup, launch, announce))
    return ANSWERED
