"""Keeps text from running as a formula when a spreadsheet program opens a file."""

import bz2
import gzip
import heapq
import html
import io
import itertools
import json
import lzma
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import IO, Any

from codeact.core.cell import MAX_FILE_BYTES

MAX_UNPACKED_BYTES = 2**29
MAX_PARTS = 10_000
PIECE_BYTES = 2**20

IsLive = Callable[[str], bool]
"""Says whether a formula in a workbook may stay one."""

_COMPRESSIONS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
_DELIMITED = (".csv", ".tsv", ".tab", ".psv", ".dat", ".xls")
_WORKBOOKS = (".xlsx", ".xlsm", ".xltx", ".xltm", ".ods")
_UNREADABLE = (".xlsb", ".slk", ".dif")
_OLD_EXCEL_START = b"\xd0\xcf\x11\xe0"

# A signed number is no formula, also with a currency sign or an exponent, and nor are dashes.
_NUMBER = re.compile(rb"[-+](?:[\d\s.,'$\x80-\xff]*+(?:[eE][-+]?\d+|%)?|inf|-+)\s*")
_FORMULA_CELL = re.compile(
    rb'<c((?:\s+(?!t=)[\w:]+="[^"<]*")*+)(?:\s+t="\w+")?([^<>/]*+)>\s*'
    rb"<f\b[^<>]*?(?:/>|>([^<]*)</f>)\s*(?:<v\b[^<>]*/>|<v\b[^<>]*>[^<]*</v>)?\s*</c>"
)
_FORMULA_IN_MARKUP = re.compile(rb"(?i)<t[dh]\b[^<>]*+>\s*+=|\b(ss:formula|x:fmla)=")
_ANY_FORMULA = re.compile(rb"<(\w+:)?c(\s[^<>]*)?>\s*<(\w+:)?f\b|\btable:formula=[\"']")


def defuse(name: str, content: bytes, target: IO[bytes], is_live: IsLive | None = None) -> int:
    """Write a file's content with its formulas made text, and return how many there were.

    Raises `ValueError` if a spreadsheet would open the file and it cannot be checked.
    """
    path = PurePath(name.lower())
    try:
        if compression := _COMPRESSIONS.get(path.suffix):
            inner = _read(compression.open(io.BytesIO(content)))
            with compression.open(target, "wb") as packer:
                count = _defuse_plain(PurePath(path.stem), inner, packer)
        elif path.suffix == ".zip":
            count = _defuse_zip(content, target, is_workbook=False)
        else:
            count = _defuse_plain(path, content, target, is_live)
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError, EOFError) as error:
        raise ValueError("it is damaged") from error
    if not count:  # An archive with no formula stays as it was packed.
        target.seek(0)
        target.truncate()
        target.write(content)
    return count


def _defuse_plain(
    path: PurePath, content: bytes, target: IO[bytes], is_live: IsLive | None = None
) -> int:
    is_old_excel = path.suffix == ".xls" and content.startswith(_OLD_EXCEL_START)
    # Excel also opens HTML and XML under this suffix, and runs the formulas in them.
    is_markup = path.suffix == ".xls" and _FORMULA_IN_MARKUP.search(content)
    if is_old_excel or is_markup or path.suffix in (*_UNREADABLE, *_COMPRESSIONS, ".zip"):
        raise ValueError("its format cannot be read")
    if path.suffix in _WORKBOOKS or (path.suffix == ".xls" and content.startswith(b"PK\3\4")):
        count = _defuse_zip(content, book := io.BytesIO(), is_workbook=True, is_live=is_live)
        target.write(book.getbuffer())
        return count
    if path.suffix in (*_DELIMITED, ".txt"):
        return _defuse_encoded(content, target, is_table=path.suffix != ".txt")
    target.write(content)
    return 0


def _read(file: IO[bytes]) -> bytes:
    try:
        content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ValueError("it is damaged") from error
    if len(content) > MAX_FILE_BYTES:
        raise ValueError("it is too large when unpacked")
    return content


def _defuse_encoded(content: bytes, target: IO[bytes], is_table: bool) -> int:
    encoding = json.detect_encoding(content)  # It tells UTF-16 and UTF-32, with or without a mark.
    if not encoding.startswith("utf-8"):
        count = defuse_text(content.decode(encoding).encode(), narrow := io.BytesIO(), is_table)
        target.write(narrow.getvalue().decode().encode(encoding))
    elif (count := defuse_text(content, target, is_table)) and b"\0" in content:
        raise ValueError("its encoding is unknown")
    return count


