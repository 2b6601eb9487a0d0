"""An answer's code as a cell that runs in the user's notebook.

It is one function, so that `df`, `result` and the like leave the notebook's own variables alone.
"""

import ast
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from codeact.agent.workspace import column_types
from codeact.apps.api.jupyter.shell import variable_of
from codeact.apps.api.jupyter.statements import (
    as_statements,
    builds_on,
    indented,
    names_read,
    tree_of,
    without_writes,
)
from codeact.core.cell import kept_changes
from codeact.core.cell_tools import built_in_source
from codeact.core.errors import InputError
from codeact.core.events import Cell, Doubted, Event, Finished, Planned, Reused, Started
from codeact.core.settings.options import Settings
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.engine import Engine
from codeact.core.table.record import Table
from codeact.core.text import printable
from codeact.records import Question, questions_in
from codeact.render.code import kept_tables
from codeact.render.code.sql import SQL_SOURCE, connecting
from codeact.render.code.stacks import stack_keywords
from codeact.tables.stacking.sketches import sketches_of

MAX_SHOWN_CHARS = 70
_NOTICE = "# A model wrote this code, and here it runs with no sandbox: read it first."
_STOPPING = '''class Answered(BaseException):
    """Ends the code at its answer."""

def final_answer(value, note=""):
    raise Answered(value)

cannot_answer = final_answer'''
_KEEPING = """kept_tables = KeptTables(tables, {})
table_as_read = kept_tables.table_as_read

def keep_table(name, table):
    nonlocal df
    kept_tables.variables["df"] = df
    kept_tables.keep_table(name, table)
    df = kept_tables.variables["df"]"""
"""This `keep_table` sets the function's own `df`, and never the notebook's."""
_COPY_ON_WRITE = ("import pandas", '@pandas.option_context("mode.copy_on_write", True)')
"""With these lines, pandas 2 runs the function as it ran in the sandbox."""
_STAR = re.compile(r"(?m)^from [\w.]+ import \*.*\n")
"""An import of everything, which Python does not allow inside a function."""
_IMPORTS = {
    "Path": "from pathlib import Path",
    "codeact": "import codeact",
    "np": "import numpy as np",
    "pd": "import pandas as pd",
}


@dataclass(frozen=True)
class _Origin:
    """Where the notebook finds one table."""

    path: Path | None
    variable: str | None
    """With no path and no variable, it is a stream or a frame that has no name in the notebook."""
    place: int | None
    """The table's position in its file, if that holds several."""
    options: str
    engine: Engine | None
    stacked: tuple[Path, ...] = ()
    """The files of a stack."""
    database: str | None = None


class Origins:
    """How the notebook gets at each table, as it was read for the sandbox."""

    def __init__(self, memory: str) -> None:
        self.known: dict[str, _Origin] = {}
        self._readings: dict[str, ReadOptions] = {}
        self.memory = memory

    def note(
        self, tables: Sequence[Table], frames: Mapping[str, Any], reading: ReadOptions
    ) -> None:
        new = [table for table in tables if table.name not in self.known]
        for table in new:
            self._readings[table.name] = reading
            source, label = table.origin.file, table.origin.label
            beside = [t for t in new if (t.origin.file or t.origin.label) == (source or label)]
            content = source.content if source else None
            columns = {name for one in beside for name in one.data.column_names}
            names = [origin.file.name for origin in table.origins if origin.file] or [label]
            self.known[table.name] = _Origin(
                path=content.absolute() if isinstance(content, Path) else None,
                variable=variable_of(frames[label], label) if label in frames else None,
                place=table.origin.position,
                options=reading.for_files(names).as_arguments(
                    columns, bool(beside[0].origin.sheet)
                ),
                engine=table.engine,
                database=table.catalog.database if table.catalog else None,
            )
            if table.origin.stacked:
                self.known[table.name] = _stack_origin(table, reading)

    def correct(self, tables: Sequence[Table], reading: ReadOptions) -> None:
        """Note the tables anew whose files the user has had read in another way."""
        read = [table for table in tables if table.origins[0].file]
        for table in read:
            own = self._readings.get(table.name, reading)
            self._readings[table.name] = own.overridden_by(ReadOptions(per_file=reading.per_file))
            self.known.pop(table.name, None)
        for table in read:
            options = self._readings[table.name]
            self.note([one for one in read if self._readings[one.name] == options], {}, options)


