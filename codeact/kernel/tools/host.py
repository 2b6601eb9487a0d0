"""The user's own tools. They run on the host, on arguments that are validated first."""

import asyncio
import builtins
import contextlib
import copy
import dataclasses
import enum
import inspect
import os
import re
import uuid
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from pydantic import BaseModel, TypeAdapter

from codeact.core import paths
from codeact.core.cell_tools import BUILT_IN, TOOL_SETS
from codeact.core.errors import InputError, SandboxError, check_choice, one_line
from codeact.core.events import Called, ToolCall
from codeact.core.importing import imported
from codeact.core.values import Value, to_python
from codeact.kernel.tools.endings import ENDINGS
from codeact.kernel.tools.search import Search, Searcher, typed_queries
from codeact.kernel.tools.tool import Parameter, Tool, type_name

UserTool = Callable[..., object] | str
"""A function, or where to find one, as `module:function`."""

SQL = "sql"
DESCRIBE_TABLES = "describe_tables"
_TAKEN = {*BUILT_IN, *ENDINGS, *dir(builtins), "df", "tables", "pd", "np", "display"}
_COMPUTED_QUERY = 'the data is private, so a query must be typed in the call, as search("words")'


class HostTools:
    def __init__(self, given: Iterable[UserTool] = (), search: Searcher | None = None) -> None:
        self.tools: dict[str, Tool] = {}
        self._search = Search(search).search if search else None
        self._queries: frozenset[str] | None = None
        """The queries that may be searched for, or None if any may."""
        self._engine_tools: dict[str, Tool] = {}
        """The tools that engines supply. The prompt does not list them as the user's."""
        self._outages: list[SandboxError] = []
        for tool in map(_checked, (*given, *filter(None, [self._search]))):
            if self.tools.setdefault(tool.name, tool).function is not tool.function:
                raise InputError(f"Two tools are named {tool.name}. Rename one.")

    @property
    def names(self) -> list[str]:
        return [*self.tools, *self._engine_tools]

    def with_engine_tools(self, functions: Iterable[Callable[..., object]]) -> Self:
        """Return the same tools, and those that databases or a cluster supply."""
        other = copy.copy(self)
        other._engine_tools = {tool.name: tool for tool in map(Tool.of, functions)}
        other._outages = []
        return other

    def raise_outage(self) -> None:
        """Raise the outage that the last cell met, since no other query would fare better."""
        if self._outages:
            outage = self._outages[-1]
            self._outages.clear()
            raise outage

    def kept_private(self, code: str = "") -> Self:
        """Return the tools for a cell under --private, which searches only for what it types."""
        other = copy.copy(self)
        other._queries = typed_queries(code)
        return other

    def call(self, call: ToolCall) -> Called:
        """Run a call to its end. Whatever goes wrong becomes the calling cell's error."""
        if not (tool := (self.tools | self._engine_tools).get(call.tool)):
            return Called(call, None, "there is no such tool")
        try:
            bound = _validated(tool, call)
        except (TypeError, ValueError) as error:
            return Called(call, None, f"{one_line(error)}. It is {tool.signature(typed=True)}")
        is_guarded = tool.function is self._search and self._queries is not None
        if is_guarded and bound.arguments["query"] not in (self._queries or ()):
            return Called(call, None, _COMPUTED_QUERY)
        try:
            result = tool.function(*bound.args, **bound.kwargs)
            result = asyncio.run(result) if inspect.iscoroutine(result) else result
        except BaseException as error:
            if tool.name in self._engine_tools:
                return Called(call, None, self._engine_failure(error))
            said = one_line(f"{type(error).__name__}: {error}").rstrip(":")
            return Called(call, None, f"{tool.name} raised {said}")
        return _reply(call, result)

    def _engine_failure(self, error: BaseException) -> str:
        """Word an error for the model. Only our own are quoted, as others may hold an address."""
        if isinstance(error, SandboxError):
            self._outages.append(error)
            return "the server does not answer"
        is_ours = isinstance(error, InputError)
        return str(error) if is_ours else f"the query failed ({type(error).__name__})"


