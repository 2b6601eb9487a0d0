"""Summary statistics of a column: its missing count, and its range or its commonest values."""

import contextlib
import importlib
from dataclasses import dataclass
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()
MAX_COMMONEST = 70


@dataclass(frozen=True)
class Facts:
    missing: int
    ends: tuple[Any, ...] = ()
    """The least and the greatest value, for a column whose values are not counted."""
    distinct: int = 0
    commonest: tuple[Any, ...] = ()
    rough: Literal["", "more than", "about"] = ""
    """The qualifier of an inexact `distinct`. The `commonest` values are then only examples."""

    @property
    def has_all_values(self) -> bool:
        return not self.rough and len(self.commonest) == self.distinct


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def column_type(kind: pa.DataType) -> str:
    """Return a type in the words of `--type`, or else in Arrow's."""
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if is_text(kind):
        return "text"
    if pa.types.is_integer(kind):
        return "integer"
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return "number"
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return "date"
    return "boolean" if pa.types.is_boolean(kind) else str(kind)


def is_counted(kind: pa.DataType) -> bool:
    """Whether a column of this type is described by its values, and not by its range."""
    return is_text(kind) or bool(pa.types.is_dictionary(kind) or pa.types.is_boolean(kind))


def need_pandas_for(schema: pa.Schema) -> None:
    """Import pandas if Arrow will need it to give Python a time in nanoseconds."""
    if any("[ns" in str(kind) for kind in schema.types):
        importlib.import_module("pandas")


def facts_of(column: pa.ChunkedArray, tally: pa.StructArray | None = None) -> Facts:
    """Summarise a column. `tally` is its `value_counts`, if they are known already."""
    missing = column.null_count
    # A user's frame may hold lists and the like, which have no range and cannot be counted.
    with contextlib.suppress(pa.ArrowNotImplementedError, OverflowError):
        if missing < len(column) and not is_counted(column.type):
            return Facts(missing, tuple(pc.min_max(column).as_py().values()))
        if missing < len(column):
            tally = tally_of(column) if tally is None else tally
            order = pc.array_sort_indices(tally.field("counts"), order="descending")
            values = tally.field("values").take(order[:MAX_COMMONEST]).to_pylist()
            return Facts(missing, distinct=len(tally), commonest=tuple(values))
    return Facts(missing)


def tally_of(column: pa.ChunkedArray) -> pa.StructArray:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    tally = column.value_counts()
    return tally.filter(tally.field("values").is_valid())
