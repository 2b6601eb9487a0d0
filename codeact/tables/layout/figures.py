"""A table's rows as the search for sums sees them: their numbers, their labels and their look."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.facts import TEXT
from codeact.core.text import listed, plural
from codeact.tables.columns.column import Column
from codeact.tables.columns.names import is_id_name
from codeact.tables.grid import Array, Grid, Mask, may_match, to_mask
from codeact.tables.layout import words

MAX_COLUMNS = 32
"""This many columns of numbers, and as many of labels, are evidence enough."""
MAX_LABEL_BYTES = 120
_INDENT = r"^[\s\pZ]*(?:[-–•·>.]+\s|\.\.+)?\s*"
_EDGE_ROWS = 12
_MAX_ODD_ROWS = 1000


@dataclass(frozen=True)
class Figures:
    """In a long table, one row here may stand for a run of plain records, and holds their sums."""

    lines: Array
    sizes: Array
    """How many of the table's rows each row stands for."""
    after_gap: Mask
    numbers: Mapping[int, Array]
    """The columns of numbers by position, with NaN where a cell holds none."""
    texts: Mapping[int, pa.Array]
    """The cells as text, for the labels and for the marks among numbers."""
    dates: frozenset[int]
    """The positions of the columns of dates."""
    line_word: str
    hides_bare_rows: bool
    """Whether rows without any number are so common that some lie inside the runs."""

    def __len__(self) -> int:
        return len(self.lines)

    @classmethod
    def of(
        cls,
        grid: Grid,
        columns: Mapping[str, Column],
        shorten: bool = False,
        stop: int | None = None,
    ) -> Self:
        """Take the figures of all rows, or of those before `stop`. `shorten` joins plain rows."""
        numbers = _number_columns(columns)
        others = [at for at in range(len(columns)) if at not in numbers][:MAX_COLUMNS]
        some = [*numbers][:: len(numbers) // MAX_COLUMNS + 1]
        numbers, grid = {at: _chunked(numbers[at])[:stop] for at in some}, grid[:stop]
        gaps = np.zeros(len(grid), bool) if grid.after_gap is None else grid.after_gap
        starts = np.arange(len(grid))
        if shorten:
            starts = _run_starts(grid, [*columns.values()], numbers, others)
        typed = [*columns.values()]
        return cls(
            grid.lines[starts].astype(np.int64),
            np.diff(starts, append=len(grid)),
            gaps[starts],
            {at: _run_sums(cells, starts) for at, cells in numbers.items()},
            {at: _as_text(grid.columns[at], starts) for at in sorted([*others, *numbers])},
            frozenset(at for at in others if _holds_dates(typed[at])),
            grid.line_word,
            shorten and _hides_bare_rows([*numbers.values()], starts),
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Join the figures of a file's parts. A column may be blank in some of them."""
        numbered = sorted({at for part in parts for at in part.numbers})
        shared = sorted(set.intersection(*({*part.texts} for part in parts)))
        return cls(
            np.concatenate([part.lines for part in parts]),
            np.concatenate([part.sizes for part in parts]),
            np.concatenate([part.after_gap for part in parts]),
            {
                at: np.concatenate([p.numbers.get(at, np.full(len(p), np.nan)) for p in parts])
                for at in numbered
                if at in shared
            },
            {at: pa.concat_arrays([part.texts[at] for part in parts]) for at in shared},
            frozenset().union(*(part.dates for part in parts)),
            parts[0].line_word,
            any(part.hides_bare_rows for part in parts),
        )

    def place(self, rows: Sequence[int]) -> str:
        lines = self.lines[sorted(rows)].tolist()
        return f"{plural(self.line_word, lines)} {listed(lines, 3)}"

    @functools.cached_property
    def measures(self) -> list[int]:
        """The positions of the numbers that could be added up, unlike years and serial numbers."""
        found = [at for at, cells in self.numbers.items() if np.isfinite(cells).any()]
        return [at for at in found if not self._is_label(at, len(found) > 1)]

    def _is_label(self, at: int, has_others: bool) -> bool:
        if at == 0 and has_others and labelled(self.texts[at], words.IN_LABEL).any():
            return True
        cells = self.numbers[at][self.sizes == 1]
        cells = cells[np.isfinite(cells)]
        if len(cells) < 2 or (cells % 1).any():
            return False
        is_first = at == min(self.numbers) and len(cells) + has_others > 3
        in_step = np.mean(np.diff(cells) == 1) if is_first else 0
        is_serial = in_step == 1 or (in_step > 0.8 and has_others)
        return bool(is_serial or (cells.min() >= 1800 and cells.max() <= 2100))

    @functools.cached_property
    def values(self) -> Array:
        """The measures, with a row for each row and NaN for a cell that holds no number."""
        cells = np.column_stack([self.numbers[at] for at in self.measures])
        return np.where(np.isfinite(cells), cells, np.nan)

    @functools.cached_property
    def withheld(self) -> Mask:
        """The cells that hold a mark or a word in place of their number."""
        filled = [to_mask(pc.not_equal(_trimmed(self.texts[at]), "")) for at in self.measures]
        return np.column_stack(filled) & np.isnan(self.values)

    @functools.cached_property
    def has_numbers(self) -> Mask:
        return np.asarray(~np.isnan(self.values).all(axis=1))

    @functools.cached_property
    def is_filled(self) -> Mask:
        return np.asarray(self.has_numbers | self.withheld.any(axis=1))

    @functools.cached_property
    def labels(self) -> dict[int, Array]:
        """The other columns' cells, without outer spaces. Those that are all blank are left out."""
        found = {}
        for at, cells in self.texts.items():
            if at not in self.measures and pc.any(pc.not_equal(cells, "")).as_py():
                found[at] = _trimmed(cells).to_numpy(zero_copy_only=False)
        return found

    def label(self, row: int) -> str:
        label = " ".join(" ".join(cells[row] for cells in self.labels.values()).split())
        return label or self._words_among_numbers.get(row, "")

    @functools.cached_property
    def _words_among_numbers(self) -> dict[int, str]:
        """By row, a label that stands in a column of numbers, as "Subtotal" does under prices."""
        found: dict[int, str] = {}
        for at, is_withheld in zip(self.measures, self.withheld.T, strict=True):
            rows = np.flatnonzero(is_withheld & self.has_numbers)
            cells = self.texts[at].take(rows)
            is_words = labelled(cells, r"\pL{3}|\p{Han}")
            found |= dict(
                zip(rows[is_words].tolist(), cells.filter(is_words).to_pylist(), strict=True)
            )
        return found

    def matching(self, pattern: str) -> Mask:
        """Return the rows in which some label matches."""
        # One search serves all the columns, since each search compiles the pattern anew.
        cells = pa.chunked_array([self.texts[at] for at in self.labels], TEXT)
        found = np.asarray(labelled(cells, pattern).reshape(-1, len(self)).any(axis=0))
        if among := self._words_among_numbers:
            found[[*among]] |= labelled(pa.array([*among.values()], TEXT), pattern)
        return np.asarray(found & (self.sizes == 1))

    @functools.cached_property
    def indents(self) -> Array:
        """How far each row's first label is indented, by spaces, dots, dashes or columns."""
        leading = [at for at in self.labels if at < self.measures[0] and at not in self.numbers]
        filled = np.array([self.labels[at] != "" for at in leading[:4]]).reshape(-1, len(self))
        counts = filled.sum(axis=0)
        is_staircase = len(filled) > 1 and (counts[self.has_numbers] == 1).mean() > 0.9
        depths = np.zeros(len(self), int)
        for step, at in reversed([*enumerate(leading[:4])]):
            cells = self.texts[at]
            rest = pc.replace_substring_regex(cells, _INDENT, "")
            depth = pc.subtract(pc.utf8_length(cells), pc.utf8_length(rest)).to_numpy()
            if is_staircase or len(np.unique(depth[filled[step]])) > 1:
                depths = np.where(filled[step], depth + 100 * step * is_staircase, depths)
        return depths


def labelled(cells: pa.Array | pa.ChunkedArray, pattern: str) -> Mask:
    is_short = pc.less(pc.binary_length(cells), MAX_LABEL_BYTES)
    return to_mask(pc.and_(is_short, pc.match_substring_regex(cells, pattern)))


def _number_columns(columns: Mapping[str, Column]) -> dict[int, pa.ChunkedArray]:
    return {
        at: column.attempt.values
        for at, (name, column) in enumerate(columns.items())
        if column.attempt and column.attempt.what == "numbers" and not is_id_name(name)
    }


def _holds_dates(column: Column) -> bool:
    is_mostly = column.misfit and column.misfit[0] == "dates"
    return bool(is_mostly or pa.types.is_temporal(column.values.type))


def _chunked(cells: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def _trimmed(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(cells)


def _picked(cells: pa.ChunkedArray, rows: Array) -> pa.Array:
    """Return some rows of a column. `take` would first copy all its chunks into one."""
    if len(rows) == len(cells):
        return cells.combine_chunks()
    ends = np.cumsum([0, *map(len, cells.chunks)])
    groups = np.split(rows, rows.searchsorted(ends[1:-1]))
    picks = zip(cells.chunks, groups, ends, strict=False)
    return pa.concat_arrays([chunk.take(some - start) for chunk, some, start in picks])


def _as_text(cells: pa.ChunkedArray, rows: Array) -> pa.Array:
    picked = _picked(cells, rows)
    try:
        return picked.cast(TEXT).fill_null("")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # A frame may hold lists or bytes.
        return pa.repeat(pa.scalar("", TEXT), len(rows))


def _run_sums(cells: pa.ChunkedArray, starts: Array) -> Array:
    sums = _picked(cells, starts).cast(pa.float64(), safe=False).to_numpy(False).copy()
    sizes = np.diff(starts, append=len(cells))
    for run in np.flatnonzero(sizes > 1).tolist():
        some = cells.slice(starts[run], sizes[run]).cast(pa.float64(), safe=False)
        sums[run] = pc.sum(some).as_py() or 0
    return np.asarray(sums)


def _hides_bare_rows(numbers: list[pa.ChunkedArray], starts: Array) -> bool:
    if not numbers or not all(cells.null_count for cells in numbers):
        return False
    is_bare = to_mask(functools.reduce(pc.and_, (cells.is_null() for cells in numbers)))
    return bool(is_bare.sum() > is_bare[starts].sum())


def _run_starts(
    grid: Grid, columns: list[Column], numbers: Mapping[int, pa.ChunkedArray], others: list[int]
) -> Array:
    """Return where the runs of plain records start. A row that stands out is a run of its own,
    and so is each of its neighbours."""
    size = len(grid)
    odd = [np.arange(min(size, _EDGE_ROWS)), np.arange(max(0, size - _EDGE_ROWS), size)]

    def if_rare(flags: pa.ChunkedArray) -> None:
        if 0 < (pc.sum(flags).as_py() or 0) <= max(_MAX_ODD_ROWS, size // 100):
            odd.append(np.flatnonzero(to_mask(flags.fill_null(False))))

    for at in others:
        cells, column = grid.columns[at], columns[at]
        if column.values.null_count:
            if_rare(column.values.is_null())
        if _holds_words(cells, column) and may_match(words.ANYWHERE, column.texts or cells):
            if_rare(pa.chunked_array([labelled(cells, words.IN_LABEL)]))
            odd.append(np.flatnonzero(labelled(cells, words.WHOLE_LABEL)))
    for cells in numbers.values():
        if cells.null_count:
            if_rare(cells.is_null())
        # A total of many rows towers over them, whatever it is called.
        towering = 20 * abs(pc.mean(cells).as_py() or 0)
        if (pc.max(cells).as_py() or 0) > towering:
            if_rare(pc.greater(cells.cast(pa.float64(), safe=False), towering))
    if grid.after_gap is not None:
        if_rare(pa.chunked_array([grid.after_gap]))
    rows = np.concatenate(odd)
    return np.unique(np.clip(np.concatenate([rows - 1, rows, rows + 1, rows + 2]), 0, size - 1))


def _holds_words(cells: pa.ChunkedArray, column: Column) -> bool:
    """Whether a column is text, or had words that --type turned into missing values."""
    is_text = column.values.type == TEXT or any(note.doubt for note in column.notes)
    return bool(cells.type == TEXT and is_text)
