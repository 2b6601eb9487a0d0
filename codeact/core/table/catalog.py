"""What a database says of one of its tables, beyond the columns and the rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Literal, TypeVar

if TYPE_CHECKING:
    import pyarrow as pa

Count = Literal["exact", "about", "more than", "unknown"]
TableT = TypeVar("TableT", covariant=True)
"""The record of a table, which cannot be imported here since it holds its catalog."""


@dataclass(frozen=True)
class ForeignKey:
    columns: tuple[str, ...]
    table: str
    """The name that queries know the other table by."""
    targets: tuple[str, ...]


@dataclass(frozen=True)
class Catalog(Generic[TableT]):
    database: str
    """The database's file, its name in the settings, or its address without any secret."""
    path: tuple[str, ...]
    """The table's schema and its own name there."""
    types: Mapping[str, str]
    """The type of each column, in the database's words."""
    page: Callable[[int, int], "pa.Table"] = field(repr=False, compare=False)
    """Fetches the rows from an offset up to a limit, in the order of the key."""
    surveyed: Callable[[], TableT] = field(repr=False, compare=False)
    """Gives the table with its sample and its facts, which in a large schema it starts without."""
    is_view: bool = False
    comment: str = ""
    comments: Mapping[str, str] = field(default_factory=dict)
    primary_key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    count: Count = "unknown"
    """How well the table's number of rows is known."""
    has_facts: bool = False
    """Whether the columns' facts describe all rows, and not just a sample."""
    snapshot: Path | None = None
    """The copy of a database file, which the sandbox queries."""

    def size(self, rows: int) -> str:
        """Return the number of rows in words, such as "about 10,000 rows"."""
        if self.count == "unknown":
            return "rows not counted"
        qualifier = "" if self.count == "exact" else f"{self.count} "
        return f"{qualifier}{rows:,} {'row' if rows == 1 else 'rows'}"
