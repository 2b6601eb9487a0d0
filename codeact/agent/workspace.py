"""The tables that questions are about: read, staged for a sandbox, and described for the record."""

import asyncio
import contextlib
import copy
import functools
import platform
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from codeact.agent.definitions import DefinitionFiles, Search
from codeact.agent.prompting.profile import Profile
from codeact.agent.prompting.view import view_for
from codeact.agent.reread import is_same_table, read_again
from codeact.core.errors import InputError
from codeact.core.events import DefinitionsFile, Emit, Event, FileRead, Loaded, Member, TableRead
from codeact.core.settings.options import Settings
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.facts import column_type
from codeact.core.table.record import Table
from codeact.core.threads import in_thread
from codeact.kernel.kernel import Kernel
from codeact.kernel.launchers.choose import launcher_for
from codeact.kernel.launchers.head_start import HeadStart
from codeact.kernel.launchers.launcher import Launcher, Unneeded
from codeact.kernel.link import Tools
from codeact.kernel.staging import Staging
from codeact.kernel.tools import HostTools
from codeact.records.definitions import Definitions
from codeact.tables import Input, Source, distinct_names
from codeact.tables.databases.attached import place_of
from codeact.tables.digests import sha256
from codeact.tables.open import Loader
from codeact.tables.stacking.sketches import sketches_of

# The sandbox runs the host's versions of these.
_LIBRARIES = ("codeact", "pandas", "numpy", "pyarrow", "matplotlib")


@dataclass(frozen=True)
class Inputs:
    """Tables that have been read, and are yet to be staged."""

    tables: Sequence[Table]
    names: Mapping[Input, str] = field(default_factory=dict)
    """What to call files in `data/`, in place of their own names."""
    readings: Mapping[str, ReadOptions] = field(default_factory=dict)
    """The options of each table that was read with options of its own."""
    warnings: Sequence[str] = ()
    """Doubts about which table takes which place in a saved run."""


@dataclass(frozen=True)
class Sources:
    """The files and the named DataFrames that the user gave."""

    files: Sequence[Source] = ()
    frames: Mapping[str, Any] = field(default_factory=dict)
    search: Search | None = None

    @property
    def kept_definitions(self) -> Sequence[DefinitionsFile]:
        """The definitions that come with the sources, as those of a saved run do."""
        return ()

    def read(self, loader: Loader, reading: ReadOptions) -> Inputs:
        return Inputs(_with_rows(loader.read(self.files, self.frames, reading)))


class NoSources(Sources):
    """The sources of a report that is written from the web alone."""

    def read(self, loader: Loader, reading: ReadOptions) -> Inputs:
        return Inputs([])


@dataclass(frozen=True)
class _Staged:
    table: Table
    arrow: Path
    copies: Mapping[Input | None, Path]
    """Where the files that were staged with it lie."""
    reading: ReadOptions | None


