"""Writes a run's events to a file, one line each."""

import dataclasses
import json
import os
from pathlib import Path

from pydantic_core import to_jsonable_python

from codeact.errors import InputError
from codeact.events import Event, Fleeting, Replied
from codeact.settings import Settings

FORMAT = "codeact-run"
VERSION = 1
_START = json.dumps({"format": FORMAT}).removesuffix("}").encode()


class RunWriter:
    def __init__(self, path: str | os.PathLike[str], settings: Settings) -> None:
        self._path = Path(path)
        kept = dataclasses.asdict(settings)
        del kept["base_url"]  # it may hold a password; the Started event names the host
        del kept["reading"]["usual_date_order"], kept["reading"]["usual_decimal"]
        header = {"format": FORMAT, "version": VERSION, "settings": kept}
        self._waiting: list[dict[str, object]] = [header]
        # An earlier run stays until this one has something to show: a wrong key loses nothing.
        self._mode = "w" if _is_replaceable(self._path) else "x"
        if self._mode == "w" and self._path.is_file():
            self._write([], "a")
        else:
            self._flush()

    def __call__(self, event: Event) -> None:
        if not isinstance(event, Fleeting):
            self._waiting.append({"event": type(event).__name__, **to_jsonable_python(event)})
            if self._mode == "a" or isinstance(event, Replied):
                self._flush()

    def _flush(self) -> None:
        self._write(self._waiting, self._mode)
        self._waiting, self._mode = [], "a"

    def _write(self, records: list[dict[str, object]], mode: str) -> None:
        try:
            with self._path.open(mode, encoding="utf-8", errors="replace") as file:
                file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        except OSError as error:
            raise InputError(
                f"Cannot save the run to {self._path} ({error.strerror}). Choose another path."
            ) from error


def _is_replaceable(path: Path) -> bool:
    """Only an earlier run is overwritten: a slip such as `--save sales.csv` loses nothing."""
    try:
        if not path.is_file():
            return path.exists()  # a pipe or a device holds nothing to lose
        with path.open("rb") as file:
            return file.read(len(_START)) in (_START, b"")
    except OSError:
        return False
