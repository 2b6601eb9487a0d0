"""The one folder that a sandbox can see: copies of the named files, and their tables as Arrow."""

import contextlib
import itertools
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from codeact.errors import InputError
from codeact.scratch import Scratch

if TYPE_CHECKING:
    import pyarrow as pa


class Staging(Scratch):
    def __init__(self) -> None:
        super().__init__()
        self.inputs = self.root / "inputs"
        for folder in (self.inputs, self.inputs / "data"):
            folder.mkdir()
            folder.chmod(0o755)  # for the sandbox's user; the private root keeps others out
        self.tables: dict[str, str] = {}
        """Each table's Arrow file, inside `inputs`."""

    def add_table(self, name: str, table: "pa.Table") -> Path:
        import pyarrow as pa  # late, as a sandbox is started on this folder first

        file = self.inputs / f"{len(self.tables)}.arrow"
        with self._writing(name, file), pa.ipc.new_file(str(file), table.schema) as writer:
            writer.write_table(table.unify_dictionaries())
        self.tables[name] = file.name
        return file

    def add_file(self, name: str, content: Path | bytes) -> Path:
        wanted = self.inputs / "data" / name
        numbered = (wanted.with_stem(f"{wanted.stem}_{number}") for number in itertools.count(2))
        file = next(path for path in itertools.chain([wanted], numbered) if not path.exists())
        with self._writing(name, file):
            if isinstance(content, bytes):
                file.write_bytes(content)
            else:
                shutil.copyfile(content, file)
        return file

    @contextlib.contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        tables, files = {**self.tables}, {*self.inputs.rglob("*")}
        try:
            yield
        except BaseException:
            self.tables = tables
            for file in {*self.inputs.rglob("*")} - files:
                file.unlink()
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
