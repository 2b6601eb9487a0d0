"""A private folder in the cache, which goes with its process however that ends."""

import contextlib
import os
import shutil
import sys
import tempfile
import time
import weakref
from pathlib import Path

from codeact.core import paths

if sys.platform != "win32":
    import fcntl

UNLOCKED_SECONDS = 7 * 24 * 3600 if sys.platform == "win32" else 60
"""How long a folder stays that has no lock yet. On Windows, a folder can never have one."""


class Scratch:
    def __init__(self) -> None:
        # The folder is not in /tmp, since Colima and snap's Docker can mount only the home folder.
        scratch = paths.cache("scratch")
        sweep(scratch)
        # The lock shows that the folder is in use.
        unlocked = Path(tempfile.mkdtemp(prefix=".", dir=scratch))
        self.root, lock = unlocked, None
        if sys.platform != "win32":
            lock = os.open(unlocked, os.O_RDONLY)
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.root = unlocked.rename(scratch / f"run{unlocked.name}")
        self._remove = weakref.finalize(self, _remove, self.root, lock, os.getpid())

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.root))

    def close(self) -> None:
        self._remove()


def _remove(root: Path, lock: int | None, owner: int) -> None:
    if os.getpid() == owner:  # A forked child leaves its parent's folder alone.
        shutil.rmtree(root, ignore_errors=True)
    if lock is not None:
        os.close(lock)


def sweep(scratch: Path) -> None:
    """Remove the folders that killed processes left."""
    for folder in scratch.iterdir():
        with contextlib.suppress(OSError):
            if folder.name.startswith("."):
                if time.time() - folder.stat().st_mtime > UNLOCKED_SECONDS:
                    shutil.rmtree(folder)
                continue
            lock = os.open(folder, os.O_RDONLY)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder)
            finally:
                os.close(lock)
