"""Cells as a file holds them, before a header is found or a type is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from codeact.core.table.facts import TEXT
from codeact.core.text import listed

Mask = NDArray[np.bool_]
Numbers = NDArray[Any]

_BINARY = pa.large_binary()
UNSAVED = "(formula with no stored value)"


class Merge(NamedTuple):
    """Merged cells, by line and column position, both ends included."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass(frozen=True)
class Grid:
    columns: Sequence[pa.ChunkedArray]
    """Text, with "" for a blank. Parquet and frames also bring columns that have a type."""
    lines: Numbers
    """Where each row starts in the file, counted from 1."""
    line_word: str = "line"
    is_sheet: bool = False
    fields: Numbers | None = None
    """How many fields each record of a text file has."""
    after_gap: Mask | None = None
    """Which rows follow a blank one, once blank rows are taken out."""
    stored: Mapping[int, Mask] = field(default_factory=dict)
    """By column, the cells that the file stores as numbers, so that nothing need be guessed."""
    merges: Sequence[Merge] = ()
    remarks: Mapping[int, str] = field(default_factory=dict)
    """By column, how a workbook shows its numbers, where that differs from what it stores."""
    origins: Sequence[int] = ()
    """Each column's position in the file, once some are taken out."""

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | Mask) -> "Grid":
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self))
            columns = [column.slice(start, max(0, stop - start)) for column in self.columns]
        elif (kept := np.flatnonzero(rows)).size and kept[-1] - kept[0] + 1 == kept.size:
            return self[int(kept[0]) : int(kept[-1]) + 1]  # a slice copies nothing
        else:
            chosen = pa.array(rows)
            columns = [column.filter(chosen) for column in self.columns]
        return replace(
            self,
            columns=columns,
            lines=self.lines[rows],
            fields=None if self.fields is None else self.fields[rows],
            after_gap=None if self.after_gap is None else self.after_gap[rows],
            stored={at: cells[rows] for at, cells in self.stored.items()},
        )

    def with_columns(self, positions: Sequence[int]) -> "Grid":
        moved = {old: new for new, old in enumerate(positions)}
        return replace(
            self,
            columns=[self.columns[at] for at in positions],
            stored={moved[at]: cells for at, cells in self.stored.items() if at in moved},
            origins=[self.origins[at] if self.origins else at for at in positions],
            remarks={moved[at]: text for at, text in self.remarks.items() if at in moved},
            merges=[
                merge._replace(left=left, right=right)
                for merge in self.merges
                if (left := moved.get(merge.left)) is not None
                for right in [int(np.searchsorted(positions, merge.right, "right")) - 1]
            ],
        )

    def place(self, rows: int | Sequence[int] | Numbers) -> str:
        """Such as "line 3", or "rows 4, 9 and 12"."""
        lines = np.atleast_1d(self.lines[np.asarray(rows)])
        return f"{self.line_word}{'s' * (len(lines) > 1)} {listed(lines, 3)}"  # type: ignore[arg-type]


def without_unsaved(grid: Grid, position: int) -> pa.ChunkedArray:
    cells = grid.columns[position]
    return pc.if_else(pc.equal(cells, UNSAVED), "", cells) if grid.is_sheet else cells


def text_column(cells: Sequence[str]) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array(cells, TEXT)])


def mask(flags: pa.Array | pa.ChunkedArray) -> Mask:
    return np.asarray(flags.to_numpy(zero_copy_only=False), dtype=bool)


def blanks(column: pa.ChunkedArray) -> Mask:
    return mask(pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)))


def blank_as_missing(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """No text is copied."""

    def marked(chunk: pa.Array) -> pa.Array:
        starts = np.frombuffer(chunk.buffers()[1], np.int64, len(chunk) + 1, chunk.offset * 8)
        if (filled := starts[1:] > starts[:-1]).all():
            return chunk
        return _with_validity(chunk, pa.py_buffer(np.packbits(filled, bitorder="little")))

    if column.type != TEXT:
        return column
    return pa.chunked_array([marked(chunk) for chunk in column.chunks if len(chunk)], TEXT)


def missing_as_blank(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """It undoes `blank_as_missing`."""
    if column.type != TEXT:
        return column
    return pa.chunked_array([_with_validity(chunk, None) for chunk in column.chunks], TEXT)


def _with_validity(chunk: pa.Array, validity: pa.Buffer | None) -> pa.Array:
    _, starts, data = chunk.buffers()
    return pa.Array.from_buffers(TEXT, len(chunk), [validity, starts.slice(chunk.offset * 8), data])


def buffers(chunk: pa.Array) -> tuple[Numbers, Numbers]:
    """The bytes of all the texts, and where each of them starts; nothing is copied."""
    _, starts, data = chunk.buffers()
    offsets = np.frombuffer(starts, np.int64, len(chunk) + 1, chunk.offset * 8)
    return np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def as_one(data: object, kind: pa.DataType = _BINARY) -> pa.Array:
    """A whole buffer as one value, so that Arrow can check or search it without a copy."""
    held = pa.py_buffer(data)
    ends = pa.py_buffer(np.array([0, held.size], np.int64))
    return pa.Array.from_buffers(kind, 1, [None, ends, held])


def occurs(pattern: str, texts: pa.ChunkedArray) -> bool:
    """Whether any cell may match. Whole buffers are searched, several times faster than cells."""
    wholes = [as_one(buffers(chunk)[0], TEXT) for chunk in texts.chunks if len(chunk)]
    return bool(pc.any(pc.match_substring_regex(pa.chunked_array(wholes, TEXT), pattern)).as_py())
