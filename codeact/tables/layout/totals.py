"""A row of totals is counted twice by every sum, so it is set aside if it really adds up."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.tables.columns.column import Column
from codeact.tables.columns.labels import names_ids
from codeact.tables.grid import TEXT, Grid, Numbers, as_one, buffers, mask
from codeact.tables.notes import Note, quoted

_WORDS = (
    "(?:sub|sous|sotto|eind|grand|tussen)?[ -]?tota(?:l|ls|le|li|lt|les|is|ux|al)|sum|summ[ae]|suma"
    "|somm?a|somme|(?:zwischen|end|gesamt|del|väli)summ[ae]|(?:ins)?gesamt|gesamt(?:betrag|ergebnis)"
    "|(?:teil)?ergebnis|razem|ogółem|celkem|(?:mezi)?součet|spolu|összesen|yhteensä|i alt|ukupno"
    "|toplam|σύνολο|(?:под)?[иы]того?|всего|разом|всього|jumlah|tổng(?: cộng)?|(?:ال)?مجموع"
    '|(?:ال)?إجمالي|סה"כ|סך הכל|कुल'
)
_UNSPACED = "[合总總総小][计計]|[합총소]계|รวม"
_ANYWHERE = f"(?i){_WORDS}|{_UNSPACED}"
_EDGE = r"\s()\[\]:*_.,/–—=-"
_LABEL = rf"(?i)(?:^|[{_EDGE}])(?:{_WORDS})(?:$|[\d{_EDGE}])|{_UNSPACED}"
_BARE_LABEL = re.compile(
    rf"(?i)[{_EDGE}]*(?:(?:grand|gran|genel|ara|overall|общий) )?(?:{_WORDS}|{_UNSPACED})"
    rf"(?: (?:général|general|geral|generale))?[{_EDGE}]*"
)
_SUMMARY = re.compile(r"(?i)\s*(average|mean|median|durchschnitt|mittelwert|moyenne|promedio):?\s*")
MAX_LABEL_BYTES = 120
MAX_STARTS = 30


@dataclass
class Totals:
    rows: list[int] = field(default_factory=list)
    sections: dict[int, int] = field(default_factory=dict)
    """From a row with no numbers to the subtotal that adds up just the rows between them."""
    notes: list[Note] = field(default_factory=list)


@dataclass(frozen=True)
class _Match:
    start: int
    parts: int
    adding: int
    """How many of the row's numbers are the sum of the parts."""
    odd: int
    """How many others are too large to be a rate or an average."""


def find_totals(grid: Grid, columns: Mapping[str, Column]) -> Totals:
    pairs = zip(grid.columns, columns.values(), strict=True)
    worded = [
        (cells, column) for cells, column in pairs if cells.type == column.values.type == TEXT
    ]
    texts = [cells for cells, _ in worded]
    numbers = [
        column.attempt.values
        for name, column in columns.items()
        if column.attempt and column.attempt.what == "numbers" and not names_ids(name)
    ]
    if len(grid) < 2:
        return Totals()
    labels = _labels([cells for cells, column in worded if _mentions_totals(column.texts or cells)])
    totals = _Sums(grid, numbers, labels).totals() if labels and numbers else Totals()
    last = len(grid) - 1
    if not numbers and _BARE_LABEL.fullmatch(labels.get(last, "")) and _has_digits(texts, last):
        totals.notes.append(_stays(grid, [last], labels[last], doubt=True))
    elif last not in labels and numbers and texts:
        totals.notes += _unlabelled(grid, texts, numbers, bool(totals.rows))
    return totals


def _mentions_totals(texts: pa.ChunkedArray) -> bool:
    """Searching whole buffers is several times faster than going cell by cell."""
    wholes = [as_one(buffers(chunk)[0], TEXT) for chunk in texts.chunks if len(chunk)]
    return bool(pc.any(pc.match_substring_regex(pa.chunked_array(wholes, TEXT), _ANYWHERE)).as_py())


def _labels(texts: list[pa.ChunkedArray]) -> dict[int, str]:
    labels: dict[int, str] = {}
    for column in reversed(texts):
        short = pc.less(pc.binary_length(column), MAX_LABEL_BYTES)
        rows = mask(pc.and_(short, pc.match_substring_regex(column, _LABEL)))
        found = (text.strip() for text in column.filter(rows).to_pylist())
        labels.update(zip(np.flatnonzero(rows).tolist(), found, strict=True))
    return dict(sorted(labels.items()))


