"""Where a figure is from: its cell, and its rows.

Saved runs hold these fields by name, so read records/format.py before you change one.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Citation:
    """Where a figure of the answer is from; `source` is None if nothing supports it."""

    figure: str
    source: Literal["cell", "question", "code", "profile", "replay", "arithmetic"] | None
    cell: int | None = None
    question: int | None = None
    """Which of the conversation's questions the cell belongs to, from 1."""
    labels: tuple[str, ...] = ()
    """The labels of a quoted figure's row, and then its column, as the cell showed them."""
    operands: tuple[str, ...] = ()
    """The figures from which codeact worked this one out, if the source is `arithmetic`."""


@dataclass(frozen=True)
class FirstRows:
    """How many rows of a table went into a figure, and which come first. It holds no cell."""

    table: str
    columns: tuple[str, ...]
    count: int | None
    positions: tuple[int, ...]
    query: str | None = None


@dataclass(frozen=True)
class FigureRows:
    citation: int
    """The figure's index among the answer's citations."""
    steps: str
    tables: tuple[FirstRows, ...]
