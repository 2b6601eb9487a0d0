"""Describes the tables of databases within a budget of tokens, however many there are.

A small schema is described in full, and a larger one with a line for each table, or with just the
names. The tables that bear on a question then come with it, and a cell can look up any other.
"""

import math
from collections import Counter
from collections.abc import Sequence

from codeact.agent.prompting.profile.columns import contents
from codeact.agent.prompting.profile.naming import FOLDING, folded, plainly, stems, tokens
from codeact.core.table.catalog import Catalog
from codeact.core.table.record import Table
from codeact.core.text import quoted

QUESTION_SHARE = 0.4
"""The share of the budget that is kept for a question's tables, if not all are described."""
LOOK_UP_BUDGET = 1500
MAX_SHOWN = 8
MAX_COMMENT_CHARS = 200


class Schema:
    """With `private`, a description has no value, and no comment, since one may quote values."""

    def __init__(self, tables: Sequence[Table], private: bool, budget: int) -> None:
        self._tables, self._private = {table.name: table for table in tables}, private
        self._question_budget = int(budget * QUESTION_SHARE)
        self.is_abridged = False
        self.text = self._fitting([*map(self._in_full, tables[: budget // 10])], budget, "\n\n")
        if not self.text and tables:
            self.is_abridged, room = True, budget - self._question_budget
            lines = [*map(_in_a_line, tables[: room // 5])]
            self.text = self._fitting(lines, room, "\n") or self._names(room)

    def details(self, question: str) -> str:
        """Describe the tables that bear on a question, unless `text` has all."""
        found = self._bearing_on(question) if self.is_abridged else []
        text = self._within(found, self._question_budget)
        return text and f"Tables that may bear on the question:\n{text}"

    def describe_tables(self, words: str) -> str:
        """Describe the tables that have these names, or else those that these words point to."""
        names = {name.strip(' "`').lower() for name in words.split(",")}
        named = [table for table in self._tables.values() if table.name.lower() in names]
        found = self._within(named or self._bearing_on(words), LOOK_UP_BUDGET)
        return found or "No table or column has such a name. Try other words."

    def _fitting(self, parts: Sequence[str], room: int, separator: str) -> str:
        text = separator.join(parts)
        return text if len(parts) == len(self._tables) and tokens(text) <= room else ""

    def _names(self, room: int) -> str:
        names = [*self._tables]
        title = f"The database has {len(names)} tables: "
        if tokens(text := title + plainly(names)) <= room:
            return text
        # The tables that most others refer to are the likeliest to matter.
        uses = Counter(key.table for t in self._tables.values() for key in _catalog(t).foreign_keys)
        names.sort(key=lambda name: -uses[name])
        shown = len(names)
        while shown > 1 and tokens(folded(names[:shown])) > room - 60:
            shown = shown * 9 // 10
        more = f", and {len(names) - shown} more" if shown < len(names) else ""
        return f"{title}{folded(names[:shown])}{more}\n{FOLDING}"

    def _bearing_on(self, question: str) -> list[Table]:
        """Return the tables that a text points to, best first, and then those that link them."""
        asked, tables = stems(question), [*self._tables.values()]
        names = [stems(table.name) for table in tables]
        others = [stems(self._words(table)) for table in tables]
        usage = Counter(
            stem for pair in zip(names, others, strict=True) for stem in set().union(*pair)
        )

        def weight(found: set[str]) -> float:
            return sum(math.log((1 + len(tables)) / usage[stem]) for stem in found & asked)

        # A word in a table's name counts for most, above all if the question has the whole name.
        scores = [
            weight(name) * (2 + 4 * len(name & asked) / max(1, len(name))) + weight(other)
            for name, other in zip(names, others, strict=True)
        ]
        ranked = sorted(range(len(tables)), key=lambda at: -scores[at])[:MAX_SHOWN]
        best = [tables[at] for at in ranked if scores[at] > scores[ranked[0]] / 4]
        first = {table.name for table in best[:3]}
        links = [t for t in tables if len(first & _referred_to(t)) > 1]
        referred = [
            self._tables[name] for table in best[:3] for name in sorted(_referred_to(table))
        ]
        return [*{t.name: t for t in (*best[:3], *links[:2], *referred, *best[3:])}.values()]

    def _words(self, table: Table) -> str:
        catalog = _catalog(table)
        words = [catalog.comment, *catalog.types, *catalog.comments.values()]
        if not self._private:  # Else the choice of tables would tell that a value is there.
            words += [str(value) for facts in table.known.values() for value in facts.commonest]
        return " ".join(words)

    def _within(self, tables: Sequence[Table], room: int) -> str:
        """Describe the first tables in full, and name the columns of as many others as fit."""
        parts: list[str] = []
        for at, table in enumerate(tables[: 2 * MAX_SHOWN]):
            text = _in_a_line(table)
            if at < MAX_SHOWN and tokens(text) < room:
                whole = self._in_full(_catalog(table).surveyed())
                text = whole if tokens(whole) <= (room if at else room * 0.7) else text
            if tokens(text) > room and not parts:
                text = text[: 2 * room] + " … (information_schema, or SELECT *, has the rest)"
            if tokens(text) <= room:
                room -= tokens(text)
                parts.append(text)
        return "\n".join(parts)

    def _in_full(self, table: Table) -> str:
        catalog = _catalog(table)
        lines = [f"{_title(table)}{self._comment(catalog.comment)}"]
        for name, kind in catalog.types.items():
            about = ", ".join(filter(None, [_short(kind), *_key_words(catalog, name)]))
            facts = [f"{missing} NULL"] if (missing := table.facts(name).missing) else []
            facts += filter(None, [contents(table, name, self._private)])
            line = f"- {quoted(name, 300)}" + (f" ({about})" if about else "")
            line += f": {'; '.join(facts)}" if facts else ""
            lines.append(line + self._comment(catalog.comments.get(name, "")))
        notes = [] if self._private else table.notes
        return "\n".join([*lines, *(f"* {note.fact}" for note in notes)])

    def _comment(self, text: str) -> str:
        return f" -- {quoted(text, MAX_COMMENT_CHARS)}" if text and not self._private else ""


def _catalog(table: Table) -> Catalog[Table]:
    assert table.catalog
    return table.catalog


def _referred_to(table: Table) -> set[str]:
    return {key.table for key in _catalog(table).foreign_keys}


def _short(kind: str) -> str:
    return kind.replace("character varying", "varchar").replace(" without time zone", "")


def _title(table: Table) -> str:
    catalog = _catalog(table)
    size = catalog.size(table.rows).replace(",", "")
    return f"{'view' if catalog.is_view else 'table'} {quoted(table.name, 300)}: {size}"


def _key_words(catalog: Catalog[Table], column: str) -> list[str]:
    words = []
    if column in catalog.primary_key:
        words.append("primary key" if len(catalog.primary_key) == 1 else "in the primary key")
    for key in catalog.foreign_keys:
        if column in key.columns:
            words.append(f"references {key.table}.{key.targets[key.columns.index(column)]}")
    return words


def _in_a_line(table: Table) -> str:
    catalog = _catalog(table)
    targets = {column: f" → {key.table}" for key in catalog.foreign_keys for column in key.columns}
    columns = (plainly([name]) + targets.get(name, "") for name in catalog.types)
    return f"{_title(table)}; {', '.join(columns)}"
