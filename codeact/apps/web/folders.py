"""What the web app keeps on disk: a folder for each conversation, and the uploads they share."""

import contextlib
import json
import secrets
import shutil
import time
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from codeact.agent.definitions import Search
from codeact.core.errors import InputError
from codeact.core.files import cannot_write, write_whole
from codeact.core.settings.databases import NAMED
from codeact.core.settings.read_options import ReadOptions
from codeact.records import SavedRun, questions_in
from codeact.records.read import read_events, saved_run
from codeact.records.recent import state_folder

Stored = TypeVar("Stored", bound=BaseModel)


class Earlier(BaseModel):
    """What an answer was before it ran on new data."""

    turn: int
    text: str
    changes: list[dict[str, str]]
    """The first figures as they are shown: each one's `label`, `before`, `now` and `by`."""
    count: int


class About(BaseModel):
    """What the run does not hold of a conversation. Users keep it, so it has a version."""

    version: Literal[1] = 1
    title: str = ""
    """The name that the user gave, if any."""
    changed: float = Field(default_factory=time.time)
    sources: list[str] = []
    """The paths of its files and folders, and the labels of its databases."""
    reading: ReadOptions = ReadOptions()
    """The corrections that the user has made to how the files are read."""
    matches: dict[str, str] = {}
    """The user's word on columns that differ between the files, as for --match."""
    run: str | None = None
    """The file of --save or --resume, which then takes the place of the folder's own run."""
    questions: list[str] = []
    settled: list[str] = []
    """The doubts that the user has settled, which earlier answers no longer warn of."""
    kept: str | None = None
    """Its copy among the shell's kept runs."""
    adopted: str | None = None
    """The kept run that it began as."""
    reports: list[str] = []
    """The topic of each report."""
    earlier: list[Earlier] = []
    """For a conversation that began as a run on new data: what each answer was before."""

    @property
    def name(self) -> str:
        return self.title or next(iter(self.questions), "") or self.source_names

    @property
    def source_names(self) -> str:
        return ", ".join(Path(source).name.removeprefix(NAMED) for source in self.sources)


class Folder:
    """One conversation's folder."""

    def __init__(self, path: Path, about: About) -> None:
        self.path, self.about, self.id = path, about, path.name
        self.out = path / "out"

    @classmethod
    def create(cls, about: About) -> "Folder":
        folder = cls(web_folder() / secrets.token_hex(8), about)
        folder.save()
        return folder

    @property
    def run(self) -> Path:
        return Path(self.about.run) if self.about.run else self.path / "run.jsonl"

    @property
    def search(self) -> Search:
        """Where its definitions lie. Uploads and servers have no folder of the user's, and so
        share one file of the app's."""
        places = [Path(source) for source in self.about.sources]
        is_users = any(p.is_absolute() and uploads_folder() not in p.parents for p in places)
        return Search() if is_users else Search(home=web_folder())

    def read_run(self) -> SavedRun | None:
        """Return the run, or None while it has no question."""
        if not self.run.exists():
            return None
        settings, events, size = read_events(self.run)
        return saved_run(self.run, settings, events, size) if questions_in(events) else None

    def save(self) -> None:
        write_stored(self.path / "about.json", self.about)

    def replace_kept(self, copy: Path | None) -> None:
        """Note the kept copy. Each opening makes a new one, which holds all that the last did."""
        if self.about.kept and self.about.kept != str(copy):
            Path(self.about.kept).unlink(missing_ok=True)
        self.about.kept = str(copy) if copy else None

    def delete(self) -> None:
        self.replace_kept(None)
        shutil.rmtree(self.path)


def web_folder() -> Path:
    return state_folder() / "web"


def uploads_folder() -> Path:
    return web_folder() / "uploads"


def sources_of(run: SavedRun) -> list[str]:
    """Return the files, folders and databases that a run ended with."""
    files = (
        str(Path(file.path).parent) if file.in_folder else file.path
        for file in run.loaded.files
        if file.path
    )
    databases = (table.database for table in run.loaded.tables if table.database)
    return [*dict.fromkeys([*files, *databases])]


def stored_folders() -> list[Folder]:
    """Return the conversations on disk. One that cannot be read is left as it lies."""
    folders = []
    for path in web_folder().glob("*/about.json"):
        if about := read_stored(path, About):
            folders.append(Folder(path.parent, about))
    return folders


def read_stored(path: Path, kind: type[Stored]) -> Stored | None:
    with contextlib.suppress(OSError, ValueError, ValidationError, InputError):
        return kind.model_validate(json.loads(path.read_bytes()))
    return None


def write_stored(path: Path, content: BaseModel) -> None:
    try:
        web_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(exist_ok=True)
        write_whole(path, json.dumps(content.model_dump(), indent=1).encode(), mode=0o600)
    except OSError as error:
        raise cannot_write(path, error) from error
