"""Delimited text as a grid.

Arrow reads each stretch of the file that is regular: rows of one width, and quotes as RFC 4180
has them. Python's csv module reads the start, and any stretch that is not.
"""

import codecs
import csv
import itertools
import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from codeact.errors import InputError
from codeact.tables import limits
from codeact.tables.grid import TEXT, Grid, Numbers, matches_whole
from codeact.tables.notes import Note, listed
from codeact.tables.readers.dialect import Dialect, find_dialect

SMALLEST_STRETCH = 2**16
LARGEST_STRETCH = 2**28
SAMPLE_BYTES = 2**18
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


@dataclass(frozen=True)
class _Stretch:
    columns: list[list[pa.Array]]
    lines: Numbers
    fields: Numbers


def read_delimited(
    data: bytes, label: str, delimiter: str | None, notes: list[Note]
) -> tuple[Grid, Dialect]:
    """`data` is UTF-8."""
    _check_lines(data, label)
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_BYTES))
    data = data.replace(b"\0", b"") if b"\0" in data else data  # fixed-width exports pad with it
    start = 0
    if hint := re.match(rb'"?sep=([^\r\n"])"?(?=[\r\n])', data):  # Excel's
        start, delimiter = hint.end(), delimiter or hint[1].decode()
    sample = data[start : start + SAMPLE_BYTES].decode(errors="ignore")
    dialect = find_dialect(sample, delimiter)
    parser = _Parser(data, start, dialect, label)
    grid = parser.grid()
    if mended := parser.mended:
        text = (
            f"A quote is out of place on line{'s' * (len(mended) > 1)} {listed(mended, 3)}, "
            "and is kept as text."
        )
        notes.append(Note(text, doubt=True))
    return grid, dialect


def _check_lines(data: bytes, label: str) -> None:
    at = 0
    while len(data) - at > limits.CELL_BYTES:
        end = at + limits.CELL_BYTES
        last = data.rfind(b"\n", at, end)
        if (last := last if last >= 0 else data.rfind(b"\r", at, end)) < 0:
            raise limits.too_long(label)
        at = last + 1


