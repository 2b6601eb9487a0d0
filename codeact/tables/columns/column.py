"""Infers a column's type. A value that does not fit is reported with its line, never dropped."""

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
from codeact.tables.columns.labels import is_id_name, tidy_labels
from codeact.tables.columns.numbers import parse_number, read_numbers
from codeact.tables.columns.shapes import ERRORS, MARKS, Conversion, Shape, Shapes
from codeact.tables.columns.texts import TRUTHS, looks_like_value, unwrapped
from codeact.tables.grid import Grid, Mask, blank_as_missing, text_column, to_mask, without_unsaved

LONG_NUMBER = 10**9
_DEGREES = {"lat", "latitude", "lon", "lng", "longitude"}
_BIRTH_WORDS = {"dob", "birth", "born", "birthday", "birthdate", "geburtsdatum"}
_DATE_WORDS = {"date", "datetime", "datum", "fecha", "dob"}
_ASKED_TRUTHS = TRUTHS | dict.fromkeys(("yes", "y", "t", "1"), True)
_ASKED_TRUTHS |= dict.fromkeys(("no", "n", "f", "0"), False)
_SUFFIXED = re.compile(r"\s*(-?[$€£]\s?[\d.,]+\s?([kKMB]|bn)|\S{0,3}[\d.,]+\d ?(CR|DR|Cr|Dr))\s*")
_KINDS = {"integer": pa.int64(), "date": pa.timestamp("us"), "boolean": pa.bool_()}


@dataclass(frozen=True)
class Hints:
    """What the rest of the file suggests, for a column that cannot decide for itself."""

    delimiter: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    day_first: bool = False
    has_own_types: bool = False
    """Whether the source has types of its own, so that digits held as text are meant as text."""
    is_part: bool = False
    """Whether the cells are only some of their column's, and so cannot tell the usual spelling."""
    texts: frozenset[str] = frozenset()
    """The names of the columns that earlier parts have shown to be text."""


@dataclass(frozen=True)
class Column:
    values: pa.ChunkedArray
    notes: list[Note] = field(default_factory=list)
    attempt: Conversion | None = None
    """The type that was taken, or that most cells fit. Its values are by row."""
    texts: pa.ChunkedArray | None = None
    """The distinct cells of a column of text, where they are known."""
    tally: pa.StructArray | None = None
    """The distinct values with their counts, where they are known."""
    misfit: tuple[str, str] | None = None
    """If a few cells have made the column text: the type of the others, and those few."""


def infer_column(
    name: str, grid: Grid, position: int, options: ReadOptions, hints: Hints
) -> Column:
    cells = Distinct(without_unsaved(grid, position), grid.stored.get(position))
    column = _TypeInference(name, cells, grid, options, hints).column()
    return replace(column, notes=[replace(note, columns=(name,)) for note in column.notes])


