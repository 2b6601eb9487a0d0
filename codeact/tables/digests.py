"""A file's SHA-256, computed in the background and once for each version of the file."""

import contextlib
import hashlib
import os
import re
import time
from pathlib import Path

from codeact.core import paths
from codeact.core.threads import in_background

SETTLED_SECONDS = 2
"""A file's times are coarse, so that one just written may change again without their showing it."""


def sha256(place: Path) -> str:
    """Return the digest of a file, or of a folder's files one after another."""
    digest, buffer = hashlib.sha256(), memoryview(bytearray(2**21))
    for path in sorted(place.iterdir()) if place.is_dir() else [place]:
        with path.open("rb", buffering=0) as file:
            while size := file.readinto(buffer):
                digest.update(buffer[:size])
    return digest.hexdigest()


class Digest:
    def __init__(self, path: Path, memory: Path | None) -> None:
        """Start hashing. `memory` is a folder in which digests are noted by the file's stamp."""
        self._path, self.stamp = path, paths.stamp(path)
        self._is_settled = time.time() - path.stat().st_ctime > SETTLED_SECONDS
        self._note = memory / f"{self.stamp}.sha256" if memory else None
        self._value = in_background(self._find)

    def value(self) -> str | None:
        """Wait for the digest. It is None if the file has changed meanwhile."""
        value = self._value.result()
        return value if paths.stamp(self._path) == self.stamp else None

    def _find(self) -> str | None:
        with contextlib.suppress(OSError, ValueError):
            if self._note and re.fullmatch("[0-9a-f]{64}", noted := self._note.read_text()):
                os.utime(self._note)
                return noted
        value = None
        with contextlib.suppress(OSError):
            value = sha256(self._path)
            if self._note and self._is_settled and paths.stamp(self._path) == self.stamp:
                self._note.write_text(value)
        return value
