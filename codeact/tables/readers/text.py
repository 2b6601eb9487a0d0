"""Bytes as UTF-8."""

import codecs

import chardet

from codeact.errors import InputError

_BLOCK = 4096


def as_utf8(data: bytes, label: str, encoding: str | None = None) -> tuple[bytes, str]:
    """The text, and the encoding that it was in."""
    encoding = encoding or chardet.detect(
        _telling_part(data), encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )["encoding"]  # fmt: skip
    if encoding is None:
        raise InputError(
            f"{label} is a binary file, not a table. Save it as CSV, xlsx, ods, Parquet or JSON."
        )
    encoding = codecs.lookup(encoding).name
    if encoding in ("utf-8", "cp1252") and data.isascii():
        return data, "utf-8"
    try:
        return data.decode(encoding).removeprefix("\ufeff").encode(), encoding
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{label}, line {line}: the text is not {encoding}. Name its --encoding, or save the "
            "whole file as UTF-8."
        ) from error


def _telling_part(data: bytes) -> bytes:
    """chardet reads only a start, and plain ASCII tells it nothing."""
    blocks = range(0, len(data), _BLOCK)
    start = next((at for at in blocks if not data[at : at + _BLOCK].isascii()), 0)
    part = data[start : start + 64 * _BLOCK]
    # Without the spaces, chardet takes the header `BMI,age` for a bitmap's magic number.
    return b"  " + part if part[:2].isalpha() else part
