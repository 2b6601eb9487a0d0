"""Finds rows of totals, which every sum would count twice. They go if they really add up."""

import operator
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.facts import TEXT
from codeact.core.table.notes import Note
from codeact.core.text import listed, quoted
from codeact.tables.columns.column import Column
from codeact.tables.columns.labels import is_id_name
from codeact.tables.columns.numbers import parse_number
from codeact.tables.columns.shapes import Shape
from codeact.tables.grid import Grid, may_match, to_mask
from codeact.tables.layout.summaries import find_summaries
from codeact.tables.layout.sums import Sums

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
_ENDS = re.compile(rf"(?i)(?:[{_EDGE}](?:{_WORDS})|{_UNSPACED})[{_EDGE}]*$")
MAX_LABEL_BYTES = 120


@dataclass
class Totals:
    rows: list[int] = field(default_factory=list)
    sections: dict[int, int] = field(default_factory=dict)
    """For each heading's row, the row of the subtotal that adds up just the rows between."""
    footer: list[int] = field(default_factory=list)
    """The closing rows with no numbers, below the last total."""
    notes: list[Note] = field(default_factory=list)


def find_totals(grid: Grid, columns: Mapping[str, Column]) -> Totals:
    texts, labels = _texts_and_labels(grid, columns)
    numbers = [
        column.attempt.values
        for name, column in columns.items()
        if column.attempt and column.attempt.what == "numbers" and not is_id_name(name)
    ]
    if len(grid) < 2:
        return Totals()
    last = len(grid) - 1
    totals = (
        _TotalsFinder(grid, Sums(grid, numbers), labels).totals()
        if labels and numbers
        else Totals()
    )
    if not numbers and _BARE_LABEL.fullmatch(labels.get(last, "")):
        if any(re.search(r"\d", column[last].as_py()) for column in texts):
            totals.notes.append(_kept_note(grid, [last], labels[last], "cannot be checked", True))
    elif numbers and texts and not totals.rows and last not in labels:
        totals.notes += find_summaries(grid, texts, numbers)
    return totals


def closing_total(grid: Grid) -> str | None:
    """Return the last row's label, if it reads as a total's."""
    end = grid[-2:]
    label = _labels([cells for cells in end.columns if cells.type == TEXT]).get(1)
    return label if label and (_BARE_LABEL.fullmatch(label) or _has_gaps(end, 1)) else None


def unchecked_totals(grid: Grid, columns: Mapping[str, Column]) -> list[Note]:
    """Warn of likely totals in a part of a file, whose other parts may hold what they add up."""
    if not (labels := _texts_and_labels(grid, columns)[1]):
        return []
    counts = Counter(labels.values())
    is_plain = np.ones(len(grid), bool)
    is_plain[[*labels]] = False
    numbers = [c.values for name, c in columns.items() if _holds_numbers(name, c)]
    largest = [pc.max(pc.abs(cells.filter(is_plain))).as_py() or 0 for cells in numbers]

    def may_be_total(row: int, label: str) -> bool:
        """Rule out a product or firm with that word in its name, which has ordinary rows."""
        if _BARE_LABEL.fullmatch(label):
            return True
        if len(label.split()) > 4 or len(grid) < 2:
            return False
        own = (abs(cells[row].as_py() or 0) for cells in numbers)
        is_large = any(map(operator.gt, own, largest))
        return is_large or (
            counts[label] < 3 and (_has_gaps(grid, row) or bool(_ENDS.search(label)))
        )

    firsts = {label: row for row, label in reversed(labels.items())}
    likely = {label for label, row in [*firsts.items()][:1000] if may_be_total(row, label)}
    rows = [row for row, label in labels.items() if label in likely]
    why = "cannot be checked in a file this large"
    return [_kept_note(grid, rows, labels[rows[0]], why, True)] if rows else []


