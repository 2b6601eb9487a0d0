"""Collects a sheet whose file names the place of each cell."""

from collections import defaultdict
from collections.abc import Iterator

from codeact.tables import limits
from codeact.tables.grid import Grid, Merge
from codeact.tables.readers.cells import STRAY_CELLS, grid_of


class PlacedCells:
    """A sheet's filled cells. No room is made for the blanks until the size is checked."""

    def __init__(self) -> None:
        self._rows: dict[int, dict[int, object]] = defaultdict(dict)
        self._merges: list[Merge] = []
        self._open_merges: dict[int, Merge] = {}
        """The latest merge that starts in each column."""
        self._width = self.filled = self.lines = 0
        self.hidden: dict[int, bool] = {}

    def put(self, line: int, at: int, value: object, down: int, across: int) -> None:
        if down * across > 1:
            self._open_merges[at] = Merge(line, at, line + down - 1, at + across - 1)
        if value != "":
            self._rows[line][at] = value
            self._width, self.filled = max(self._width, at + 1), self.filled + 1
            if down * across > 1:
                self._merges.append(self._open_merges[at])

    def next_free(self, line: int, at: int) -> int:
        """Return the first column from `at` on that no cell above reaches down into."""
        while (merge := self._open_merges.get(at)) and merge.bottom >= line:
            at = merge.right + 1
        return at

    def grid(self, file: limits.Packed, where: str) -> Grid:
        height = max(self._rows, default=0)
        limits.check_sparse(where, height, self._width, self.filled, STRAY_CELLS)
        return grid_of(self._all_rows(height), file, "row", self._merges, self.hidden)

    def _all_rows(self, height: int) -> Iterator[list[object]]:
        for line in range(1, height + 1):
            row = self._rows.get(line, {})
            yield [row.get(at, "") for at in range(self._width)]
