"""One figure's sheet: its steps, its formula, and the blocks of rows that the formula reads."""

import datetime
import decimal
import math
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_col_to_name, xl_range_abs

from codeact.core.table.record import Table
from codeact.core.trails import Positions, Term, Trail, places_of, taken
from codeact.render.workbook import functions as f

RESULT = "$B$3"
MAX_ROWS = 200_000
FIRST_ROWS = 100
"""A figure whose rows do not fit gets this many, and no formula."""
_BEGINNING = 6

Source = tuple[Table, Positions]


class Styles:
    def __init__(self, book: Any) -> None:
        self.bold = book.add_format({"bold": True})
        self.header = book.add_format({"bold": True, "bottom": 1})
        self.used = book.add_format({"bold": True, "bottom": 1, "bg_color": "#FFF2CC"})
        self.wrapped = book.add_format({"text_wrap": True, "valign": "top"})
        self.figure = book.add_format({"bold": True, "align": "right", "valign": "top"})
        self.link = book.add_format({"font_color": "blue", "underline": 1, "valign": "top"})
        self.day = book.add_format({"num_format": "yyyy-mm-dd"})
        self.moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})


class FigureSheet:
    def __init__(self, sheet: Any, styles: Styles, room: int) -> None:
        self._sheet, self._styles, self.room = sheet, styles, room
        self._row = _BEGINNING
        self._blocks: list[tuple[int, int, int]] = []
        """The first row, the last row and the last column of each block."""
        self._listed: set[str] = set()
        self._used: dict[str, tuple[str, ...]] = {}

    def write(self, question: str, trail: Trail) -> float | None:
        """Write the sheet, and return what its formula comes to if it has one."""
        sheet, formula = self._sheet, trail.formula
        self._used = {rows.table.name: rows.columns for rows in trail.rows}
        sheet.set_column(0, 60, 19)
        labels = ("Question", "Figure", "Worked out again", "Steps")
        sheet.write_column(0, 0, labels, self._styles.bold)
        sheet.write_string(0, 1, question)
        sheet.write_string(1, 1, trail.title(), self._styles.figure)
        sheet.write_string(3, 1, trail.text)
        fits = _size(formula, trail) <= self.room and all(
            len(r.positions) <= MAX_ROWS for r in trail.rows
        )
        result = None
        if not fits:
            sheet.write_string(2, 1, f"The rows do not fit, so these are the first {FIRST_ROWS}.")
        elif formula and f.gives(formula, trail.number):
            result = float(f.value_of(formula))
            sheet.write_formula(RESULT, f"={self._single(formula)}", self._styles.figure, result)
        else:
            sheet.write_string(
                2, 1, "No formula: a spreadsheet cannot redo these steps on these rows."
            )
        for rows in trail.rows:
            if rows.query:
                sheet.write_string(self._row, 0, f"The rows of {rows.name}:", self._styles.bold)
                sheet.write_string(self._row + 1, 0, rows.query)
                self._row += 3
            elif rows.table.name not in self._listed:
                self._block([(rows.table, rows.positions[: None if fits else FIRST_ROWS])])
        if len(self._blocks) == 1:
            ((first, last, column),) = self._blocks
            sheet.autofilter(first - 1, 0, max(last, first), column)
            sheet.freeze_panes(first, 0)
        return result

    def _single(self, term: Term) -> str:
        """Return the formula for a single value, and write the rows that it reads."""
        if term.kind == "number":
            return '""' if term.number is None else repr(term.number).removesuffix(".0").upper()
        if term.kind == "operation":
            name, terms = f.operands(term)
            return f.OPERATIONS[name].template.format(*map(self._single, terms))
        ranges = [self._range(one, term.name in f.OF_ROWS) for one in term.terms if f.cells_in(one)]
        if singles := [one for one in term.terms if not f.cells_in(one)]:
            ranges.append(self._groups(singles))
        return f.SUMMARIES[term.name].template.format(",".join(ranges)) if ranges else "0"

    def _groups(self, terms: list[Term]) -> str:
        """Write a column with a formula for each group, and return its range."""
        first = self._row + 1
        self._sheet.write_string(
            self._row, 0, "Each group, from its rows below", self._styles.header
        )
        self._row += len(terms) + 2
        self._blocks.append((first, first + len(terms) - 1, 0))
        for row, term in enumerate(terms, first):
            self._formula(row, 0, self._single(term), f.value_of(term))
        return str(xl_range_abs(first, 0, first + len(terms) - 1, 0))

    def _range(self, term: Term, is_counted: bool) -> str:
        """Write the rows of a term side by side, and return the range that holds its values."""
        cells = {
            _source_key(one): (one.table, one.positions) for one in f.cells_in(term) if one.table
        }
        starts = dict(zip(cells, self._block([*cells.values()]), strict=True))
        first, last, column = self._blocks[-1]

        def column_of(one: Term) -> int:
            assert one.table
            return starts[_source_key(one)] + int(one.table.data.column_names.index(one.name))

        def template(one: Term) -> str:
            if one.kind == "cells":
                return f"{xl_col_to_name(column_of(one))}#"
            if not f.cells_in(one):
                return self._named(one)
            name, terms = f.operands(one)
            return f.OPERATIONS[name].template.format(*map(template, terms))

        while not is_counted and term.kind == "operation" and f.operands(term)[0] == "same":
            (term,) = f.operands(term)[1]
        if is_counted:
            column = next(iter(starts.values())) - 1
        elif term.kind == "cells":
            column = column_of(term)
        else:
            column, formula = column + 1, template(term)
            self._sheet.write_string(first - 1, column, "worked out", self._styles.used)
            for row, value in enumerate(f.value_of(term), first):
                self._formula(row, column, formula.replace("#", str(row + 1)), value)
        return str(xl_range_abs(first, column, max(first, last), column))

    def _named(self, term: Term) -> str:
        """Return a single value for use in each row's formula: a number, or a cell of its own."""
        if term.kind == "number":
            return self._single(term)
        return self._groups([term])

    def _formula(self, row: int, column: int, formula: str, value: Any) -> None:
        if math.isfinite(value):  # An empty cell stands for a missing value.
            self._sheet.write_formula(row, column, f"={formula}", None, float(value))

    def _block(self, sources: list[Source]) -> list[int]:
        """Write some tables' rows side by side. Return the column at which each one's own start."""
        sheet, styles, top, column, starts = self._sheet, self._styles, self._row, 0, []
        for table, positions in sources:
            self._listed.add(table.name)
            places = places_of(table, positions)
            data = taken(table, positions).data
            starts.append(column + len(places))
            named = [
                *places.items(),
                *zip(data.column_names, data.to_pydict().values(), strict=True),
            ]
            for at, (name, values) in enumerate(named):
                is_used = at >= len(places) and name in self._used.get(table.name, ())
                title = f"{table.name} {name}" if at < len(places) else name
                sheet.write_string(top, column, title, styles.used if is_used else styles.header)
                for row, value in enumerate(values, top + 1):
                    self._cell(row, column, value)
                column += 1
        length = len(sources[0][1])
        self.room -= length * column
        self._blocks.append((top + 1, top + length, column - 1))
        self._row += length + 3
        return starts

    def _cell(self, row: int, column: int, value: Any) -> None:
        """Write a value with its type. Text stays text, whatever it starts with."""
        sheet = self._sheet
        if value is None or value != value:
            return
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif isinstance(value, int | float | decimal.Decimal) and _keeps_its_digits(value):
            sheet.write_number(row, column, value)
        elif (
            isinstance(value, datetime.date)
            and value.year >= 1900
            and not getattr(value, "tzinfo", None)
        ):
            is_day = not isinstance(value, datetime.datetime) or value.time() == datetime.time()
            sheet.write_datetime(
                row, column, value, self._styles.day if is_day else self._styles.moment
            )
        else:
            sheet.write_string(row, column, str(value))


def _keeps_its_digits(number: float | decimal.Decimal) -> bool:
    return abs(float(number)) < (1e15 if isinstance(number, int) else math.inf)


def _source_key(cells: Term) -> tuple[str, bytes]:
    assert cells.table
    return cells.table.name, np.asarray(cells.positions).tobytes()


def _size(term: Term | None, trail: Trail) -> int:
    """Return about how many cells a figure's rows take."""

    def rows_in(one: Term) -> int:
        own = f.cells_in(one)
        return len(own[0].positions) if own else sum(map(rows_in, one.terms))

    rows = max(rows_in(term) if term else 0, *(len(rows.positions) for rows in trail.rows))
    is_too_long = rows > MAX_ROWS * 4
    width = sum(rows.table.data.num_columns + 2 for rows in trail.rows)
    return 2**62 if is_too_long else rows * width
