"""Knows a database file by its content, and copies it as it is at one moment."""

import contextlib
import shutil
import sqlite3
import time
from pathlib import Path

from codeact.core import paths
from codeact.core.errors import InputError, one_line

START_BYTES = 20
BUSY_SECONDS = 10
_PAGES_AT_ONCE = 4096
"""A writer of a file that has no log waits while this many pages are copied."""


def format_of(start: bytes) -> str | None:
    """Return "sqlite" or "duckdb" if a file's first bytes are those of such a database."""
    if start.startswith(b"SQLite format 3\0"):
        return "sqlite"
    return "duckdb" if start[8:12] == b"DUCK" and start[16:20] == bytes(4) else None


def start_of(content: Path | bytes) -> bytes:
    """Return the first bytes, or none of what is no readable file: a pipe would lose them."""
    if isinstance(content, bytes):
        return content[:START_BYTES]
    with contextlib.suppress(OSError, ValueError):
        if content.is_file():
            with content.open("rb") as file:
                return file.read(START_BYTES)
    return b""


def take_snapshot(content: Path | bytes, label: str, folder: Path) -> Path:
    """Copy a database into a folder, with what its log holds, and change nothing of the user's."""
    start = start_of(content)
    copy = folder / f"snapshot.{format_of(start)}"
    try:
        if isinstance(content, bytes):
            copy.write_bytes(content)
        elif format_of(start) == "duckdb":
            _copy_unchanged(content.resolve(), copy, ".wal", label)
        elif start[18:19] == b"\2" and not Path(f"{content.resolve()}-shm").exists():
            # Nobody has this file open. A reader would leave a log and its index beside it.
            _copy_unchanged(content.resolve(), copy, "-wal", label)
        else:
            _back_up(content, copy, label, has_log=start[18:19] == b"\2")
        if format_of(start) == "sqlite":
            with contextlib.closing(sqlite3.connect(copy)) as own:
                own.execute("PRAGMA journal_mode = DELETE")
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or one_line(error)
        raise InputError(
            f"{label} cannot be copied for reading ({cause}). Check that it is whole, and that "
            "the disk has room."
        ) from error
    return copy


def _copy_unchanged(file: Path, copy: Path, log_suffix: str, label: str) -> None:
    """Copy a file and its log with no lock, again and again until no write came in between."""
    log, copied_log = Path(f"{file}{log_suffix}"), Path(f"{copy}{log_suffix}")
    end = time.monotonic() + BUSY_SECONDS
    while time.monotonic() < end:
        before = paths.stamp(file), paths.stamp(log)
        shutil.copyfile(file, copy)
        copied_log.unlink(missing_ok=True)
        with contextlib.suppress(FileNotFoundError):
            shutil.copyfile(log, copied_log)
        if before == (paths.stamp(file), paths.stamp(log)):
            return
    raise _busy(label)


def _back_up(file: Path, copy: Path, label: str, has_log: bool) -> None:
    """Copy by SQLite's backup, which starts again if a writer comes between two of its steps."""
    end, fewest = time.monotonic() + BUSY_SECONDS, float("inf")

    def check_progress(status: int, remaining: int, _: int) -> None:
        nonlocal end, fewest
        if status in (sqlite3.SQLITE_OK, sqlite3.SQLITE_DONE) and remaining < fewest:
            end, fewest = time.monotonic() + BUSY_SECONDS, remaining
        elif time.monotonic() > end:
            raise _busy(label)

    with (
        contextlib.closing(
            sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", 1, uri=True)
        ) as source,
        contextlib.closing(sqlite3.connect(copy)) as target,
    ):
        target.execute("PRAGMA synchronous = OFF")
        source.backup(target, pages=-1 if has_log else _PAGES_AT_ONCE, progress=check_progress)


def _busy(label: str) -> InputError:
    return InputError(f"Another program keeps writing to {label}. Try again once it has paused.")
