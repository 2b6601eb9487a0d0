"""Describes the cells that do not fit their column, with their places in the file."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.notes import Choice, Note
from codeact.core.text import listed, quoted
from codeact.tables.columns.calendar import parse_date
from codeact.tables.columns.distinct import Distinct
from codeact.tables.columns.names import is_id_name
from codeact.tables.columns.numbers import parse_number
from codeact.tables.columns.shapes import Shapes, type_option
from codeact.tables.grid import Grid, Mask

_SUFFIXED = re.compile(r"\s*-?[$€£]\s?[\d.,]+\s?([kKMB]|bn)\s*")


@dataclass(frozen=True)
class Reporter:
    """Words the notes on one column. Each mask flags some of the texts of `shapes`."""

    cells: Distinct
    shapes: Shapes
    grid: Grid

    def quote(self, flags: Mask) -> str:
        """Quote the flagged cells with their places, such as `"n/a" on lines 3 and 9`."""
        texts = dict.fromkeys(self.shapes.text(at) for at in np.flatnonzero(flags)[:100])
        shown = listed([*map(quoted, list(texts)[:3]), *(["others"] if len(texts) > 3 else [])])
        where = "in" if self.grid.line_word != "line" else "on"
        return f"{shown} {where} {self.grid.place(self.cells.rows(flags))}"

    def few_misfits(self, name: str, what: str, odd: Mask) -> Note:
        """Say that a few cells keep a column as text. Among codes, that is as it should be."""
        coded = [s for s in self.shapes.filled if re.search(r"^[A-Z].*\d|\d[A-Z]$", s.text)]
        are_codes = (
            self.cells.count(odd & self.shapes.having(coded)) * 2 > self.cells.count(odd) > 5
        )
        kind = {"numbers": "number", "dates": "date"}.get(what, "boolean")
        text = f"mostly {what}, but it has {self.quote(odd)}, so it is kept as text."
        advice = f"To read those as missing, pass {type_option(name, kind)}."
        if self.cells.rows(odd).tolist() == [0]:
            advice += f" If that row names the columns, pass --header-row {self.grid.lines[0]}."
        choices = (
            Choice("Keep the text", "types", "text"),
            Choice("Read those as missing", "types", kind),
        )
        return Note(text, not (are_codes or is_id_name(name)), advice=advice, choices=choices)

    def many_misfits(self, options: ReadOptions, odd: Mask, filled: int) -> list[Note]:
        """Warn if an option, or a suffix such as M, keeps most cells from being read."""
        shapes = self.shapes
        scaled = shapes.having([s for s in shapes.filled if _SUFFIXED.fullmatch(s.text)])
        if self.cells.count(scaled) * 2 > filled:
            return [Note(f"amounts with a suffix, kept as text: {self.quote(scaled)}.", True)]
        for option, given, parse in (
            ("--date-order", options.date_order, parse_date),
            ("--decimal", options.decimal, parse_number),
        ):
            alike = odd & shapes.having([s for s in shapes.filled if given and parse(s.text)])
            if self.cells.count(alike) * 2 > filled:
                return [
                    Note(f"kept as text, since {option} does not fit {self.quote(alike)}.", True)
                ]
        return []


def mixed_percents(values: pa.ChunkedArray, grid: Grid, position: int) -> list[Note]:
    """Warn of a 30 beside cells that a sheet shows as 25% and stores as 0.25."""
    if position not in grid.percent_lines or values.type != pa.float64():
        return []
    is_percent, sizes = np.isin(grid.lines, grid.percent_lines[position]), abs(values.to_numpy())
    plain = np.flatnonzero(~is_percent & (sizes > 1))
    if not (is_percent.any() and plain.size) or sizes[plain].max() > 100:
        return []
    text = f"percentages are read as fractions, beside plain numbers in {grid.place(plain)}."
    return [Note(text, True, advice="If those are percentages too, format them so in the sheet.")]
