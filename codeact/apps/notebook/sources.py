"""The files and DataFrames of a notebook, and how to tell that one has changed."""

import hashlib
import io
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from codeact.core import paths
from codeact.core.errors import InputError
from codeact.core.settings.databases import NAMED, is_address
from codeact.core.text import closest
from codeact.tables.databases.sources import is_link, label_of
from codeact.tables.inputs import SUFFIXES, find_inputs
from codeact.tables.readers.columnar import read_frame

_WHERE_IT_GOES = "If it is part of the question, write that under a line with %%ask alone."


@dataclass(frozen=True)
class Link:
    """An address, or a database's name in the settings."""

    text: str = field(repr=False)


@dataclass(frozen=True)
class NamedTable:
    """A table that `%ask` was given. Two are equal if they name the same variable or file."""

    name: str = field(compare=False)
    """The word that the user typed."""
    place: str | Path | Link
    """A variable's name, the path of a file or folder, or a link."""
    reading: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def source(self) -> Path | str | None:
        """What `Analyst` takes as a file, or None for a variable."""
        if isinstance(self.place, Link):
            return self.place.text
        return self.place if isinstance(self.place, Path) else None

    def frame(self, names: Mapping[str, Any]) -> pd.DataFrame | None:
        value = names.get(self.place) if isinstance(self.place, str) else None
        if isinstance(value, pd.Series):
            return value.to_frame(self.place if value.name is None else value.name)
        return value if isinstance(value, pd.DataFrame) else None

    def fingerprint(self, names: Mapping[str, Any]) -> bytes | None:
        """Return a hash of all that the sandbox would get, or None if the table is gone."""
        digest = _Digest()
        if isinstance(self.place, Link):
            digest.write(self.place.text.encode())
        elif isinstance(self.place, Path):
            if not self.place.exists():
                return None
            for log in ("-wal", ".wal"):  # A database file's latest changes lie beside it.
                digest.write(str(paths.stamp(Path(f"{self.place}{log}"))).encode())
            for file in find_inputs(self.place, []) if not self.place.is_fifo() else ():
                assert isinstance(file.content, Path)
                try:
                    with file.content.open("rb") as content:
                        digest.write(hashlib.file_digest(content, "sha256").digest())
                except OSError:
                    return None
                digest.write(file.name.encode())
        elif (frame := self.frame(names)) is not None:
            columns, grid = read_frame(frame, self.name, [])
            digest.write(repr([*frame.dtypes]).encode())
            table = pa.table(grid.columns, columns).unify_dictionaries()
            with pa.ipc.new_stream(digest, table.schema) as writer:
                writer.write_table(table)
        else:
            return None
        return digest.hash.digest()


class _Digest(io.RawIOBase):
    """A file that hashes what is written to it, so that a large frame needs no copy."""

    def __init__(self) -> None:
        self.hash = hashlib.sha256()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.hash.update(data)
        return len(data)


def is_file(word: str, names: Mapping[str, Any]) -> bool:
    """Return whether the word looks like a file. A missing one then gets an error of its own."""
    if word in names or (" " in word and word.endswith("?")):
        return False
    if " " not in word and (is_address(word) or word.startswith(NAMED)):
        return True
    is_path = bool({*word} & {*"./"} and word.strip("./"))
    return (_has_suffix(word) and " " not in word) or (is_path and bool(_existing_path(word)))


def is_table(word: str, names: Mapping[str, Any]) -> bool:
    """Return whether the word names a frame, a file, or a variable that holds a file's path."""
    value = names.get(word)
    if isinstance(value, str | os.PathLike):
        return is_file(str(value), {}) or is_link(str(value))
    return (
        isinstance(value, pd.DataFrame | pd.Series)
        or is_file(word, names)
        or bool(_existing_path(word))
        or (word not in names and is_link(word))
    )


def source_named(word: str, names: Mapping[str, Any], reading: Mapping[str, Any]) -> NamedTable:
    """Return the table that the word names, or raise InputError."""
    value = names.get(word)
    if isinstance(value, pd.DataFrame | pd.Series):
        return NamedTable(word, word, reading)
    word = str(value) if isinstance(value, str | os.PathLike) else word
    if path := _existing_path(word):
        return NamedTable(word, path, reading)
    if is_link(word):
        return NamedTable(label_of(word), Link(word), reading)
    if word in names:
        kind = f"{type(value).__module__}.{type(value).__name__}".removeprefix("builtins.")
        raise InputError(f"{word} is of the type {kind}. Name a pandas DataFrame or a file.")
    if is_file(word, names):
        find_inputs(word, [])  # This raises an error that says what is wrong.
    near = closest(word, frames_in(names))
    advice = f"Is it {near}?" if near else _WHERE_IT_GOES
    raise InputError(f"There is no DataFrame or file named {word!r}. {advice}")


def files_in(question: str) -> list[NamedTable]:
    """Return the existing files that the question mentions."""
    words = (word.strip("\"'`“”‘’()?!,;:").rstrip(".") for word in question.split())
    return [
        NamedTable(word, path)
        for word in words
        if _has_suffix(word) and (path := _existing_path(word))
    ]


def _has_suffix(word: str) -> bool:
    return Path(word.lower().removesuffix(".gz")).suffix in SUFFIXES


def _existing_path(word: str) -> Path | None:
    try:
        path = Path(word).expanduser().absolute()
        return path if word and path.exists() else None
    except (OSError, RuntimeError):  # A word may be too long for a name, or be "~5".
        return None


def frames_in(names: Mapping[str, Any]) -> dict[str, pd.DataFrame]:
    """Return the notebook's DataFrames, oldest first, without `_`, `_3` and the like."""
    return {
        name: value
        for name, value in [*names.items()]
        if isinstance(value, pd.DataFrame) and not name.startswith("_") and len(value.columns)
    }
