"""A table as it was read, with the report of each change."""

import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from codeact.tables.grid import Verbatim
from codeact.tables.inputs import Input
from codeact.tables.notes import Note

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Origin:
    """Where a table was found, and how its file is written."""

    label: str
    """For messages: the file's name, with the sheet's if there are several."""
    format: str
    file: Input | None = None
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header_lines: tuple[int, ...] = ()
    date_order: str | None = None
    decimal: str | None = None
    """These two only where the table's own values showed them."""


@dataclass(frozen=True)
class Table:
    name: str
    data: pa.Table
    origin: Origin
    notes: tuple[Note, ...] = ()
    units: Mapping[str, str] = field(default_factory=dict)
    names_may_be_data: bool = False
    verbatim: Verbatim | None = None
    totals_of: str | None = None
    """The table that these rows of totals were taken out of."""

    @property
    def warnings(self) -> list[str]:
        return [f"{self.origin.label}: {note}" for note in self.notes if note.doubt]

    @functools.cached_property
    def last_dates(self) -> dict[str, date]:
        """The latest day in each column of dates."""
        latest = {
            field.name: pc.max(self.data[field.name]).as_py()
            for field in self.data.schema
            if pa.types.is_timestamp(field.type) or pa.types.is_date(field.type)
        }
        return {name: date(at.year, at.month, at.day) for name, at in latest.items() if at}

    def for_pandas(self) -> pa.Table:
        """With the hints that keep whole numbers and truth values exact beside gaps."""
        hints = [
            {"name": name, "field_name": name, "pandas_type": str(column.type), "numpy_type": kind}
            | {"metadata": None}
            for name, column in zip(self.data.column_names, self.data.columns, strict=True)
            if column.null_count and (kind := _nullable(column.type))
        ]
        described = {"columns": hints, "index_columns": [], "column_indexes": []}
        return self.data.replace_schema_metadata({"pandas": json.dumps(described)})

    def to_frame(self) -> "pd.DataFrame":
        frame: pd.DataFrame = self.for_pandas().to_pandas(date_as_object=False)
        return frame


def _nullable(kind: pa.DataType) -> str | None:
    if pa.types.is_integer(kind):
        return "UInt64" if kind == pa.uint64() else "Int64"
    return "boolean" if pa.types.is_boolean(kind) else None


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))
