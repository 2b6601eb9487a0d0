"""Databases that a page names. A password stays in memory, and is asked for after a restart."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, Field

from codeact.core.errors import InputError
from codeact.core.settings.databases import NAMED, Address, is_database_address, parse_address
from codeact.tables import Source
from codeact.tables.databases.sources import server_named_by


class NeedsLogin(InputError):
    """A conversation's database needs its password again."""

    def __init__(self, label: str) -> None:
        super().__init__(f"codeact keeps no password, so log in to {label} again.")
        self.address = parse_address(label)


class Login(BaseModel, extra="forbid", str_max_length=2000):
    """What the user typed into the form for a database."""

    engine: Literal["postgresql", "mysql"]
    host: str
    """A host, or a whole address that was pasted."""
    port: int | None = Field(None, ge=1, le=65535)
    database: str = ""
    user: str = ""
    password: str = Field("", repr=False)

    def address(self) -> Address:
        """Return an address that may use no password, file or socket of this machine's."""
        host = self.host.strip()
        given = parse_address(host if is_database_address(host) else f"{self.engine}://{host}")
        return replace(
            given,
            port=self.port or given.port,
            database=self.database.strip() or given.database,
            user=self.user.strip() or given.user,
            password=self.password or given.password,
            parameters={},
            is_isolated=True,
        )


class Logins:
    """The logins of one conversation. Its stored sources hold only their labels."""

    def __init__(self) -> None:
        self._addresses: dict[str, Address] = {}

    def keep(self, source: str | Address) -> str:
        """Return a source in a form that can be stored, and remember its secret."""
        if not (address := server_named_by(source)):
            return str(source)
        self._addresses[address.label] = address
        return address.label

    def forget(self, address: Address) -> None:
        del self._addresses[address.label]

    def share_with(self, other: "Logins") -> None:
        other._addresses |= self._addresses

    def restored(self, sources: Sequence[str]) -> list[Source]:
        for source in sources:
            if is_database_address(source) and source not in self._addresses:
                raise NeedsLogin(source)
        return [self._addresses.get(source, source) for source in sources]


def servers_among(sources: Sequence[str]) -> list[str]:
    return [one for one in sources if one.startswith(NAMED) or is_database_address(one)]
