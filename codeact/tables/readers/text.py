"""Converts a file's bytes to UTF-8."""

import codecs

import chardet
import pyarrow as pa

from codeact.core.errors import InputError
from codeact.core.table.facts import TEXT
from codeact.tables.grid import as_one_value
from codeact.tables.inputs import Bytes

DOS_END = b"\x1a"
"""The mark that old programs end a text file with, which is no part of the text."""
_JUDGED_BYTES = 2**22


def as_utf8(data: Bytes, label: str, encoding: str | None = None) -> tuple[Bytes, str]:
    """Return the text as UTF-8, perhaps with a byte order mark, and its original encoding."""
    if data[-3:].rstrip(b"\r\n")[-1:] == DOS_END:
        data = data[:].rstrip(b"\r\n").rstrip(DOS_END)
    encoding = codecs.lookup(encoding or encoding_of(data)).name
    try:
        if encoding in ("utf-8", "utf-8-sig"):  # This way a large file is not copied.
            as_one_value(data, TEXT).validate(full=True)
            return data, encoding
        # A file that began as UTF-8 and was added to in another encoding still has its mark.
        return str(data[:].removeprefix(codecs.BOM_UTF8), encoding).encode(), encoding
    except (UnicodeError, pa.ArrowInvalid) as error:
        raise not_throughout(label, encoding) from error


def encoding_of(data: Bytes) -> str:
    """Return the encoding that a file's start shows. Without any sign of another, it is UTF-8."""
    era = chardet.EncodingEra.MODERN_WEB
    name = chardet.detect(data[:_JUDGED_BYTES], encoding_era=era, max_bytes=_JUDGED_BYTES)[
        "encoding"
    ]
    return "utf-8" if name in (None, "ascii") else codecs.lookup(str(name)).name


def not_throughout(label: str, encoding: str) -> InputError:
    return InputError(
        f"{label} is not {encoding} throughout. If it is text, name its --encoding, such as "
        "cp1252. If it is a binary file, save it as CSV or xlsx."
    )
