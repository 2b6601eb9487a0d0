"""Excel's binary xlsb. As for xlsx, calamine gives the values, and the sheet's own records give
what it leaves out. The records are those of Microsoft's [MS-XLSB]."""

import io
import struct
import zipfile
from collections.abc import Iterator

from python_calamine import CalamineWorkbook
from xlrd import error_text_from_code

from codeact.tables import limits
from codeact.tables.grid import Grid, Merge
from codeact.tables.readers.cells import STRAY_CELLS, Choose, grid_of
from codeact.tables.readers.formats import BUILT_IN_FORMATS, NumberFormat, parse_format
from codeact.tables.readers.package import links_of
from codeact.tables.readers.patches import Patches, patched_rows

_ROW, _SHARED_CELL, _SHARED_TEXT, _FORMAT, _STYLE = 0, 7, 19, 44, 47
_SHEET, _MERGE, _CELL_STYLES = 156, 176, 617
_FILLED_CELLS, _ERROR_CELLS = range(2, 12), (3, 11)
_IS_HIDDEN, _OUTLINE_LEVEL = 0x10, 0x07


def read_xlsb(
    data: bytes, archive: zipfile.ZipFile, main: str, file: limits.Packed, choose: Choose
) -> Iterator[tuple[str, Grid]]:
    links, sheets = links_of(archive, main), {}
    for kind, record in _records(archive.read(main)):
        if kind == _SHEET:
            link, end = _text(record, 8)
            if link in links and links[link].kind == "worksheet":
                sheets[_text(record, end)[0]] = links[link].path, record[0] != 0
    parts = {link.kind: link.path for link in links.values()}
    styles, texts = (
        archive.read(parts[k]) if k in parts else b"" for k in ("styles", "sharedStrings")
    )
    looks = _number_formats(styles)
    lengths = [len(record) // 2 for kind, record in _records(texts) if kind == _SHARED_TEXT]
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for name in choose({name: is_hidden for name, (_, is_hidden) in sheets.items()}):
        found = _Survey(archive.read(sheets[name][0]), looks, lengths)
        where = f"{file.label}, sheet {name!r},"
        limits.check_sparse(where, found.height, found.width, found.filled, STRAY_CELLS)
        file.check(file.text_bytes + found.shared_size)
        rows = patched_rows(workbook.get_sheet_by_name(name), found.patches)
        yield name, grid_of(rows, file, "row", found.merges, found.hidden)


class _Survey:
    """What a sheet's records tell besides its values."""

    def __init__(self, sheet: bytes, looks: list[NumberFormat | None], lengths: list[int]) -> None:
        self.height = self.width = self.filled = self.shared_size = row = 0
        self.patches: Patches = {}
        self.merges: list[Merge] = []
        self.hidden: dict[int, bool] = {}
        for kind, record in _records(sheet):
            if kind == _ROW:
                row = int.from_bytes(record[:4], "little")
                if record[11:] and record[11] & _IS_HIDDEN:
                    self.hidden[row + 1] = bool(record[11] & _OUTLINE_LEVEL)
            elif kind == _MERGE:
                top, bottom, left, right = struct.unpack_from("<4I", record)
                self.merges.append(Merge(top + 1, left, bottom + 1, right))
            elif kind in _FILLED_CELLS:
                at, style = struct.unpack_from("<IH", record)
                self.height, self.width = max(self.height, row + 1), max(self.width, at + 1)
                self.filled += 1
                if kind == _SHARED_CELL:
                    self.shared_size += lengths[int.from_bytes(record[8:12], "little")]
                if kind in _ERROR_CELLS:
                    error = error_text_from_code.get(record[8], "#VALUE!")
                    self.patches.setdefault(row, {})[at] = error
                elif style < len(looks) and (look := looks[style]):
                    self.patches.setdefault(row, {})[at] = look


def _number_formats(styles: bytes) -> list[NumberFormat | None]:
    """Return the number format of each style of cells."""
    formats, looks = dict(BUILT_IN_FORMATS), list[NumberFormat | None]()
    for kind, record in _records(styles):
        if kind == _FORMAT:
            formats[str(int.from_bytes(record[:2], "little"))] = _text(record, 2)[0]
        elif kind == _CELL_STYLES:  # The styles so far were the named ones.
            looks = []
        elif kind == _STYLE:
            number_format = formats.get(str(int.from_bytes(record[2:4], "little")), "")
            looks.append(parse_format(number_format, indent=record[11]))
    return looks


def _records(part: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(part):
        kind, at = _number(part, at)
        size, at = _number(part, at)
        yield kind, part[at : at + size]
        at += size


def _number(part: bytes, at: int) -> tuple[int, int]:
    """Return a number that is written in groups of seven bits, and where it ends."""
    number = 0
    for group in range(4):
        number |= (part[at + group] & 0x7F) << 7 * group
        if part[at + group] < 0x80:
            break
    return number, at + group + 1


def _text(record: bytes, at: int) -> tuple[str, int]:
    end = at + 4 + 2 * int.from_bytes(record[at : at + 4], "little")
    return record[at + 4 : end].decode("utf-16-le"), end
