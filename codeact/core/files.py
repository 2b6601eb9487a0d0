"""Writes files whole or not at all, so that a full disk or Ctrl-C never ruins a good one."""

import contextlib
import errno
import filecmp
import io
import itertools
import os
import re
import secrets
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from codeact.core.errors import InputError


@contextlib.contextmanager
def whole_file(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Yield a draft that becomes the file at `path` only if the block ends without an error.

    An existing file keeps its permissions, its owner and its links. `mode` is for a new file.
    A pipe or a device is written directly. Failures are raised as `OSError`.
    """
    if is_stream(path):
        with path.open("ab") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    old = target.stat() if target.exists() else None
    if old and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    if old and not _can_be_swapped(target, old):
        with tempfile.TemporaryFile() as spool:
            yield spool
            _overwrite(target, spool)
        return
    draft = target.with_name(f".codeact-{secrets.token_hex(8)}.part")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if old:
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())  # Some file systems report a full disk only here.
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes | Path, mode: int = 0o666) -> None:
    """Write these bytes, or a copy of that file, through `whole_file`."""
    source = content.open("rb") if isinstance(content, Path) else io.BytesIO(content)
    with source, whole_file(path, mode) as file:
        shutil.copyfileobj(source, file)


def write_keeping_earlier(path: Path, content: bytes | Path) -> Path:
    """Replace a file, and return where its earlier content now lies: beside it, under its date."""
    old = path.stat()
    stamp = time.strftime("%Y-%m-%d-%H%M%S", time.localtime(old.st_mtime))
    for number in itertools.count(1):
        label = stamp if number == 1 else f"{stamp}-{number}"
        copy = path.with_name(f"{path.stem}.{label}{path.suffix}")
        if not os.path.lexists(copy):
            break
        if copy.is_file() and filecmp.cmp(copy, path, shallow=False):
            write_whole(path, content)
            return copy
    write_whole(copy, path, stat.S_IMODE(old.st_mode))
    try:
        os.utime(copy, ns=(old.st_atime_ns, old.st_mtime_ns))
        write_whole(path, content)
    except OSError:
        copy.unlink()
        raise
    return copy


def append_whole(path: Path, content: bytes) -> None:
    """Add bytes to the end of a file, or leave the file as it was."""
    size = None if is_stream(path) else path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(content)
    except BaseException:
        if size is not None:
            os.truncate(path, size)
        raise


def is_stream(path: Path) -> bool:
    """Whether the path is a pipe, a device or an open descriptor, which cannot be replaced."""
    is_descriptor = re.fullmatch(r"/dev/std(out|err)|/(dev|proc/\w+)/fd/\d+", str(path))
    return bool(is_descriptor) or (path.exists() and not path.is_file())


def cannot_write(path: Path, error: OSError) -> InputError:
    """Return the error that tells a user why a file was not written, and what to do."""
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    advice = "Free some space there." if is_full else "Choose another path."
    return InputError(f"Cannot write {path} ({error.strerror}). {advice}")


def _can_be_swapped(target: Path, old: os.stat_result) -> bool:
    """Whether a new file can take this one's place with no hard link or owner lost."""
    is_ours = sys.platform == "win32" or (old.st_uid, old.st_gid) == (os.geteuid(), os.getegid())
    is_mounted = old.st_dev != target.parent.stat().st_dev
    return old.st_nlink == 1 and is_ours and not is_mounted and os.access(target.parent, os.W_OK)


def _overwrite(target: Path, draft: BinaryIO) -> None:
    """Write in place. The file grows first, so a full disk shows before any old byte changes."""
    size, old_size = draft.seek(0, os.SEEK_END), target.stat().st_size
    append_whole(target, bytes(max(0, size - old_size)))
    draft.seek(0)
    with target.open("r+b") as file:
        shutil.copyfileobj(draft, file)
        file.truncate()
