"""An export holds a hash of itself, by which a later one knows that it overwrites nobody's work."""

import hashlib
import io
import os
import re
import zipfile
from pathlib import Path

from codeact.core.errors import InputError

UNSEALED = "codeact-export " + "0" * 16
_SEAL = re.compile(rb"codeact-export ([0-9a-f]{16})")


def seal_of(content: bytes) -> str:
    return f"codeact-export {hashlib.sha256(content).hexdigest()[:16]}"


def sealed(text: str | bytes) -> bytes:
    content = text.encode(errors="replace") if isinstance(text, str) else text
    return content.replace(UNSEALED.encode(), seal_of(content).encode(), 1)


def check_free(out: Path, force: bool, content: bytes = b"") -> None:
    """Whether it can be written, which is worth knowing before a long piece of work."""
    try:
        if out.is_dir() or not out.parent.is_dir():
            raise OSError(0, "it is a folder" if out.is_dir() else "its folder does not exist")
        if not os.access(out if out.exists() else out.parent, os.W_OK):
            raise OSError(0, "permission denied")
        if not force and out.is_file() and not _is_untouched(out.read_bytes(), content):
            raise InputError(
                f"{out} exists, and is not an export as codeact left it. "
                "Choose another name, or pass --force."
            )
    except OSError as error:
        raise unwritable(out, error) from error


def write(out: Path, content: bytes, force: bool) -> None:
    check_free(out, force, content)
    try:
        out.write_bytes(content)
    except OSError as error:
        raise unwritable(out, error) from error


def unwritable(out: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write {out} ({error.strerror}). Choose another path.")


def _is_untouched(old: bytes, new: bytes) -> bool:
    if old in (b"", new):
        return True
    try:
        with zipfile.ZipFile(io.BytesIO(old)) as parts:
            seal = seal_of(parts.read("word/document.xml"))
            return seal.encode() in parts.read("docProps/core.xml")
    except (zipfile.BadZipFile, KeyError):
        unsealed = _SEAL.sub(UNSEALED.encode(), old, 1)
        return unsealed != old and sealed(unsealed) == old
