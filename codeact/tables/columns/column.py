"""One column's type. A value that does not fit is reported with its line, never dropped."""

import contextlib
import itertools
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.facts import TEXT
from codeact.core.table.notes import Note
from codeact.core.text import listed, quoted, words
from codeact.tables.columns.calendar import COMPACT, COMPACT_UNORDERED, MONTH_FORMS, parse_date
from codeact.tables.columns.codes import unless_codes
from codeact.tables.columns.dates import read_dates, read_day_numbers
from codeact.tables.columns.distinct import Distinct
from codeact.tables.columns.labels import names_ids, tidied
from codeact.tables.columns.numbers import parse_number, read_numbers
from codeact.tables.columns.shapes import ERRORS, MARKS, Attempt, Shape, Shapes
from codeact.tables.columns.texts import TRUTHS, looks_like_value, unwrapped
from codeact.tables.grid import Grid, Mask, blank_as_missing, mask, text_column, without_unsaved

LONG_NUMBER = 10**9
_DEGREES = {"lat", "latitude", "lon", "lng", "longitude"}
_BIRTH_WORDS = {"dob", "birth", "born", "birthday", "birthdate", "geburtsdatum"}
_DATE_WORDS = {"date", "datetime", "datum", "fecha", "dob"}
_ASKED_TRUTHS = TRUTHS | dict.fromkeys(("yes", "y", "t", "1"), True)
_ASKED_TRUTHS |= dict.fromkeys(("no", "n", "f", "0"), False)
_SUFFIXED = re.compile(r"\s*(-?[$€£]\s?[\d.,]+\s?([kKMB]|bn)|\S{0,3}[\d.,]+\d ?(CR|DR|Cr|Dr))\s*")
_KINDS = {"integer": pa.int64(), "date": pa.timestamp("us"), "boolean": pa.bool_()}


@dataclass(frozen=True)
class Habits:
    """What the rest of the file suggests, for a column that cannot decide for itself."""

    delimiter: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    day_first: bool = False
    declared: bool = False
    """Whether the source has types of its own, so that digits held as text are meant as text."""
    is_part: bool = False
    """Whether the cells are only some of their column's, and so cannot tell the usual spelling."""
    texts: frozenset[str] = frozenset()
    """The columns that earlier parts have shown to be text."""


@dataclass(frozen=True)
class Column:
    values: pa.ChunkedArray
    notes: list[Note] = field(default_factory=list)
    attempt: Attempt | None = None
    """The reading that was taken, or that most cells fit; its values are by row."""
    texts: pa.ChunkedArray | None = None
    """The distinct cells of a column of text, where they are known."""
    tally: pa.StructArray | None = None
    """The distinct values with their counts, likewise."""
    misfit: tuple[str, str] | None = None
    """Of a column that a few cells have made text: what the others are, and those few."""


def typed(name: str, grid: Grid, position: int, reading: ReadOptions, habits: Habits) -> Column:
    cells = Distinct(without_unsaved(grid, position), grid.stored.get(position))
    column = _Typist(name, cells, grid, reading, habits).column()
    return replace(column, notes=[replace(note, columns=(name,)) for note in column.notes])


