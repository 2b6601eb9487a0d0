"""A database server. Each query runs in a read-only transaction, which is always rolled back."""

import abc
import contextlib
import functools
import secrets
import threading
from collections.abc import Generator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from codeact.core import paths
from codeact.core.errors import InputError, SandboxError, one_line
from codeact.core.settings.databases import Address
from codeact.core.table.record import Table
from codeact.core.threads import in_background
from codeact.tables.databases.database import Database, Rows
from codeact.tables.databases.guard import Functions, rewritten
from codeact.tables.engines import limits
from codeact.tables.engines.guard import PREFIX
from codeact.tables.engines.limits import Refused

if TYPE_CHECKING:
    import pandas as pd

CONNECT_SECONDS = 10


class Server(Database):
    """The part that does not depend on the driver. A `link` is the driver's own connection."""

    errors: tuple[type[Exception], ...]
    """The driver's exceptions."""

    def __init__(self, address: Address) -> None:
        self.address, self.label, self.identity = address, address.label, address.label
        # The rows cannot be hashed from here, so they never count as the same as before.
        self.fingerprint = secrets.token_hex(32)
        self._tables: dict[str, Table] = {}
        self._failures: tuple[type[Exception], ...] = (OSError, *self.errors)
        self._ranking: dict[str, tuple[list[str], Rows]] = {}
        self._lock = threading.Lock()
        self._link: Any = self._connected()

    @abc.abstractmethod
    def connect(self) -> Any:
        """Return a new link."""

    @abc.abstractmethod
    def is_login_refused(self, error: Exception) -> bool:
        """Whether `connect` failed although a server answered."""

    @abc.abstractmethod
    def is_open(self, link: Any) -> bool: ...

    @abc.abstractmethod
    def begin(self, link: Any, seconds: float) -> None:
        """Start a read-only transaction whose statements the server itself ends after this time."""

    @abc.abstractmethod
    def stream(self, link: Any, query: str, names: list[str]) -> Generator[Sequence[Any]]:
        """Yield a query's rows as they arrive, and fill in the names of its columns."""

    @abc.abstractmethod
    def interrupt(self, link: Any) -> None:
        """Cancel the link's query on the server. This is called from another thread."""

    @abc.abstractmethod
    def message(self, error: Exception) -> str: ...

    @abc.abstractmethod
    def list_functions(self) -> Functions: ...

    @abc.abstractmethod
    def rights_to_write(self) -> list[str]:
        """Return the role's rights beyond reading, in a few words each."""

    @abc.abstractmethod
    def reader_recipe(self) -> str:
        """Return the SQL that makes a role which can only read."""

    @functools.cached_property
    def functions(self) -> Functions:
        return self.list_functions()

    def allow(self, tables: Sequence[Table]) -> None:
        """Let queries use these tables, by their names or their paths."""
        for table in tables:
            assert table.catalog
            for name in (table.name, ".".join(table.catalog.path)):
                self._tables[name] = table
                self._tables.setdefault(name.lower(), table)

    def sql(
        self, query: str, frames: Mapping[str, "pd.DataFrame"], seconds: float, is_probe: bool
    ) -> "pd.DataFrame":
        """Run a cell's query, or a probe: one that a check asks about the last query."""
        sent = rewritten(query, self.engine, self._tables, self.functions, frames)
        if is_probe:
            names, rows = self._ranking.get(sent.text) or self._run(sent.text, seconds, True)
        elif wider := sent.with_runners_up:
            # The server adds up every group anyway, and so need not do it again for the check.
            names, rows = self._run(wider, seconds, is_limited=True)
            self._ranking, rows = {wider: (names, rows)}, rows[:1]
        else:
            self._ranking = {}
            names, rows = self._run(sent.text, seconds, is_limited=True)
        frame_of = paths.sandbox_module("sql_values").frame_of
        frame: pd.DataFrame = frame_of(names, rows, sent.quotients)
        return frame

    def fetch(self, query: str, seconds: float) -> Rows:
        return self._run(query, seconds, is_limited=False)[1]

    def close(self) -> None:
        link, self._link = self._link, None
        if link is not None and self._lock.locked():
            with contextlib.suppress(Exception):
                in_background(lambda: self.interrupt(link)).result(limits.CANCEL_SECONDS)
        elif link is not None:
            with contextlib.suppress(*self.errors):
                link.close()

    def _run(self, query: str, seconds: float, is_limited: bool) -> tuple[list[str], Rows]:
        with self._lock:
            link = self._begun(seconds)
            job = in_background(lambda: self._read(link, query, is_limited))
            try:
                return limits.wait_for(job, seconds)
            except self.errors as error:
                if self.is_open(link):
                    raise Refused(self._cause(error)) from None
                raise Refused(
                    "the connection to the database was lost during the query "
                    f"({self._cause(error)}). The next query makes a new one"
                ) from None
            finally:
                if not job.done():
                    limits.cancel(job, lambda: self.interrupt(link))
                if not (job.done() and self.is_open(link)):
                    self._link = None

    def _begun(self, seconds: float) -> Any:
        """Return a link in a new transaction. One that was dropped while idle is replaced."""
        if link := self._link:
            self._link = None
            with contextlib.suppress(TimeoutError, *self.errors):
                in_background(lambda: self.begin(link, seconds)).result(CONNECT_SECONDS)
                self._link = link
        if self._link is None:
            try:
                fresh = self._connected()
                in_background(lambda: self.begin(fresh, seconds)).result(CONNECT_SECONDS)
            except InputError as error:  # No other query would fare better.
                raise SandboxError(error) from None
            except self._failures as error:
                raise self._absent(error) from None
            self._link = fresh
        return self._link

    def _read(self, link: Any, query: str, is_limited: bool) -> tuple[list[str], Rows]:
        names, rows, size = list[str](), list[Sequence[Any]](), 0
        try:
            with contextlib.closing(self.stream(link, query, names)) as stream:
                for row in stream:
                    rows.append(row)
                    if is_limited:
                        size += sum(len(str(cell)) for cell in row)
                        limits.check_size(size)
                        limits.check_rows(len(rows), limits.most_rows(self.engine, len(row)))
        finally:
            if self.is_open(link):
                link.rollback()
        return names, rows

    def _connected(self) -> Any:
        try:
            return in_background(self.connect).result(CONNECT_SECONDS + 2)
        except self._failures as error:
            if self.is_login_refused(error):
                raise InputError(
                    f"The database {self.label} refuses the login ({self._cause(error)}). "
                    "Check the user, the password and the database's name."
                ) from None
            raise self._absent(error) from None

    def _absent(self, error: Exception) -> SandboxError:
        return SandboxError(
            f"The database {self.label} does not answer "
            f"({self._cause(error) or 'no reply in time'}). Check the address, and that it runs."
        )

    def _cause(self, error: Exception) -> str:
        said = self.message(error).replace(f"{PREFIX}_", "").replace(PREFIX, "")
        if len(self.address.password) > 3:
            said = said.replace(self.address.password, "…")
        return one_line(said, 500)
