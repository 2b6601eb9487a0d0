"""Pages of a table, sorted and filtered, for a person who scrolls through it."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from codeact.core.errors import InputError
from codeact.core.table.facts import TEXT
from codeact.core.table.record import Table
from codeact.core.text import quoted
from codeact.tables.engines.duckdb import for_sql
from codeact.tables.parts import read_parquet_part
from codeact.tables.workers import map_parallel

Positions = NDArray[np.int64]

_SAMPLE_ROWS = 40_000
"""A table with more rows is never sorted whole. A sample shows which values a page lies between."""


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
        self._stretch: tuple[int, Positions] = (0, np.empty(0, np.int64))
        """The part of the order that was last worked out, after the number of rows before it."""

    def page(self, start: int, stop: int) -> tuple[Positions, pa.Table]:
        """Return these rows of the arrangement: their positions in the table, and their cells."""
        start, stop = min(start, self.count), min(stop, self.count)
        places = np.arange(start, stop) if self._how.sort is None else self._in_order(start, stop)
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
    def _sample(self) -> pa.Array:
        """Some keys that are drawn at random, in order. Missing ones, which come last, are cut."""
        random, share = np.random.default_rng(0), _SAMPLE_ROWS / self.count
        drawn = [
            chunk.take(random.integers(len(chunk), size=random.binomial(len(chunk), share)))
            for chunk in self._keys.chunks
            if len(chunk)
        ]
        sample = pa.concat_arrays(drawn)
        sample = sample.filter(pc.invert(pc.is_null(sample, nan_is_null=True)))
        return sample.take(self._sorted(sample))

    def _in_order(self, start: int, stop: int) -> Positions:
        first, order = self._stretch

        def has_page() -> bool:
            return first <= start and stop <= first + len(order)

        if not has_page() and self.count > _SAMPLE_ROWS:
            first, order = self._between(*self._bounds(start, stop))
        if not has_page():
            first, order = 0, self._sorted(self._keys)
        self._stretch = first, order
        return order[start - first : stop - first]

    def _bounds(self, start: int, stop: int) -> tuple[pa.Scalar | None, pa.Scalar | None]:
        """Return two keys that these rows almost surely lie between. None is an open end."""
        sample, share = self._sample, _SAMPLE_ROWS / self.count
        slack = 10 + 4 * (stop * share) ** 0.5  # That is four standard deviations.
        low, high = min(int(start * share - slack), len(sample) - 1), int(stop * share + slack)
        return sample[low] if low >= 0 else None, sample[high] if high < len(sample) else None

    def _between(self, low: pa.Scalar | None, high: pa.Scalar | None) -> tuple[int, Positions]:
        """Return how many rows come before one key, and the order from it through another."""
        is_before, is_up_to = (
            (pc.greater, pc.greater_equal) if self._how.descending else (pc.less, pc.less_equal)
        )

        def pick(piece: tuple[int, pa.Array]) -> tuple[int, Positions, pa.Array]:
            start, chunk = piece
            inside = pa.repeat(True, len(chunk)) if high is None else is_up_to(chunk, high)
            count = 0
            if low is not None:
                before = is_before(chunk, low).fill_null(False)
                count, inside = before.true_count, pc.and_not(inside, before)
            return count, _where(inside) + start, chunk.filter(inside)

        chunks = self._keys.chunks
        starts = itertools.accumulate(map(len, chunks), initial=0)
        counts, found, picked = zip(
            *map_parallel(pick, zip(starts, chunks, strict=False)), strict=True
        )
        places, keys = np.concatenate(found), pa.concat_arrays(picked)
        if low is not None and low == high:
            return sum(counts), places
        # Either end may be a value that much of the table has, and its rows are in order already.
        is_low, is_high = (
            np.zeros(len(keys), bool) if end is None else _flags(pc.equal(keys, end))
            for end in (low, high)
        )
        is_inner = ~(is_low | is_high)
        inner = places[is_inner][self._sorted(keys.filter(is_inner))]
        return sum(counts), np.concatenate([places[is_low], inner, places[is_high & ~is_low]])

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


def _where(flags: pa.Array) -> Positions:
    return np.asarray(pc.indices_nonzero(flags)).view(np.int64)


def _flags(test: pa.Array | pa.ChunkedArray) -> NDArray[np.bool_]:
    return np.asarray(test.fill_null(False))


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
            passes &= _flags(test)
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
