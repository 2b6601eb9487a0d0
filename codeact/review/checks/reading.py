"""Picks, from all that the loader noted, what bears on one answer. `inspect` has the rest."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from codeact.core.events import ReadingDoubt
from codeact.core.syntax import parse_cell
from codeact.core.table.facts import is_text
from codeact.core.table.notes import Note
from codeact.core.table.record import Table
from codeact.review.checks.unsettled import names
from codeact.review.checks.usage import columns_used
from codeact.review.grounding import Ledger
from codeact.review.grounding.lineage import CodeLine

# Such code counts a column's labels, or finds the rarest, whichever of them the answer names.
_SEES_EVERY_LABEL = re.compile(r"(?i)nunique|len\(.*unique|\(distinct|duplicate|idxmin|nsmallest")
_ASKS_FOR_THE_LEAST = re.compile(r"(?i)\b(least|lowest|fewest|smallest|rarest|worst|bottom)\b")
_LEAVES_OUT = re.compile(r"(?i)!=|<>|~|\bnot\b")
# After a column, this treats it as text, or only picks its cells.
_AS_TEXT = re.compile(
    r"""["']?\]?(\.(str|isin|eq|iloc|tolist|unique|nunique|value_counts)\b| [=!]= ["'])"""
)
# Such code picks rows by their labels, so a row that was set aside would not have been among them.
_PICKS_BY_LABEL = re.compile(
    r"""(?i)(==|\bwhere\b[^;]*=|value=|\.(isin|contains|startswith|eq)\(|\.loc\[)[\s\[]*["']"""
)


@dataclass(frozen=True)
class OpenDoubt:
    """A doubt about how a table was read. Its note may have choices that settle it."""

    table: Table
    note: Note

    @property
    def text(self) -> str:
        return f"{self.table.label}: {self.note}"


@dataclass(frozen=True)
class ReadingRemarks:
    """What is said beside an answer about the reading of its tables."""

    doubts: tuple[OpenDoubt, ...] = ()
    """The loader's guesses that can change the answer."""
    notes: tuple[str, ...] = ()
    """The changes that the evidence settled, and that moved the result."""

    @property
    def warnings(self) -> tuple[ReadingDoubt, ...]:
        return tuple(ReadingDoubt(doubt.text) for doubt in self.doubts)


def open_doubts(tables: Sequence[Table]) -> list[OpenDoubt]:
    """Return the doubts, but for those about pages of text that stand beside the real tables."""
    real = [table for table in tables if not _is_a_page_of_text(table)] or tables
    return [OpenDoubt(table, note) for table in real for note in table.notes if note.doubt]


def _is_a_page_of_text(table: Table) -> bool:
    """Whether a sheet has only scattered words, as a workbook's contents and notes have."""
    columns = table.data.columns
    if not table.origin.sheet or any(
        not is_text(c.type) and c.null_count < len(c) for c in columns
    ):
        return False
    return sum(column.null_count for column in columns) >= 0.4 * sum(map(len, columns)) > 0


def reading_remarks(ledger: Ledger, places: Collection[CodeLine], answer: str) -> ReadingRemarks:
    """Return the remarks for an answer that rests on these lines, and on its cells' files."""
    tables = ledger.tables
    if not any(note.is_spoken for table in tables for note in table.notes):
        return ReadingRemarks()
    saved = [cell for cell in ledger.current if cell.wrote_files and cell.trace.saved]
    places = {*places, *(place for cell in saved for place in cell.trace.read.places)}
    places |= every_line(ledger, [cell.position for cell in saved])
    statements = [*_statements_at(ledger, places)]
    used, code = columns_used(tables, statements), "\n".join(map(ast.unparse, statements))
    doubts, notes = [], []
    for table in (table for table in tables if table.name in used):
        for note in table.notes:
            columns = tuple(name for name in note.columns if name in used[table.name])
            if note.columns and not columns:
                continue
            remark = OpenDoubt(table, replace(note, columns=columns))
            if note.doubt:
                if saved or not _is_rightly_text(remark.note, code):
                    doubts.append(remark)
            elif note.merged and _shows_in(remark.note, ledger, code, answer, bool(saved)):
                doubts.append(remark)
            elif note.sets_rows_aside and (saved or not _PICKS_BY_LABEL.search(code)):
                notes.append(remark.text)
    return ReadingRemarks(tuple(doubts), tuple(notes))


def remarks_without_answer(ledger: Ledger, words: str) -> ReadingRemarks:
    """Return the doubts that may be why a question found no answer: those about a whole table,
    and about the columns that the question, its cells or the `words` of the refusal name."""
    said = "\n".join([ledger.questions[-1], words, *(cell.code for cell in ledger.current)])
    said = said.casefold()
    doubts = (
        doubt
        for doubt in open_doubts(ledger.tables)
        if not doubt.note.columns or any(names(said, n.casefold()) for n in doubt.note.columns)
    )
    return ReadingRemarks(tuple(doubts))


def every_line(ledger: Ledger, positions: Collection[int]) -> set[CodeLine]:
    """Return all the lines of the cells at these positions."""
    lengths = {position: ledger.entries[position].code.count("\n") + 1 for position in positions}
    return {(at, line) for at, length in lengths.items() for line in range(1, length + 1)}


def _statements_at(ledger: Ledger, places: Collection[CodeLine]) -> Iterator[ast.stmt]:
    for position in sorted({position for position, _ in places}):
        tree = parse_cell(ledger.entries[position].code)
        for statement in tree.body if tree else ():
            lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
            if any((position, line) in places for line in lines):
                yield statement


def _shows_in(merge: Note, ledger: Ledger, code: str, answer: str, has_files: bool) -> bool:
    """Whether merged spellings moved a result. They did not if it is about other labels alone."""
    work = f"{code}\n{answer}"
    if any(names(work.casefold(), label.casefold()) for label in merge.merged):
        return True
    if _SEES_EVERY_LABEL.search(code):
        return True

    def has_others(text: str) -> bool:
        return any(label.column in merge.columns for label in ledger.labels.find(text))

    if has_others(code) and _PICKS_BY_LABEL.search(code) and not _LEAVES_OUT.search(code):
        return False
    is_used = any(names(code, column) for column in merge.columns)
    # Kept apart, a rare spelling could take the last place of a ranking, but never a higher one.
    is_about_all = _ASKS_FOR_THE_LEAST.search(ledger.questions[-1]) or not has_others(work)
    return has_files or bool(is_used and is_about_all)


def _is_rightly_text(note: Note, code: str) -> bool:
    """Whether the doubt is only that a column has stayed text, which is how the code uses it."""
    if len(note.choices) < 2 or note.choices[0][1:] != ("types", "text"):
        return False
    patterns = (rf"(?<!\w){re.escape(name)}(?!\w)" for name in note.columns)
    uses = [[*re.finditer(pattern, code)] for pattern in patterns]
    return all(uses) and all(_AS_TEXT.match(code, use.end()) for some in uses for use in some)
