"""Reads one input as tables, with the reader that its content calls for."""

import re
from codecs import BOM_UTF8
from dataclasses import replace

from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.notes import Choice, Note
from codeact.core.table.origin import Input, Origin
from codeact.core.table.record import Table
from codeact.core.text import quoted
from codeact.tables import limits
from codeact.tables.build import build
from codeact.tables.bulk import Spill, read_in_bulk
from codeact.tables.cuts import hidden_row_notes, wanted_cells
from codeact.tables.grid import Grid
from codeact.tables.inputs import Bytes, read_input, size_of
from codeact.tables.layout.blocks import Block, find_blocks
from codeact.tables.readers.archives import is_archive, members
from codeact.tables.readers.columnar import read_parquet
from codeact.tables.readers.delimited import Delimited
from codeact.tables.readers.dialect import NO_DELIMITER, USUAL
from codeact.tables.readers.records import looks_like_json, read_json
from codeact.tables.readers.text import as_utf8

NamedBlock = tuple[str, Block, Origin]

_START_BYTES = 2**16
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_DELIMITER = "If that is wrong, pass --delimiter."
_MARKUP = re.compile(
    rb"(?i)\s*<(\?xml|!doctype|!--|(html|table|head|meta|body|style|workbook)[\s>])"
    rb'|[^\n,;\t<"]*+\s*+(?=<[a-z])(?>(?s:.*?)<table[\s>])(?s:.*?)<tr[\s>]'
)
_WEB_ARCHIVE = re.compile(rb"(?i)\s*([\w-]+:.*\n([ \t].*\n)*){0,20}?Content-Type: *multipart/")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


class EmptyFile(InputError):
    """A file holds no cell, so that no data is lost if it is left out."""


def read_file(file: Input, options: ReadOptions, spill: Spill | None = None) -> list[Table]:
    """Return a file's tables. The content decides the format: many an .xls export is text."""
    data = read_input(file)
    if data[:2] == b"PK" and is_archive(data):
        return _from_archive(file, data, options)
    return _tables(file, data, options, spill, size_of(file))


def _tables(
    file: Input, data: Bytes, options: ReadOptions, spill: Spill | None, size: int
) -> list[Table]:
    if not (found := _read_blocks(file, data, options, spill, size)):
        what = f"The chosen sheet of {file.label}" if options.sheets else file.label
        raise EmptyFile(f"{what} is empty. It needs column names, and rows below them.")
    return [
        table
        for name, block, origin in found
        for table in build(name, block, origin, options.for_part(origin.sheet))
    ]


def _from_archive(file: Input, data: Bytes, options: ReadOptions) -> list[Table]:
    """Read an archive as a folder is read. Its tables come from the archive, as sheets do."""
    notes: list[Note] = []
    tables: list[Table] = []
    for member in members(file, data, notes):
        assert isinstance(member.content, bytes)
        try:
            tables += _tables(
                member, member.content, options.for_part(member.name), None, len(data)
            )
        except InputError as error:
            if not isinstance(error, EmptyFile) and member.unpacked_name.suffix.lower() != ".txt":
                raise
            notes.append(Note(f"A file of the archive is left out. {error}", True))
    if not tables:
        raise EmptyFile(f"{file.label} holds no file with column names, and rows below them.")
    tables[0] = tables[0].with_notes(*notes)

    def in_archive(origin: Origin) -> Origin:
        assert origin.file
        label = f"{file.name}/{origin.label}"
        return replace(origin, label=label, file=file, member=origin.file.name)

    return [replace(table, origin=in_archive(table.origin)) for table in tables]


def detect_format(file: Input, data: Bytes, delimiter: str | None = None) -> str:
    """Detect a format from the first bytes. Text must be UTF-8 to be told from JSON and markup."""
    if data[:4] in _WORKBOOK_STARTS:
        return "workbook"
    if data[:5] == b"PAR1\x15" or data[:4] == data[-4:] == b"PAR1":
        return "parquet"
    start = data[:_START_BYTES].removeprefix(BOM_UTF8)
    named_json = file.unpacked_name.suffix.lower() in _JSON_SUFFIXES
    has_json = named_json and re.search(rb'\A\s*[\[{]|\{\s*"[^"\n]+"\s*:', start)
    if not delimiter and (looks_like_json(start) or has_json):
        return "json"
    if _WEB_ARCHIVE.match(start):
        return "web archive"
    return "markup" if _MARKUP.match(start) else "delimited"


