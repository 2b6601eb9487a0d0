"""Files from the browser. They stream into a batch, which a conversation then takes over."""

import re
import shutil
from collections.abc import AsyncIterator
from pathlib import Path

from codeact.apps.web.folders import Folder
from codeact.apps.web.problems import NotFound, TooLarge
from codeact.core.errors import InputError
from codeact.core.scratch import Scratch
from codeact.core.text import quoted
from codeact.tables import limits

MAX_BYTES = limits.FILE_BYTES
"""The limit for all the files of one upload together."""
MAX_FILES = limits.FILES
MAX_DEPTH = 8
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

    def take(self, batch: str, folder: Folder) -> list[str]:
        """Move a batch into a conversation's folder, and return its files and folders."""
        source, sizes = self._folder(batch), self._sizes.pop(batch, {})
        if not sizes or any((source / name).stat().st_size != n for name, n in sizes.items()):
            raise NotFound("The upload is not whole. Choose the files again.")
        target = folder.path / "data" / batch
        target.parent.mkdir(exist_ok=True)
        shutil.move(source, target)
        return [str(target / name) for name in dict.fromkeys(_parts(name)[0] for name in sizes)]

    def discard(self, batch: str) -> None:
        self._sizes.pop(batch, None)
        shutil.rmtree(self._folder(batch), ignore_errors=True)

    def close(self) -> None:
        self._scratch.close()

    def _folder(self, batch: str) -> Path:
        if not _BATCH.fullmatch(batch):
            raise NotFound("There is no such upload.")
        return self._scratch.root / batch


def _parts(name: str) -> list[str]:
    parts = name.split("/")
    if len(parts) > MAX_DEPTH or not all(map(_NAME.fullmatch, parts)):
        raise InputError(f"A file cannot be named {quoted(name)}. Rename it.")
    return parts
