"""The databases that one conversation has open."""

import contextlib
import functools
import hashlib
import importlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from codeact.core import paths
from codeact.core.errors import InputError
from codeact.core.progress import Progress, Tell
from codeact.core.scratch import Scratch
from codeact.core.settings.databases import Address
from codeact.core.table.record import Table
from codeact.tables.databases.database import Database
from codeact.tables.databases.sources import database_file, server_named_by
from codeact.tables.databases.survey import SURVEY_SECONDS, describe
from codeact.tables.engines.limits import Refused

if TYPE_CHECKING:
    import pandas as pd

    from codeact.tables.databases.server import Server

_DRIVERS = {"postgresql": ("PostgreSQL", "postgres"), "mysql": ("MySQL", "mysql")}
"""The class of each kind of server, and the extra that installs its driver."""


def connect(address: Address) -> "Server":
    name, extra = _DRIVERS[address.engine]
    try:
        module = importlib.import_module(f"codeact.tables.databases.{address.engine}")
    except ImportError as error:
        raise InputError(
            f"{name} needs the extra `{extra}`: "
            f"pip install '.[{extra}]' in codeact's source folder."
        ) from error
    server: Server = getattr(module, name)(address)
    return server


class Databases:
    def __init__(self, tell: Tell, surveys: bool = True) -> None:
        """Without `surveys`, a table has only what the catalog lists until more is wanted."""
        self._tell, self._survey_seconds = tell, SURVEY_SECONDS if surveys else 0
        self.servers: dict[Server, list[Table]] = {}
        self.are_open = False
        self._opened = contextlib.ExitStack()

    @functools.cached_property
    def _scratch(self) -> Scratch:
        return self._opened.enter_context(contextlib.closing(Scratch()))

    def attach(self, source: object, taken: Sequence[str]) -> list[Table]:
        """Open a database, and return its tables under names that are not `taken`."""
        if not (address := server_named_by(source)):
            from codeact.tables.databases.files import open_file

            file = database_file(source)
            assert file
            self._tell(Progress(f"Reading {file.name}", 0, 0))
            return self._described(open_file(file, self._scratch.folder()), taken)
        for known, tables in self.servers.items():
            if known.address == address:
                return tables
        self._tell(Progress(f"Looking at the tables of {address.label}", 0, 0))
        server = connect(address)
        self.servers[server] = self._described(server, taken)
        server.allow(self.servers[server])
        return self.servers[server]

    def sql(
        self,
        query: str,
        frames: Mapping[str, "pd.DataFrame"],
        seconds: float,
        is_probe: bool = False,
    ) -> "pd.DataFrame":
        """Run a query on the server whose tables it names."""
        server, *others = self.servers
        if others:
            syntaxes = {one.engine.syntax for one in self.servers}
            read = paths.sandbox_module("sql_parsing").names_read(query, syntaxes)
            named = (
                s for s, tables in self.servers.items() if read & {t.name.lower() for t in tables}
            )
            server = next(named, server)
        return server.sql(query, frames, seconds, is_probe)

    def close(self) -> None:
        self._opened.close()

    def _described(self, database: Database, taken: Sequence[str]) -> list[Table]:
        self._opened.callback(database.close)
        try:
            tables = describe(database, taken, self._survey_seconds)
        except Refused as error:
            raise InputError(
                f"The tables of {database.label} cannot be listed ({error})."
            ) from None
        if not tables:
            raise InputError(f"The database {database.label} has no table that you may read.")
        self.are_open = True
        return tables


def place_of(table: Table) -> dict[str, Any]:
    """Return what the sandbox must know to send a query to a table: no address, and no secret."""
    assert table.engine
    catalog, syntax = table.catalog, table.engine.syntax
    if catalog is None:
        return {"database": syntax, "syntax": syntax, "snapshot": None, "source": None}
    is_renamed = table.name != catalog.path[-1]
    return {
        "database": hashlib.sha256(f"{catalog.database}{table.origin.sha256}".encode()).hexdigest(),
        "syntax": syntax,
        "snapshot": catalog.snapshot,
        "source": table.engine.quote(*catalog.path) if is_renamed else None,
    }
