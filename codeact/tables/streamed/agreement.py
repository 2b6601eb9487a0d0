"""Checks that the parts of a column, each typed by itself, agree on its type."""

import contextlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.facts import TEXT, is_counted, is_text
from codeact.core.table.notes import Note
from codeact.tables.columns.column import Column
from codeact.tables.columns.shapes import Shape
from codeact.tables.columns.texts import looks_like_value

MAX_COUNTED = 10_000
"""The most distinct values that are counted in a column."""
_MAX_MARKS = 30
_SAMPLE = 40
NOTATIONS = {
    "dmy": "with the day first",
    "mdy": "with the month first",
    "ymd": "with the year first",
    ".": "with a decimal point",
    ",": "with a decimal comma",
}


@dataclass(frozen=True)
class PartColumn:
    """What is kept of a column in one part."""

    kind: pa.DataType
    is_blank: bool
    """Whether the part has only blanks and marks for them, and so could be of any type."""
    missing: int
    ends: pa.Array | None
    total: float
    unit: str
    fits: tuple[str, ...]
    guessed: bool
    notes: list[Note]
    values: float
    """The rough share of a text column's cells that look like numbers or dates."""

    @classmethod
    def of(cls, column: Column) -> Self:
        values, ends, total = column.values, None, 0
        kind = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
        is_blank = values.null_count == len(values)
        if values.type == TEXT and (texts := column.texts) is not None and len(texts) < _MAX_MARKS:
            is_blank |= all(Shape(text, False).is_missing for text in texts.to_pylist())
        with contextlib.suppress(pa.ArrowNotImplementedError):
            ends = None if is_counted(kind) else pa.array([*pc.min_max(values).values()], kind)
        if is_number(kind):
            total = pc.sum(values.cast(pa.float64(), safe=False)).as_py() or 0
        attempt = None if is_text(kind) else column.attempt
        how = (attempt.unit or "", attempt.fits, attempt.guessed) if attempt else ("", (), False)
        kind = TEXT if is_text(kind) else kind
        share = _share_of_values(column) if values.type == TEXT and not is_blank else 1
        return cls(kind, is_blank, values.null_count, ends, total, *how, column.notes, share)


@dataclass
class Agreement:
    """What the parts so far have shown of a column."""

    is_asked: bool
    """Whether --type names the column, so that a misfit is a missing value and no error."""
    kind: pa.DataType | None = None
    """The column's type, or None while all its cells are blank."""
    units: set[str] = field(default_factory=set)
    fits: tuple[str, ...] = ()
    """The date orders or decimal marks that suit every part, the likeliest first."""
    has_zones: bool = False
    """Whether the parts have times in several zones."""
    counts: Counter[Any] = field(default_factory=Counter)

    @property
    def is_counting(self) -> bool:
        return len(self.counts) <= MAX_COUNTED

    @property
    def in_words(self) -> str:
        how = [NOTATIONS[self.fits[0]]] if len(self.fits) == 1 else []
        return " ".join([_family(self.kind), *(f"in {u}" for u in self.units if u), *how])

    def accepts(self, seen: PartColumn) -> bool:
        if self.kind is None or self.kind == TEXT or seen.is_blank:
            return True
        units = self.units | {seen.unit}
        is_mixed = len(units - {""}) > 1 or units == {"", "%"}
        is_torn = bool(self.fits and seen.fits) and {*self.fits}.isdisjoint(seen.fits)
        return _family(seen.kind) == _family(self.kind) and (
            self.is_asked or not (is_mixed or is_torn)
        )

    def add(self, seen: PartColumn) -> None:
        if seen.is_blank or self.kind == TEXT:
            return
        if self.kind is not None and seen.kind != self.kind:
            self.has_zones = pa.types.is_timestamp(seen.kind)
            self.kind = pa.timestamp(seen.kind.unit, "UTC") if self.has_zones else pa.float64()
        if self.kind is None:
            self.kind, self.counts = seen.kind, self.counts if seen.kind == TEXT else Counter()
        self.units.add(seen.unit)
        self.fits = tuple(way for way in self.fits if way in seen.fits) or self.fits or seen.fits

    def count(self, seen: PartColumn, tally: pa.StructArray | None, is_again: bool) -> None:
        if tally is not None and self.is_counting and self.kind in (None, seen.kind):
            values, counts = (part[: MAX_COUNTED + 1].to_pylist() for part in tally.flatten())
            found = Counter(dict(zip(values, counts, strict=True)))
            self.counts = self.counts | found if is_again else self.counts + found


def _share_of_values(column: Column) -> float:
    """Estimate the share of values among the rows, or among distinct texts if few are filled."""
    for texts in (column.values, column.texts or column.values):
        some = (texts[at].as_py() for at in range(0, len(texts), len(texts) // _SAMPLE + 1))
        filled = [text for text in some if text and not Shape(text, False).is_missing]
        if len(filled) * 4 > _SAMPLE:
            break
    return sum(map(looks_like_value, filled)) / max(1, len(filled))


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def _family(kind: Any) -> str:
    if pa.types.is_timestamp(kind):
        return "times with a zone" if kind.tz else "dates"
    return "numbers" if is_number(kind) else "true or false" if kind == pa.bool_() else str(kind)
