"""The file that a user names with `--save`. An earlier run under that name is never lost."""

import errno
import os
from pathlib import Path

from codeact.core import files
from codeact.core.events import Emit, Event, Finished, Notice
from codeact.records.digests import digest_of_run, work_digests
from codeact.records.format import FIRST_BYTES
from codeact.records.read import SavedRun, read_events
from codeact.records.write import catch_up


class SavedFile:
    """A copy of the journal under the user's chosen name."""

    def __init__(self, path: Path, journal: Path, warn: Emit, resumed: SavedRun | None) -> None:
        self.path, self._target = path, path.absolute()
        self._journal, self._warn = journal, warn
        self._size = 0
        """How much of the journal has been copied."""
        self._earlier: Path | None = None
        """Where the earlier run was moved to, until this run has finished a question."""
        try:
            self.holds_a_run = _holds_a_run(path)
        except OSError as error:
            raise files.cannot_write(self._target, error) from error
        is_own = self.holds_a_run and resumed and resumed.path.samefile(path)
        self._resumed = resumed if is_own else None

    @property
    def holds_another_run(self) -> bool:
        return self.holds_a_run and not self._size and not self._resumed

    def update(self, event: Event | None = None) -> None:
        """Bring the file up to date with the journal, whose newest event is given."""
        try:
            if self._size:
                self._size = catch_up(self._target, self._journal, self._size)
            else:
                self._begin()
        except OSError as error:
            self.give_up()
            raise files.cannot_write(self._target, error) from error
        if isinstance(event, Finished):
            self.settle()

    def settle(self) -> None:
        """Say where the earlier run lies, or delete it if this run has repeated all of it."""
        earlier, self._earlier = self._earlier, None
        if earlier and digest_of_run(earlier) in work_digests(read_events(self._journal)[1]):
            earlier.unlink()
        elif earlier:
            self._warn(Notice(f"The earlier run in {self.path} is kept as {earlier.name}."))

    def give_up(self) -> None:
        """Put the earlier run back, since this one could not be written as far as an answer."""
        if self._earlier:
            self._earlier.replace(self._target.resolve())
            self._earlier, self._size = None, 0

    def _begin(self) -> None:
        # A resumed file is written anew, which brings it to the present version.
        is_unchanged = self._resumed and self._target.stat().st_size == self._resumed.size
        if _holds_a_run(self._target) and not is_unchanged:
            self._earlier = files.write_keeping_earlier(self._target, self._journal)
        else:
            files.write_whole(self._target, self._journal)
        self._size = self._journal.stat().st_size


def _holds_a_run(path: Path) -> bool:
    """Whether a run lies there. Any other content is refused, such as `--save sales.csv`."""
    if files.is_stream(path) or not path.exists():
        return False
    with path.open("r+b") as file:
        start = file.read(len(FIRST_BYTES))
    if start not in (FIRST_BYTES, b""):
        raise OSError(errno.EEXIST, os.strerror(errno.EEXIST))
    return bool(start)
