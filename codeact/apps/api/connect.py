"""Databases alone: the `sql` that a cell has, with no model and no sandbox."""

import weakref
from collections.abc import Mapping, Sequence
from typing import Any, Self

import pandas as pd

from codeact.agent.prompting.profile import Profile
from codeact.core import paths
from codeact.core.errors import InputError
from codeact.core.settings.options import Settings
from codeact.core.table.record import Table
from codeact.tables import Source
from codeact.tables.databases.attached import Databases, place_of
from codeact.tables.databases.sources import identify
from codeact.tables.download import downloaded


class Connection:
    """Open databases, which can only be read. `codeact.connect` makes one."""

    def __init__(self, sources: Sequence[Source], taken: Sequence[str], timeout: float) -> None:
        self._databases = databases = Databases(lambda _: None, surveys=False)
        self._close = weakref.finalize(self, databases.close)
        self._described: list[Table] = []
        for source in map(downloaded, sources):
            if not identify(source):
                raise InputError(
                    "connect takes a SQLite or DuckDB file that exists, or a database's address. "
                    "Read other files with codeact.load."
                )
            names = [*taken, *(table.name for table in self._described)]
            self._described += databases.attach(source, names)
        self.tables: dict[str, Any] = {table.name: _stand_in(table) for table in self._described}
        """The tables by name. They hold no rows, and only `sql` reads them."""

        def on_server(query: str, frames: Mapping[str, pd.DataFrame] | None = None) -> pd.DataFrame:
            return databases.sql(query, frames or {}, timeout)

        self._queries = paths.sandbox_module("queries").Queries(self.tables, {"sql": on_server})

    def sql(self, query: str, frames: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """Run one SELECT in its database's own dialect. It may join the `frames` by name."""
        if not self._close.alive:
            raise InputError("This connection is closed. Make a new one.")
        result: pd.DataFrame = self._queries.run(query, frames or {})
        return result

    def describe_tables(self, words: str) -> str:
        """Describe the tables that have these names, or else those that these words point to."""
        return Profile(self._described, private=False).schema.describe_tables(words)

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def connect(
    *sources: Source, taken: Sequence[str] = (), timeout: float = Settings.timeout
) -> Connection:
    """Open SQLite or DuckDB files, servers' addresses, or databases that the settings name.

    A table whose name is `taken` gets a number, as it does beside a file of that name. A server
    cancels a query after `timeout` seconds.
    """
    return Connection(sources, taken, Settings(timeout=timeout).timeout)


def _stand_in(table: Table) -> Any:
    relations, place = paths.sandbox_module("relations"), place_of(table)
    # One process can open a DuckDB file with two sets of settings only under two names.
    file = place["snapshot"] and place["snapshot"].with_stem("queried")
    if file and not file.exists():
        paths.link(place["snapshot"], file)
    where = relations.Place(place["database"], place["syntax"], file, place["source"])
    return relations.InDatabase(table.name, where)
