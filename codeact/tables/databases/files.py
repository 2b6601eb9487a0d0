"""SQLite and DuckDB files. The host describes a snapshot, and the sandbox queries it."""

import contextlib
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from codeact.core import paths
from codeact.core.errors import InputError, one_line
from codeact.core.scratch import Scratch
from codeact.core.table.origin import Input
from codeact.tables import limits
from codeact.tables.databases.database import CATALOG_SECONDS, Database, Listing, Rows, assembled
from codeact.tables.databases.snapshots import take_snapshot
from codeact.tables.digests import sha256
from codeact.tables.engines import DUCKDB_FILE, SQLITE
from codeact.tables.engines.limits import Refused

if TYPE_CHECKING:
    import pandas as pd

_WHOLE_SECONDS = 3600


class DatabaseFile(Database):
    snapshot: Path

    def __init__(self, file: Input, snapshot: Path) -> None:
        self.label, self.snapshot, self.fingerprint = file.name, snapshot, sha256(snapshot)
        self.identity = file.path or file.name

    def whole(self, listing: Listing) -> "pd.DataFrame":
        """Return all rows of a table."""
        source = self.engine.quote(*listing.path)
        rows = self.fetch(f"SELECT COUNT(*) FROM {source}", _WHOLE_SECONDS)[0][0]
        limits.check_shape(self.label, rows, len(listing.types), limits.SHEET_CELLS)
        return self._frame(f"SELECT * FROM {source}", [*listing.types])

    def _frame(self, query: str, names: Sequence[str]) -> "pd.DataFrame":
        rows = self.fetch(query, _WHOLE_SECONDS)
        frame: pd.DataFrame = paths.sandbox_module("sql_values").frame_of(names, rows)
        return frame


class SQLiteFile(DatabaseFile):
    engine, scanned_rows = SQLITE, 300_000

    def __init__(self, file: Input, snapshot: Path) -> None:
        super().__init__(file, snapshot)
        self._sqlite = paths.sandbox_module("sql_engines").SQLite(snapshot)

    def fetch(self, query: str, seconds: float) -> Rows:
        try:
            with self._sqlite.reading(query, seconds) as cursor:
                return [*cursor]
        except sqlite3.Error as error:
            raise Refused(one_line(error)) from None

    def listings(self) -> list[Listing]:
        """Ask about one table at a time, since a broken view would fail a query on all of them."""
        query = "SELECT name, type, sql FROM sqlite_master WHERE type IN ('table', 'view')"
        found = self.fetch(query, CATALOG_SECONDS)
        virtual = [name for name, _, made in found if made.upper().startswith("CREATE VIRTUAL")]
        internal = ("sqlite_", *(f"{name}_{part}" for name in virtual for part in _SHADOWS))
        names = {name.lower(): name for name, *_ in found if not name.startswith(internal)}
        columns, keys = list[Any](), list[Any]()
        for name in names.values():
            with contextlib.suppress(Refused):
                own = self._pragma("table_xinfo", name)
                columns += [("main", name, one[1], one[2], "") for one in own if one[6] != 1]
                keys += [("main", name, "", key, None, None, None) for key in _key_among(own)]
                for key, at, other, column, target, *_ in self._pragma("foreign_key_list", name):
                    # A reference that names no column is to the other table's primary key.
                    implied = (
                        [target] if target else _key_among(self._pragma("table_info", other))[at:]
                    )
                    keys += [
                        ("main", name, key, column, "main", names.get(other.lower(), other), one)
                        for one in implied[:1]
                    ]
        tables = [("main", name, kind == "view", None, "", False) for name, kind, _ in found]
        return assembled(tables, columns, keys)

    def close(self) -> None:
        self._sqlite.connection.close()

    def _pragma(self, name: str, table: str) -> Rows:
        return self.fetch(f"PRAGMA {name}({self.engine.quote(table)})", CATALOG_SECONDS)


_SHADOWS = ("data", "idx", "content", "docsize", "config", "seg", "stat", "node", "rowid", "parent")
"""How the tables end in which SQLite keeps a virtual table's index."""


def _key_among(columns: Rows) -> list[str]:
    return [column[1] for column in sorted(columns, key=lambda column: column[5]) if column[5]]


class DuckDBFile(DatabaseFile):
    engine, scanned_rows = DUCKDB_FILE, 5_000_000
    TABLES = """
        SELECT schema_name, table_name, false, estimated_size, comment, schema_name != 'main'
        FROM duckdb_tables() WHERE NOT internal
        UNION ALL SELECT schema_name, view_name, true, NULL, comment, schema_name != 'main'
        FROM duckdb_views() WHERE NOT internal"""
    COLUMNS = """
        SELECT schema_name, table_name, column_name, data_type, comment
        FROM duckdb_columns() WHERE NOT internal ORDER BY column_index"""
    KEYS = """
        SELECT schema_name, table_name, constraint_index, unnest(constraint_column_names),
            schema_name, referenced_table, unnest(referenced_column_names)
        FROM duckdb_constraints() WHERE constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')"""

    def __init__(self, file: Input, snapshot: Path) -> None:
        import duckdb

        # A view in the file could name any file or address, which the host must not read.
        closed: dict[str, Any] = {
            "enable_external_access": False,
            "autoload_known_extensions": False,
        }
        try:
            if Path(f"{snapshot}.wal").exists():  # Closing the copy moves its log into it.
                duckdb.connect(snapshot, config=closed).execute("CHECKPOINT").close()
            self._connection = duckdb.connect(snapshot, True, closed)
        except duckdb.Error as error:
            cause = one_line(str(error).replace(str(snapshot), file.name))
            raise InputError(f"{file.label} cannot be opened ({cause}).") from None
        super().__init__(file, snapshot)

    def fetch(self, query: str, seconds: float) -> Rows:
        with self._cursor(seconds) as cursor:
            return [*cursor.execute(query).fetchall()]

    def sample_clause(self, listing: Listing, rows: int) -> str | None:
        share = min(100, 100 * 20 * rows / (listing.estimate or 1))
        return (
            f"TABLESAMPLE {share:f}% (system, 1) ORDER BY hash(rowid)" if listing.estimate else None
        )

    def close(self) -> None:
        self._connection.close()

    def _frame(self, query: str, names: Sequence[str]) -> "pd.DataFrame":
        with self._cursor(_WHOLE_SECONDS) as cursor:
            frame: pd.DataFrame = cursor.sql(query).df()
            return frame

    @contextlib.contextmanager
    def _cursor(self, seconds: float) -> Iterator[Any]:
        import duckdb

        interrupted_after = paths.sandbox_module("sql_engines").interrupted_after
        try:
            with self._connection.cursor() as cursor, interrupted_after(seconds, cursor):
                yield cursor
        except duckdb.Error as error:
            raise Refused(one_line(error)) from None


def open_file(file: Input, folder: Path) -> DatabaseFile:
    """Open a snapshot of a database file, which is put in `folder`."""
    snapshot = take_snapshot(file.content, file.label, folder)
    return (SQLiteFile if snapshot.suffix == ".sqlite" else DuckDBFile)(file, snapshot)


def read_whole(file: Input) -> dict[str, "pd.DataFrame"]:
    """Return every table of a database file as a frame, for what cannot use SQL."""
    with (
        contextlib.closing(Scratch()) as scratch,
        contextlib.closing(open_file(file, scratch.folder())) as database,
    ):
        try:
            frames = {listing.name: database.whole(listing) for listing in database.listings()}
        except Refused as error:
            raise InputError(f"{file.label} cannot be read ({error}).") from None
    if not frames:
        raise InputError(f"{file.label} is a database with no table.")
    return frames
