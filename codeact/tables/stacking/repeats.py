"""Finds the rows that came in more than one file. Only an id can show that two are one record."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from codeact.core.table.facts import column_type
from codeact.core.table.notes import Note
from codeact.core.text import counted, listed, quoted, words
from codeact.tables.columns.names import is_id_name

Rows = NDArray[np.intp]

MAX_COMPARED_ROWS = 2_000_000
"""Rows with no id are compared only for a warning, which is not worth more memory than this."""
_NUMBERED = {"no", "nr", "num", "number", "reference"}
_EVENTS = re.compile(
    r"(?i)order|invoice|transaction|txn|receipt|ticket|payment|booking|sale|shipment|event|entry"
    r"|record|document|voucher|claim|rechnung|beleg|factur"
)
_STAMPS = re.compile(r"\b(export|extract|download|generat|print|run\b|batch|load)")
_SNAPSHOTS = re.compile(
    r"(?i)snapshot|stock|inventory|balance|backlog|headcount|roster|outstanding|\bopen\b|\bas of\b"
)


@dataclass(frozen=True)
class Repeats:
    dropped: Rows = field(default_factory=lambda: np.zeros(0, np.intp))
    notes: Sequence[Note] = ()


class RepeatFinder:
    def __init__(self, data: pa.Table, owners: Rows, labels: Sequence[str]) -> None:
        """`data` has the columns that all files share. `owners` holds each row's index in `labels`,
        which name the files."""
        plain = [field.name for field in data.schema if not pa.types.is_nested(field.type)]
        self._data, self._owners, self._labels = data.select(plain), owners, labels
        self._kinds = {field.name: column_type(field.type) for field in self._data.schema}
        self._named = " ".join(words(labels[0]))

    def find(self) -> Repeats:
        for name in sorted(filter(self._may_be_id, self._kinds), key=lambda n: not _is_event(n)):
            ids = self._data[name]
            rows = np.flatnonzero(ids.is_valid().to_numpy())
            again = self._later(rows, [ids])
            if not len(again) or not len(self._later(rows, [ids, pa.array(self._owners)])):
                return self._by_id(name, rows, again) if len(again) else Repeats()
        return self._by_lines() or self._without_id()

    def _by_lines(self) -> Repeats | None:
        """Find the orders of several lines that a later file has again, whole and unchanged."""
        name = next((n for n in self._kinds if self._may_be_id(n) and _is_event(n)), None)
        if not name or "date" not in self._kinds.values() or _SNAPSHOTS.search(self._named):
            return None
        ids = self._data[name]
        codes = pc.fill_null(pc.index_in(ids, ids.drop_null().unique()), -1).to_numpy()
        homes = self._owners[np.unique(codes, return_index=True)[1]][codes + (codes.min() < 0)]
        again = np.flatnonzero((self._owners != homes) & (codes >= 0))
        if not 0 < len(again) * 2 <= np.count_nonzero(self._owners != self._owners[0]):
            return None
        involved = np.flatnonzero(np.isin(codes, codes[again]))
        copies: dict[tuple[int, int], list[str]] = defaultdict(list)
        for row, cells in zip(involved, self._compared().take(involved).to_pylist(), strict=True):
            copies[codes[row], self._owners[row]].append(str(cells))
        if any(
            sorted(copies[codes[r], self._owners[r]]) != sorted(copies[codes[r], homes[r]])
            for r in again
        ):
            return None
        return Repeats(again, [self._counted_once(name, again)])

    def _compared(self) -> pa.Table:
        """Return the data without what only tells of the export: its stamp, or its row numbers."""
        starts = np.searchsorted(self._owners, self._owners)

        def is_of_the_export(name: str) -> bool:
            column = self._data[name]
            if _STAMPS.search(" ".join(words(name))):
                return bool(column.equals(column.take(starts)))
            if self._kinds[name] != "integer" or column.null_count:
                return False
            steps = column.to_numpy() - (np.arange(len(column)) - starts)
            return not _is_event(name) and bool((steps == steps[0]).all()) and steps[0] in (0, 1)

        return self._data.drop_columns([*filter(is_of_the_export, self._kinds)])

    def _counted_once(self, name: str, rows: Rows) -> Note:
        text = f"{counted(len(rows), 'row')} of {self._files(rows)} came in an earlier file"
        return Note(
            f"{text} too, with the same {quoted(name)}. Each counts once.", sets_rows_aside=True
        )

    def _may_be_id(self, name: str) -> bool:
        column = self._data[name]
        if self._kinds[name] not in ("integer", "text") or column.null_count * 2 >= len(column):
            return False
        return names_an_id(name)

    def _by_id(self, name: str, rows: Rows, again: Rows) -> Repeats:
        ids = self._data[name]
        involved = np.flatnonzero(pc.is_in(ids, ids.take(again).combine_chunks()).to_numpy())
        is_event = _is_event(name) or (words(name) == ["id"] and bool(_EVENTS.search(self._named)))
        is_rare = len(again) * 2 <= np.count_nonzero(self._owners != self._owners[0])
        # Where most rows come again, a stamp that differs marks each file as a snapshot.
        compared = self._compared() if is_rare else self._data
        equal = self._later(np.intersect1d(involved, rows), [ids, *compared.columns])
        is_resent = is_event and len(equal) == len(again) and self._is_cumulative(again)
        # An undated row about a customer or a product may well be true again a month later.
        is_record = is_event or words(name) == ["id"] or "date" in self._kinds.values()
        if _SNAPSHOTS.search(self._named) or not is_record or not (is_rare or is_resent):
            text = (
                f"The same {quoted(name)} comes in several files, as in snapshots, and every row "
                "is kept. A total over the files counts it each time."
            )
            return Repeats(notes=[Note(text, doubt=is_event and len(equal) > 0)])
        notes = [self._counted_once(name, equal)] if len(equal) else []
        differing = np.setdiff1d(again, equal)
        if len(differing) and (is_event or words(name) == ["id"]):
            text = (
                f"{counted(len(differing), 'row')} of {self._files(differing)} had an earlier "
                f"file's {quoted(name)} with other values, such as {ids[differing[0]]}. Both count."
            )
            notes.append(Note(text, True, advice="If they are corrections, delete the old rows."))
        return Repeats(equal, notes)

    def _is_cumulative(self, again: Rows) -> bool:
        """Whether each file with repeats has all of an earlier one, as exports to date do."""
        sizes, repeated = np.bincount(self._owners), np.bincount(self._owners[again])
        so_far = np.cumsum(sizes) - np.cumsum(np.bincount(self._owners[again], None, len(sizes)))
        return all(
            count in sizes[:at] or count == so_far[at - 1]
            for at, count in enumerate(repeated)
            if count
        )

    def _without_id(self) -> Repeats:
        """Keep all rows, and warn if more are equal than chance would explain."""
        rows, columns = np.arange(len(self._data)), self._data.columns
        if not columns or len(rows) > MAX_COMPARED_ROWS:
            return Repeats()
        within = self._later(rows, [*columns, pa.array(self._owners)])
        across = np.setdiff1d(self._later(rows, columns), within)
        sizes = np.bincount(self._owners, None, len(self._labels))
        inside = np.bincount(self._owners[within], None, len(sizes))
        equal = np.bincount(self._owners[across], None, len(sizes))
        is_copy = (equal + inside == sizes) & (equal > 1)
        is_odd = is_copy | ((equal > 2 * inside) & ("date" in self._kinds.values()))
        if _SNAPSHOTS.search(self._named) or not len(odd := across[is_odd[self._owners[across]]]):
            return Repeats()
        text = (
            f"{counted(len(odd), 'row')} of {self._files(odd)} equal rows of an earlier file. "
            "No id shows that they are the same records, so all count."
        )
        return Repeats(notes=[Note(text, True, advice="If the exports overlap, delete them.")])

    def _later(self, rows: Rows, columns: Sequence[pa.ChunkedArray | pa.Array]) -> Rows:
        """Return those of the rows that equal an earlier one of them in all these columns."""
        keys = [str(at) for at in range(len(columns))]
        table = pa.table([*columns], keys)
        table = (table if len(rows) == len(table) else table.take(rows)).append_column(
            "row", [rows]
        )
        first = table.group_by(keys).aggregate([("row", "min")])["row_min"].to_numpy()
        return np.setdiff1d(rows, first, assume_unique=True)

    def _files(self, rows: Rows) -> str:
        return listed([self._labels[at] for at in np.unique(self._owners[rows])], 3)


def names_an_id(name: str) -> bool:
    if is_id_name(name) or name.endswith("#") or not _NUMBERED.isdisjoint(words(name)[-1:]):
        return True
    # A column called "order" holds ids. One called "orders" holds counts.
    return name.lower() in ("order", "invoice", "transaction", "receipt", "ticket", "booking")


def _is_event(name: str) -> bool:
    return bool(_EVENTS.search(name))
