"""The shapes that a result may take."""

from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias, Union

from pydantic import BaseModel, Field, FiniteFloat
from typing_extensions import TypeAliasType


class Tagged(BaseModel):
    """A single value that JSON has no type for."""

    kind: Literal["date", "datetime", "time", "duration", "period", "decimal", "infinity"]
    text: str
    unit: str | None = None
    """A period's frequency, or a datetime's time zone."""


class Mapping(BaseModel):
    kind: Literal["mapping"]
    items: list[tuple["Value", "Value"]]


class Column(BaseModel):
    name: "Value"
    dtype: str
    values: list["Value"]


class Frame(BaseModel):
    kind: Literal["frame", "series"]
    index: list[Column] = Field(min_length=1)
    numbered: bool
    """Whether the index holds mere row numbers, which only `to_python` keeps."""
    columns: list[Column]


if TYPE_CHECKING:
    Value: TypeAlias = bool | int | float | str | list["Value"] | Tagged | Mapping | Frame | None
else:
    _Compound = Annotated[Tagged | Mapping | Frame, Field(discriminator="kind")]
    Value = TypeAliasType(
        "Value", Union[bool, int, FiniteFloat, str, "list[Value]", _Compound, None]
    )
