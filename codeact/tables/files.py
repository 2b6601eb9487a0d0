"""Reads one input as tables, with the reader that its content calls for."""

import re
from codecs import BOM_UTF8
from dataclasses import replace

from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.notes import Note
from codeact.core.table.origin import Input, Origin
from codeact.core.table.record import Table
from codeact.core.text import quoted
from codeact.tables.build import build
from codeact.tables.bulk import Spill, read_in_bulk
from codeact.tables.grid import Grid
from codeact.tables.inputs import Bytes, read_input
from codeact.tables.layout.blocks import Block, find_blocks
from codeact.tables.readers.columnar import read_parquet
from codeact.tables.readers.delimited import Delimited
from codeact.tables.readers.dialect import NO_DELIMITER, USUAL
from codeact.tables.readers.records import looks_like_json, read_json
from codeact.tables.readers.text import as_utf8

NamedBlock = tuple[str, Block, Origin]

_START_BYTES = 2**16
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_DELIMITER = "If that is wrong, pass --delimiter."
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


class EmptyFile(InputError):
    """A file holds no cell, so that no data is lost if it is left out."""


def read_file(file: Input, options: ReadOptions, spill: Spill | None = None) -> list[Table]:
    """Return a file's tables. The content decides the format: many an .xls export is text."""
    found = _read_blocks(file, options, spill)
    if not found:
        what = f"The chosen sheet of {file.label}" if options.sheets else file.label
        raise EmptyFile(f"{what} is empty. It needs column names, and rows below them.")
    return [table for name, block, origin in found for table in build(name, block, origin, options)]


def detect_format(file: Input, data: Bytes, delimiter: str | None = None) -> str:
    """Detect a format from the first bytes. Text must be UTF-8 to be told from JSON and markup."""
    if data[:4] in _WORKBOOK_STARTS:
        return "workbook"
    if data[:5] == b"PAR1\x15" or data[:4] == data[-4:] == b"PAR1":
        return "parquet"
    start = data[:_START_BYTES].removeprefix(BOM_UTF8)
    named_json = file.unpacked_name.suffix.lower() in _JSON_SUFFIXES
    if not delimiter and (looks_like_json(start) or (named_json and start.lstrip()[:1] in b"[{")):
        return "json"
    is_markup = re.match(rb"(?i)\s*<(\?xml|!doctype|html|table|head|meta)", start)
    return "markup" if is_markup else "delimited"


def encoding_notes(encoding: str, options: ReadOptions) -> list[Note]:
    note = Note(f"Read as {encoding}.", True, advice="If letters look wrong, pass --encoding.")
    return [] if encoding.startswith("utf") or options.encoding else [note]


def delimited_origin(
    text: Delimited, origin: Origin, options: ReadOptions, notes: list[Note]
) -> Origin:
    delimiter = None if text.dialect.delimiter == NO_DELIMITER else text.dialect.delimiter
    if delimiter and delimiter not in USUAL and not options.delimiter:
        message = f"The cells are split at {quoted(delimiter)}."
        notes.append(Note(message, delimiter in ": ", advice=_OTHER_DELIMITER))
    elif options.delimiter and text.data.find(options.delimiter.encode()) < 0:
        message = (
            f"The delimiter {quoted(options.delimiter)} occurs nowhere, so there is one column."
        )
        notes.append(Note(message, doubt=True))
    return replace(origin, delimiter=delimiter)