def _has_digits(texts: list[pa.ChunkedArray], row: int) -> bool:
    return any(re.search(r"\d", column[row].as_py()) for column in texts)


def _stays(grid: Grid, rows: list[int], label: str, doubt: bool) -> Note:
    advice = " If it is a total, leave it out of sums." * doubt
    place = grid.place(rows)
    return Note(
        f"{quoted(label)} is not the sum of other rows, so it stays: {place}.{advice}", doubt
    )


class _Sums:
    def __init__(self, grid: Grid, numbers: list[pa.ChunkedArray], labels: dict[int, str]) -> None:
        self.grid = grid
        cells = np.column_stack([column.cast(pa.float64(), safe=False) for column in numbers])
        self.bare = ~np.isfinite(cells).any(axis=1)
        self.cells = np.nan_to_num(cells, posinf=0, neginf=0, copy=False)
        self.labels = {row: label for row, label in labels.items() if not self.bare[row]}
        self.whole = (self.cells == self.cells.round()).all(axis=0)
        steps = np.diff(self.cells[:3], axis=0)
        self.counts_rows = (steps == 1).all(axis=0) & (len(steps) == 2)  # 1 + 2 = 3 by accident
        self.running = self._running(self.cells)
        self.counted = np.concatenate([[0], (~self.bare).cumsum()])
        gaps = np.zeros(len(grid), bool) if grid.after_gap is None else grid.after_gap
        self.breaks = np.flatnonzero(gaps | np.roll(self.bare, 1))

    @staticmethod
    def _running(cells: Numbers) -> Numbers:
        return np.concatenate([np.zeros((1, cells.shape[1])), cells.cumsum(axis=0)])

    def totals(self) -> Totals:
        found = self._below_their_parts()
        found |= self._above_their_parts([row for row in self.labels if row not in found], found)
        last = len(self.grid) - 1
        if all(match.parts < 2 for match in found.values()):  # two equal rows prove little
            bare = bool(_BARE_LABEL.fullmatch(self.labels.get(last, "")))
            found = {row: match for row, match in found.items() if row == last and bare}
        same_label = defaultdict(list)
        for row, label in self.labels.items():
            same_label[label.casefold()].append(row)
        totals = Totals()
        for rows in same_label.values():
            failing = [row for row in rows if row not in found and self.cells[row].any()]
            label = self.labels[rows[0]]
            if not failing and any(row in found for row in rows):
                totals.rows += rows
            elif (
                rows[-1] == last
                and failing == rows[:-1]
                and last in found
                and not found[last].start
            ):
                totals.rows.append(last)  # the total of a list in which a company has that name
            elif failing and len(totals.notes) < 3:
                # All or none: with some taken out, no filter could give a right sum.
                bare = bool(_BARE_LABEL.fullmatch(label))
                likely = bare or bool(found) or rows == [last] or len(failing) < len(rows)
                doubt = likely and any(map(self._could_be_total, rows[:20]))
                if doubt or bare:
                    totals.notes.append(_stays(self.grid, rows, label, doubt))
        totals.rows.sort()
        if matches := {row: found[row] for row in totals.rows if row in found}:
            self._report(totals, matches)
        return totals

    def _below_their_parts(self) -> dict[int, _Match]:
        """A subtotal's parts start after a heading, a gap or another total; or at the top."""
        found: dict[int, _Match] = {}
        ends: list[int] = []
        taken = np.zeros((len(self.labels) + 1, self.cells.shape[1]))
        earlier = np.full(len(self.labels), len(self.grid))
        misses = 0
        for row in self.labels:
            if misses > 1000 and not found and row < len(self.grid) - 5:
                continue  # a common word among the data
            near = self.breaks[: self.breaks.searchsorted(row)][-MAX_STARTS:]
            starts = np.array(sorted({0, *near.tolist(), *ends[-MAX_STARTS:]}, reverse=True))
            before = earlier.searchsorted(starts)
            sums = self.running[row] - self.running[starts] - (taken[len(found)] - taken[before])
            parts = self.counted[row] - self.counted[starts] - (len(found) - before)
            if match := self._best(row, starts, sums, parts):
                earlier[len(found)] = row
                taken[len(found) + 1] = taken[len(found)] + self.cells[row]
                found[row] = match
            else:
                misses += 1
            if match or not self.cells[row].any():
                ends.append(row + 1)
        return found

    def _above_their_parts(self, rows: list[int], found: Mapping[int, _Match]) -> dict[int, _Match]:
        if not rows or len(rows) > 1000:
            return {}
        plain = self.cells.copy()
        plain[list(self.labels)] = 0
        running, labelled, size = self._running(plain), np.array(list(self.labels)), len(plain)
        more = {}
        for row in rows:
            later = labelled[labelled > row]
            ends = np.array([*later[:1], size])
            parts = self.counted[ends] - self.counted[row + 1] - later.searchsorted(ends)
            match = self._best(row, np.full(len(ends), row), running[ends] - running[row], parts)
            if match and match.parts > 1 and (row == 0 or 0 in more or self.bare[row - 1]):
                more[row] = match
        return more

    def _best(self, row: int, starts: Numbers, sums: Numbers, parts: Numbers) -> _Match | None:
        own = self.cells[row]
        counts = (own != 0) & ~(self.counts_rows & (row == 2))
        # Each part may have been rounded to a cent.
        slack = np.minimum(0.005 * (parts[:, None] + 1), 0.011 + np.abs(own) / 1000) * ~self.whole
        adds = counts & (np.abs(sums - own) <= slack + np.abs(own) * 1e-11) & (parts[:, None] > 0)
        best = int((adds.sum(axis=1) * 2 + (parts > 1)).argmax())
        adding, last = int(adds[best].sum()), row == len(self.grid) - 1
        if not adding or not (adding > 1 or counts.sum() <= 2 or last):
            return None
        if parts[best] == 1 and adding < counts.sum():
            return None
        large = np.abs(own) > 0.7 * np.abs(sums[best])
        odd = int((counts & ~adds[best] & large & (sums[best] != 0)).sum())
        return _Match(int(starts[best]), int(parts[best]), adding, odd)

    def _could_be_total(self, row: int) -> bool:
        """A total of amounts is no smaller than its parts, but a company named Total may be."""
        own, above = self.cells[row], self.cells[max(0, row - 2) : row] if row else self.cells[1:3]
        signed = (above < 0).any(axis=0)
        return bool((((own > above.max(axis=0)) | signed) & (own != 0) & ~self.counts_rows).any())

    def _report(self, totals: Totals, matches: dict[int, _Match]) -> None:
        rows, last = totals.rows, len(self.grid) - 1
        labels = list(dict.fromkeys(self.labels[row] for row in rows))
        said = ", ".join(map(quoted, labels[:3])) + ", …" * (len(labels) > 3)
        text = f"Rows of totals add up, and are set aside ({said}): {self.grid.place(rows)}."
        odd = [row for row, match in matches.items() if match.odd]
        weak = len(rows) == 1 and 0 < rows[0] < last - 1 and matches[rows[0]].adding < 2
        if odd:
            text += f" Some of the numbers do not add up: {self.grid.place(odd)}."
        totals.notes.insert(0, Note(text + " --raw keeps them." * weak, bool(odd) or weak))
        for row, match in matches.items():
            if 0 < match.start < row and self.bare[match.start - 1]:
                totals.sections.setdefault(match.start - 1, row)
        if len(totals.sections) < 2:
            totals.sections = {}


