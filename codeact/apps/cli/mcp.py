"""`codeact mcp`: the loader, the sandbox and the checks, as tools for an assistant."""

import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from codeact.apps.cli.options import Command, offering, table_options
from codeact.apps.cli.output import ANSWERED
from codeact.core.errors import InputError
from codeact.core.settings.layers import resolve_settings

# The host approves each call, and its model writes code about files in the given folders.
_NOT_OFFERED = ("save", "resume", "confirm", "engine", "plan_format", "tools")
_OPTIONS = [option for option in table_options("chat") if option.name not in _NOT_OFFERED]


@click.command(cls=Command, params=_OPTIONS)
@click.argument(
    "folders",
    nargs=-1,
    metavar="[FOLDER]...",
    help="The folders that the assistant may use. Default: the working folder.",
    shell_complete=offering(paths="folders"),
)
@click.option(
    "--wait",
    type=click.FloatRange(0, min_open=True),
    default=45,
    metavar="SECONDS",
    help="How long a call waits before it tells the assistant to come back. Default: 45.",
)
def mcp(
    folders: tuple[str, ...],
    wait: float,
    tool: list[str] | None,
    search: str | None,
    **options: Any,
) -> int:
    """Serve an assistant or an editor over MCP, on stdio. It needs no model.

    \b
    # The command to put into the assistant's settings
    codeact mcp /home/ada/sales
    # The assistant sees names, types and counts, but no value
    codeact mcp /home/ada/payroll --private
    """
    from codeact.kernel.launchers.launcher import QUIET_BLAS

    allowed, settings = chosen_folders(folders), resolve_settings(**options, plan_format="code")
    if not find_spec("mcp"):
        raise InputError(
            "codeact mcp needs the extra `mcp`: pip install '.[mcp]' in codeact's source folder."
        )
    os.environ.update(QUIET_BLAS | os.environ)
    from codeact.apps.mcp.launch import Launch
    from codeact.apps.mcp.server import Server
    from codeact.core.threads import blocking

    blocking(Server(Launch(allowed, settings, wait, tool or [], search)).serve())
    return ANSWERED


def chosen_folders(given: Sequence[str]) -> list[Path]:
    """Return the named folders, or else the working one. No shell has expanded a host's `~`."""
    folders = [Path(os.path.expanduser(name)) for name in given]  # noqa: PTH111 (never raises)
    for name, folder in zip(given, folders, strict=True):
        if not (name and folder.is_dir()):
            raise InputError(f"{name!r} is not a folder. Name the folder that holds your data.")
    if not given and Path.home().resolve().is_relative_to(Path.cwd()):
        raise InputError(
            f"The working folder is {Path.cwd()}, which would open all your files to the "
            "assistant. Name the folder that holds your data: codeact mcp FOLDER."
        )
    return folders or [Path.cwd()]
