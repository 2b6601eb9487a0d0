"""Writes a run's events to a file, one line each."""

import contextlib
import dataclasses
import json
import os
from collections.abc import Iterator
from pathlib import Path

from pydantic_core import to_jsonable_python

from codeact.core.errors import InputError
from codeact.core.events import Cell, Event, Fleeting, Replied
from codeact.core.settings.options import Settings

FORMAT = "codeact-run"
VERSION = 1
WORTH_KEEPING = Replied | Cell
"""With the first of these, a run may take the place of an earlier one."""
_START = json.dumps({"format": FORMAT}).removesuffix("}").encode()


class RunWriter:
    def __init__(
        self, path: str | os.PathLike[str], settings: Settings, whole: int | None = None
    ) -> None:
        """With `whole`, it goes on with the run in that file, after so many of its bytes."""
        self._path = Path(path).absolute()
        self._size: int | None = None
        """As it was left, if it is a regular file."""
        self._waiting: list[bytes] = []
        if whole is not None:
            self._mode = "a"
            self._mend(whole)
            return
        kept = dataclasses.asdict(settings)
        del kept["base_url"], kept["engine"]  # they may hold a password
        del kept["reading"]["usual_date_order"], kept["reading"]["usual_decimal"]
        header = {"format": FORMAT, "version": VERSION, "settings": kept}
        self._waiting.append(_line(header))
        # An earlier run stays until this one has something to show: a wrong key loses nothing.
        self._mode = "w" if _is_replaceable(self._path) else "x"
        if self._mode == "w" and self._path.is_file():
            self._write([], "a")
        else:
            self._flush()

    def __call__(self, event: Event) -> None:
        if not isinstance(event, Fleeting):
            self._waiting.append(
                _line({"event": type(event).__name__, **to_jsonable_python(event)})
            )
            if self._mode == "a" or isinstance(event, WORTH_KEEPING):
                self._flush()

    def catch_up(self, run: Path) -> None:
        """Take over the events of another run's file."""
        self._waiting.append(run.read_bytes().partition(b"\n")[2])
        self._flush()

    def _mend(self, whole: int) -> None:
        with self._explained(), self._path.open("r+b") as file:
            file.seek(file.truncate(whole) - 1)
            if file.read(1) != b"\n":
                file.write(b"\n")
            self._size = file.tell()

    def _flush(self) -> None:
        self._write(self._waiting, self._mode)
        self._waiting, self._mode = [], "a"

    def _write(self, lines: list[bytes], mode: str) -> None:
        with self._explained(), self._path.open(f"{mode}b") as file:
            if mode == "a" and self._size not in (None, os.fstat(file.fileno()).st_size):
                raise OSError(0, "something else has changed it")
            file.writelines(lines)
            self._size = file.tell() if self._path.is_file() else None

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot save the run to {self._path} ({error.strerror}). Choose another path."
            ) from error


def _line(record: dict[str, object]) -> bytes:
    return (json.dumps(record, ensure_ascii=False) + "\n").encode(errors="replace")


def _is_replaceable(path: Path) -> bool:
    """Only an earlier run is overwritten: a slip such as `--save sales.csv` loses nothing."""
    try:
        if not path.is_file():
            return path.exists()  # a pipe or a device holds nothing to lose
        with path.open("rb") as file:
            return file.read(len(_START)) in (_START, b"")
    except OSError:
        return False
