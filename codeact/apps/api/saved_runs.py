"""The blocking face of saved runs: replay and export."""

import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Unpack

from codeact.agent.replay import replay_run
from codeact.apps.api.answer import Answer
from codeact.apps.api.terminal import Terminal
from codeact.core.events import Emit
from codeact.core.settings.options import Settings
from codeact.core.settings.read_options import Reading, ReadingKeywords, checked_reading
from codeact.core.threads import blocking
from codeact.kernel.tools import HostTools, UserTool, chosen_tools
from codeact.records import read_run
from codeact.render.export import export_run
from codeact.tables import Source


def replay(
    run: str | os.PathLike[str],
    *files: Source,
    sandbox: str | None = None,
    image: str | None = None,
    packages: Iterable[str] | None = None,
    timeout: float | None = None,
    memory: str | None = None,
    cache: bool | None = None,
    engine: str | None = None,
    tools: UserTool | Iterable[UserTool] = (),
    progress: bool = True,
    **reading: Unpack[ReadingKeywords],
) -> Answer:
    """Run a saved analysis, or "last", again with no model; on `files` in the place of its own."""
    terminal = Terminal() if progress else None
    emit = terminal or (lambda _: None)
    own = chosen_tools(tools)[1]
    answer = replayed(
        run,
        files,
        own,
        emit,
        reading=checked_reading(reading),
        sandbox=sandbox,
        image=image,
        packages=packages,
        timeout=timeout,
        memory=memory,
        cache=cache,
        engine=engine,
    )
    if terminal:
        terminal.footer(answer)
    return answer


def replayed(
    name: str | os.PathLike[str],
    files: Sequence[Source],
    own: HostTools,
    emit: Emit,
    reading: Reading,
    **given: Any,
) -> Answer:
    """The run's limits lie over the user's defaults, since its cells are known to fit them."""
    run = read_run(name)
    for limit in ("timeout", "memory"):
        if given.get(limit) is None:
            given[limit] = getattr(run.settings, limit)
    settings = Settings.chosen(**given, reading=run.settings.reading.overridden_by(reading))
    return blocking(replay_run(run, files, settings, own, emit))


def export(
    run: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    force: bool = False,
    work: bool = False,
) -> Path:
    """Write a saved run, or "last", as .ipynb, .py, .md, .html or .docx.

    With `work`, a report's run gives every draft and review, and not the report.
    """
    for doubt in export_run(run, out := Path(out).expanduser(), force, work=work):
        warnings.warn(doubt, stacklevel=2)
    return Path(out)
