"""The interface of a file that is read in parts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from codeact.core.table.notes import Note
from codeact.core.table.origin import Origin
from codeact.tables.grid import Grid
from codeact.tables.layout.blocks import Block


@dataclass(frozen=True)
class Piece:
    number: int
    share: float
    """The share of the file that has been read at the end of this piece."""
    is_last: bool
    grid: Callable[[list[Note]], Grid]
    """Parses the piece, with a column for each name. Several pieces are parsed at once."""


class Feed(Protocol):
    @property
    def head(self) -> Block:
        """The column names, with the notes from finding them."""

    @property
    def origin(self) -> Origin:
        """The table's origin, which is complete once all the pieces have been seen."""

    @property
    def notes(self) -> list[Note]: ...

    def pieces(self) -> Iterator[Piece]:
        """Yield the file's pieces, which are the same on every call."""
