"""Exports a run. A page and a workbook show the figures' rows, so they need the data too."""

import contextlib
import os
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path

from codeact.agent.conversation import Conversation
from codeact.agent.definitions import Search
from codeact.agent.replay.databases import servers_of
from codeact.agent.replay.match_inputs import SavedSources
from codeact.agent.replay.restore import restore
from codeact.agent.replay.same_data import outdated_questions, same_data
from codeact.agent.rows import MAX_ROWS, trace
from codeact.agent.run import Branch
from codeact.agent.workspace import Workspace
from codeact.core.errors import InputError
from codeact.core.settings.layers import resolve_settings
from codeact.core.text import quoted
from codeact.core.threads import in_thread
from codeact.core.trails import FigureAt, Trail, chief_figures
from codeact.core.values.large import digests, large_frames
from codeact.core.values.wire import Frame
from codeact.kernel.tools import RecordedTools
from codeact.records import SavedRun, calls_in, read_run
from codeact.render.export import Data, check_export, export_run
from codeact.render.export.formats import MAX_SHEET_ROWS
from codeact.review.grounding import Ledger

_CHANGED = "The data has changed since the run. Replay it, and export the replay."


async def export_saved(
    name: str | os.PathLike[str],
    out: Path,
    force: bool,
    work: bool = False,
    clean: bool = False,
    search: Search | None = None,
) -> list[str]:
    """Export a saved run, and return what the user should be told. Only a workbook runs code."""
    run, data = await in_thread(lambda: read_run(name)), Data()
    if clean and not _lacks_rows(run, out):  # A clean copy shows the answers alone.
        return await in_thread(lambda: export_run(run.path, out, force, None, work, clean))
    is_small = sum(table.rows for table in run.tables_used) <= MAX_ROWS
    if out.suffix.lower() == ".xlsx":
        check_export(out, force, clean)
        async with _reopened(run, search) as workspace:
            return await export_open(run.path, workspace, out, force, work, clean=clean)
    if out.suffix.lower() == ".html" and is_small and _names_rows(run):
        with contextlib.suppress(InputError):  # The page then has the steps, and no rows.
            async with _reopened(run, search) as workspace:
                data = _tables(run, workspace)
    return await in_thread(lambda: export_run(run.path, out, force, data, work))


async def export_conversation(
    conversation: Conversation, out: Path, force: bool, clean: bool = False
) -> list[str]:
    """Export a conversation that is still open, with its DataFrames. Return the warnings."""
    async with conversation.turn():
        state, record = conversation.state, conversation.record
        if not record or not (state.asked or state.saved):
            raise InputError("There is nothing to export yet. Ask a question first.")
        return await export_open(
            record.journal, state.workspace, out, force, branch=state.branch, clean=clean
        )


async def export_open(
    path: Path,
    workspace: Workspace,
    out: Path,
    force: bool,
    work: bool = False,
    branch: Branch | None = None,
    clean: bool = False,
) -> list[str]:
    """Export a run whose tables are at hand. `branch` has run its cells already."""
    run = await in_thread(lambda: read_run(path))
    data = replace(_tables(run, workspace), frames=workspace.frames)
    has_trails = out.suffix.lower() == ".xlsx" and not (run.is_report or clean)
    if has_trails or _lacks_rows(run, out):
        async with contextlib.AsyncExitStack() as opened:
            if branch is None:
                kernel = await workspace.new_kernel(
                    lambda _: None, RecordedTools(calls_in(run.questions))
                )
                opened.push_async_callback(kernel.close)
                branch = Branch(kernel, Ledger(workspace.tables))
                async for _ in restore(branch, run.questions, keeps_numbers=True):
                    pass
            trails = await _trails(run, branch) if has_trails else {}
            data = replace(data, trails=trails, whole=_large_tables(branch))
    told = await in_thread(lambda: export_run(path, out, force, data, work, clean))
    return told + [
        f"{out.name} has only the first rows of the answer to {quoted(question.title)}."
        for question in (run.questions if out.suffix.lower() == ".xlsx" else ())
        for _, whole in large_frames(question.finished.value)
        if whole.digest not in data.whole or whole.rows > MAX_SHEET_ROWS
    ]


def _lacks_rows(run: SavedRun, out: Path) -> bool:
    """Whether a workbook needs rows of a large answer, of which a run keeps only the first."""
    is_large = any(digests(question.finished.value) for question in run.questions)
    return is_large and out.suffix.lower() == ".xlsx" and not run.is_report


def _large_tables(branch: Branch) -> dict[str, Frame]:
    values = [entry.result.ending.value for entry in branch.ledger.entries if entry.result.ending]
    return {whole.digest: frame for frame, whole in large_frames(values) if whole.is_held}


async def _trails(run: SavedRun, branch: Branch) -> dict[int, dict[int, Trail]]:
    trails, outdated = {}, outdated_questions(run)
    for number, question in enumerate(run.questions[outdated:], outdated + 1):
        chief = chief_figures(question.finished.citations, limit=None)
        places = [*map(FigureAt, chief)]
        found = await trace(branch, number, question.finished, places, has_formulas=True)
        trails[number] = {at: some[0] for at, some in zip(chief, found, strict=True) if some}
    return trails


def _names_rows(run: SavedRun) -> bool:
    return any(question.transcript.first_rows for question in run.questions)


def _tables(run: SavedRun, workspace: Workspace) -> Data:
    return Data({table.name: table for table in workspace.tables}, outdated_questions(run))


@contextlib.asynccontextmanager
async def _reopened(run: SavedRun, search: Search | None) -> AsyncIterator[Workspace]:
    """Read a run's files again as it read them, or raise if they are gone or have changed."""
    if servers := servers_of(run):
        raise InputError(
            f"This needs the rows of {servers[0]}. Replay the run on it, and give that --out."
        )
    saved = run.settings
    settings = resolve_settings(memory=saved.memory, timeout=saved.timeout)
    settings = replace(settings, reading=saved.reading, stack=saved.stack, describe=None)
    async with Workspace.open(SavedSources(search=search, run=run), settings) as workspace:
        if not same_data(run, await in_thread(workspace.record), saved.reading):
            raise InputError(_CHANGED)
        yield workspace
