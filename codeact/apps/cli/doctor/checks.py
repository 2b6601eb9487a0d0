"""The checks of `codeact doctor`, each of which prints a line with its verdict."""

import contextlib
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
from rich.console import Console
from rich.text import Text

from codeact.apps.cli.doctor.databases import database_findings
from codeact.apps.cli.doctor.settings import findings
from codeact.apps.cli.output import ANSWERED, BAD_INPUT, UNAVAILABLE
from codeact.core.errors import CodeactError, InputError, SandboxError
from codeact.core.progress import Notice, Progress
from codeact.core.settings.databases import NAMED
from codeact.core.settings.file import examine_config
from codeact.core.settings.layers import resolve_settings
from codeact.core.settings.options import Settings
from codeact.core.text import printable
from codeact.core.threads import blocking
from codeact.kernel.kernel import Kernel
from codeact.kernel.launchers.bubblewrap import Bubblewrap
from codeact.kernel.launchers.choose import Automatic, launcher_for
from codeact.kernel.launchers.docker import Docker
from codeact.kernel.launchers.launcher import Launcher
from codeact.kernel.staging import Staging
from codeact.models.choose import model_for

_STYLES = {"ok": "green", "note": "yellow", "fail": "red", "": ""}


def examine(options: Mapping[str, Any], databases: Sequence[str]) -> int:
    """Run every check, and return the exit status."""
    config = examine_config()
    if config.faults:
        _say("fail", "settings", str(config.path))
        for fault in config.faults:
            _say("", "", fault)
        _show_launchers()
        _say("note", "model", "not tried until the settings are mended")
        return BAD_INPUT
    settings = resolve_settings(**options)
    for finding in findings(config, options, settings):
        _say(*finding)
    _show_launchers()
    statuses = [*map(_try_database, databases or [NAMED + name for name in config.databases])]
    return max([*statuses, blocking(_try_sandbox_and_model(settings))])


def _try_database(source: str) -> int:
    try:
        for finding in database_findings(source):
            _say(*finding)
    except CodeactError as error:
        _say("fail", "database", str(error))
        return BAD_INPUT if isinstance(error, InputError) else UNAVAILABLE
    return ANSWERED


def _show_launchers() -> None:
    kinds: dict[str, list[type[Launcher]]] = {"linux": [Docker, Bubblewrap], "win32": []}
    for kind in kinds.get(sys.platform, [Docker]):
        name = kind.name
        try:
            launcher = kind()
        except SandboxError as error:
            _say("note", name, str(error))
            continue
        _say("ok", name, "available")
        for gap in launcher.gaps():
            _say("note", name, gap)


async def _try_sandbox_and_model(settings: Settings) -> int:
    status = ANSWERED
    for topic, check in (("sandbox", _check_sandbox), ("model", _check_model)):
        try:
            _say("ok", topic, await check(settings))
        except CodeactError as error:
            _say("fail", topic, str(error))
            status = UNAVAILABLE
    return status


async def _check_sandbox(settings: Settings) -> str:
    launcher: Launcher = launcher_for(settings, lambda event: None)
    first = launcher.current if isinstance(launcher, Automatic) else launcher
    if isinstance(first, Docker):
        if (total := first.total_memory) and total < settings.memory_bytes:
            short = f"the engine has only {total / 2**30:.1f} GB, which is less than --memory"
            _say("note", "memory", f"{short}: give its machine more")
        if not first.image.exists():
            _say("note", "image", f"{first.image.tag} will be built by the first question")
            return "questions will run in docker"
        _say("ok", "image", f"{first.image.tag} is built")
        if isinstance(launcher, Automatic):
            launcher.prepare(_note)
    elif settings.packages:
        _say("note", "packages", "not tried: the first question installs any that are missing")
    with contextlib.closing(Staging()) as staging:
        staging.add_table("trial", pa.table({"n": [1]}))
        kernel = Kernel(launcher, staging, settings.memory_bytes, settings.timeout)
        try:
            await kernel.ready()
        finally:
            await kernel.close()
    if launcher.name == "none":
        return f"none, as you chose: {launcher.gaps()[0]}"
    return f"questions will run in {launcher.name}, where a trial kernel has just started"


def _note(event: Notice | Progress) -> None:
    if isinstance(event, Notice):
        _say("note", "sandbox", event.text)


async def _check_model(settings: Settings) -> str:
    model = model_for(settings)
    try:
        return await model.check()
    finally:
        await model.close()


def _say(verdict: str, topic: str, text: str) -> None:
    line = Text.assemble((f"{verdict:<6}", _STYLES[verdict]), f"{topic:<12}", printable(text))
    Console().print(line, soft_wrap=True)
