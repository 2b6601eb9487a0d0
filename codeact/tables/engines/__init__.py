"""The systems that hold a table which is no DataFrame, and the connection to a remote one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.engine import Engine
from codeact.core.table.record import Table
from codeact.tables.engines.duckdb import DUCKDB
from codeact.tables.engines.spark import SPARK

if TYPE_CHECKING:
    import pandas as pd

_SERVER_ROWS = 50_000
_WHOLE_DIVISION = "An integer divided by an integer loses its fraction, so multiply by 1.0 first."
DUCKDB_FILE = Engine("duckdb-file", "DuckDB SQL", "duckdb", "in the database")
SQLITE = Engine(
    "sqlite",
    "SQLite",
    "sqlite",
    "in the database",
    day="date({})",
    advice=f"{_WHOLE_DIVISION} Dates are text: use date() and strftime(), never CAST AS DATE.",
)
POSTGRESQL = Engine(
    "postgresql",
    "PostgreSQL",
    "postgres",
    "in the database",
    is_remote=True,
    max_rows=_SERVER_ROWS,
    advice=f"{_WHOLE_DIVISION} Write DESC NULLS LAST. Put names with capitals in double quotes.",
)
MYSQL = Engine(
    "mysql",
    "MySQL",
    "mysql",
    "in the database",
    is_remote=True,
    max_rows=_SERVER_ROWS,
    quote_mark="`",
    advice="Put odd names in backticks, as double quotes make a text. TIMESTAMP values are in UTC.",
)
ENGINES = {one.name: one for one in (DUCKDB, SPARK, DUCKDB_FILE, SQLITE, POSTGRESQL, MYSQL)}
"""The engines, by the names that saved runs and the cache know them by."""


class Connection(Protocol):
    """An open session with a cluster."""

    def attach(
        self, source: object, options: ReadOptions, taken: Sequence[str], name: str = ""
    ) -> Table:
        """Describe a table there and let queries use it, as `name` or by a name not `taken`."""

    def sql(self, query: str, seconds: float) -> "pd.DataFrame":
        """Run a read-only query on the attached tables, and cancel it after this time."""

    def close(self) -> None: ...
