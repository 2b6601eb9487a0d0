"""Finds, reads and adds to the files that hold definitions: `codeact.md`, and the user's own."""

import codecs
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from codeact.core.errors import InputError
from codeact.core.events import DefinitionsFile
from codeact.core.files import cannot_write, write_whole
from codeact.core.settings.options import Settings
from codeact.core.table.record import Table
from codeact.core.text import listed, quoted
from codeact.records.definitions import Definitions
from codeact.tables.inputs import HOUSE_FILE
from codeact.tables.meanings import MAX_BYTES, read_meanings

_NO_PLACE = (
    f"These tables lie in no folder that could hold a {HOUSE_FILE}. "
    "Name a file of your own with --definitions, or as `definitions` in the settings."
)


@dataclass(frozen=True)
class Search:
    """How an app changes the search for `codeact.md`."""

    within: Sequence[Path] = ()
    """If there are any, no file outside these folders is read or written."""
    home: Path | None = None
    """A folder whose `codeact.md` counts too, and is made if the data has none."""


class DefinitionFiles:
    """The places where definitions for some tables may lie.

    `kept` are a saved run's definitions. Each kind of them stands in while no file of that kind is
    found. Their paths are never opened, because a run may come from anyone.
    """

    def __init__(
        self, settings: Settings, kept: Sequence[DefinitionsFile] = (), search: Search | None = None
    ) -> None:
        own = settings.definitions
        self._personal = Path(own).expanduser().absolute() if own else None
        self._kept, self._search = kept, search or Search()
        # The file of --describe may be a pipe, so it is read only once.
        text = read_meanings(settings.describe)
        self._described = DefinitionsFile("describe", settings.describe or "", text)

    def read(self, tables: Sequence[Table]) -> Definitions:
        """Return the definitions as they are now."""
        personal = [self._personal] if self._personal else []
        house = [_checked(path) for path in self._places(tables)[::-1] if path.is_file()]
        found = {
            "personal": [DefinitionsFile("personal", str(p), _text_of(p)) for p in personal],
            "house": [DefinitionsFile("house", str(p), _text_of(p)) for p in house],
            "describe": [self._described] if self._described.path else [],
        }
        files = (
            file
            for kind, own in found.items()
            for file in own or [kept for kept in self._kept if kept.kind == kind]
        )
        # One file may be found in two ways, as when --describe names it.
        return Definitions(tuple({file.text: file for file in files if file.text}.values()))

    def target(self, tables: Sequence[Table]) -> Path:
        """Return the file that additions go to: the nearest `codeact.md`, or the user's own."""
        if places := self._places(tables):
            new = places[-1 if self._search.home else 0]
            return _checked(next((path for path in places if path.is_file()), new))
        if not self._personal:
            raise InputError(_NO_PLACE)
        return self._personal

    def text(self, tables: Sequence[Table]) -> str:
        """Return the target's text. A new file starts from the definitions that it displaces."""
        if (path := self.target(tables)).exists():
            return _text_of(path)
        return "\n\n".join(file.text for file in self._kept if file.kind == "house")

    def edit(self, tables: Sequence[Table], change: Callable[[str], str]) -> Path:
        """Rewrite the target, with the line ends that it has, and return its path."""
        path, text = self.target(tables), change(self.text(tables)).strip() + "\n"
        try:
            old = path.read_bytes() if path.exists() else b""
            data = text.replace("\n", "\r\n" if b"\r" in old else "\n").encode(errors="replace")
            data = codecs.BOM_UTF8 + data if old.startswith(codecs.BOM_UTF8) else data
            if len(data) > MAX_BYTES:
                raise InputError(f"{path} would pass {MAX_BYTES:,} bytes. Shorten it first.")
            write_whole(path, data)
        except OSError as error:
            raise cannot_write(path, error) from error
        return path

    def _places(self, tables: Sequence[Table]) -> list[Path]:
        """Where a `codeact.md` counts, nearest first: beside a file, or beside a named folder."""
        inner: dict[str, None] = {}
        outer: dict[str, None] = {}
        for table in tables:
            if table.catalog and table.catalog.snapshot and Path(table.catalog.database).is_file():
                inner[_folder_of(table.catalog.database)] = None
            for file in (origin.file for origin in table.origins):
                if file and (path := file.path):
                    inner[folder := _folder_of(path)] = None
                    if file.in_folder:
                        outer[_folder_of(folder)] = None
        within = [folder.resolve() for folder in self._search.within]
        beside = [
            place
            for place in (Path(folder, HOUSE_FILE) for folder in inner | outer)
            if not within or any(map(place.resolve().is_relative_to, within))
        ]
        return [*beside, self._search.home / HOUSE_FILE] if self._search.home else beside


def outdated_warnings(saved: Definitions, now: Definitions) -> list[str]:
    """Return a warning if saved code was written under a definition that has since changed."""
    if not (dropped := now.dropped_from(saved)):
        return []
    return [
        f"The definitions no longer say {listed([quoted(line, 120) for line in dropped], 3)}, "
        "as they did when the saved code was written. If that bears on an answer, ask again."
    ]


def _folder_of(path: str) -> str:
    return os.path.dirname(os.path.abspath(path))  # noqa: PTH100, PTH120


def _checked(path: Path) -> Path:
    """Refuse a link to another file, by which a stranger's folder could have that file sent."""
    if path.resolve().name != HOUSE_FILE:
        raise InputError(
            f"{path} is a link to a file of another name, which is not sent to a model unasked. "
            "Put a copy in its place."
        )
    return path


def _text_of(path: Path) -> str:
    return read_meanings(str(path)).replace("\r\n", "\n")
