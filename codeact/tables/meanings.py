"""The user's own notes on what the columns mean."""

from pathlib import Path

from codeact.core.errors import InputError
from codeact.tables.inputs import find_inputs, read_input
from codeact.tables.readers.text import as_utf8

MAX_BYTES = 100_000


def read_meanings(path: str | None) -> str:
    if path is None:
        return ""
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder. Name one text file.")
    (file,) = find_inputs(path, [])
    data = read_input(file)
    if len(data) > MAX_BYTES:
        raise InputError(
            f"{file.label} is longer than the limit of {MAX_BYTES:,} bytes for definitions and "
            "--describe, which go into every prompt. Shorten it."
        )
    return str(as_utf8(data, file.label)[0], "utf-8-sig").strip()