def _texts_and_labels(
    grid: Grid, columns: Mapping[str, Column]
) -> tuple[list[pa.ChunkedArray], dict[int, str]]:
    """Return the columns of words, and by row the labels in them that have a word for total."""
    pairs = zip(grid.columns, columns.values(), strict=True)
    worded = [(cells, c) for cells, c in pairs if cells.type == TEXT and _holds_words(c)]
    labels = _labels([cells for cells, c in worded if may_match(_ANYWHERE, c.texts or cells)])
    return [cells for cells, _ in worded], labels


def _holds_numbers(name: str, column: Column) -> bool:
    return column.values.type in (pa.int64(), pa.float64()) and not is_id_name(name)


def _has_gaps(grid: Grid, row: int) -> bool:
    """Whether a row leaves blank what the row beside it fills in."""
    own, other = (_cells(grid, at) for at in (row, row - 1 if row else 1))
    return any(theirs and not ours for ours, theirs in zip(own, other, strict=True))


def _cells(grid: Grid, row: int) -> list[str]:
    values = (column[row].as_py() for column in grid.columns)
    texts = ("" if value is None else str(value) for value in values)
    return ["" if Shape(text, False).is_missing else text for text in texts]


def _holds_words(column: Column) -> bool:
    """Whether a column is text, or had words that --type turned into missing values."""
    return bool(column.values.type == TEXT) or any(note.doubt for note in column.notes)


def _labels(texts: list[pa.ChunkedArray]) -> dict[int, str]:
    labels: dict[int, str] = {}
    for column in reversed(texts):
        short = pc.less(pc.binary_length(column), MAX_LABEL_BYTES)
        rows = to_mask(pc.and_(short, pc.match_substring_regex(column, _LABEL)))
        found = (text.strip() for text in column.filter(rows).to_pylist())
        labels.update(zip(np.flatnonzero(rows).tolist(), found, strict=True))
    return dict(sorted(labels.items()))


def _kept_note(grid: Grid, rows: list[int], label: str, why: str, doubt: bool) -> Note:
    text = f"{quoted(label)} {why}, so it stays: {grid.place(rows)}."
    return Note(f"{text} If it is a total, leave it out of sums." if doubt else text, doubt)


