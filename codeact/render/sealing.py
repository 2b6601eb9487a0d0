"""Writes an export so that it destroys nobody's work.

An export holds a seal: a hash of the file itself, which shows that nobody has edited it, and a
digest of the analysis, which shows whether a new export holds all that this one did.
"""

import errno
import hashlib
import io
import os
import re
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

from codeact.core.errors import InputError
from codeact.core.events import Event
from codeact.core.files import cannot_write, is_stream, write_keeping_earlier, write_whole
from codeact.records.digests import work_digests, work_in
from codeact.records.format import FIRST_BYTES

UNSEALED = "codeact-export " + "0" * 16
_SEAL = re.compile(rb"codeact-export [0-9a-f]{16}(?: of ([0-9a-f]{16}))?")


def seal_of(content: bytes) -> str:
    return f"codeact-export {hashlib.sha256(content).hexdigest()[:16]}"


def sealed(text: str | bytes) -> bytes:
    """Return the content with its own hash in the place of `UNSEALED`."""
    content = text.encode(errors="replace") if isinstance(text, str) else text
    if content.startswith(FIRST_BYTES):  # A copy of a run stays as it is, whatever it quotes.
        return content
    return content.replace(UNSEALED.encode(), seal_of(content).encode(), 1)


def check_free(out: Path, force: bool) -> None:
    """Raise if an export cannot go there, which is worth knowing before a long piece of work."""
    try:
        if out.is_dir() or not out.parent.is_dir():
            raise OSError(0, "it is a folder" if out.is_dir() else "its folder does not exist")
        if not os.access(out if out.exists() else out.parent, os.W_OK):
            raise OSError(errno.EACCES, "permission denied")
        if not force and _has_content(out) and _digest_in(out) is None:
            raise InputError(
                f"{out} exists, and is not an export as codeact left it. "
                "Choose another name, or pass --force."
            )
    except OSError as error:
        raise cannot_write(out, error) from error


def write_export(
    out: Path, write: Callable[[str], str | bytes], events: Sequence[Event], force: bool
) -> list[str]:
    """Write what `write` returns for a seal. Return a line on where an earlier export was kept."""
    digests = work_digests(events)
    content = sealed(write(f"{UNSEALED} of {digests[-1]}"))
    try:
        if _has_content(out) and out.read_bytes() == content:
            return []
        check_free(out, force)
        if force or not _has_content(out) or _digest_in(out) in digests:
            write_whole(out, content)
            return []
        return [f"The earlier {out} is kept as {write_keeping_earlier(out, content).name}."]
    except OSError as error:
        raise cannot_write(out, error) from error


def _has_content(out: Path) -> bool:
    return not is_stream(out) and out.exists() and out.stat().st_size > 0


def _digest_in(out: Path) -> str | None:
    """Return the digest of an untouched export's analysis, "" if it names none, or else None."""
    old = out.read_bytes()
    if old.startswith(FIRST_BYTES):
        return "".join(work_in(out)[-1:]) if out.suffix.lower() == ".jsonl" else None
    try:
        with zipfile.ZipFile(io.BytesIO(old)) as parts:
            sealed_part, found = (
                parts.read("word/document.xml"),
                _SEAL.search(parts.read("docProps/core.xml")),
            )
    except (zipfile.BadZipFile, KeyError):
        found = _SEAL.search(old)
        sealed_part = old.replace(found[0][: len(UNSEALED)], UNSEALED.encode(), 1) if found else b""
    if found and found[0].startswith(seal_of(sealed_part).encode()):
        return (found[1] or b"").decode()
    return None
