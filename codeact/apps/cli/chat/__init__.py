"""`codeact chat`: a conversation at the terminal, or from a pipe."""

from typing import Any

import click

from codeact.apps.cli.opening import Opening
from codeact.apps.cli.options import Command, files_argument, table_options
from codeact.core.errors import InputError


@click.command(cls=Command, params=table_options("chat"))
@files_argument(
    "CSV, Excel, Parquet or JSON files, or a folder of them. With --resume: newer files, if any.",
    required=False,
)
def chat(files: tuple[str, ...], **options: Any) -> int:
    """Hold a conversation about some tables. In it, /help lists its commands.

    \b
    # Start a conversation, and record it
    codeact chat sales.csv costs.xlsx --save q1.jsonl
    # Go on where you left off
    codeact chat --resume last
    # Bring a library into the sandbox
    codeact chat shops.csv --package geopandas
    """
    if not files and not options["resume"]:
        raise InputError("Name a file to talk about, or go on with --resume last.")
    if "-" in files:
        raise InputError("chat reads your questions from standard input. Name a file, not -.")
    with Opening(**options) as opening:
        from codeact.apps.cli.chat.loop import converse

        return converse(files, opening)
