"""What a table's rows are: records, totals or headings, and what each one stands under."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from codeact.core.table.facts import TEXT
from codeact.core.table.notes import Note
from codeact.core.text import listed, quoted
from codeact.tables import limits
from codeact.tables.columns.column import Column
from codeact.tables.grid import Array, Grid, Mask
from codeact.tables.layout.figures import Figures
from codeact.tables.layout.outline import Outline
from codeact.tables.layout.totals import find_totals
from codeact.tables.names import distinct_names

SHORT_ROWS = 2000
"""In a longer table, only the rows that stand out are tested, unless its start is full of sums."""
MAX_ROWS = 2_000_000
"""The most rows that are tested."""
TOTAL, ASIDE = -1, -2
_MAX_REMARKS = 10


@dataclass(frozen=True)
class Structure:
    """Each array has an entry for each run of rows, which starts on one of the `lines`."""

    lines: Array = field(default_factory=lambda: np.zeros(1, int))
    homes: Array = field(default_factory=lambda: np.zeros(1, int))
    """Where the rows go: to the table of that number from 0, to the `TOTAL`s, or `ASIDE`."""
    added: Mapping[str, Array] = field(default_factory=dict)
    """The columns of headings and parents."""
    filled: Mapping[int, Array] = field(default_factory=dict)
    """By position, a column whose labels are filled down."""
    notes: list[Note] = field(default_factory=list)

    @property
    def is_plain(self) -> bool:
        return not (self.homes.any() or self.added or self.filled)

    def rows_in(self, grid: Grid, home: int) -> Mask:
        return np.asarray(self.homes[self._runs(grid)] == home)

    def labelled(self, grid: Grid) -> Grid:
        """Return the rows with the added columns, and with their groups' labels filled down."""

        def spread(labels: Array) -> pa.ChunkedArray:
            return pa.chunked_array([pa.array(labels, TEXT).take(self._runs(grid))])

        columns = [*grid.columns, *map(spread, self.added.values())]
        for at, labels in self.filled.items():
            columns[at] = spread(labels)
        return replace(grid, columns=columns)

    def _runs(self, grid: Grid) -> Array:
        return np.maximum(self.lines.searchsorted(grid.lines, "right") - 1, 0)


def is_full_of_sums(grid: Grid, columns: Mapping[str, Column]) -> bool:
    """Whether a long table has so many totals that every row must be tested."""
    figures = Figures.of(grid, columns, stop=SHORT_ROWS // 4)
    return _can_add_up(figures) and len(find_totals(figures).sums) > 1


def figures_of(grid: Grid, columns: Mapping[str, Column]) -> Figures:
    is_long = len(grid) > SHORT_ROWS and not is_full_of_sums(grid, columns)
    return Figures.of(grid, columns, shorten=is_long, stop=None if is_long else MAX_ROWS + 1)


def _can_add_up(figures: Figures) -> bool:
    return len(figures) > 1 and bool(figures.measures)


def find_structure(
    figures: Figures, names: list[str], titles: Mapping[int, str], keep_totals: bool = False
) -> Structure:
    """`titles` are the headings that the table's repeated headers have, by line."""
    if len(figures) > MAX_ROWS and not keep_totals:
        text = "There seem to be totals among the rows, too many to check, so they stay."
        return Structure(notes=[Note(f"{text} Leave them out of sums.", doubt=True)])
    homes, notes = np.zeros(len(figures), int), list[Note]()
    sections, parents, filled = np.full(len(figures), "", object), list[Array](), {}
    for line, title in sorted(titles.items()):
        sections[figures.lines.searchsorted(line) :] = title
    if _can_add_up(figures) and not keep_totals:
        totals = find_totals(figures)
        outline = Outline(figures, totals)
        homes, notes = np.where(totals.is_total, TOTAL, totals.breakdowns), [*totals.notes]
        homes[[*outline.headings]] = ASIDE
        homes[_remarks(figures, totals.is_total, notes)] = ASIDE
        if outline.headings:
            inner = outline.sections()
            sections = (
                np.where((sections != "") & (inner != ""), sections + " / ", sections) + inner
            )
        parents = outline.parents()
        if (totals.sums or outline.headings) and (at := outline.group_column()) is not None:
            filled[at] = _filled_down(figures.labels[at])
            notes.append(Note("each label is repeated in the rows below it.", columns=(names[at],)))
        for at, cells in figures.labels.items():
            # An outline may give each level a column of its own, which the records leave blank.
            if parents and not cells[homes >= 0].any() and {*parents[0]} <= {*cells}:
                filled[at] = np.where(cells != "", cells, parents.pop(0))
        notes += _outline_notes(figures, outline, homes)

    added = {"section": sections} if sections[homes >= 0].any() else {}
    added |= {f"parent_{n}" if n > 1 else "parent": one for n, one in enumerate(parents, 1)}
    added = dict(zip(distinct_names([*names, *added])[len(names) :], added.values(), strict=True))
    for name, labels in (*added.items(), *((names[at], one) for at, one in filled.items())):
        size = int(np.dot([*map(len, labels)], figures.sizes))
        limits.check_repeated(f"The headings in {quoted(name)}", size)
    for name, labels in added.items():
        said = listed([quoted(label) for label in dict.fromkeys(labels) if label], 3)
        kind = "Headings" if labels is sections else "The rows' parents"
        notes.append(Note(f"{kind} became the column {quoted(name)}: {said}."))
    return Structure(figures.lines, homes, added, filled, notes)


def _filled_down(labels: Array) -> Array:
    return np.asarray(labels[np.maximum.accumulate(np.arange(len(labels)) * (labels != ""))])


def _remarks(figures: Figures, is_total: Mask, notes: list[Note]) -> list[int]:
    """Return the rows with one label and no numbers that close a table, below its total."""
    last = int(np.flatnonzero(figures.has_numbers)[-1])
    rows = [*range(last + 1, len(figures))]
    if not (is_total[last] and 0 < len(rows) < _MAX_REMARKS):
        return []
    if any(sum(bool(cells[row]) for cells in figures.labels.values()) != 1 for row in rows):
        return []
    said = quoted(" / ".join(map(figures.label, rows)), 300)
    notes.append(Note(f"Below the total, {said} is set aside: {figures.place(rows)}."))
    return rows


def _outline_notes(figures: Figures, outline: Outline, homes: Array) -> list[Note]:
    notes = []
    if further := int(homes.max(initial=0)):
        starts = [int(np.argmax(homes == home)) for home in range(1, further + 1)]
        text = f"One total is broken down in {further + 1} ways, and each is a table of its own."
        notes.append(Note(f"{text} The others start on {figures.place(starts)}."))
    if rows := outline.unsummed_parents():
        label = quoted(figures.label(rows[0]))
        text = f"{label} seems to include the rows indented below it, but is not their sum, so "
        notes.append(Note(f"{text}all stay: {figures.place(rows)}. Do not add both up.", True))
    return notes
