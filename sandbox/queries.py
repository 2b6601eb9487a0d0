"""`sql(query)`: finds the engine that holds the tables which a query names, and runs it there."""

import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from relations import InDatabase, is_relation
from sql_engines import DuckDB, SQLite


@dataclass(frozen=True)
class Route:
    """Where a query runs, and what it needs there."""

    home: InDatabase | None
    """One of the tables of its database, or None if it reads only frames and large files."""
    frames: dict[str, Any]

    @property
    def syntax(self) -> str:
        return self.home.place.syntax if self.home else "duckdb"


class Queries:
    def __init__(self, tables: dict[str, Any], host: Mapping[str, Callable[..., Any]]) -> None:
        """The host's `sql` queries a server. Its `_probe` does so within a time, and unrecorded."""
        self._tables, self._host = tables, host
        self._files: dict[str, DuckDB | SQLite] = {}

    def run(self, query: str, variables: Mapping[str, Any]) -> pd.DataFrame:
        return self.run_at(self.route(query, variables), query)

    def probe(self, query: str, variables: Mapping[str, Any], seconds: float) -> pd.DataFrame:
        return self.run_at(self.route(query, variables), query, seconds)

    def dialect_of(self, query: str) -> str:
        return self.route(query, {}).syntax

    def run_at(self, route: Route, query: str, seconds: float | None = None) -> pd.DataFrame:
        """Run a query. With `seconds`, it is a probe."""
        if route.home is None:
            return DuckDB().run(query, route.frames, seconds)
        if route.home.place.file:
            return self._file_of(route.home).run(query, route.frames, seconds)
        sent = {name: _sendable(name, frame, query) for name, frame in route.frames.items()}
        named = {"frames": sent} if sent else {}
        if seconds is None:
            return pd.DataFrame(self._host["sql"](query, **named))
        return pd.DataFrame(self._host["_probe"](query, seconds, **named))

    def route(self, query: str, variables: Mapping[str, Any]) -> Route:
        if not isinstance(query, str):
            raise TypeError("sql takes one query, as text")
        given, own = _named(query, self._tables), _named(query, variables)
        stored = {name: one for name, one in given.items() if isinstance(one, InDatabase)}
        frames = _frames(given, own)
        everywhere = [one for one in self._tables.values() if isinstance(one, InDatabase)]
        if everywhere and (frames or len({one.place.database for one in stored.values()}) > 1):
            from sql_parsing import names_read

            # Some of these names may be those of columns.
            read = names_read(query, {one.place.syntax for one in everywhere})
            stored = {name: one for name, one in stored.items() if name.lower() in read} or {
                name: one for name, one in stored.items() if not read & {*map(str.lower, frames)}
            }
            frames = {name: one for name, one in frames.items() if name.lower() in read}
        if len({one.place.database for one in stored.values()}) > 1:
            raise ValueError(
                f"{', '.join(stored)} lie in different databases: query each, and join the results"
            )
        homes = [*stored.values()] or ([] if frames else everywhere)
        return Route(homes[0] if homes else None, frames)

    def duckdb_connections(self) -> list[Any]:
        """Return a connection to each DuckDB that is open in this process."""
        engines = [*self._files.values(), *([DuckDB()] if "duckdb" in sys.modules else [])]
        return [one.connection for one in engines if isinstance(one, DuckDB)]

    def _file_of(self, home: InDatabase) -> DuckDB | SQLite:
        place = home.place
        if place.database not in self._files:
            assert place.file
            engine = SQLite(place.file) if place.syntax == "sqlite" else DuckDB(place.file)
            for name, table in self._tables.items():
                is_here = isinstance(table, InDatabase) and table.place.database == place.database
                if is_here and table.place.source:
                    engine.alias(name, table.place.source)
            self._files[place.database] = engine
        return self._files[place.database]


def _named(query: str, known: Mapping[str, Any]) -> dict[str, Any]:
    """Return the frames, relations and tables of databases whose names a query holds."""
    text = query.replace('""', '"').lower()
    return {
        name: table
        for name, table in known.items()
        if isinstance(table, pd.DataFrame | InDatabase) or is_relation(table)
        if _holds(text, name.lower().rpartition(".")[2] if isinstance(table, InDatabase) else name)
    }


def _holds(text: str, name: str) -> bool:
    name = name.lower()
    return name in text and bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))


def _frames(given: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Return the tables and variables that are no database's, whose own names win."""
    known = {name.lower(): table for name, table in given.items()}
    frames = {name: table for name, table in given.items() if not isinstance(table, InDatabase)}
    for name, mine in own.items():
        table = known.get(name.lower())
        if table is None and not isinstance(mine, InDatabase):
            frames[name] = mine
        elif not (table is None or table is mine or isinstance(table, InDatabase)):
            raise ValueError(
                f"{name} is both a table and a variable of yours. "
                "Give the variable another name, and del the old one"
            )
    return frames


def _sendable(name: str, frame: Any, query: str) -> pd.DataFrame:
    """Return the columns of a frame that a server needs for a query."""
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"{name} is too large to send: query it alone, and join the result")
    if re.search(r"(?i)(select|distinct|[.,])\s*\*|\bnatural\b", query):
        return frame.reset_index(drop=True)
    used = [column for column in frame.columns if _holds(query.lower(), str(column))]
    return frame[used or frame.columns[:1]].reset_index(drop=True)
