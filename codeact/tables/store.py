"""Reads files for a sandbox: from the cache, into memory, or in parts if they would not fit."""

import contextlib
import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from codeact.core.errors import InputError
from codeact.core.progress import Notice, Progress, Tell
from codeact.core.scratch import Scratch
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.origin import Input
from codeact.core.table.periods import Periods
from codeact.core.table.record import Table
from codeact.tables import cache_folder, limits
from codeact.tables.cache import CacheEntry
from codeact.tables.digests import Digest
from codeact.tables.engines.duckdb import as_relation
from codeact.tables.files import read_file
from codeact.tables.inputs import size_of, unchanged
from codeact.tables.parts import map_arrow, write_arrow
from codeact.tables.streamed.read import is_streamed, read_streamed
from codeact.tables.workers import map_parallel

SMALLEST_KEPT = 2**20
SMALLEST_UNCOPIED = 2**25
SHARE = 3
"""The tables may fill a third of a sandbox's memory, since pandas works on copies."""
MAX_PROFILED_COLUMNS = 80


class Store:
    def __init__(self, memory: int, cache: bool = False, tell: Tell = lambda _: None) -> None:
        self._room, self._tell = memory // SHARE, tell
        self._cache = cache and cache_folder.limit() > 0

    @functools.cached_property
    def _scratch(self) -> Scratch:
        return Scratch()

    def read(self, file: Input, options: ReadOptions) -> list[Table]:
        if not isinstance(path := file.content, Path) or (size := size_of(file)) < SMALLEST_KEPT:
            return read_file(file, options)
        is_large = is_streamed(file, min(self._room, limits.FILE_BYTES), options.delimiter)
        if not is_large:
            limits.check_size(file.label, size)
        entry = (
            CacheEntry(file, size, options, is_large) if self._cache and not options.raw else None
        )
        digest, tables = Digest(path, entry.folder if entry else None), None
        if entry:
            plain = replace(options, usual_date_order=None, usual_decimal=None)
            tables = self._from_cache(CacheEntry(file, size, plain, is_large), digest)
            if plain != options and not (tables and _ignores_hints(tables, options)):
                tables = self._from_cache(entry, digest)
        if is_new := tables is None:
            with self._explain_full_disk(file.label), unchanged(file, digest.stamp):
                tables = (self._read_in_parts if is_large else self._read_whole)(file, options)
            pa.default_memory_pool().release_unused()
        elif is_large:
            self._tell_of_sql(file.name)
        assert tables
        if not (value := digest.value()):
            return tables
        if entry and is_new and all(table.parts for table in tables):
            entry.put(value, tables, self._scratch)
        stamp = digest.stamp if size >= SMALLEST_UNCOPIED else None
        return [replace(t, origin=replace(t.origin, sha256=value, stamp=stamp)) for t in tables]

    def fitted(self, tables: Sequence[Table], beside: Sequence[Table] = ()) -> list[Table]:
        """Move the largest tables to DuckDB, until the rest fit `beside` the earlier ones."""

        def size(table: Table) -> int:
            return 0 if table.engine else table.data.nbytes

        fitted, held = [*tables], sum(map(size, (*beside, *tables)))
        for at in sorted(range(len(tables)), key=lambda at: -size(tables[at])):
            if held > self._room and size(tables[at]) >= SMALLEST_KEPT:
                held -= size(tables[at])
                fitted[at] = self.relation(tables[at])
                self._tell_of_sql(tables[at].name)
        return fitted

    def relation(self, table: Table) -> Table:
        if table.engine:
            return table
        with self._explain_full_disk(table.origin.label):
            return as_relation(table, self._scratch.folder())

    def close(self) -> None:
        if scratch := vars(self).pop("_scratch", None):
            scratch.close()

    def _from_cache(self, entry: CacheEntry, digest: Digest) -> list[Table] | None:
        known = entry.may_exist and digest.value()
        return entry.get(known, self._scratch) if known else None

    def _read_in_parts(self, file: Input, options: ReadOptions) -> list[Table]:
        def progress(share: float) -> None:
            self._tell(Progress(f"Reading {file.name}", share, 1))

        try:
            table, *totals = read_streamed(file, options, self._scratch.folder(), progress)
            return [table, *(self._on_disk(one, []) for one in totals)]
        finally:
            self._tell_of_sql(file.name)

    def _tell_of_sql(self, name: str) -> None:
        self._tell(Notice(f"{name} is too large for --memory, so it is read for SQL."))

    def _read_whole(self, file: Input, options: ReadOptions) -> list[Table]:
        """Read a file whole. Large text goes to disk as it is read, and is seldom written again."""
        folder, spilled = self._scratch.folder(), dict[int, tuple[Path, pa.Table]]()

        def spill(number: int, part: pa.Table) -> pa.Table:
            path = write_arrow(folder, number, part)
            spilled[number] = path, map_arrow([path])
            return spilled[number][1]

        tables = read_file(file, options, spill)
        return [self._on_disk(table, [spilled[n] for n in sorted(spilled)]) for table in tables]

    def _on_disk(self, table: Table, spilled: Sequence[tuple[Path, pa.Table]]) -> Table:
        if table.verbatim or any(isinstance(kind, Periods) for kind in table.data.schema.types):
            return table
        if table.data.num_columns <= MAX_PROFILED_COLUMNS:
            map_parallel(table.facts, table.data.column_names)
        data, parts = table.for_pandas(), [path for path, _ in spilled]
        if data.schema.pandas_metadata["columns"] or not _is_same(data, [d for _, d in spilled]):
            parts = [write_arrow(self._scratch.folder(), 0, data)]
            for path, _ in spilled:
                path.unlink(missing_ok=True)
        return replace(table, data=map_arrow(parts).replace_schema_metadata(), parts=tuple(parts))

    @contextlib.contextmanager
    def _explain_full_disk(self, label: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot hold {label} in {self._scratch.root.parent} ({error.strerror or error}). "
                "Free some space, run `codeact cache --clear`, or set XDG_CACHE_HOME."
            ) from error


def _ignores_hints(tables: Sequence[Table], options: ReadOptions) -> bool:
    """Whether a replay's hints change nothing, so that it can use what a question has read."""
    return all(
        options.usual_date_order in (None, table.origin.date_order)
        and options.usual_decimal in (None, table.origin.decimal)
        and not table.warnings
        for table in tables
    )


def _is_same(data: pa.Table, parts: Sequence[pa.Table]) -> bool:
    """Whether a table's buffers are those of these parts. Comparing cells would load them all."""

    def places(table: pa.Table) -> list[object]:
        chunks = itertools.chain.from_iterable(column.chunks for column in table.columns)
        return [
            (len(c), c.offset, c.null_count, [b and b.address for b in c.buffers()[1:]])
            for c in chunks
        ]

    if not parts or any(part.schema != data.schema for part in parts):
        return False
    return places(data) == places(pa.concat_tables(parts))
