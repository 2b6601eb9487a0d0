"""Some tables, staged for a sandbox; the kernels that run on them; and the record of both."""

import hashlib
import platform
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa

from codeact.events import Emit, FileRead, Loaded, TableRead
from codeact.kernel.choose import launcher_for
from codeact.kernel.kernel import Kernel
from codeact.kernel.launcher import Launcher
from codeact.kernel.link import Tools
from codeact.kernel.staging import Staging
from codeact.settings import Settings
from codeact.tables import Input, Table, is_text
from codeact.threads import in_thread

# The sandbox runs the host's versions.
_LIBRARIES = ("codeact", "pandas", "numpy", "pyarrow", "matplotlib")


class Workspace:
    def __init__(
        self, tables: Sequence[Table], settings: Settings, names: Mapping[Input, str] | None = None
    ) -> None:
        """`names` are what to call files in `data/`, in place of their own names."""
        self.tables, self._settings = tables, settings
        self.launcher: Launcher | None = None
        self._loaded: Loaded | None = None
        self._staging = Staging()
        try:
            self._frames = {t.name: self._staging.add_table(t.name, t.for_pandas()) for t in tables}
            self._files = {
                file: self._staging.add_file((names or {}).get(file, file.name), file.content)
                for file in filter(None, dict.fromkeys(table.origin.file for table in tables))
            }
        except BaseException:
            self._staging.close()
            raise

    async def new_kernel(self, emit: Emit, tools: Tools | None = None) -> Kernel:
        """A clean one, which is the caller's to close."""
        settings = self._settings
        if self.launcher is None:
            launcher = await in_thread(lambda: launcher_for(settings, emit))
            await in_thread(lambda: launcher.prepare(emit))
            self.launcher = launcher
        return Kernel(self.launcher, self._staging, settings.memory_bytes, settings.timeout, tools)

    def record(self) -> Loaded:
        """The hashes are of the staged copies: of what the cells see, whatever changes later."""
        self._loaded = self._loaded or self._record()
        return self._loaded

    def _record(self) -> Loaded:
        files = [
            FileRead(copy.name, _path(file), _hash(copy), file.in_folder)
            for file, copy in self._files.items()
        ]
        libraries = {"python": platform.python_version()} | {n: version(n) for n in _LIBRARIES}
        return Loaded(tuple(files), tuple(map(self._table_record, self.tables)), libraries)

    def _table_record(self, table: Table) -> TableRead:
        origin = table.origin
        return TableRead(
            name=table.name,
            file=self._files[origin.file].name if origin.file else None,
            rows=len(table.data),
            columns=column_types(table),
            format=origin.format,
            sheet=origin.sheet,
            encoding=origin.encoding,
            delimiter=origin.delimiter,
            header_lines=origin.header_lines,
            date_order=origin.date_order,
            decimal=origin.decimal,
            last_dates=table.last_dates,
            notes=tuple(map(str, table.notes)),
            sha256=None if origin.file else _hash(self._frames[table.name]),
        )

    def close(self) -> None:
        self._staging.close()


def column_types(table: Table) -> dict[str, str]:
    """In the words of `--type`."""

    def named(kind: pa.DataType) -> str:
        kind = kind.value_type if pa.types.is_dictionary(kind) else kind
        tests = {
            "text": is_text(kind),
            "integer": pa.types.is_integer(kind),
            "number": pa.types.is_floating(kind) or pa.types.is_decimal(kind),
            "date": pa.types.is_timestamp(kind) or pa.types.is_date(kind),
            "boolean": pa.types.is_boolean(kind),
        }
        return next((name for name, fits in tests.items() if fits), str(kind))

    return {field.name: named(field.type) for field in table.data.schema}


def _path(file: Input) -> str | None:
    return str(file.content.absolute()) if isinstance(file.content, Path) else None


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