class _TotalsFinder:
    """Weighs each label beside the arithmetic, since small numbers add up by chance."""

    def __init__(self, grid: Grid, sums: Sums, labels: dict[int, str]) -> None:
        self.grid, self.sums, self.last = grid, sums, len(grid) - 1
        self.labels = {row: label for row, label in labels.items() if not sums.bare[row]}
        self.found = sums.matches(list(self.labels))
        bare = [row for row in self.found if self._is_bare(row)]
        plain = [
            row for row in list(self.found)[:20] if self._is_bare(row) or _has_gaps(self.grid, row)
        ]
        if all(match.parts < 2 for match in self.found.values()) and len(plain) < 2:
            # Two equal rows prove little.
            self.found = {row: self.found[row] for row in bare if row == self.last}

    def totals(self) -> Totals:
        same_label = defaultdict(list)
        for row, label in self.labels.items():
            same_label[label.casefold()].append(row)
        totals, doubts = Totals(), list[Note]()
        for rows in same_label.values():
            totals.rows += self._totals_among(rows, doubts)
        totals.rows.sort()
        if totals.rows:
            totals.notes, totals.sections = [self._report(totals.rows)], self._sections(totals.rows)
            closing = range(totals.rows[-1] + 1, self.last + 1)
            if 0 < len(closing) < 10 and all(map(self._is_remark, closing)):
                totals.footer = list(closing)
                said = quoted(" / ".join(map(self._text, closing)), 300)
                text = f"Below the total, {said} is set aside: {self.grid.place(closing)}."
                totals.notes.append(Note(text))
        totals.notes += sorted(doubts, key=lambda note: not note.doubt)[:3]
        return totals

    def _totals_among(self, rows: list[int], notes: list[Note]) -> list[int]:
        """Return all or none of the rows with one label: with some left, no filter would be
        right."""
        found, label, bare = self.found, self.labels[rows[0]], self._is_bare(rows[0])
        failing = [row for row in rows if row not in found and self.sums.cells[row].any()]
        if not failing and any(row in found for row in rows):
            among_others = len(found) > 1 and (bare or not self._is_record(rows[0]))
            if among_others or not self._may_be_chance(rows[0]):
                return rows
            notes.append(_kept_note(self.grid, rows, label, "adds up, but reads as a record", bare))
        elif failing and bare and len(rows) > 1 and (match := self.sums.together(rows)):
            found |= dict.fromkeys(rows, match)
            return rows
        elif failing and failing == rows[:-1] and self._is_grand(rows[-1]):
            return [self.last]  # It is the total of a list in which a firm has that name.
        elif failing and len(notes) < 100:
            placed = bool(found) or rows == [self.last] or len(failing) < len(rows)
            likely = bare or (placed and not self._is_record(rows[0]))
            closing = bare and rows == [self.last]
            closing = closing and (_has_gaps(self.grid, self.last) or self.sums.is_large(self.last))
            doubt = closing or (likely and any(map(self.sums.could_be_total, rows[:20])))
            if doubt or bare:
                notes.append(
                    _kept_note(self.grid, rows, label, "is not the sum of other rows", doubt)
                )
        return []

    def _is_grand(self, row: int) -> bool:
        return row == self.last and row in self.found and not self.found[row].start

    def _is_bare(self, row: int) -> bool:
        return bool(_BARE_LABEL.fullmatch(self.labels[row]))

    def _is_record(self, row: int) -> bool:
        """Whether a row has a date or a label of its own, beside the word for total."""
        own = [cell for cell in _cells(self.grid, row) if cell and not parse_number(cell)]
        return len(own) > 2 or (len(own) > 1 and not _has_gaps(self.grid, row))

    def _is_remark(self, row: int) -> bool:
        return bool(self.sums.bare[row]) and sum(map(bool, _cells(self.grid, row))) == 1

    def _text(self, row: int) -> str:
        return " ".join(filter(None, _cells(self.grid, row)))

    def _may_be_chance(self, row: int) -> bool:
        if row not in self.found or self.found[row].adding > 1:
            return False
        at_an_end = row in (0, self.last)
        if self._is_bare(row):
            return self._is_record(row) and not at_an_end
        return self._is_record(row) or not (at_an_end or _has_gaps(self.grid, row))

    def _report(self, rows: list[int]) -> Note:
        grid, labels = self.grid, list(dict.fromkeys(self.labels[row] for row in rows))
        text = f"Totals are set aside ({listed([*map(quoted, labels)], 3)}): {grid.place(rows)}."
        matches = {row: self.found[row] for row in rows if row in self.found}
        if odd := [row for row, match in matches.items() if match.odd]:
            return Note(f"{text} Some of their numbers do not add up: {grid.place(odd)}.", True)
        after = [row for row in range(rows[-1] + 1, len(grid))[:5] if not self.sums.bare[row]]
        if 0 < len(after) < 5 and matches[max(matches)].start < rows[-1]:
            said = listed([quoted(self._text(row)) for row in after])
            return Note(f"{text} What follows them stays, but may be no record: {said}.", True)
        (row, match), *others = matches.items()
        if not others and match.adding < 2 and ((row and after) or self._is_record(row)):
            text += " Only one number shows it to be a total."
            return Note(text, True, advice="If it is a record, change its label, or pass --raw.")
        return Note(text)

    def _sections(self, rows: list[int]) -> dict[int, int]:
        sections: dict[int, int] = {}
        for row in rows:
            start = self.found[row].start if row in self.found else 0
            if 0 < start < row and self.sums.bare[start - 1]:
                sections.setdefault(start - 1, row)
        # Where rows of the list lack their numbers too, so may these.
        inside = any(self.sums.bare[row + 1 : end].any() for row, end in sections.items())
        echoed = any(
            _cells(self.grid, row)[0] == _cells(self.grid, row + 1)[0] != "" for row in sections
        )
        lacking = inside and self.sums.cells.shape[1] == 1
        return sections if len(sections) > 1 and not (echoed or lacking) else {}
