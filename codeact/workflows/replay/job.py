"""One replay, from the saved run to the exports. Whatever can be refused is refused first."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from codeact.agent.definitions import Search
from codeact.agent.replay.match_inputs import SavedSources
from codeact.agent.replay.replay import Replayer
from codeact.agent.workspace import Workspace
from codeact.core.errors import InputError
from codeact.core.events import Emit, to_each
from codeact.core.progress import FileNotice
from codeact.core.settings.options import Settings
from codeact.core.threads import in_thread
from codeact.kernel.launchers.head_start import HeadStart
from codeact.kernel.output_files import OUT_DIR
from codeact.kernel.tools import HostTools
from codeact.records import Record, SavedRun
from codeact.records.original import carried, original_of
from codeact.render.export import check_export
from codeact.tables import Source
from codeact.workflows.export import export_open
from codeact.workflows.replay.conversation import questions_to_replay, replay_conversation
from codeact.workflows.replay.result import ReplayResult


async def replay(
    run: SavedRun,
    files: Sequence[Source],
    settings: Settings,
    tools: HostTools | None = None,
    listener: Emit = lambda _: None,
    *,
    save: str | os.PathLike[str] | None = None,
    outs: Sequence[str | os.PathLike[str]] = (),
    force: bool = False,
    clean: bool = False,
    out_dir: Path | None = OUT_DIR,
    search: Search | None = None,
) -> ReplayResult:
    """Run the saved cells with `files` in the places of the run's own, and record that as a run.

    The `tools` are called afresh. `outs` are exports of the new run, and `out_dir` gets the files
    that cells write. `search` says where the definitions lie.
    """
    original = original_of(run)
    if not any(question.steps for question in questions_to_replay(original)):
        raise InputError(f"The run {run.path} has no cell to replay: none computed anything.")
    paths = [*dict.fromkeys(Path(out).expanduser() for out in outs)]
    for path in paths:
        check_export(path, force, clean)
    settings = replace(
        settings,
        reading=run.settings.reading.overridden_by(settings.reading),
        stack=run.settings.stack and settings.stack,
        describe=None,
        definitions=None,
    )
    sources = SavedSources(files, search=search, run=replace(run, questions=original.questions))
    async with contextlib.AsyncExitStack() as opened:
        ahead = await in_thread(lambda: HeadStart(settings))
        opened.push_async_callback(in_thread, ahead.close)
        opening = Workspace.open(sources, settings, listener, ahead)
        workspace = await opened.enter_async_context(opening)
        loaded = await in_thread(workspace.record)
        own = workspace.with_sql(tools or HostTools())
        replayer = Replayer(run, original, workspace, loaded, settings, own, out_dir)
        stored = replace(settings, describe=run.settings.describe)
        record = Record(workspace.scratch, stored, listener, save, None)
        record(carried(original))
        if run.is_report:
            from codeact.workflows.replay.report import replay_report

            result = await replay_report(replayer, to_each([listener, record]))
        else:
            result = await replay_conversation(replayer, to_each([listener, record]))
        for path in paths:
            for line in await export_open(record.journal, workspace, path, force, clean=clean):
                listener(FileNotice(line))
        return replace(result, path=record.file, written=paths)
