"""What every database can do: list its tables, and answer codeact's own queries."""

import abc
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from codeact.core.table.engine import Engine

Rows = Sequence[Sequence[Any]]
TablePath = tuple[str, ...]

CATALOG_SECONDS = 60


@dataclass
class Listing:
    """A table or a view, as the database's catalog lists it."""

    path: TablePath
    is_view: bool
    estimate: int | None = None
    """The number of rows that the database's statistics give."""
    comment: str = ""
    needs_schema: bool = False
    """Whether the table's own name does not find it."""
    types: dict[str, str] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    primary_key: list[str] = field(default_factory=list)
    references: dict[object, list[tuple[str, TablePath, str]]] = field(default_factory=dict)
    """The parts of each foreign key: a column, the other table, and the column there."""

    @property
    def name(self) -> str:
        return ".".join(self.path) if self.needs_schema else self.path[-1]


class Database(abc.ABC):
    engine: Engine
    label: str
    """The database's name for messages. It holds no secret."""
    identity: str
    """What a saved run calls it: the label, or a file's whole path."""
    fingerprint: str
    """A text that is the same for two databases only if they hold the same."""
    snapshot: Path | None = None
    scanned_rows = 100_000
    """A table of more rows is only sampled."""
    text_type = "TEXT"
    TABLES: str
    """A query for each table's schema, name, and then the next fields of its `Listing`."""
    COLUMNS: str
    """A query for each column's schema, table, name, type and comment, in their order."""
    KEYS: str
    """A query for each key's schema, table, name and column, and the schema, table and column
    that it refers to, which a primary key leaves NULL."""

    @abc.abstractmethod
    def fetch(self, query: str, seconds: float) -> Rows:
        """Run one of codeact's own queries, or raise `Refused`."""

    @abc.abstractmethod
    def close(self) -> None: ...

    def listings(self) -> list[Listing]:
        queries = (self.TABLES, self.COLUMNS, self.KEYS)
        return assembled(*(self.fetch(query, CATALOG_SECONDS) for query in queries))

    def as_text(self, expression: str, length: int) -> str:
        return f"SUBSTR(CAST({expression} AS {self.text_type}), 1, {length})"

    def sample_clause(self, listing: Listing, rows: int) -> str | None:
        """Return the words after a table's name that pick about this many rows from all over it."""
        return None


def assembled(
    tables: Iterable[Sequence[Any]], columns: Iterable[Sequence[Any]], keys: Iterable[Sequence[Any]]
) -> list[Listing]:
    """Put the rows of the three catalog queries together. Tables come before views."""
    found = {}
    for schema, name, is_view, estimate, comment, needs_schema in tables:
        rows = None if is_view or estimate is None else int(estimate)
        listing = Listing((schema, name), bool(is_view), rows, comment or "", bool(needs_schema))
        found[schema, name] = listing
    for schema, table, column, kind, comment in columns:
        if owner := found.get((schema, table)):
            # An enum's type lists its values, which --private must not send.
            owner.types[column] = re.sub(r"(?is)\b(enum|set)\s*\(.*", r"\1", kind or "").lower()
            owner.comments |= {column: comment} if comment else {}
    for schema, table, key, column, other_schema, other, target in keys:
        if (owner := found.get((schema, table))) and other is None:
            owner.primary_key.append(column)
        elif owner:
            owner.references.setdefault(key, []).append((column, (other_schema, other), target))
    listings = [listing for listing in found.values() if listing.types]
    return sorted(listings, key=lambda one: (one.needs_schema, one.is_view, one.name.lower()))