def _read_blocks(file: Input, options: ReadOptions, spill: Spill | None) -> list[NamedBlock]:
    data, stem = read_input(file), file.unpacked_name.stem
    notes: list[Note] = []
    if (form := detect_format(file, data)) == "workbook":
        return _sheets(file, data[:], options)
    if form == "parquet":
        names, grid = read_parquet(data, file.label, notes)
        return (
            [(stem, Block(names, grid, notes), Origin(file.name, "parquet", file))] if names else []
        )

    data, encoding = as_utf8(data, file.label, options.encoding)
    notes += encoding_notes(encoding, options)
    origin = Origin(file.name, "delimited", file, encoding=encoding)
    start = data[:_START_BYTES].removeprefix(BOM_UTF8)
    if len(data) < _START_BYTES and not re.search(rb'[^\s,;|"]', start):
        return []
    if (form := detect_format(file, data, options.delimiter)) == "json":
        origin, found = replace(origin, format="json"), []
        for key, keys, grid in read_json(data, file.label, notes):
            if keys is None:
                found += _named_blocks(key or stem, grid, origin, options, notes)
            elif keys:
                found.append((key or stem, Block(keys, grid, notes), origin))
        return found
    if form == "markup":
        raise InputError(
            f"{file.label} holds HTML or XML. Open it in a spreadsheet, and save it as xlsx or CSV."
        )
    text = Delimited(data, file.label, options.delimiter, notes)
    return _delimited(stem, text, origin, options, notes, spill)


def _delimited(
    name: str,
    text: Delimited,
    origin: Origin,
    options: ReadOptions,
    notes: list[Note],
    spill: Spill | None,
) -> list[NamedBlock]:
    origin = delimited_origin(text, origin, options, notes)
    if block := read_in_bulk(text, options, spill):
        return [(name, replace(block, notes=[*notes, *block.notes]), origin)]
    grid = text.grid(notes)
    if (
        len(grid.columns) == 1
        and not (options.raw or options.delimiter)
        and (inner := unwrap_lines(text, grid))
    ):
        message = "Each line is one quoted cell, and is split again."
        notes.append(Note(message, True, advice=_OTHER_DELIMITER))
        grid, origin = inner.grid(notes), replace(origin, delimiter=inner.dialect.delimiter)
    return _named_blocks(name, grid, origin, options, notes)


def unwrap_lines(text: Delimited, grid: Grid) -> Delimited | None:
    """Unwrap a file in which each line is one cell, as a spreadsheet saves a foreign CSV."""
    head = [line for line in grid.columns[0][:50].to_pylist() if line]
    for delimiter in USUAL:
        if len(head) > 1 and all(re.search(rf"[{delimiter}]\S", line) for line in head):
            lines = "\n".join(grid.columns[0].to_pylist())
            return Delimited(lines.encode(), text.label, delimiter, [])
    return None


def _sheets(file: Input, data: bytes, options: ReadOptions) -> list[NamedBlock]:
    from codeact.tables.readers.workbooks import read_workbook

    book = read_workbook(data, file.label, options.sheets)
    hidden = tuple(name for name in book.hidden if name not in book.sheets or book.sheets[name])
    found, problems = [], []
    for name in sorted(book.sheets, key=lambda name: name in hidden and not options.sheets):
        label = file.name if len(book.sheets) == 1 else f"{file.name}, sheet {quoted(name)}"
        origin, grid = (
            Origin(label, book.format, file, name, hidden_sheets=hidden),
            book.sheets[name],
        )
        notes = [Note("The sheet is hidden in the workbook.")] if name in hidden else []
        try:
            found += _named_blocks(name, grid, origin, options, notes)
        except InputError as error:
            # --header-row need not suit a page of notes, but a table is never passed over.
            if options.sheets or (name not in hidden and len(grid.columns) > 1 and len(grid) > 1):
                raise InputError(f"{error} To leave the sheet out, pass --sheet.") from None
            problems.append(error)
    if problems and not found:
        raise problems[0]
    if problems:
        name, block, origin = found[0]
        skipped = [Note("A sheet is left out.", True, advice=str(error)) for error in problems]
        found[0] = (name, replace(block, notes=[*block.notes, *skipped]), origin)
    return found


def _named_blocks(
    name: str, grid: Grid, origin: Origin, options: ReadOptions, notes: list[Note]
) -> list[NamedBlock]:
    label = origin.file.label if origin.file and origin.label == origin.file.name else origin.label
    blocks = find_blocks(grid, label, options)
    if len(blocks) > 1:
        text = f"There are {len(blocks)} tables here, which are read apart."
        notes = [*notes, Note(text, True, advice="To read them as one, pass --header-row.")]
    return [
        (name, replace(block, notes=[*([] if at else notes), *block.notes]), origin)
        for at, block in enumerate(blocks)
    ]
