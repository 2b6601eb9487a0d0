import os
import re
import textwrap
from typing import IO

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Control characters made visible, so that no text can steer a terminal or reorder a line."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def wrapped(text: str, stream: IO[str]) -> str:
    """On a terminal, sentences break between words. A table's rows, with their gaps, stay whole."""
    if not stream.isatty() or not (width := os.get_terminal_size(stream.fileno()).columns):
        return text
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    return "\n".join(line if "  " in line else wrapper.fill(line) for line in text.split("\n"))
