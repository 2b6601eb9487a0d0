"""Builds a table from a block of cells: named, typed columns, without the rows of totals."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.facts import TEXT, facts_of
from codeact.core.table.lines import Lines
from codeact.core.table.notes import Note, grouped
from codeact.core.table.origin import Origin
from codeact.core.table.record import Table
from codeact.core.text import listed, quoted
from codeact.tables.columns.column import Column, Hints, infer_column
from codeact.tables.columns.declared import declared_column
from codeact.tables.columns.texts import UNSEEN, unwrapped
from codeact.tables.grid import UNSAVED, Grid, to_mask, without_unsaved
from codeact.tables.layout.blocks import Block
from codeact.tables.layout.structure import TOTAL, Structure, figures_of, find_structure
from codeact.tables.names import distinct_names
from codeact.tables.readers.columnar import FrameGrid
from codeact.tables.workers import map_parallel

THREADED_ROWS = 50_000


def build(name: str, block: Block, origin: Origin, options: ReadOptions) -> list[Table]:
    """Return the table, then its totals, then any further breakdown of the same total."""
    notes, grid = list(block.notes), block.grid
    names = column_names(block, options.raw, notes)
    if grid.is_sheet:
        notes += _unsaved_formulas(grid, names)
        notes += [Note(text, columns=(names[at],)) for at, text in grid.remarks.items()]
    if not len(grid):
        notes.append(Note("There are column names but no rows. Check the export.", doubt=True))
    hints = hints_of(origin, options)
    columns = typed_columns(names, grid, options, hints)
    structure = Structure()
    if not options.raw and len(grid):
        figures = figures_of(grid, columns)
        structure = find_structure(figures, names, block.headings, options.keep_totals)
    notes += structure.notes
    order, mark = _proved_notations(columns.values())
    origin = replace(origin, header_lines=block.header_lines, date_order=order, decimal=mark)

    records, others = grid, list[Table]()
    if not structure.is_plain:
        # What any row has proved holds for the rows of each table.
        hints = replace(hints, date_order=order or hints.date_order, decimal=mark or hints.decimal)
        names, grid = [*names, *structure.added], structure.labelled(grid)
        records = grid[structure.rows_in(grid, 0)]
        columns = typed_columns(names, records, options, hints)
        if len(sums := grid[structure.rows_in(grid, TOTAL)]):
            others.append(totals_table(name, names, sums, origin, options, hints))
        for home in range(1, structure.homes.max() + 1):
            rows = grid[structure.rows_in(grid, home)]
            table = _table(name, typed_columns(names, rows, options, hints), rows, origin, [])
            others.append(replace(table, names_may_be_data=block.names_may_be_data))
    notes += _outline_notes(records, columns)
    table = replace(
        _table(name, columns, records, origin, notes),
        verbatim=None if options.types else block.verbatim,
        names_may_be_data=block.names_may_be_data,
    )
    if isinstance(block.grid, FrameGrid):
        table = _from_frame(table, block.names, block.grid)
    return [table, *others]


def totals_table(
    name: str, names: list[str], rows: Grid, origin: Origin, options: ReadOptions, hints: Hints
) -> Table:
    """Return the rows of totals as a table, since questions often want those."""
    columns = typed_columns(names, rows, options, hints)
    quiet = {column: replace(cells, notes=[]) for column, cells in columns.items()}
    return replace(_table(f"{name} totals", quiet, rows, origin, []), totals_of=name)


def hints_of(origin: Origin, options: ReadOptions) -> Hints:
    return Hints(
        origin.delimiter,
        day_first=origin.delimiter == ";",
        likes_commas=origin.delimiter == ";",
        date_order=options.usual_date_order,
        decimal=options.usual_decimal,
        has_own_types=origin.format in ("parquet", "frame"),
    )


def _table(
    name: str, columns: dict[str, Column], grid: Grid, origin: Origin, notes: list[Note]
) -> Table:
    origin = replace(origin, lines=Lines.of(grid.lines, grid.line_word))
    cells = {name: column.values for name, column in columns.items()}
    marks = mark_names([*columns], [name for name, c in columns.items() if c.marks is not None])
    data = pa.table(cells | {name: columns[of].marks for name, of in marks.items()})
    notes = [*notes, *mark_notes(marks)]
    said = grouped([*notes, *(note for column in columns.values() for note in column.notes)])
    units = {name: c.attempt.unit for name, c in columns.items() if c.attempt and c.attempt.unit}
    known = {n: facts_of(c.values, c.tally) for n, c in columns.items() if c.tally is not None}
    return Table(name, data, origin, said, units, known=known, marks=marks)


def mark_names(names: list[str], marked: list[str]) -> dict[str, str]:
    """Return a name for each column of marks, mapped to the name of its numbers."""
    wanted = distinct_names([*names, *(f"{name} mark" for name in marked)])[len(names) :]
    return dict(zip(wanted, marked, strict=True))


def mark_notes(marks: dict[str, str]) -> list[Note]:
    text = "the marks of the column so named, row by row."
    return [Note(text, columns=(*marks,))] if marks else []


def _from_frame(table: Table, given: list[str], grid: FrameGrid) -> Table:
    """Add a note for each change to a frame's names and types, which its maker chose."""
    names = table.data.column_names
    table = replace(table, dtypes=dict(zip(names, grid.dtypes, strict=False)))
    tidied = (new for new, old in zip(names, given, strict=False) if old != new == _tidy(old))
    notes = [Note("its name is tidied of extra spaces.", columns=(name,)) for name in tidied]
    notes = [*table.notes, *notes, *table.changed_dtypes()]
    return replace(table, notes=grouped(notes), names_may_be_data=grid.is_pivoted)


