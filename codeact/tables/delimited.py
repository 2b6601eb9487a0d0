"""A delimited text file as records of text, each with its line number."""

import csv
import io
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import chardet

from codeact.errors import InputError
from codeact.tables.table import Note

if TYPE_CHECKING:
    from _csv import Reader

Record = tuple[int, list[str]]

MAX_FILE_BYTES = 2**30
MAX_CELL_CHARS = 2**24
DELIMITERS = "\t;|,"  # on a tie the comma loses: it also stands in numbers and sentences
SAMPLE_RECORDS = 100


def read_records(path: Path, notes: list[Note]) -> tuple[Iterator[Record], str]:
    text = _text(path, notes)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARS))
    if re.match(r'\s*(\[\s*)?\{\s*"|\s*<(\?xml|!doctype|html)', text, re.IGNORECASE):
        raise InputError(f"{path} holds JSON or markup, not delimited text. Save it as CSV.")
    if declared := re.match(r"sep=(.)(?=[\r\n])", text):  # Excel's hint
        text, delimiter = text[declared.end() :], declared[1]
    else:
        fits = {candidate: _fit(text[: 2**20], candidate) for candidate in DELIMITERS}
        delimiter = max(fits, key=fits.__getitem__) if any(fits.values()) else ","
    return _records(text, delimiter, path), delimiter


def _text(path: Path, notes: list[Note]) -> str:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file. Name the CSV files one by one.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of 1 GB. Split or filter it first.")
        raw = path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the name and the folder.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}). Check the path.") from error
    # Without the spaces, chardet takes the header `BMI,age` for a bitmap's magic number.
    sample = b"  " + raw if raw[:2].isalpha() else raw
    encoding = chardet.detect(
        sample,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(raw) + 1,
        prefer_superset=True,
    )["encoding"]
    if encoding is None:
        raise InputError(f"{path} is a binary file, not delimited text. Save the table as CSV.")
    try:
        text = raw.decode(encoding)
    except UnicodeError as error:
        raise InputError(f"{path} is not readable as text. Save it as CSV in UTF-8.") from error
    if not text.isascii() and not encoding.lower().startswith("utf"):
        notes.append(Note(f"Read as {encoding}. If letters look wrong, save it as UTF-8.", True))
    # Fixed-width exports pad with NUL, and a Mac may write an accent apart from its letter.
    return unicodedata.normalize("NFC", text.replace("\0", ""))


def _reader(text: str, delimiter: str, strict: bool) -> "Reader":
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _fit(text: str, delimiter: str) -> int:
    """How many of the first records this delimiter splits into the same several fields."""
    rows = (row for row in _reader(text, delimiter, strict=False) if any(row))
    widths = [len(row) for row in itertools.islice(rows, SAMPLE_RECORDS)]
    split = Counter(width for width in widths if width > 1)
    # One that is missing from the first line and most others merely occurs in some cells.
    if not split or (widths[0] == 1 and split.total() < max(2, len(widths) / 3)):
        return 0
    return max(split.values())


def _records(text: str, delimiter: str, path: Path) -> Iterator[Record]:
    reader = _reader(text, delimiter, strict=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: a quoted field is not closed properly ({error}). "
            'Close it, and double any " inside it.'
        ) from error
