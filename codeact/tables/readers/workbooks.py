"""The sheets of a workbook, whatever its format."""

import io
import zipfile
from collections.abc import Sequence
from typing import NamedTuple

from codeact.core.errors import CodeactError, InputError, one_line
from codeact.core.text import nearest
from codeact.tables import limits
from codeact.tables.grid import Grid
from codeact.tables.readers.ods import read_ods
from codeact.tables.readers.package import main_part
from codeact.tables.readers.xls import read_xls
from codeact.tables.readers.xlsb import read_xlsb
from codeact.tables.readers.xlsx import read_xlsx

_LOCKED = "EncryptedPackage".encode("utf-16-le")


class Workbook(NamedTuple):
    format: str
    sheets: dict[str, Grid]
    hidden: list[str]
    """The names of all its hidden sheets, whether they were read or not."""


def read_workbook(data: bytes, label: str, wanted: Sequence[str], size: int) -> Workbook:
    """Read the wanted sheets, or else all of them. `size` is that of the file as it is stored."""
    hidden: list[str] = []
    chosen: list[str] = []

    def choose(sheets: dict[str, bool]) -> list[str]:
        hidden.extend(name for name in sheets if sheets[name])
        chosen[:] = dict.fromkeys(_named(one, sheets, label) for one in wanted) or sheets
        return chosen

    file = limits.Packed(label, size)
    locked = InputError(f"{label} is protected by a password. Save a copy without one.")
    try:
        if not data.startswith((b"PK", b"\xd0\xcf")):
            from codeact.tables.readers.markup import read_excel_xml

            return Workbook("xml", dict(read_excel_xml(data, file, choose)), hidden)
        if not data.startswith(b"PK"):
            if _LOCKED in data:
                raise locked
            return Workbook("xls", dict(read_xls(data, file, choose)), hidden)
        archive = zipfile.ZipFile(io.BytesIO(data))
        file.check(sum(part.file_size for part in archive.filelist))
        if (main := main_part(archive)) and not main.startswith(("word/", "ppt/")):
            if damaged := archive.testzip():  # calamine would trust a size that is untrue.
                raise zipfile.BadZipFile(f"{damaged} is damaged")
            form, read = ("xlsb", read_xlsb) if main.endswith(".bin") else ("xlsx", read_xlsx)
            return Workbook(form, dict(read(data, archive, main, file, choose)), hidden)
        if "content.xml" in archive.namelist():
            if b"encryption-data" in archive.read("META-INF/manifest.xml"):
                raise locked
            return Workbook("ods", dict(read_ods(archive, file, choose)), hidden)
    except InputError as error:
        if faulty := [name for name in chosen if f"sheet {name!r}" in str(error)]:
            error.other_sheets = [name for name in chosen if name not in (*faulty, *hidden)]
        raise
    except (CodeactError, MemoryError):
        raise
    except Exception as error:  # Each parser fails on a damaged file in many ways of its own.
        if "encrypted" in str(error):
            raise locked from error
        raise InputError(
            f"{label} cannot be read as a workbook or a zip archive ({one_line(error)}). "
            "Check that it is whole, or save it again from a spreadsheet."
        ) from error
    raise InputError(f"{label} is a document, but no workbook. Save its table as xlsx or CSV.")


def _named(wanted: str, names: dict[str, bool], label: str) -> str:
    """Find a sheet by its name, or else by its position from 1. Hidden ones are not offered."""
    by_position = {str(position): name for position, name in enumerate(names, 1)}
    known = by_position | {name.strip().casefold(): name for name in names}
    if name := wanted if wanted in names else known.get(wanted.strip().casefold()):
        return name
    shown = nearest(wanted, (name for name, is_hidden in names.items() if not is_hidden))
    raise InputError(f"{label} has no sheet {wanted!r}. It has {shown or 'only hidden ones'}.")
