"""A row of totals is counted twice by every sum, so it is set aside if it really adds up."""

import math

import pyarrow as pa
import pyarrow.compute as pc

from codeact.tables.columns import typed
from codeact.tables.layout import Grid
from codeact.tables.table import Note, quoted

_LABEL = (
    r"^\s*((grand|sub)[ -]?)?(totals?|totale|totaal|totalt|total général|sum|summe|gesamt|"
    r"gesamtsumme|insgesamt|zwischensumme|suma|soma|razem|итого|всего|合计|总计|合計)\s*:?\s*$"
)


def without_totals(grid: Grid, delimiter: str, notes: list[Note]) -> Grid:
    labels: dict[int, str] = {}
    for cells in list(grid.columns.values())[:2]:
        labelled = pc.match_substring_regex(cells, _LABEL, ignore_case=True).combine_chunks()
        labels |= {
            row: cells[row].as_py() for row in pc.indices_nonzero(labelled).to_pylist()[:200]
        }
    if not labels:
        return grid

    read = [typed(name, cells, grid.lines, delimiter, []) for name, cells in grid.columns.items()]
    numbers = [column for column in read if column.type in (pa.int64(), pa.float64())]
    totals: list[int] = []
    kept = []
    for row in sorted(labels):
        # A subtotal covers the rows since the last one; a grand total covers them all.
        starts = {0, totals[-1] + 1 if totals else 0}
        if any(_adds_up(column, start, row, totals) for column in numbers for start in starts):
            totals.append(row)
        else:
            kept.append(row)
    if kept:
        notes.append(
            Note(
                f"Line {grid.lines[kept[0]]} is labelled {quoted(labels[kept[0]])} but is not the "
                "sum of the rows above, so it stays. If it is a total, remove it.",
                doubt=True,
            )
        )
    if not totals:
        return grid
    lines = ", ".join(str(grid.lines[row]) for row in totals[:10])
    notes.append(Note(f"Totals that add up are set aside: line {lines}."))
    keep = pc.invert(pc.is_in(grid.lines, grid.lines.take(totals)))
    columns = {name: cells.filter(keep) for name, cells in grid.columns.items()}
    return Grid(columns, grid.lines.filter(keep))


def _adds_up(column: pa.ChunkedArray, start: int, row: int, totals: list[int]) -> bool:
    stated = column[row].as_py()
    if not stated or row - start < 2:
        return False
    above = pc.sum(column[start:row]).as_py() or 0
    above -= sum(column[total].as_py() or 0 for total in totals if total >= start)
    return math.isclose(stated, above, rel_tol=1e-9, abs_tol=0.005)
