"""The file that a user names with `--save`. An earlier run under that name is never lost."""

import errno
import os
from pathlib import Path

from codeact.core import files
from codeact.core.events import Emit, Event, Finished
from codeact.core.progress import FileNotice
from codeact.records.digests import work_in
from codeact.records.format import FIRST_BYTES
from codeact.records.read import SavedRun
from codeact.records.write import catch_up


class SavedFile:
    """A copy of the journal under the user's chosen name."""

    def __init__(self, path: Path, journal: Path, warn: Emit, resumed: SavedRun | None) -> None:
        self.path, self._target = path, path.absolute()
        self._journal, self._warn = journal, warn
        self._size = 0
        """How much of the journal has been copied."""
        self._earlier: Path | None = None
        """The copy of the earlier run, for as long as this run may still turn out to repeat it."""
        self._is_told = False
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
        """Delete the earlier run if this one has repeated all of it, or else say where it lies."""
        if not self._earlier:
            return
        earlier, is_told, self._is_told = self._earlier, self._is_told, True
        old, new = work_in(earlier), work_in(self._journal)
        if old and old[-1] in new:
            earlier.unlink(missing_ok=True)
            if is_told:
                self._warn(FileNotice(f"This run has repeated {earlier.name}, which is removed."))
        elif not is_told:
            self._warn(FileNotice(f"The earlier run in {self.path} is kept as {earlier.name}."))
        if not old or old[-1] in new or new[-1] not in old:  # No later question can change this.
            self._earlier = None

    def give_up(self) -> None:
        """Put the earlier run back, since this one could not be written as far as an answer."""
        if self._earlier and not self._is_told:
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
