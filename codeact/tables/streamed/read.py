"""One pass types and writes every part. Those that later ones show to be wrong are read again."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.facts import TEXT
from codeact.core.table.notes import Note, grouped
from codeact.core.table.origin import Input
from codeact.core.table.record import FIRST_ROWS, Table
from codeact.core.text import quoted
from codeact.tables.build import column_names, habits_of
from codeact.tables.columns.column import names_degrees
from codeact.tables.engines.duckdb import DUCKDB, sql_names, zone_notes
from codeact.tables.files import form_of
from codeact.tables.inputs import open_input
from codeact.tables.parts import read_parquet_part
from codeact.tables.streamed.agreement import Agreement
from codeact.tables.streamed.delimited import DelimitedParts
from codeact.tables.streamed.feed import Feed
from codeact.tables.streamed.joining import joined, mend, once
from codeact.tables.streamed.parquet import ParquetParts
from codeact.tables.streamed.typist import Part, Typist, Way
from codeact.tables.workers import each, in_order

_RIVALS = ({"dmy", "mdy"}, {".", ","})


def read_streamed(
    file: Input, reading: ReadOptions, folder: Path, progress: Callable[[float], None]
) -> Table:
    with open_input(file) as (stream, _):
        is_parquet = form_of(file, stream.read(8)) == "parquet"
    feed: Feed = ParquetParts(file) if is_parquet else DelimitedParts(file, reading)
    notes = [*feed.head.notes]
    names = column_names(feed.head, reading.raw, notes)
    typist = Typist(file.label, names, reading, habits_of(feed.origin, reading), folder)
    parts = _every_part(feed, typist, progress)

    shown = [_only(rivals, typist.agreed) for rivals in _RIVALS]
    # Semicolons go with decimal commas, whatever another column has.
    hints = {*shown} - ({"."} if feed.origin.delimiter == ";" else set())
    typist.ways = {
        name: _way(agreed, () if names_degrees(name) else hints)
        for name, agreed in typist.agreed.items()
        if agreed.fits
    }
    typist.note_texts()
    _again(feed, typist, parts, {part.number for part in parts if _is_stale(part, typist)})
    closing = [] if reading.raw else _closing(feed, typist, parts)

    columns = [joined(name, typist.agreed[name], parts, reading.raw, is_parquet) for name in names]
    each(lambda part: mend(part, columns), parts)
    notes = [
        *feed.notes,
        *once([*notes, *(note for part in parts for note in part.notes)]),
        *closing,
    ]
    notes += [note for column in columns for note in column.notes]
    notes += zone_notes(pa.schema(zip(names, (column.kind for column in columns), strict=True)))
    in_sql = sql_names(names, notes)
    units = [typist.agreed[name].units - {""} for name in names]
    order, mark = shown
    return Table(
        file.unpacked_name.stem,
        read_parquet_part(parts[0].path).slice(0, FIRST_ROWS),
        replace(feed.origin, header_lines=feed.head.header_lines, date_order=order, decimal=mark),
        grouped(notes),
        {name: own.pop() for name, own in zip(in_sql, units, strict=True) if len(own) == 1},
        feed.head.names_may_be_data,
        known={name: column.facts for name, column in zip(in_sql, columns, strict=True)},
        engine=DUCKDB,
        length=sum(part.rows for part in parts),
        parts=tuple(part.path for part in parts),
    )


def _every_part(feed: Feed, typist: Typist, progress: Callable[[float], None]) -> list[Part]:
    pieces = feed.pieces()
    typist.admit(first := typist.type(next(pieces)))
    typist.note_texts()
    parts = [first.part]
    for made in in_order(typist.type, pieces):
        typist.admit(made)
        parts.append(made.part)
        progress(made.share)
    return parts


def _only(rivals: set[str], agreed: Mapping[str, Agreement]) -> str | None:
    """What the file's columns prove, if they agree."""
    proved = {one.fits[0] for one in agreed.values() if len({*one.fits} & rivals) == 1} & rivals
    return proved.pop() if len(proved) == 1 else None


def _way(agreed: Agreement, shown: Collection[str | None]) -> Way:
    likeliest = next((way for way in agreed.fits if way in shown), agreed.fits[0])
    return Way(likeliest, is_proved=len(agreed.fits) == 1)


def _is_stale(part: Part, typist: Typist) -> bool:
    for name, seen in part.columns.items():
        if typist.agreed[name].kind == TEXT:
            if seen.kind != TEXT and (seen.notes or not seen.is_blank):
                return True
        elif seen.fits and (way := typist.ways.get(name)):
            is_doubted = seen.guessed and any(note.doubt for note in seen.notes)
            if seen.fits[0] != way.name or (is_doubted and way.is_proved):
                return True
    return False


def _again(feed: Feed, typist: Typist, parts: list[Part], numbers: set[int]) -> None:
    if not numbers:
        return
    pieces = zip(range(max(numbers) + 1), feed.pieces(), strict=False)
    for made in in_order(typist.type, (piece for at, piece in pieces if at in numbers)):
        typist.admit(made, is_again=True)
        parts[made.part.number] = made.part


def _closing(feed: Feed, typist: Typist, parts: list[Part]) -> list[Note]:
    """A last row is set aside if it is labelled as a total, and is one."""
    last, label = parts[-1].last, parts[-1].label
    if last is None:
        return []
    adding = []
    for name, own in typist.numbers_in(last).items():
        others = math.fsum(part.columns[name].total for part in parts) - (0 if label else own)
        if own and math.isclose(own, others, rel_tol=1e-6, abs_tol=min(0.011, abs(own) / 1000)):
            adding.append(abs(own))
    if label and adding:
        return [Note(f"Totals are set aside ({quoted(label)}): {last.place(0)}.")]
    if label:
        typist.keeps_last = True
        _again(feed, typist, parts, {len(parts) - 1})
    elif adding and max(adding) > 200:
        text = (
            "The last row is the sum of the others, but is not labelled as a total, so it stays: "
            f"{last.place(0)}. If it is one, leave it out of sums."
        )
        return [Note(text, doubt=True)]
    return []
