"""Replies that are no plans: words, or JSON of a given type, which is asked for until it fits."""

import contextlib
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

from pydantic import PydanticUserError, TypeAdapter, ValidationError, create_model

from codeact.agent.formats import reasoning
from codeact.agent.formats.literals import Malformed, Reader
from codeact.agent.run.budget import LimitReached
from codeact.agent.run.calls import Caller
from codeact.core.errors import InputError, one_line
from codeact.core.events import Refused
from codeact.models.reply import Draft

T = TypeVar("T")

TRIES = 3
MAX_OBJECTS = 20
MAX_QUOTED_CHARS = 500
_THOUGHTS = re.compile(reasoning.MARKS, re.DOTALL | re.IGNORECASE)
_OUTLINES = {"string": '"..."', "boolean": "true or false", "null": "null"}


class Undecided(LimitReached):
    """No reply had the form that was asked for."""


class Shape(Generic[T]):
    """The form that a reply must have: how to ask for it, and how to read it."""

    def __init__(self, kind: type[T]) -> None:
        self.schema: dict[str, Any] | None = None
        if kind is str:
            return
        try:
            # Endpoints take a schema only for an object.
            self._is_wrapped = "properties" not in TypeAdapter(kind).json_schema()
            outer: Any = create_model("Reply", value=(kind, ...)) if self._is_wrapped else kind
            self._adapter = TypeAdapter(outer)
            self.schema = self._adapter.json_schema()
        except PydanticUserError as error:
            raise InputError(f"A reply cannot be a {kind!r} ({one_line(error)}).") from None

    @property
    def instruction(self) -> str:
        if not self.schema:
            return "Reply briefly, in plain words."
        if "$defs" in self.schema:
            return f"Reply with one JSON object of this schema:\n{json.dumps(self.schema)}"
        return f"Reply with one JSON object in this form:\n{_outline(self.schema)}"

    def read(self, reply: str) -> T:
        """The value in a reply. Raises a ValueError that says what is wrong."""
        text: Any = spoken(reply)
        if not self.schema:
            if not text:
                raise ValueError("it is empty")
            return text  # type: ignore[no-any-return]
        problem = ""
        for candidate in _objects(text):
            try:
                valid = self._adapter.validate_python(candidate)
            except ValidationError as error:
                faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
                problem = problem or one_line("; ".join(faults))
            else:
                return valid.value if self._is_wrapped else valid  # type: ignore[no-any-return]
        raise ValueError(problem or "it holds no JSON object")


async def decide(caller: Caller, prompt: str, kind: type[T], role: str) -> T:
    """Ask until a reply has the given type, or raise `Undecided`."""
    shape, fault = Shape(kind), ""
    caller.history.add("user", f"{prompt}\n{shape.instruction}".strip())
    for _ in range(TRIES):
        reply = await caller.call(as_words, fault, shape.schema)
        try:
            if reply.odd_ending:
                raise ValueError(f"it {reply.odd_ending}")
            if reply.truncated and shape.schema:
                raise ValueError("it hit the model's length limit, so be brief")
            return shape.read(reply.text)
        except ValueError as error:
            fault = f"The reply cannot be used: {error}."
        caller.context.emit(Refused(fault, "limit" if reply.truncated else "parse", caller.span))
        if said := spoken(reply.text)[:MAX_QUOTED_CHARS]:
            caller.history.add("assistant", said, said)
        caller.history.add("user", f"{fault}\n{shape.instruction}")
    raise Undecided(f"The {role} gave no usable reply in {TRIES} tries. {fault}")


def spoken(reply: str) -> str:
    """The reply without the model's reasoning."""
    said, position = "", 0
    for mark in _THOUGHTS.finditer(reply):
        said = "" if mark["thought"] else said + reply[position : mark.start()]
        position = mark.end()
    return (said + reply[position:]).strip()


def as_words(reply: str) -> Draft:
    return Draft(spoken(reply), "", None, False)


def _objects(text: str) -> Iterator[object]:
    for brace in itertools.islice(re.finditer(r"\{", text), MAX_OBJECTS):
        with contextlib.suppress(Malformed, ValueError):
            # The trip through JSON turns words that had no quotes into plain text.
            yield json.loads(json.dumps(Reader(text, brace.start(), True, True).value()))


def _outline(schema: dict[str, Any]) -> str:
    """A sketch of the JSON. It is shorter than the schema, and a small model does not echo it."""
    kind = schema.get("type", "any value")
    if "enum" in schema or "const" in schema:
        choices = schema.get("enum") or [schema["const"]]
        said = " or ".join(json.dumps(choice, ensure_ascii=False) for choice in choices)
    elif "anyOf" in schema:
        kinds = schema["anyOf"]
        said = " or ".join(map(_outline, kinds)) if len(kinds) <= 3 else "<any value>"
    elif "properties" in schema:
        fields = (f'"{name}": {_outline(part)}' for name, part in schema["properties"].items())
        return f"{{{', '.join(fields)}}}"
    elif kind == "array":
        said = f"[{_outline(schema.get('items', {}))}, ...]"
    elif "minimum" in schema and "maximum" in schema:
        said = f"<{kind} from {schema['minimum']} to {schema['maximum']}>"
    else:
        said = _OUTLINES.get(kind, f"<{kind}>")
    return f"{said} ({schema['description']})" if "description" in schema else said
