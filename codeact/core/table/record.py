"""A table as it was read, with a note of each change."""

import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from codeact.core.relative_dates import FIRST_PLACEHOLDER_YEAR
from codeact.core.table.catalog import Catalog
from codeact.core.table.engine import Engine
from codeact.core.table.facts import TEXT, Facts, facts_of, need_pandas_for
from codeact.core.table.notes import Note
from codeact.core.table.origin import Origin
from codeact.core.table.periods import Periods, counted
from codeact.core.table.sketch import Fitting

if TYPE_CHECKING:
    import pandas as pd


FIRST_ROWS = 20_000
_NUMBERS = [f"{kind}{bits}" for kind in ("Int", "UInt") for bits in (8, 16, 32, 64)]
_NULLABLE = {name: pa.type_for_alias(name.lower()) for name in (*_NUMBERS, "Float32", "Float64")}
_NULLABLE |= {"boolean": pa.bool_(), "string": TEXT}


class Verbatim(NamedTuple):
    """A text file under --raw, with what no frame can hold: repeated names and uneven records."""

    names: list[str]
    cells: pa.Table
    lengths: NDArray[Any]
    """The number of fields in each record."""


@dataclass(frozen=True)
class Table:
    name: str
    data: pa.Table
    """All the rows; or only the first ones, if the table has an `engine`."""
    origin: Origin
    notes: tuple[Note, ...] = ()
    units: Mapping[str, str] = field(default_factory=dict)
    names_may_be_data: bool = False
    """Whether the layout suggests that the column names are values, which matters to --private."""
    verbatim: Verbatim | None = None
    totals_of: str | None = None
    """The name of the table that these rows of totals were taken out of."""
    dtypes: Mapping[str, str] = field(default_factory=dict)
    """The dtypes of the DataFrame that the table was made from, if any."""
    engine: Engine | None = None
    """The SQL system that holds the table, or None for a DataFrame."""
    length: int | None = None
    """The number of rows, if `data` does not have them all."""
    known: dict[str, Facts] = field(default_factory=dict)
    """The facts that are known so far, by column. They describe the whole table."""
    parts: tuple[Path, ...] = ()
    """The table's files, if it is on disk. They last as long as the `Store` that read it."""
    fitting: Fitting = field(default_factory=Fitting)
    """How its columns were made to fit, if it is a stack or takes a saved table's place."""
    marks: Mapping[str, str] = field(default_factory=dict)
    """The columns that were added to hold marks such as the E of 927E, each with its own column."""
    catalog: "Catalog[Table] | None" = None
    """What its database says of the table, if it lies in one."""

    def __post_init__(self) -> None:
        need_pandas_for(self.data.schema)

    @property
    def is_remote(self) -> bool:
        return bool(self.engine and self.engine.is_remote)

    @property
    def origins(self) -> tuple[Origin, ...]:
        """Where each of a stack's members was found, or else the table itself."""
        return self.origin.stacked or (self.origin,)

    @property
    def is_elsewhere(self) -> bool:
        """Whether it lies in a database or on a cluster, so that cells can only query it."""
        return self.is_remote or self.catalog is not None

    @property
    def rows(self) -> int:
        return len(self.data) if self.length is None else self.length

    def facts(self, name: str) -> Facts:
        if name not in self.known:
            self.known[name] = facts_of(self.data[name])
        return self.known[name]

    def with_notes(self, *notes: Note) -> "Table":
        return replace(self, notes=(*self.notes, *notes))

    @property
    def label(self) -> str:
        """What a warning calls the table: its file, or its own name if it has several."""
        return f'Table "{self.name}"' if self.origin.stacked[1:] else self.origin.label

    @property
    def warnings(self) -> list[str]:
        return [f"{self.label}: {note}" for note in self.notes if note.doubt]

    @functools.cached_property
    def last_dates(self) -> dict[str, date]:
        """The latest day in each column of dates, without placeholders where all rows are here."""
        days = {}
        for name, column in zip(self.data.column_names, self.data.columns, strict=True):
            is_date = pa.types.is_timestamp(column.type) or pa.types.is_date(column.type)
            if is_date and (ends := self.facts(name).ends):
                last = ends[1]
                if last.year >= FIRST_PLACEHOLDER_YEAR and not self.engine:
                    real = column.filter(pc.less(pc.year(column), FIRST_PLACEHOLDER_YEAR))
                    last = pc.max(real).as_py() or last
                days[name] = date(last.year, last.month, last.day)
        return days

    def for_pandas(self) -> pa.Table:
        """Return the data with hints of the dtypes that Arrow's types leave open, such as Int64."""
        data, hints = self.data, []
        for at, (name, column) in enumerate(zip(data.column_names, data.columns, strict=True)):
            if kind := _hint(column, self.dtypes.get(name)):
                hint = {"name": name, "field_name": name, "pandas_type": str(column.type)}
                hints.append(hint | {"numpy_type": kind, "metadata": None})
            if isinstance(column.type, Periods):
                data = data.set_column(at, name, counted(column))
        described = {"columns": hints, "index_columns": [], "column_indexes": []}
        return data.replace_schema_metadata({"pandas": json.dumps(described)})

    def to_frame(self) -> "pd.DataFrame":
        """Return the DataFrame that a cell gets. `sandbox/cell.py` converts in the same way."""
        data = self.for_pandas()
        frame: pd.DataFrame = data.to_pandas(date_as_object=False)
        for name, column in zip(data.column_names, data.columns, strict=True):
            if pa.types.is_nested(column.type):  # Arrow would make arrays of floats of lists.
                frame[name] = np.fromiter(column.to_pylist(), object)
        return frame

    def changed_dtypes(self) -> list[Note]:
        now = self.for_pandas().slice(0, 0).to_pandas(date_as_object=False).dtypes.astype(str)
        return [
            Note(f"{then} is read as {now[name]}.", columns=(name,))
            for name, then in self.dtypes.items()
            if then != now[name] and (then, now[name]) != ("object", "str")
        ]


def _hint(column: pa.ChunkedArray, given: str | None) -> str | None:
    kind = column.type
    if isinstance(kind, Periods):
        return str(kind)
    if given and _NULLABLE.get(given) == kind:
        return given
    if column.null_count and pa.types.is_integer(kind):
        return "UInt64" if kind == pa.uint64() else "Int64"
    return "boolean" if column.null_count and pa.types.is_boolean(kind) else None
