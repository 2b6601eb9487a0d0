"""Bytes as UTF-8."""

import codecs

import chardet
import numpy as np
import pyarrow as pa

from codeact.errors import InputError
from codeact.tables.grid import TEXT, as_one
from codeact.tables.inputs import Bytes

_SAMPLE = 2**18


def as_utf8(data: Bytes, label: str, encoding: str | None = None) -> tuple[Bytes, str]:
    """The text, perhaps with a byte order mark, and the encoding that it was in."""
    if not encoding:
        era = chardet.EncodingEra.MODERN_WEB
        found = chardet.detect(_telling_part(data), encoding_era=era, prefer_superset=True)
        encoding = found["encoding"]
    if encoding is None:
        raise InputError(
            f"{label} is a binary file, not a table. Save it as CSV, xlsx, ods, Parquet or JSON."
        )
    encoding = codecs.lookup(encoding).name
    try:
        # A large file is not copied if it is UTF-8 already. chardet calls ASCII cp1252.
        if encoding == "cp1252" and np.frombuffer(data, np.uint8).max(initial=0) < 128:
            return data, "utf-8"
        if encoding in ("utf-8", "utf-8-sig"):
            as_one(data, TEXT).validate(full=True)
            return data, encoding
        return str(data, encoding).encode(), encoding
    except (UnicodeError, pa.ArrowInvalid) as error:
        raise InputError(
            f"{label} is not {encoding} throughout. Name its --encoding, or save it as UTF-8."
        ) from error


def _telling_part(data: Bytes) -> bytes:
    """chardet weighs only the start of what it is given, and ASCII tells it nothing."""
    codes = np.frombuffer(data, np.uint8)
    at = next((at for at in range(0, len(data), 2**20) if codes[at : at + 2**20].max() > 127), 0)
    start = (at + int((codes[at : at + 2**20] > 127).argmax())) // 4096 * 4096 if data else 0
    part = data[start : start + _SAMPLE]
    # Without the spaces, chardet takes the header `BMI,age` for a bitmap's magic number.
    return b"  " + part if part[:2].isalpha() else part