def column_names(block: Block, raw: bool, notes: list[Note]) -> list[str]:
    given = [name if raw and name.strip() else _tidy(name) for name in block.names]
    names = distinct_names(name or f"column_{at}" for at, name in enumerate(given, 1))
    made = [name for name, old in zip(names, given, strict=True) if name != old]
    if made and any(given):
        text = f"Repeated or empty column names became {listed([*map(quoted, made)])}."
        notes.append(Note(text))
        # The labels at a table's left often have no names of their own, and need none.
        counts, pairs = Counter(given), [*zip(names, given, strict=True)][block.label_columns :]
        if unclear := tuple(name for name, old in pairs if not old or counts[old] > 1):
            text = "in the file, the name is missing or repeated."
            notes.append(Note(text, True, unclear, "Check that the right column is used."))
    return names


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(re.sub(UNSEEN, "", unwrapped(name)).split()))


def _unsaved_formulas(grid: Grid, names: list[str]) -> list[Note]:
    notes = []
    for name, cells in zip(names, grid.columns, strict=True):
        rows = np.flatnonzero(to_mask(pc.equal(cells, UNSAVED)))
        if rows.size or UNSAVED in name:
            place = grid.place(rows) if rows.size else "the header"
            text = f"formulas have no stored value, and are read as missing: {place}."
            notes.append(
                Note(text, True, (name,), "Open the workbook in a spreadsheet, and save it.")
            )
    return notes


def typed_columns(
    names: list[str], grid: Grid, options: ReadOptions, hints: Hints
) -> dict[str, Column]:
    """Type every column, and then settle those in doubt by what the others have shown."""

    def column(at: int, hints: Hints = hints) -> Column:
        name, cells = names[at], grid.columns[at]
        if cells.type != TEXT:
            return declared_column(name, grid, at, options, hints)
        if options.raw and name not in options.types:
            return Column(without_unsaved(grid, at))
        return infer_column(name, grid, at, options, hints)

    if len(grid) < THREADED_ROWS or hints.is_part:
        columns = [column(at) for at in range(len(names))]
    else:
        columns = map_parallel(column, range(len(names)))
    order, mark = _proved_notations(columns)
    units = [found.attempt.unit for found in columns if found.attempt]
    likely = {found.attempt.likely for found in columns if found.attempt} - {None}
    learned = replace(
        hints,
        decimal=mark or hints.decimal or ("." if likely == {"."} else None),
        date_order=order or hints.date_order,
        day_first=hints.day_first or mark == "," or "€" in units or "£" in units,
        likes_commas=hints.likes_commas or (likely == {","} and mark != "."),
        marks=frozenset().union(*(found.sure_marks for found in columns)),
    )
    for at, found in enumerate(columns):
        is_guessed = found.attempt and found.attempt.guessed
        if (is_guessed and learned != hints) or (learned.marks and found.may_be_marked):
            columns[at] = column(at, learned)
    return dict(zip(names, columns, strict=True))


def _proved_notations(columns: Iterable[Column]) -> tuple[str | None, str | None]:
    """Return the date order and the decimal mark, where the columns prove one and agree."""
    shown = {column.attempt.shown for column in columns if column.attempt}
    orders, marks = shown & {"dmy", "mdy"}, shown & {".", ","}
    return orders.pop() if len(orders) == 1 else None, marks.pop() if len(marks) == 1 else None


def _outline_notes(grid: Grid, columns: dict[str, Column]) -> list[Note]:
    """Warn of a first column that names each group only once, as a pivot table does."""
    if len(columns) < 3 or len(grid) < 4:
        return []
    (name, first), (_, second), *_ = columns.items()
    labels = first.values
    if not (labels.type == second.values.type == TEXT and labels.null_count * 3 >= len(labels)):
        return []
    filled = labels.drop_null()
    once = 1 < len(filled) == pc.count_distinct(filled).as_py()
    starts = to_mask(labels.is_valid())
    over_blanks = (starts[:-1] & ~starts[1:]).sum() >= max(2, len(filled) * 0.7)
    if once and over_blanks and starts[0] and not second.values.null_count:
        text = "each label stands once, above blanks. If it holds for those rows too, fill it down."
        return [Note(text, True, (name,))]
    return []
