"""An answer's code as a cell that runs in the user's notebook.

It is one function, so that `df`, `result` and the like leave the notebook's own variables alone.
"""

import ast
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from codeact.apps.api.jupyter.needs import names_read, needed
from codeact.apps.api.jupyter.shell import variable_of
from codeact.core.cell_tools import built_in_source
from codeact.core.errors import InputError
from codeact.core.events import Cell, Doubted, Event, Finished, Planned, Reused, Started
from codeact.core.settings.read_options import Reading
from codeact.core.syntax import parse_cell
from codeact.core.table.engine import Engine
from codeact.core.table.record import Table
from codeact.core.text import printable
from codeact.records import Question, questions_in
from codeact.render.code.sql import SQL_SOURCE
from codeact.review.grounding.expressions import ENDINGS

MAX_SHOWN_CHARS = 70
_NOTICE = "# A model wrote this code, and here it runs with no sandbox: read it first."
_STOPPING = '''class Answered(BaseException):
    """Ends the code at its answer."""

def final_answer(value, note=""):
    raise Answered(value)

cannot_answer = final_answer'''
_STAR = re.compile(r"(?m)^from [\w.]+ import \*.*\n")
"""No function may hold such an import."""
_IMPORTS = {
    "Path": "from pathlib import Path",
    "codeact": "import codeact",
    "np": "import numpy as np",
    "pd": "import pandas as pd",
}


@dataclass(frozen=True)
class _Origin:
    path: Path | None
    variable: str | None
    """Neither, for a stream or a frame that the notebook has no name for."""
    place: int | None
    """Among the tables of its source, if there are several."""
    options: str
    engine: Engine | None


class Origins:
    """How the notebook gets at each table, as it was read for the sandbox."""

    def __init__(self, memory: str) -> None:
        self.known: dict[str, _Origin] = {}
        self.memory = memory

    def note(self, tables: Sequence[Table], frames: Mapping[str, Any], reading: Reading) -> None:
        new = [table for table in tables if table.name not in self.known]
        for table in new:
            source, label = table.origin.file, table.origin.label
            beside = [t for t in new if (t.origin.file or t.origin.label) == (source or label)]
            content = source.content if source else None
            columns = {name for one in beside for name in one.data.column_names}
            self.known[table.name] = _Origin(
                path=content.absolute() if isinstance(content, Path) else None,
                variable=variable_of(frames[label], label) if label in frames else None,
                place=table.origin.position,
                options=reading.as_arguments(columns, bool(beside[0].origin.sheet)),
                engine=table.engine,
            )


class Past:
    """Keeps what a cell is made from: the conversation's code, without its prompts and values."""

    def __init__(self) -> None:
        self._events: list[Event] = []

    def __call__(self, event: Event) -> None:
        if isinstance(event, Finished):
            is_brief = len(event.text) <= MAX_SHOWN_CHARS and "\n" not in event.text
            self._events.append(replace(event, value=None, text=event.text * is_brief))
        elif isinstance(event, Started | Planned | Cell | Reused | Doubted):
            self._events.append(event)

    def events(self) -> tuple[Event, ...]:
        return tuple(self._events)


