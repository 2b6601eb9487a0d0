"""Finds the table among a file's records: its rows, without what surrounds them."""

import itertools
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from codeact.errors import InputError
from codeact.tables.delimited import SAMPLE_RECORDS, Record
from codeact.tables.header import distinct_names, extent, find_header, set_aside
from codeact.tables.table import Note, quoted

MAX_COLUMNS = 5000
BATCH_CELLS = 50_000
_NOTHING = ("", "```", "```csv")  # a table pasted from a chat keeps its fence


@dataclass(frozen=True)
class Grid:
    """Columns of text, and the line of the file that each row came from."""

    columns: dict[str, pa.ChunkedArray]
    lines: pa.Array


def find_grid(records: Iterator[Record], path: Path, notes: list[Note]) -> Grid:
    filled = ((line, row) for line, row in records if "".join(row).strip() not in _NOTHING)
    head = list(itertools.islice(filled, SAMPLE_RECORDS))
    if not head:
        raise InputError(f"{path} is empty. It needs a line of column names, and rows below it.")
    header, below = find_header(head, notes)
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{path} has more than the limit of {MAX_COLUMNS} columns. Keep fewer.")
    rows = _without_footnotes(itertools.chain(below, filled), header, notes)
    cells, lines = _columns(rows, header, path, notes)
    if not len(lines):
        raise InputError(f"{path} has column names but no rows. Check that the export is whole.")
    kept = [
        (name.strip() or f"column_{position}", column)
        for position, (name, column) in enumerate(zip(header, cells, strict=True), 1)
        if name.strip() or "".join(column.unique().to_pylist()).strip()
    ]
    names = distinct_names(name for name, _ in kept)
    given = {name.strip() for name in header}
    if made := [name for name in names if name not in given]:
        text = f"Repeated or empty column names became {', '.join(map(quoted, made[:10]))}."
        notes.append(Note(text, doubt=made != ["column_1"]))
    return Grid({name: column for name, (_, column) in zip(names, kept, strict=True)}, lines)


def _without_footnotes(
    rows: Iterator[Record], header: list[str], notes: list[Note]
) -> Iterator[Record]:
    """Closing lines with one cell of words, unlike a row: short of fields, or after a gap."""
    held: list[Record] = []
    previous = None
    for line, row in rows:
        lone = len(header) > 1 and not any(row[1:]) and " " in row[0].strip()
        if lone and previous and (held or len(row) == 1 or line > previous + 1):
            held.append((line, row))
            continue
        yield from held
        held.clear()
        previous = line
        yield line, row
    notes += [set_aside(line, row, "below the table", doubt=True) for line, row in held[:5]]
    if len(held) > 5:
        notes.append(Note(f"So are the {len(held) - 5} lines after it.", doubt=True))


def _columns(
    rows: Iterator[Record], header: list[str], path: Path, notes: list[Note]
) -> tuple[list[pa.ChunkedArray], pa.Array]:
    width, named = len(header), extent(header)
    chunks: list[list[pa.Array]] = [[] for _ in header]
    lines, short, repeats = array("q"), array("q"), array("q")
    while batch := list(itertools.islice(rows, max(100, BATCH_CELLS // width))):
        whole = []
        for line, row in batch:
            if row == header:
                repeats.append(line)
                continue
            if len(row) != width:
                if extent(row) > width:
                    raise InputError(
                        f"{path}, line {line}: {extent(row)} fields, but the header has {width}. "
                        "Put quotes around cells that hold the delimiter, or mend the header."
                    )
                if len(row) < named:
                    short.append(line)
                row = (row + [""] * width)[:width]
            whole.append(row)
            lines.append(line)
        for column, cells in zip(chunks, zip(*whole, strict=True), strict=False):
            column.append(pa.array(cells, pa.large_string()))
    if repeats:
        notes.append(Note(f"The header is repeated on {_lines(repeats)}, and set aside there."))
    if short:
        text = f"Too few fields on {_lines(short)}: the last columns are read as missing."
        notes.append(Note(text, doubt=True))
    columns = [pa.chunked_array(column, pa.large_string()) for column in chunks]
    return columns, pa.array(lines, pa.int64())


def _lines(numbers: "array[int]") -> str:
    return f"line {numbers[0]}" + (f" and {len(numbers) - 1} more" if len(numbers) > 1 else "")
