"""The run file's format: a header line, then one line of JSON for each event.

Users keep these files, so the names and fields here change only with a new `VERSION` and a step in
`_migrated`. To add an event, give it a name in `WIRE_NAMES`; tests/records/test_format.py pins it.
"""

import functools
import json
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from codeact.core import events
from codeact.core.events import Event
from codeact.core.settings.read_options import ReadOptions

FORMAT = "codeact-run"
VERSION = 2
FIRST_BYTES = json.dumps({"format": FORMAT}).removesuffix("}").encode()
"""Every run file starts with these bytes."""

WIRE_NAMES: dict[type, str] = {
    events.Notice: "Notice",
    events.Loaded: "Loaded",
    events.Replayed: "Replayed",
    events.Started: "Started",
    events.Opened: "Opened",
    events.Closed: "Closed",
    events.Noted: "Noted",
    events.Prompted: "Prompted",
    events.Replied: "Replied",
    events.Refused: "Refused",
    events.Planned: "Planned",
    events.Cell: "Cell",
    events.Called: "Called",
    events.Drew: "Drew",
    events.Reused: "Reused",
    events.Doubted: "Doubted",
    events.RowsNamed: "RowsNamed",
    events.Clarified: "Clarified",
    events.Finished: "Finished",
    events.Commissioned: "Commissioned",
    events.Outlined: "Outlined",
    events.Assigned: "Assigned",
    events.Found: "Found",
    events.Searched: "Searched",
    events.Written: "Written",
    events.Reviewed: "Reviewed",
    events.Decided: "Decided",
}
"""What each event is called in a file, whatever its class is called."""
_CLASSES = {name: kind for kind, name in WIRE_NAMES.items()}


class UnknownEventError(Exception):
    """A line names an event that this version does not have."""


@dataclass(frozen=True)
class RunSettings:
    """The settings that a replay takes over from the header.

    The sandbox is not among them, because a file must not choose to run on the host. No address
    is among them either, because an address may hold a password.
    """

    timeout: float
    memory: str
    reading: ReadOptions
    describe: str | None = None
    stack: bool = False
    """Whether like files were one table. In version 1 they never were."""


def header_line(settings: RunSettings) -> bytes:
    stored = to_jsonable_python(settings)
    # A replay derives these two from the run's tables each time.
    del stored["reading"]["usual_date_order"], stored["reading"]["usual_decimal"]
    return _line({"format": FORMAT, "version": VERSION, "settings": stored})


def event_line(event: Event) -> bytes:
    return _line({"event": WIRE_NAMES[type(event)], **to_jsonable_python(event)})


def parse_settings(header: dict[str, Any]) -> RunSettings:
    """Return a header's settings. Version 1 stored more of them, which nothing reads."""
    return TypeAdapter(RunSettings).validate_python(header["settings"])


def parse_event(line: bytes, version: int) -> Event:
    """Return the event on a line of a file of that version, checked against its schema."""
    record = _migrated(json.loads(line), version)
    if record["event"] not in _CLASSES:
        raise UnknownEventError(record["event"])
    return _adapter(record["event"]).validate_python(record)


def _migrated(record: dict[str, Any], version: int) -> dict[str, Any]:
    """Return an event's record as the present version would have written it."""
    if version < 2 and record["event"] == "Started":
        return {**record, "keeps_changes": True}
    return record


@functools.cache
def _adapter(name: str) -> TypeAdapter[Event]:
    return TypeAdapter(_CLASSES[name])


def _line(record: dict[str, object]) -> bytes:
    # A file name that is not UTF-8 holds lone surrogates, which become JSON escapes.
    return (json.dumps(record, ensure_ascii=False) + "\n").encode(errors="backslashreplace")