def with_gaps(name: str, values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Counts with gaps become floats, as in pandas. An id does not: it would print as 1.2e+11."""
    if values.type != pa.int64() or not values.null_count or names_ids(name):
        return values
    return (
        values.cast(pa.float64()) if (pc.max(pc.abs(values)).as_py() or 0) < LONG_NUMBER else values
    )


class _Typist:
    def __init__(
        self, name: str, cells: Distinct, grid: Grid, reading: ReadOptions, habits: Habits
    ) -> None:
        self.name, self.cells, self.grid = name, cells, grid
        self.reading, self.habits = reading, habits
        self.asked = reading.types.get(name)

    def column(self) -> Column:
        is_text = self.name in self.habits.texts or _are_words(self.cells.sample)
        if self.asked == "text" or (not self.asked and is_text):
            return self._text([])
        shapes = Shapes(self.cells.texts, self.cells.stored)
        if any(re.match(r'\s*="\d+"|.*[０-９٠-٩۰-۹]', shape.text) for shape in shapes.filled):
            plain = self.cells.by_row(text_column([*map(unwrapped, self.cells.texts.to_pylist())]))
            self.cells = Distinct(plain, self.cells.stored)
            shapes = Shapes(self.cells.texts, self.cells.stored)
        filled = shapes.having(shapes.filled)

        def misfits(attempt: Attempt) -> Mask:
            return filled & mask(attempt.values.is_null())

        nothing = Attempt("", pa.nulls(len(shapes), _KINDS.get(self.asked or "", pa.float64())))
        attempts = [*self._attempts(shapes), nothing]
        best = min(attempts, key=lambda attempt: self.cells.count(misfits(attempt)))
        if self.asked:
            return self._as_asked(best, shapes, filled)
        if (odd := misfits(best)).any():
            return self._with_misfits(best, shapes, odd, self.cells.count(filled))
        if best.stays_text:
            return self._text(best.notes, best)
        # With no value to go by, NA may be Namibia. A blank column is of floats, as in pandas.
        marked = any(shape.text.strip().lower() in MARKS for shape in shapes.counts)
        if best is nothing and (marked or self.habits.declared or not len(shapes)):
            return self._text([])
        return self._taken(best, shapes)

    def _with_misfits(self, best: Attempt, shapes: Shapes, odd: Mask, filled: int) -> Column:
        faults = self.cells.count(odd)
        if best.what == "codes":
            return self._text([])
        if faults * 2 > filled:
            return self._text(self._contradicted(shapes, odd, filled))
        coded = [s for s in shapes.filled if re.search(r"^[A-Z].*\d|\d[A-Z]$", s.text)]
        are_codes = self.cells.count(odd & shapes.having(coded)) * 2 > faults > 5
        kind = {"numbers": "number", "dates": "date"}.get(best.what, "boolean")
        found = self._found(shapes, odd)
        text = f"mostly {best.what}, but it has {found}, so it is kept as text."
        advice = f"To read those as missing, pass {self._option(kind)}."
        if self.cells.rows(odd).tolist() == [0]:
            advice += f" If that row names the columns, pass --header-row {self.grid.lines[0]}."
        doubt = not (are_codes or names_ids(self.name))
        column = self._text([Note(text, doubt, advice=advice)], best)
        return replace(column, misfit=(best.what, found)) if doubt else column

    def _contradicted(self, shapes: Shapes, odd: Mask, filled: int) -> list[Note]:
        """Where an option, or a suffix such as M or CR, keeps most cells from being read."""
        scaled = shapes.having([s for s in shapes.filled if _SUFFIXED.fullmatch(s.text)])
        if self.cells.count(scaled) * 2 > filled:
            return [
                Note(f"amounts with a suffix, kept as text: {self._found(shapes, scaled)}.", True)
            ]
        for option, given, parse in (
            ("--date-order", self.reading.date_order, parse_date),
            ("--decimal", self.reading.decimal, parse_number),
        ):
            alike = odd & shapes.having([s for s in shapes.filled if given and parse(s.text)])
            if self.cells.count(alike) * 2 > filled:
                text = f"kept as text, since {option} does not fit {self._found(shapes, alike)}."
                return [Note(text, doubt=True)]
        return []

    def _attempts(self, shapes: Shapes) -> Iterator[Attempt]:
        asked, reading, habits = self.asked, self.reading, self.habits
        if asked == "boolean" or any(s.text.strip().lower() in TRUTHS for s in shapes.filled):
            yield _truths(shapes, _ASKED_TRUTHS if asked else TRUTHS)
        dated = asked == "date" or (not asked and _names_dates(self.name))
        if asked in (None, "date"):
            past = not _BIRTH_WORDS.isdisjoint(words(self.name))
            order, hint = reading.date_order, habits.date_order
            dates = read_dates(
                shapes, order, hint, habits.day_first, _extra_forms(dated, asked, order), past
            )
            if dates and dates.values.null_count < len(shapes):
                yield dates
        if asked == "boolean":
            return
        if names_degrees(self.name):
            habits = replace(habits, delimiter=None, decimal=None)
        numbers = read_numbers(
            shapes, reading.decimal, habits.decimal, habits.delimiter, bool(asked)
        )
        if numbers and dated and (days := read_day_numbers(shapes, numbers, bool(asked))):
            advice = "" if asked else f"If they are plain numbers, pass {self._option('number')}."
            yield replace(days, notes=[replace(note, advice=advice) for note in days.notes])
        if not numbers or asked == "date":
            return
        if asked:
            yield numbers
        elif habits.declared and all(s.text.isdigit() and not s.stored for s in shapes.filled):
            yield Attempt("codes", numbers.values, stays_text=True)
        else:
            yield unless_codes(self.name, numbers, shapes, habits.delimiter is None)

    def _option(self, kind: str) -> str:
        return f"--type {shlex.quote(f'{self.name}={kind}')}"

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
        values = attempt.values if self.asked else with_gaps(self.name, attempt.values)
        values = self.cells.by_row(values)
        return Column(values, notes, replace(attempt, values=values))

    def _text(self, notes: list[Note], attempt: Attempt | None = None) -> Column:
        cells = self.cells
        if cells.stored is not None:
            cells = Distinct(cells.texts)
        if self.asked:
            return Column(blank_as_missing(cells.column))
        texts, said = tidied(self.name, cells, merges=not self.habits.is_part)
        values = blank_as_missing(cells.column if texts is cells.texts else cells.by_row(texts))
        tally = cells.tally if texts is cells.texts else None
        tally = tally and tally.filter(pc.not_equal(tally.field("values"), ""))
        numbers = None
        if attempt and attempt.what == "numbers":
            numbers = Attempt("numbers", self.cells.by_row(attempt.values))
        return Column(values, notes + said, numbers, cells.texts, tally)

    def _found(self, shapes: Shapes, flags: Mask) -> str:
        """Such as `"n/a" on lines 3 and 9`."""
        texts = dict.fromkeys(shapes.text(at) for at in np.flatnonzero(flags)[:100])
        shown = listed([*map(quoted, list(texts)[:3]), *["others"] * (len(texts) > 3)])
        where = "in" if self.grid.line_word != "line" else "on"
        return f"{shown} {where} {self.grid.place(self.cells.rows(flags))}"


def names_degrees(name: str) -> bool:
    """52.520 is then no count of thousands, whatever the other columns suggest."""
    return not _DEGREES.isdisjoint(words(name))


def _names_dates(name: str) -> bool:
    said = words(name)
    return not _DATE_WORDS.isdisjoint(said) and (said[-2:] != ["to", "date"] or len(said) == 2)


def _extra_forms(dated: bool, asked: str | None, order: str | None) -> list[re.Pattern[str]]:
    """Forms that are dates only because the column's name, or the user, says so."""
    if not asked:
        return [COMPACT] if dated else []
    return [COMPACT_UNORDERED if order in ("dmy", "mdy") else COMPACT, *MONTH_FORMS]


def _are_words(sample: list[str]) -> bool:
    """A sample can prove that a column is text, and spare the rest; it can prove no other type."""
    counts = Counter(sample[::10]).items()
    filled = {text: count for text, count in counts if not Shape(text, False).is_missing}
    total = sum(filled.values())
    values = itertools.accumulate(n for text, n in filled.items() if looks_like_value(text))
    return total > 50 and all(so_far * 5 < total for so_far in values)


def _truths(shapes: Shapes, truths: dict[str, bool]) -> Attempt:
    texts = pc.utf8_lower(pc.utf8_trim_whitespace(shapes.texts))
    at = pc.index_in(texts, pa.array(list(truths), TEXT))
    return Attempt("true or false", pa.array(list(truths.values())).take(at))
