"""Describes a database's tables without scanning a large one.

A table starts as its catalog lists it. A survey adds a sample, and for a table of moderate size the
count and the facts of all its rows. In a large schema, a table is surveyed only once it matters.
"""

import contextlib
import functools
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from codeact.core.table.catalog import Catalog, Count, ForeignKey
from codeact.core.table.facts import MAX_COMMONEST, TEXT, Facts, facts_of, is_counted
from codeact.core.table.notes import Note
from codeact.core.table.origin import Origin
from codeact.core.table.record import Table
from codeact.core.text import quoted
from codeact.tables.databases import cells
from codeact.tables.databases.database import Database, Listing, Rows, TablePath
from codeact.tables.engines.limits import Refused
from codeact.tables.names import distinct_names

MAX_SURVEYED_TABLES = 60
SURVEY_SECONDS = 15
"""How long the tables of one database are surveyed at the start."""
QUERY_SECONDS = 3
PAGE_SECONDS = 30
SAMPLE_ROWS = 1000
SAMPLE_PLACES = 20
MAX_CATEGORIES = 25
MAX_SURVEYED_COLUMNS = 300
SAMPLE_CHARS, PAGE_CHARS = 200, 10_000


def describe(database: Database, taken: Sequence[str], seconds: float) -> list[Table]:
    """Return a database's tables, under names that are not `taken`, surveyed for this long."""
    listings = database.listings()
    own = [listing.name for listing in listings]
    folded = distinct_names(name.lower() for name in (*taken, *own))[len(taken) :]
    names = {
        listing.path: listing.name + free[len(listing.name.lower()) :]
        for listing, free in zip(listings, folded, strict=True)
    }
    surveys = [_Survey(database, listing, names) for listing in listings]
    end = time.monotonic() + (seconds if len(surveys) <= MAX_SURVEYED_TABLES else 0)
    return [one.surveyed if time.monotonic() < end else one.listed for one in surveys]


