"""Writes a saved run as a notebook, a script, a page or a document. Nothing is run."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from codeact.core.errors import InputError
from codeact.core.files import cannot_write, write_whole
from codeact.records import ReportState, SavedRun, read_run
from codeact.render.code.program import Program
from codeact.render.document.blocks import Document
from codeact.render.export.formats import (
    CLEAN,
    DOCUMENTS,
    FORMATS,
    DocumentFormat,
    ProgramFormat,
    either,
)
from codeact.render.export.formats import Data as Data
from codeact.render.export.report import report_document
from codeact.render.export.run import clean_run_document, run_document
from codeact.render.sealing import UNSEALED, check_free, sealed, write_export
from codeact.tables.digests import sha256


def export_run(
    name: str | os.PathLike[str],
    out: Path,
    force: bool,
    data: Data | None = None,
    work: bool = False,
    clean: bool = False,
) -> list[str]:
    """Write a run in the format that `out` ends in, and return what the user should be told.

    With `work`, a report's run gives all that its roles did, and not the report. A `clean` copy
    has the answers and no code.
    """
    _check_suffix(out, work, clean)
    run, data = read_run(name), data or Data()
    match (CLEAN if clean else FORMATS)[out.suffix.lower()]:
        case ProgramFormat() as chosen:
            return _export_program(run, chosen, out, force, data.frames)
        case DocumentFormat(write):
            if run.is_report and not work:
                document = report_document(ReportState(run.events), clean)
            else:
                document = clean_run_document(run) if clean else run_document(run, data)
            return write_export(out, lambda seal: write(document, seal), run.events, force)
        case other:
            return write_export(out, lambda seal: other.write(run, data, seal), run.events, force)


def check_export(out: Path, force: bool, clean: bool = False) -> None:
    """Raise if a run could not be exported there, which is worth knowing before it is made."""
    _check_suffix(out, False, clean)
    check_free(out, force)


def _check_suffix(out: Path, work: bool, clean: bool) -> None:
    if work and clean:
        raise InputError("--work and --clean exclude each other. Choose one.")
    known: Mapping[str, object] = DOCUMENTS if work else CLEAN if clean else FORMATS
    if out.suffix.lower() not in known:
        message = f"{out} must end in {either(known)}."
        option = "--work" if work else "--clean" if clean else ""
        raise InputError(f"With {option}, {message}" if option else message)


def rendered(document: Document, suffix: str) -> bytes:
    """Return a document's content in the format with that suffix."""
    return sealed(DOCUMENTS[suffix].write(document, UNSEALED))


def _export_program(
    run: SavedRun, chosen: ProgramFormat, out: Path, force: bool, frames: Mapping[str, Path]
) -> list[str]:
    if not run.code:
        raise InputError("The run has no cell that succeeded. Export it as .html or .md.")
    check_free(out, force)
    used = run.tables_used
    try:  # The data goes first, so that no program is left without its data.
        copies = {
            t.name: _copy_beside(out, t.name, frames[t.name]) for t in used if t.name in frames
        }
    except OSError as error:
        raise cannot_write(out, error) from error
    program = Program(run, copies)
    told = write_export(out, lambda seal: chosen.write(program, seal), run.events, force)
    paths = {file.name: file.path for file in run.loaded.files}
    return told + [
        f"The table {table.name!r} came from no file. Set its path at the top of {out.name}."
        for table in used
        if not (any(map(paths.get, table.files)) or table.source) and table.name not in copies
    ]


def _copy_beside(out: Path, table: str, source: Path) -> Path:
    """Copy a table's file or folder of parts. Its name holds its digest, so it overwrites none."""
    name = re.sub(r"\W", "_", table)[:50] + f"-{sha256(source)[:8]}{source.suffix}"
    copy = out.absolute().with_name(f"{out.stem}-data") / name
    for part in source.iterdir() if source.is_dir() else [source]:
        target = copy / part.relative_to(source)
        target.parent.mkdir(parents=True, exist_ok=True)
        write_whole(target, part)
    return copy
