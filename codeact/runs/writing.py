"""Writes a run's events to a file, one line each."""

import dataclasses
import json
import os
from pathlib import Path

from pydantic_core import to_jsonable_python

from codeact.errors import InputError
from codeact.events import Event, Fleeting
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
        self._write(header, "w" if _is_replaceable(self._path) else "x")

    def __call__(self, event: Event) -> None:
        if not isinstance(event, Fleeting):
            self._write({"event": type(event).__name__, **to_jsonable_python(event)}, "a")

    def _write(self, record: dict[str, object], mode: str) -> None:
        try:
            with self._path.open(mode, encoding="utf-8", errors="replace") as file:
                file.write(json.dumps(record, ensure_ascii=False) + "\n")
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
