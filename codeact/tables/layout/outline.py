"""Finds what each row stands under: a heading, a total above it, or a row that is indented less."""

import re
from collections import Counter

import numpy as np

from codeact.tables.columns.shapes import Shape
from codeact.tables.grid import Array, Mask
from codeact.tables.layout import words
from codeact.tables.layout.figures import Figures
from codeact.tables.layout.totals import Totals

MAX_DEPTH = 6


class Outline:
    def __init__(self, figures: Figures, totals: Totals) -> None:
        self.figures, self.totals = figures, totals
        self.is_filled = figures.is_filled
        self.extents: dict[int, tuple[int, int]] = {}
        """The first and the last row of all that each total covers, itself included."""
        for one in totals.sums:
            if not one.is_distant:
                ends = (one.row, one.parts[0], one.parts[-1])
                rows = [row for end in ends for row in self.extents.get(end, (end,))]
                self.extents[one.row] = (min(rows), max(rows))
        self.headings = self._find_headings()

    def _cells(self, row: int) -> dict[int, str]:
        return {at: cells[row] for at, cells in self.figures.labels.items() if cells[row]}

    def _find_headings(self) -> dict[int, str]:
        """Return the rows that head a section, as opposed to records that lack their numbers."""
        figures, sparse = self.figures, self.group_column()
        if figures.hides_bare_rows:
            return {}  # The few such rows that can be seen are no different from the rest.
        filled = np.flatnonzero(figures.has_numbers)
        bare = {}
        for row in np.flatnonzero(~self.is_filled[: filled[-1]]).tolist():
            cells = self._cells(row)
            if len(cells) == 2 and sparse is not None:
                cells.pop(sparse, None)
            following = int(filled[filled.searchsorted(row)])
            is_echo = cells.items() <= self._cells(following).items() and len(figures.measures) < 3
            if len(cells) == 1 and not is_echo and not self._is_dated_alike(cells, following):
                bare[row] = following
        starts = {first for row, (first, _) in self.extents.items() if first < row}
        openers = Counter(figures.label(row) for row in {*bare.values()})
        proved = [
            row
            for row, below in bare.items()
            if below in starts or openers[figures.label(below)] > 1 or self._stands_out(row, below)
        ]
        # Beside a single column of numbers, a heading looks much like a record that lacks it.
        is_enough = len(proved) * 2 >= len(bare) and len(proved) + len(figures.measures) > 2
        # Whatever stands over nothing but the closing totals heads those.
        last = np.flatnonzero(figures.has_numbers & ~self.totals.is_total).max(initial=0)
        rows = [row for row in bare if is_enough or row > last + (not figures.after_gap[row])]
        found = {row: [*self._cells(row).values()][-1].rstrip(": ") for row in rows}
        return dict(sorted((found | self._captions(int(filled[-1]))).items()))

    def _is_dated_alike(self, cells: dict[int, str], record: int) -> bool:
        """Whether a row's only cell is a date written as a record's is, so that it is a record."""
        ((at, cell),) = cells.items()
        own, other = (re.sub(r"\d+", "0", text) for text in (cell, self.figures.labels[at][record]))
        return at in self.figures.dates and own == other and "0" in own

    def _captions(self, end: int) -> dict[int, str]:
        """Return the rows that have only words over the numbers, such as "Percent".

        A record may have a word in place of its numbers too, but has a label and repeats the word.
        """
        figures, found = self.figures, {}
        if len(figures.measures) > 1 and figures.labels:
            for row in np.flatnonzero((self.is_filled & ~figures.has_numbers)[:end]).tolist():
                cells = (figures.texts[at][row].as_py().strip() for at in figures.measures)
                said = [cell for cell in dict.fromkeys(cells) if _is_words(cell)]
                label = figures.label(row)
                if said and (not label or len(said) > 1 or said[0].startswith("(")):
                    found[row] = " ".join([label, *said]).strip()
        return found

    def _stands_out(self, row: int, below: int) -> bool:
        figures = self.figures
        at, label = [*self._cells(row).items()][-1]
        if at in figures.dates or at in figures.numbers:
            return False
        other = figures.labels[at][below]
        is_spaced = figures.after_gap[row] and not figures.after_gap[below : below + 2].all()
        is_louder = label.isupper() and len(label) > 4 and not other.isupper()
        is_outer = figures.indents[row] < figures.indents[below] or not other
        return bool(label.endswith(":") or is_spaced or is_louder or is_outer)

    def group_column(self) -> int | None:
        """Return the first column, if it names each group once, above blanks."""
        if len(self.figures.labels) < 2:
            return None
        (at, first), (_, second), *_ = self.figures.labels.items()
        is_record = self.is_filled & ~self.totals.is_total
        names = first[(first != "") & (is_record | (second != ""))]
        is_once = 1 < len(names) == len({*names}) and (first[is_record] == "").mean() > 0.3
        is_named = first[: self.is_filled.argmax() + 2].any() and (second[is_record] != "").all()
        return at if is_once and is_named and at < self.figures.measures[0] else None

    def sections(self) -> Array:
        """Return the heading of each row. Headings that follow one another are joined."""
        figures = self.figures
        sections = np.full(len(figures), "", object)
        rows = [*self.headings]
        closers: dict[int, list[int]] = {}
        for row, (first, _) in self.extents.items():
            if first < row:
                closers.setdefault(first, []).append(row)
        outer, inner = "", -1
        for row, end in zip(rows, [*rows[1:], len(figures)], strict=True):
            if end == row + 1:
                outer, inner = self.headings[row], end
                continue
            if row != inner and figures.indents[row] < figures.indents[inner]:
                outer = ""
            end = max((last + 1 for last in closers.get(row + 1, ()) if last < end), default=end)
            sections[row:end] = " / ".join(filter(None, (outer, self.headings[row])))
        for row, (first, last) in self.extents.items():
            if first < row and sections[first] != sections[last]:
                sections[row] = ""
        return sections

    def parents(self) -> list[Array]:
        """Return each row's parents, as a column of labels for each level from the outermost."""
        figures, parent = self.figures, self._by_indent()
        has_one_label = len(figures.labels) == 1 and not self.headings
        for one in self.totals.sums:
            if not one.is_distant and (one.is_above or (has_one_label and one.count > 1)):
                parent[one.parts] = one.row
        names = {row: self._name(row) for row in np.unique(parent[parent >= 0]).tolist()}
        if not names:
            return []
        is_record = figures.has_numbers & ~self.totals.is_total
        paths: dict[int, tuple[int, ...]] = {-1: ()}
        for row in names:
            path = [row]
            while parent[path[0]] >= 0 and len(path) < 2 * MAX_DEPTH:
                path.insert(0, int(parent[path[0]]))
            paths[row] = tuple(path)
        # A total of everything tells no row from another, unless the layout sets it above them.
        shared = set.intersection(
            *({*paths[row]} for row in np.unique(parent[is_record])), {*names}
        )
        idle = {row for row in shared if not self._is_outer(row)}
        named = {
            k: [names[row] for row in p if names[row] and row not in idle] for k, p in paths.items()
        }
        depth = min(MAX_DEPTH, max(len(named[row]) for row in np.unique(parent[is_record])))
        padded = [(named[row] + [""] * depth)[:depth] for row in parent.tolist()] if depth else []
        return [np.array(level, object) for level in zip(*padded, strict=True)]

    def _is_outer(self, row: int) -> bool:
        indents = self.figures.indents
        return bool(row + 1 < len(indents) and indents[row] < indents[row + 1])

    def _name(self, row: int) -> str:
        """Return a parent's label, or nothing if it says no more than "Total"."""
        name = next((c for at, c in self._cells(row).items() if at not in self.figures.dates), "")
        return "" if re.search(words.WHOLE_LABEL, name) else name.rstrip(": ")

    def _by_indent(self) -> Array:
        """Return each row's parent by indentation, or -1. Stray spaces are no indentation."""
        figures, indents = self.figures, self.figures.indents
        parent = np.full(len(figures), -1)
        if not indents.any() or len(np.unique(indents)) > MAX_DEPTH + 2:
            return parent
        below = {one.row for one in self.totals.sums if not one.is_above}
        first = np.array([next(iter(self._cells(row).values()), "") for row in range(len(figures))])
        is_led = next(iter(figures.labels.values())) != ""
        stack: list[int] = []
        for row in range(len(figures)):
            if row in self.headings or row in below:
                stack = [one for one in stack if indents[one] < indents[row]]
            elif self.is_filled[row] and not (is_led[row] or indents[row]):
                parent[row] = parent[stack[-1]] if stack else -1
            elif self.is_filled[row]:
                while stack and indents[stack[-1]] + 2 > indents[row]:
                    stack.pop()
                parent[row] = stack[-1] if stack else -1
                stack.append(row)
        is_child = parent >= 0
        is_stray = np.isin(first[is_child], first[np.unique(parent[is_child])]).sum() * 2
        is_outline = is_child.sum() >= max(2, len(figures) / 10) and is_stray < is_child.sum()
        return parent if is_outline else np.full(len(figures), -1)

    def unsummed_parents(self) -> list[int]:
        """Return the rows that stay, though they seem to include the rows indented below them."""
        parent, cells = self._by_indent(), np.nan_to_num(self.figures.values)
        is_child: Mask = (parent >= 0) & ~self.totals.is_total
        sums = np.zeros_like(cells)
        np.add.at(sums, parent[is_child], cells[is_child])
        includes = ((sums > 0) & (sums <= cells)).sum(axis=1) * 2 > (cells != 0).sum(axis=1)
        return [*np.flatnonzero(includes & ~self.totals.is_total).tolist()]


def _is_words(cell: str) -> bool:
    return (
        len(cell) > 4 and not Shape(cell, False).is_missing and not any(map(str.isdigit, cell[:2]))
    )
