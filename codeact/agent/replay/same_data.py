"""Decides whether tables are those that a saved run had."""

from codeact.core.events import Finished, Loaded, Started
from codeact.core.settings.read_options import ReadOptions
from codeact.records import SavedRun


def same_data(run: SavedRun, now: Loaded, reading: ReadOptions) -> bool:
    """Whether the tables have the run's contents, and are read with the run's options."""
    before, after = _hashes(run.loaded), _hashes(now)
    same = all(before.get(name) == digest for name, digest in after.items())
    same = same and all(table.name in after for table in run.tables_used)
    return same and reading == run.settings.reading


def outdated_questions(run: SavedRun) -> int:
    """How many of the run's questions were asked before its data or their reading changed."""
    latest, asked, outdated = _hashes(run.loaded).items(), 0, 0
    is_current, finished = True, 0
    for event in run.events:
        if isinstance(event, Loaded):
            is_current = all(item in latest for item in _hashes(event).items())
            outdated = max(outdated, finished) if event.is_reread else outdated
        elif isinstance(event, Finished):
            finished = asked
        elif isinstance(event, Started):
            asked += 1
            outdated = outdated if is_current else asked
    return outdated


def _hashes(loaded: Loaded) -> dict[str, object]:
    files = {file.name: file.sha256 for file in loaded.files}
    return {
        table.name: (
            [files.get(name) for name in table.files] or table.sha256,
            {new: old for new, old in table.fitting.matches.items() if new != old},
        )
        for table in loaded.tables
    }
