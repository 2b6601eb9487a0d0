"""A text file as UTF-8, in slices that end where a record does."""

import codecs
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from codeact.core.table.origin import Input
from codeact.tables import limits
from codeact.tables.inputs import open_input, size_of
from codeact.tables.readers.text import encoding_of, not_throughout

SLICE_BYTES = 2**23
_LAST_BYTES = 2**17
"""The least size of the last slice, so that a footnote is seen beside some records."""
_MAX_RECORD_LINES = 10_000


class Slice(NamedTuple):
    data: bytes
    end: int
    """Where the slice ends in `data`. What follows belongs to the next slice."""
    line: int
    share: float
    is_last: bool


class Slices:
    def __init__(self, file: Input, encoding: str | None) -> None:
        self._file, self.encoding = file, encoding and codecs.lookup(encoding).name
        """The file's encoding, or None while all has been ASCII."""
        self.quote = b'"'

    def __iter__(self) -> Iterator[Slice]:
        held, line = b"", 1
        for data, share in self._decoded():
            held += data
            if end := self._cut(held):
                yield Slice(held, end, line, share, is_last=False)
                held, line = held[end:], line + _lines(held, end)
                limits.check_rows(self._file.label, line)
            elif len(held) > limits.CELL_BYTES + _LAST_BYTES:
                raise limits.too_long(f"{self._file.label}, line {line}")
        yield Slice(held, len(held), line, 1, is_last=True)

    def _decoded(self) -> Iterator[tuple[bytes, float]]:
        file, decoder, size, read = self._file, None, size_of(self._file), 0
        with open_input(file) as (stream, raw):
            while True:
                data = stream.read(SLICE_BYTES)
                if not self.encoding and (not data.isascii() or (not read and b"\0" in data)):
                    self.encoding = encoding_of(data)
                read += len(data)
                limits.Packed(file.label, size).check(read, in_memory=False)
                if self.encoding and not decoder:
                    decoder = codecs.getincrementaldecoder(self.encoding)()
                try:
                    text = decoder.decode(data, final=not data).encode() if decoder else data
                except UnicodeError as error:
                    raise not_throughout(file.label, str(self.encoding)) from error
                yield text, raw.tell() / size
                if not data:
                    return

    def _cut(self, data: bytes) -> int:
        """Return the end of the last line that ends outside quotes.

        After a stray quote any line's end has to do. If that is inside a cell, the record is
        refused.
        """
        stop = len(data) - _LAST_BYTES
        if stop < SLICE_BYTES // 2:
            return 0
        mark = b"\n" if data.find(b"\n", 0, stop + 1) >= 0 else b"\r"
        last = end = data.rfind(mark, 0, stop + 1 if mark == b"\n" else stop) + 1
        quotes = _count(data, end, self.quote) if data.find(self.quote, 0, end) >= 0 else 0
        for _ in range(_MAX_RECORD_LINES):
            if quotes % 2 == 0 or not end:
                break
            start = data.rfind(mark, 0, end - 1) + 1
            quotes, end = quotes - data.count(self.quote, start, end), start
        return end if end and quotes % 2 == 0 else last


def _lines(data: bytes, end: int) -> int:
    return _count(data, end, b"\n") or _count(data, end, b"\r")


def _count(data: bytes, end: int, mark: bytes) -> int:
    """Count a byte, several times quicker than `bytes.count` and without Python's lock."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8, end) == ord(mark)))
