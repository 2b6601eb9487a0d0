"""A short cut for a large text file that is regular from its header to its end.

The file's start goes the usual way, which settles the layout and proposes a type for each column.
Arrow then applies those strictly to every row, a slice at a time, so that numbers and dates are
never held as text. Whatever the usual way might read differently is left to it.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.facts import TEXT
from codeact.tables import limits
from codeact.tables.columns.column import Hints, infer_column, with_gaps
from codeact.tables.columns.names import is_code_name
from codeact.tables.columns.numbers import EXACT_DIGITS
from codeact.tables.columns.texts import looks_like_value
from codeact.tables.grid import (
    Array,
    Grid,
    blank_as_missing,
    missing_as_blank,
    text_buffers,
    to_mask,
)
from codeact.tables.inputs import Bytes, FileCopy
from codeact.tables.layout.blocks import Block, find_blocks
from codeact.tables.readers.delimited import LINE, Delimited, line_end
from codeact.tables.readers.regular import read_regular
from codeact.tables.workers import map_parallel

SMALLEST_FILE = 2**23
START_BYTES = 2**18
SLICE_BYTES = 2**21
_MINUS, _ZERO, _NINE = b"-09"

Spill = Callable[[int, pa.Table], pa.Table]
"""A function that writes a numbered part to disk, and returns it mapped from there."""


class Irregular(Exception):
    """A slice cannot be read strictly, because of one `column` or else because of its layout."""

    def __init__(self, column: int | None = None) -> None:
        self.column = column


def read_in_bulk(text: Delimited, options: ReadOptions, spill: Spill | None) -> Block | None:
    """Return a file's only table with its columns typed, or None if the file is not regular."""
    if len(text.data) < SMALLEST_FILE or not text.dialect.is_usual:
        return None
    if options.raw or options.types or options.range:
        return None
    try:
        start = text.grid([], stop=START_BYTES)
        block, *others = find_blocks(start, text.label, options)
    except (InputError, ValueError):  # The header may stand further down.
        return None
    rows = block.grid
    if others or not len(rows) or rows.fields is None or len(set(rows.fields)) > 1:
        return None
    if len(rows) != len(start) - start.lines.searchsorted(rows.lines[0]):
        return None
    width, kinds = len(block.names), plain_kinds(text, start, block, options)
    first_line = int(rows.lines[0])
    slices = list(enumerate(_slices(text.data, text.start, first_line)))

    def read(numbered: tuple[int, range]) -> pa.Table:
        part = convert_slice(text, numbered[1], kinds)
        if isinstance(text.data, FileCopy):  # File and table are then never both in memory.
            text.data.release(numbered[1])
        if not spill:
            return part
        # The part is written in its final form, in case its text needs no tidying.
        final = pa.table([*map(blank_as_missing, part.columns)], block.names)
        return pa.table([*map(missing_as_blank, spill(numbered[0], final).columns)], block.names)

    for _ in range(3):
        if all(kind == TEXT for kind in kinds):
            break
        try:
            parts = map_parallel(read, slices)
        except Irregular as problem:
            if isinstance(text.data, FileCopy):
                text.data.fill()
            if problem.column is None:
                break
            kinds[problem.column] = TEXT
        else:
            table = pa.concat_tables(parts)
            pa.default_memory_pool().release_unused()
            limits.check_shape(text.label, len(table), width)
            columns = list(map(with_gaps, block.names, table.columns))
            lines = np.arange(first_line, first_line + len(table), dtype=np.uint32)
            return replace(block, grid=Grid(columns, lines))
    return None


def plain_kinds(
    text: Delimited, start: Grid, block: Block, options: ReadOptions
) -> list[pa.DataType]:
    """Return the type that Arrow may apply to each column, judged by the file's start."""
    rows, width = block.grid, len(block.names)
    header = start[np.isin(start.lines, block.header_lines)]
    assert rows.fields is not None and header.fields is not None
    is_even = rows.fields[0] == width <= len(start.columns) and (header.fields == width).all()
    if options.raw or not (
        is_even and text.dialect.is_usual and [*rows.origins] == [*range(width)]
    ):
        return [TEXT] * width
    kinds = [_proposed_type(name, rows, at, options, text) for at, name in enumerate(block.names)]
    named = (name for name, kind in zip(block.names, kinds, strict=True) if kind != TEXT)
    if block.header_lines and all(map(looks_like_value, named)):
        return [TEXT] * width  # If this header were repeated, it would pass for a row.
    return kinds


