"""The newest few runs are kept unasked: people decide to keep a run after they have seen it."""

import contextlib
import os
import tempfile
import time
from pathlib import Path

import platformdirs

from codeact.core.errors import InputError
from codeact.core.events import Emit, Event, Fleeting, Notice
from codeact.core.settings.options import Settings
from codeact.records.write import WORTH_KEEPING, RunWriter

KEPT_RUNS = 10


class KeptRun:
    """Begins with the first reply or cell, so that a start that fails displaces no run."""

    def __init__(self, settings: Settings, warn: Emit, journal: Path) -> None:
        """The journal has each event before this does."""
        self._settings, self._warn, self._journal = settings, warn, journal
        self._count = _count()
        self._path: Path | None = None
        self._write: RunWriter | None = None

    def __call__(self, event: Event) -> None:
        has_begun = self._path or isinstance(event, WORTH_KEEPING)
        if has_begun and not isinstance(event, Fleeting):
            self._keep(event)

    def name(self) -> str | None:
        """What to resume it by. Newer runs may have displaced it, and it is then written again."""
        if self._path:
            self._keep(None)
        if not self._write:
            return None
        return "last" if _newest_first()[:1] == [self._path] else str(self._path)

    def _keep(self, event: Event | None) -> None:
        try:
            if self._write and self._path and self._path.exists():
                if event:
                    self._write(event)
            elif self._count:
                self._begin()
        except (OSError, InputError):
            self._write, self._count = None, 0
            self._warn(Notice(f"This run cannot be kept in {_folder()}. Set XDG_STATE_HOME."))

    def _begin(self) -> None:
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        handle, name = tempfile.mkstemp(".jsonl", time.strftime("%Y-%m-%d-%H%M%S-"), _folder())
        os.close(handle)
        self._path = Path(name)
        self._write = RunWriter(name, self._settings)
        self._write.catch_up(self._journal)
        others = [path for path in _newest_first() if path != self._path]
        for old in others[self._count - 1 :]:
            old.unlink(missing_ok=True)


def newest() -> Path:
    for path in _newest_first():
        return path
    raise InputError("No run is kept yet. Ask a question first, or name a file from --save.")


def is_keeping() -> bool:
    return bool(_count())


def state_folder() -> Path:
    return platformdirs.user_state_path("codeact")


def _folder() -> Path:
    return state_folder() / "runs"


def _newest_first() -> list[Path]:
    changed = {}
    for path in _folder().glob("????-??-??-??????-*.jsonl"):
        with contextlib.suppress(OSError):  # another process has just removed it
            changed[path] = path.stat().st_mtime_ns
    return sorted(changed, key=changed.__getitem__, reverse=True)


def _count() -> int:
    given = os.environ.get("CODEACT_KEEP_RUNS", "").strip() or str(KEPT_RUNS)
    if not given.isdecimal():
        raise InputError(f"CODEACT_KEEP_RUNS takes a number of runs, or 0 for none; not {given!r}.")
    return int(given)