def with_gaps(name: str, values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Make floats of counts with gaps, as pandas does. An id would print as 1.2e+11, so it
    stays."""
    if values.type != pa.int64() or not values.null_count or is_id_name(name):
        return values
    return (
        values.cast(pa.float64()) if (pc.max(pc.abs(values)).as_py() or 0) < LONG_NUMBER else values
    )


class _TypeInference:
    def __init__(
        self, name: str, cells: Distinct, grid: Grid, options: ReadOptions, hints: Hints
    ) -> None:
        self.name, self.cells, self.grid = name, cells, grid
        self.options, self.hints = options, hints
        self.asked = options.types.get(name)

    def column(self) -> Column:
        is_text = self.name in self.hints.texts or _are_words(self.cells.sample)
        if self.asked == "text" or (not self.asked and is_text):
            return self._text([])
        shapes = Shapes(self.cells.texts, self.cells.stored)
        if any(re.match(r'\s*="\d+"|.*[０-９٠-٩۰-۹]', shape.text) for shape in shapes.filled):
            plain = self.cells.by_row(text_column([*map(unwrapped, self.cells.texts.to_pylist())]))
            self.cells = Distinct(plain, self.cells.stored)
            shapes = Shapes(self.cells.texts, self.cells.stored)
        filled = shapes.having(shapes.filled)

        def misfits(attempt: Conversion) -> Mask:
            return filled & to_mask(attempt.values.is_null())

        nothing = Conversion("", pa.nulls(len(shapes), _KINDS.get(self.asked or "", pa.float64())))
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
        if best is nothing and (marked or self.hints.has_own_types or not len(shapes)):
            return self._text([])
        return self._converted(best, shapes)

    def _with_misfits(self, best: Conversion, shapes: Shapes, odd: Mask, filled: int) -> Column:
        faults = self.cells.count(odd)
        if best.what == "codes":
            return self._text([])
        if faults * 2 > filled:
            return self._text(self._contradicted(shapes, odd, filled))
        coded = [s for s in shapes.filled if re.search(r"^[A-Z].*\d|\d[A-Z]$", s.text)]
        are_codes = self.cells.count(odd & shapes.having(coded)) * 2 > faults > 5
        kind = {"numbers": "number", "dates": "date"}.get(best.what, "boolean")
        found = self._quote_cells(shapes, odd)
        text = f"mostly {best.what}, but it has {found}, so it is kept as text."
        advice = f"To read those as missing, pass {self._option(kind)}."
        if self.cells.rows(odd).tolist() == [0]:
            advice += f" If that row names the columns, pass --header-row {self.grid.lines[0]}."
        doubt = not (are_codes or is_id_name(self.name))
        column = self._text([Note(text, doubt, advice=advice)], best)
        return replace(column, misfit=(best.what, found)) if doubt else column

    def _contradicted(self, shapes: Shapes, odd: Mask, filled: int) -> list[Note]:
        """Warn if an option, or a suffix such as M or CR, keeps most cells from being read."""
        scaled = shapes.having([s for s in shapes.filled if _SUFFIXED.fullmatch(s.text)])
        if self.cells.count(scaled) * 2 > filled:
            return [
                Note(
                    f"amounts with a suffix, kept as text: {self._quote_cells(shapes, scaled)}.",
                    True,
                )
            ]
        for option, given, parse in (
            ("--date-order", self.options.date_order, parse_date),
            ("--decimal", self.options.decimal, parse_number),
        ):
            alike = odd & shapes.having([s for s in shapes.filled if given and parse(s.text)])
            if self.cells.count(alike) * 2 > filled:
                text = (
                    f"kept as text, since {option} does not fit {self._quote_cells(shapes, alike)}."
                )
                return [Note(text, doubt=True)]
        return []

    def _attempts(self, shapes: Shapes) -> Iterator[Conversion]:
        asked, options, hints = self.asked, self.options, self.hints
        if asked == "boolean" or any(s.text.strip().lower() in TRUTHS for s in shapes.filled):
            yield _truths(shapes, _ASKED_TRUTHS if asked else TRUTHS)
        dated = asked == "date" or (not asked and _is_date_name(self.name))
        if asked in (None, "date"):
            past = not _BIRTH_WORDS.isdisjoint(words(self.name))
            order, hint = options.date_order, hints.date_order
            dates = read_dates(
                shapes, order, hint, hints.day_first, _extra_forms(dated, asked, order), past
            )
            if dates and dates.values.null_count < len(shapes):
                yield dates
        if asked == "boolean":
            return
        if is_degrees_name(self.name):
            hints = replace(hints, delimiter=None, decimal=None)
        numbers = read_numbers(shapes, options.decimal, hints.decimal, hints.delimiter, bool(asked))
        if numbers and dated and (days := read_day_numbers(shapes, numbers, bool(asked))):
            advice = "" if asked else f"If they are plain numbers, pass {self._option('number')}."
            yield replace(days, notes=[replace(note, advice=advice) for note in days.notes])
        if not numbers or asked == "date":
            return
        if asked:
            yield numbers
        elif hints.has_own_types and all(s.text.isdigit() and not s.stored for s in shapes.filled):
            yield Conversion("codes", numbers.values, stays_text=True)
        else:
            yield unless_codes(self.name, numbers, shapes, hints.delimiter is None)

    def _option(self, kind: str) -> str:
        return f"--type {shlex.quote(f'{self.name}={kind}')}"

    def _as_asked(self, attempt: Conversion, shapes: Shapes, filled: Mask) -> Column:
        values = attempt.values
        if self.asked == "integer" and pa.types.is_floating(values.type):
            exact = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**53))
            values = pc.if_else(exact, values, None).cast(pa.int64())
        elif self.asked == "number":
            with contextlib.suppress(pa.ArrowInvalid):  # A float would round so large an integer.
                values = values.cast(pa.float64())
        notes = list(attempt.notes)
        if (misfits := filled & to_mask(values.is_null())).any():
            text = f"no {self.asked}, so read as missing: {self._quote_cells(shapes, misfits)}."
            notes.append(Note(text, doubt=True))
        return self._converted(replace(attempt, values=values, notes=notes), shapes)

    def _converted(self, attempt: Conversion, shapes: Shapes) -> Column:
        notes = list(attempt.notes)
        for known, why, doubt in ((MARKS, "", False), (ERRORS, " a formula's error,", True)):
            if marks := [shape for shape in shapes.counts if shape.text.strip().lower() in known]:
                found = self._quote_cells(shapes, shapes.having(marks))
                notes.append(Note(f"{found},{why} read as missing.", doubt))
        values = attempt.values if self.asked else with_gaps(self.name, attempt.values)
        values = self.cells.by_row(values)
        return Column(values, notes, replace(attempt, values=values))

    def _text(self, notes: list[Note], attempt: Conversion | None = None) -> Column:
        cells = self.cells
        if cells.stored is not None:
            cells = Distinct(cells.texts)
        if self.asked:
            return Column(blank_as_missing(cells.column))
        texts, said = tidy_labels(self.name, cells, merges=not self.hints.is_part)
        values = blank_as_missing(cells.column if texts is cells.texts else cells.by_row(texts))
        tally = cells.tally if texts is cells.texts else None
        tally = tally and tally.filter(pc.not_equal(tally.field("values"), ""))
        numbers = None
        if attempt and attempt.what == "numbers":
            numbers = Conversion("numbers", self.cells.by_row(attempt.values))
        return Column(values, notes + said, numbers, cells.texts, tally)

    def _quote_cells(self, shapes: Shapes, flags: Mask) -> str:
        """Quote the flagged cells with their places, such as `"n/a" on lines 3 and 9`."""
        texts = dict.fromkeys(shapes.text(at) for at in np.flatnonzero(flags)[:100])
        shown = listed([*map(quoted, list(texts)[:3]), *(["others"] if len(texts) > 3 else [])])
        where = "in" if self.grid.line_word != "line" else "on"
        return f"{shown} {where} {self.grid.place(self.cells.rows(flags))}"


def is_degrees_name(name: str) -> bool:
    """Whether a column holds degrees, where 52.520 is never a count of thousands."""
    return not _DEGREES.isdisjoint(words(name))


def _is_date_name(name: str) -> bool:
    said = words(name)
    return not _DATE_WORDS.isdisjoint(said) and (said[-2:] != ["to", "date"] or len(said) == 2)


def _extra_forms(dated: bool, asked: str | None, order: str | None) -> list[re.Pattern[str]]:
    """Return the forms that are dates only because the column's name, or the user, says so."""
    if not asked:
        return [COMPACT] if dated else []
    return [COMPACT_UNORDERED if order in ("dmy", "mdy") else COMPACT, *MONTH_FORMS]


def _are_words(sample: list[str]) -> bool:
    """Whether a sample proves a column to be text. No other type can be proved by a sample."""
    counts = Counter(sample[::10]).items()
    filled = {text: count for text, count in counts if not Shape(text, False).is_missing}
    total = sum(filled.values())
    values = itertools.accumulate(n for text, n in filled.items() if looks_like_value(text))
    return total > 50 and all(so_far * 5 < total for so_far in values)


def _truths(shapes: Shapes, truths: dict[str, bool]) -> Conversion:
    texts = pc.utf8_lower(pc.utf8_trim_whitespace(shapes.texts))
    at = pc.index_in(texts, pa.array(list(truths), TEXT))
    return Conversion("true or false", pa.array(list(truths.values())).take(at))
