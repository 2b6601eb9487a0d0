"""Counts the answers that are known to be from other data than a conversation now has.

A server's tables count as new at every opening, since nothing shows whether they have changed.
That is no reason to mark each of its answers, so they are left out here.
"""

from dataclasses import replace

from codeact.agent.replay.same_data import outdated_questions, same_data
from codeact.core.events import Loaded
from codeact.core.settings.read_options import ReadOptions
from codeact.records import SavedRun
from codeact.tables.engines import ENGINES


def outdated_in(run: SavedRun) -> int:
    return outdated_questions(_run_without_servers(run))


def has_changed(run: SavedRun, now: Loaded, reading: ReadOptions) -> bool:
    return not same_data(_run_without_servers(run), _without_servers(now), reading)


def _run_without_servers(run: SavedRun) -> SavedRun:
    events = [_without_servers(one) if isinstance(one, Loaded) else one for one in run.events]
    return replace(run, events=events, loaded=_without_servers(run.loaded))


def _without_servers(loaded: Loaded) -> Loaded:
    remote = {name for name, engine in ENGINES.items() if engine.is_remote}
    return replace(loaded, tables=tuple(one for one in loaded.tables if one.held not in remote))
