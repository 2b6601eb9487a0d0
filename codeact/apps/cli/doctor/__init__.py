"""`codeact doctor`: the settings, the sandbox, the model and databases. It downloads nothing."""

from typing import Any

import click

from codeact.apps.cli.options import Command, table_options


@click.command(cls=Command, params=table_options("doctor"))
@click.argument(
    "databases",
    nargs=-1,
    metavar="[DATABASE]...",
    help="Addresses or names of databases to try. The default is those of your settings.",
)
def doctor(databases: tuple[str, ...], **options: Any) -> int:
    """Show your settings, what works here, and what to fix.

    \b
    # See where the settings file lies, and what is in effect
    codeact doctor
    # Try a named model, with a call of a few tokens
    codeact doctor --model work
    # See whether a database's role could write
    codeact doctor postgresql://ann@localhost/shop
    """
    from codeact.apps.cli.doctor.checks import examine

    return examine(options, databases)
