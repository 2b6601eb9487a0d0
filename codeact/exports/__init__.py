"""A saved run as a notebook, a script or a page. Nothing is run."""

import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path

from codeact.errors import InputError
from codeact.exports.notebook import notebook
from codeact.exports.pages import html, markdown
from codeact.exports.script import script
from codeact.runs import SavedRun, read_run

_UNSEALED = "codeact-export " + "0" * 16
_SEAL = re.compile(rb"codeact-export ([0-9a-f]{16})")
_WRITERS: dict[str, Callable[[SavedRun, str], str]] = {
    ".ipynb": notebook,
    ".py": script,
    ".md": markdown,
    ".html": html,
}


def export_run(name: str | os.PathLike[str], out: Path, force: bool) -> list[str]:
    """Returns the warnings."""
    suffix = out.suffix.lower()
    if suffix not in (*_WRITERS, ".jsonl"):
        raise InputError(f"{out} must end in {', '.join(_WRITERS)} or .jsonl.")
    run = read_run(name)
    is_code = suffix in (".ipynb", ".py")
    if is_code and not run.code:
        raise InputError(
            f"The run {run.path} has no cell that succeeded. Export it as .html or .md."
        )
    try:
        if suffix == ".jsonl":
            content = run.path.read_bytes()
        else:
            content = _sealed(_WRITERS[suffix](run, _UNSEALED).encode(errors="replace"))
        if not force and out.is_file() and not _is_untouched(out.read_bytes(), content):
            raise InputError(
                f"{out} exists, and is not an export as codeact left it. "
                "Choose another name, or pass --force."
            )
        out.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {out} ({error.strerror}). Choose another path.") from error
    paths = {file.name: file.path for file in run.loaded.files}
    return [
        f"The table {table.name!r} came from no file. Set its path at the top of {out.name}."
        for table in run.tables_used
        if is_code and not paths.get(table.file or "")
    ]


def _sealed(content: bytes) -> bytes:
    """With a hash of itself, by which a later export knows that it overwrites nobody's work."""
    digest = hashlib.sha256(content).hexdigest()[:16]
    return content.replace(_UNSEALED.encode(), f"codeact-export {digest}".encode(), 1)


def _is_untouched(old: bytes, new: bytes) -> bool:
    unsealed = _SEAL.sub(_UNSEALED.encode(), old, 1)
    return old in (b"", new) or (unsealed != old and _sealed(unsealed) == old)
