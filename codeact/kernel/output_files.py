"""Hands the files that cells wrote to the user: each whole, and never over one of theirs."""

import copy
import itertools
import re
from dataclasses import replace
from pathlib import Path, PurePath

from codeact.core.cell import MAX_FILE_BYTES, MAX_FILES, Result
from codeact.core.charts import charts_of
from codeact.core.events import Finished
from codeact.core.files import whole_file
from codeact.kernel.spreadsheets import IsLive, defuse

OUT_DIR = Path("out")
MAX_NAMED = 10

_UNNAMED_CHART = re.compile(r"figure-\d+\.png")
_UNFINISHED = "The cell that wrote it then failed."
_REFUSED = (
    f"Only regular files are handed over, up to {MAX_FILES} files "
    f"and {MAX_FILE_BYTES // 2**20} MB for a question."
)


class Handover:
    """The newest whole version of each file that was written during one question."""

    def __init__(self) -> None:
        self._files: dict[str, bytes] = {}
        self._lost: dict[str, str] = {}  # The reason for each name.
        self._doubts: dict[str, list[str]] = {}
        self._distrusted: set[str] = set()

    def copy(self) -> "Handover":
        return copy.deepcopy(self)  # The bytes are shared.

    def has(self, content: bytes) -> bool:
        return content in self._files.values()

    def distrust(self, chart: str) -> None:
        """Hand a chart over with a warning, unless a later chart takes its place."""
        self._distrusted.add(chart)
        self._doubt(chart, "Not all of its values come from your tables.")

    def _doubt(self, name: str, text: str) -> None:
        self._doubts.setdefault(name, []).append(text)

    def collect(self, result: Result) -> None:
        """Take the files of a cell that has just run."""
        charts = charts_of(result)
        while self._distrusted and charts:
            self._files.pop(self._distrusted.pop(), None)
        self._lost = {
            name: reason
            for name, reason in self._lost.items()
            if not any(_makes_up_for(new, name, reason) for new in result.files)
        }
        for name, content in result.files.items():
            self._add(name, content)
        for name in result.refused:
            self._refuse(name)
        for name in result.unfinished:
            if name in self._files:
                self._doubt(name, "A later cell failed to change it, so this is its earlier state.")
            else:
                self._lost[name] = _UNFINISHED
        for chart in charts:
            if chart.missing:
                text = f"The sandbox has no font for {chart.missing}, shown as boxes."
                self._doubt(chart.file, text)

    def _add(self, name: str, content: bytes) -> None:
        # A chart that is drawn again is kept once, under the name that a cell chose if it has one.
        if _UNNAMED_CHART.fullmatch(name) and self.has(content):
            return
        for other in [*filter(_UNNAMED_CHART.fullmatch, self._files)]:
            if self._files[other] == content:
                del self._files[other]
        self._doubts.pop(name, None)
        self._files[name] = content
        if len(self._files) > MAX_FILES or sum(map(len, self._files.values())) > MAX_FILE_BYTES:
            self._refuse(name)

    def _refuse(self, name: str) -> None:
        self._files.pop(name, None)  # An earlier version would pass for this one.
        self._lost[name] = _REFUSED

    def deliver(self, end: Finished, folder: Path, is_live: IsLive | None = None) -> Finished:
        """Write the files, and return the question's end with them. A lost file fails it."""
        paths, warnings, lost = [], [], {**self._lost}
        for given, content in self._files.items():
            name = _plain_name(given)
            try:
                path, formulas = save_new(folder.absolute() / name, content, is_live)
            except OSError as error:
                lost[given] = f"Cannot write to {folder.absolute()} ({error.strerror})."
            except ValueError as error:
                lost[given] = f"It could not be checked for formulas, as {error}."
            else:
                paths.append(str(path))
                if path.name != name and name in end.text:
                    warnings.append(f"{name} was taken, so this answer's file is {path.name}.")
                warnings += [f"{path.name}: {text}" for text in self._doubts.get(given, ())]
                if formulas:
                    cells = "a cell" if formulas == 1 else f"{formulas:,} cells"
                    warnings.append(f"In {name}, {cells} that would run as a formula became text.")
        for reason in dict.fromkeys(lost.values()):
            names = [_plain_name(name) for name in lost if lost[name] == reason]
            more = " and more" if len(names) > MAX_NAMED else ""
            warnings.append(f"Not saved: {', '.join(names[:MAX_NAMED])}{more}. {reason}")
        if lost and end.status in ("answered", "unanswerable"):
            text = f"{end.text}\n\nNot all of this answer's files could be saved."
            end = replace(end, status="error", text=text.lstrip())
        return replace(end, warnings=(*end.warnings, *warnings), files=tuple(paths))


def save_new(wanted: Path, content: bytes, is_live: IsLive | None = None) -> tuple[Path, int]:
    """Write a new file whole, with a number if its name is taken, and its formulas made text.

    Returns the path and the number of formulas. Raises `OSError`, or `defuse`'s `ValueError`.
    """
    wanted.parent.mkdir(parents=True, exist_ok=True)
    path, numbers = wanted, itertools.count(2)
    while True:
        try:
            path.touch(exist_ok=False)  # This takes the name before another process can.
            break
        except FileExistsError:
            path = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")
    try:
        with whole_file(path) as file:
            formulas = defuse(wanted.name, content, file, is_live)
    except BaseException:
        path.unlink()
        raise
    return path, formulas


def _makes_up_for(new: str, lost: str, reason: str) -> bool:
    """Whether a later file is the lost one again: compressed, split, or from a corrected cell."""
    is_same_kind = PurePath(new).suffix == PurePath(lost).suffix
    is_same_name = re.match(rf"{re.escape(PurePath(lost).stem)}(?![a-z])", PurePath(new).name)
    return bool(is_same_name) or (is_same_kind and reason == _UNFINISHED)


def _plain_name(name: str) -> str:
    """Return a name that cannot climb, hide or pass for an option, since the sandbox chose it."""
    return re.sub(r"[^\w .,()+-]", "_", name)[-60:].strip(". ").lstrip(". -") or "file"
