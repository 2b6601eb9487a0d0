"""`codeact replay`: a saved analysis runs again, on its own files or on newer ones."""

from typing import Any

import click

from codeact.apps.cli.options import (
    Command,
    files_argument,
    json_option,
    run_argument,
    table_options,
)
from codeact.apps.cli.output import interruption_shown, show, stdout_kept_clear

_OPTIONS = table_options(
    "replay",
    tool={"help": "Call this tool afresh, not as it was recorded."},
    timeout={"default": "the run's"},
    memory={"default": "the run's"},
    engine={"help": "Run the queries afresh on this cluster."},
)


@click.command(cls=Command, params=_OPTIONS)
@run_argument
@files_argument("Newer files, to take the places of the run's.", required=False)
@json_option
def replay(
    run: str, files: tuple[str, ...], tool: list[str] | None, as_json: bool, **options: Any
) -> int:
    """Run a saved analysis again, with no model.

    \b
    # Check that the last answer comes out the same
    codeact replay last
    # Put a saved analysis to this month's data
    codeact replay margin.jsonl april.csv --json
    """
    from codeact.apps.api.saved_runs import replayed
    from codeact.apps.api.terminal import Terminal
    from codeact.kernel.tools import HostTools

    terminal = Terminal()
    with interruption_shown([], as_json), stdout_kept_clear():
        answer = replayed(run, files, HostTools(tool or []), terminal, **options)
    status = show(answer, as_json)
    terminal.footer(answer)
    return status
