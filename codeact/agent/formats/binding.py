"""Checks a plan's steps, and makes a cell of each. Its arguments are literals, and never code."""

import difflib
import math
import re
import typing
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from codeact.agent.formats.actions import Bare, PastCell, Step
from codeact.agent.formats.toolbox import Toolbox
from codeact.core.cell_tools import BUILT_IN
from codeact.core.text import listed, quoted
from codeact.kernel.tools.endings import ENDINGS
from codeact.kernel.tools.tool import Parameter, Tool, alternatives

MAX_STEPS = 100
_REFERENCE = re.compile(r"(?i)\$\{?(?:step[ _]?)?(\d{1,4})\}?")
_INSIDE = re.compile(r"(?i)(?<!\$)\$\{?(?:step[ _]?)?(\d{1,4})(?![.,]?\d)\}?")
_THRESHOLD = re.compile(r"(?i)\b(over|above|under|below|than|at least) \$\d+")
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d*[1-9])?")
_WORDS = {"true": True, "false": False, "null": None}
_OPERATORS = {"=": "==", "<>": "!=", "≠": "!=", "≥": ">=", "≤": "<=", "×": "*", "÷": "/"}


class BadStep(Exception):
    """A step that cannot run. The message goes back to the model."""


@dataclass(frozen=True)
class _Name:
    """A variable of the kernel. Only this module makes its text."""

    source: str

    def __repr__(self) -> str:
        return self.source


def step_of(code: str) -> int | None:
    """The number of the step whose result a cell makes."""
    found = re.search(r"(?m)^step_(\d{1,4}) = ", code)
    return int(found[1]) if found else None


def cells_for(steps: Sequence[Step], toolbox: Toolbox, earlier: Iterable[PastCell]) -> list[str]:
    """A cell for each step up to the first ending. Raises `BadStep` unless all are sound."""
    latest = {n: rest for code, *rest in earlier if (n := step_of(code)) is not None}
    results = {number: is_recent for number, (failed, is_recent) in latest.items() if not failed}
    if len(steps) > MAX_STEPS:
        raise BadStep(f"The plan has {len(steps)} steps, and at most {MAX_STEPS} can run at once.")
    calls: list[tuple[Step, str]] = []
    numbers, used = [step.number for step in steps], set[int]()
    for at, step in enumerate(steps):
        if step.number in numbers[:at]:
            raise BadStep(f"Two steps have the number {step.number}. Give each its own.")
        # A step that names itself, or a later one, does not mean an earlier question's.
        known = {n for n, is_recent in results.items() if is_recent or n not in numbers}
        binder = _Binder(toolbox, known | {*numbers[:at]}, used)
        try:
            calls.append((step, binder.call(step)))
        except ValueError as error:
            raise BadStep(f"Step {step.number}: {error}.") from None
        if step.tool in ENDINGS:
            break
    return [_cell(step, call, step.number in used) for step, call in calls]


def _cell(step: Step, call: str, is_used: bool) -> str:
    words = "".join(filter(str.isprintable, " ".join(step.description.split())))[:200]
    comment = f"# {words}\n" if words else ""
    if step.tool in ENDINGS:
        return comment + call
    name = f"step_{step.number}"
    rows = (
        ", rows=0" if is_used else ""
    )  # For a table that the plan goes on to use, size is enough.
    return f"{comment}{name} = {call}\nprint(preview({name}{rows}))"