def _stack_origin(table: Table, reading: ReadOptions) -> _Origin:
    options = reading.as_arguments(table.data.column_names, any(o.sheet for o in table.origins))
    is_totals = bool(table.totals_of)
    options += stack_keywords(column_types(table), sketches_of(table), table.fitting, is_totals)
    paths = dict.fromkeys(o.file.path for o in table.origins if o.file)
    return _Origin(None, None, None, options, table.engine, tuple(Path(p) for p in paths if p))


class CodeHistory:
    """A listener that keeps the conversation's code, without its prompts and values."""

    def __init__(self) -> None:
        self._events: list[Event] = []

    def __call__(self, event: Event) -> None:
        if isinstance(event, Finished):
            is_brief = len(event.text) <= MAX_SHOWN_CHARS and "\n" not in event.text
            self._events.append(replace(event, value=None, text=event.text if is_brief else ""))
        elif isinstance(event, Started | Planned | Cell | Reused | Doubted):
            self._events.append(event)

    def events(self) -> tuple[Event, ...]:
        return tuple(self._events)


def cell_for(events: Sequence[Event], origins: Origins, taken: Container[str]) -> str:
    """The cell for the last question among the events. `taken` holds the notebook's names."""
    questions = questions_in(events)
    question = questions[-1]
    if not question.steps:
        raise InputError("No code of this answer ran to its end. Its `.cells` has what was tried.")
    body = "\n".join(_body(questions))
    for origin in origins.known.values():
        if origin.path:
            staged = rf"""(["'])(\./)?data/{re.escape(origin.path.name)}\1"""
            body = re.sub(staged, _literal(origin.path).replace("\\", r"\\"), body)
    stars, body = _STAR.findall(body), _STAR.sub("", body)
    setup, parameters = _setup(body, origins)
    read = names_read(tree_of(f"{setup}\n{body}"))
    imports = "\n".join(line for name, line in _IMPORTS.items() if name in read)
    name = f"question_{len(questions)}"
    while name in taken or name in read:
        name += "_"
    arguments = ", ".join(parameters)
    lines = [
        f"# {' '.join(question.started.question.split())}",
        _NOTICE,
        *_caveats(question),
        *map(str.strip, stars),
        *(_COPY_ON_WRITE if version("pandas").startswith("2.") else ()),
        f"def {name}({arguments}):",
        indented("\n\n".join(filter(None, (imports, setup, body)))),
        f"\n\n{name}({arguments})",
    ]
    return printable("\n".join(lines))


def _setup(body: str, origins: Origins) -> tuple[str, list[str]]:
    """The code that gives the body what a sandbox would, and the variables that it needs."""
    read, helpers = names_read(tree_of(body)), [built_in_source(body)]
    queried = [one for one in origins.known.values() if one.engine and "sql" in read]
    if any(one.engine and one.engine.is_remote and not one.database for one in queried):
        raise InputError("This code queries the cluster through codeact. Its `.code` has the SQL.")
    if queried:
        helpers.append(SQL_SOURCE)
    if "except Answered" in body:
        helpers.append(_STOPPING)
    if re.search(r"""["'](\./)?out\b""", body):
        helpers.append('Path("out").mkdir(exist_ok=True)')
    loading, parameters = _loading("\n".join([*helpers, body]), origins)
    databases = {o.database: o.engine for o in origins.known.values() if o.database and o.engine}
    if queried or databases:
        taken = [name for name, origin in origins.known.items() if not origin.database]
        loading[:0] = connecting(databases, taken, Settings.timeout)
    return "\n\n".join(filter(None, ["\n".join(loading), *helpers])), parameters


