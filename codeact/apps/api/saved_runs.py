"""`replay` and `export`: the blocking Python interface to saved runs."""

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from codeact.agent.conversation import Conversation
from codeact.agent.replay.replay import replay_run
from codeact.apps.api.answer import Answer
from codeact.apps.api.terminal import Terminal
from codeact.core.errors import InputError
from codeact.core.events import Emit
from codeact.core.settings.layers import check_keywords, resolve_settings
from codeact.core.settings.options import ReplayKeywords
from codeact.core.threads import blocking, in_thread
from codeact.kernel.tools import HostTools, UserTool, chosen_tools
from codeact.records import read_run
from codeact.render.export import export_run
from codeact.tables import Source


def replay(
    run: str | os.PathLike[str],
    *files: Source,
    tools: UserTool | Iterable[UserTool] = (),
    progress: bool = True,
    **options: Unpack[ReplayKeywords],
) -> Answer:
    """Run a saved analysis, or "last", again with no model; on `files` in the place of its own."""
    check_keywords("replay", options)
    terminal = Terminal() if progress else None
    emit = terminal or (lambda _: None)
    answer = replayed(run, files, chosen_tools(tools)[1], emit, **options)
    if terminal:
        terminal.footer(answer)
    return answer


def replayed(
    name: str | os.PathLike[str], files: Sequence[Source], own: HostTools, emit: Emit, **given: Any
) -> Answer:
    """Replay a run. Its limits override the user's defaults, since its cells are known to fit."""
    run = read_run(name)
    for limit in ("timeout", "memory"):
        if given.get(limit) is None:
            given[limit] = getattr(run.settings, limit)
    settings = resolve_settings(**given)
    settings = replace(settings, reading=run.settings.reading.overridden_by(settings.reading))
    return Answer(blocking(replay_run(run, files, settings, own, emit)))


def export(
    run: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    force: bool = False,
    work: bool = False,
) -> Path:
    """Write a saved run, or "last", in the format that `out` ends in, such as .html or .ipynb.

    With `work`, a report's run gives every draft and review, and not the report.
    """
    for doubt in export_run(run, out := Path(out).expanduser(), force, work=work):
        warnings.warn(doubt, stacklevel=2)
    return Path(out)


async def export_conversation(conversation: Conversation, out: Path, force: bool) -> list[str]:
    """Export a conversation that is still open, with its DataFrames. Return the warnings."""
    async with conversation.turn():
        state, record = conversation.state, conversation.record
        if not record or not (state.asked or state.saved):
            raise InputError("There is nothing to export yet. Ask a question first.")
        frames = state.workspace.frames
        return await in_thread(lambda: export_run(record.journal, out, force, frames))
