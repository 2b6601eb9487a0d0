"""Text that a spreadsheet would run as a formula is made to stay text.

The sandbox wrote these files, so they are worked through in pieces of a bounded size.
"""

import codecs
import csv
import io
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

FORMULA = r"^\s*([=@]|[-+][\d\s.,]*[^\d\s.,])"
"""A signed number, or a lone dash, is harmless."""
MAX_UNPACKED_BYTES = 2**29
MAX_PARTS = 10_000
PIECE = 2**20

_FORMULA = re.compile(FORMULA)
_NUMBER = re.compile(r"\s*[-+]([\d.,]+([eE][-+]?\d+|%)|inf)\s*")
_SUSPECT = re.compile(rb'(?m)(^|[,;\t]|\xef\xbb\xbf)"?[^\S\t\n]*+([=@]|[-+][\d. ]*+[^\d\s.,;])')
_FORMULA_CELL = re.compile(
    rb'<c((?: [rs]="\w+"){0,2})(?: t="\w+")?((?: s="\w+")?)>'
    rb"<f\b[^<>]*>([^<]*)</f>(?:<v ?/>|<v>[^<]*</v>)?</c>"
)


def defuse(name: str, content: bytes, target: IO[bytes]) -> int | None:
    """Write the file. Returns how many cells were changed, or None if it could not be read."""
    suffix = name.rpartition(".")[2].lower()
    guarded: int | None = 0
    try:
        if suffix in ("csv", "tsv"):
            guarded = _delimited(content, target)
        elif suffix in ("xlsx", "xlsm"):
            guarded = _workbook(content, target)
    except (ValueError, csv.Error, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        guarded = None
    if not guarded:
        target.seek(0)
        target.truncate()
        target.write(content)
    return guarded


def _delimited(content: bytes, target: IO[bytes]) -> int:
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not is_wide and not _SUSPECT.search(content):
        return 0
    encoding = "utf-16" if is_wide else "latin-1"  # any ASCII superset comes back unchanged
    source = io.BytesIO(content)
    if content.startswith(codecs.BOM_UTF8):
        target.write(source.read(3))
    text = io.TextIOWrapper(source, encoding, newline="")
    header, length = text.readline(PIECE), 0

    def lines() -> Iterator[str]:
        nonlocal length
        line = header
        while line:
            length += len(line)
            if length >= PIECE:
                raise ValueError("a row is too long")
            yield line
            line = text.readline(PIECE)

    delimiter = max(",;\t", key=header.count)
    end = "\r\n" if header.endswith("\r\n") else "\n"
    writer = csv.writer(codecs.getwriter(encoding)(target), delimiter=delimiter, lineterminator=end)
    guarded = 0
    for row in csv.reader(lines(), delimiter=delimiter):
        length = 0
        for at, cell in enumerate(row):
            if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
                row[at], guarded = f"'{cell}", guarded + 1
        writer.writerow(row)
    return guarded


def _workbook(content: bytes, target: IO[bytes]) -> int:
    if content.count(b"PK\x01\x02") > MAX_PARTS:
        raise ValueError("it has too many parts")
    guarded = 0
    with (
        zipfile.ZipFile(io.BytesIO(content)) as source,
        zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as copy,
    ):
        parts = source.infolist()
        # Only these two are unpacked a piece at a time.
        if any(p.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for p in parts):
            raise ValueError("no workbook is packed so")
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise ValueError("it is too large")
        for part in parts:
            with source.open(part) as old, copy.open(part.filename, "w") as new:
                if part.filename.startswith("xl/worksheets/"):
                    guarded += _sheet(old, new)
                else:
                    shutil.copyfileobj(old, new)
    return guarded


def _sheet(old: IO[bytes], new: IO[bytes]) -> int:
    guarded, rest = 0, b""
    while piece := old.read(PIECE):
        cells, end, rest = (rest + piece).rpartition(b"</c>")
        if len(rest) > 8 * PIECE:
            raise ValueError("a cell is too long")
        cells, count = _FORMULA_CELL.subn(
            rb'<c\1\2 t="inlineStr"><is><t>=\3</t></is></c>', cells + end
        )
        new.write(cells)
        guarded += count
    new.write(rest)
    return guarded
