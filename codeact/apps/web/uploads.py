"""Files from the browser. They stream into a batch, which a conversation then takes over."""

import re
import secrets
import shutil
from collections.abc import AsyncIterator, Iterable
from pathlib import Path

from codeact.apps.web.folders import uploads_folder, web_folder
from codeact.apps.web.problems import NotFound, TooLarge
from codeact.core import paths
from codeact.core.errors import InputError
from codeact.core.scratch import Scratch
from codeact.core.text import quoted
from codeact.tables import limits
from codeact.tables.download import downloaded
from codeact.tables.inputs import HOUSE_FILE

MAX_BYTES = limits.FILE_BYTES
"""The limit for all the files of one upload together."""
MAX_FILES = limits.FILES
MAX_DEPTH = 8
SAMPLE = ("coffee_sales.csv", "coffee_menu.csv")
_BATCH = re.compile(r"[0-9a-f]{16}")
_NAME = re.compile(r"(?!\.\.?$)[^\\\x00-\x1f]+")


class Uploads:
    def __init__(self) -> None:
        self._scratch = Scratch()
        self._sizes: dict[str, dict[str, int]] = {}

    async def receive(self, batch: str, name: str, size: int, body: AsyncIterator[bytes]) -> None:
        """Store one file. `name` may begin with the folders that the user dropped."""
        path = self._folder(batch).joinpath(*_parts(name))
        sizes = self._sizes.setdefault(batch, {})
        if sum(sizes.values()) + size > MAX_BYTES or len(sizes) >= MAX_FILES:
            raise TooLarge(
                f"An upload can hold {MAX_BYTES // 2**30} GB in {MAX_FILES:,} files. "
                "For more, start the app as: codeact web FILE"
            )
        if name in sizes:
            raise InputError(f"Two of the files are named {quoted(name)}. Rename one.")
        sizes[name] = size
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                async for chunk in body:
                    file.write(chunk)
        except OSError as error:
            self.discard(batch)
            raise InputError(f"Cannot store {quoted(name)} ({error.strerror}).") from error
        except BaseException:  # A batch that lacks a part of a file must never be read.
            self.discard(batch)
            raise

    def take(self, batch: str) -> list[str]:
        """Move a batch to where it lasts, and return its files and folders."""
        source, sizes = self._folder(batch), self._sizes.pop(batch, {})
        if not sizes or any((source / name).stat().st_size != n for name, n in sizes.items()):
            raise NotFound("The upload is not whole. Choose the files again.")
        target, names = _new_folder(), dict.fromkeys(_parts(name)[0] for name in sizes)
        moved = [Path(shutil.move(source / name, target / name)) for name in names]
        # Definitions count by lying beside the tables, and are no source themselves.
        return [str(path) for path in moved if path.name != HOUSE_FILE or len(moved) == 1]

    def discard(self, batch: str) -> None:
        self._sizes.pop(batch, None)
        shutil.rmtree(self._folder(batch), ignore_errors=True)

    def close(self) -> None:
        self._scratch.close()

    def _folder(self, batch: str) -> Path:
        if not _BATCH.fullmatch(batch):
            raise NotFound("There is no such upload.")
        return self._scratch.root / batch


def sample() -> list[str]:
    target = _new_folder()
    return [str(shutil.copy(paths.shipped("datasets") / name, target)) for name in SAMPLE]


def local_copy(source: str) -> str:
    """Return a copy of the file at a web address, which may hold a secret; or else the source."""
    if isinstance(file := downloaded(source), str):
        return file
    (path := _new_folder() / file.name).write_bytes(file.getbuffer())
    return str(path)


def remove_unused(sources: Iterable[str], in_use: Iterable[str]) -> None:
    """Delete the uploads of these sources, but for those that a conversation still reads."""
    for folder in _uploads_of(sources) - _uploads_of(in_use):
        shutil.rmtree(folder, ignore_errors=True)


def _uploads_of(sources: Iterable[str]) -> set[Path]:
    around = (folder for source in sources for folder in Path(source).parents)
    root = uploads_folder()
    return {folder for folder in around if folder.parent == root and _BATCH.fullmatch(folder.name)}


def _new_folder() -> Path:
    web_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder := uploads_folder() / secrets.token_hex(8)).mkdir(parents=True)
    return folder


def _parts(name: str) -> list[str]:
    parts = name.split("/")
    if len(parts) > MAX_DEPTH or not all(map(_NAME.fullmatch, parts)):
        raise InputError(f"A file cannot be named {quoted(name)}. Rename it.")
    return parts
