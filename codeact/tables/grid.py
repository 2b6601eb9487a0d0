"""Cells as a file holds them, before a header is found or a type is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from codeact.core.table.facts import TEXT
from codeact.core.text import listed, plural

Mask = NDArray[np.bool_]
Array = NDArray[Any]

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
    """The cells as text, with "" for a blank. Parquet and frames also bring typed columns."""
    lines: Array
    """Where each row starts in the file, counted from 1."""
    line_word: str = "line"
    is_sheet: bool = False
    fields: Array | None = None
    """How many fields each record of a text file has."""
    after_gap: Mask | None = None
    """Which rows follow a blank one, once blank rows are taken out."""
    stored: Mapping[int, Mask] = field(default_factory=dict)
    """For each column, the cells that the file stores as numbers, which need no guessing."""
    merges: Sequence[Merge] = ()
    remarks: Mapping[int, str] = field(default_factory=dict)
    """For each column, how a workbook shows its numbers, if not as it stores them."""
    origins: Sequence[int] = ()
    """Each column's position in the file, once some are taken out."""
    percent_lines: Mapping[int, Array] = field(default_factory=dict)
    """For each column, the lines on which a workbook shows its number as a percentage."""
    hidden_lines: Mapping[int, bool] = field(default_factory=dict)
    """The rows that a sheet hides, each with whether it is only folded into a group."""

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | Mask) -> "Grid":
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self))
            columns = [column.slice(start, max(0, stop - start)) for column in self.columns]
        elif (kept := np.flatnonzero(rows)).size and kept[-1] - kept[0] + 1 == kept.size:
            return self[int(kept[0]) : int(kept[-1]) + 1]  # A slice copies nothing.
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
            percent_lines={moved[at]: x for at, x in self.percent_lines.items() if at in moved},
            merges=[
                merge._replace(left=left, right=right)
                for merge in self.merges
                if (left := moved.get(merge.left)) is not None
                for right in [int(np.searchsorted(positions, merge.right, "right")) - 1]
            ],
        )

    def place(self, rows: int | Sequence[int] | Array) -> str:
        """Name some rows as the file numbers them, such as "line 3" or "rows 4, 9 and 12"."""
        lines = np.atleast_1d(self.lines[np.asarray(rows)])
        return f"{plural(self.line_word, lines)} {listed(lines, 3)}"  # type: ignore[arg-type]


def without_unsaved(grid: Grid, position: int) -> pa.ChunkedArray:
    """Return a column with blanks for the formulas that have no stored value."""
    cells = grid.columns[position]
    return pc.if_else(pc.equal(cells, UNSAVED), "", cells) if grid.is_sheet else cells


def text_column(cells: Sequence[str]) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array(cells, TEXT)])


def to_mask(flags: pa.Array | pa.ChunkedArray) -> Mask:
    return np.asarray(flags.to_numpy(zero_copy_only=False), dtype=bool)


def blank_mask(column: pa.ChunkedArray) -> Mask:
    return to_mask(pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)))


def blank_as_missing(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Turn a text column's empty cells into nulls, without copying any text."""

    def marked(chunk: pa.Array) -> pa.Array:
        starts = np.frombuffer(chunk.buffers()[1], np.int64, len(chunk) + 1, chunk.offset * 8)
        if (filled := starts[1:] > starts[:-1]).all():
            return chunk
        return _with_validity(chunk, pa.py_buffer(np.packbits(filled, bitorder="little")))

    if column.type != TEXT:
        return column
    return pa.chunked_array([marked(chunk) for chunk in column.chunks if len(chunk)], TEXT)


def missing_as_blank(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Undo `blank_as_missing`."""
    if column.type != TEXT:
        return column
    return pa.chunked_array([_with_validity(chunk, None) for chunk in column.chunks], TEXT)


def _with_validity(chunk: pa.Array, validity: pa.Buffer | None) -> pa.Array:
    _, starts, data = chunk.buffers()
    return pa.Array.from_buffers(TEXT, len(chunk), [validity, starts.slice(chunk.offset * 8), data])


def text_buffers(chunk: pa.Array) -> tuple[Array, Array]:
    """Return the bytes of all the texts, and where each text starts, without a copy."""
    _, starts, data = chunk.buffers()
    offsets = np.frombuffer(starts, np.int64, len(chunk) + 1, chunk.offset * 8)
    return np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def as_one_value(data: object, kind: pa.DataType = _BINARY) -> pa.Array:
    """Wrap a whole buffer as one value, so that Arrow can check or search it without a copy."""
    held = pa.py_buffer(data)
    ends = pa.py_buffer(np.array([0, held.size], np.int64))
    return pa.Array.from_buffers(kind, 1, [None, ends, held])


def may_match(pattern: str, texts: pa.ChunkedArray) -> bool:
    """Whether any cell may match. Whole buffers are searched, several times faster than cells."""
    wholes = [as_one_value(text_buffers(chunk)[0], TEXT) for chunk in texts.chunks if len(chunk)]
    return bool(pc.any(pc.match_substring_regex(pa.chunked_array(wholes, TEXT), pattern)).as_py())
