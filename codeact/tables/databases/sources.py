"""Tells databases and web addresses from files. Only a `str` can be an address or a name."""

import io
import os
import re
from pathlib import Path

from codeact.core.errors import InputError
from codeact.core.settings.databases import (
    NAMED,
    Address,
    is_address,
    is_database_address,
    parse_address,
)
from codeact.core.settings.file import examine_config, read_config
from codeact.core.table.origin import Input
from codeact.core.text import nearest
from codeact.tables.databases.snapshots import START_BYTES, format_of, start_of
from codeact.tables.engines import DUCKDB_FILE, SQLITE


def is_link(text: str) -> bool:
    """Whether a text is an address or a database's name in the settings, and so is no path."""
    if os.path.lexists(text):
        return False
    return is_address(text) or text.startswith(NAMED) or text in examine_config().databases


def label_of(link: str) -> str:
    """Return what to call an address or a name, which leaves out whatever may be a secret."""
    if is_database_address(link):
        return parse_address(link).label
    return re.sub(r"(?s)://(?:.*@)?([^/?#]*).*", r"://\1/…", link)


def server_named_by(source: object) -> Address | None:
    """Return the address that a source is, or that it names in the settings file."""
    if isinstance(source, Address):
        if source.is_isolated and not re.fullmatch(r"[\w.:-]+", source.host):
            raise InputError("A database's host is a name or an IP address. Check it.")
        return source
    if not isinstance(source, str):
        return None
    if is_database_address(source):
        return parse_address(source)
    name = source.removeprefix(NAMED)
    if not re.fullmatch(r"\w[\w-]*", name):
        return None
    if os.path.lexists(source):
        if source in examine_config().databases:
            raise InputError(
                f"{source} is both a file and a database of your settings. "
                f"Write ./{source} or {NAMED}{source}."
            )
        return None
    named = read_config().databases
    if name in named:
        return named[name].address()
    if name != source:
        known = f"There are {nearest(name, named)}" if named else f"Add [databases.{name}] to it"
        raise InputError(f"The settings file names no database {name}. {known}.")
    return None


def database_file(source: object) -> Input | None:
    """Return the input that a source names, if it is a SQLite or DuckDB file."""
    if isinstance(source, io.BytesIO) and format_of(bytes(source.getbuffer()[:START_BYTES])):
        name = str(getattr(source, "name", "database"))
        return Input(name, name, source.getvalue())
    if not isinstance(source, str | os.PathLike):
        return None
    label = os.fspath(source)
    if isinstance(source, str):  # SQLAlchemy spells a file's address so.
        label = re.sub(r"^(sqlite|duckdb):///", "", source)
    path = Path(os.path.expanduser(label))  # noqa: PTH111 (never raises)
    return Input(str(label), path.name, path) if format_of(start_of(path)) else None


def identify(source: object) -> tuple[str, str] | None:
    """Return what a saved run would call a database and its engine, or None for another source."""
    if address := server_named_by(source):
        return address.label, address.engine
    if file := database_file(source):
        engine = SQLITE if format_of(start_of(file.content)) == "sqlite" else DUCKDB_FILE
        return file.path or file.name, engine.name
    return None