class _Parser:
    def __init__(self, data: bytes, start: int, dialect: Dialect, label: str) -> None:
        self.data, self.dialect, self.label = data, dialect, label
        self.at, self.line = start, 1
        self.width = 0
        """The usual number of fields in the latest stretch."""
        self.mended: list[int] = []

    def grid(self) -> Grid:
        stretches: list[_Stretch] = []
        size = rows = width = 0
        dialect = self.dialect
        plain = not (dialect.spaced or dialect.escape) and dialect.delimiter.isascii()
        while self.at < len(self.data):
            if plain and size >= SMALLEST_STRETCH:
                if (stretch := self._by_arrow(size)) is None:
                    size = min(size, len(self.data) - self.at) // 8
                    continue
                size = min(size * 8, LARGEST_STRETCH)
            else:
                stretch, size = self._by_python(), SMALLEST_STRETCH
            stretches.append(stretch)
            rows, width = rows + len(stretch.lines), max(width, len(stretch.columns))
            limits.check_shape(self.label, rows, max(width, 1))
        return _joined(stretches, width)

    def _by_arrow(self, size: int) -> _Stretch | None:
        data, delimiter, quote = self.data, self.dialect.delimiter, self.dialect.quote
        last = _LINE.search(data, self.at + size)
        end = last.end() if last else len(data)
        part = memoryview(data)[self.at : end]
        quoted = data.find(quote.encode(), self.at, end) >= 0
        between = rf"\x{ord(delimiter):02x}\r\n"
        field = (
            rf"(?:{quote}(?:[^{quote}]|{quote}{quote})*{quote}|[^{quote}{between}][^{between}]*)?"
        )
        sound = rf"\A(?:{field}[{between}])*{field}\z"
        if data.startswith(codecs.BOM_UTF8, self.at) or (
            quoted and not matches_whole(part, sound, pa.large_binary())
        ):
            return None
        names = [str(position) for position in range(self.width)]
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(part),
                pyarrow.csv.ReadOptions(column_names=names, block_size=2**22),
                pyarrow.csv.ParseOptions(
                    delimiter=delimiter,
                    quote_char=quote,
                    newlines_in_values=quoted,
                    ignore_empty_lines=False,
                ),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False, column_types=dict.fromkeys(names, TEXT)
                ),
            )
        except pa.ArrowInvalid:
            return None
        lengths = np.ones(len(table), np.int64)
        for column in table.columns if quoted else ():
            if _has_breaks(column):
                lengths += pc.count_substring_regex(column, r"\r\n?|\n").to_numpy()
        lines = self.line + lengths.cumsum() - lengths
        self.at, self.line = end, self.line + int(lengths.sum())
        fields = np.full(len(table), self.width, np.int32)
        return _Stretch([column.chunks for column in table.columns], lines, fields)

    def _by_python(self) -> _Stretch:
        end, rows, lines = self.at + SMALLEST_STRETCH, [], []
        widths: list[int] = []
        while self.at < min(end, len(self.data)):
            start, line = self.at, self.line
            try:
                for row in self.dialect.reader(self._lines(), strict=True):
                    rows.append(row)
                    lines.append(line)
                    widths.append(len(row))
                    start, line = self.at, self.line
                    if start >= end:
                        break
            except csv.Error as error:
                if "limit" in str(error):
                    raise limits.too_long(f"{self.label}, line {line}") from error
                self.at, self.line = start, line
                rows.append(self._mend(next(self._lines()), line, widths))
                lines.append(line)
                widths.append(len(rows[-1]))
        self.width = statistics.mode([*filter(None, widths)] or [1])
        limits.check_shape(self.label, len(rows), max(widths))
        cells = itertools.zip_longest(*rows, fillvalue="")
        columns = [[pa.array(column, TEXT)] for column in cells]
        return _Stretch(columns, np.array(lines, np.int64), np.array(widths, np.int32))

    def _lines(self) -> Iterator[str]:
        for found in _LINE.finditer(self.data, self.at):
            self.at, self.line = found.end(), self.line + 1
            # Joined exports keep their byte order marks.
            text = found[0].decode().removeprefix("\ufeff")
            yield text.strip(" \r\n") + "\n" if self.dialect.delimiter == " " else text

    def _mend(self, text: str, line: int, widths: list[int]) -> list[str]:
        """A line whose quotes break the rules, if it still splits as the lines above do."""
        between, quote = re.escape(self.dialect.delimiter), self.dialect.quote
        inside = rf"(?:[^{quote}]|{quote}{quote})*+"
        lead = " *" * self.dialect.spaced
        fields = re.findall(
            rf"{lead}(?:{quote}({inside}){quote} *|([^{between}]*)){between}",
            text.rstrip("\r\n") + self.dialect.delimiter,
        )
        row = [whole.replace(quote * 2, quote) or bare for whole, bare in fields]
        odd = [bare for _, bare in fields if bare.startswith(quote)]
        usual = statistics.mode([*filter(None, widths[-5:][::-1])] or [self.width or len(row)])
        if odd and (len(row) != usual or any(cell.count(quote) == 1 for cell in odd)):
            raise InputError(
                f"{self.label}, line {line}: a quoted field is not closed properly. "
                f"Close it, and double any {quote} inside it."
            )
        if odd:
            self.mended.append(line)
        return [cell[1:-1] if cell in odd and cell.endswith(quote) else cell for cell in row]


def _has_breaks(column: pa.ChunkedArray) -> bool:
    texts = (chunk.buffers()[2] for chunk in column.chunks)
    return any(np.frombuffer(text, np.uint8).min() < 14 for text in texts if text and text.size)


def _joined(stretches: list[_Stretch], width: int) -> Grid:
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    for stretch in stretches:
        padding = [
            pa.repeat(pa.scalar("", TEXT), len(stretch.lines) * (len(stretch.columns) < width))
        ]
        for column, cells in itertools.zip_longest(chunks, stretch.columns, fillvalue=padding):
            column += cells
    nothing = np.empty(0, np.int32)
    return Grid(
        [pa.chunked_array(column, TEXT) for column in chunks],
        np.concatenate([nothing, *(stretch.lines for stretch in stretches)]),
        fields=np.concatenate([nothing, *(stretch.fields for stretch in stretches)]),
    )