def _caveats(question: Question) -> Iterator[str]:
    """Comment lines with what a reader of the cell must know about its answer."""
    end = question.finished
    if end.status not in ("answered", "unanswerable"):
        yield f"# It gave no answer to rely on: the status is {end.status}."
    elif end.basis == "copied":
        yield "# The model copied figures into it, so they will not follow new data."
    elif end.text and end.basis == "computed":
        yield f"# In the sandbox it gave: {' '.join(end.text.split())}"
    if any(re.search(r"\b(globals|locals|dir|vars)\(\)", step.code) for step in question.steps):
        yield "# It looks up its variables by name, which may work differently here."


def _body(questions: Sequence[Question]) -> Iterator[str]:
    """The last question's cells, after those of all earlier ones if it may build on any of them.

    Reading the code cannot show which earlier statements matter, so none of them is left out.
    """
    *earlier, last = questions
    changes_tables = (
        kept_changes(one.started, one.finished) == "all" or kept_tables.calls_table_functions(one)
        for one in earlier
    )
    if not (any(changes_tables) or builds_on(_code([last]), _code(earlier))):
        earlier = []
    keeps_tables = kept_tables.needs_kept_tables([*earlier, last])
    if keeps_tables:
        yield f"{kept_tables.kept_tables_source()}\n\n{_KEEPING}\n"
    for number, question in enumerate(earlier, 1):
        if question.steps:
            yield f"# From question {number}"
            yield from (without_writes(as_statements(step.code)) for step in question.steps)
            yield f"{kept_tables.end_of(question)}\n" if keeps_tables else ""
    yield from (as_statements(step.code, returns=step is last.steps[-1]) for step in last.steps)


def _code(questions: Sequence[Question]) -> str:
    return "\n".join(step.code for question in questions for step in question.steps)


def _loading(code: str, origins: Origins) -> tuple[list[str], list[str]]:
    """The lines that bind `df` and `tables`, and the notebook's variables that they need."""
    nodes, read = [*ast.walk(tree_of(code))], names_read(tree_of(code))
    keys = [
        node.slice.value
        for node in nodes
        if isinstance(node, ast.Subscript) and getattr(node.value, "id", "") == "tables"
        if isinstance(node.slice, ast.Constant)
    ]
    takes_all = sum(getattr(node, "id", "") == "tables" for node in nodes) > len(keys)
    first = next(iter(origins.known))
    sources, parameters = {}, []
    for name, origin in origins.known.items():
        if not (takes_all or name in keys or (name == first and "df" in read)):
            continue
        if origin.database:
            sources[name] = f"_databases.tables[{name!r}]"
            continue
        if origin.stacked:
            paths = ", ".join(map(_literal, origin.stacked))
            sources[name] = f"codeact.load_stack({paths}{origin.options})"
            continue
        if origin.path:
            source = _literal(origin.path)
        else:
            # Without a variable, the call fails with a name that says what to put there.
            source = origin.variable or re.sub(r"\W", "_", f"your_table_{name}")
            parameters.append(source)
        arguments = source + origin.options
        loader = "load_relation" if origin.engine and origin.path else "load"
        memory = "" if loader == "load" else f", memory={origins.memory!r}"
        sources[name] = (
            f"codeact.{loader}({arguments}{memory})"
            if origin.place is None
            else f"list(codeact.load_all({arguments}).values())[{origin.place}]"
        )
    if "tables" not in read:
        lines = [f"df = {source}" for source in sources.values()]
    else:
        lines = ["tables = {", *(f"    {name!r}: {s}," for name, s in sources.items()), "}"]
        if "df" in read:
            lines.append(f"df = tables[{first!r}]")
    return lines, [*dict.fromkeys(parameters)]


def _literal(path: Path) -> str:
    """The path as Python source, relative to the working folder if it lies inside that."""
    here = Path.cwd()
    return repr(str(path.relative_to(here) if path.is_relative_to(here) else path))
