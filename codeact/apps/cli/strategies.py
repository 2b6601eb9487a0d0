"""`codeact strategies`: the list of strategies, or one's flow."""

import click

from codeact.apps.cli.options import offering
from codeact.apps.cli.output import stdout_kept_clear, to_stdout
from codeact.core.settings.strategies import STRATEGIES, roles_of
from codeact.core.text import printable


@click.command()
@click.argument(
    "name",
    required=False,
    help="A strategy, or MODULE:FUNCTION.",
    shell_complete=offering(STRATEGIES),
)
def strategies(name: str | None) -> None:
    """List the strategies and their roles, or print one's flow.

    \b
    # List them
    codeact strategies
    # Draw one, as a Mermaid flowchart
    codeact strategies hierarchy > flow.mmd
    """
    if name:
        from codeact.agent.strategies import Strategy

        with stdout_kept_clear():
            text = Strategy(name).mermaid()
    else:
        rows = (f"{one:<14}{', '.join(roles_of([one]))}".rstrip() for one in STRATEGIES)
        text = "\n".join(["strategy      roles", *rows])
    with to_stdout():
        print(printable(text.rstrip()))
