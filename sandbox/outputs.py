"""What a cell leaves behind, within bounds: its printed text and its files in out/."""

import contextlib
import itertools
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path

HEAD_BYTES = 3000
TAIL_BYTES = 1000
MAX_FILES = 100
MAX_ENTRIES = 10_000
MAX_FILE_BYTES = 32 * 2**20
_DOCUMENTS = {
    *(".xlsx", ".xlsm", ".ods", ".csv", ".tsv", ".docx", ".pptx", ".html", ".md", ".pdf"),
    *(".png", ".jpg", ".jpeg", ".svg", ".webp", ".gif"),
}
"""These are for the user also where a cell has left out the `out/`."""


class Printed:
    """The start and the end of what comes through a pipe."""

    def __init__(self, pipe: int) -> None:
        os.set_blocking(pipe, False)
        self._pipe = pipe
        self._head = self._tail = b""
        self._size = 0

    def drain(self) -> bool:
        """Read what is waiting, but not for ever. False once the pipe has closed."""
        for _ in range(64):
            try:
                data = os.read(self._pipe, 2**16)
            except BlockingIOError:
                break
            if not data:
                return False
            self._keep(data)
        return True

    def add(self, remark: str) -> None:
        """On a line of its own, after what has been printed."""
        self.drain()
        self._keep((f"\n{remark}" if self._size else remark).encode())

    def _keep(self, data: bytes) -> None:
        self._size += len(data)
        room = HEAD_BYTES - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-TAIL_BYTES:]

    def take(self) -> str:
        self.drain()
        cut = self._size - len(self._head) - len(self._tail)
        gap = f"\n[… {cut:,} bytes of output cut here …]\n".encode() if cut else b""
        text = (self._head + gap + self._tail).decode(errors="replace")
        self._head = self._tail = b""
        self._size = 0
        return text.rstrip()


class OutFolder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._seen: dict[Path, tuple[int, int]] = {}

    def changes(self) -> tuple[dict[str, bytes], list[str]]:
        """The regular files written since the last call, and the names of those left behind."""
        files: dict[str, bytes] = {}
        refused: list[str] = []
        room = MAX_FILE_BYTES
        with contextlib.suppress(OSError):  # a cell may have removed it, or put a link there
            if self._folder.is_symlink():
                self._folder.unlink()
            self._folder.mkdir(exist_ok=True)
        for path, top in self._candidates():
            name = str(path.relative_to(top)).encode(errors="replace").decode()[-200:]
            try:
                status = path.lstat()
                stamp = (status.st_mtime_ns, status.st_size)
                if stat.S_ISDIR(status.st_mode) or self._seen.get(path) == stamp:
                    continue
                self._seen[path] = stamp
                if name in files:  # a copy of one in out/
                    continue
                fits = status.st_size <= room and len(files) < MAX_FILES
                if stat.S_ISREG(status.st_mode) and fits:
                    with path.open("rb") as file:
                        files[name] = file.read(status.st_size)
                    room -= status.st_size
                else:
                    refused.append(name)
            except OSError:
                refused.append(name)
        return files, refused[:20]

    def _candidates(self) -> Iterator[tuple[Path, Path]]:
        """Each with the folder that its name counts from."""
        out, home = self._folder, self._folder.parent
        for path in sorted(itertools.islice(_entries(out), MAX_ENTRIES), key=_by_number):
            yield path, out
        for path in sorted(itertools.islice(_entries(home), MAX_ENTRIES)):
            first = path.relative_to(home).parts[0]
            if path.suffix.lower() in _DOCUMENTS and first != out.name and first[0] != ".":
                yield path, home


def _by_number(path: Path) -> str:
    """figure-9 comes before figure-10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(10), str(path))


def _entries(top: Path) -> Iterator[Path]:
    """No link is followed, and a folder of a million files is not listed whole."""
    folders = [top]
    while folders:
        with contextlib.suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                yield Path(entry.path)
                if entry.is_dir(follow_symlinks=False):
                    folders.append(Path(entry.path))
