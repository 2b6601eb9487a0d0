"""The shapes that a result may take. Saved runs store these fields, so they keep their names."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias, Union

from pydantic import BaseModel, Field, FiniteFloat, PrivateAttr, Strict, model_validator
from typing_extensions import TypeAliasType

MAX_NAME_CHARS = 2000
"""Names are limited because JSON repeats a column's name in each of a frame's records."""


def _omitted_if(default: object) -> Any:
    """Return a field with this default, which a saved run leaves out while it is unchanged."""
    return Field(default, exclude_if=lambda value: value == default)


@dataclass(frozen=True, slots=True)
class Tagged:
    """A single value that JSON has no type for."""

    kind: Literal[
        "date", "datetime", "time", "duration", "period", "decimal", "infinity", "bytes", "missing"
    ]
    text: str
    unit: str | None = None
    """A period's frequency, or a datetime's time zone."""


class Interval(BaseModel):
    kind: Literal["interval"]
    text: str
    ends: tuple["Value", "Value"]
    closed: Literal["left", "right", "both", "neither"]


class Group(BaseModel):
    """A tuple, set or array inside a frame's cell."""

    kind: Literal["tuple", "set", "frozenset", "array"]
    items: list["Value"] = Field(fail_fast=True)
    dtype: str = _omitted_if("")


class Mapping(BaseModel):
    kind: Literal["mapping"]
    items: list[tuple["Value", "Value"]] = Field(fail_fast=True)


class WireColumn(BaseModel):
    name: "Value"
    dtype: str = Field(max_length=MAX_NAME_CHARS)
    values: list["Value"] = Field(fail_fast=True)
    categories: "WireColumn | None" = _omitted_if(None)
    ordered: bool = _omitted_if(False)
    freq: str | None = _omitted_if(None)
    is_level: bool = _omitted_if(False)
    """Whether the column is a level of a MultiIndex, which may have only one."""


_Count = Annotated[int, Field(ge=0)]


class Array(BaseModel):
    """A flat Arrow array, whose buffers follow the reply."""

    type: str = Field(max_length=20)
    length: _Count
    sizes: list[_Count] = Field(min_length=2, max_length=3)


class Whole(BaseModel):
    """The rest of a large frame, whose own columns hold only its first rows."""

    rows: _Count
    digest: str = Field("", max_length=64)
    """A hash of every cell and label, which the host computes itself."""
    arrays: list[list[Array]] = Field([], exclude=True, fail_fast=True)
    """The arrays of each level of the index, and then of each column."""
    _copy: Callable[[], Any] | None = PrivateAttr(None)

    @property
    def is_held(self) -> bool:
        """Whether all rows are in memory. They are not after `shed`, or in a saved run."""
        return self._copy is not None

    def hold(self, data: Any) -> None:
        import pandas as pd

        # pandas 3 copies on write.
        self._copy = functools.partial(data.copy, deep=pd.__version__.startswith("2."))

    def data(self) -> Any:
        """Return all rows, as a Series or DataFrame that the caller may change."""
        assert self._copy
        return self._copy()


class Frame(BaseModel):
    kind: Literal["frame", "series"]
    index: list[WireColumn] = Field(min_length=1, fail_fast=True)
    numbered: bool
    """Whether the index holds mere row numbers, which only `to_python` keeps."""
    columns: list[WireColumn] = Field(fail_fast=True)
    names: list[WireColumn] = _omitted_if([])
    """The columns' index, where that is more than plain text."""
    whole: Whole | None = _omitted_if(None)

    @property
    def rows(self) -> int:
        return self.whole.rows if self.whole else len(self.index[0].values)

    @model_validator(mode="after")
    def _is_rectangular(self) -> Self:
        columns = (*self.index, *self.columns)
        if len({len(column.values) for column in columns}) > 1:
            raise ValueError("its columns differ in length")
        if self.rows < len(columns[0].values):
            raise ValueError("its first rows are more than all")
        if self.kind == "series" and len(self.columns) != 1:
            raise ValueError("a series has one column")
        if any(len(level.values) != len(self.columns) for level in self.names):
            raise ValueError("its names and its columns differ in number")
        if any(len(str(column.name)) > MAX_NAME_CHARS for column in columns):
            raise ValueError("a column's name is too long")
        return self


if TYPE_CHECKING:
    _Compound: TypeAlias = Tagged | Interval | Group | Mapping | Frame
    Value: TypeAlias = bool | int | float | str | list["Value"] | _Compound | None
else:
    _Plain = Union[tuple(Annotated[kind, Strict()] for kind in (bool, int, FiniteFloat, str))]  # noqa: UP007
    _List = Annotated[list["Value"], Field(fail_fast=True)]
    _Compound = Annotated[Tagged | Interval | Group | Mapping | Frame, Field(discriminator="kind")]
    Value = TypeAliasType(
        "Value", Annotated[_Plain | _Compound | _List | None, Field(union_mode="left_to_right")]
    )
