"""A column as its distinct texts, so that each is read once."""

import functools

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.tables.grid import Array, Mask, to_mask

SAMPLE = 4000


class Distinct:
    """A column's distinct `texts`, and the way from them back to its rows.

    `texts` is the column itself if nearly all cells differ, or if some are stored as numbers.
    """

    def __init__(self, column: pa.ChunkedArray, stored: Mask | None = None) -> None:
        self.column, self.texts, self.stored = column, column, stored
        self.tally: pa.StructArray | None = None
        """The distinct texts with their counts."""
        self.sample: list[str] = []
        """Cells from all parts of a long column."""
        if len(column) > SAMPLE:
            starts = np.linspace(0, len(column) - 100, SAMPLE // 100, dtype=int)
            self.sample = [text for at in starts for text in column.slice(at, 100).to_pylist()]
        if len(column) and stored is None and self._has_repeats():
            self.tally = column.value_counts()
            self.texts = pa.chunked_array([self.tally.field("values")])

    def _has_repeats(self) -> bool:
        """Whether the sample has many repeats. Of n distinct texts, s have about s² / 2n."""
        repeats = len(self.sample) - len(set(self.sample))
        is_few = repeats > SAMPLE * 0.2 or 2 * repeats * len(self.column) > 20 * SAMPLE**2
        return is_few or not self.sample

    @functools.cached_property
    def _index(self) -> pa.ChunkedArray | None:
        """The index of each row's text. A column of tidy labels never needs it."""
        return None if self.texts is self.column else pc.index_in(self.column, self.texts.chunk(0))

    @functools.cached_property
    def counts(self) -> Array:
        """How many cells hold each text."""
        if self.tally is None:
            return np.ones(len(self.texts), np.uint8)
        return np.asarray(self.tally.field("counts"))

    def by_row(self, values: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
        values = pa.chunked_array([values]) if isinstance(values, pa.Array) else values
        return values if self._index is None else values.take(self._index)

    def count(self, flags: Mask) -> int:
        return int(self.counts[flags].sum()) if flags.any() else 0

    def rows(self, flags: Mask) -> Array:
        return np.flatnonzero(to_mask(self.by_row(pa.array(flags))))
