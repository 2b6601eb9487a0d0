"""Infers a column's type. A value that does not fit is reported with its line, never dropped."""

import contextlib
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.facts import TEXT
from codeact.core.table.notes import Note
from codeact.core.text import listed, quoted
from codeact.tables.columns import names
from codeact.tables.columns.calendar import COMPACT, COMPACT_UNORDERED, MONTH_FORMS
from codeact.tables.columns.codes import unless_codes, unless_dashed_codes
from codeact.tables.columns.dates import read_dates, read_day_numbers
from codeact.tables.columns.distinct import Distinct
from codeact.tables.columns.labels import tidy_labels, turned_dates
from codeact.tables.columns.marks import Marked, marks_in, split_marks, without_footnote_cells
from codeact.tables.columns.misfits import Reporter, mixed_percents
from codeact.tables.columns.names import is_id_name
from codeact.tables.columns.numbers import Notation, read_numbers
from codeact.tables.columns.shapes import ERRORS, Conversion, Shape, Shapes, type_option
from codeact.tables.columns.texts import TRUTHS, all_unwrapped, looks_like_value, may_be_wrapped
from codeact.tables.grid import Grid, Mask, blank_as_missing, text_column, to_mask, without_unsaved

LONG_NUMBER = 10**9
_MOST_CODES = 100_000
_ASKED_TRUTHS = TRUTHS | dict.fromkeys(("yes", "y", "t", "1"), True)
_ASKED_TRUTHS |= dict.fromkeys(("no", "n", "f", "0"), False)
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
    likes_commas: bool = False
    """Whether the file's delimiter or dates are those of countries with a decimal comma."""
    marks: frozenset[str] = frozenset()
    """The marks that other columns have on their numbers."""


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
    marks: pa.ChunkedArray | None = None
    """For numbers that had marks, such as the E of 927E: each row's mark."""

    @property
    def sure_marks(self) -> list[str]:
        return [] if self.marks is None else marks_in(self.marks)

    @property
    def may_be_marked(self) -> bool:
        """Whether a column of text may be numbers after all, given the other columns' marks."""
        return self.texts is not None and (self.attempt is not None or len(self.texts) < 100)


