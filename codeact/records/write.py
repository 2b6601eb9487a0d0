"""Writes a run's events to a file as they come, and keeps copies of that file up to date."""

import os
from pathlib import Path

from codeact.core.events import Event, Fleeting
from codeact.core.files import append_whole, cannot_write, is_stream, write_whole
from codeact.core.settings.option_types import bytes_in
from codeact.core.settings.options import Settings
from codeact.records.format import RunSettings, event_line, header_line


class RunWriter:
    """A listener that starts a run file, and adds a line for each event."""

    def __init__(self, path: Path, settings: Settings, earlier: RunSettings | None = None) -> None:
        """`earlier` holds the settings of the run that this one goes on from."""
        self.path = path.absolute()
        self._unwritten = b""
        """Lines that a full disk refused. They go first next time, so the file has no gap."""
        try:
            write_whole(self.path, header_line(_to_store(settings, earlier)))
        except OSError as error:
            raise cannot_write(self.path, error) from error

    def __call__(self, event: Event) -> None:
        if isinstance(event, Fleeting):
            return
        self._unwritten += event_line(event)
        try:
            append_whole(self.path, self._unwritten)
        except OSError as error:
            raise cannot_write(self.path, error) from error
        self._unwritten = b""


def catch_up(copy: Path, journal: Path, size: int) -> int:
    """Add to a copy of the journal's first `size` bytes all that follows. Return its new size."""
    if not is_stream(copy) and copy.stat().st_size != size:
        raise OSError(0, "something else has changed it")
    with journal.open("rb") as file:
        file.seek(size, os.SEEK_SET)
        append_whole(copy, file.read())
        return file.tell()


def _to_store(settings: Settings, earlier: RunSettings | None) -> RunSettings:
    """Return the settings for a header. A resumed run needs limits that all its cells fit in."""
    now = RunSettings(
        settings.timeout, settings.memory, settings.reading, settings.describe, settings.stack
    )
    earlier = earlier or now
    memory = max(now.memory, earlier.memory, key=lambda size: bytes_in(size) or 0)
    timeout = max(now.timeout, earlier.timeout)
    return RunSettings(
        timeout, memory, now.reading, now.describe or earlier.describe, now.stack and earlier.stack
    )