def _unlabelled(
    grid: Grid, texts: list[pa.ChunkedArray], numbers: list[pa.ChunkedArray], subtotals: bool
) -> list[Note]:
    """A last row that sums up the others, but does not say "Total", stays, with a warning."""
    last = len(grid) - 1
    cells = [column[last].as_py() for column in texts]
    if summary := next(filter(_SUMMARY.fullmatch, cells), None):
        if all(pc.index(column, summary).as_py() in (-1, last) for column in texts):
            text = f"{quoted(summary)} in {grid.place(last)} may sum up the other rows. It stays."
            return [Note(text, doubt=last > 1)]
        return []
    if last < 3 - (not "".join(cells).strip()) or subtotals:
        return []
    sums = [
        own
        for column in numbers
        if (own := column[last].as_py())
        and abs(own - (pc.sum(column[:last]).as_py() or 0)) < 0.011
        and abs(own) > 0.1
        and pc.index(column, own).as_py() == last
    ]
    if len(sums) > 1 or (sums and (abs(sums[0]) > 200 or not "".join(cells).strip())):
        text = (
            f"{grid.place(last).capitalize()} is the sum of the rows above but is not labelled "
            "as a total, so it stays. If it is one, leave it out of sums."
        )
        return [Note(text, doubt=True)]
    return []
