"""The folder in which read tables are kept: its size, and what goes when it is full."""

import contextlib
import os
import shutil
import time
from pathlib import Path

from codeact.core import paths
from codeact.core.errors import InputError
from codeact.core.settings.option_types import bytes_in

DEFAULT_SIZE = "10g"
UNUSED_DAYS = 30
MAX_ENTRIES = 2000


def folder() -> Path:
    return paths.cache("tables")


def limit() -> int:
    given = os.environ.get("CODEACT_CACHE_SIZE", "").strip() or DEFAULT_SIZE
    if (size := bytes_in(given)) is None:
        raise InputError(
            f"CODEACT_CACHE_SIZE takes a size such as 2g, or 0 for none; not {given!r}."
        )
    return size


def entries() -> dict[Path, int]:
    """Return the entries with their sizes, least recently used first."""
    found = []
    for entry in folder().iterdir():
        with contextlib.suppress(OSError):  # Another process has just removed it.
            found.append((entry.stat().st_mtime, entry, size_of(entry)))
    return {entry: size for _, entry, size in sorted(found)}


def size_of(entry: Path) -> int:
    return sum(file.stat().st_size for file in (entry.iterdir() if entry.is_dir() else [entry]))


def make_room(size: int) -> bool:
    """Remove old entries until `size` more bytes fit. Return False if they never can."""
    fits, sizes = size <= limit(), entries()
    room = limit() - size if fits else limit()
    held, oldest = sum(sizes.values()), time.time() - UNUSED_DAYS * 86_400
    for at, (entry, own) in enumerate(sizes.items()):
        with contextlib.suppress(OSError):
            if held <= room and len(sizes) - at < MAX_ENTRIES and entry.stat().st_mtime > oldest:
                break
            remove(entry)
        held -= own
    return fits


def remove(entry: Path) -> None:
    shutil.rmtree(entry, ignore_errors=True)
    with contextlib.suppress(OSError):
        entry.unlink()
