"""A saved run as a notebook, a script or a page. Nothing is run."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from codeact.errors import InputError
from codeact.exports.notebook import notebook
from codeact.exports.pages import html, markdown
from codeact.exports.program import Program
from codeact.exports.script import script
from codeact.runs import SavedRun, read_run

_UNSEALED = "codeact-export " + "0" * 16
_SEAL = re.compile(rb"codeact-export ([0-9a-f]{16})")
_PAGES: dict[str, Callable[[SavedRun, str], str]] = {".md": markdown, ".html": html}
_PROGRAMS: dict[str, Callable[[Program, str], str]] = {".ipynb": notebook, ".py": script}


def export_run(
    name: str | os.PathLike[str], out: Path, force: bool, frames: Mapping[str, Path] | None = None
) -> list[str]:
    """Returns the warnings. `frames` are the Arrow files of tables that came from no file."""
    suffix, suffixes = out.suffix.lower(), (*_PROGRAMS, *_PAGES)
    if suffix not in (*suffixes, ".jsonl"):
        raise InputError(f"{out} must end in {', '.join(suffixes)} or .jsonl.")
    run = read_run(name)
    is_code = suffix in _PROGRAMS
    if is_code and not run.code:
        raise InputError("The run has no cell that succeeded. Export it as .html or .md.")
    used = [table.name for table in run.tables_used if is_code]
    sources = {name: path for name, path in (frames or {}).items() if name in used}
    try:
        copies = {name: _beside(out, name, path) for name, path in sources.items()}
        if is_code:
            content = _sealed(_PROGRAMS[suffix](Program(run, copies), _UNSEALED))
        else:
            page = _PAGES.get(suffix)
            content = _sealed(page(run, _UNSEALED)) if page else run.path.read_bytes()
        if not force and out.is_file() and not _is_untouched(out.read_bytes(), content):
            raise InputError(
                f"{out} exists, and is not an export as codeact left it. "
                "Choose another name, or pass --force."
            )
        out.write_bytes(content)
        for table, copy in copies.items():
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(sources[table], copy)
    except OSError as error:
        raise InputError(f"Cannot write {out} ({error.strerror}). Choose another path.") from error
    paths = {file.name: file.path for file in run.loaded.files}
    return [
        f"The table {table.name!r} came from no file. Set its path at the top of {out.name}."
        for table in run.tables_used
        if is_code and not paths.get(table.file or "") and table.name not in copies
    ]


def _beside(out: Path, table: str, source: Path) -> Path:
    """Named by its content, so that it overwrites no other."""
    with source.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:8]
    name = re.sub(r"\W", "_", table)[:50]
    return out.absolute().with_name(f"{out.stem}-data") / f"{name}-{digest}.arrow"


def _sealed(text: str | bytes) -> bytes:
    """With a hash of itself, by which a later export knows that it overwrites nobody's work."""
    content = text.encode(errors="replace") if isinstance(text, str) else text
    digest = hashlib.sha256(content).hexdigest()[:16]
    return content.replace(_UNSEALED.encode(), f"codeact-export {digest}".encode(), 1)


def _is_untouched(old: bytes, new: bytes) -> bool:
    unsealed = _SEAL.sub(_UNSEALED.encode(), old, 1)
    return old in (b"", new) or (unsealed != old and _sealed(unsealed) == old)
