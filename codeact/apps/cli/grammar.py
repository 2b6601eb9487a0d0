"""What a command line is made of. The parser, the help and the completion all read these."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from codeact.apps.cli.overview import SUMMARIES

Given = Mapping[str, Any]
"""A command's values by their keys. What was not given is None."""
Offer = Collection[str] | Callable[[str], Collection[str]]
"""The values that Tab offers; or a function of what is typed, which finds them."""
Paths = Literal["files", "folders", "none"]


@dataclass(frozen=True)
class Option:
    flag: str
    metavar: str
    """Empty for a switch."""
    help: str
    kind: type = str
    to: str = ""
    """Its field of `Settings`, or its keyword, if that is not named as the flag is."""
    convert: Callable[[Any], Any] = lambda value: value
    default: object = None
    """For the help. It is `Settings` or the command that applies it."""
    most: int | None = None
    is_repeated: bool = False
    is_negatable: bool = False
    offer: Offer = ()
    paths: Paths = "none"

    @property
    def key(self) -> str:
        return self.to or self.flag[2:].replace("-", "_")

    @property
    def flags(self) -> tuple[str, ...]:
        return (self.flag, f"--no-{self.flag[2:]}") if self.is_negatable else (self.flag,)


@dataclass(frozen=True)
class Argument:
    key: str
    metavar: str
    """As in the usage line: [brackets] make it optional, and ... repeats it."""
    help: str
    offer: Offer = ()
    paths: Paths = "none"

    @property
    def is_optional(self) -> bool:
        return self.metavar.startswith("[")

    @property
    def is_repeated(self) -> bool:
        return self.metavar.endswith("...")

    @property
    def name(self) -> str:
        return self.metavar.removesuffix("...").strip("[]")


@dataclass(frozen=True)
class Command:
    name: str
    action: Callable[[Given], int]
    arguments: Sequence[Argument]
    groups: Mapping[str, Sequence[Option]]
    examples: Mapping[str, str]
    """Each command line, under what it is for."""

    @property
    def summary(self) -> str:
        return SUMMARIES[self.name]

    @property
    def options(self) -> Iterator[Option]:
        return (option for group in self.groups.values() for option in group)
