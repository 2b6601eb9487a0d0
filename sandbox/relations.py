"""Tables that pandas does not hold: those of large files, and those of databases and clusters."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn


@dataclass(frozen=True)
class Place:
    """Where the queries on a table run."""

    database: str
    """A word that the tables of one database share."""
    syntax: str
    """The name of its dialect in sqlglot."""
    file: Path | None = None
    """The copy of the database, unless the host runs the queries."""
    source: str | None = None
    """The table's own name in that file, as SQL, if queries know it by another."""


class InDatabase:
    """Stands in `tables` for a table that only `sql` reaches."""

    def __init__(self, name: str, place: Place) -> None:
        self.place = place
        self.where = "on the cluster" if place.syntax == "spark" else "in a database"
        self._advice = f'{name} is {self.where}, so query it: sql("SELECT ... FROM {name}")'

    def __repr__(self) -> str:
        return f"<{self._advice}>"

    def __getattr__(self, _: str) -> NoReturn:
        raise AttributeError(vars(self).get("_advice"))

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError(self._advice)

    def __bool__(self) -> bool:
        return True

    __getitem__ = __setitem__ = __len__ = _refuse


def referred_to(name: str, path: Path) -> InDatabase:
    """Return the table that the host has described in a JSON file."""
    facts = json.loads(path.read_text())
    file = facts["file"] and path.with_name(facts["file"])
    return InDatabase(name, Place(facts["database"], facts["syntax"], file, facts["source"]))


def relation(parts: list[Path]) -> Any:
    import duckdb

    return duckdb.read_parquet([*map(str, parts)], hive_partitioning=False)


def is_relation(value: object) -> bool:
    return type(value).__name__ == "DuckDBPyRelation"
