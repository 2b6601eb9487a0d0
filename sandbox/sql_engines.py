"""Runs a query in this process: on frames and large files, or on the copy of a database file."""

import contextlib
import os
import re
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from sql_values import FLOAT_DIGITS, column_of, frame_of

_MAX_BYTES = int(os.environ.get("CODEACT_MEMORY", 2**32)) // 10
"""The largest result of a query. On its way to pandas it is copied several times."""
_BYTES_PER_CELL = 10
_BYTES_PER_OBJECT = 30
_BATCH_ROWS = 10_000
_SELECT_ONLY = "only a single SELECT may run on the database"
_READING_START = re.compile(r"(?is)(\s|\(|--[^\n]*+|(?>/\*.*?\*/))*+(select|with|from|pivot)\b")
_SQLITE_PIECE = re.compile(r"""(?s)"((?:[^"]|"")*)"|'[^']*'|`[^`]*`|\[[^]]*]|--[^\n]*|/\*.*?\*/""")

Frames = Mapping[str, Any]
"""DataFrames and DuckDB relations, by the names that a query knows them by."""


class DuckDB:
    """DuckDB on a file, or else its default connection, on which the large files' relations are."""

    def __init__(self, file: Path | None = None) -> None:
        import duckdb

        self._is_file = file is not None
        self.connection = duckdb.connect(file, True) if file else duckdb.default_connection()

    def run(self, query: str, frames: Frames, seconds: float | None = None) -> pd.DataFrame:
        if self._is_file and not self._is_one_select(query):
            raise ValueError(_SELECT_ONLY)
        try:
            for name, frame in frames.items():
                is_foreign = self._is_file and not isinstance(frame, pd.DataFrame)
                table = self.connection.sql(frame.sql_query()) if is_foreign else frame
                self.connection.register(name, table)
            with interrupted_after(seconds, self.connection):
                result = self.connection.sql(query)
                return pd.DataFrame() if result is None else fetched(result)
        finally:
            for name in frames:  # A later query must not find the old frame.
                self.connection.unregister(name)

    def alias(self, name: str, source: str) -> None:
        # Without the database's name, a frame that has the table's own name would be read.
        ((database,),) = self.connection.execute("SELECT current_database()").fetchall()
        view = f"TEMP VIEW {_quoted(name)} AS FROM {_quoted(database)}.{source}"
        self.connection.execute(f"CREATE OR REPLACE {view}")

    def _is_one_select(self, query: str) -> bool:
        kinds = [one.type.name for one in self.connection.extract_statements(query)]
        # A statement with a PIVOT is of the kind MULTI, whatever else it does.
        return kinds == ["SELECT"] or (kinds == ["MULTI"] and bool(_READING_START.match(query)))


