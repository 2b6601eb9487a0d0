"""A row of totals is counted twice by every sum, so it is set aside if it really adds up."""

import math
import re

import pyarrow as pa
import pyarrow.compute as pc

from codeact.tables.columns import typed
from codeact.tables.layout import Grid
from codeact.tables.table import Note, quoted

_WORD = (
    r"^\s*((grand|sub)[ -]?)?(totals?|totale|totaal|totalt|total général|sum|summe|gesamt|"
    r"gesamtsumme|insgesamt|zwischensumme|suma|soma|razem|итого|всего|合计|总计|合計)"
)
MAX_LABELLED_ROWS = 200


def without_totals(grid: Grid, delimiter: str, notes: list[Note]) -> Grid:
    labels = _labels(grid)
    if not labels:
        return grid
    read = [typed(name, cells, grid.lines, delimiter, []) for name, cells in grid.columns.items()]
    numbers = [column for column in read if column.type in (pa.int64(), pa.float64())]
    totals: list[int] = []
    kept = []
    sure = True
    for row in sorted(labels):
        # A subtotal covers the rows since the last one; a grand total covers them all.
        starts = {0, totals[-1] + 1 if totals else 0}
        sums = [
            any(_adds_up(column, start, row, totals) for start in starts)
            for column in numbers
            if column[row].as_py() and not _counts_rows(column, row)
        ]
        if any(sums):
            totals.append(row)
            sure = sure and all(sums) and len(labels) <= MAX_LABELLED_ROWS
        else:
            kept.append(row)
    if kept:
        text = (
            f"Line {grid.lines[kept[0]]} is labelled {quoted(labels[kept[0]])} but is not the "
            "sum of the rows above, so it stays. If it is a total, remove it."
        )
        notes.append(Note(text, doubt=True))
    if not totals:
        return grid
    lines = ", ".join(str(grid.lines[row]) for row in totals[:10])
    at_the_end = totals[-1] == len(grid.lines) - 1
    notes.append(Note(f"Rows of totals are set aside: line {lines}.", not (sure and at_the_end)))
    keep = pc.invert(pc.is_in(grid.lines, grid.lines.take(totals)))
    columns = {name: cells.filter(keep) for name, cells in grid.columns.items()}
    return Grid(columns, grid.lines.filter(keep))


def _labels(grid: Grid) -> dict[int, str]:
    """Rows with a cell that says "Total", and the last row also if it says "Total sales"."""
    labels: dict[int, str] = {}
    for cells in grid.columns.values():
        labelled = pc.match_substring_regex(cells, _WORD + r"\s*:?\s*$", ignore_case=True)
        rows = pc.indices_nonzero(labelled.combine_chunks())[: MAX_LABELLED_ROWS + 1].to_pylist()
        if re.match(_WORD + r"\b.{0,30}$", cells[-1].as_py(), re.IGNORECASE):
            rows.append(len(cells) - 1)
        labels |= {row: cells[row].as_py() for row in rows}
    return labels


def _counts_rows(column: pa.ChunkedArray, row: int) -> bool:
    """The ids 1, 2, 3 add up by accident."""
    return bool(row == 2 and column[:3].to_pylist() == [1, 2, 3])


def _adds_up(column: pa.ChunkedArray, start: int, row: int, totals: list[int]) -> bool:
    above = pc.sum(column[start:row]).as_py() or 0
    above -= sum(column[total].as_py() or 0 for total in totals if total >= start)
    return row - start > 1 and math.isclose(column[row].as_py(), above, abs_tol=0.005)
