"""Writes a conversation down as it goes: in a journal, as a kept run, and in the user's file."""

import os
from pathlib import Path

from codeact.core.errors import InputError
from codeact.core.events import Cell, Emit, Event, Fleeting, Replied
from codeact.core.settings.options import Settings
from codeact.records.read import SavedRun
from codeact.records.recent import KeptRun
from codeact.records.saved_file import SavedFile
from codeact.records.write import RunWriter


class Record:
    """A listener that records every event. The kept run and the user's file copy its journal."""

    def __init__(
        self,
        scratch: Path,
        settings: Settings,
        warn: Emit,
        save: str | os.PathLike[str] | None,
        earlier: SavedRun | None,
    ) -> None:
        """`earlier` is the run that is being resumed. `warn` gets the notices for the user."""
        self.journal = scratch / "run.jsonl"
        """The whole run, for a later save or export: a long one is too large for memory."""
        self._write = RunWriter(self.journal, settings, earlier.settings if earlier else None)
        for event in earlier.events if earlier else ():
            self._write(event)
        self._warn, self._earlier = warn, earlier
        self._has_work = False
        """Until the model has replied or a cell has run, this run displaces no other."""
        self._kept = KeptRun(self.journal, warn) if settings.keep else None
        self._saved = SavedFile(_checked(save), self.journal, warn, earlier) if save else None
        if self._saved and not self._saved.holds_a_run:
            self._saved.update()

    def __call__(self, event: Event) -> None:
        if isinstance(event, Fleeting):
            return
        self._has_work = self._has_work or isinstance(event, Replied | Cell)
        try:
            self._write(event)
        except InputError:
            for copy in (self._kept, self._saved):
                if copy:
                    copy.give_up()
            raise
        if self._kept and self._has_work:
            self._kept.update(event)
        if self._saved and (self._has_work or not self._saved.holds_another_run):
            self._saved.update(event)

    @property
    def path(self) -> Path | None:
        """The user's own file."""
        return self._saved.path if self._saved else None

    @property
    def file(self) -> Path | None:
        """A lasting file that holds the run: the user's own, or else the kept one."""
        return self.path or self.kept

    @property
    def kept(self) -> Path | None:
        """The copy among the kept runs, once there is one."""
        return self._kept.path if self._kept else None

    @property
    def name(self) -> str | None:
        """What the user passes to `--resume` to go on with this run."""
        if self._saved and not self._saved.holds_another_run:
            return str(self._saved.path)
        return self._kept.name() if self._kept and self._has_work else None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the run so far to that file, and go on writing it there."""
        saved = SavedFile(_checked(path), self.journal, self._warn, self._earlier)
        saved.update()
        saved.settle()
        self._saved = saved


def _checked(given: str | os.PathLike[str]) -> Path:
    path = Path(os.path.expanduser(given))  # noqa: PTH111
    if path.suffix.lower() in (".ipynb", ".py", ".html", ".md", ".docx"):
        raise InputError(f"For {path.suffix}, use export. A saved run is a .jsonl file.")
    return path
