"""Makes one table of the parts: each column of one type, with its facts, and each note once."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.facts import MAX_COMMONEST, TEXT, Facts, facts_of, is_counted
from codeact.core.table.notes import Note
from codeact.core.text import listed
from codeact.tables.columns.column import with_gaps
from codeact.tables.columns.labels import merged_spellings
from codeact.tables.columns.names import is_id_name
from codeact.tables.engines.duckdb import for_sql
from codeact.tables.parts import read_parquet_part, write_parquet
from codeact.tables.streamed.agreement import MAX_COUNTED, Agreement, PartColumn
from codeact.tables.streamed.writer import Part

_PARTICULARS = re.compile(r'"(\\.|[^"\\])*"…?|\d[\d,]*|\b(and|others|more)\b|s\b|[^\w"]')


@dataclass(frozen=True)
class JoinedColumn:
    kind: pa.DataType
    facts: Facts
    spellings: dict[str, str]
    """Each rarer spelling of a label, mapped to the commonest one."""
    notes: list[Note]


def join_column(
    name: str, agreed: Agreement, parts: Sequence[Part], is_raw: bool, is_declared: bool
) -> JoinedColumn:
    """Settle a column's type, facts and notes from all of its parts."""
    seen = [part.columns[name] for part in parts]
    kind = agreed.kind or next((s.kind for s in seen if s.kind == TEXT), seen[0].kind)
    missing = sum(
        p.rows if _is_void(s, kind) else s.missing for p, s in zip(parts, seen, strict=True)
    )
    notes = without_like_notes(note for one in seen for note in one.notes)
    if kind != TEXT and any(one.kind == TEXT for one in seen):
        notes.append(Note("marks such as NA are read as missing."))
    if agreed.has_zones:
        notes.append(Note("it mixes time zones, so its times and dates are in UTC.", doubt=True))
    if len(units := sorted(agreed.units - {""})) > 1:
        notes.append(Note(f"it mixes {listed(units)}, which are removed but not converted.", True))
    spellings: dict[str, str] = {}
    if is_counted(kind):
        if kind == TEXT and not (agreed.is_asked or is_raw):
            spellings = merged_spellings(name, [*agreed.counts], [*agreed.counts.values()], notes)
            first, *later = [one for one in seen if not one.is_blank] or seen
            if not is_declared and not is_id_name(name) and _turns_to_values(first, later):
                text = "it starts with words, so the numbers or dates below them are kept as text."
                advice = "To read the words as missing, pass --type."
                notes.append(Note(text, doubt=True, advice=advice))
        facts = _of_counts(agreed, spellings, missing)
    else:
        ends = [s.ends.cast(kind) for s in seen if s.ends is not None and not s.is_blank]
        span = pa.chunked_array([*ends, pa.nulls(1, kind)] if missing else ends, kind)
        span = span if agreed.is_asked or is_declared else with_gaps(name, span)
        kind, facts = span.type, replace(facts_of(for_sql(span)), missing=missing)
    return JoinedColumn(
        kind, facts, spellings, [replace(n, columns=(name,)) for n in without_like_notes(notes)]
    )


def _turns_to_values(first: PartColumn, later: Sequence[PartColumn]) -> bool:
    """Whether a column starts with words, and goes on with numbers or dates."""
    return first.values < 0.6 and any(one.values > 0.9 for one in later)


def _is_void(seen: PartColumn, kind: pa.DataType) -> bool:
    return seen.is_blank and seen.kind != kind


def _of_counts(agreed: Agreement, spellings: dict[str, str], missing: int) -> Facts:
    counts = Counter[object]()
    for value, count in agreed.counts.items():
        counts[spellings.get(value, value)] += count
    commonest = tuple(value for value, _ in counts.most_common(MAX_COMMONEST))
    if agreed.is_counting:
        return Facts(missing, (), len(counts), commonest)
    return Facts(missing, (), MAX_COUNTED, commonest, "more than")


def rewrite_part(part: Part, columns: Sequence[JoinedColumn]) -> None:
    """Rewrite a part that was written before the columns' types and spellings were settled."""
    pairs = [*zip(part.columns.values(), columns, strict=True)]
    if any(seen.kind != column.kind or column.spellings for seen, column in pairs):
        data = read_parquet_part(part.path)
        mended = [_mended(cells, *pair) for cells, pair in zip(data.columns, pairs, strict=True)]
        write_parquet(part.path.parent, part.number, pa.table(mended, data.column_names))


def _mended(cells: pa.ChunkedArray, seen: PartColumn, column: JoinedColumn) -> pa.ChunkedArray:
    if _is_void(seen, column.kind):
        return for_sql(pa.chunked_array([pa.nulls(len(cells), column.kind)]))
    if column.spellings:
        at = pc.index_in(cells, pa.array([*column.spellings], TEXT))
        return pc.coalesce(pa.array([*column.spellings.values()], TEXT).take(at), cells)
    if seen.kind == column.kind:
        return cells
    if zone := getattr(seen.kind, "tz", None):
        cells = pc.assume_timezone(cells, zone)
    return for_sql(cells.cast(column.kind, safe=False))


def without_like_notes(notes: Iterable[Note]) -> list[Note]:
    """Keep only the first of the notes that differ just in their examples and lines."""
    kinds: dict[object, list[Note]] = {}
    for note in notes:
        kinds.setdefault((_PARTICULARS.sub("", note.text), note.columns), []).append(note)
    return [
        replace(first, text=f"{first.text} There are more further down.")
        if re.search(r"\b(line|row)s? \d", first.text) and any(o != first for o in others)
        else first
        for first, *others in kinds.values()
    ]
