"""Hands the files that cells wrote to out/ to the user, and never overwrites one of theirs."""

import copy
import re
from pathlib import Path
from typing import IO

from codeact.core.cell import MAX_FILE_BYTES, MAX_FILES, Result
from codeact.core.charts import charts_of
from codeact.kernel.spreadsheets import defuse

OUT_DIR = Path("out")
_UNNAMED = re.compile(r"figure-\d+\.png")


class Handover:
    """The newest version of each file written during one question."""

    def __init__(self) -> None:
        self._files: dict[str, bytes] = {}
        self._refused: list[str] = []
        self._unfinished: set[str] = set()
        self._doubts: dict[str, list[str]] = {}
        self._invented: set[str] = set()

    def copy(self) -> "Handover":
        return copy.deepcopy(self)  # bytes are not copied

    def has(self, content: bytes) -> bool:
        return content in self._files.values()

    def distrust(self, chart: str) -> None:
        """It is handed over with a warning, unless a later chart takes its place."""
        self._invented.add(chart)
        self._doubt(chart, "Not all of its values come from your tables.")

    def _doubt(self, name: str, text: str) -> None:
        self._doubts.setdefault(name, []).append(text)

    def collect(self, result: Result) -> None:
        while self._invented and charts_of(result):
            self._files.pop(self._invented.pop(), None)
        self._refused += result.refused
        for name, content in result.files.items():
            if _UNNAMED.fullmatch(name) and self.has(content):
                continue  # the same chart, drawn again
            if not _UNNAMED.fullmatch(name):  # or drawn again, to be saved under a name
                same = [n for n, old in self._files.items() if old == content]
                for unnamed in filter(_UNNAMED.fullmatch, same):
                    del self._files[unnamed]
            self._doubts.pop(name, None)
            files = {**self._files, name: content}
            if len(files) <= MAX_FILES and sum(map(len, files.values())) <= MAX_FILE_BYTES:
                self._files = files
                (self._unfinished.add if result.error else self._unfinished.discard)(name)
            else:
                self._refused.append(name)
        for chart in charts_of(result):
            if chart.missing:
                self._doubt(
                    chart.file, f"The sandbox has no font for {chart.missing}, shown as boxes."
                )

    def deliver(self, answer: str, folder: Path) -> tuple[list[Path], list[str]]:
        """The paths written, and a warning for what could not be, or not as the answer says."""
        folder = folder.absolute()
        paths, warnings = [], []
        if self._refused:
            names = ", ".join(map(_plain_name, self._refused[:10]))
            names += " and more" * (len(self._refused) > 10)
            warnings.append(
                f"Left in the sandbox: {names}. Only regular files are handed over, "
                f"up to {MAX_FILES} files and {MAX_FILE_BYTES // 2**20} MB for a question."
            )
        for given, content in self._files.items():
            name = _plain_name(given)
            if given in self._unfinished:
                warnings.append(f"{name} may be unfinished: the cell that wrote it then failed.")
            try:
                folder.mkdir(parents=True, exist_ok=True)
                with _create(folder / name) as file:
                    guarded = defuse(name, content, file)
            except OSError as error:
                warnings.append(f"Cannot write {folder / name} ({error.strerror}).")
                continue
            paths.append(Path(file.name))
            if paths[-1].name != name and name in answer:
                warnings.append(f"{name} was taken, so this answer's file is {paths[-1].name}.")
            warnings += [f"{paths[-1].name}: {text}" for text in self._doubts.get(given, ())]
            if guarded is None:
                warnings.append(f"{name} could not be checked for formulas. Open it with care.")
            elif guarded:
                cells = "a cell" if guarded == 1 else f"{guarded:,} cells"
                warnings.append(f"In {name}, {cells} that would run as a formula became text.")
        return paths, warnings


def _plain_name(name: str) -> str:
    """The sandbox chose the name, so it may not climb, hide or pass for an option."""
    return re.sub(r"[^\w .,()+-]", "_", name)[-60:].lstrip(". -") or "file"


def _create(wanted: Path) -> IO[bytes]:
    path, number = wanted, 1
    while True:
        try:
            return path.open("xb")
        except FileExistsError:
            number += 1
            path = wanted.with_stem(f"{wanted.stem}-{number}")
