"""Text in a drawing: on one line, and measured without a font at hand."""

import re
import unicodedata

from codeact.core.text import printable

MAX_CHARACTERS = 40


def one_line(text: str, size: int = MAX_CHARACTERS) -> str:
    # XML has no way to write these two.
    line = re.sub("[\ufffe\uffff]", "\ufffd", printable(" ".join(text.split())))
    return line if len(line) <= size else line[: size - 1].rstrip() + "…"


def width(text: str, size: float) -> float:
    """In the widest of the common sans-serif fonts."""
    return size * sum(map(_ems, text))


def _ems(character: str) -> float:
    if character in "mwMW@%…—" or unicodedata.east_asian_width(character) in "WF":
        return 1
    if character in " fijlrtI.,:;'!|()[]-/·":
        return 0.37
    return 0.72 if character.isupper() else 0.63
