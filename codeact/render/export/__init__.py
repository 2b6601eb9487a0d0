"""A saved run as a notebook, a script, a page or a document. Nothing is run."""

import os
import re
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from codeact.core.errors import InputError
from codeact.records import Dossier, SavedRun, read_run
from codeact.render.code.notebook import notebook
from codeact.render.code.program import Program
from codeact.render.code.script import script
from codeact.render.document.blocks import Document
from codeact.render.document.html import html as html_document
from codeact.render.document.markdown import markdown as markdown_document
from codeact.render.export.answers import answers_in
from codeact.render.export.pages import html, markdown
from codeact.render.export.report import report_in
from codeact.render.export.sealing import UNSEALED, seal_of, sealed, unwritable, write
from codeact.tables.digests import sha256

DOCUMENTS = (".md", ".html", ".docx")
_PAGES: dict[str, Callable[[SavedRun, str], str]] = {".md": markdown, ".html": html}
_PROGRAMS: dict[str, Callable[[Program, str], str]] = {".ipynb": notebook, ".py": script}


def export_run(
    name: str | os.PathLike[str],
    out: Path,
    force: bool,
    frames: Mapping[str, Path] | None = None,
    work: bool = False,
) -> list[str]:
    """Returns the warnings. `frames` are the Arrow files of tables that came from no file.
    With `work`, a report's run gives all that its roles did, and not the report."""
    suffix, suffixes = out.suffix.lower(), (*_PROGRAMS, *DOCUMENTS)
    if suffix not in (*suffixes, ".jsonl"):
        raise InputError(f"{out} must end in {', '.join(suffixes)} or .jsonl.")
    if work and suffix not in _PAGES:
        raise InputError(f"With --work, {out} must end in .md or .html.")
    run = read_run(name)
    if suffix in _PROGRAMS:
        return _export_program(run, out, force, frames or {})
    if suffix == ".jsonl":
        content = run.path.read_bytes()
    elif run.is_report and not work:
        content = rendered(report_in(Dossier(run.events)), suffix)
    elif page := _PAGES.get(suffix):
        content = sealed(page(run, UNSEALED))
    else:
        content = rendered(answers_in(run), suffix)
    write(out, content, force)
    return []


def rendered(document: Document, suffix: str) -> bytes:
    if suffix == ".docx":
        from codeact.render.document.word import word  # python-docx is slow to import

        return word(document, seal_of)
    return sealed((html_document if suffix == ".html" else markdown_document)(document, UNSEALED))


def _export_program(run: SavedRun, out: Path, force: bool, frames: Mapping[str, Path]) -> list[str]:
    if not run.code:
        raise InputError("The run has no cell that succeeded. Export it as .html or .md.")
    used = [table.name for table in run.tables_used]
    sources = {name: path for name, path in frames.items() if name in used}
    try:
        copies = {name: _beside(out, name, path) for name, path in sources.items()}
        write(out, sealed(_PROGRAMS[out.suffix.lower()](Program(run, copies), UNSEALED)), force)
        for table, copy in copies.items():
            copy.parent.mkdir(exist_ok=True)
            _copy(sources[table], copy)
    except OSError as error:
        raise unwritable(out, error) from error
    paths = {file.name: file.path for file in run.loaded.files}
    return [
        f"The table {table.name!r} came from no file. Set its path at the top of {out.name}."
        for table in run.tables_used
        if not (paths.get(table.file or "") or table.source) and table.name not in copies
    ]


def _copy(source: Path, copy: Path) -> None:
    if source.is_dir():  # a relation's parts
        shutil.copytree(source, copy, copy_function=shutil.copyfile, dirs_exist_ok=True)
    else:
        shutil.copyfile(source, copy)


def _beside(out: Path, table: str, source: Path) -> Path:
    """Named by its content, so that it overwrites no other."""
    name = re.sub(r"\W", "_", table)[:50] + f"-{sha256(source)[:8]}{source.suffix}"
    return out.absolute().with_name(f"{out.stem}-data") / name
