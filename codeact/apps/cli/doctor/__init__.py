"""`codeact doctor`: the settings, the sandbox and the model. It builds and downloads nothing."""

from typing import Any

import click

from codeact.apps.cli.options import Command, table_options


@click.command(cls=Command, params=table_options("doctor"))
def doctor(**options: Any) -> int:
    """Show your settings, what works here, and what to fix.

    \b
    # See where the settings file lies, and what is in effect
    codeact doctor
    # Try a named model, with a call of a few tokens
    codeact doctor --model work
    """
    from codeact.apps.cli.doctor.checks import examine

    return examine(options)