def encoding_notes(encoding: str, options: ReadOptions) -> list[Note]:
    others = [other for other in ("cp1252", "cp1250", "mac-roman") if other != encoding]
    choices = tuple(Choice(name, "encoding", name) for name in (encoding, *others))
    advice = "If letters look wrong, pass --encoding."
    note = Note(f"Read as {encoding}.", True, advice=advice, choices=choices)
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


def _read_blocks(
    file: Input, data: Bytes, options: ReadOptions, spill: Spill | None, size: int
) -> list[NamedBlock]:
    """Find the tables in a file's unpacked `data`. Its stored `size` limits its expansion."""
    stem = file.unpacked_name.stem
    notes: list[Note] = []
    if (form := detect_format(file, data)) == "workbook":
        return _sheets(file, data[:], options, size, notes)
    if form == "web archive":
        from codeact.tables.readers.markup import pages_in

        return _markup(file, pages_in(data[:], file.label), options, size, notes)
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
        return _markup(file, data[:], options, size, notes)
    text = Delimited(data, file.label, options.delimiter, notes)
    return _delimited(stem, text, origin, options, notes, spill)


def _markup(
    file: Input, data: bytes, options: ReadOptions, size: int, notes: list[Note]
) -> list[NamedBlock]:
    from codeact.tables.readers.markup import is_excel_xml, read_html

    limits.check_size(file.label, len(data), limits.MARKUP_BYTES)
    if is_excel_xml(data):
        return _sheets(file, data, options, size, notes)
    stem, origin = file.unpacked_name.stem, Origin(file.name, "html", file)
    grids = read_html(data, limits.Packed(file.label, size))
    found = [one for grid in grids for one in _named_blocks(stem, grid, origin, options, notes)]
    # A page's menus and key figures are small tables too, and often come first.
    return sorted(found, key=lambda one: -len(one[1].grid) * len(one[1].names))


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


def _sheets(
    file: Input, data: bytes, options: ReadOptions, size: int, of_file: list[Note]
) -> list[NamedBlock]:
    from codeact.tables.readers.workbooks import read_workbook

    book = read_workbook(data, file.label, options.sheets, size)
    hidden = tuple(name for name in book.hidden if name not in book.sheets or book.sheets[name])
    found, problems = [], []
    for name in sorted(book.sheets, key=lambda name: name in hidden and not options.sheets):
        label = file.name if len(book.sheets) == 1 else f"{file.name}, sheet {quoted(name)}"
        origin, grid = (
            Origin(label, book.format, file, name, hidden_sheets=hidden),
            book.sheets[name],
        )
        notes = [Note("The sheet is hidden in the workbook.")] if name in hidden else []
        notes += of_file
        try:
            found += _named_blocks(name, grid, origin, options.for_part(name), notes)
        except InputError as error:
            # --header-row need not suit a page of notes, but a table is never passed over.
            if options.sheets or (name not in hidden and len(grid.columns) > 1 and len(grid) > 1):
                refusal = InputError(f"{error} To leave the sheet out, pass --sheet.")
                refusal.other_sheets = [one for one in book.sheets if one not in (name, *hidden)]
                raise refusal from None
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
    blocks = find_blocks(wanted_cells(grid, label, options), label, options)
    if len(blocks) > 1:
        text = f"There are {len(blocks)} tables here, which are read apart."
        notes = [*notes, Note(text, advice="To read them as one, pass --header-row.")]
    if grid.hidden_lines and options.hidden_rows == "skip":
        notes = [*notes, Note("Hidden rows are left out.")]
    blocks = [replace(b, notes=[*b.notes, *hidden_row_notes(b.grid, options)]) for b in blocks]
    return [
        (name, replace(block, notes=[*([] if at else notes), *block.notes]), origin)
        for at, block in enumerate(blocks)
    ]