class Workspace:
    """Some tables, and the kernels that can run on them. `Workspace.open` makes one."""

    def __init__(
        self, sources: Sources, settings: Settings, emit: Emit, ahead: HeadStart | None
    ) -> None:
        self._settings, self._emit, self._ahead = settings, emit, ahead
        self.view = view_for(settings)
        """What a model may see of these tables, and of all that is computed from them."""
        self.definition_files = DefinitionFiles(settings, sources.kept_definitions, sources.search)
        self.definitions = Definitions()
        self.warnings: Sequence[str] = ()
        self.launcher: Launcher | None = None
        self._loader = Loader(settings, self._tell)
        self._hash = functools.cache(sha256)
        self._staging = ahead.staging if ahead else Staging()
        self.scratch = self._staging.root
        """A folder that no sandbox sees, and that is removed with the workspace."""
        self._staged: list[_Staged] = []
        self._corrected: ReadOptions | None = None
        """The reading options, if the user has corrected them since the tables were first read."""
        self._is_closed = False

    @classmethod
    @contextlib.asynccontextmanager
    async def open(
        cls,
        sources: Sources,
        settings: Settings,
        emit: Emit = lambda _: None,
        ahead: HeadStart | None = None,
    ) -> AsyncIterator[Self]:
        """Read and stage the tables on a thread. `ahead` holds a sandbox that is booting."""
        workspace = cls(sources, settings, emit, ahead)
        loading = in_thread(lambda: workspace._load(sources))
        try:
            await asyncio.shield(loading)
            yield workspace
        finally:
            if not loading.done():  # A cancelled read may still open something.
                loading.add_done_callback(lambda _: in_thread(workspace._close))
            await in_thread(workspace._close)

    @property
    def tables(self) -> list[Table]:
        return [staged.table for staged in self._staged]

    @property
    def meanings(self) -> str:
        """The user's notes on the data."""
        return self.definitions.words

    def read_definitions(self) -> None:
        before, self.definitions = self.meanings, self.definition_files.read(self.tables)
        if self.meanings != before:
            vars(self).pop("profile", None)

    @functools.cached_property
    def profile(self) -> Profile:
        return self.profile_of(self.tables)

    def profile_of(self, tables: Sequence[Table]) -> Profile:
        return self.view.profile(tables, self.meanings)

    @property
    def frames(self) -> dict[str, Path]:
        """The staged files of the tables that have no file of the user's."""
        return {
            staged.table.name: staged.arrow
            for staged in self._staged
            if not staged.table.is_elsewhere
            and not all(origin.file and origin.file.path for origin in staged.table.origins)
        }

    def with_sql(self, tools: HostTools) -> HostTools:
        """The same tools, and those by which cells reach databases and a cluster."""

        def describe_tables(words: str) -> str:
            return self.profile.schema.describe_tables(words)

        looking_up = [describe_tables] if self._loader.databases.are_open else []
        return tools.with_engine_tools([*self._loader.tools, *looking_up])

    def read_more(self, sources: Sources, reading: ReadOptions) -> list[Table]:
        """Read further tables, without adding them. One that is here already comes back as it is.

        A new table gets a name that is free, because variables and replays rest on the old ones.
        """
        old = self.tables
        read = _with_rows(self._loader.read(sources.files, sources.frames, reading, old))
        twins = {t.name: twin for t in read for twin in old if _is_twin(t, twin)}
        changed_files = {table.origin.file for table in read if table.name not in twins} - {None}
        new = [t for t in read if t.name not in twins or t.origin.file in changed_files]
        names = distinct_names(table.name for table in (*old, *new))[len(old) :]
        renamed = {t.name: replace(t, name=name) for t, name in zip(new, names, strict=True)}
        return [(twins | renamed)[table.name] for table in read]

    async def add(
        self, tables: Sequence[Table], reading: ReadOptions, kernel: Kernel | None
    ) -> None:
        """Stage new tables, and load them into the kernel. If that fails, nothing has changed."""
        names = [table.name for table in tables]
        inputs = Inputs(tables, readings=dict.fromkeys(names, reading))
        with self._staging.all_or_nothing():
            staging = in_thread(lambda: self._stage(inputs))
            try:
                staged = await asyncio.shield(staging)
            finally:
                await asyncio.wait([staging])
            if kernel:
                await kernel.add_tables(names)
        self._staged += staged
        vars(self).pop("profile", None)

    def reread(self, reading: ReadOptions) -> "Workspace":
        """Return a workspace with the files read under other options. This one stays as it is.

        If no cell differs, the two share their staged tables, and so may share a kernel. Otherwise
        the caller must `unstage` the new one.
        """
        corrections = ReadOptions(per_file=reading.per_file)
        owns = {
            s.table.name: s.reading.overridden_by(corrections) for s in self._staged if s.reading
        }
        before = {s.table.name: s.reading or self._settings.reading for s in self._staged}
        tables, owns = read_again(self._loader, self.tables, before, reading, owns)
        other = copy.copy(self)
        vars(other).pop("profile", None)
        other._settings, other._corrected = replace(self._settings, reading=reading), reading
        if len(tables) == len(self._staged) and all(map(is_same_table, tables, self.tables)):
            pairs = zip(self._staged, tables, strict=True)
            other._staged = [replace(s, table=t, reading=owns.get(t.name)) for s, t in pairs]
            return other
        names = {file: path.name for s in self._staged for file, path in s.copies.items() if file}
        other._ahead, other._staging = None, Staging()
        try:
            other._staged = other._stage(Inputs(tables, names, owns))
        except BaseException:
            other.unstage()
            raise
        return other

    def shares_tables_with(self, other: "Workspace") -> bool:
        return self._staging is other._staging

    def unstage(self) -> None:
        """Remove the copies that `reread` made."""
        self._staging.close()

    async def new_kernel(self, emit: Emit, tools: Tools | None = None) -> Kernel:
        """A clean kernel, which the caller closes."""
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
        """The event that describes the tables. Its hashes are of the data that the cells see."""
        copies = {s.copies.get(o.file): o for s in self._staged for o in s.table.origins}
        files = [
            FileRead(copy.name, file.path, origin.sha256 or self._hash(copy), file.in_folder)
            for copy, origin in copies.items()
            if copy and (file := origin.file)
        ]
        tables = tuple(map(self._table_record, self._staged))
        return Loaded(tuple(files), tables, _versions(), self._corrected)

    def _table_record(self, staged: _Staged) -> TableRead:
        table, origin = staged.table, staged.table.origin
        return TableRead(
            name=table.name,
            file=staged.copies[origin.file].name if origin.file else None,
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
            sha256=None if table.origins[0].file else origin.sha256 or self._hash(staged.arrow),
            reading=staged.reading,
            held=table.engine.name if table.engine else TableRead.held,
            position=origin.position,
            source=_home(table),
            totals_of=table.totals_of,
            members=tuple(
                Member(staged.copies[one.file].name, one.sheet) for one in origin.stacked
            ),
            fitting=table.fitting,
            sketches=sketches_of(table),
        )

    def _load(self, sources: Sources) -> None:
        inputs = sources.read(self._loader, self._settings.reading)
        self._staged, self.warnings = self._stage(inputs), inputs.warnings
        self.read_definitions()

    def _stage(self, inputs: Inputs) -> list[_Staged]:
        origins = {origin.file: origin for table in inputs.tables for origin in table.origins}
        copies: dict[Input | None, Path] = {
            file: self._staging.add_file(
                inputs.names.get(file, file.name), file.content, origin.stamp, origin.shares_file
            )
            for file, origin in origins.items()
            if file
        }
        return [
            _Staged(
                table,
                self._stage_table(table),
                copies,
                inputs.readings.get(table.name),
            )
            for table in inputs.tables
        ]

    def _stage_table(self, table: Table) -> Path:
        if table.is_elsewhere:
            return self._staging.add_reference(table.name, **place_of(table))
        if table.parts:
            return self._staging.add_parts(table.name, table.parts)
        return self._staging.add_table(table.name, table.for_pandas())

    def _tell(self, event: Event) -> None:
        """Pass the loader's progress on, or stop a read that nobody waits for any more."""
        if self._is_closed:
            raise InputError("The reading was stopped.")
        self._emit(event)

    def _close(self) -> None:
        self._is_closed = True
        (self._ahead or self._staging).close()
        self._loader.close()


def _home(table: Table) -> str | None:
    """The database that a table lies in, or its name on a cluster."""
    if table.catalog:
        return table.catalog.database
    return table.origin.label if table.is_remote else None


def _with_rows(tables: list[Table]) -> list[Table]:
    if tables and all(table.origins[0].file and not table.rows for table in tables):
        raise InputError(
            f"{tables[0].origin.label} has column names but no rows. "
            "Check that the export is whole."
        )
    return tables


def _is_twin(new: Table, old: Table) -> bool:
    """Whether two tables hold the same data from the same place."""
    places = [t.origin.file.content if t.origin.file else t.origin.label for t in (new, old)]
    is_same_place = places[0] == places[1] and new.origin.sheet == old.origin.sheet
    is_alike = (new.rows, new.origin.sha256) == (old.rows, old.origin.sha256)
    return (
        is_same_place and is_alike and (new.engine != old.engine or bool(new.data.equals(old.data)))
    )


def column_types(table: Table) -> dict[str, str]:
    """The type of each column, in the words of `--type`."""
    return {field.name: column_type(field.type) for field in table.data.schema}


@functools.cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
