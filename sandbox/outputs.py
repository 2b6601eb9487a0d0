"""What a cell leaves behind, within bounds: its printed text and its files in out/."""

import contextlib
import io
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
MAX_FILE_BYTES = 256 * 2**20
PIECE_BYTES = 2**20
_DOCUMENTS = {
    *(".xlsx", ".xlsm", ".ods", ".csv", ".tsv", ".docx", ".pptx", ".html", ".md", ".pdf"),
    *(".png", ".jpg", ".jpeg", ".svg", ".webp", ".gif"),
}
"""Files of these kinds are handed over also where a cell has left out the `out/`."""


class Printed:
    """The start and the end of what comes through a pipe."""

    def __init__(self, pipe: int) -> None:
        os.set_blocking(pipe, False)
        self._pipe = pipe
        self._head = self._tail = b""
        self._size = 0

    def drain(self) -> bool:
        """Read what is waiting, up to a bound. Returns False once the pipe has closed."""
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
        """Add a remark on a line of its own, after what has been printed."""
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


class OpenFile:
    """A file that gives just `size` bytes, whatever a cell does to it while it is being sent."""

    def __init__(self, path: Path) -> None:
        self._file = io.FileIO(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK))
        self.size = os.fstat(self._file.fileno()).st_size

    def pieces(self) -> Iterator[bytes]:
        with self._file as file:
            for start in range(0, self.size, PIECE_BYTES):
                count = min(PIECE_BYTES, self.size - start)
                yield file.read(count).ljust(count)


class OutFolder:
    LIMITS = f"Only {MAX_FILES} regular files are, with {MAX_FILE_BYTES // 2**20} MB in all"

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._seen: dict[Path, tuple[int, int]] = {}

    def changes(self) -> tuple[dict[str, OpenFile], list[str]]:
        """Return the regular files written since the last call, and the names of the others."""
        files: dict[str, OpenFile] = {}
        refused: list[str] = []
        with contextlib.suppress(OSError):  # A cell may have removed out/, or put a link there.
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
                if name in files:  # It is a copy of a file in out/.
                    continue
                room = MAX_FILE_BYTES - sum(file.size for file in files.values())
                if (
                    stat.S_ISREG(status.st_mode)
                    and status.st_size <= room
                    and len(files) < MAX_FILES
                ):
                    files[name] = OpenFile(path)
                else:
                    refused.append(name)
            except OSError:
                refused.append(name)
        return files, refused

    def _candidates(self) -> Iterator[tuple[Path, Path]]:
        """Yield each path that may be for the user, with the folder that its name counts from."""
        out, home = self._folder, self._folder.parent
        for path in sorted(itertools.islice(_entries(out), MAX_ENTRIES), key=_by_number):
            yield path, out
        for path in sorted(itertools.islice(_entries(home), MAX_ENTRIES)):
            first = path.relative_to(home).parts[0]
            if path.suffix.lower() in _DOCUMENTS and first != out.name and first[0] != ".":
                yield path, home


def _by_number(path: Path) -> str:
    """Return a sort key by which figure-9 comes before figure-10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(10), str(path))


def _entries(top: Path) -> Iterator[Path]:
    """Yield all that lies under a folder, lazily and without following links."""
    folders = [top]
    while folders:
        with contextlib.suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                yield Path(entry.path)
                if entry.is_dir(follow_symlinks=False):
                    folders.append(Path(entry.path))
