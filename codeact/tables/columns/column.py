"""One column's type. A value that does not fit is reported with its line, never dropped."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.reading import Reading
from codeact.tables.columns.calendar import parse_date
from codeact.tables.columns.dates import read_dates, read_day_numbers
from codeact.tables.columns.labels import names_ids, tidied
from codeact.tables.columns.numbers import parse_number, read_numbers
from codeact.tables.columns.shapes import ERRORS, MARKS, Attempt, Shape, Shapes
from codeact.tables.grid import TEXT, Grid, Mask, Numbers, mask, text_column, without_unsaved
from codeact.tables.names import words
from codeact.tables.notes import Note, listed, quoted

SAMPLE = 4000
LONG_NUMBER = 10**9
_DATE_WORDS = {"date", "datetime", "datum", "fecha", "dob"}
_TRUTHS = {
    **dict.fromkeys(("true", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "falsch", "faux", "falso"), False),
}
_ASKED_TRUTHS = _TRUTHS | dict.fromkeys(("yes", "y", "t", "1"), True)
_ASKED_TRUTHS |= dict.fromkeys(("no", "n", "f", "0"), False)
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－％／：", "0123456789.,-%/:")
_KINDS = {"number": pa.float64(), "integer": pa.int64(), "date": pa.timestamp("us")}


@dataclass(frozen=True)
class Habits:
    """What the rest of the file suggests, for a column that cannot decide for itself."""

    delimiter: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    day_first: bool = False
    declared: bool = False
    """Whether the source has types of its own, so that digits held as text are meant as text."""


@dataclass(frozen=True)
class Column:
    values: pa.ChunkedArray
    notes: list[Note] = field(default_factory=list)
    attempt: Attempt | None = None
    """The reading that was taken, or that most cells fit; its values are by row."""


def typed(name: str, grid: Grid, position: int, reading: Reading, habits: Habits) -> Column:
    cells = _Cells(without_unsaved(grid, position), grid.stored.get(position))
    column = _Typist(name, cells, grid, reading, habits).column()
    return replace(column, notes=[replace(note, columns=(name,)) for note in column.notes])


class _Cells:
    """A column as its distinct texts, unless nearly all differ: finding them would not pay."""

    def __init__(self, column: pa.ChunkedArray, stored: Mask | None) -> None:
        self.texts, self.stored = column, stored
        self._index: pa.ChunkedArray | None = None
        self.sample: list[str] = []
        if len(column) > SAMPLE:
            starts = np.linspace(0, len(column) - 100, SAMPLE // 100, dtype=int)
            self.sample = [text for at in starts for text in column.slice(at, 100).to_pylist()]
        if len(column) and stored is None and len(set(self.sample)) < SAMPLE * 0.8:
            encoded = column.dictionary_encode()
            self.texts = pa.chunked_array([encoded.chunks[-1].dictionary])
            self._index = pa.chunked_array([chunk.indices for chunk in encoded.chunks])

    def counts(self) -> Numbers | None:
        return None if self._index is None else np.bincount(self._index.to_numpy())

    def by_row(self, values: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
        values = pa.chunked_array([values]) if isinstance(values, pa.Array) else values
        return values if self._index is None else values.take(self._index)

    def rows(self, flags: Mask) -> Numbers:
        if self._index is None or not flags.any():
            return np.flatnonzero(flags)
        return np.flatnonzero(flags[self._index.to_numpy()])


class _Typist:
    def __init__(
        self, name: str, cells: _Cells, grid: Grid, reading: Reading, habits: Habits
    ) -> None:
        self.name, self.cells, self.grid = name, cells, grid
        self.reading, self.habits = reading, habits
        self.asked = reading.types.get(name)

    def column(self) -> Column:
        if self.asked == "text" or (not self.asked and _are_words(self.cells.sample)):
            return self._text([])
        shapes = Shapes(self.cells.texts, self.cells.stored)
        if any(re.match(r'\s*="\d+"|.*[０-９]', shape.text) for shape in shapes.filled):
            self.cells.texts = text_column([*map(_plain, self.cells.texts.to_pylist())])
            shapes = Shapes(self.cells.texts, self.cells.stored)
        filled = shapes.having(shapes.filled)
        tried = [(self._fault_count(a, filled), a) for a in self._attempts(shapes, filled)]
        if self.asked:
            nothing = Attempt("", pa.nulls(len(shapes), _KINDS.get(self.asked, pa.bool_())))
            best = min(tried, key=lambda entry: entry[0])[1] if tried else nothing
            return self._as_asked(best, shapes, filled)
        if not tried:
            failed = [shape for shape in shapes.counts if shape.text.lower() in ERRORS]
            if (
                not shapes.filled
                and (failed or not self.habits.declared)
                and len(shapes)
                and (failed or all(not s.text.strip() for s in shapes.counts))
            ):
                return self._taken(Attempt("", pa.nulls(len(shapes), pa.float64())), shapes)
            return self._text([])
        faults, best = min(tried, key=lambda entry: entry[0])
        if not faults and not best.stays_text:
            return self._taken(best, shapes)
        if not faults:
            return self._text(best.notes, best)
        if best.what == "codes" or faults * 2 > len(self.cells.rows(filled)):
            return self._text([])
        misfits = filled & mask(best.values.is_null())
        coded = [s for s in shapes.filled if re.search(r"^[A-Z].*\d|\d[A-Z]$", s.text)]
        are_codes = len(self.cells.rows(misfits & shapes.having(coded))) * 2 > faults > 5
        kind = {"numbers": "number", "dates": "date"}.get(best.what, "boolean")
        text = (
            f"mostly {best.what}, but it has {self._found(shapes, misfits)}, so it is kept as "
            f"text. To read those as missing, pass --type {quoted(f'{self.name}={kind}', 200)}."
        )
        return self._text([Note(text, doubt=not (are_codes or names_ids(self.name)))], best)

    def _attempts(self, shapes: Shapes, filled: Mask) -> Iterator[Attempt]:
        asked, reading, habits = self.asked, self.reading, self.habits
        if asked == "boolean" or any(s.text.strip().lower() in _TRUTHS for s in shapes.filled):
            yield _truths(shapes, _ASKED_TRUTHS if asked else _TRUTHS)
        dated = asked == "date" or (not asked and not _DATE_WORDS.isdisjoint(words(self.name)))
        if asked in (None, "date"):
            order, hint = reading.date_order, habits.date_order
            dates = read_dates(shapes, order, hint, habits.day_first, compact=dated)
            if dates and dates.values.null_count < len(shapes):
                yield dates
        if asked == "boolean":
            return
        numbers = read_numbers(
            shapes, reading.decimal, habits.decimal, habits.delimiter, bool(asked)
        )
        if numbers and dated and (days := read_day_numbers(shapes, numbers, bool(asked))):
            yield days
        if numbers and asked != "date":
            yield numbers if asked else self._unless_codes(numbers, shapes)

    def _unless_codes(self, numbers: Attempt, shapes: Shapes) -> Attempt:
        """What only the column's name, or its source, shows to be codes."""
        written = [shape.text for shape in shapes.filled if not shape.stored]
        if names_ids(self.name) and any(re.fullmatch(r"9[.,]\d+E\+99", text) for text in written):
            text = (
                "a spreadsheet has rounded these ids to a form like 1.2E+15. Export them as text."
            )
            return replace(numbers, notes=[Note(text, doubt=True)], stays_text=True)
        versions = names_ids(self.name) or words(self.name)[-1:] == ["version"]
        if versions and any(re.fullmatch(r"\d+\.\d\d+", text) for text in written):
            return Attempt("codes", numbers.values, [Note("codes, kept as text.")], stays_text=True)
        if self.habits.declared and all(text.isdigit() for text in written):
            return Attempt("codes", numbers.values, stays_text=True)
        return numbers

    def _fault_count(self, attempt: Attempt, filled: Mask) -> int:
        if not attempt.values.null_count:
            return 0
        return len(self.cells.rows(filled & mask(attempt.values.is_null())))

    def _as_asked(self, attempt: Attempt, shapes: Shapes, filled: Mask) -> Column:
        values = attempt.values
        if self.asked == "integer" and pa.types.is_floating(values.type):
            exact = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**53))
            values = pc.if_else(exact, values, None).cast(pa.int64())
        elif self.asked == "number":
            with contextlib.suppress(pa.ArrowInvalid):  # a float would round it
                values = values.cast(pa.float64())
        notes = list(attempt.notes)
        if (misfits := filled & mask(values.is_null())).any():
            text = f"no {self.asked}, so read as missing: {self._found(shapes, misfits)}."
            notes.append(Note(text, doubt=True))
        return self._taken(replace(attempt, values=values, notes=notes), shapes)

    def _taken(self, attempt: Attempt, shapes: Shapes) -> Column:
        notes = list(attempt.notes)
        for known, why, doubt in ((MARKS, "", False), (ERRORS, " a formula's error,", True)):
            if marks := [shape for shape in shapes.counts if shape.text.strip().lower() in known]:
                found = self._found(shapes, shapes.having(marks))
                notes.append(Note(f"{found},{why} read as missing.", doubt))
        values = attempt.values
        if values.type == pa.int64() and values.null_count and not self.asked:
            # Counts with gaps become floats, as in pandas. An id would print as 1.2e+11.
            largest = pc.max(pc.abs(values)).as_py() or 0
            if largest < LONG_NUMBER and not names_ids(self.name):
                values = values.cast(pa.float64())
        values = self.cells.by_row(values)
        return Column(values, notes, replace(attempt, values=values))

    def _text(self, notes: list[Note], attempt: Attempt | None = None) -> Column:
        cells = self.cells
        if cells.stored is not None:
            cells = _Cells(cells.texts, None)
        if self.asked:
            blank = pc.equal(pc.binary_length(cells.texts), 0)
            return Column(cells.by_row(pc.if_else(blank, pa.scalar(None, TEXT), cells.texts)))
        texts, said = tidied(self.name, cells.texts, cells.counts())
        if attempt and attempt.what == "numbers":
            by_row = self.cells.by_row(attempt.values)
            return Column(cells.by_row(texts), notes + said, Attempt("numbers", by_row))
        return Column(cells.by_row(texts), notes + said)

    def _found(self, shapes: Shapes, flags: Mask) -> str:
        """Such as `"n/a" on lines 3 and 9`."""
        texts = dict.fromkeys(shapes.text(at) for at in np.flatnonzero(flags)[:100])
        shown = listed([*map(quoted, list(texts)[:3]), *["others"] * (len(texts) > 3)])
        where = "in" if self.grid.line_word != "line" else "on"
        return f"{shown} {where} {self.grid.place(self.cells.rows(flags))}"


def _are_words(sample: list[str]) -> bool:
    """A sample can prove that a column is text, and spare the rest; it can prove no other type."""
    filled = [text for text in sample[::10] if not Shape(text, False).is_missing]
    values = sum(map(looks_like_value, filled))
    return len(filled) > 50 and values * 5 < len(filled)


def looks_like_value(text: str) -> bool:
    text = _plain(text.strip())
    return bool(text.lower() in _TRUTHS or parse_number(text) or parse_date(text))


def _plain(text: str) -> str:
    """Without full-width digits, and without the ="007" that guards a code from Excel."""
    if guarded := re.fullmatch(r'\s*="([^"]*)"\s*', text):
        return guarded[1]
    narrow = text if text.isascii() else text.translate(_FULL_WIDTH)
    return narrow if narrow != text and (parse_number(narrow) or parse_date(narrow)) else text


def _truths(shapes: Shapes, truths: dict[str, bool]) -> Attempt:
    texts = pc.utf8_lower(pc.utf8_trim_whitespace(shapes.texts))
    at = pc.index_in(texts, pa.array(list(truths), TEXT))
    return Attempt("true or false", pa.array(list(truths.values())).take(at))
