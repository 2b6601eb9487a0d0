"""Types and writes every part in one pass, and reads again those that later parts prove wrong."""

import copy
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.facts import TEXT
from codeact.core.table.lines import Lines
from codeact.core.table.notes import grouped
from codeact.core.table.origin import Input
from codeact.core.table.record import FIRST_ROWS, Table
from codeact.tables.build import column_names, hints_of, mark_names, mark_notes, totals_table
from codeact.tables.columns.names import is_degrees_name
from codeact.tables.engines.duckdb import DUCKDB, sql_names, zone_notes
from codeact.tables.files import detect_format
from codeact.tables.grid import Grid
from codeact.tables.inputs import open_input, size_of
from codeact.tables.layout.figures import Figures
from codeact.tables.layout.structure import Structure, find_structure
from codeact.tables.parts import read_parquet_part
from codeact.tables.streamed.agreement import Agreement
from codeact.tables.streamed.delimited import DelimitedParts
from codeact.tables.streamed.feed import Feed
from codeact.tables.streamed.joining import join_column, rewrite_part, without_like_notes
from codeact.tables.streamed.parquet import ParquetParts
from codeact.tables.streamed.writer import Notation, Part, PartWriter
from codeact.tables.workers import map_ahead, map_parallel

_RIVALS = ({"dmy", "mdy"}, {".", ","})
NewWriter = Callable[[list[str], Structure | None, dict[str, str]], PartWriter]


def is_streamed(file: Input, room: int, delimiter: str | None) -> bool:
    """Whether a file is delimited text or Parquet that would not fit in `room` once unpacked."""
    with open_input(file) as (stream, raw):
        start = stream.read(2**16 if stream is raw else 2**22)
        size = size_of(file) * len(start) // max(1, raw.tell())
    if (form := detect_format(file, start, delimiter)) == "parquet" and stream is raw:
        return ParquetParts(file).size > room
    return form == "delimited" and size > room


def read_streamed(
    file: Input, options: ReadOptions, folder: Path, progress: Callable[[float], None]
) -> list[Table]:
    """Return the file's table, and its totals if it has any."""
    if options.range:
        raise InputError(f"{file.label} is too large for --range. Pass --header-row, or cut it.")
    with open_input(file) as (stream, _):
        is_parquet = detect_format(file, stream.read(8)) == "parquet"
    feed: Feed = ParquetParts(file) if is_parquet else DelimitedParts(file, options)
    notes = [*feed.head.notes]
    names = column_names(feed.head, options.raw, notes)
    hints = hints_of(feed.origin, options)

    def start(names: list[str], structure: Structure | None, marks: dict[str, str]) -> PartWriter:
        known = Structure() if options.raw or options.keep_totals else structure
        return PartWriter(file.label, names, options, hints, folder, known, marks)

    writer, parts = _with_structure(feed, start, names, file.label, progress)
    marked = [name for name in writer.names if any(name in part.marked for part in parts)]
    if marks := mark_names(writer.names, marked):  # Every part needs the columns of marks.
        writer = start(writer.names, writer.structure, marks)
        parts = _every_part(feed, writer, progress)[0]
    names = [*writer.names, *marks]

    shown = [_proved(rivals, writer.agreed) for rivals in _RIVALS]
    # Semicolons go with decimal commas, whatever another column has.
    proved = {*shown} - ({"."} if feed.origin.delimiter == ";" else set())
    writer.ways = {
        name: _notation(agreed, () if is_degrees_name(name) else proved)
        for name, agreed in writer.agreed.items()
        if agreed.fits
    }
    writer.note_texts()
    _read_again(feed, writer, parts, {part.number for part in parts if _is_stale(part, writer)})

    columns = [
        join_column(name, writer.agreed[name], parts, options.raw, is_parquet) for name in names
    ]
    map_parallel(lambda part: rewrite_part(part, columns), parts)
    notes = [
        *feed.notes,
        *without_like_notes([*notes, *(note for part in parts for note in part.notes)]),
        *(writer.structure.notes if writer.structure else ()),
        *mark_notes(marks),
    ]
    notes += [note for column in columns for note in column.notes]
    notes += zone_notes(pa.schema(zip(names, (column.kind for column in columns), strict=True)))
    in_sql = sql_names(names, notes)
    units = [writer.agreed[name].units - {""} for name in names]
    order, mark = shown
    origin = replace(feed.origin, lines=Lines.joined(part.lines for part in parts))
    table = Table(
        file.unpacked_name.stem,
        read_parquet_part(parts[0].path).slice(0, FIRST_ROWS),
        replace(origin, header_lines=feed.head.header_lines, date_order=order, decimal=mark),
        grouped(notes),
        {name: own.pop() for name, own in zip(in_sql, units, strict=True) if len(own) == 1},
        feed.head.names_may_be_data,
        known={name: column.facts for name, column in zip(in_sql, columns, strict=True)},
        marks=marks,
        engine=DUCKDB,
        length=sum(part.rows for part in parts),
        parts=tuple(part.path for part in parts),
    )
    if not (totals := [part.totals for part in parts if part.totals]):
        return [table]
    hints = replace(hints, date_order=order or hints.date_order, decimal=mark or hints.decimal)
    return [
        table,
        totals_table(table.name, writer.names, _joined(totals), table.origin, options, hints),
    ]


