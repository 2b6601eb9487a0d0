"""A tool, as it is read off a typed function with a docstring."""

import datetime
import functools
import inspect
import re
import types
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError

from codeact.core.errors import one_line


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: Any
    default: Any

    @property
    def is_required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def kinds(self) -> tuple[Any, ...]:
        """The alternatives of its type."""
        return alternatives(self.annotation)

    @property
    def is_table(self) -> bool:
        return any(getattr(kind, "__name__", "") == "DataFrame" for kind in self.kinds)

    @property
    def choices(self) -> tuple[Any, ...]:
        literals = (kind for kind in self.kinds if typing.get_origin(kind) is Literal)
        return tuple(choice for kind in literals for choice in typing.get_args(kind))

    @functools.cached_property
    def adapter(self) -> TypeAdapter[Any]:
        config = ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True)
        try:
            return TypeAdapter(self.annotation, config=config)
        except PydanticUserError:  # A model or a dataclass brings its own configuration.
            return TypeAdapter(self.annotation)

    def validated(self, value: object) -> Any:
        """Return the value in this type, or raise a ValueError that does not repeat the value."""
        try:
            valid = self.adapter.validate_python(value)
        except ValidationError as error:
            first = error.errors()[0]
            is_union = len([kind for kind in self.kinds if kind is not type(None)]) > 1
            if self.choices:
                wanted = f"must be one of {', '.join(map(str, self.choices))}"
            elif is_union:
                wanted = f"must be {type_name(self.annotation)}"
            else:
                place = "".join(f" at {part}" for part in first["loc"])
                wanted = f"is refused{place}: {one_line(first['msg']).lower()}"
            raise ValueError(f"the argument {self.name} {wanted}") from None
        if problem := _misreading(value, valid):
            raise ValueError(f"the argument {self.name} is refused: {problem}")
        return valid


@dataclass(frozen=True)
class Tool:
    name: str
    purpose: str
    parameters: tuple[Parameter, ...]
    function: Callable[..., Any]

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "Tool":
        hints = typing.get_type_hints(function, include_extras=True)
        parameters = (
            Parameter(name, hints.get(name, inspect.Parameter.empty), parameter.default)
            for name, parameter in inspect.signature(function).parameters.items()
        )
        purpose = " ".join((inspect.getdoc(function) or "").split())
        return cls(function.__name__, purpose, tuple(parameters), function)

    def signature(self, typed: bool) -> str:
        """Return the signature for a prompt. Built-in tools save tokens by leaving types out."""

        def spelled(parameter: Parameter) -> str:
            kind = f": {type_name(parameter.annotation)}" if typed else ""
            default = getattr(parameter.default, "value", parameter.default)
            return parameter.name + kind + ("" if parameter.is_required else f"={default!r}")

        return f"{self.name}({', '.join(map(spelled, self.parameters))})"


def _misreading(given: Any, valid: Any) -> str | None:
    """Return why pydantic's conversion is wrong, if it is: it reads 2025 as seconds after 1970."""
    if given is valid:
        return None
    if isinstance(given, dict):
        fields = valid if isinstance(valid, dict) else getattr(valid, "__dict__", {})
        values = (fields.get(key) for key in given)
        pairs = zip(given.values(), valid.values() if fields is valid else values, strict=False)
        return next(filter(None, (_misreading(*pair) for pair in pairs)), None)
    if isinstance(given, list | tuple) and isinstance(valid, list | tuple):
        return next(filter(None, map(_misreading, given, valid)), None)
    is_time = isinstance(valid, datetime.date | datetime.time | datetime.timedelta)
    if is_time and re.fullmatch(r"[-+]?[\d.]+", str(given)):
        return "a number is no date or time; write it like 2020-12-31, 08:30 or P3D"
    if isinstance(given, bool) and type(valid) in (int, float):
        return "true and false are no numbers"
    return None


def alternatives(annotation: Any) -> tuple[Any, ...]:
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return alternatives(parts[0])
    if origin in (typing.Union, types.UnionType):
        return tuple(kind for part in parts for kind in alternatives(part))
    return (annotation,)


def type_name(annotation: Any, depth: int = 0) -> str:
    """Return a type's name for the model: no modules, and with choices and fields spelled out."""

    def named(kind: Any) -> str:
        origin, parts = typing.get_origin(kind), typing.get_args(kind)
        if origin is Literal:
            return " | ".join(map(str, parts))
        if origin:
            return f"{origin.__name__}[{', '.join(type_name(part, depth) for part in parts)}]"
        if members := getattr(kind, "__members__", None):
            return " | ".join(str(member.value) for member in members.values())
        has_fields = hasattr(kind, "model_fields") or hasattr(kind, "__dataclass_fields__")
        if (has_fields or typing.is_typeddict(kind)) and depth < 2:
            hints = typing.get_type_hints(kind)
            names = getattr(kind, "model_fields", hints)
            return f"{{{', '.join(f'{n}: {type_name(hints[n], depth + 1)}' for n in names)}}}"
        return "None" if kind is type(None) else getattr(kind, "__name__", "...")

    return " | ".join(map(named, alternatives(annotation)))
