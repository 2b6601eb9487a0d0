"""The types of value that options take: how each is written, checked and completed.

No error quotes a value, since that may be a secret.
"""

import math
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadingKeywords
from codeact.core.text import closest

MIN_MEMORY = 512 * 2**20
"""The least that a sandbox needs to import pandas."""

Paths = Literal["files", "folders", "none"]


@dataclass(frozen=True)
class OptionType:
    """What an option's value is, in Python, on the command line and in the settings file."""

    metavar: str
    """The value's name in the help. A switch has none."""
    expects: str = "a text"
    """The words that follow "takes" in an error."""
    annotation: Any = str
    """The type of the value in the settings file."""
    convert: Callable[[Any], Any] = lambda value: value
    """Returns the value in its usual form, or raises TypeError or ValueError."""
    collect: Callable[[Sequence[str]], Any] | None = None
    """For a flag that may be repeated: makes one value of all that were typed."""
    choices: Collection[str] = ()
    """The values that Tab offers."""
    paths: Paths = "none"
    """The paths that Tab offers."""

    def checked(self, value: object) -> Any:
        """Return the converted value. The text of the ValueError follows the option's name."""
        try:
            return self.convert(value)
        except (TypeError, ValueError):
            raise ValueError(self.complaint(value)) from None

    def complaint(self, value: object) -> str:
        meant = closest(str(value), self.choices)
        return f"takes {self.expects}." + (f' Did you mean "{meant}"?' if meant else "")


def text(metavar: str, choices: Collection[str] = ()) -> OptionType:
    """Return the type of any text, where an empty one stands for no value."""
    return OptionType(metavar, convert=lambda v: os.fsdecode(v).strip() or None, choices=choices)


def one_of(metavar: str, choices: Collection[str]) -> OptionType:
    """Return the type of a text that must be among the choices."""

    def convert(value: str) -> str:
        if value not in choices:
            raise ValueError
        return value

    return OptionType(metavar, f"one of {', '.join(choices)}", str, convert, choices=choices)


def bytes_in(size: object) -> int | None:
    """Return the bytes in a size such as `512m` or `4 GiB`, or None if it is no size."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([kmgt])i?)?b?", str(size).strip().lower())
    return int(float(found[1]) * 1024 ** " kmgt".index(found[2] or " ")) if found else None


def _switch(value: object) -> bool:
    if value not in (True, False):
        raise ValueError
    return bool(value)


def _positive(value: float) -> float:
    if not 0 < value < math.inf:
        raise ValueError
    return value


def _count(value: float) -> int:
    if _positive(value) != int(value):  # Python users may write 1e6
        raise ValueError
    return int(value)


def _size(value: object) -> str:
    if (bytes_in(value) or 0) < MIN_MEMORY:
        raise ValueError
    return str(value)


def _spark_address(value: str) -> str:
    if not re.fullmatch(r"sc://[^/\s@]+(/\S*)?", value):
        raise ValueError
    return value


def _packages(value: str | Iterable[str]) -> tuple[str, ...]:
    names = map(str.strip, [value] if isinstance(value, str) else value)
    return tuple(dict.fromkeys(filter(None, names)))


def _pairs(value: object) -> dict[str, str]:
    if not isinstance(value, Mapping) or not all(map(str.strip, [*value, *value.values()])):
        raise ValueError
    return dict(value)


def _typed_pairs(pairs: Sequence[str]) -> dict[str, str]:
    return {name.strip(): value.strip() for name, _, value in (p.partition("=") for p in pairs)}


def _typed_column_types(pairs: Sequence[str]) -> dict[str, str]:
    if odd := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f"--type takes a column and its type, as postcode=text, not {odd[0]!r}.")
    return {column: kind for column, _, kind in (pair.rpartition("=") for pair in pairs)}


def _typed_per_file(entries: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Collect entries such as `book.xlsx/Q1:header-row=3` as the keywords of each place."""
    flags = {name.replace("_", "-"): name for name in ReadingKeywords.__annotations__}
    flags = {"type": flags.pop("types")} | {f: n for f, n in flags.items() if n != "per_file"}
    places: dict[str, dict[str, Any]] = {}
    for entry in entries:
        found = re.fullmatch(rf"(.+?):(?:--)?({'|'.join(flags)})(?:=(.+))?", entry)
        if not found or (found[3] is None) != (found[2] in ("raw", "keep-totals")):
            raise InputError(
                "--for takes a file or FILE/SHEET, a colon and a reading option, as "
                f"costs.csv:header-row=3 or book.xlsx/Q1:keep-totals, not {entry!r}."
            )
        own, name, value = places.setdefault(found[1], {}), flags[found[2]], found[3]
        if name == "types":
            own[name] = own.get(name, {}) | _typed_column_types([value])
        elif name == "sheet":
            own[name] = [*own.get(name, []), value]
        else:
            own[name] = value or True
    return places


SWITCH = OptionType("", "true or false", bool, _switch)
COUNT = OptionType("N", "a whole number above zero", int, _count)
SECONDS = OptionType("SECONDS", "a number of seconds above zero", float, _positive)
SIZE = OptionType("SIZE", 'a size of 512m or more, such as "4g"', str | int, _size)
PATH = OptionType("PATH", "a file's path", str, os.fspath, paths="files")
RUN = OptionType("RUN", choices=["last"], paths="files")
NAMES = OptionType("NAME", collect=list)
FUNCTIONS = OptionType("MODULE:FUNCTION", collect=list, paths="files")
SPARK_ADDRESS = OptionType(
    "sc://HOST:PORT", "a Spark Connect address, such as sc://localhost:15002", str, _spark_address
)
PACKAGES = OptionType(
    "NAME", 'a list of names, such as ["geopandas", "shapely>=2"]', list[str] | str, _packages, list
)
ROLES = OptionType(
    "ROLE=MODEL", "a model for each role, such as critic=NAME", dict[str, str], _pairs, _typed_pairs
)
MATCHES = OptionType(
    "NEW=OLD", "two names of a column, such as Net=amount", dict[str, str], _pairs, _typed_pairs
)
COLUMN_TYPES = OptionType("COLUMN=TYPE", collect=_typed_column_types)
PER_FILE = OptionType("FILE:OPTION=VALUE", collect=_typed_per_file)