def infer_column(
    name: str, grid: Grid, position: int, options: ReadOptions, hints: Hints
) -> Column:
    cells = Distinct(without_unsaved(grid, position), grid.stored.get(position))
    column = _TypeInference(name, cells, grid, options, hints).column()
    notes = [*column.notes, *mixed_percents(column.values, grid, position)]
    return replace(column, notes=[replace(note, columns=(name,)) for note in notes])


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
        if self.asked == "text":
            return self._text([])
        if not self.asked and (self.name in self.hints.texts or _are_words(self.cells.sample)):
            self._unwrap(self.cells.sample[::10])
            return self._text([])
        shapes = Shapes(self.cells.texts, self.cells.stored)
        if self._unwrap([shape.text for shape in shapes.filled]):
            shapes = Shapes(self.cells.texts, self.cells.stored)
        best, odd = self._best(shapes)
        marked = self._marked(shapes, best, odd)
        if marked:
            bare = Shapes(marked.numbers, self.cells.stored)
            numbers, left = self._best(bare)
            # Marks alone are missing numbers only if the table's other columns have them too.
            are_known = not bare.filled and self.hints.marks.issuperset(marks_in(marked.marks))
            if numbers.what == "numbers" or are_known:
                shapes, best, odd = bare, numbers, left
            else:
                marked = None
        if self.asked:
            column = self._as_asked(best, shapes)
        elif odd.any():
            return self._with_misfits(best, shapes, odd)
        elif best.stays_text:
            return self._text(best.notes, best)
        elif not best.what and not marked and self._is_text_without_values(shapes):
            return self._text([])
        else:
            column = self._converted(best, shapes)
        return self._with_marks(column, marked) if marked else column

    def _unwrap(self, examples: list[str]) -> bool:
        """Unwrap all cells if any of these needs it, and return whether that was so."""
        if is_wrapped := any(map(may_be_wrapped, examples)):
            plain = self.cells.by_row(text_column(all_unwrapped(self.cells.texts.to_pylist())))
            self.cells = Distinct(plain, self.cells.stored)
        return is_wrapped

    def _best(self, shapes: Shapes) -> tuple[Conversion, Mask]:
        """Return the reading that most cells fit, and the texts that do not fit it."""
        nothing = Conversion("", pa.nulls(len(shapes), _KINDS.get(self.asked or "", pa.float64())))
        attempts = ((one, _misfits(one, shapes)) for one in (*self._attempts(shapes), nothing))
        return min(attempts, key=lambda attempt: self.cells.count(attempt[1]))

    def _marked(self, shapes: Shapes, best: Conversion, odd: Mask) -> Marked | None:
        if self.asked in ("date", "boolean") or (
            best.what not in ("", "numbers") and not odd.any()
        ):
            return None
        has_no_marks = names.is_code_name(self.name) or names.is_degrees_name(self.name)
        if not self.asked and has_no_marks:
            return None
        marked = split_marks(shapes, self.hints.marks, names.has_year(self.name))
        if marked or self.asked or names.is_money_name(self.name):
            return marked
        return without_footnote_cells(shapes)

    def _with_marks(self, column: Column, marked: Marked) -> Column:
        found = [quoted(mark) for mark in marks_in(marked.marks)[:4]]
        text = (
            f"its marks, such as {listed(found)}, are taken off. A mark alone is a missing value."
        )
        marks = self.cells.by_row(marked.marks)
        return replace(column, notes=[*column.notes, Note(text)], marks=marks)

    def _is_text_without_values(self, shapes: Shapes) -> bool:
        """With no value to go by, NA may be Namibia. A blank column is of floats, as in pandas."""
        is_marked = any(_is_gap_mark(shape) for shape in shapes.counts)
        return is_marked or self.hints.has_own_types or not len(shapes)

    def _with_misfits(self, best: Conversion, shapes: Shapes, odd: Mask) -> Column:
        report, filled = Reporter(self.cells, shapes, self.grid), self.cells.count(_filled(shapes))
        if best.what == "codes":
            return self._text([])
        if self.cells.count(odd) * 2 > filled:
            return self._text(report.many_misfits(self.options, odd, filled))
        note = report.few_misfits(self.name, best.what, odd)
        column = self._text([note], best)
        return replace(column, misfit=(best.what, report.quote(odd))) if note.doubt else column

    def _attempts(self, shapes: Shapes) -> Iterator[Conversion]:
        asked, options, hints = self.asked, self.options, self.hints
        if asked == "boolean" or any(s.text.strip().lower() in TRUTHS for s in shapes.filled):
            yield _truths(shapes, _ASKED_TRUTHS if asked else TRUTHS)
        dated = asked == "date" or (not asked and names.is_date_name(self.name))
        if asked in (None, "date"):
            past = names.is_birth_name(self.name)
            order, hint = options.date_order, hints.date_order
            dates = read_dates(
                shapes, order, hint, hints.day_first, _extra_forms(dated, asked, order), past
            )
            if dates and dates.values.null_count < len(shapes):
                yield dates if asked or order else unless_dashed_codes(self.name, dates, shapes)
        if asked == "boolean":
            return
        notation = Notation(options.decimal, hints.decimal, hints.delimiter, hints.likes_commas)
        if names.is_degrees_name(self.name):
            notation = Notation(options.decimal, None, None, False)
        numbers = read_numbers(self.name, shapes, notation, bool(asked))
        if numbers and dated and (days := read_day_numbers(shapes, numbers, bool(asked))):
            advice = (
                ""
                if asked
                else f"If they are plain numbers, pass {type_option(self.name, 'number')}."
            )
            yield replace(days, notes=[replace(note, advice=advice) for note in days.notes])
        if not numbers or asked == "date":
            return
        if asked:
            yield numbers
        elif hints.has_own_types and all(s.text.isdigit() and not s.stored for s in shapes.filled):
            yield Conversion("codes", numbers.values, stays_text=True)
        else:
            yield unless_codes(self.name, numbers, shapes, hints.delimiter is None)

    def _as_asked(self, attempt: Conversion, shapes: Shapes) -> Column:
        values = attempt.values
        if self.asked == "integer" and pa.types.is_floating(values.type):
            exact = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**53))
            values = pc.if_else(exact, values, None).cast(pa.int64())
        elif self.asked == "number":
            with contextlib.suppress(pa.ArrowInvalid):  # A float would round so large an integer.
                values = values.cast(pa.float64())
        notes = list(attempt.notes)
        if (misfits := _misfits(replace(attempt, values=values), shapes)).any():
            found = Reporter(self.cells, shapes, self.grid).quote(misfits)
            text = f"no {self.asked}, so read as missing: {found}."
            notes.append(Note(text, doubt=True))
        return self._converted(replace(attempt, values=values, notes=notes), shapes)

    def _converted(self, attempt: Conversion, shapes: Shapes) -> Column:
        notes = list(attempt.notes)
        errors = [shape for shape in shapes.counts if shape.text.strip().lower() in ERRORS]
        gaps = [*filter(_is_gap_mark, shapes.counts)]
        for marks, why, doubt in ((gaps, "", False), (errors, " a formula's error,", True)):
            if marks:
                found = Reporter(self.cells, shapes, self.grid).quote(shapes.having(marks))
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
        texts, said = tidy_labels(
            self.name, cells, None if self.hints.is_part else self.grid.columns
        )
        if not notes and len(texts) <= _MOST_CODES:
            said += turned_dates(texts, self.grid.is_sheet)
        values = blank_as_missing(cells.column if texts is cells.texts else cells.by_row(texts))
        tally = cells.tally if texts is cells.texts else None
        tally = tally and tally.filter(pc.not_equal(tally.field("values"), ""))
        numbers = None
        if attempt and attempt.what == "numbers":
            numbers = Conversion("numbers", self.cells.by_row(attempt.values))
        return Column(values, notes + said, numbers, cells.texts, tally)


def _filled(shapes: Shapes) -> Mask:
    return shapes.having(shapes.filled)


def _misfits(attempt: Conversion, shapes: Shapes) -> Mask:
    misfits = _filled(shapes) & to_mask(attempt.values.is_null())
    return misfits if attempt.blank is None else misfits & ~attempt.blank


def _is_gap_mark(shape: Shape) -> bool:
    text = shape.text.strip().lower()
    return bool(text) and shape.is_missing and text not in ERRORS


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