class _Survey:
    def __init__(self, database: Database, listing: Listing, names: Mapping[TablePath, str]):
        self._database, self._listing, self._names = database, listing, names
        self._quote = database.engine.quote
        self._source = self._quote(*listing.path)
        self._kinds = {name: cells.declared_kind(kind) for name, kind in listing.types.items()}

    @functools.cached_property
    def listed(self) -> Table:
        database, listing = self._database, self._listing
        name = self._names[listing.path]
        catalog = Catalog(
            database.identity,
            listing.path,
            listing.types,
            self._page,
            lambda: self.surveyed,
            listing.is_view,
            listing.comment,
            listing.comments,
            tuple(listing.primary_key),
            self._foreign_keys(),
            count="about" if listing.estimate else "unknown",
            snapshot=database.snapshot,
        )
        label = f"{database.label}, table {quoted(listing.name)}"
        return Table(
            name,
            pa.table([pa.nulls(0, kind) for kind in self._kinds.values()], [*self._kinds]),
            Origin(label, database.engine.name, sha256=database.fingerprint),
            engine=database.engine,
            length=listing.estimate or 0,
            known=dict.fromkeys(self._kinds, Facts(0)),
            catalog=catalog,
        )

    @functools.cached_property
    def surveyed(self) -> Table:
        """The table with as much as could be found in time. A locked one stays as it is listed."""
        table = self.listed
        # Even one row of a view may take a scan of all that it is made of.
        is_costly = self._listing.is_view and self._database.engine.is_remote
        if is_costly or len(self._kinds) > MAX_SURVEYED_COLUMNS:
            return table
        with contextlib.suppress(Refused):
            rows = self._fetch(f"{self._select()} LIMIT {SAMPLE_ROWS}")
            table = self._with_sample(table, rows)
            if len(rows) < SAMPLE_ROWS:
                # A value that has no place in the sample's type, such as a picture, is no NULL.
                known = {
                    name: replace(
                        facts_of(table.data[name]), missing=sum(r[at] is None for r in rows)
                    )
                    for at, name in enumerate(self._kinds)
                }
                return _counted(replace(table, known=known), len(rows), "exact", has_facts=True)
            table = _counted(table, *self._count())
            if table.rows <= self._database.scanned_rows:
                return self._scanned(table)
            table = self._with_sample(table, self._spread_sample() or rows)
        return table

    def _foreign_keys(self) -> tuple[ForeignKey, ...]:
        keys = []
        for parts in self._listing.references.values():
            columns, tables, targets = zip(*parts, strict=True)
            if tables[0] in self._names:
                keys.append(ForeignKey(columns, self._names[tables[0]], targets))
        return tuple(keys)

    def _fetch(self, query: str) -> Rows:
        return self._database.fetch(query, QUERY_SECONDS)

    def _value(self, name: str, function: str = "", length: int = SAMPLE_CHARS) -> str:
        expression = f"{function}({self._quote(name)})"
        return cells.selected(self._database, expression, self._kinds[name], length)

    def _select(self, length: int = SAMPLE_CHARS) -> str:
        values = ", ".join(
            f"{self._value(name, length=length)} AS codeact_{at}"
            for at, name in enumerate(self._kinds)
        )
        return f"SELECT {values} FROM {self._source}"

    def _page(self, offset: int, limit: int) -> pa.Table:
        key = ", ".join(map(self._quote, self._listing.primary_key))
        query = self._select(PAGE_CHARS) + (f" ORDER BY {key}" if key else "")
        rows = self._database.fetch(f"{query} LIMIT {limit:d} OFFSET {offset:d}", PAGE_SECONDS)
        kinds = dict(self._kinds)
        if self._database.engine.syntax == "sqlite":
            for name, values in zip(self._kinds, zip(*rows, strict=True), strict=False):
                has_text = any(isinstance(value, str) for value in values)
                kinds[name] = TEXT if has_text else cells.kind_by_values(values, kinds[name])
        return cells.as_table(kinds, rows)

    def _with_sample(self, table: Table, rows: Rows) -> Table:
        notes = {}
        if self._database.engine.syntax == "sqlite":
            for name, values in zip([*self._kinds], zip(*rows, strict=True), strict=False):
                self._kinds[name] = cells.kind_by_values(values, self._kinds[name])
                notes[name] = self._misfit(name, values)
        data = cells.as_table(self._kinds, rows)
        return replace(table, data=data, notes=tuple(filter(None, notes.values())))

    def _misfit(self, name: str, values: Sequence[Any]) -> Note | None:
        """Return a note on a SQLite column whose values would mislead a plain query."""
        texts = [value for value in values if isinstance(value, str)]
        if texts and self._kinds[name] in (pa.int64(), pa.float64()):
            text = (
                f"the numbers are mixed with texts such as {quoted(texts[0])}, which SQLite counts "
                "as 0 in a mean, and sorts last. Filter by typeof(column) != 'text'."
            )
            return Note(text, True, (name,))
        numbers = (cells.converted(text, pa.float64()) for text in texts if text)
        if any(texts) and None not in numbers and not any(text[:1] == "0" for text in texts):
            text = "the numbers are stored as text, so CAST them to compare or sort them."
            return Note(text, columns=(name,))
        return None

    def _count(self) -> tuple[int, Count]:
        """Count the rows. A server counts no further than a table that would be scanned has."""
        most, estimate = self._database.scanned_rows, self._listing.estimate or 0
        if self._database.snapshot:
            return self._fetch(f"SELECT COUNT(*) FROM {self._source}")[0][0], "exact"
        if estimate > 2 * most:
            return estimate, "about"
        some = f"SELECT 1 AS one FROM {self._source} LIMIT {most + 1}"
        rows = self._fetch(f"SELECT COUNT(*) FROM ({some}) AS some_rows")[0][0]
        if rows <= most:
            return rows, "exact"
        return (estimate, "about") if estimate > most else (rows, "more than")

    def _scanned(self, table: Table) -> Table:
        """Add the facts of all rows, from one pass and one more for each column of categories."""
        wanted = []
        for name, kind in self._kinds.items():
            has_ends = not is_counted(kind) and kind != pa.binary()
            wanted.append(f"COUNT(*) - COUNT({self._quote(name)})")
            wanted += [self._value(name, end) if has_ends else "NULL" for end in ("MIN", "MAX")]
        (found,) = self._fetch(f"SELECT {', '.join(wanted)} FROM {self._source}")
        categories, known = self._categories(table), {}
        for at, (name, kind) in enumerate(self._kinds.items()):
            missing, *ends = found[3 * at : 3 * at + 3]
            is_noted = any(name in note.columns for note in table.notes)
            if self._database.engine.syntax == "sqlite" and not is_noted:
                table = table.with_notes(*filter(None, [self._misfit(name, ends)]))
            ends = [cells.converted(end, kind) for end in ends]
            sample = facts_of(table.data[name])
            if 0 < len(values := categories.get(name, ())) <= MAX_COMMONEST:
                known[name] = Facts(missing, (), len(values), tuple(values))
            elif sample.distinct:
                least = max(sample.distinct, len(values)) - 1
                known[name] = Facts(missing, (), max(1, least), sample.commonest, "more than")
            else:
                known[name] = Facts(missing, () if None in ends else tuple(ends))
        return _counted(replace(table, known=known), table.rows, "exact", has_facts=True)

    def _categories(self, table: Table) -> dict[str, list[Any]]:
        """Return the commonest values of the columns that have few in the sample."""
        names = [
            name
            for name, kind in self._kinds.items()
            if is_counted(kind) and facts_of(table.data[name]).distinct <= MAX_CATEGORIES
        ]
        parts = [
            f"SELECT * FROM (SELECT {at} AS place, {self._value(name)} AS label, COUNT(*) AS n "
            f"FROM {self._source} WHERE {self._quote(name)} IS NOT NULL "
            f"GROUP BY 2 ORDER BY 3 DESC, 2 LIMIT {MAX_COMMONEST + 1}) AS part_{at}"
            for at, name in enumerate(names)
        ]
        found: dict[str, list[Any]] = {}
        rows = self._fetch(" UNION ALL ".join(parts) + " ORDER BY 3 DESC, 2") if parts else []
        for at, label, _ in rows:
            if label is not None:
                value = cells.converted(label, self._kinds[names[at]])
                found.setdefault(names[at], []).append(value)
        return found

    def _spread_sample(self) -> Rows:
        """Return rows from all over a large table, if they can be had without a scan."""
        if clause := self._database.sample_clause(self._listing, 5 * SAMPLE_ROWS):
            return self._fetch(f"{self._select()} {clause} LIMIT {10 * SAMPLE_ROWS}")
        keys = self._listing.primary_key
        if not keys or self._kinds.get(keys[0]) != pa.int64():
            return []
        key = self._quote(keys[0])
        ends = (f"(SELECT {end}({key}) FROM {self._source})" for end in ("MIN", "MAX"))
        least, most = self._fetch(f"SELECT {', '.join(ends)}")[0]
        if not (isinstance(least, int) and isinstance(most, int)):
            return []
        starts = range(least, most + 1, (most - least) // SAMPLE_PLACES + 1)
        parts = (
            f"SELECT * FROM ({self._select()} WHERE {key} >= {start} ORDER BY {key} "
            f"LIMIT {SAMPLE_ROWS // SAMPLE_PLACES}) AS part_{at}"
            for at, start in enumerate(starts)
        )
        return self._fetch(" UNION ALL ".join(parts))


def _counted(table: Table, rows: int, count: Count, has_facts: bool = False) -> Table:
    assert table.catalog
    catalog = replace(table.catalog, count=count, has_facts=has_facts)
    return replace(table, length=rows, catalog=catalog)
