"""The line of its file, or the row of its sheet, on which each of a table's rows starts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Lines:
    """Line numbers, counted from 1 as an editor shows them. A regular file takes a single run."""

    runs: tuple[tuple[int, int, int], ...] = ()
    """The first line, the step and the number of rows of each evenly spaced stretch."""
    word: str = "line"
    """What the user calls one: a "line" of a text file, or a "row" of a sheet."""

    @classmethod
    def of(cls, lines: NDArray[Any], word: str = "line") -> Self:
        if len(lines) < 2:
            return cls(tuple((int(line), 1, 1) for line in lines), word)
        steps = np.diff(lines.astype(np.int32, copy=False) if lines.itemsize <= 4 else lines)
        starts = np.concatenate([[0], np.flatnonzero(steps[1:] != steps[:-1]) + 1])
        counts = np.diff(starts, append=len(lines))
        runs = zip(lines[starts].tolist(), steps[starts].tolist(), counts.tolist(), strict=True)
        return cls(tuple(runs), word)

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        """Return the lines of a file that was read in these parts."""
        first, *others = parts
        return cls(tuple(run for part in (first, *others) for run in part.runs), first.word)

    def __len__(self) -> int:
        return sum(count for _, _, count in self.runs)

    def at(self, positions: ArrayLike) -> NDArray[np.int64]:
        """Return the lines of the rows at these positions in the table."""
        firsts, steps, counts = np.array(self.runs, np.int64).reshape(-1, 3).T
        starts, wanted = counts.cumsum() - counts, np.asarray(positions, np.int64)
        run = starts.searchsorted(wanted, "right") - 1
        lines: NDArray[np.int64] = firsts[run] + steps[run] * (wanted - starts[run])
        return lines

    def all(self) -> NDArray[np.int64]:
        return self.at(np.arange(len(self)))
