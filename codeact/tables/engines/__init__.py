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

ENGINES: dict[str, Engine] = {engine.name: engine for engine in (DUCKDB, SPARK)}
"""The engines, by the names that saved runs and the cache know them by."""


class Connection(Protocol):
    """An open session with a remote engine."""

    def attach(
        self, source: object, options: ReadOptions, taken: Sequence[str], name: str = ""
    ) -> Table:
        """Describe a table there and let queries use it, as `name` or by a name not `taken`."""

    def sql(self, query: str) -> "pd.DataFrame":
        """Run a read-only query on the attached tables. This is the cells' host tool `sql`."""

    def close(self) -> None: ...