def _proposed_type(
    name: str, rows: Grid, at: int, options: ReadOptions, text: Delimited
) -> pa.DataType:
    """Return a column's type if its start is read with nothing to report, and else text."""
    if " ".join(name.split()) in options.types:
        return TEXT
    hints = Hints(text.dialect.delimiter, likes_commas=text.dialect.delimiter == ";")
    trial = infer_column(name, rows, at, options, hints)
    if trial.notes or not trial.attempt or trial.attempt.guessed:
        return TEXT
    kind = trial.values.type
    if kind == pa.float64() and trial.attempt.shown == "." and is_code_name(name):
        return TEXT
    if kind == pa.float64() and trial.attempt.shown != ".":
        return pa.int64() if trial.values.null_count < len(rows) else TEXT
    return kind if kind in (pa.int64(), pa.float64(), pa.timestamp("us")) else TEXT


def _slices(data: Bytes, start: int, first_line: int) -> Iterator[range]:
    at = next(itertools.islice(LINE.finditer(data, start), first_line - 1, None)).start()
    size = len(data) - len(tail := data[-100:]) + len(tail.rstrip(b"\r\n"))
    while at < size:
        end = min(size, line_end(data, at + SLICE_BYTES))
        yield range(at, end)
        at = end


def convert_slice(text: Delimited, part: range, kinds: list[pa.DataType]) -> pa.Table:
    """Parse a slice of the file strictly as these types, or raise `Irregular`."""
    asked = [kind if pa.types.is_timestamp(kind) else TEXT for kind in kinds]
    table = read_regular(text.data, part, text.dialect, asked, in_lines=True)
    if table is None:
        table = read_regular(text.data, part, text.dialect, [TEXT] * len(kinds), in_lines=True)
    if table is None:
        raise Irregular
    columns, bare = [], np.ones(len(table), bool)
    for at, (column, kind) in enumerate(zip(table.columns, kinds, strict=True)):
        values = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        if kind != TEXT:
            if (values := _convert_strictly(values, kind)) is None:
                raise Irregular(at)
            bare &= to_mask(values.is_null()) if values.null_count else False
        columns.append(values)
    if bare.any():  # A row with no value is blank, a heading or a footnote.
        raise Irregular
    return pa.table(columns, table.column_names)


def _convert_strictly(cells: pa.Array, kind: pa.DataType) -> pa.Array | None:
    """Convert cells to a type, or return None if the usual way might read them differently."""
    if cells.type != TEXT:
        before_year_one = (pc.min(cells.cast(pa.int64())).as_py() or 0) < -62_135_596_800 * 10**6
        return None if before_year_one else cells
    if pa.types.is_timestamp(kind):  # Arrow has refused some date in this slice.
        return _cast(cells, kind)
    data, starts = text_buffers(cells)
    lengths = np.diff(starts)
    # Arrow would also take nan, 0x1F and 1e1000.
    exponents = data.max(initial=0) > _NINE
    if exponents and (data[data > _NINE] != ord("e")).any():
        return None
    if (kind == pa.int64() and lengths.max() > EXACT_DIGITS) or _starts_as_code(data, starts):
        return None
    values = _cast(cells, kind)
    if values is not None and exponents and pc.any(pc.is_inf(values)).as_py():
        return None
    return values


def _starts_as_code(data: Array, starts: Array) -> bool:
    """Whether any cell starts as a code does, such as 007, -007 or +44."""
    if not data.size:
        return False
    cells = np.flatnonzero(data.take(starts[:-1], mode="clip") <= _ZERO)
    firsts, ends = starts[:-1][cells], starts[1:][cells]
    firsts, ends = firsts[ends > firsts + 1], ends[ends > firsts + 1]
    digits = firsts + (data[firsts] == _MINUS)
    zeros = digits[(data[digits] == _ZERO) & (digits + 1 < ends)]
    return bool((data[zeros + 1] >= _ZERO).any() or (data[firsts] < _MINUS).any())


def _cast(cells: pa.Array, kind: pa.DataType) -> pa.Array | None:
    starts = text_buffers(cells)[1]
    if not (filled := starts[1:] > starts[:-1]).all():
        cells = pc.if_else(filled, cells, pa.scalar(None, TEXT))
    try:
        return cells.cast(kind)
    except pa.ArrowInvalid:
        return None
