"""Keeps a question's changes to the tables from reaching later questions unasked.

Exported scripts and notebooks hold a copy of this source, so this file stands alone.
"""

from copy import deepcopy
from typing import Any

import pandas as pd


class KeptTables:
    """The tables that each question starts from. Only `keep_table` changes them."""

    def __init__(self, tables: dict[str, Any], variables: dict[str, Any]) -> None:
        self.tables, self.variables = tables, variables
        self.as_read: dict[str, Any] = {}
        # Each of these maps a table's name, or None for `df`, to a frame and a copy of it.
        self.kept: dict[str | None, tuple[Any, Any]] = {}
        self.marked: dict[str | None, tuple[Any, Any]] = {}
        for name, table in tables.items():
            self.add(name, table)

    def add(self, name: str, table: Any) -> None:
        self.tables[name], self.as_read[name] = table, self.copy(table)
        self.kept[name] = table, self.as_read[name]
        self.kept.setdefault(None, self.kept[name])

    def keep_table(self, name: str, table: Any) -> None:
        """Let later questions find `table` under this name, if this question is answered."""
        name = self.full_name(name)
        if not isinstance(table, (pd.DataFrame, type(self.as_read[name]))):
            raise TypeError("keep_table takes a table's name, and then a DataFrame")
        self.marked[name] = table, self.copy(table)
        # The lines after this call find the new table too, under both of its names.
        self.tables[name] = table
        if name == next(iter(self.as_read)):
            self.marked[None], self.variables["df"] = self.marked[name], table

    def table_as_read(self, name: str) -> Any:
        """The table as it was read."""
        return self.copy(self.as_read[self.full_name(name)])

    def end_question(self, keeps: str, df: Any = None) -> Any:
        """Undo what the question did to the tables, and return the next question's `df`.

        `keeps` names the changes that stay: "none", those "marked" with `keep_table`, or "all".
        """
        if keeps == "all":
            now = {None: df} | {n: self.tables[n] for n in self.as_read if n in self.tables}
            self.kept = {name: (table, self.copy(table)) for name, table in now.items()}
        marked, self.marked = {} if keeps == "none" else self.marked, {}
        for table, copy in (*self.kept.values(), *marked.values()):
            self.put_back(table, copy)
        self.kept |= marked
        tables = {name: table for name, (table, _) in self.kept.items() if name is not None}
        tables |= {name: table for name, table in self.tables.items() if name not in self.as_read}
        self.tables.clear()
        self.tables.update(tables)
        return self.kept[None][0] if self.kept else None

    def full_name(self, name: str) -> str:
        """The name of a table, where "df" stands for the first."""
        names = [*self.as_read]
        if not isinstance(name, str) or name not in (*names, "df"):
            raise KeyError(f"the first argument is a table's name: one of {names[:20]}")
        return name if name in names else names[0]

    @staticmethod
    def copy(table: Any) -> Any:
        """A copy of a frame. That of a large one shares its memory until either is changed."""
        if not isinstance(table, pd.DataFrame):
            return table
        if table.size > 1_000_000:
            return table.copy(deep=False)
        # A full copy also survives writes that go past pandas, as to a list inside a cell.
        copy = table.copy()
        for at, kind in enumerate(table.dtypes):
            if pd.api.types.is_object_dtype(kind):
                cells = [deepcopy(c) if type(c) in (list, dict) else c for c in table.iloc[:, at]]
                column: Any = pd.Series(cells, table.index, object)
                copy.isetitem(at, column)
        return copy

    @classmethod
    def put_back(cls, table: Any, copy: Any) -> None:
        """Refill the frame in place, so that every variable that refers to it sees the old data."""
        if isinstance(copy, pd.DataFrame | pd.Series):
            table.__init__(cls.copy(copy))
