"""What the user named (files, folders, streams) as inputs whose bytes can be had."""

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
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import IO, Any

from codeact.core.errors import InputError, one_line
from codeact.core.table.notes import Note
from codeact.core.text import listed, quoted
from codeact.tables import limits

Source = str | os.PathLike[str] | IO[bytes] | IO[str]
Bytes = bytes | mmap.mmap

SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".psv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods"),
    *(".parquet", ".pq", ".json", ".jsonl", ".ndjson"),
}
_PACKED_SUFFIX = re.compile(r"\.(gz|bz2|xz)$", re.IGNORECASE)
_ABOUT = re.compile(r"(readme|licen[cs]e)\.txt", re.IGNORECASE)
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_STEP = 2**22
MAPPED_BYTES = 2**25
"""A larger file is mapped: copying it would take a sixth of the time of reading it."""


@dataclass(frozen=True, eq=False)
class Input:
    label: str
    """As the user wrote it, for errors."""
    name: str
    content: Path | bytes = field(repr=False)
    """Bytes for a stream, which can be read only once."""
    in_folder: bool = False

    @property
    def unpacked_name(self) -> PurePath:
        return PurePath(_PACKED_SUFFIX.sub("", self.name))

    @property
    def size(self) -> int:
        try:
            content = self.content
            return len(content) if isinstance(content, bytes) else content.stat().st_size
        except OSError as error:
            raise _unreadable(self.label, error) from error

    @contextlib.contextmanager
    def opened(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Its bytes unpacked, and as they are stored; these may be one and the same."""
        assert isinstance(self.content, Path)
        try:
            raw = self.content.open("rb")
        except OSError as error:
            raise _unreadable(self.label, error) from error
        with raw, self._explained():
            unpack = _unpacker(raw.peek(16))
            yield unpack(raw) if unpack else raw, raw

    def read(self) -> Bytes:
        try:
            data = self.content if isinstance(self.content, bytes) else _contents(self.content)
        except OSError as error:
            raise _unreadable(self.label, error) from error
        if not (unpack := _unpacker(data)):
            return data
        check = limits.Packed(self.label, len(data)).check_expansion
        with self._explained():
            return _drained(unpack(io.BytesIO(data)), check)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(
                f"{self.label} cannot be unpacked ({one_line(error)}). Check that it is whole."
            ) from error


def _unpacker(start: Bytes) -> Callable[[IO[bytes]], Any] | None:
    return next((unpack for magic, unpack in _UNPACKERS.items() if re.match(magic, start)), None)


def _contents(path: Path) -> Bytes:
    with path.open("rb") as file:
        if path.stat().st_size < MAPPED_BYTES:
            return file.read()
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def find_inputs(source: Source, notes: list[Note], is_held: bool = True) -> list[Input]:
    """Files that need not all be held in memory may be of any size."""
    if hasattr(source, "read"):
        name = getattr(source, "name", None)
        name = PurePath(name).name if isinstance(name, str) else "table"
        return [_from_stream(getattr(source, "buffer", source), name, name)]
    if not isinstance(source, str | os.PathLike):
        advice = {
            bytes: "Wrap them in io.BytesIO.",
            list: "Pass each path apart; load_all takes several.",
        }
        raise InputError(
            f"A file is named by its path, not by {type(source).__name__}. "
            + advice.get(type(source), "Pass a DataFrame as tables={'name': frame}.")
        )
    label = _readable(source)
    if label == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a table, or name a file.")
        return [_from_stream(getattr(sys.stdin, "buffer", sys.stdin), "Standard input", "stdin")]
    if not label:
        raise InputError("A file's name is empty. Name a file or a folder.")
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (never raises)
    try:
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            return _from_folder(path, label, notes, is_held)
        if stat.S_ISFIFO(mode):
            name = f"pipe{path.name}" if path.name.isdigit() else _readable(path.name)
            with path.open("rb") as pipe:
                return [_from_stream(pipe, label, name)]
        if not stat.S_ISREG(mode):
            raise InputError(f"{label} is not a regular file. Name a file or a folder.")
        limits.check_size(label, path.stat().st_size * is_held)
    except FileNotFoundError:
        if "://" in label:
            raise InputError(f"{label} is an address. Download the file, and name that.") from None
        raise InputError(f"{label} does not exist. Check the name and the folder.") from None
    except (OSError, ValueError) as error:
        raise _unreadable(one_line(label), error) from error
    return [Input(label, _readable(path.name), path)]


def _from_folder(folder: Path, label: str, notes: list[Note], is_held: bool) -> list[Input]:
    inputs, others = [], []
    for path in sorted(folder.iterdir(), key=_in_natural_order):
        found = Input(_readable(path), _readable(path.name), path, in_folder=True)
        if path.name.startswith((".", "~$")):  # Excel locks a workbook with a file named ~$
            continue
        if (
            path.is_file()
            and found.unpacked_name.suffix.lower() in SUFFIXES
            and not _ABOUT.match(path.name)
        ):
            inputs.append((found, path.stat().st_size))
        else:
            others.append(quoted(found.name + "/" * path.is_dir()))
    if not inputs:
        raise InputError(f"The folder {label} holds no table. Its subfolders are not searched.")
    if len(inputs) > limits.FILES:
        raise InputError(f"{label} holds more than the limit of {limits.FILES:,} files. Join them.")
    limits.check_size(label, sum(size for _, size in inputs) * is_held)
    if others:
        notes.append(Note(f"Not read from the folder: {listed(others)}."))
    return [found for found, _ in inputs]


def _in_natural_order(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)]


def _from_stream(stream: Any, label: str, name: str) -> Input:
    try:
        return Input(label, name, _drained(stream, lambda size: limits.check_size(label, size)))
    except (OSError, ValueError) as error:
        raise _unreadable(label, error) from error


def _drained(stream: IO[Any], check: Callable[[int], None]) -> bytes:
    """Through a file, so that a stream past its limit is refused without filling the memory."""
    with tempfile.SpooledTemporaryFile(4 * _STEP) as spool:
        while part := stream.read(_STEP):
            spool.write(part.encode() if isinstance(part, str) else part)
            check(spool.tell())
        spool.seek(0)
        return spool.read()


def _readable(path: str | os.PathLike[str]) -> str:
    return os.fsencode(path).decode(errors="replace")


def _unreadable(label: str, error: Exception) -> InputError:
    cause = getattr(error, "strerror", None) or one_line(error)
    return InputError(f"Cannot read {label} ({cause}). Check the path.")
