"""Delimited text as a grid.

Arrow reads each stretch of the file that is regular: rows of one width, and quotes as RFC 4180
has them. Python's csv module reads the start, and any stretch that is not.
"""

import copy
import csv
import itertools
import re
import statistics
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.errors import InputError
from codeact.core.table.facts import TEXT
from codeact.core.table.notes import Note
from codeact.core.text import listed, plural
from codeact.tables import limits
from codeact.tables.grid import Array, Grid, text_buffers, to_mask
from codeact.tables.inputs import Bytes
from codeact.tables.readers.dialect import find_dialect
from codeact.tables.readers.regular import read_regular
from codeact.tables.readers.text import DOS_END

SMALLEST_STRETCH = 2**16
LARGEST_STRETCH = 2**26
SAMPLE_BYTES = 2**18
_EXCELS_HINT = re.compile(rb'"?sep=([^\r\n"])"?(?=[\r\n])')
LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


@dataclass(frozen=True)
class _Stretch:
    """Some consecutive records of a file."""

    columns: list[list[pa.Array]]
    lines: Array
    fields: Array


class Delimited:
    """UTF-8 text, with its dialect."""

    def __init__(self, data: Bytes, label: str, delimiter: str | None, notes: list[Note]) -> None:
        _check_lines(data, label)
        csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_BYTES))
        self.data = data = _without_padding(data, notes)
        self.label, self.line = label, 1
        self.start = len(BOM_UTF8) if data[:3] == BOM_UTF8 else 0
        if hint := _EXCELS_HINT.match(data, self.start):
            self.start, delimiter = hint.end(), delimiter or hint[1].decode(errors="replace")
        sample = data[self.start : self.start + SAMPLE_BYTES].decode(errors="ignore")
        self.dialect = find_dialect(sample, delimiter)

    def continued(self, data: bytes, line: int, notes: list[Note]) -> Self:
        """Return a later slice of the same file, which begins with that line."""
        other = copy.copy(self)
        other.data, other.line = _without_padding(data, notes), line
        other.start = self.start if line == 1 else 0
        return other

    def grid(self, notes: list[Note], stop: int | None = None) -> Grid:
        """Parse every record, or those up to about the byte `stop`."""
        parser = _Parser(self)
        grid = parser.grid(min(len(self.data), stop or len(self.data)))
        if mended := parser.mended:
            lines = f"{plural('line', mended)} {listed(mended, 3)}"
            notes.append(Note(f"A quote is out of place on {lines}, and is kept as text.", True))
        return grid


def _without_padding(data: Bytes, notes: list[Note]) -> Bytes:
    """Remove the NULs that some exports pad with, and the mark that DOS ends a file with."""
    if data.find(b"\0") < 0 and data[-1:] != DOS_END:
        return data
    notes.append(Note("NUL and end-of-file characters are removed."))
    return data[:].replace(b"\0", b"").rstrip(DOS_END)


def line_end(data: Bytes, at: int) -> int:
    found = LINE.search(data, at)
    return found.end() if found else len(data)


def _check_lines(data: Bytes, label: str) -> None:
    at = 0
    while len(data) - at > limits.CELL_BYTES:
        end = at + limits.CELL_BYTES
        last = data.rfind(b"\n", at, end)
        if (last := last if last >= 0 else data.rfind(b"\r", at, end)) < 0:
            raise limits.too_long(label)
        at = last + 1


