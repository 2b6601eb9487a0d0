"""All the places where a conversation is written down as it goes."""

import os
from pathlib import Path

from codeact.core.errors import InputError
from codeact.core.events import Emit, Event
from codeact.core.settings.options import Settings
from codeact.records.read import SavedRun
from codeact.records.recent import KeptRun
from codeact.records.write import RunWriter


class Record:
    def __init__(
        self,
        scratch: Path,
        settings: Settings,
        warn: Emit,
        save: str | os.PathLike[str] | None,
        earlier: SavedRun | None,
    ) -> None:
        self.journal = scratch / "run.jsonl"
        """All of it, for a later save or export: a long conversation is too large for memory."""
        self.path: Path | None = None
        """The user's own file."""
        self._settings, events = settings, earlier.events if earlier else []
        self._journal = RunWriter(self.journal, settings)
        self._kept: KeptRun | None = None
        self._saved: RunWriter | None = None
        for event in events:
            self(event)
        if settings.keep:
            self._kept = KeptRun(settings, warn, self.journal)
        save = save and _checked(save)
        if save and earlier and Path(save).is_file() and earlier.path.samefile(save):
            self._saved, self.path = RunWriter(save, settings, earlier.size), Path(save)
        elif save and earlier:
            self.save(save)
        elif save:
            self._saved, self.path = RunWriter(save, settings), Path(save)

    def __call__(self, event: Event) -> None:
        for write in (self._journal, self._kept, self._saved):
            if write:
                write(event)

    @property
    def name(self) -> str | None:
        """What to resume it by."""
        return str(self.path) if self.path else self._kept.name() if self._kept else None

    def save(self, path: str | os.PathLike[str]) -> None:
        writer = RunWriter(path := _checked(path), self._settings)
        writer.catch_up(self.journal)
        self._saved, self.path = writer, path


def _checked(given: str | os.PathLike[str]) -> Path:
    path = Path(os.path.expanduser(given))  # noqa: PTH111
    if path.suffix.lower() in (".ipynb", ".py", ".html", ".md", ".docx"):
        raise InputError(f"For {path.suffix}, use export. A saved run is a .jsonl file.")
    return path