def _reply(call: ToolCall, result: object) -> Called:
    try:
        encoded = paths.sandbox_module("results").encode_answer(_plain(result), ())
        return Called(call, TypeAdapter[Value](Value).validate_python(encoded), None)
    except Exception as error:
        why = re.sub(r"final_answer takes|: summarise.*", "", one_line(error)).strip()
        return Called(call, None, f"what {call.tool} returned cannot be passed on ({why})")


def chosen_tools(
    given: UserTool | Iterable[UserTool], search: Searcher | None = None
) -> tuple[str | None, HostTools]:
    """Split Python's keyword `tools` into the name of a tool set and the user's own tools."""
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    sets = [item for item in items if isinstance(item, str) and ":" not in item]
    for name in sets:
        check_choice("tool set", name, TOOL_SETS)
    if len(set(sets)) > 1:
        raise InputError("Choose one tool set: extended holds all of basic.")
    return next(iter(sets), None), HostTools([item for item in items if item not in sets], search)


def _checked(function: Any) -> Tool:
    function = imported(function, "--tool") if isinstance(function, str) else function
    name = getattr(function, "__name__", "")
    if not callable(function) or not name.isidentifier() or inspect.isclass(function):
        raise InputError(f"A tool is a function with a name, and {one_line(function)} is not.")
    if name in _TAKEN or re.match(r"_|step_\d", name):
        raise InputError(f"A tool cannot be named {name}: cells use that name. Rename it.")
    try:
        tool = Tool.of(function)
        kinds = [parameter.kind for parameter in inspect.signature(function).parameters.values()]
        untyped = [p.name for p in tool.parameters if p.annotation is inspect.Parameter.empty]
        for parameter in tool.parameters:
            _ = parameter.name in untyped or parameter.adapter
        tool.signature(typed=True)
    except Exception as error:
        raise InputError(f"Cannot read the types of the tool {name} ({one_line(error)}).") from None
    if {*kinds} - {inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY}:
        raise InputError(f"The tool {name} must take each argument by its name: no *, ** or /.")
    if untyped:
        raise InputError(f"The tool {name} needs a type for {', '.join(untyped)}. Annotate it.")
    if not tool.purpose:
        raise InputError(f"The tool {name} needs a docstring, which tells the model what it does.")
    return tool


def _validated(tool: Tool, call: ToolCall) -> inspect.BoundArguments:
    bound = inspect.signature(tool.function).bind(*call.given, **call.named)
    for parameter in tool.parameters:
        if parameter.name in bound.arguments:
            value = to_python(bound.arguments[parameter.name])
            bound.arguments[parameter.name] = _converted(parameter, value)
    return bound


def _converted(parameter: Parameter, value: Any) -> Any:
    """Return an argument in its parameter's type. Steps give columns, and lists of one value."""
    import pandas as pd

    is_taken = any(kind in (type(value), Any, object) for kind in parameter.kinds)
    if isinstance(value, pd.DataFrame | pd.Series) and not is_taken:
        # Left to pydantic, a table is the list of its columns' names, and a gap the text "nan".
        known: Any = value.notna()
        plain = value.astype(object).where(known, None)
        wanted = type_name(parameter.annotation)
        if isinstance(plain, pd.Series):
            value = plain.to_dict() if wanted.startswith("dict") else plain.tolist()
        else:
            is_column = plain.shape[1] == 1 and not re.search(r"dict|\{", wanted)
            value = plain.iloc[:, 0].tolist() if is_column else plain.to_dict("records")
    if pd.Series in parameter.kinds and isinstance(value, list):
        return pd.Series(value)
    try:
        return parameter.validated(value)
    except ValueError as refusal:
        if isinstance(value, list) and len(value) == 1:
            with contextlib.suppress(ValueError):
                return parameter.validated(value[0])
        raise refusal


def _plain(value: Any) -> Any:
    """Return a tool's result as plain data, in which records have become dicts."""
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    match value:
        case BaseModel():
            return _plain(value.model_dump())
        case enum.Enum():
            return _plain(value.value)
        case os.PathLike() | uuid.UUID():
            return str(value)
        case Mapping():
            return {_plain(key): _plain(item) for key, item in value.items()}
        case list():
            return [*map(_plain, value)]
        case tuple():
            return _plain(value._asdict()) if hasattr(value, "_asdict") else (*map(_plain, value),)
    return value
