"""Opens the user's sources as tables: through the cache and the readers, or on a remote engine."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from codeact.core.errors import InputError, SandboxError, hide_passwords
from codeact.core.progress import Notice, Progress, Tell
from codeact.core.settings.options import Settings
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.notes import Note
from codeact.core.table.record import Table
from codeact.core.text import listed, quoted
from codeact.tables.databases.attached import Databases
from codeact.tables.databases.sources import database_file, server_named_by
from codeact.tables.download import downloaded
from codeact.tables.engines import Connection
from codeact.tables.inputs import Source
from codeact.tables.privacy import keep_private
from codeact.tables.sources import check_used, read_tables
from codeact.tables.stacking.arrange import check_matches, stacked
from codeact.tables.stacking.notations import with_shared_notations
from codeact.tables.store import Store


class Loader:
    """Reads tables under one set of settings. It owns their files on disk, and any connection."""

    def __init__(self, settings: Settings, tell: Tell = lambda _: None) -> None:
        self._settings, self._tell = settings, tell
        self.store = Store(settings.memory_bytes, settings.caches, tell)
        self.address = settings.engine
        """The address of the remote engine, if the sources are to be found there."""
        self.connection: Connection | None = None
        """The connection to the remote engine, once a table there has been named."""
        self.databases = Databases(tell)
        self.matches = settings.matches
        self.reads_whole = not settings.writes_code
        """Whether a database file's tables become DataFrames, as a tool plan needs them."""

    def read(
        self,
        files: Sequence[Source],
        frames: Mapping[str, Any],
        options: ReadOptions,
        beside: Sequence[Table] = (),
        for_model: bool = True,
    ) -> list[Table]:
        """Read tables to stand `beside` those that are there already.

        Tables `for_model` have no hidden sheet that was not named, and are held to --private.
        """
        files = self.fetched(files)
        databases = [] if self.address else [*filter(self._is_queried, files)]
        files = [source for source in files if source not in databases]
        if self.address:
            tables = self._read_remote(files, frames, options, beside)
        elif databases and not (files or frames):
            tables = []
            check_used(options, tables)
        else:
            tables = read_tables(
                files,
                frames,
                options,
                store=self.store,
                skip_unreadable=not for_model,
                to_stack=self._settings.stack,
            )
        if self._settings.stack:
            tables = with_shared_notations(tables, self.matches, options, self.store)
        if for_model and tables:
            tables = self.screen(without_hidden_sheets(tables, options.named_sheets), options)
        if self._settings.stack:
            if not beside:
                check_matches(self.matches, tables)
            tables = stacked(tables, self.matches)
        tables = self.store.fitted(tables, beside)
        # The databases come last, so that `df` is a DataFrame if there is any.
        for source in dict.fromkeys(databases):
            stored = self.databases.attach(source, [table.name for table in (*beside, *tables)])
            tables += self.screen(stored, options) if for_model else stored
        return tables

    def fetched(self, sources: Sequence[Source]) -> list[Source]:
        """Return the sources, with the file that a web address names in its place."""
        return [source if self.address else downloaded(source, self._tell) for source in sources]

    @property
    def tools(self) -> list[Callable[..., object]]:
        """The host tools by which cells query servers and a cluster."""
        return [self.sql, self._probe] if self.connection or self.databases.servers else []

    def sql(self, query: str, frames: dict[str, Any] | None = None) -> Any:
        """Run a query on the server that has its tables. It may join these DataFrames."""
        return self._query(query, frames, self._settings.timeout)

    def _probe(self, query: str, seconds: float, frames: dict[str, Any] | None = None) -> Any:
        try:
            return self._query(query, frames, min(seconds, self._settings.timeout), is_probe=True)
        except SandboxError as error:  # The query that is checked has its result.
            raise InputError(error) from None

    def _query(
        self, query: str, frames: dict[str, Any] | None, seconds: float, is_probe: bool = False
    ) -> Any:
        if self.connection:
            return self.connection.sql(query, seconds)
        return self.databases.sql(query, frames or {}, seconds, is_probe)

    def _is_queried(self, source: Source) -> bool:
        """Whether a source is reached by SQL."""
        return bool(server_named_by(source) or (not self.reads_whole and database_file(source)))

    def screen(self, tables: list[Table], options: ReadOptions) -> list[Table]:
        """Return the tables as a model may see them, which differs only under --private."""
        return keep_private(tables, options) if self._settings.private else tables

    def attach(
        self, source: Source, options: ReadOptions, taken: Sequence[str], name: str = ""
    ) -> Table:
        """Describe a table on the remote engine, and let queries use it."""
        self.connection = self.connection or self._connect()
        self._tell(Progress("Looking at the table on the cluster", 0, 0))
        try:
            return self.connection.attach(source, options, taken, name)
        finally:
            label = hide_passwords(str(source))
            self._tell(Notice(f"{label} is looked for on the cluster, where its queries run."))

    def close(self) -> None:
        if self.connection:
            self.connection.close()
        self.databases.close()
        self.store.close()

    def _read_remote(
        self,
        sources: Sequence[Source],
        frames: Mapping[str, Any],
        options: ReadOptions,
        beside: Sequence[Table],
    ) -> list[Table]:
        if not sources and not beside:
            raise InputError("--engine needs the name of a table or a file on the cluster.")
        local = read_tables([], frames, options, all_files=False) if frames or not sources else []
        tables: list[Table] = []
        for source in sources:
            taken = [table.name for table in (*beside, *local, *tables)]
            tables.append(self.attach(source, options, taken))
        check_used(options, [*tables, *local])
        return [*tables, *local]

    def _connect(self) -> Connection:
        assert self.address
        try:
            from codeact.tables.engines.spark.cluster import Cluster
        except ImportError as error:
            raise InputError(
                "--engine needs the extra `spark`: "
                "pip install '.[spark]' in codeact's source folder."
            ) from error
        return Cluster(self.address, self._settings.timeout)


def without_hidden_sheets(tables: Sequence[Table], named: Collection[str]) -> list[Table]:
    """Leave out the hidden sheets that are not `named`, with a warning.

    A position does not name one, since the user counts only the tabs that are shown.
    """
    wanted = {name.strip().casefold() for name in named}
    kept, left_out = [], dict[str, None]()
    withheld = {
        table.origin.file
        for table in tables
        if any(name.strip().casefold() not in wanted for name in table.origin.hidden_sheets)
    }
    for table in tables:
        origin = table.origin
        if origin.is_hidden and str(origin.sheet).strip().casefold() not in wanted:
            left_out[quoted(str(origin.sheet))] = None
        else:
            shares_file = origin.file not in withheld
            kept.append(replace(table, origin=replace(origin, shares_file=shares_file)))
    if left_out:
        # The model is told a note's text, but not its advice.
        text = "Hidden sheets are left out."
        advice = f"To use {listed([*left_out])}, name each sheet that you want with --sheet."
        if not kept:
            raise InputError(f"{tables[0].origin.label}: {text} {advice}")
        kept[0] = kept[0].with_notes(Note(text, doubt=True, advice=advice))
    return kept
