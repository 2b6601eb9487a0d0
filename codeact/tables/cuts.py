"""Leaves out the cells that the user does not want: those outside a range, and hidden rows."""

from dataclasses import replace

import numpy as np

from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadOptions, cells_in
from codeact.core.table.notes import Choice, Note
from codeact.tables.grid import Grid

_CHOICES = (
    Choice("Count the hidden rows", "hidden_rows", "keep"),
    Choice("Leave them out", "hidden_rows", "skip"),
)


def wanted_cells(grid: Grid, label: str, options: ReadOptions) -> Grid:
    if options.hidden_rows == "skip" and grid.hidden_lines:
        grid = grid[~np.isin(grid.lines, [*grid.hidden_lines])]
    if not options.range or not len(grid):
        return grid
    cells = cells_in(options.range)
    inside = grid[(cells.top <= grid.lines) & (grid.lines <= cells.bottom)]
    columns = range(cells.left, min(cells.right + 1, len(grid.columns)))
    if not len(inside) or not columns:
        raise InputError(f"{label} has no cell in the range {options.range}.")
    return replace(inside.with_columns(columns), fields=None)


def hidden_row_notes(grid: Grid, options: ReadOptions) -> list[Note]:
    """Say which of a table's rows its sheet does not show. A folded group plainly belongs to it."""
    rows = np.flatnonzero(np.isin(grid.lines, [*grid.hidden_lines]))
    if not rows.size:
        return []
    text = f"Rows that are hidden or filtered out in the sheet are read too: {grid.place(rows)}."
    if options.hidden_rows or all(grid.hidden_lines[line] for line in grid.lines[rows].tolist()):
        return [Note(text)]
    return [Note(text, True, advice="Pass --hidden-rows skip, or keep.", choices=_CHOICES)]
