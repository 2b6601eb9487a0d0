"""Detects a file's encoding, and converts its bytes to UTF-8."""

import codecs

import chardet
import numpy as np
import pyarrow as pa

from codeact.core.errors import InputError
from codeact.core.table.facts import TEXT
from codeact.tables.grid import as_one_value
from codeact.tables.inputs import Bytes

_SAMPLE = 2**18


def as_utf8(data: Bytes, label: str, encoding: str | None = None) -> tuple[Bytes, str]:
    """Return the text as UTF-8, perhaps with a byte order mark, and its original encoding."""
    if not (encoding := encoding or encoding_of(data, label)):
        return data, "utf-8"
    encoding = codecs.lookup(encoding).name
    try:
        if encoding in ("utf-8", "utf-8-sig"):  # This way a large file is not copied.
            as_one_value(data, TEXT).validate(full=True)
            return data, encoding
        return str(data, encoding).encode(), encoding
    except (UnicodeError, pa.ArrowInvalid) as error:
        raise not_throughout(label, encoding) from error


def encoding_of(data: Bytes, label: str) -> str | None:
    """Return the encoding, or None for ASCII.

    chardet gets a sample from where other bytes begin: given the whole of a large file, it is
    slow, and judges the language by the ASCII at the start.
    """
    codes = np.frombuffer(data, np.uint8)
    beyond = (at for at in range(0, len(data), 2**20) if codes[at : at + 2**20].max() > 127)
    at = next(beyond, None)
    start = 0 if at is None else (at + int((codes[at : at + 2**20] > 127).argmax())) // 4096 * 4096
    part = data[start : start + _SAMPLE]
    # Without the spaces, chardet takes the header `BMI,age` for a bitmap's magic number.
    part = b"  " + part if part[:2].isalpha() else part
    found = chardet.detect(part, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    if found["encoding"] is None:
        raise InputError(
            f"{label} is a binary file, not a table. Save it as CSV, xlsx, ods, Parquet or JSON."
        )
    name = codecs.lookup(found["encoding"]).name
    return None if name == "cp1252" and at is None else name


def not_throughout(label: str, encoding: str) -> InputError:
    return InputError(
        f"{label} is not {encoding} throughout. Name its --encoding, or save it as UTF-8."
    )
