"""The folders that the server was given. Every path that a model names is held to them here."""

import itertools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from codeact.agent.definitions import Search
from codeact.core.errors import InputError
from codeact.core.settings.databases import NAMED, is_address
from codeact.core.settings.file import read_config
from codeact.core.text import listed, nearest
from codeact.records import SavedRun
from codeact.tables.inputs import HOUSE_FILE, is_table_name

MAX_LISTED = 100
MAX_SEARCHED_FOLDERS = 2000
MAX_FILES_OF_A_FOLDER = 24
_PACKED = re.compile(r"(?i).*\.(zip|db|sqlite3?|duckdb)")


class BadCall(InputError):
    """A call that cannot be carried out. Its message quotes no cell, so --private lets it out."""


class Folders:
    def __init__(self, roots: Sequence[Path]) -> None:
        self.roots = [*map(_real, roots)]
        self.search = Search(within=self.roots)
        """Where definitions may be looked for."""

    def __str__(self) -> str:
        return listed(self.roots)

    def out(self) -> Path:
        """Return the folder for the files that cells write."""
        return self._inside(self.roots[0] / "out", "The folder out")

    def source(self, name: str) -> Path | str:
        """Return a file, a folder or a named database. The loader never fetches a `Path`."""
        if is_address(name):
            raise BadCall(
                "No address is fetched. Name a file, or a database of the user's settings. "
                "open_tables with paths=[] lists them."
            )
        if name.startswith(NAMED) or name in read_config().databases:
            if (database := name.removeprefix(NAMED)) not in read_config().databases:
                known = listed(_databases()) or "none"
                raise BadCall(f"There is no such database. The user's settings name {known}.")
            return NAMED + database
        if (path := self.existing(name)).is_dir():
            self._check_links(path)
        return path

    def existing(self, name: str) -> Path:
        """Return a file or a folder. A relative path is looked for in each folder, and in out."""
        places = [root / _path(name) for root in (*self.roots, self.roots[0] / "out")]
        path = self._inside(next(filter(os.path.lexists, places), places[0]), repr(name))
        if not (os.path.isfile(path) or os.path.isdir(path)):  # noqa: PTH112, PTH113 (never raise)
            known = nearest(name, self.listing()) or "no tables"
            raise BadCall(f"There is no file or folder {name!r}. There are {known}.")
        return path

    def target(self, name: str) -> Path:
        """Return the path of a file that is to be written. A bare name goes into out."""
        folder = self.roots[0] / "out" if Path(name).name == name else self.roots[0]
        path = self._inside(folder / _path(name), repr(name))
        if path.name.casefold() == HOUSE_FILE or (os.path.exists(path) and not path.is_file()):  # noqa: PTH110
            raise BadCall(f"{name!r} cannot be written. Name a new file, such as analysis.html.")
        if path.parent == self.roots[0] / "out":
            path.parent.mkdir(exist_ok=True)
        return path

    def check_run(self, run: SavedRun) -> None:
        """Refuse a run that holds, or would read, data from anywhere else."""
        places = [file.path for file in run.loaded.files]
        places += [table.source for table in run.loaded.tables if not table.files]
        for place in {*places} - {*_databases()}:
            if not (place and Path(place).is_absolute() and self._holds(_real(Path(place)))):
                raise BadCall(
                    f"That run is about data from outside {self}, so it cannot be used here. "
                    "The user can replay or export it in a terminal."
                )
        folders = {Path(str(file.path)).parent for file in run.loaded.files if file.in_folder}
        for folder in filter(Path.is_dir, folders):
            self._check_links(folder)

    def listing(self) -> list[str]:
        """Return what can be opened: the databases, and the first files from the top down."""
        found = itertools.chain(_databases(), *map(self._tables_in, self.roots))
        return [*itertools.islice(found, MAX_LISTED)]

    def _tables_in(self, root: Path) -> Iterator[str]:
        start = root if root == self.roots[0] else Path("/")
        for folder, subfolders, names in itertools.islice(os.walk(root), MAX_SEARCHED_FOLDERS):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            tables = [
                Path(folder, n) for n in sorted(names) if is_table_name(n) or _PACKED.match(n)
            ]
            tables = [path for path in tables if self._holds(_real(path))]
            prefix = "" if start == root else "/"
            for path in tables[:MAX_FILES_OF_A_FOLDER]:
                yield f"{prefix}{path.relative_to(start)}"
            if more := len(tables[MAX_FILES_OF_A_FOLDER:]):
                yield f"{prefix}{Path(folder).relative_to(start)}/ ({more:,} more files)"

    def _check_links(self, folder: Path) -> None:
        """Refuse a folder that is to be read whole, if one of its tables lies elsewhere."""
        for path in self._inside(folder, "The data's folder").iterdir():
            if path.is_symlink() and is_table_name(path.name) and not path.name.startswith("."):
                self._inside(path, f"The link {path.name}")

    def _inside(self, path: Path, label: str) -> Path:
        if not self._holds(real := _real(path)):
            raise BadCall(
                f"{label} is hidden, or leads outside the folders that the user gave: {self}. "
                "Use a path inside them, or ask the user to add a folder to `codeact mcp`."
            )
        return real

    def _holds(self, real: Path) -> bool:
        """Whether a path lies in a folder, and not in such places as `.git` and `.env`."""
        below = (real.relative_to(root).parts for root in self.roots if real.is_relative_to(root))
        return any(not any(part.startswith(".") for part in parts) for parts in below)


def _databases() -> list[str]:
    return [NAMED + name for name in read_config().databases]


def _path(name: str) -> Path:
    if (
        not name.strip()
        or "\0" in name
        or any(len(part) > 255 for part in name.encode().split(b"/"))
    ):
        raise BadCall("That is no path. Name a file, such as sales.csv.")
    return Path(os.path.expanduser(name))  # noqa: PTH111 (never raises)


def _real(path: Path) -> Path:
    """Return a path with its links followed. Unlike `resolve`, a loop of links raises nothing."""
    return Path(os.path.realpath(path))
