"""Describes the tables within a budget of tokens.

Every column is named. Columns that do not fit are described with the questions that point to
them, so that the start of the prompt stays the same.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import pyarrow.compute as pc

from codeact.agent.prompting.profile.columns import cell_text, column_line, column_lines, kind_of
from codeact.agent.prompting.profile.naming import FOLDING, folded, plainly, stems, tokens
from codeact.agent.prompting.profile.schema import Schema
from codeact.core.table.facts import is_text
from codeact.core.table.notes import Note, condensed
from codeact.core.table.record import Table
from codeact.core.text import counted, quoted

BUDGET = 3900
"""The tokens for the profile and a question's columns together."""
QUESTION_BUDGET = 600
LEAST_QUESTION_BUDGET = 200
NOTES_BUDGET = 600
MAX_NOTES = 8
MAX_DETAILED_COLUMNS = 80
MAX_SAMPLED_COLUMNS = 25
SAMPLED_OF_MANY = 6
SAMPLE_ROWS = 3


class Profile:
    """The tables' description. With `private`, it has only names, types, units and counts."""

    def __init__(
        self, tables: Sequence[Table], private: bool, meanings: str = "", for_sql: bool = False
    ) -> None:
        """With `for_sql`, the tables and their dates go by the names that a query knows them by."""
        self._is_for_sql = for_sql
        stored = [table for table in tables if table.catalog]
        tables = [table for table in tables if not table.catalog]
        self._tables, self._private = tables, private
        budget = BUDGET // 2 if stored else BUDGET
        self._meanings = _meanings_by_name(meanings)
        self._brief: list[Table] = []
        """The tables whose columns are only named."""
        parts = [self._in_brief(table, plainly) for table in tables]
        is_folded = sum(map(tokens, parts)) > budget - LEAST_QUESTION_BUDGET
        if is_folded:
            parts = [self._in_brief(table, folded) for table in tables]
        room = budget - QUESTION_BUDGET - sum(map(tokens, parts))
        for at, table in enumerate(tables):
            notes = self._notes(table, min(NOTES_BUDGET, room if at else max(room, 120)))
            room -= tokens(notes)
            whole = self._in_full(table) if room > 0 else None
            if whole and tokens(whole) - tokens(parts[at]) <= room:
                room -= tokens(whole) - tokens(parts[at])
                sample = self._sample(table)
                sample = sample if tokens(sample) <= room else ""
                room -= tokens(sample)
                parts[at] = whole + notes + sample
            else:
                self._brief.append(table)
                parts[at] += notes
        parts[:0] = [FOLDING] if is_folded else []
        used = sum(map(tokens, parts)) + (QUESTION_BUDGET if self._brief else 0)
        self.schema = Schema(stored, private, max(BUDGET - used, BUDGET // 2))
        """The description of the tables that lie in databases."""
        self.text = "\n\n".join(filter(None, [*parts, self.schema.text]))

    def details(self, question: str) -> str:
        """Describe the columns and tables that a question points to, if `text` only names them."""
        return "\n".join(filter(None, [self._columns(question), self.schema.details(question)]))

    def _columns(self, question: str) -> str:
        if not self._brief:
            return ""
        room = max(LEAST_QUESTION_BUDGET, min(QUESTION_BUDGET, BUDGET - tokens(self.text)))
        lines: dict[str, list[str]] = defaultdict(list)
        for table, name in self._pointed_to(question):
            line = column_line(table, name, self._private, self._is_for_sql)
            if not self._private:
                line += "".join(
                    f". Note: {note.text}" for note in table.notes if name in note.columns
                )
            if (room := room - tokens(line)) < 0 and lines:
                break
            lines[self._handle(table)].append(line)
        return "\n".join(
            f"Some columns of {table}:\n" + "\n".join(some) for table, some in lines.items()
        )

    def _pointed_to(self, question: str) -> list[tuple[Table, str]]:
        asked = stems(question)
        # Where the question names some tables better than others, it is about those.
        rarity = Counter(stem for table in self._tables for stem in stems(table.name))
        fits = [sum(1 / rarity[stem] for stem in stems(t.name) & asked) for t in self._tables]
        named = [t.name for t, fit in zip(self._tables, fits, strict=True) if fit * 2 >= max(fits)]
        # A table with the columns of a described one, as its totals have, adds nothing unasked.
        brief = {table.name for table in self._brief}
        described = [table.data.schema for table in self._tables if table.name not in brief]
        tables = [
            table
            for table, fit in zip(self._tables, fits, strict=True)
            if table.name in brief
            and (table.data.schema not in described or (fit and table.name in named))
        ]
        tables = [table for table in tables if table.name in named] or tables
        columns = [(table, name) for table in tables for name in table.data.column_names]
        names = [stems(name) | stems(self._meanings.get(name, "")) for _, name in columns]
        usage = Counter(stem for own in names for stem in own)
        scores = []
        for (table, name), own in zip(columns, names, strict=True):
            # A rare word counts for more, and so does a name that the question covers.
            score = sum(math.log(1 + len(columns) / usage[stem]) for stem in own & asked)
            score *= 0.5 + len(own & asked) / max(1, len(own))
            if _holds(question, name):
                score += 100
            if not self._private and _names_a_value(question, table, name):
                score += 5
            scores.append(score)
        least = min(max(scores, default=0), 10) / 4
        ranked = sorted(range(len(columns)), key=scores.__getitem__, reverse=True)
        found = [columns[at] for at in ranked[:40] if scores[at] > least]
        # A table's first column mostly says what its rows are.
        labels = [(table, table.data.column_names[0]) for table, _ in found[:1]]
        return (
            found[:1]
            + [(t, n) for t, n in labels if all(n != name for _, name in found)]
            + found[1:]
        )

    def _handle(self, table: Table) -> str:
        if table.is_remote:
            return table.name
        if table is self._tables[0]:
            return "df"
        return quoted(table.name, 300) if self._is_for_sql else f"tables[{quoted(table.name, 300)}]"

    def _title(self, table: Table) -> str:
        if table.is_remote:
            return f"{table.name}: {table.rows} rows"
        if self._is_for_sql:
            is_one_of_many = table is self._tables[0] and len(self._tables) > 1
            own_name = f" (also named {quoted(table.name, 300)})" if is_one_of_many else ""
            return f"Table {self._handle(table)}{own_name}: {table.rows} rows"
        first = "df = " if table is self._tables[0] else ""
        return f"{first}tables[{quoted(table.name, 300)}]: {table.rows} rows"

    def _in_full(self, table: Table) -> str | None:
        names = table.data.column_names
        if len(names) > MAX_DETAILED_COLUMNS:
            return None
        return "\n".join(
            [self._title(table), *column_lines(table, self._private, self._is_for_sql)]
        )

    def _in_brief(self, table: Table, join: Callable[[Sequence[str]], str]) -> str:
        names = table.data.column_names
        for other in self._tables[: next(at for at, t in enumerate(self._tables) if t is table)]:
            if other.data.schema == table.data.schema:
                return f"{self._title(table)}, with the columns of {self._handle(other)}"
        kinds = defaultdict(list)
        for name, kind in zip(names, table.data.schema.types, strict=True):
            kinds[kind_of(kind, self._is_for_sql)].append(name)
        lists = [f"- {kind}: {join(group)}" for kind, group in kinds.items()]
        # Where types cut across a regular header, its names are far easier to read in one list.
        if 2 * len(together := f"- {' or '.join(kinds)}: {join(names)}") < sum(map(len, lists)):
            lists = [together]
        return "\n".join([f"{self._title(table)}, {len(names)} columns", *lists])

    def _notes(self, table: Table, room: int) -> str:
        def rank(note: Note) -> tuple[bool, bool]:
            return bool(note.columns), not note.doubt

        notes = [] if self._private else sorted(condensed(table.notes), key=rank)
        lines: list[str] = []
        for note in notes:
            routine = bool(note.columns) and not note.doubt and len(lines) >= MAX_NOTES
            if routine or (room := room - tokens(note.fact) - 2) < 0:
                break
            lines.append(f"\n* {note.fact}")
        if not lines:
            return ""
        if left := notes[len(lines) :]:
            doubts = sum(note.doubt for note in left)
            lines.append(f"\n* Not shown: {counted(len(left), 'note')}, with {doubts} in doubt.")
            lines += [" An answer is warned of those that bear on it."] if doubts else []
        return "\nNotes from reading (lines and rows are numbered as in the file):" + "".join(lines)

    def _sample(self, table: Table) -> str:
        if self._private or not len(table.data):
            return ""
        data, title = table.data.slice(0, SAMPLE_ROWS), "A sample, not the whole table:"
        if data.num_columns > MAX_SAMPLED_COLUMNS:
            data = data.select(range(SAMPLED_OF_MANY))
            title = f"A sample of the first {SAMPLED_OF_MANY} columns, not the whole table:"
        lines = (", ".join(map(cell_text, row.values())) for row in data.to_pylist())
        return "\n".join([f"\n{title}", *lines])


def _holds(text: str, phrase: str) -> bool:
    if len(phrase) < 2 or phrase.casefold() not in text.casefold():
        return False
    return bool(re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", text, re.IGNORECASE))


def _names_a_value(question: str, table: Table, name: str) -> bool:
    column = table.data[name]
    values = pc.unique(column[:1000]).drop_null().to_pylist() if is_text(column.type) else []
    return any(len(value) > 3 and _holds(question, value) for value in values)


def _meanings_by_name(meanings: str) -> dict[str, str]:
    """Parse the user's notes, from lines like "- `q17`: how satisfied" or from a table's rows."""
    lines = (line.strip(" \t|*#-") for line in meanings.splitlines())
    entries = (re.split(r"[|:=]| [-–—] ", line, maxsplit=1) for line in lines)
    return {entry[0].strip(' `*"'): entry[-1] for entry in entries}
