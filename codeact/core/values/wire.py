"""The shapes that a result may take."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias, Union

from pydantic import BaseModel, Field, FiniteFloat, PrivateAttr, Strict, model_validator
from typing_extensions import TypeAliasType

MAX_NAME_CHARS = 2000
"""A column's name is repeated in each of a frame's records."""


def _unless(default: object) -> Any:
    """A saved run leaves it out where it has this value."""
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
    """A frame's cell that holds several values, and is no list."""

    kind: Literal["tuple", "set", "frozenset", "array"]
    items: list["Value"] = Field(fail_fast=True)
    dtype: str = _unless("")


class Mapping(BaseModel):
    kind: Literal["mapping"]
    items: list[tuple["Value", "Value"]] = Field(fail_fast=True)


class Column(BaseModel):
    name: "Value"
    dtype: str = Field(max_length=MAX_NAME_CHARS)
    values: list["Value"] = Field(fail_fast=True)
    categories: "Column | None" = _unless(None)
    ordered: bool = _unless(False)
    freq: str | None = _unless(None)
    is_level: bool = _unless(False)
    """Of a MultiIndex, which may have only one."""


_Count = Annotated[int, Field(ge=0)]


class Array(BaseModel):
    """A flat Arrow array, whose buffers follow the reply."""

    type: str = Field(max_length=20)
    length: _Count
    sizes: list[_Count] = Field(min_length=2, max_length=3)


class Whole(BaseModel):
    """All of a large frame, whose columns hold only its first rows."""

    rows: _Count
    digest: str = Field("", max_length=64)
    """The host's own, of every cell and label."""
    arrays: list[list[Array]] = Field([], exclude=True, fail_fast=True)
    """For each level of the index, and each column."""
    _copy: Callable[[], Any] | None = PrivateAttr(None)

    @property
    def is_held(self) -> bool:
        """Not once it has been saved, or shed."""
        return self._copy is not None

    def hold(self, data: Any) -> None:
        self._copy = functools.partial(data.copy, deep=False)  # pandas copies on write

    def data(self) -> Any:
        """A Series or a DataFrame of the caller's own."""
        assert self._copy
        return self._copy()


class Frame(BaseModel):
    kind: Literal["frame", "series"]
    index: list[Column] = Field(min_length=1, fail_fast=True)
    numbered: bool
    """Whether the index holds mere row numbers, which only `to_python` keeps."""
    columns: list[Column] = Field(fail_fast=True)
    names: list[Column] = _unless([])
    """The columns' index, where that is more than plain text."""
    whole: Whole | None = _unless(None)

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