class _Parser:
    def __init__(self, text: Delimited) -> None:
        self.data, self.dialect, self.label = text.data, text.dialect, text.label
        self.at, self.line = text.start, text.line
        self.width = 0
        """The usual number of fields in the latest stretch."""
        self.widths = Counter[int]()
        self.mended: list[int] = []

    def grid(self, stop: int) -> Grid:
        stretches: list[_Stretch] = []
        size = rows = width = 0
        while self.at < stop:
            if self.dialect.is_usual and size >= SMALLEST_STRETCH:
                size = min(size, stop - self.at)
                if (stretch := self._by_arrow(size)) is None:
                    size //= 8
                    continue
                size = min(size * 8, LARGEST_STRETCH)
            else:
                stretch, size = self._by_python(), SMALLEST_STRETCH
            stretches.append(stretch)
            rows, width = rows + len(stretch.lines), max(width, len(stretch.columns))
            limits.check_shape(self.label, rows, max(width, 1))
        return _joined(stretches, width)

    def _by_arrow(self, size: int) -> _Stretch | None:
        part = range(self.at, line_end(self.data, self.at + size))
        if self.width == 1 and self.data.find(b'""', part.start, part.stop) >= 0:
            return None  # Arrow does not tell an empty cell from an empty line.
        table = read_regular(self.data, part, self.dialect, [TEXT] * self.width, in_lines=False)
        if table is None:
            return None
        lines = np.arange(self.line, self.line + len(table) + 1, dtype=np.uint32)
        for column in filter(_has_breaks, table.columns):
            breaks = pc.count_substring_regex(column, r"\r\n?|\n")
            lines[1:] += breaks.to_numpy().cumsum(dtype=np.uint32)
        self.at, self.line = part.stop, int(lines[-1])
        self.widths[self.width] += len(table)
        fields = np.full(len(table), self.width, np.uint16)
        if self.width == 1:
            fields[to_mask(pc.equal(table.column(0), ""))] = 0
        return _Stretch([column.chunks for column in table.columns], lines[:-1], fields)

    def _by_python(self) -> _Stretch:
        lines, rows = zip(*self._records(self.at + SMALLEST_STRETCH), strict=True)
        widths = [len(row) for row in rows]
        self.width = statistics.mode([*filter(None, widths)] or [1])
        limits.check_shape(self.label, 1, max(widths))
        for row in rows:  # A long run of spare delimiters must not widen every other row.
            while len(row) > self.width and not row[-1]:
                row.pop()
        limits.check_shape(self.label, len(rows), max(map(len, rows)))
        cells = itertools.zip_longest(*rows, fillvalue="")
        columns = [[pa.array(column, TEXT)] for column in cells]
        return _Stretch(columns, np.array(lines, np.uint32), np.array(widths, np.uint16))

    def _records(self, stop: int) -> Iterator[tuple[int, list[str]]]:
        reader = self.dialect.reader(self._lines(), strict=True)
        while self.at < min(stop, len(self.data)):
            start, line = self.at, self.line
            try:
                row = next(reader)
            except csv.Error as error:
                if "limit" in str(error):
                    raise limits.too_long(f"{self.label}, line {line}") from error
                self.at, self.line = start, line
                row = self._mend(next(self._lines()), line)
                reader = self.dialect.reader(self._lines(), strict=True)
            self.widths[len(row)] += bool(row)
            yield line, row

    def _lines(self) -> Iterator[str]:
        for found in LINE.finditer(self.data, self.at):
            self.at, self.line = found.end(), self.line + 1
            # Joined exports keep their byte order marks.
            text = found[0].decode().removeprefix("\ufeff")
            yield text.strip(" \r\n") + "\n" if self.dialect.delimiter == " " else text

    def _mend(self, text: str, line: int) -> list[str]:
        """Split a line whose quotes break the rules, if it gives as many fields as those above."""
        between, quote = re.escape(self.dialect.delimiter), self.dialect.quote
        inside = rf"(?:[^{quote}]|{quote}{quote})*+"
        lead = " *" if self.dialect.spaced else ""
        fields = re.findall(
            rf"{lead}(?:{quote}({inside}){quote} *|([^{between}]*)){between}",
            text.rstrip("\r\n") + self.dialect.delimiter,
        )
        row = [whole.replace(quote * 2, quote) or bare for whole, bare in fields]
        odd = [bare for _, bare in fields if bare.startswith(quote)]
        usual = max(self.widths, key=self.widths.__getitem__, default=len(row))
        if odd and (len(row) != usual or any(cell.count(quote) == 1 for cell in odd)):
            raise InputError(
                f"{self.label}, line {line}: a quoted field is not closed properly. "
                f"Close it, and double any {quote} inside it."
            )
        if odd:
            self.mended.append(line)
        return [cell[1:-1] if cell in odd and cell.endswith(quote) else cell for cell in row]


def _has_breaks(column: pa.ChunkedArray) -> bool:
    chunks = filter(len, column.chunks)
    return any(text_buffers(chunk)[0].min(initial=255) <= ord("\r") for chunk in chunks)


def _joined(stretches: list[_Stretch], width: int) -> Grid:
    columns = []
    for at in range(width):
        chunks = []
        for stretch in stretches:
            if at < len(stretch.columns):
                chunks += stretch.columns[at]
            else:
                chunks.append(pa.repeat(pa.scalar("", TEXT), len(stretch.lines)))
        columns.append(pa.chunked_array(chunks))
    nothing = np.empty(0, np.uint16)
    return Grid(
        columns,
        np.concatenate([nothing, *(stretch.lines for stretch in stretches)]),
        fields=np.concatenate([nothing, *(stretch.fields for stretch in stretches)]),
    )