def cell_for(events: Sequence[Event], origins: Origins, taken: Container[str]) -> str:
    """For the last question among the events. `taken` holds the notebook's names."""
    *earlier, question = questions_in(events)
    if not question.steps:
        raise InputError("No code of this answer ran to its end. Its `.cells` has what was tried.")
    body = "\n".join(_body(earlier, question))
    for origin in origins.known.values():
        if origin.path:
            staged = rf"""(["'])(\./)?data/{re.escape(origin.path.name)}\1"""
            body = re.sub(staged, _literal(origin.path).replace("\\", r"\\"), body)
    stars, body = _STAR.findall(body), _STAR.sub("", body)
    read = names_read(_tree(body))
    engines = [o.engine for o in origins.known.values() if o.engine and "sql" in read]
    if any(engine.is_remote for engine in engines):
        raise InputError("This code queries the cluster through codeact. Its `.code` has the SQL.")
    sql = SQL_SOURCE if engines else ""
    loading, parameters = _loading(f"{body}\n{sql}", read | {"tables"} if sql else read, origins)
    loading += [f"\n{sql}"] * bool(sql)
    writes = bool(re.search(r"""["'](\./)?out\b""", body))
    loading += ['Path("out").mkdir(exist_ok=True)'] * writes
    tools = built_in_source(body)
    read |= names_read(_tree("\n".join([tools, *loading])))
    imports = "\n".join(line for name, line in _IMPORTS.items() if name in read)
    stopping = _STOPPING * ("except Answered" in body)
    inside = "\n\n".join(filter(None, (imports, tools, stopping, "\n".join(loading), body)))
    name = f"question_{len(earlier) + 1}"
    while name in taken or name in read:
        name += "_"
    arguments = ", ".join(parameters)
    lines = [
        f"# {' '.join(question.started.question.split())}",
        _NOTICE,
        *_caveats(question),
        *map(str.strip, stars),
        f"def {name}({arguments}):",
        _indented(inside),
        f"\n\n{name}({arguments})",
    ]
    return printable("\n".join(lines))


def _caveats(question: Question) -> Iterator[str]:
    end = question.finished
    if end.status not in ("answered", "unanswerable"):
        yield f"# It gave no answer to rely on: the status is {end.status}."
    elif end.basis == "copied":
        yield "# The model copied figures into it, so they will not follow new data."
    elif end.text and end.basis == "computed":
        yield f"# In the sandbox it gave: {' '.join(end.text.split())}"
    if any(re.search(r"\b(globals|locals|dir|vars)\(\)", step.code) for step in question.steps):
        yield "# It looks up its variables by name, which may work differently here."


def _body(earlier: Sequence[Question], question: Question) -> Iterator[str]:
    last = question.steps[-1]
    before = [
        (number, part)
        for number, one in enumerate(earlier, 1)
        for step in one.steps
        for part in _parts(step.code)
    ]
    own = [part for step in question.steps[:-1] for part in _parts(step.code)]
    own += _parts(last.code, is_last=True)
    keeps = needed([_tree(part) for _, part in before], [*map(_tree, own)])
    heading = None
    for (number, part), is_kept in zip(before, keeps, strict=True):
        if is_kept:
            if number != heading:
                yield "\n" * bool(heading) + f"# From question {number}"
            heading = number
            yield part.lstrip("\n")
    yield from [""] * bool(heading) + own


def _parts(code: str, is_last: bool = False) -> list[str]:
    """A cell's statements, each with its comments. The last cell returns its answer. In another,
    an answer only ends that cell, as it does in the sandbox."""
    code = re.sub(r"\r\n?", "\n", code)
    if not (tree := parse_cell(code)):
        return [code]
    lines, ends = code.split("\n"), [at for at, node in enumerate(tree.body) if _ending(node)]
    statements = tree.body[: ends[0] + 1] if ends else tree.body
    nodes = [node for statement in statements for node in ast.walk(statement)]
    plain = [*_endings(statements)] if is_last else [*filter(_ending, statements)]
    calls = [n for n in nodes if isinstance(n, ast.Call) and getattr(n.func, "id", "") in ENDINGS]
    edits: list[tuple[ast.stmt, str]] = [
        (node, f"nonlocal {', '.join(node.names)}")  # its globals are now the function's
        for node in nodes
        if isinstance(node, ast.Global)
    ]
    if len(calls) > len(plain):
        then = " as end:\n    return end.args[0]" if is_last else ":\n    pass"
        return [f"try:\n{_indented(_edited(lines, edits))}\nexcept Answered{then}"]
    if is_last:
        edits += [(node, f"return {_given(node, code)}") for node in plain]
        return _statements(_edited(lines, edits))
    if plain:
        given = _given(plain[0], code)  # which may change something, as a random draw does
        edits.append((plain[0], given * ("(" in given)))
        lines = lines[: plain[0].end_lineno]
    return _statements(_edited(lines, edits))


