"""Some tables, staged for a sandbox; the kernels that run on them; and the record of both."""

import functools
import hashlib
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa

from codeact.core.events import Emit, FileRead, Loaded, TableRead
from codeact.core.settings.options import Settings
from codeact.core.settings.read_options import Reading
from codeact.core.table.facts import is_text
from codeact.core.table.record import Table
from codeact.core.threads import in_thread
from codeact.kernel.kernel import Kernel
from codeact.kernel.launchers.choose import launcher_for
from codeact.kernel.launchers.head_start import HeadStart
from codeact.kernel.launchers.launcher import Launcher, Unneeded
from codeact.kernel.link import Tools
from codeact.kernel.staging import Staging
from codeact.tables import Input
from codeact.tables.digests import sha256
from codeact.tables.open import Intake

# The sandbox runs the host's versions.
_LIBRARIES = ("codeact", "pandas", "numpy", "pyarrow", "matplotlib")


@dataclass(frozen=True)
class Inputs:
    tables: Sequence[Table]
    names: Mapping[Input, str] = field(default_factory=dict)
    """What to call files in `data/`, in place of their own names."""
    readings: Mapping[str, Reading] = field(default_factory=dict)
    """Of the tables that were read with options of their own."""


@dataclass(frozen=True)
class _Staged:
    table: Table
    arrow: Path
    copy: Path | None
    reading: Reading | None


class Workspace:
    def __init__(
        self, inputs: Inputs, settings: Settings, intake: Intake, ahead: HeadStart | None = None
    ) -> None:
        """`intake` is where the inputs are from. It is closed with this."""
        self.intake = intake
        self._settings, self._ahead = settings, ahead
        self.launcher: Launcher | None = None
        self._hash = functools.cache(sha256)
        self._staging = ahead.staging if ahead else Staging()
        self.scratch = self._staging.root
        """A folder that no sandbox sees, and that goes with the workspace."""
        try:
            self._staged = self._stage(inputs)
        except BaseException:
            self.close()
            raise

    @property
    def tables(self) -> list[Table]:
        return [staged.table for staged in self._staged]

    @property
    def frames(self) -> dict[str, Path]:
        """The staged files of the tables that have no file of the user's."""
        return {
            staged.table.name: staged.arrow
            for staged in self._staged
            if staged.table.held != "spark"
            and not ((file := staged.table.origin.file) and _path(file))
        }

    async def add(self, inputs: Inputs, kernel: Kernel | None) -> None:
        with self._staging.all_or_nothing():
            staged = self._stage(inputs)
            if kernel:
                await kernel.add_tables([table.name for table in inputs.tables])
        self._staged += staged

    def _stage(self, inputs: Inputs) -> list[_Staged]:
        stamps = {table.origin.file: table.origin.stamp for table in inputs.tables}
        copies: dict[Input | None, Path] = {
            file: self._staging.add_file(inputs.names.get(file, file.name), file.content, stamp)
            for file, stamp in stamps.items()
            if file
        }
        return [
            _Staged(
                table,
                self._staging.add_parts(table.name, table.parts)
                if table.parts or table.held == "spark"
                else self._staging.add_table(table.name, table.for_pandas()),
                copies.get(table.origin.file),
                inputs.readings.get(table.name),
            )
            for table in inputs.tables
        ]

    async def new_kernel(self, emit: Emit, tools: Tools | None = None) -> Kernel:
        """A clean one, which is the caller's to close."""
        settings, sandbox = self._settings, None
        if not self._staged:
            self.launcher = Unneeded()
        elif self.launcher is None:
            found = self._ahead.launcher(emit) if self._ahead else None
            launcher = found or await in_thread(lambda: launcher_for(settings, emit))
            await in_thread(lambda: launcher.prepare(emit))
            self.launcher, sandbox = launcher, self._ahead.sandbox() if self._ahead else None
        limits = settings.memory_bytes, settings.timeout
        return Kernel(self.launcher, self._staging, *limits, tools, sandbox)

    def record(self) -> Loaded:
        """The hashes are of what the cells see, whatever changes later."""
        copies = {s.copy: s.table.origin for s in self._staged}
        files = [
            FileRead(copy.name, _path(file), origin.sha256 or self._hash(copy), file.in_folder)
            for copy, origin in copies.items()
            if copy and (file := origin.file)
        ]
        return Loaded(tuple(files), tuple(map(self._table_record, self._staged)), _versions())

    def _table_record(self, staged: _Staged) -> TableRead:
        table, origin = staged.table, staged.table.origin
        return TableRead(
            name=table.name,
            file=staged.copy.name if staged.copy else None,
            rows=table.rows,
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
            sha256=None if origin.file else _outline(table) or self._hash(staged.arrow),
            reading=staged.reading,
            held=table.held,
            source=origin.label if table.held == "spark" else None,
        )

    def close(self) -> None:
        self._staging.close()
        self.intake.close()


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


@functools.cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


def _path(file: Input) -> str | None:
    return str(file.content.absolute()) if isinstance(file.content, Path) else None


def _outline(table: Table) -> str | None:
    """Of a table on a cluster, only so much is known."""
    if table.held != "spark" or table.origin.sha256:
        return table.origin.sha256
    facts = [(name, one.missing, one.ends, one.distinct) for name, one in table.known.items()]
    return hashlib.sha256(ascii((table.origin.label, table.rows, facts)).encode()).hexdigest()
