"""The run that a replay came from, which the replay's own file carries.

A replay leaves out what no longer holds, and stops at a cell that fails. Replaying that replay must
still run the whole analysis, and know which data its constants were typed for.
"""

import json

from codeact.core.errors import InputError
from codeact.core.events import Drew, Prompted, Replayed, Replied, Started
from codeact.records.format import (
    UnknownEventError,
    event_line,
    header_line,
    parse_event,
    parse_settings,
)
from codeact.records.read import SavedRun, saved_run


def carried(run: SavedRun) -> Replayed:
    """Return the event that carries a run, without the parts that no replay reads."""
    needed = (e for e in run.events if not isinstance(e, Prompted | Replied | Drew | Replayed))
    lines = [header_line(run.settings), *map(event_line, needed)]
    return Replayed(tuple(line.decode().rstrip() for line in lines))


def original_of(run: SavedRun) -> SavedRun:
    """Return the run in which a model wrote this run's code. That is the run itself, unless it is
    a replay to which no question has been added."""
    event = next((event for event in run.events if isinstance(event, Replayed)), None)
    if not event:
        return run
    try:
        header = json.loads(event.lines[0])
        events = [parse_event(line.encode(), header["version"]) for line in event.lines[1:]]
        original = saved_run(run.path, parse_settings(header), events, run.size)
    except (ValueError, LookupError, TypeError, RecursionError, UnknownEventError):
        raise InputError(f"The run {run.path} is damaged. Replay the one it came from.") from None
    return original if _asked(run) <= _asked(original) else run


def _asked(run: SavedRun) -> int:
    return sum(isinstance(event, Started) and not event.is_code for event in run.events)
