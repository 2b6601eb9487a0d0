"""Reads a Parquet file some rows at a time."""

import contextlib
import functools
import os
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from codeact.core.table.notes import Note
from codeact.core.table.origin import Input, Origin
from codeact.tables import limits
from codeact.tables.grid import Grid
from codeact.tables.inputs import size_of
from codeact.tables.layout.blocks import Block
from codeact.tables.parts import PART_BYTES
from codeact.tables.readers.columnar import explain_parquet_errors, open_parquet, parquet_grid
from codeact.tables.streamed.feed import Piece

_SAMPLE_ROWS = 2000


class ParquetParts:
    def __init__(self, file: Input) -> None:
        self._input, self.origin = file, Origin(file.name, "parquet", file)
        self.notes: list[Note] = []
        with self._open() as source:
            self._rows, first = (
                source.metadata.num_rows,
                next(source.iter_batches(_SAMPLE_ROWS), None),
            )
            self._first = pa.Table.from_batches([first] if first else [], source.schema_arrow)
            groups = map(source.metadata.row_group, range(source.num_row_groups))
            stored = sum(group.total_byte_size for group in groups)
        self.size: int = max(stored, self._first.nbytes * self._rows // max(1, len(self._first)))
        """The rough size of the table in memory."""

    @functools.cached_property
    def head(self) -> Block:
        return Block(*parquet_grid(self._first, self._input.label, []))

    def pieces(self) -> Iterator[Piece]:
        step, start = max(1, PART_BYTES * self._rows // self.size), 0
        with self._open() as source:
            for number, batch in enumerate(source.iter_batches(step)):
                table = pa.Table.from_batches([batch], source.schema_arrow)
                grid, start = functools.partial(self._grid, table, start), start + len(table)
                yield Piece(number, start / self._rows, start == self._rows, grid)

    def _grid(self, table: pa.Table, start: int, notes: list[Note]) -> Grid:
        return parquet_grid(table, self._input.label, notes, start)[1]

    @contextlib.contextmanager
    def _open(self) -> Iterator[Any]:
        label, path = self._input.label, os.fsencode(self._input.content)
        with explain_parquet_errors(label), pa.OSFile(path) as stream:
            yield open_parquet(stream, limits.Packed(label, size_of(self._input)))