def defuse_text(text: bytes, target: IO[bytes], is_table: bool = True) -> int:
    """Write delimited text with an apostrophe before each formula, and return their number.

    The text may be in any superset of ASCII. Unless it is a table, bullets and mentions stay.
    """
    # The reader's program and locale choose the delimiter, unless a first line `sep=` names it.
    named = re.match(rb'(?i)(?:\xef\xbb\xbf)?"?sep=([^\r\n])', text)
    delimiters = rb",;\t|\r\n" + (re.escape(named[1]) if named else b"")
    starts = _harmful_formulas(text, delimiters)
    if is_table:
        starts = heapq.merge(starts, _formula_cells(text, delimiters))
    view, copied, count = memoryview(text), 0, 0
    for start, _ in itertools.groupby(starts):
        target.writelines((view[copied:start], b"'"))
        copied, count = start, count + 1
    target.write(view[copied:])
    return count


def _formula_cells(text: bytes, delimiters: bytes) -> Iterator[int]:
    """Yield where each cell starts like a formula, if the quotes are read as they were meant."""
    cells = re.compile(
        rb'(?:\A(?:\xef\xbb\xbf)?|[%b])(?:"\s*+([^"]*+(?:""[^"]*+)*+)"|([-+=@][^%b]*+))'
        % (delimiters, delimiters)
    )
    for found in cells.finditer(text):
        cell = found[found.lastindex or 0]
        if cell.startswith((b"=", b"@", b"-", b"+")) and not _NUMBER.fullmatch(cell):
            yield found.start(found.lastindex or 0)


def _harmful_formulas(text: bytes, delimiters: bytes) -> Iterator[int]:
    """Yield where any reading of the text finds `=`, or a sign that leads to a call.

    Quotes are no shield here, since a program that splits on another delimiter ignores them.
    """
    formulas = re.compile(
        rb"""(?x) (?: \A(?:\xef\xbb\xbf)? | (?P<before>[%b]) ) [ "\0]{0,999}+ (?=
            (?:=|\xef\xbc\x9d) [= \0]*+ [^=\s]
          | (?! [-+][\d.]*+ "? [%b] (?![\d.%% ]*+ [-+*/^&=<>]) )  # a number, then the next cell
            (?=[-+@]) (?: (?!(?P=before)) [^\r\n] )*?
            [-+*/^&=<>(@] [ ]*+ [A-Za-z_][\w.]*+ [(|]  # a function, or a link to a program
        )"""
        % (delimiters, delimiters)
    )
    return (found.end() for found in formulas.finditer(text))


def _defuse_zip(
    content: bytes, target: IO[bytes], is_workbook: bool, is_live: IsLive | None = None
) -> int:
    if content.count(b"PK\x01\x02") > MAX_PARTS:
        raise ValueError("it has too many parts")
    count = 0
    with (
        zipfile.ZipFile(io.BytesIO(content)) as source,
        zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as copy,
    ):
        parts = source.infolist()
        # Only these two methods are unpacked a piece at a time.
        if any(p.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for p in parts):
            raise ValueError("its compression is unusual")
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise ValueError("it is too large when unpacked")
        for part in parts:
            with source.open(part) as old, copy.open(part.filename, "w") as new:
                if not is_workbook:
                    count += _defuse_plain(PurePath(part.filename.lower()), _read(old), new)
                elif part.filename.startswith(("xl/worksheets/", "content.xml")):
                    count += _defuse_sheet(old, new, is_live)
                else:
                    shutil.copyfileobj(old, new)
    return count


def _defuse_sheet(old: IO[bytes], new: IO[bytes], is_live: IsLive | None) -> int:
    """Copy a sheet's XML a few rows at a time, and return how many formulas became text."""
    count, rest = 0, b""

    def as_text(cell: re.Match[bytes]) -> bytes:
        nonlocal count
        # A formula with attributes is shared or an array, and stands for more than its text.
        if is_live and b"<f>" in cell[0] and is_live(html.unescape(cell[3].decode())):
            return cell[0]
        count += 1
        return b'<c%b%b t="inlineStr"><is><t>=%b</t></is></c>' % (cell[1], cell[2], cell[3] or b"")

    while piece := old.read(PIECE_BYTES):
        rows, end, rest = (rest + piece).rpartition(b"row>")
        if _ANY_FORMULA.search(_FORMULA_CELL.sub(b"<c/>", rows)):
            raise ValueError("a formula has an unknown form")
        if len(rest) > 8 * PIECE_BYTES:
            raise ValueError("a row is too long")
        new.write(_FORMULA_CELL.sub(as_text, rows) + end)
    new.write(rest)
    return count
