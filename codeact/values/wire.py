"""The shapes that a result may take."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal, Self, TypeAlias, Union

from pydantic import BaseModel, Field, FiniteFloat, Strict, model_validator
from typing_extensions import TypeAliasType

MAX_NAME_CHARS = 2000
"""A column's name is repeated in each of a frame's records."""


@dataclass(frozen=True, slots=True)
class Tagged:
    """A single value that JSON has no type for."""

    kind: Literal["date", "datetime", "time", "duration", "period", "decimal", "infinity"]
    text: str
    unit: str | None = None
    """A period's frequency, or a datetime's time zone."""


class Mapping(BaseModel):
    kind: Literal["mapping"]
    items: list[tuple["Value", "Value"]] = Field(fail_fast=True)


class Column(BaseModel):
    name: "Value"
    dtype: str
    values: list["Value"] = Field(fail_fast=True)


class Frame(BaseModel):
    kind: Literal["frame", "series"]
    index: list[Column] = Field(min_length=1, fail_fast=True)
    numbered: bool
    """Whether the index holds mere row numbers, which only `to_python` keeps."""
    columns: list[Column] = Field(fail_fast=True)

    @model_validator(mode="after")
    def _is_rectangular(self) -> Self:
        columns = (*self.index, *self.columns)
        if len({len(column.values) for column in columns}) > 1:
            raise ValueError("its columns differ in length")
        if self.kind == "series" and len(self.columns) != 1:
            raise ValueError("a series has one column")
        if any(len(str(column.name)) > MAX_NAME_CHARS for column in columns):
            raise ValueError("a column's name is too long")
        return self


if TYPE_CHECKING:
    Value: TypeAlias = bool | int | float | str | list["Value"] | Tagged | Mapping | Frame | None
else:
    _Plain = Union[tuple(Annotated[kind, Strict()] for kind in (bool, int, FiniteFloat, str))]  # noqa: UP007
    _List = Annotated[list["Value"], Field(fail_fast=True)]
    _Compound = Annotated[Tagged | Mapping | Frame, Field(discriminator="kind")]
    Value = TypeAliasType(
        "Value", Annotated[_Plain | _Compound | _List | None, Field(union_mode="left_to_right")]
    )
