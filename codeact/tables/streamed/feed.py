"""What a file that is read in parts provides."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from codeact.core.table.notes import Note
from codeact.core.table.record import Origin
from codeact.tables.grid import Grid
from codeact.tables.layout.blocks import Block


@dataclass(frozen=True)
class Piece:
    number: int
    share: float
    """Of the file, up to its end."""
    is_last: bool
    grid: Callable[[list[Note]], Grid]
    """Its records, with a column for each name. Several are worked out at once."""


class Feed(Protocol):
    @property
    def head(self) -> Block:
        """The names, and what was said in finding them."""

    @property
    def origin(self) -> Origin:
        """It is complete once all the pieces have been seen."""

    @property
    def notes(self) -> list[Note]: ...

    def pieces(self) -> Iterator[Piece]:
        """The same ones each time."""
