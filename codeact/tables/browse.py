"""Pages of a table, sorted and filtered, for a person who scrolls through it."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from codeact.core.errors import InputError
from codeact.core.table.facts import TEXT, is_text
from codeact.core.table.record import Table
from codeact.core.text import quoted
from codeact.tables.engines.duckdb import for_sql
from codeact.tables.parts import read_parquet_part
from codeact.tables.workers import map_parallel

Positions = NDArray[np.int64]

TOP_ROWS = 2000
"""How many rows of a sorted table are found without sorting all of it."""
_SAMPLE_ROWS = 50_000


@dataclass(frozen=True)
class Filter:
    """A test of one column. The ends are included, and a text that is empty tests nothing."""

    column: str
    contains: str = ""
    least: str = ""
    most: str = ""


@dataclass(frozen=True)
class Arrangement:
    filters: tuple[Filter, ...] = ()
    sort: str | None = None
    descending: bool = False


class Browser:
    """Some rows of a table in one arrangement. It keeps their order, so later pages are quick."""

    def __init__(self, table: Table, how: Arrangement, within: Positions | None = None) -> None:
        self._table, self._how, self._kept = table, how, within
        self._pieces = _pieces(table)
        self._starts = np.cumsum([0, *(rows for rows, _ in self._pieces)])
        if how.filters:
            masks = map_parallel(lambda piece: _passing(piece[1](), how.filters), self._pieces)
            passes = np.concatenate(masks)
            self._kept = np.flatnonzero(passes) if within is None else within[passes[within]]
        self.count = int(self._starts[-1]) if self._kept is None else len(self._kept)

    def page(self, start: int, stop: int) -> tuple[Positions, pa.Table]:
        """Return these rows of the arrangement: their positions in the table, and their cells."""
        if self._how.sort is None:
            places = np.arange(min(start, self.count), min(stop, self.count))
        else:
            places = (self._top if stop <= TOP_ROWS else self._order)[start:stop]
        positions = places if self._kept is None else self._kept[places]
        return positions, self._take(positions)

    def _take(self, positions: Positions) -> pa.Table:
        """Take rows piece by piece, since Arrow would first join the pieces of each column."""
        owners = self._starts.searchsorted(positions, "right") - 1
        taken = [
            self._pieces[at][1]().take(positions[owners == at] - self._starts[at])
            for at in np.unique(owners)
        ]
        if not taken:
            return self._table.data.slice(0, 0)
        return pa.concat_tables(taken).take(owners.argsort(kind="stable").argsort())

    @functools.cached_property
    def _keys(self) -> pa.ChunkedArray:
        assert self._how.sort is not None
        parts = [_column(read(), self._how.sort) for _, read in self._pieces]
        keys = pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)
        return keys if self._kept is None else keys.take(self._kept)

    @functools.cached_property
    def _order(self) -> Positions:
        if not is_text(self._keys.type):
            return self._sorted(self._keys)
        # Comparing texts is slow, so only the distinct ones are sorted, and then their ranks.
        coded = self._keys.combine_chunks().dictionary_encode()
        ranks = self._sorted(coded.dictionary).argsort()
        by_row = pa.array(ranks).take(coded.indices).fill_null(len(ranks)).to_numpy()
        # With its position in its low bits, a rank needs no stable sort, which is far slower.
        order: Positions = np.sort(by_row << 32 | np.arange(len(by_row))) & 0xFFFFFFFF
        return order

    @functools.cached_property
    def _top(self) -> Positions:
        """The start of `_order`. A sample gives a value that no row among the top ones is past."""
        keys = self._keys
        if len(keys) <= _SAMPLE_ROWS:
            return self._order
        step = len(keys) // 50
        stretches = [keys.slice(at, _SAMPLE_ROWS // 50) for at in range(0, len(keys), step)]
        sample = pa.concat_arrays([chunk for part in stretches for chunk in part.chunks])
        order = self._sorted(sample)
        for rank in (3 * TOP_ROWS * len(sample) // len(keys), TOP_ROWS):
            bound = sample[order[min(rank, len(order) - 1)]]
            before = _where((pc.greater if self._how.descending else pc.less)(keys, bound))
            top = before[self._sorted(keys.take(before))]
            if len(top) < TOP_ROWS:
                top = np.concatenate([top, _where(pc.equal(keys, bound))[:TOP_ROWS]])
            if len(top) >= TOP_ROWS:
                return top
        return self._order

    def _sorted(self, keys: pa.Array | pa.ChunkedArray) -> Positions:
        """Return the order of some keys. It is stable, and has the missing ones last."""
        direction = "descending" if self._how.descending else "ascending"
        try:
            return np.asarray(pc.array_sort_indices(keys, order=direction)).view(np.int64)
        except (pa.ArrowNotImplementedError, pa.ArrowTypeError):
            raise InputError(f"The column {quoted(str(self._how.sort))} has no order.") from None


def _pieces(table: Table) -> list[tuple[int, Callable[[], pa.Table]]]:
    """Return a table in pieces: the number of rows of each, and a function that reads it."""
    if table.engine and table.parts:
        import pyarrow.parquet

        return [
            (
                pyarrow.parquet.read_metadata(part).num_rows,
                functools.partial(read_parquet_part, part),
            )
            for part in table.parts
        ]
    batches = table.data.to_batches(2**18)
    if not batches:
        return [(0, lambda: table.data)]
    return [(len(batch), functools.partial(pa.Table.from_batches, [batch])) for batch in batches]


def _column(data: pa.Table, name: str) -> pa.ChunkedArray:
    if name not in data.column_names:
        raise InputError(f"There is no column {quoted(name)}.")
    return for_sql(data[name])


def _where(flags: pa.ChunkedArray) -> Positions:
    return np.asarray(pc.indices_nonzero(flags)).view(np.int64)


def _passing(data: pa.Table, filters: Sequence[Filter]) -> NDArray[np.bool_]:
    passes = np.ones(len(data), bool)
    for one in filters:
        column = _column(data, one.column)
        try:
            tests = [_holding(column, one.contains)] if one.contains else []
            if one.least:
                tests.append(pc.greater_equal(column, _bound(one.least, column.type, False)))
            if one.most:
                tests.append(pc.less_equal(column, _bound(one.most, column.type, True)))
        except (ValueError, OverflowError, pa.ArrowNotImplementedError):
            raise InputError(f"That filter does not fit the column {quoted(one.column)}.") from None
        for test in tests:
            passes &= np.asarray(test.fill_null(False))
    return passes


def _holding(column: pa.ChunkedArray, text: str) -> pa.Array:
    """Whether each cell holds a text, in any case. Each distinct value is searched only once."""
    coded = column.cast(TEXT).combine_chunks().dictionary_encode()
    return pc.match_substring(coded.dictionary, text, ignore_case=True).take(coded.indices)


def _bound(text: str, kind: pa.DataType, is_last: bool) -> pa.Scalar:
    """Return one end of a range. A day at the far end stands for all of that day."""
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        rest_of_day = timedelta(days=1, microseconds=-1) if is_last else timedelta()
        return pa.scalar(datetime.strptime(text, "%Y-%m-%d") + rest_of_day)
    number = float(text)
    is_whole = pa.types.is_integer(kind) and text.lstrip("-").isdecimal()
    return pa.scalar(int(text) if is_whole else number)
