"""Types and writes every part in one pass, and reads again those that later parts prove wrong."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.facts import TEXT
from codeact.core.table.lines import Lines
from codeact.core.table.notes import Note, grouped
from codeact.core.table.origin import Input
from codeact.core.table.record import FIRST_ROWS, Table
from codeact.core.text import quoted
from codeact.tables.build import column_names, hints_of
from codeact.tables.columns.names import is_degrees_name
from codeact.tables.engines.duckdb import DUCKDB, sql_names, zone_notes
from codeact.tables.files import detect_format
from codeact.tables.inputs import open_input, size_of
from codeact.tables.parts import read_parquet_part
from codeact.tables.streamed.agreement import Agreement
from codeact.tables.streamed.delimited import DelimitedParts
from codeact.tables.streamed.feed import Feed
from codeact.tables.streamed.joining import join_column, rewrite_part, without_like_notes
from codeact.tables.streamed.parquet import ParquetParts
from codeact.tables.streamed.writer import Notation, Part, PartWriter
from codeact.tables.workers import map_ahead, map_parallel

_RIVALS = ({"dmy", "mdy"}, {".", ","})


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
) -> Table:
    if options.range:
        raise InputError(f"{file.label} is too large for --range. Pass --header-row, or cut it.")
    with open_input(file) as (stream, _):
        is_parquet = detect_format(file, stream.read(8)) == "parquet"
    feed: Feed = ParquetParts(file) if is_parquet else DelimitedParts(file, options)
    notes = [*feed.head.notes]
    names = column_names(feed.head, options.raw, notes)
    writer = PartWriter(file.label, names, options, hints_of(feed.origin, options), folder)
    parts = _every_part(feed, writer, progress)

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
    closing = [] if options.raw else _closing_notes(feed, writer, parts)

    columns = [
        join_column(name, writer.agreed[name], parts, options.raw, is_parquet) for name in names
    ]
    map_parallel(lambda part: rewrite_part(part, columns), parts)
    notes = [
        *feed.notes,
        *without_like_notes([*notes, *(note for part in parts for note in part.notes)]),
        *closing,
    ]
    notes += [note for column in columns for note in column.notes]
    notes += zone_notes(pa.schema(zip(names, (column.kind for column in columns), strict=True)))
    in_sql = sql_names(names, notes)
    units = [writer.agreed[name].units - {""} for name in names]
    order, mark = shown
    origin = replace(feed.origin, lines=Lines.joined(part.lines for part in parts))
    return Table(
        file.unpacked_name.stem,
        read_parquet_part(parts[0].path).slice(0, FIRST_ROWS),
        replace(origin, header_lines=feed.head.header_lines, date_order=order, decimal=mark),
        grouped(notes),
        {name: own.pop() for name, own in zip(in_sql, units, strict=True) if len(own) == 1},
        feed.head.names_may_be_data,
        known={name: column.facts for name, column in zip(in_sql, columns, strict=True)},
        engine=DUCKDB,
        length=sum(part.rows for part in parts),
        parts=tuple(part.path for part in parts),
    )


def _every_part(feed: Feed, writer: PartWriter, progress: Callable[[float], None]) -> list[Part]:
    pieces = feed.pieces()
    writer.admit(first := writer.type(next(pieces)))
    writer.note_texts()
    parts = [first.part]
    for made in map_ahead(writer.type, pieces):
        writer.admit(made)
        parts.append(made.part)
        progress(made.share)
    return parts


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


def _read_again(feed: Feed, writer: PartWriter, parts: list[Part], numbers: set[int]) -> None:
    if not numbers:
        return
    pieces = zip(range(max(numbers) + 1), feed.pieces(), strict=False)
    for made in map_ahead(writer.type, (piece for at, piece in pieces if at in numbers)):
        writer.admit(made, is_again=True)
        parts[made.part.number] = made.part


def _closing_notes(feed: Feed, writer: PartWriter, parts: list[Part]) -> list[Note]:
    """Set the last row aside if it is labelled as a total and is one, and return the note."""
    last, label = parts[-1].last, parts[-1].label
    if last is None:
        return []
    adding = []
    for name, own in writer.numbers_in(last).items():
        others = math.fsum(part.columns[name].total for part in parts) - (0 if label else own)
        if own and math.isclose(own, others, rel_tol=1e-6, abs_tol=min(0.011, abs(own) / 1000)):
            adding.append(abs(own))
    if label and adding:
        return [Note(f"Totals are set aside ({quoted(label)}): {last.place(0)}.")]
    if label:
        writer.keeps_last = True
        _read_again(feed, writer, parts, {len(parts) - 1})
    elif adding and max(adding) > 200:
        text = (
            "The last row is the sum of the others, but is not labelled as a total, so it stays: "
            f"{last.place(0)}. If it is one, leave it out of sums."
        )
        return [Note(text, doubt=True)]
    return []
