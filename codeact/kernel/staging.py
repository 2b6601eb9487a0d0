"""The one folder that a sandbox can see: copies of the named files, and their tables."""

import contextlib
import itertools
import json
import re
import shutil
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from codeact.core import paths
from codeact.core.errors import InputError
from codeact.core.scratch import Scratch

if TYPE_CHECKING:
    import pyarrow as pa

_SEEKS_FILES = re.compile(r"""(?<![\w.])data/|["'/]data["'/]|\b(ls|find) |(glob|walk)\(""")


class Staging(Scratch):
    def __init__(self) -> None:
        super().__init__()
        self.inputs = self.root / "inputs"
        for folder in (self.inputs, self.inputs / "data"):
            _make(folder)
        self.tables: dict[str, str] = {}
        """Each table's Arrow file or folder of parts, inside `inputs`."""
        self._promised: dict[Path, tuple[Path, str]] = {}
        self._withheld: set[str] = set()
        self._copying = threading.Lock()

    def add_table(self, name: str, table: "pa.Table") -> Path:
        import pyarrow as pa  # It is imported late, so that the sandbox can start first.

        file = self.inputs / f"{len(self.tables)}.arrow"
        with self._writing(name, file), pa.ipc.new_file(str(file), table.schema) as writer:
            writer.write_table(table.unify_dictionaries())
        self.tables[name] = file.name
        return file

    def add_parts(self, name: str, parts: Sequence[Path]) -> Path:
        """Stage a table's parts, and return their folder."""
        _make(folder := self.inputs / str(len(self.tables)))
        for number, part in enumerate(parts):
            with self._writing(name, file := folder / f"{number:06}{part.suffix}"):
                _place(part, file)
        self.tables[name] = folder.name
        return folder

    def add_reference(
        self, name: str, database: str, syntax: str, snapshot: Path | None, source: str | None
    ) -> Path:
        """Stage a note of where a table lies, which `sandbox/relations.py` reads as a `Place`."""
        copy = snapshot and self.inputs / f"{snapshot.parent.name}{snapshot.suffix}"
        if snapshot and copy and not copy.exists():
            with self._writing(name, copy):
                _place(snapshot, copy)
        facts = {"database": database, "syntax": syntax, "file": copy and copy.name}
        with self._writing(name, file := self.inputs / f"{len(self.tables)}.json"):
            file.write_text(json.dumps(facts | {"source": source}))
        self.tables[name] = file.name
        return file

    def add_file(
        self, name: str, content: Path | bytes, stamp: str | None = None, is_shared: bool = True
    ) -> Path:
        """Copy a user's file into `data/`, and return the copy's path.

        With the `stamp` that it was read at, it is copied only once a cell looks for it. A file
        that is not shared keeps its name there, but its copy lies where the sandbox cannot see it.
        """
        wanted = self.inputs / "data" / name
        numbered = (wanted.with_stem(f"{wanted.stem}_{number}") for number in itertools.count(2))
        free = (p for p in itertools.chain([wanted], numbered) if p not in self._promised)
        file = next(path for path in free if not path.exists() and path.name not in self._withheld)
        if not is_shared:
            self._withheld.add(file.name)
            file, stamp = self.folder() / file.name, None
        if stamp and isinstance(content, Path):
            self._promised[file] = content.absolute(), stamp
            return file
        with self._writing(name, file):
            if isinstance(content, bytes):
                file.write_bytes(content)
            else:
                shutil.copyfile(content, file)
        return file

    def lacks_files_for(self, code: str) -> bool:
        return bool(self._promised and _SEEKS_FILES.search(code))

    def bring_files(self) -> None:
        """Copy the promised files, but none that has changed since the tables were read."""
        with self._copying:
            for file, (source, stamp) in [*self._promised.items()]:
                if paths.stamp(source) == stamp:
                    with self._writing(file.name, copy := self.root / "copy"):
                        shutil.copyfile(source, copy)
                    copy.rename(file) if paths.stamp(source) == stamp else copy.unlink()
                del self._promised[file]

    @contextlib.contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        tables, promised, files = {**self.tables}, {**self._promised}, {*self.inputs.rglob("*")}
        try:
            yield
        except BaseException:
            self.tables, self._promised = tables, promised
            for path in sorted({*self.inputs.rglob("*")} - files, reverse=True):
                path.rmdir() if path.is_dir() else path.unlink()
            raise

    @contextlib.contextmanager
    def _writing(self, name: str, file: Path) -> Iterator[None]:
        try:
            yield
            file.chmod(0o444)
        except OSError as error:
            raise InputError(
                f"Cannot copy {name} to {self.root.parent} ({error.strerror or error}). "
                "Free some space, or set XDG_CACHE_HOME."
            ) from error


def _place(file: Path, to: Path) -> None:
    # Under SELinux, a link would keep a label that the container may not read.
    if Path("/sys/fs/selinux/enforce").exists():
        shutil.copyfile(file, to)
    else:
        paths.link(file, to)


def _make(folder: Path) -> None:
    folder.mkdir()
    folder.chmod(0o755)  # The sandbox's user must read it. The private root keeps others out.
