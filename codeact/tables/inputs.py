"""Finds the files, folders and streams that the user named, and reads their bytes."""

import bz2
import contextlib
import gzip
import io
import lzma
import mmap
import os
import re
import stat
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import IO, Any

from codeact.core import paths
from codeact.core.errors import InputError, one_line
from codeact.core.settings.databases import Address
from codeact.core.table.notes import Note
from codeact.core.table.origin import Input
from codeact.core.text import listed, quoted
from codeact.tables import limits
from codeact.tables.workers import map_parallel

Source = str | os.PathLike[str] | IO[bytes] | IO[str] | Address | Input
Bytes = bytes | mmap.mmap

HOUSE_FILE = "codeact.md"
"""The file beside the data that holds a team's definitions."""
SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".psv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods"),
    *(".parquet", ".pq", ".json", ".jsonl", ".ndjson", ".xlsb"),
}
_UNREAD_DATA = re.compile(
    r"(?i).*\.(xltx?|fods|numbers|zip|7z|rar|tar|tgz|zst|xml|dbf|feather|arrow|orc|avro"
    r"|sav|dta|sas7bdat|db|sqlite3?|duckdb|mdb|accdb)"
)
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_MARK_BYTES = 64
_READ_BYTES = 2**22
LARGE_BYTES = 2**25


class FileCopy(mmap.mmap):
    """A large file's bytes, in memory that can be given back one part at a time.

    The file itself is never mapped: if it were then cut short, SIGBUS would kill the process.
    """

    file: Input
    stamp: str | None

    def fill(self) -> None:
        """Read the file, which also restores any part that was released."""
        assert isinstance(self.file.content, Path)
        with contextlib.suppress(AttributeError, OSError):  # Only Linux has this quicker memory.
            self.madvise(mmap.MADV_HUGEPAGE)
        with unchanged(self.file, self.stamp), self.file.content.open("rb") as stream:

            def read(start: int) -> None:
                with memoryview(self) as whole:
                    os.preadv(stream.fileno(), [whole[start : start + _READ_BYTES]], start)

            map_parallel(read, range(0, len(self), _READ_BYTES))

    def release(self, part: range) -> None:
        """Give back the whole pages that lie within a part."""
        start = part.start + -part.start % mmap.PAGESIZE
        if (size := part.stop - part.stop % mmap.PAGESIZE - start) > 0:
            self.madvise(mmap.MADV_DONTNEED, start, size)


@contextlib.contextmanager
def unchanged(file: Input, stamp: str | None) -> Iterator[None]:
    """Refuse a file that no longer has this stamp at the end, whatever else went wrong."""
    try:
        yield
    finally:
        if isinstance(file.content, Path) and paths.stamp(file.content) != stamp:
            raise InputError(
                f"{file.label} changed while it was being read. Try again once it is written."
            )


def size_of(file: Input) -> int:
    with _explain_unreadable(file.label):
        return len(file.content) if isinstance(file.content, bytes) else file.content.stat().st_size


@contextlib.contextmanager
def open_input(file: Input) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Open a file as two streams, unpacked and as stored. They are one if it is not packed."""
    assert isinstance(file.content, Path)
    with _explain_unreadable(file.label):
        raw = file.content.open("rb")
    with raw, explain_damaged(file.label):
        unpack = _unpacker(raw.peek(16))
        yield unpack(raw) if unpack else raw, raw


def read_input(file: Input) -> Bytes:
    """Return all of an input's bytes, unpacked."""
    with _explain_unreadable(file.label):
        data = _stored_bytes(file)
    if not (unpack := _unpacker(data)):
        return data
    with explain_damaged(file.label):
        return _read_all(unpack(io.BytesIO(data)), limits.Packed(file.label, len(data)).check)


def _stored_bytes(file: Input) -> Bytes:
    if isinstance(file.content, bytes):
        return file.content
    stamp = paths.stamp(file.content)
    # Windows cannot give back a part of a mapping.
    if (size := size_of(file)) < LARGE_BYTES or sys.platform == "win32":
        with unchanged(file, stamp):
            return file.content.read_bytes()
    copy = FileCopy(-1, size, access=mmap.ACCESS_COPY)
    copy.file, copy.stamp = file, stamp
    copy.fill()
    return copy


def _unpacker(start: Bytes) -> Callable[[IO[bytes]], Any] | None:
    return next((unpack for magic, unpack in _UNPACKERS.items() if re.match(magic, start)), None)