def _statements(code: str) -> list[str]:
    if not (tree := parse_cell(code)):
        return [code]
    lines = code.split("\n")
    starts = {node.lineno for node in tree.body if node.col_offset}  # after a semicolon
    ends = sorted({node.end_lineno or 0 for node in tree.body} - starts | _joined(tree, starts))
    return ["\n".join(lines[start:end]) for start, end in zip([0, *ends], ends, strict=False)]


def _joined(tree: ast.Module, starts: set[int]) -> set[int]:
    """The lines that hold a semicolon, and on which no statement goes on."""
    return starts - {node.lineno for node in tree.body if node.lineno != node.end_lineno}


def _ending(node: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Name(name), arguments, keywords)) if name in ENDINGS:
            is_spread = any(isinstance(one, ast.Starred) for one in arguments)
            return not is_spread and all(one.arg for one in keywords)
    return False


def _endings(nodes: Sequence[ast.AST]) -> Iterator[ast.stmt]:
    """Those that `return` can stand in for."""
    for node in nodes:
        if isinstance(node, ast.Expr) and _ending(node):
            yield node
        elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield from _endings([*ast.iter_child_nodes(node)])


def _given(ending: ast.stmt, code: str) -> str:
    assert isinstance(ending, ast.Expr) and isinstance(ending.value, ast.Call)
    call = ending.value
    values = [*call.args, *(one.value for one in call.keywords if one.arg != "note")]
    text = ast.get_source_segment(code, values[0]) or "" if values else "None"
    return text if parse_cell(f"_ = {text}") else f"({text})"


def _edited(lines: Sequence[str], edits: Sequence[tuple[ast.stmt, str]]) -> str:
    made = [line.encode() for line in lines]  # a column counts bytes
    for node, text in sorted(edits, key=lambda e: (e[0].lineno, e[0].col_offset), reverse=True):
        first, last = node.lineno - 1, (node.end_lineno or 0) - 1
        before, after = made[first][: node.col_offset], made[last][node.end_col_offset :]
        made[first : last + 1] = [before + text.encode() + after * bool(text)]
    return b"\n".join(made).decode()


def _indented(code: str) -> str:
    """But for the lines inside a text, which that would change."""
    texts = (n for n in ast.walk(_tree(code)) if isinstance(n, ast.Constant | ast.JoinedStr))
    inside = {at for node in texts for at in range(node.lineno, node.end_lineno or 0)}
    lines = enumerate(code.split("\n"))
    return "\n".join(line if at in inside or not line else f"    {line}" for at, line in lines)


def _tree(code: str) -> ast.Module:
    return parse_cell(code) or ast.Module([], [])


def _loading(body: str, read: set[str], origins: Origins) -> tuple[list[str], list[str]]:
    """The lines that bind `df` and `tables`, and the notebook's variables that they need."""
    nodes = [*ast.walk(_tree(body))]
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
        if origin.path:
            source = _literal(origin.path)
        else:
            # Without a variable, the call fails with a name that says what to put there.
            source = origin.variable or re.sub(r"\W", "_", f"your_table_{name}")
            parameters.append(source)
        arguments = source + origin.options
        loader = "load_relation" if origin.engine and origin.path else "load"
        memory = f", memory={origins.memory!r}" * (loader != "load")
        sources[name] = (
            f"codeact.{loader}({arguments}{memory})"
            if origin.place is None
            else f"list(codeact.load_all({arguments}).values())[{origin.place}]"
        )
    if "tables" not in read:
        lines = [f"df = {source}" for source in sources.values()]
    else:
        lines = ["tables = {", *(f"    {name!r}: {s}," for name, s in sources.items()), "}"]
        lines += [f"df = tables[{first!r}]"] * ("df" in read)
    return lines, [*dict.fromkeys(parameters)]


def _literal(path: Path) -> str:
    here = Path.cwd()
    return repr(str(path.relative_to(here) if path.is_relative_to(here) else path))