class SQLite:
    def __init__(self, file: Path) -> None:
        address = f"{file.absolute().as_uri()}?mode=ro&immutable=1"
        self.connection = sqlite3.connect(
            address, uri=True, isolation_level=None, check_same_thread=False
        )
        self.connection.text_factory = lambda text: text.decode(errors="replace")
        self._lock = threading.Lock()

    def run(self, query: str, frames: Frames, seconds: float | None = None) -> pd.DataFrame:
        try:
            for name, frame in frames.items():
                self._copy_in(name, frame)
            with self.reading(query, seconds) as cursor:
                rows, size = list[Any](), 0
                while batch := cursor.fetchmany(_BATCH_ROWS // 10):
                    size += sum(_size(cell) for row in batch for cell in row)
                    _check_size(size, len(rows))
                    rows += batch
                if cursor.description is None:
                    raise ValueError(_SELECT_ONLY)
                return frame_of([column[0] for column in cursor.description], rows)
        finally:
            for name in frames:
                self.connection.execute(f"DROP TABLE IF EXISTS temp.{_quoted(name)}")

    @contextlib.contextmanager
    def reading(self, query: str, seconds: float | None) -> Iterator[sqlite3.Cursor]:
        """Run a query that can change nothing, and that is stopped after this time."""
        with self._lock, contextlib.closing(self.connection.cursor()) as cursor:
            end = time.monotonic() + (seconds or float("inf"))
            # The handler also lets Python notice an interrupt.
            self.connection.set_progress_handler(lambda: time.monotonic() > end, 50_000)
            self.connection.execute("PRAGMA query_only = ON")
            self.connection.set_authorizer(_only_reading)
            try:
                yield cursor.execute(_SQLITE_PIECE.sub(_strict_name, query))
            finally:
                self.connection.set_authorizer(None)
                self.connection.set_progress_handler(None, 0)
                self.connection.execute("PRAGMA query_only = OFF")

    def alias(self, name: str, source: str) -> None:
        view = f"CREATE TEMP VIEW IF NOT EXISTS {_quoted(name)} AS SELECT * FROM {source}"
        self.connection.execute(view)

    def _copy_in(self, name: str, frame: Any) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise ValueError(f"{name} is too large for SQLite: query it alone, and join the result")
        columns = [_for_sqlite(column) for _, column in frame.items()]
        names = ", ".join(_quoted(str(column)) for column in frame.columns)
        self.connection.execute(f"CREATE TEMP TABLE {_quoted(name)} ({names})")
        insert = f"INSERT INTO temp.{_quoted(name)} VALUES ({', '.join('?' * len(columns))})"
        self.connection.executemany(insert, zip(*columns, strict=True))


@contextlib.contextmanager
def interrupted_after(seconds: float | None, connection: Any) -> Iterator[None]:
    """Interrupt a DuckDB connection if the block takes longer than this."""
    if seconds is None:
        yield
        return
    timer = threading.Timer(seconds, connection.interrupt)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


def fetched(result: Any) -> pd.DataFrame:
    """Return the rows of a DuckDB relation."""
    import duckdb
    import pyarrow as pa

    batches, size, rows = [], 0, 0
    with result.to_arrow_reader(_BATCH_ROWS) as reader:
        for batch in reader:
            size += max(batch.nbytes, len(batch) * batch.num_columns * _BYTES_PER_CELL)
            _check_size(size, rows)
            batches.append(batch)
            rows += len(batch)
        whole = pa.Table.from_batches(batches, reader.schema)
    frame: pd.DataFrame = duckdb.from_arrow(whole).df()
    for at, column in enumerate(whole.columns):
        # DuckDB makes a float of every decimal, and a sum of integers arrives as a decimal.
        kind = column.type
        if pa.types.is_decimal(kind) and rows and (kind.precision > FLOAT_DIGITS or not kind.scale):
            frame.isetitem(at, column_of(column.to_pylist()))
    return frame


def _check_size(size: int, rows: int) -> None:
    if size > _MAX_BYTES:
        raise ValueError(
            f"the result has over {rows:,} rows, which is too large for pandas: "
            "aggregate, or filter, in the query"
        )


def _size(cell: object) -> int:
    return _BYTES_PER_OBJECT + (len(cell) if isinstance(cell, str | bytes) else 0)


def _only_reading(action: int, subject: str | None, value: str | None, *_: object) -> int:
    """Refuse what `query_only` lets pass: other files, transactions, and a change of settings."""
    is_setting = action == sqlite3.SQLITE_PRAGMA and value is not None
    if is_setting and not re.search("info$|list$", str(subject).lower()):
        return sqlite3.SQLITE_DENY
    refused = (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_TRANSACTION, sqlite3.SQLITE_SAVEPOINT)
    return sqlite3.SQLITE_DENY if action in refused else sqlite3.SQLITE_OK


def _strict_name(piece: re.Match[str]) -> str:
    """Put a name in backticks. In double quotes, SQLite takes a misspelt one for a text."""
    if piece[1] is None:
        return piece[0]
    return "`" + piece[1].replace('""', '"').replace("`", "``") + "`"


def _for_sqlite(column: Any) -> list[Any]:
    """Return a column's values as SQLite holds them. Dates are text, as `date()` gives them."""
    if column.dtype.kind == "M":
        has_times = (column.dropna() != column.dropna().dt.normalize()).any()
        column = column.dt.strftime("%Y-%m-%d %H:%M:%S" if has_times else "%Y-%m-%d")
    values = column.astype(object).where(column.notna(), None).tolist()
    return [v if v is None or isinstance(v, int | float | str | bytes) else str(v) for v in values]


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