def find_inputs(source: Source, notes: list[Note], any_size: bool = False) -> list[Input]:
    """Return the inputs that a source names. `any_size` is for files that can be read in parts."""
    if isinstance(source, Input):  # It is being read again, under other options.
        return [source]
    if hasattr(source, "read"):
        name = getattr(source, "name", None)
        name = _printable(PurePath(name).name) if isinstance(name, str) else "table"
        return [_from_stream(getattr(source, "buffer", source), name, name)]
    if not isinstance(source, str | os.PathLike):
        advice: dict[type, str] = {
            bytes: "Wrap them in io.BytesIO.",
            list: "Pass each path apart; load_all takes several.",
        }
        raise InputError(
            f"A file is named by its path, not by {type(source).__name__}. "
            + advice.get(type(source), "Pass a DataFrame as tables={'name': frame}.")
        )
    label = _printable(source)
    if label == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a table, or name a file.")
        return [_from_stream(getattr(sys.stdin, "buffer", sys.stdin), "Standard input", "stdin")]
    if not label:
        raise InputError("A file's name is empty. Name a file or a folder.")
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (never raises)
    # Only the scheme is shown, as any other part of an address may be a secret.
    if (address := re.search(r"\w[\w+.-]+:/", label)) and not os.path.exists(path):  # noqa: PTH110
        raise InputError(f"{address[0]}/… is an address. Download the file, and name that.")
    with _explain_unreadable(one_line(re.sub(r"(?is)(password|pwd) *=.*", "…", label))):
        mode = path.stat().st_mode
        if stat.S_ISFIFO(mode):
            name = f"pipe{path.name}" if path.name.isdigit() else _printable(path.name)
            with path.open("rb") as pipe:
                return [_from_stream(pipe, label, name)]
        if stat.S_ISDIR(mode):
            inputs = _from_folder(path, label, notes)
        elif stat.S_ISREG(mode):
            inputs = [Input(label, _printable(path.name), path)]
        else:
            raise InputError(f"{label} is not a regular file. Name a file or a folder.")
    if not any_size:
        limits.check_size(label, sum(map(size_of, inputs)))
    return inputs


def _from_folder(folder: Path, label: str, notes: list[Note]) -> list[Input]:
    inputs, data, others = [], list[str](), list[str]()
    for path in sorted(folder.iterdir(), key=natural_order):
        name = _printable(path.name)
        if name.startswith((".", "~$")):  # Excel locks a workbook with a file named ~$NAME.
            continue
        if _is_own_output(path):
            others.append(quoted(name))
        elif _is_table_file(path):
            inputs.append(Input(_printable(path), name, path, in_folder=True))
        elif name != HOUSE_FILE:
            skipped = data if _holds_data(path) else others
            skipped.append(quoted(f"{name}/" if path.is_dir() else name))
    if not inputs:
        raise InputError(f"The folder {label} holds no table. Its subfolders are not searched.")
    if len(inputs) > limits.FILES:
        raise InputError(f"{label} holds more than the limit of {limits.FILES:,} files. Join them.")
    if data:
        advice = "Name a subfolder too, or save a file as CSV or xlsx, if it belongs to the data."
        notes.append(Note(f"Data in the folder is not read: {listed(data)}.", True, advice=advice))
    if others:
        notes.append(Note(f"Not read from the folder: {listed(others)}."))
    return inputs


def _is_table_file(path: Path) -> bool:
    """Whether a path is named like a table. A broken link counts, so that it is reported."""
    return is_table_name(path.name) and (path.is_file() or not path.exists())


def _is_own_output(path: Path) -> bool:
    """Whether a file is a saved run, or an exported workbook that nobody has saved anew."""
    if not path.name.lower().endswith((".jsonl", ".xlsx")) or not path.is_file():
        return False
    with contextlib.suppress(OSError), path.open("rb") as file:
        start = file.read(_MARK_BYTES)
        file.seek(max(0, file.seek(0, os.SEEK_END) - _MARK_BYTES))
        is_sealed = start.startswith(b"PK") and b"codeact-export " in file.read()
        return is_sealed or start.startswith(b'{"format": "codeact-run"')
    return False


def is_table_name(written: str) -> bool:
    name = Input("", written.lower(), b"").unpacked_name
    return name.suffix in SUFFIXES and name.name not in ("readme.txt", "license.txt", "licence.txt")


def _holds_data(path: Path) -> bool:
    """Whether a folder's entry that is not read plainly has data, and is not codeact's output."""
    if not path.is_dir():
        return bool(_UNREAD_DATA.fullmatch(Input("", path.name, path).unpacked_name.name))
    is_ours = path.name == "out" or path.name.endswith("-data")
    return not is_ours and any(map(_is_table_file, (*path.glob("*"), *path.glob("*/*"))))


def natural_order(path: PurePath) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)]


def _from_stream(stream: Any, label: str, name: str) -> Input:
    with _explain_unreadable(label):
        return Input(label, name, _read_all(stream, lambda size: limits.check_size(label, size)))


def _read_all(stream: IO[Any], check_size: Callable[[int], None]) -> bytes:
    """Read a stream by way of a file, so that one past its limit does not fill the memory."""
    with tempfile.SpooledTemporaryFile(4 * _READ_BYTES) as spool:
        while part := stream.read(_READ_BYTES):
            spool.write(part.encode() if isinstance(part, str) else part)
            check_size(spool.tell())
        spool.seek(0)
        return spool.read()


def _printable(path: str | os.PathLike[str]) -> str:
    return os.fsencode(path).decode(errors="replace")


@contextlib.contextmanager
def _explain_unreadable(label: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{label} does not exist. Check the name and the folder.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or one_line(error)
        raise InputError(f"Cannot read {label} ({cause}). Check the path.") from error


@contextlib.contextmanager
def explain_damaged(label: str) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        EOFError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
        RuntimeError,
    ) as error:
        raise InputError(
            f"{label} cannot be unpacked ({one_line(error)}). Check that it is whole."
        ) from error