def _every_part(
    feed: Feed, writer: PartWriter, progress: Callable[[float], None]
) -> tuple[list[Part], dict[str, Agreement]]:
    """Return the parts, and what all but the last one agree on."""
    pieces, agreed = feed.pieces(), copy.deepcopy(writer.agreed)
    writer.admit(first := writer.type(next(pieces)))
    writer.note_texts()
    parts = [first.part]
    for made in map_ahead(writer.type, pieces):
        if made.is_last:
            agreed = copy.deepcopy(writer.agreed)
        writer.admit(made)
        parts.append(made.part)
        progress(made.share)
    return parts, agreed


def _proved(rivals: set[str], agreed: Mapping[str, Agreement]) -> str | None:
    """Return the one of some rival notations that the file's columns prove, if they agree."""
    proved = {one.fits[0] for one in agreed.values() if len({*one.fits} & rivals) == 1} & rivals
    return proved.pop() if len(proved) == 1 else None


def _notation(agreed: Agreement, shown: Collection[str | None]) -> Notation:
    likeliest = next((way for way in agreed.fits if way in shown), agreed.fits[0])
    return Notation(likeliest, is_proved=len(agreed.fits) == 1)


def _is_stale(part: Part, writer: PartWriter) -> bool:
    """Whether a part was typed in a way that later parts have overruled."""
    for name, seen in part.columns.items():
        if writer.agreed[name].kind == TEXT:
            if seen.kind != TEXT and (seen.notes or not seen.is_blank):
                return True
        elif seen.fits and (way := writer.ways.get(name)):
            is_doubted = seen.guessed and any(note.doubt for note in seen.notes)
            if seen.fits[0] != way.name or (is_doubted and way.is_proved):
                return True
    return False


def _read_again(
    feed: Feed, writer: PartWriter, parts: list[Part], numbers: set[int], is_counted: bool = True
) -> None:
    if not numbers:
        return
    pieces = zip(range(max(numbers) + 1), feed.pieces(), strict=False)
    for made in map_ahead(writer.type, (piece for at, piece in pieces if at in numbers)):
        writer.admit(made, is_again=is_counted)
        parts[made.part.number] = made.part


def _with_structure(
    feed: Feed, start: NewWriter, names: list[str], label: str, progress: Callable[[float], None]
) -> tuple[PartWriter, list[Part]]:
    """Write all parts, search them for totals, and write again what those change."""
    writer = start(names, None, {})
    parts, agreed = _every_part(feed, writer, progress)
    figures = [part.figures for part in parts if part.figures]
    structure = find_structure(Figures.joined(figures), names, {}) if figures else Structure()
    if structure.homes.max() > 0:
        raise InputError(
            f"{label} breaks one total down in several ways, and a file of this size may hold "
            "only one table. Split it, or pass --keep-totals."
        )
    writer.structure = structure
    *earlier, last = parts
    if structure.is_plain and not any(part.is_short for part in parts):
        return writer, parts
    is_at_end = last.figures and not structure.homes[: -len(last.figures)].any()
    if is_at_end and not (structure.added or structure.filled or any(p.is_short for p in earlier)):
        writer.agreed = agreed
        writer.note_texts()
        _read_again(feed, writer, parts, {last.number}, is_counted=False)
        return writer, parts
    writer = start([*names, *structure.added], structure, {})
    return writer, _every_part(feed, writer, progress)[0]


def _joined(grids: list[Grid]) -> Grid:
    """Join rows from several parts. A column that only some have typed becomes text."""
    columns = []
    for some in zip(*(grid.columns for grid in grids), strict=True):
        if len({cells.type for cells in some}) > 1:
            some = tuple(cells.cast(TEXT).fill_null("") for cells in some)
        columns.append(pa.chunked_array([c for cells in some for c in cells.chunks], some[0].type))
    return Grid(columns, np.concatenate([grid.lines for grid in grids]), grids[0].line_word)
