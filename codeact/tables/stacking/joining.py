"""Puts tables with fitted columns below one another, with one type and one spelling for each."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.facts import TEXT, column_type, tally_of
from codeact.core.table.notes import Note, grouped
from codeact.core.table.record import Table
from codeact.core.text import listed
from codeact.tables.columns.labels import MAX_LABELS, merged_spellings
from codeact.tables.columns.names import is_id_name
from codeact.tables.stacking.sketches import NUMBERS

SMALL_CHUNK = 10_000


def concatenated(members: Sequence[Table], names: Sequence[str], notes: list[Note]) -> pa.Table:
    """Return the members' rows under these names. A member that lacks a column has gaps there."""
    own = [set(member.data.column_names) for member in members]
    columns = []
    for name in names:
        pieces = [
            member.data[name] if name in has else pa.chunked_array([pa.nulls(member.rows)])
            for member, has in zip(members, own, strict=True)
        ]
        kind = _common_type(name, pieces, members, notes)
        chunks = [chunk for piece in pieces for chunk in _as_type(piece, kind).chunks]
        column = pa.chunked_array(chunks, kind)
        if len(column) < SMALL_CHUNK * len(chunks):
            column = pa.chunked_array([column.combine_chunks()])
        columns.append(_with_one_spelling(name, column, notes) if kind == TEXT else column)
    return pa.table(columns, list(names))


def _common_type(
    name: str, pieces: Sequence[pa.ChunkedArray], members: Sequence[Table], notes: list[Note]
) -> pa.DataType:
    filled = {piece.type for piece in pieces if piece.null_count < len(piece)}
    if len(filled) < 2:
        return next(iter(filled or [p.type for p in pieces if p.type != pa.null()] or [TEXT]))
    kinds = set(map(column_type, filled))
    if kinds <= set(NUMBERS):
        return pa.int64() if kinds == {"integer"} else pa.float64()
    if kinds == {"date"}:
        has_zones = all(getattr(kind, "tz", None) for kind in filled)
        return pa.timestamp("us", "UTC" if has_zones else None)
    if other := min(kinds - {"text"}, default=None):
        pairs = zip(members, pieces, strict=True)
        odd = [member.origin.label for member, piece in pairs if column_type(piece.type) != other]
        text = f"it is not of the type {other} in {listed(odd, 3)}, so all of it is kept as text."
        advice = f"To read the misfits as missing, pass --type {shlex.quote(f'{name}={other}')}."
        is_open = not is_id_name(name)
        # A sum of what is now text would join the numbers, or leave some files out.
        is_unsettled = is_open and other in NUMBERS and len(odd) * 2 < len(members)
        notes.append(Note(text, is_open, (name,), advice if is_open else "", is_unsettled))
    return TEXT


def _as_type(piece: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    if piece.type == kind:
        return piece
    if piece.null_count == len(piece):
        return pa.chunked_array([pa.nulls(len(piece), kind)])
    if pa.types.is_nested(piece.type):
        return pa.chunked_array([[cell and str(cell) for cell in piece.to_pylist()]], kind)
    if getattr(piece.type, "tz", None) and not getattr(kind, "tz", None):
        piece = pc.local_timestamp(piece)
    if kind == TEXT and pa.types.is_timestamp(piece.type):
        return pc.replace_substring_regex(piece.cast(TEXT), r"( 00:00:00)?\.0+$", "")
    return piece.cast(kind, safe=False)


def _with_one_spelling(name: str, column: pa.ChunkedArray, notes: list[Note]) -> pa.ChunkedArray:
    """Merge labels whose case differs between the files, as it would be within one file."""
    if pc.count_distinct(column[:SMALL_CHUNK]).as_py() > MAX_LABELS:
        return column
    tally, said = tally_of(column), list[Note]()
    labels = tally.field("values")
    merged = merged_spellings(name, labels.to_pylist(), tally.field("counts").to_pylist(), said)
    if not merged:
        return column
    notes += [replace(note, columns=(name,)) for note in said]
    usual = pa.array([merged.get(label, label) for label in labels.to_pylist()], TEXT)
    return pc.take(usual, pc.index_in(column, labels))


def merged_notes(members: Sequence[Table]) -> list[Note]:
    """Return the members' notes, each once with the files that it holds for.

    Notes that differ only in their numbers and quotations count as one, and the first is shown.
    """
    alike: dict[Note, list[tuple[Note, str]]] = {}
    for member in members:
        for note in member.notes:
            key = note if note.is_unsettled else replace(note, text=_gist(note), advice="")
            alike.setdefault(key, []).append((note, member.origin.label))
    notes = []
    for found in alike.values():
        first, labels = found[0][0], [*dict.fromkeys(label for _, label in found)]
        if any(note.text != first.text for note, _ in found):
            others = f", and likewise in {listed(labels[1:], 2)}" if labels[1:] else ""
            first = replace(first, text=f"in {labels[0]}{others}: {first.text}")
        elif len(labels) < len(members):
            first = replace(first, text=f"in {listed(labels, 3)}: {first.text}")
        notes.append(first if first.columns else replace(first, text=_capitalised(first.text)))
    settled = grouped(note for note in notes if not note.is_unsettled)
    return [*settled, *(note for note in notes if note.is_unsettled)]


def _gist(note: Note) -> str:
    counts = r"\d[\d,.]*|(?<=\w)s\b"  # "1 cell" is like "10 cells".
    return re.sub(counts if note.columns else f'"[^"]*"|{counts}', "", note.text)


def _capitalised(text: str) -> str:
    return f"In {text[3:]}" if text.startswith("in ") else text
