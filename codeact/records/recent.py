"""Recent runs are kept unasked, because people decide to keep a run after they have seen it."""

import contextlib
import os
import re
import secrets
import time
from pathlib import Path

import platformdirs

from codeact.core.errors import InputError
from codeact.core.events import Emit, Event, Finished, Notice
from codeact.core.files import write_whole
from codeact.records.write import catch_up

MAX_DAYS = 90
MAX_BYTES = 2**30
"""The limit for all kept runs together. The oldest go first."""


class KeptRun:
    """A copy of the journal among the kept runs. A failure to keep it never fails a question."""

    def __init__(self, journal: Path, warn: Emit) -> None:
        self._journal, self._warn = journal, warn
        self._is_on = is_keeping()
        self._path: Path | None = None
        self._size = 0
        self._finished_size = 0
        """The copy's size at the end of the last finished question."""

    def update(self, event: Event | None = None) -> None:
        """Bring the copy up to date with the journal, whose newest event is given."""
        if not self._is_on:
            return
        try:
            if self._path and self._path.exists():
                self._size = catch_up(self._path, self._journal, self._size)
            else:  # Another process may have pruned this run, which is then written again.
                self._begin()
        except OSError as error:
            self.give_up()
            cause = f"This run cannot be kept in {_folder()} ({error.strerror})"
            self._warn(Notice(f"{cause}, so `last` does not hold it. Set XDG_STATE_HOME."))
        if isinstance(event, Finished):
            self._finished_size = self._size

    @property
    def path(self) -> Path | None:
        return self._path if self._is_on else None

    def name(self) -> str | None:
        """Return what the user passes to `--resume` to go on with this run."""
        self.update()
        if not self._is_on:
            return None
        return "last" if newest() == self._path else str(self._path)

    def give_up(self) -> None:
        """Stop keeping this run, and leave no half of a question to be taken for `last`."""
        self._is_on = False
        with contextlib.suppress(OSError):
            if self._path and self._finished_size:
                os.truncate(self._path, self._finished_size)
            elif self._path:
                self._path.unlink()

    def _begin(self) -> None:
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path = _folder() / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{secrets.token_hex(4)}.jsonl"
        write_whole(self._path, self._journal, mode=0o600)
        self._size = self._path.stat().st_size
        _prune(self._path)


def newest() -> Path:
    for path in _newest_first():
        return path
    raise InputError("No run is kept yet. Ask a question first, or name a file from --save.")


def kept_runs() -> list[Path]:
    """Return the files of the kept runs, the newest first."""
    return [*_newest_first()]


def id_of(path: Path) -> str:
    return path.stem.rpartition("-")[2]


def named(name: str | os.PathLike[str]) -> Path:
    """Return the file that the user means: `last`, a kept run's id, or a path."""
    if name == "last":
        return newest()
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    if re.fullmatch("[0-9a-f]{8}", str(name)) and not path.exists():
        return next((kept for kept in kept_runs() if id_of(kept) == name), path)
    return path


def own_file(name: str | os.PathLike[str] | None) -> Path | None:
    """Return the file that a resumed run goes on in: the user's, if they named it by its path."""
    if not name or name == "last":
        return None
    return path if (path := named(name)).name == Path(name).name else None


def is_keeping() -> bool:
    return _chosen_count() != 0


def state_folder() -> Path:
    return platformdirs.user_state_path("codeact")


def _folder() -> Path:
    return state_folder() / "runs"


def _prune(current: Path) -> None:
    """Delete the runs past the user's number of them, or else those past the age and size."""
    count, cutoff = _chosen_count(), time.time() - MAX_DAYS * 86400
    others = {path: status for path, status in _newest_first().items() if path != current}
    total = 0
    for place, (path, status) in enumerate(others.items(), 2):
        total += status.st_size
        is_past_bounds = total > MAX_BYTES or status.st_mtime < cutoff
        if (count and place > count) or (not count and is_past_bounds):
            path.unlink(missing_ok=True)


def _newest_first() -> dict[Path, os.stat_result]:
    found = {}
    for path in _folder().glob("????-??-??-??????-*.jsonl"):
        with contextlib.suppress(OSError):  # Another process has just removed the file.
            found[path] = path.stat()
    return dict(sorted(found.items(), key=lambda item: item[1].st_mtime_ns, reverse=True))


def _chosen_count() -> int | None:
    given = os.environ.get("CODEACT_KEEP_RUNS", "").strip()
    if given and not given.isdecimal():
        raise InputError(f"CODEACT_KEEP_RUNS takes a number of runs, or 0 for none; not {given!r}.")
    return int(given) if given else None
