"""The address of a database server, and the databases that the settings file names."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl, unquote

from codeact.core.errors import InputError

NAMED = "db:"
"""The prefix that marks a source as a name from the settings file."""
_KEYS = ("url", "url-env", "password-env")
_ENGINES = {
    "postgresql": "postgresql",
    "postgres": "postgresql",
    "mysql": "mysql",
    "mariadb": "mysql",
}
# People paste a password as it is, with any @, / or # in it, so it runs to the last @.
_ADDRESS = re.compile(
    r"""(?isx) (?:jdbc:)? (?P<scheme>[a-z]+) (?:\+\w+)? ://
    (?: (?P<user>[^:/?]*) (?: :(?P<password>.*) )? @ )?
    (?P<host> \[[0-9a-f:.]+\] | [\w.%-]* ) (?: :(?P<port>\d{1,5}) )?
    (?: /(?P<database>[^?@]*) )? (?: \?(?P<parameters>.*) )?"""
)


@dataclass(frozen=True)
class Address:
    """Where a database is, and who logs in. As text, it shows no secret."""

    engine: str
    host: str
    port: int | None
    database: str
    user: str = ""
    password: str = field(default="", repr=False)
    parameters: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    name: str | None = None
    """The database's name in the settings file."""
    is_isolated: bool = False
    """Whether the login may use nothing of this machine's: no socket, file or variable."""

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        port = f":{self.port}" if self.port else ""
        return f"{self.engine}://{host}{port}/{self.database}"

    @property
    def label(self) -> str:
        """What messages and saved runs call the database."""
        return f"{NAMED}{self.name}" if self.name else str(self)


@dataclass(frozen=True)
class NamedDatabase:
    """A database of the settings file. Its secret is in an environment variable."""

    name: str
    url: str | None = None
    url_variable: str | None = None
    password_variable: str | None = None

    @property
    def shown(self) -> str:
        return str(parse_address(self.url)) if self.url else f"the address in {self.url_variable}"

    def address(self) -> Address:
        url = self.url or self._secret(self.url_variable).strip()
        if not is_database_address(url):
            raise InputError(f"{self.url_variable} must hold a postgresql:// or mysql:// address.")
        address = replace(parse_address(url), name=self.name)
        if self.password_variable:
            return replace(address, password=self._secret(self.password_variable))
        return address

    def _secret(self, variable: str | None) -> str:
        if value := os.environ.get(variable or ""):
            return value
        raise InputError(f"The database {self.name} needs {variable}, which is not set. Set it.")


def named_databases(tables: object) -> tuple[dict[str, NamedDatabase], list[str]]:
    """Return the databases of the settings file, and their faults. No fault quotes a value."""
    if not isinstance(tables, dict):
        return {}, ["databases holds a table for each, as [databases.NAME]."]
    found, faults = {}, []
    for name, table in tables.items():
        given = table if isinstance(table, dict) else {}
        given = {key.replace("_", "-"): value for key, value in given.items()}
        if fault := _fault(name, given):
            faults.append(f"databases.{name[:40]} {fault}")
        else:
            found[name] = NamedDatabase(name, *(given.get(key) for key in _KEYS))
    return found, faults


def _fault(name: str, table: dict[str, object]) -> str | None:
    no_secrets = (
        "Passwords do not go in this file: put it in an environment variable, and name that, "
        'as password-env = "SHOP_PASSWORD".'
    )
    if not re.fullmatch(r"\w[\w-]*", name):
        return "needs another name: of letters, digits and -."
    if "password" in table:
        return f"holds a password. {no_secrets}"
    if table.keys() - _KEYS or ("url" in table) == ("url-env" in table):
        return 'takes url = "postgresql://HOST/NAME" or url-env, and password-env. Nothing else.'
    for key in table.keys() - {"url"}:
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", str(table[key])):
            return f'takes as {key} the name of an environment variable, such as "SHOP_DB".'
    if "url" in table:
        if not is_database_address(url := str(table["url"])):
            return "takes as url a postgresql:// or mysql:// address."
        try:
            if parse_address(url).password:
                return f"has a password in its url. {no_secrets}"
        except InputError as error:
            return f"has a faulty url. {error}"
    return None


def is_address(text: str) -> bool:
    """Whether a text starts like a URL of any kind."""
    return bool(re.match(r"(?i)(jdbc:)?[a-z][\w+.-]+://", text))


def is_database_address(text: str) -> bool:
    found = re.match(r"(?i)(?:jdbc:)?([a-z]+)(\+\w+)?://", text)
    return bool(found and found[1].lower() in _ENGINES)


def parse_address(url: str) -> Address:
    """Take a database's URL apart. An error quotes none of it, since any part may be a secret."""
    # An @ among the parameters, as in ?user=me@work, does not end a password.
    head, query = url, ""
    if split := re.fullmatch(r"(?s)(.*?://(?:.*@)??[\w.%:\[\]-]*/[^?@/]*)\?(\w+=[^/]*@[^/]*)", url):
        head, query = split[1], split[2]
    found = _ADDRESS.fullmatch(head)
    if not found or int(found["port"] or 0) > 65535:
        raise InputError(
            "The database's address is not understood. Write it as postgresql://HOST:PORT/NAME or "
            "mysql://HOST:PORT/NAME, with USER:PASSWORD and an @ before the host."
        )
    parameters = dict(parse_qsl((query or found["parameters"] or "").replace("+", "%2B")))
    return Address(
        _ENGINES[found["scheme"].lower()],
        unquote(found["host"].strip("[]")),
        int(found["port"]) if found["port"] else None,
        unquote(found["database"] or "").rstrip("/"),
        parameters.pop("user", unquote(found["user"] or "")),
        parameters.pop("password", unquote(found["password"] or "")),
        parameters,
    )