@dataclass
class _Binder:
    """Turns a step into the source of a call, or raises a ValueError that says what is wrong."""

    toolbox: Toolbox
    known: set[int]
    """The steps whose results exist."""
    used: set[int]
    """The steps that have been referred to so far."""

    def call(self, step: Step) -> str:
        tool = self._tool(step.tool)
        given = _by_name(tool, step)
        if tool.name == "final_answer":
            _check_note(given, self.known)
        arguments = [
            f"{parameter.name}={self._argument(tool, parameter, given[parameter.name])!r}"
            for parameter in tool.parameters
            if parameter.name in given
        ]
        if tool.name in ENDINGS:
            arguments[0] = arguments[0].partition("=")[2]
        return f"{tool.name}({', '.join(arguments)})"

    def _tool(self, name: str) -> Tool:
        tools = self.toolbox.by_name
        if name in tools:
            return tools[name]
        near = [] if name in BUILT_IN else difflib.get_close_matches(name.lower(), tools, 1, 0.7)
        offer = f"Did you mean {near[0]}? " if near else ""
        raise ValueError(
            f"there is no tool {quoted(name)}. {offer}The tools are {listed([*tools], 50)}"
        )

    def _argument(self, tool: Tool, parameter: Parameter, value: Any) -> Any:
        if parameter.is_table and value is not None:
            return self._table(parameter, value)
        kinds = {*parameter.kinds} - {type(None)}
        if isinstance(value, Bare) and value.items is not None and kinds != {str}:
            # Where anything is taken, "Smith, John" is one value.
            value = value if kinds == {Any} and not value.is_compound else value.items
        if parameter.name not in ("note", "reason"):
            self._refuse_mixture(value, tool.name in ENDINGS)
        bound = self._bound(value, parameter.annotation)
        if _holds_a_name(bound) or parameter.annotation is Any:
            if isinstance(bound, _Name) and parameter.choices:
                raise ValueError(f"the argument {parameter.name} takes no step's result")
            return bound
        if isinstance(bound, str) and parameter.choices and bound not in parameter.choices:
            bound = _OPERATORS.get(bound, bound.lower())
        takes_list = any(typing.get_origin(kind) in (list, set) for kind in parameter.kinds)
        if takes_list and str not in parameter.kinds and isinstance(bound, str | int | float):
            bound = [bound]
        valid = parameter.validated(bound)
        # A date or a record travels as it was written, and is made again on the host.
        return _finite(valid) if type(valid) in (bool, int, float, str) else bound

    def _table(self, parameter: Parameter, value: Any) -> _Name:
        text, tables = value.strip() if isinstance(value, str) else "", self.toolbox.tables
        if text == "df":
            return _Name("df")
        inner = re.fullmatch(r"""tables\[\s*(["']?)(.*)\1\s*\]""", text)
        stem = re.sub(r"(?i)\.(csv|tsv|xlsx?|ods|parquet|json)$", "", text)
        for name in (text, inner[2] if inner else stem):
            if name in tables:
                return _Name("df" if name == tables[0] else f"tables[{name!r}]")
        if found := _REFERENCE.fullmatch(text) or re.fullmatch(r"(?i)step[ _]?(\d{1,4})", text):
            return self._reference(int(found[1]))
        self._refuse_mixture(text, anywhere=False)
        names = listed(["df", *map(quoted, tables[1:])], 20)
        said = f", not {quoted(text)}" if text else ""
        raise ValueError(
            f"the argument {parameter.name} takes a step's result, such as $1, "
            f"or a table's name ({names}){said}"
        )

    def _bound(self, value: Any, annotation: Any) -> Any:
        """The value with references as names, and bare words typed where nothing else would."""
        kinds = alternatives(annotation)
        if isinstance(value, list | dict):
            parts = [typing.get_args(kind)[-1] for kind in kinds if typing.get_args(kind)]
            inner = parts[0] if parts else Any
            if isinstance(value, list):
                return [self._bound(item, inner) for item in value]
            return {str(key): self._bound(item, inner) for key, item in value.items()}
        if not isinstance(value, str):
            return _finite(value)
        if found := _REFERENCE.fullmatch(value.strip()):
            return self._reference(int(found[1]))
        if isinstance(value, Bare) and type(None) in kinds and value.lower() in ("null", "none"):
            return None
        if isinstance(value, Bare) and str not in kinds:
            # A number must print as it was written, so that 007 and 1.50 can still be text.
            if _NUMBER.fullmatch(value) and str(number := _as_number(value)) == value:
                return number
            if value.lower() in _WORDS:
                return _WORDS[value.lower()]
        return re.sub(r"(?<!\$)\$(?=\$\d)", "", str(value))

    def _reference(self, number: int) -> _Name:
        if number not in self.known:
            there = listed([f"${n}" for n in sorted(self.known)], 12)
            offer = f"Results exist for {there}" if there else "No step has a result yet"
            raise ValueError(
                f"${number} is the result of no earlier step. {offer}; "
                f"the text ${number} is written $${number}"
            )
        self.used.add(number)
        return _Name(f"step_{number}")

    def _refuse_mixture(self, value: Any, anywhere: bool) -> None:
        """Refuse a reference that is mixed with text: at its start, or `anywhere` in it."""
        for text, is_key in _texts(value):
            if not is_key and _REFERENCE.fullmatch(text.strip()):
                continue
            for found in _INSIDE.finditer(text):
                if int(found[1]) in self.known and (anywhere or not found.start()):
                    place = "a key" if is_key else f"part of {quoted(text)}"
                    raise ValueError(
                        f"{found[0]} must be the whole argument, or an item of a list, and not "
                        f"{place}. Use a tool to take a part of a result or to compute with it"
                    )


def _texts(value: Any) -> Iterator[tuple[str, bool]]:
    """Every text in a value, with whether it is a mapping's key."""
    if isinstance(value, dict):
        yield from ((str(key), True) for key in value)
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value, False


def _check_note(given: dict[str, Any], known: set[int]) -> None:
    """Refuse a note that refers to a step, as "the total is $2" does. "Over $2" is a price."""
    if given.get("note") is None:
        given.pop("note", None)
    note = str(given.get("note", ""))
    unsure = "" if _REFERENCE.fullmatch(note.strip()) else _THRESHOLD.sub("", note)
    for number in _INSIDE.findall(unsure):
        if int(number) in known:
            raise ValueError(
                f"a note is plain text, so ${number} would not be filled in. Leave it out; "
                f"the text ${number} is written $${number}"
            )


def _by_name(tool: Tool, step: Step) -> dict[str, Any]:
    """A step's arguments under the names of the tool's parameters."""
    names = [parameter.name for parameter in tool.parameters]
    given = dict(zip(names, step.given, strict=False))
    unknown = [name for name in step.named if name not in names and name != "description"]
    named = {name: value for name, value in step.named.items() if name in names}
    if tool.name in ENDINGS and len(unknown) == 1 and names[0] not in {*given, *named}:
        named[names[0]] = step.named[unknown.pop()]  # `answer` or `why` can only mean this.
    missing = [p.name for p in tool.parameters if p.is_required and p.name not in {*given, *named}]
    if unknown:
        problem = f"has no argument {listed([*map(quoted, unknown)])}"
    elif len(step.given) > len(names):
        problem = f"takes at most {len(names)} arguments"
    elif twice := [name for name in named if name in given]:
        problem = f"has {twice[0]} twice"
    elif missing:
        problem = f"needs {listed(missing)}"
    else:
        return given | named
    raise ValueError(f"{tool.name} {problem}. It is {tool.signature(typed=False)}")


def _holds_a_name(value: Any) -> bool:
    if isinstance(value, list | dict):
        return any(map(_holds_a_name, value.values() if isinstance(value, dict) else value))
    return isinstance(value, _Name)


def _as_number(text: str) -> float:
    return float(text) if "." in text else int(text)


def _finite(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("a number is infinite, or not a number")
    return value
