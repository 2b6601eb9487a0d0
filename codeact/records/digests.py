"""Digests of a run's work, which tell whether replacing one run by another would lose anything."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from pydantic_core import to_json

from codeact.core import events
from codeact.core.errors import InputError
from codeact.core.events import Event
from codeact.records.read import read_events


def work_digests(run: Iterable[Event]) -> list[str]:
    """Return a digest of no work, and then one of the work so far after each of its results.

    The data, the questions, the cells and the answers count. Timings and token counts do not, so a
    command that is repeated with the same result has the same digests.
    """
    so_far = hashlib.sha256()
    digests = [so_far.hexdigest()[:16]]
    for event in run:
        match event:
            case events.Loaded():
                so_far.update(ascii([(file.name, file.sha256) for file in event.files]).encode())
                so_far.update(ascii([table.sha256 for table in event.tables]).encode())
            case events.Started():
                so_far.update(ascii((event.question, event.model)).encode())
            case events.Cell() | events.Outlined() | events.Searched() | events.Written():
                so_far.update(ascii(event).encode())
                digests.append(so_far.hexdigest()[:16])
            case events.Finished() if event.status != "error":
                so_far.update(ascii((event.status, event.text)).encode() + to_json(event.value))
                digests.append(so_far.hexdigest()[:16])
    return digests


def work_in(path: Path) -> list[str]:
    """Return the digests of a run file's work, or none at all if it cannot be read."""
    try:
        return work_digests(read_events(path)[1])
    except InputError:
        return []
