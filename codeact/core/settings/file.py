"""Finds and reads the settings file. The working folder has no say: it may come from anyone."""

import codecs
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from codeact.core.errors import InputError
from codeact.core.settings.endpoints import Place
from codeact.core.settings.keys import Slip, checked
from codeact.core.text import printable

MAX_BYTES = 2**20


@dataclass(frozen=True)
class Config:
    path: Path
    exists: bool = False
    values: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """By the names of the fields of `Settings`."""
    models: Mapping[str, Place] = field(default_factory=dict)
    faults: Sequence[str] = ()


def read_config() -> Config:
    """One fault refuses the whole file: a mistyped `private` must not send the data."""
    config = examine_config()
    if config.faults:
        more = " `codeact doctor` lists the other faults." * (len(config.faults) > 1)
        raise InputError(f"{printable(str(config.path))}: {config.faults[0]}{more}")
    return config


def examine_config() -> Config:
    named = os.environ.get("CODEACT_CONFIG", "").strip()
    usual = platformdirs.user_config_path("codeact") / "config.toml"
    path = Path(os.path.expanduser(named)).absolute() if named else usual  # noqa: PTH111
    try:
        if (data := _content(path, bool(named))) is None:
            return Config(path)
        values, models, faults = checked(_parsed(data), path.parent)
    except Slip as slip:
        values, models, faults = {}, {}, [str(slip)]
    return Config(path, True, values, models, [printable(" ".join(f.splitlines())) for f in faults])


def _content(path: Path, is_named: bool) -> bytes | None:
    if not path.is_absolute():
        raise Slip("this would depend on the working folder. Set XDG_CONFIG_HOME in full.")
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        if is_named or not isinstance(error, FileNotFoundError | NotADirectoryError):
            fix = "Check CODEACT_CONFIG" if is_named else "Mend or remove it"
            raise Slip(f"the settings cannot be read ({error.strerror}). {fix}.") from None
    if (misnamed := path.with_suffix(".toml.txt")).is_file():  # as Notepad saves it
        raise Slip(f"{misnamed.name} lies in its place, and is not read. Rename it.")
    return None


def _parsed(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_BYTES:
        raise Slip("this is too large for a settings file. Name another.")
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
        raise Slip(f"{key[1] if key else 'this'} is not valid TOML: {error}. {fix}.") from None
