"""`replay` and `export`: the blocking Python interface to saved runs."""

import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Unpack

from codeact.apps.api.replay_result import Replay
from codeact.apps.api.terminal import Terminal, no_progress
from codeact.apps.api.terminal.replay import show_replay
from codeact.core.events import Emit
from codeact.core.settings.layers import check_keywords, resolve_settings
from codeact.core.settings.options import ReplayKeywords
from codeact.core.threads import blocking
from codeact.kernel.tools import HostTools, UserTool, chosen_tools
from codeact.records import read_run
from codeact.tables import Source
from codeact.workflows.export import export_saved
from codeact.workflows.replay import replay as replay_job

AnyPath = str | os.PathLike[str]


def replay(
    run: str | os.PathLike[str],
    *files: Source,
    save: str | os.PathLike[str] | None = None,
    out: AnyPath | Iterable[AnyPath] = (),
    force: bool = False,
    clean: bool = False,
    tools: UserTool | Iterable[UserTool] = (),
    progress: bool = True,
    **options: Unpack[ReplayKeywords],
) -> Replay:
    """Run a saved analysis, or "last", again with no model; on `files` in the place of its own.

    The replay is a run itself: `save` records it, and `out` exports it to one file or several.
    """
    check_keywords("replay", options)
    terminal = Terminal() if progress else None
    outs = [out] if isinstance(out, str | os.PathLike) else [*out]
    own = chosen_tools(tools)[1]
    done = replayed(run, files, own, terminal or no_progress, save, outs, force, clean, **options)
    if terminal:
        show_replay(terminal, done)
    return done


def replayed(
    name: str | os.PathLike[str],
    files: Sequence[Source],
    own: HostTools,
    emit: Emit,
    save: str | os.PathLike[str] | None,
    outs: Sequence[AnyPath],
    force: bool,
    clean: bool,
    **given: Any,
) -> Replay:
    """Replay a run. Its limits override the user's defaults, since its cells are known to fit."""
    run = read_run(name)
    for limit in ("timeout", "memory"):
        if given.get(limit) is None:
            given[limit] = getattr(run.settings, limit)
    settings = resolve_settings(**given)
    job = replay_job(
        run, files, settings, own, emit, save=save, outs=outs, force=force, clean=clean
    )
    return Replay(blocking(job))


def export(
    run: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    force: bool = False,
    work: bool = False,
    clean: bool = False,
) -> Path:
    """Write a saved run, or "last", in the format that `out` ends in, such as .html or .ipynb.

    With `work`, a report's run gives every draft and review, and not the report. A `clean` copy
    has the answers and no code.
    """
    out = Path(out).expanduser()
    for doubt in blocking(export_saved(run, out, force, work, clean)):
        warnings.warn(doubt, stacklevel=2)
    return out
