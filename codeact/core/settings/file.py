"""Finds and reads the settings file. The working folder has no say: it may come from anyone."""

import codecs
import contextlib
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from codeact.core.errors import InputError
from codeact.core.settings.databases import NamedDatabase, named_databases
from codeact.core.settings.endpoints import Endpoint
from codeact.core.text import printable

VERSION = 1
MAX_BYTES = 2**20


class ConfigError(Exception):
    """The settings file cannot be read at all. The text says how to mend it."""


@dataclass(frozen=True)
class Config:
    """What the settings file holds."""

    path: Path
    exists: bool = False
    values: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The defaults, by the names of the fields of `Settings`."""
    models: Mapping[str, Endpoint] = field(default_factory=dict)
    faults: Sequence[str] = ()
    databases: Mapping[str, NamedDatabase] = field(default_factory=dict)


def read_config() -> Config:
    """Return the file's contents. One fault refuses it: a mistyped `private` must not send data."""
    config = examine_config()
    if config.faults:
        more = " `codeact doctor` lists the other faults." if len(config.faults) > 1 else ""
        raise InputError(f"{printable(str(config.path))}: {config.faults[0]}{more}")
    return config


def examine_config() -> Config:
    """Return the file's contents, or its faults."""
    path, is_named = _location()
    try:
        if (data := _content(path, is_named)) is None:
            return Config(path)
        table = _parsed(data)
        _check_version(table.pop("version", VERSION))
    except ConfigError as error:
        return Config(path, True, faults=[_one_line(str(error))])

    from codeact.core.settings.schema import validate  # Without a file, pydantic can wait.

    databases, database_faults = named_databases(table.pop("databases", {}))
    values, models, faults = validate(table)
    if ":" in values.get("strategy", ""):
        values["strategy"] = str(path.parent / os.path.expanduser(values["strategy"]))  # noqa: PTH111
    if "definitions" in values:
        values["definitions"] = str(path.parent / os.path.expanduser(values["definitions"]))  # noqa: PTH111
    return Config(
        path, True, values, models, [*map(_one_line, faults + database_faults)], databases
    )


def model_names() -> list[str]:
    """Return the names of the named models, unchecked, which is quick enough for a press of Tab."""
    with contextlib.suppress(ConfigError):
        models = _parsed(_content(*_location()) or b"").get("models")
        if isinstance(models, dict):
            return [name for name in models if name.isprintable()]
    return []


def _location() -> tuple[Path, bool]:
    """Return the file's path, and whether the user named it."""
    if named := os.environ.get("CODEACT_CONFIG", "").strip():
        return Path(os.path.expanduser(named)).absolute(), True  # noqa: PTH111
    return platformdirs.user_config_path("codeact") / "config.toml", False


def _content(path: Path, is_named: bool) -> bytes | None:
    """Return the file's bytes, or None if there is no file and none was asked for."""
    if not path.is_absolute():
        raise ConfigError("this would depend on the working folder. Set XDG_CONFIG_HOME in full.")
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        if is_named or not isinstance(error, FileNotFoundError | NotADirectoryError):
            fix = "Check CODEACT_CONFIG" if is_named else "Mend or remove it"
            raise ConfigError(f"the settings cannot be read ({error.strerror}). {fix}.") from None
    if (misnamed := path.with_suffix(".toml.txt")).is_file():  # Notepad saves it so.
        raise ConfigError(f"{misnamed.name} lies in its place, and is not read. Rename it.")
    return None


def _parsed(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_BYTES:
        raise ConfigError("this is too large for a settings file. Name another.")
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # A legacy encoding does no harm in a comment. A value that it spoils is refused later.
    text = data.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # Only the line's key is quoted, since its value may be a secret.
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
        key = re.match(r"\s*([A-Za-z][\w.-]{0,23})\s*[=:]", line)
        fix = 'Write each key once, as key = "text", key = 5 or key = true'
        what = key[1] if key else "this"
        raise ConfigError(f"{what} is not valid TOML: {error}. {fix}.") from None


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise ConfigError(f"version takes the number {VERSION}, with no quotes.")
    if version > VERSION:
        raise ConfigError(f"version is {version}, and this codeact reads {VERSION}. Upgrade it.")


def _one_line(fault: str) -> str:
    return printable(" ".join(fault.splitlines()))
