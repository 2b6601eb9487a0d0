"""What the web app keeps on disk: a folder for each conversation, with its run and its uploads."""

import contextlib
import json
import secrets
import shutil
import time
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from codeact.core.errors import InputError
from codeact.core.files import cannot_write, write_whole
from codeact.core.settings.read_options import ReadOptions
from codeact.records import Transcript, questions_in
from codeact.records.read import read_events
from codeact.records.recent import state_folder

Stored = TypeVar("Stored", bound=BaseModel)


class Earlier(BaseModel):
    """What an answer was before it ran on new data."""

    text: str
    changes: list[tuple[str, Any, Any]]
    """The first figures, each with its label, its value then, and its value now."""
    count: int


class About(BaseModel):
    """What the run does not hold of a conversation. Users keep it, so it has a version."""

    version: Literal[1] = 1
    title: str = ""
    """The name that the user gave, if any."""
    changed: float = Field(default_factory=time.time)
    sources: list[str] = []
    reading: ReadOptions = ReadOptions()
    """The corrections that the user has made to how the files are read."""
    run: str | None = None
    """The file of --save or --resume, which then takes the place of the folder's own run."""
    questions: list[str] = []
    outdated: int = 0
    """How many of the answers are from before the last correction."""
    approved: list[int] = []
    reports: list[str] = []
    """The topic of each report."""
    earlier: list[Earlier] = []
    """For a conversation that began as a run on new data: what each answer was before."""

    @property
    def name(self) -> str:
        return self.title or next(iter(self.questions), "") or self.source_names

    @property
    def source_names(self) -> str:
        return ", ".join(Path(source).name for source in self.sources)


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

    def transcripts(self) -> list[Transcript]:
        events = read_events(self.run)[1] if self.run.exists() else []
        transcripts = [question.transcript for question in questions_in(events)]
        for transcript in transcripts:  # A question that a crash cut short has no end in the file.
            transcript.is_finished = True
        return transcripts

    def save(self) -> None:
        write_stored(self.path / "about.json", self.about)

    def delete(self) -> None:
        shutil.rmtree(self.path)


def web_folder() -> Path:
    return state_folder() / "web"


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
