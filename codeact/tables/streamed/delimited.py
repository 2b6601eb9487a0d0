"""Reads delimited text in slices. The file's start settles its dialect and its header."""

import functools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.facts import TEXT
from codeact.core.table.notes import Note
from codeact.core.table.origin import Input, Origin
from codeact.core.text import quoted
from codeact.tables.bulk import START_BYTES, Irregular, convert_slice, plain_kinds
from codeact.tables.files import delimited_origin, encoding_notes, unwrap_lines
from codeact.tables.grid import Grid, blank_mask
from codeact.tables.layout.blocks import find_blocks, without_blank_rows
from codeact.tables.layout.fields import ROW_NAMES, fitted_names
from codeact.tables.layout.footnotes import without_footnotes
from codeact.tables.layout.header import Header
from codeact.tables.layout.parts import MAX_GAPS, starts_table
from codeact.tables.layout.repeats import without_repeats
from codeact.tables.layout.rows import rows_of
from codeact.tables.readers.delimited import Delimited
from codeact.tables.streamed.feed import Piece
from codeact.tables.streamed.slices import Slice, Slices

_TITLES_STAY = "Any titles above the repeated header stay, as rows. Leave them out of counts."


class DelimitedParts:
    def __init__(self, file: Input, options: ReadOptions) -> None:
        self._label, self._options = file.label, options
        self._slices, notes = Slices(file, options.encoding), list[Note]()
        first = next(iter(self._slices))
        self._text = text = Delimited(first.data[: first.end], file.label, options.delimiter, notes)
        self._slices.quote = text.dialect.quote.encode()
        self._origin = delimited_origin(text, Origin(file.name, "delimited", file), options, notes)
        start = text.grid([], stop=START_BYTES)
        is_guessed = not (options.raw or options.delimiter)
        if is_guessed and len(start.columns) == 1 and unwrap_lines(text, start):
            raise InputError(
                f"Each line of {file.label} is one quoted cell, which a file of its size cannot "
                "have split again. Save it without those quotes, or name its --delimiter."
            )
        blocks = find_blocks(start, file.label, options)
        if len(blocks) != 1 or not len(blocks[0].grid):
            raise InputError(
                f"{file.label} does not start as one table, which a file of its size must. "
                "Pass --header-row, or split it."
            )
        block = blocks[0]
        self._kinds = plain_kinds(text, start, block, options)
        self._first_line, self._columns = int(block.grid.lines[0]), [*block.grid.origins]
        self._header = start[np.isin(start.lines, block.header_lines)]
        shift = [note for note in block.notes if note.text == ROW_NAMES]
        self._is_shifted = bool(shift)
        self.head = replace(block, notes=[*notes, *block.header_notes, *shift], headings={})

    @property
    def origin(self) -> Origin:
        return replace(self._origin, encoding=self._slices.encoding or "utf-8")

    @property
    def notes(self) -> list[Note]:
        return encoding_notes(self._slices.encoding or "utf-8", self._options)

    def pieces(self) -> Iterator[Piece]:
        for number, part in enumerate(self._slices):
            yield Piece(number, part.share, part.is_last, functools.partial(self._grid, part))

    def _grid(self, part: Slice, notes: list[Note]) -> Grid:
        is_inner = part.line > self._first_line and not part.is_last
        plain = self._parse_in_bulk(part) if is_inner and part.data.find(b"\0") < 0 else None
        return self._parse_with_layout(part, notes) if plain is None else plain

    def _parse_in_bulk(self, part: Slice) -> Grid | None:
        """Parse a slice by the short cut of `bulk`, or return None if it is not regular."""
        text, kinds = self._text.continued(part.data, part.line, []), [*self._kinds]
        while any(kind != TEXT for kind in kinds):
            try:
                table = convert_slice(text, range(part.end), kinds)
            except Irregular as problem:
                # A column's name among the rows may be the header, repeated.
                if problem.column is None or self.head.names[problem.column].encode() in part.data:
                    return None
                kinds[problem.column] = TEXT
            else:
                return Grid(table.columns, np.arange(part.line, part.line + len(table)))
        return None

    def _parse_with_layout(self, part: Slice, notes: list[Note]) -> Grid:
        text = self._text.continued(part.data[: part.end], part.line, notes)
        grid = text.grid(notes)
        width = max(len(grid.columns), len(self._header.columns))
        grid = _padded(grid[int(grid.lines.searchsorted(self._first_line)) :], width)
        grid = without_blank_rows(grid)
        names = [""] * width
        for at, name in zip(self._columns, self.head.names, strict=True):
            names[at] = name
        header = Header([], rows_of(_padded(self._header, width)), names, 0, [])
        if len(grid) and not self._options.raw:
            self._check_gaps(grid, header)
            rows, grid = len(grid), without_repeats(grid, header, notes)[0]
            if len(grid) < rows and self.head.header_lines[0] > 1:
                notes.append(Note(_TITLES_STAY, doubt=True))
            grid = without_footnotes(grid, names, notes) if part.is_last else grid
        if grid.after_gap is not None and grid.after_gap[1:].any():
            notes.append(Note("Blank lines are skipped."))
        for at in sorted({*range(width)} - {*self._columns}):
            if (filled := np.flatnonzero(~blank_mask(grid.columns[at]))).size:
                cell = quoted(grid.columns[at][int(filled[0])].as_py())
                raise InputError(
                    f"{self._label}, {grid.place(filled[:1])}: {cell} stands in field {at + 1}, "
                    "where the table has no column. Put quotes around cells that hold the "
                    "delimiter, or name that column."
                )
        if len(grid) and header.rows and not self._is_shifted:
            fitted_names(grid, header, notes)
        return grid.with_columns(self._columns)

    def _check_gaps(self, grid: Grid, header: Header) -> None:
        assert grid.after_gap is not None
        gaps = np.flatnonzero(grid.after_gap & (grid.lines > self._first_line))
        is_guessed = self._options.header_lines is None and header.rows
        for gap in gaps.tolist() if is_guessed and len(gaps) <= MAX_GAPS else ():
            if starts_table(grid, gap, header.rows):
                raise InputError(
                    f"{self._label}, {grid.place(gap)}: another table starts, and a file of this "
                    "size may hold only one. Split it; or if it is one table, pass --header-row."
                )


def _padded(grid: Grid, width: int) -> Grid:
    blank = pa.chunked_array([pa.repeat(pa.scalar("", TEXT), len(grid))])
    return replace(grid, columns=[*grid.columns, *[blank] * (width - len(grid.columns))])
