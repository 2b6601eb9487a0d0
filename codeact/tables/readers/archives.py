"""The files of a zip archive. They are unpacked into memory, and never onto the disk."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath

from codeact.core.errors import InputError
from codeact.core.table.notes import Note
from codeact.core.table.origin import Input
from codeact.core.text import listed, quoted
from codeact.tables import limits
from codeact.tables.inputs import Bytes, explain_damaged, is_table_name, natural_order

_WORKBOOK_PARTS = {"[content_types].xml", "xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def is_archive(data: Bytes) -> bool:
    """Whether a zip is a plain archive, and not a workbook or a damaged file."""
    try:
        names = zipfile.ZipFile(io.BytesIO(data)).namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return False
    return _WORKBOOK_PARTS.isdisjoint(map(str.lower, names))


def members(file: Input, data: Bytes, notes: list[Note]) -> Iterator[Input]:
    """Yield the files that are named like tables, from all of an archive's folders."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    shown = {
        path: entry
        for entry in archive.filelist
        for path in [PurePosixPath(entry.filename.replace("\\", "/"))]
        if not entry.is_dir() and not path.name.startswith((".", "~$"))
    }
    # Packed files within would multiply the limit on expansion.
    packed = [path for path in shown if path.suffix.lower() in (".zip", ".gz", ".bz2", ".xz")]
    wanted = [path for path in shown if is_table_name(path.name) and path not in packed]
    if not wanted:
        raise InputError(f"{file.label} is a zip archive that holds no table. Unpack it, and look.")
    if len(wanted) > limits.FILES:
        raise InputError(f"{file.label} holds more than the limit of {limits.FILES:,} files.")
    if any(shown[path].flag_bits & 1 for path in wanted):
        raise InputError(f"{file.label} is protected by a password. Unpack it first.")
    limits.Packed(file.label, len(data)).check(sum(shown[path].file_size for path in wanted))
    if others := [quoted(str(path)) for path in shown if path not in wanted]:
        notes.append(Note(f"Not read from the archive: {listed(others)}.", doubt=bool(packed)))
    for path in sorted(wanted, key=lambda path: (path.parent, natural_order(path))):
        with explain_damaged(file.label), archive.open(shown[path]) as stream:
            content = stream.read(shown[path].file_size + 1)
        yield Input(f"{file.label}/{path}", path.name, content)
