"""Follows the user's data through the cells' syntax trees. Nothing here runs the model's code.

The sandbox reports which statements and blocks began to run, so a branch that was not taken
binds nothing. Inside functions, every branch may have run.
"""

import ast
import contextlib
import copy
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from codeact.core.cell import Keeps
from codeact.core.cell_tools import BUILT_IN
from codeact.core.syntax import parse_cell
from codeact.review.grounding.expressions import ENDINGS, PRINTERS, Expressions, called_name
from codeact.review.grounding.lineage import (
    DATA,
    RANDOM,
    TYPED,
    Binding,
    CodeLine,
    Constant,
    Definition,
    Lineage,
    Namespace,
    joined,
)

MAX_STEPS = 200_000
MAX_DEPTH = 6
_TABLES = ("df", "tables")


@dataclass
class CellFlow:
    """What the analysis found in one cell."""

    shown: dict[int, Lineage] = field(default_factory=dict)
    """For each line, the lineage of what it may have printed."""
    endings: dict[int, tuple[Lineage, Lineage]] = field(default_factory=dict)
    """For each line that calls `final_answer`, the lineage of the value and of the note."""
    read: Lineage = TYPED
    """Whether the cell touched the data, and the places that its variables came from."""
    random_columns: dict[int, str] = field(default_factory=dict)
    drawn: list[tuple[range, Lineage]] = field(default_factory=list)
    """The values that went into charts, each with the lines of its statement."""
    typed: frozenset[Constant] = frozenset()
    """The constants in the values that the cell read, also in variables of earlier cells."""
    saved: Lineage | None = None
    """The lineage of the frames that the cell wrote to files."""


class _TooLong(Exception):
    pass


class Flow(Expressions):
    """The lineage of one kernel's variables, which `follow` updates cell by cell."""

    def __init__(self) -> None:
        names = dict.fromkeys(("pd", "np", *PRINTERS, *ENDINGS, *BUILT_IN), TYPED)
        names |= {"df": DATA, "tables": DATA}
        self._globals = Namespace(names={name: Binding(value) for name, value in names.items()})
        self._libraries = {"pd", "np"}
        self.cell = -1
        self._kept = {name: Binding(DATA) for name in _TABLES}
        """The tables as each question starts with them."""
        self._marked: tuple[tuple[str, Lineage], ...] = ()
        """The frames that the open question has passed to `keep_table`, each with its name."""
        self.first_table = ""
        """The name of the table that is also `df`."""

    def end_question(self, keeps: Keeps) -> None:
        """Forget the changes to the tables that do not outlive the question."""
        names = self._globals.names
        kept = {
            name: copy.copy((names if keeps == "all" else self._kept)[name]) for name in _TABLES
        }
        for table, lineage in () if keeps == "none" else self._marked:
            self._keep(kept, table, lineage)
        self._kept = kept
        if keeps != "all" or self._marked:
            names.update({name: copy.copy(binding) for name, binding in kept.items()})
        self._marked = ()

    def _keep(self, names: dict[str, Binding], table: str, lineage: Lineage) -> None:
        """Put a frame in a table's place. A typed frame does not become data by being kept."""
        table = self.first_table if table == "df" else table
        tables = names["tables"]
        tables.made_up = {name: part for name, part in tables.made_up.items() if name != table}
        if lineage.made_up and table:
            tables.made_up[table] = lineage
            if table == self.first_table:
                names["df"] = Binding(lineage)
        else:
            for name in _TABLES:
                names[name].lineage |= lineage

    def follow(
        self, code: str, reached: Sequence[tuple[int, int]], failed: bool, undone: Sequence[str]
    ) -> CellFlow:
        """Analyse the next cell. `undone` names the variables that were put back after it."""
        self.cell += 1
        self.scope, self.control = self._globals, TYPED
        self._trace, self._steps = CellFlow(), 0
        self._reached = None if code.startswith("%%") else set(reached)
        self._certain, self._callers = True, list[Definition]()
        self._lines: range = range(0)
        self._returned = TYPED
        names, marked = self._globals.names, self._marked
        before = {name: copy.copy(names[name]) for name in (*_TABLES, *undone) if name in names}
        tree = parse_cell(code)
        body = [node for node in tree.body if self._ran([node])] if tree else []
        if failed and body and not hasattr(body[-1], "body"):
            body.pop()  # The last statement raised before it bound anything.
        try:
            self._block(body)
        except (_TooLong, RecursionError):
            tree = None
        if tree is None and not (failed and not reached):
            # What cannot be followed counts as data: a false alarm is worse than a miss here.
            named = set(re.findall(r"\w+", code)) & self._globals.names.keys()
            for name in named - self._libraries - PRINTERS - ENDINGS:
                self._globals.names[name] = Binding(DATA)
            self._trace = CellFlow(read=DATA)
        if undone:
            names.update(before)
            self._marked = marked
        if not self._trace.drawn:  # Only a chart needs these, and they take memory.
            self._trace.typed = frozenset()
        return self._trace

    def visit(self, found: Lineage) -> Lineage:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise _TooLong
        read = self._trace.read
        if not found.typed <= self._trace.typed:
            self._trace.typed |= found.typed
        if found.derived > read.derived or not found.places <= read.places:
            self._trace.read = read | Lineage(found.derived, places=found.places)
        return found

    def _here(self, value: Lineage) -> Lineage:
        places: frozenset[CodeLine] = frozenset((self.cell, line) for line in self._lines)
        return value.chosen_by(self.control) | Lineage(places=places)

    def show(self, value: Lineage) -> None:
        for line in self._lines:
            self._trace.shown[line] = self._trace.shown.get(line, TYPED) | self._here(value)

    def draw(self, values: Lineage) -> None:
        # A loop over the data does not make what it draws data.
        places = self._here(values).places
        if (drawn := (self._lines, values | Lineage(places=places))) not in self._trace.drawn:
            self._trace.drawn.append(drawn)

    def save(self, table: Lineage) -> None:
        self._trace.saved = (self._trace.saved or TYPED) | table

    def end(self, value: Lineage, note: Lineage) -> None:
        for line in self._lines:
            old_value, old_note = self._trace.endings.get(line, (TYPED, TYPED))
            self._trace.endings[line] = (old_value | self._here(value), old_note | note)

    def bind(self, target: ast.expr, value: Lineage) -> None:
        match target:
            case ast.Name():
                self._name(target.id, value)
            case ast.Tuple() | ast.List():
                for part in target.elts:
                    self.bind(part, value)
            case ast.Starred():
                self.bind(target.value, value)
            case ast.Subscript():
                self._set_part(target, value)
            case ast.Attribute():
                self.change(target.value, value)

    def _name(self, name: str, value: Lineage) -> None:
        self._libraries.discard(name)
        old = None if self._certain else self.scope.find(name)
        self.scope.bind(name, Binding(self._here(value) | (old.lineage if old else TYPED)))

    def _set_part(self, target: ast.Subscript, value: Lineage) -> None:
        key, name = self.value(target.slice), getattr(target.slice, "value", None)
        if isinstance(target.value, ast.Name) and isinstance(name, str):
            whole = self.variable(target.value)
            whole.made_up = {other: part for other, part in whole.made_up.items() if other != name}
            if value.made_up and whole.lineage.derived:
                whole.made_up[name] = self._here(value)
            if value.random and whole.lineage.derived and self._lines:
                self._trace.random_columns[self._lines[0]] = name
        if isinstance(name, str) and not value.derived and self.value(target.value).derived:
            value |= Lineage(amounts=value.numbers)
        # Values that are set where a condition holds are a mapping.
        mapped = key.derived and self.value(target.value).derived
        self.change(target.value, (value | key).computed() if mapped else value.chosen_by(key))

    def change(self, target: ast.expr, value: Lineage) -> None:
        name = _root(target)
        if name and name not in self._libraries and (variable := self.scope.find(name)):
            variable.lineage |= self._here(value)

    def invoke(
        self, function: Definition, given: Sequence[Binding], named: dict[str | None, Binding]
    ) -> Lineage:
        everything = joined(*(variable.lineage for variable in (*given, *named.values())))
        if function in self._callers or len(self._callers) >= MAX_DEPTH:
            return (everything | DATA).computed()
        spec = function.node.args
        state = self.scope, self.control, self._reached, self._certain, self._returned, self._lines
        self.scope = Namespace(function.scope)
        self._reached, self._certain, self._returned = None, True, TYPED
        self._callers.append(function)
        try:
            ordered = [*spec.posonlyargs, *spec.args]
            defaults = [
                *zip(reversed(ordered), reversed(spec.defaults), strict=False),
                *zip(spec.kwonlyargs, spec.kw_defaults, strict=True),
            ]
            rest = filter(None, (*ordered, spec.vararg, spec.kwarg))
            names = {parameter.arg: Binding(everything) for parameter in rest}
            names |= {parameter.arg: Binding(self.value(node)) for parameter, node in defaults}
            names |= {parameter.arg: one for parameter, one in zip(ordered, given, strict=False)}
            self.scope.names = names | {name: one for name, one in named.items() if name}
            if isinstance(function.node, ast.Lambda):
                return self.value(function.node.body)
            self._block(function.node.body)
            return self._returned
        finally:
            self._callers.pop()
            self.scope, self.control, self._reached, self._certain = state[:4]
            self._returned, self._lines = state[4:]

    def _ran(self, block: Sequence[ast.stmt]) -> bool:
        return self._reached is None or (block[0].lineno, block[0].col_offset) in self._reached

    def _block(self, block: Sequence[ast.stmt]) -> None:
        for node in block:
            # A function from an earlier cell works on behalf of the line that called it.
            if not self._callers or self._callers[-1].cell == self.cell:
                inner = getattr(node, "body", None)
                last = max(node.lineno, inner[0].lineno - 1) if inner else node.end_lineno
                self._lines = range(node.lineno, (last or node.lineno) + 1)
            self._statement(node)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign():
                for target in node.targets:
                    self._assign(target, node.value)
            case ast.AnnAssign(value=ast.expr() as value):
                self._assign(node.target, value)
            case ast.AugAssign():
                self.bind(node.target, self.operation(node.target, node.op, node.value))
            case ast.Expr():
                self._effect(node.value)
            case ast.Return():
                self._returned |= self._here(self.value(node.value))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                function = Definition(node, self.cell, self.scope)
                self._name(node.name, Lineage(functions=frozenset([function])))
            case ast.ClassDef():
                self._name(node.name, DATA)
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    name = alias.asname or alias.name.partition(".")[0]
                    is_random = "random" in (name, alias.name, getattr(node, "module", None))
                    self._name(name, RANDOM if is_random else TYPED)
                    self._libraries.add(name)
            case ast.Global() | ast.Nonlocal():
                self.scope.shared.update(node.names)
            case ast.With() | ast.AsyncWith():
                for item in node.items:
                    self.bind(item.optional_vars or ast.Tuple([]), self.value(item.context_expr))
                self._block(node.body)
            case ast.If():
                self._branches(node, self._here(self.value(node.test)), [node.body, node.orelse])
            case ast.Match():
                subject = self._here(self.value(node.subject))
                for part in (part for case in node.cases for part in ast.walk(case.pattern)):
                    self._name(getattr(part, "name", None) or "_", subject)
                self._branches(node, subject, [case.body for case in node.cases])
            case ast.For() | ast.AsyncFor() | ast.While():
                self._loop(node)
            case ast.Try() | ast.TryStar():
                self._try(node)
            case _:
                self.value(node)

    def _assign(self, target: ast.expr, node: ast.expr) -> None:
        targets, parts = getattr(target, "elts", ()), getattr(node, "elts", ())
        if targets and len(targets) == len(parts):
            for one, value in zip(targets, [*map(self.value, parts)], strict=True):
                self.bind(one, value)
            return
        variable = self.variable(node)
        self.show(variable.lineage)
        same = isinstance(target, ast.Name) and isinstance(node, ast.Name)
        if same and self._certain and not self.control.derived:
            variable.lineage = self._here(variable.lineage)
            self.scope.bind(ast.unparse(target), variable)
        else:
            self.bind(target, variable.lineage)

    def _effect(self, node: ast.expr) -> None:
        self.show(value := self.value(node))
        if isinstance(node, ast.Yield | ast.YieldFrom):
            self._returned |= self._here(value)
        if not isinstance(node, ast.Call) or called_name(node) in PRINTERS | ENDINGS:
            return
        # A call whose result is dropped is there to change something: `model.fit(rows)`.
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        if called_name(node) == "keep_table" and arguments:
            table = getattr(arguments[0], "value", "")
            marked = table if isinstance(table, str) else "", self._here(self.value(arguments[-1]))
            self._marked += (marked,)
            self._keep(self._globals.names, *marked)
            return
        in_place = any(keyword.arg == "inplace" for keyword in node.keywords)
        for target in (node.func, *arguments):
            known = self.scope.find(_root(target) or "")
            own = known.lineage if known else DATA
            blank = not (own.derived or own.numbers or own.made_up or own.functions)
            if (value.derived and blank) or (in_place and target is node.func):
                self.change(target, value.computed())

    @contextlib.contextmanager
    def _under(self, control: Lineage, certain: bool) -> Iterator[None]:
        outer = self.control, self._certain
        self.control, self._certain = self.control | control, self._certain and certain
        try:
            yield
        finally:
            self.control, self._certain = outer

    def _branches(self, node: ast.stmt, test: Lineage, blocks: list[list[ast.stmt]]) -> None:
        for block in filter(None, blocks):
            with self._under(test, certain=self._reached is not None):
                if self._ran(block):
                    self._block(block)
                else:
                    self._skipped(block)
        if test.derived and any(map(_exits, ast.walk(node))):
            self.control |= test  # What follows runs only because this branch did not exit.

    def _skipped(self, block: list[ast.stmt]) -> None:
        """Mark the names that a skipped block would have set: the data kept their values."""
        for part in (part for node in block for part in ast.walk(node)):
            stored = isinstance(getattr(part, "ctx", None), ast.Store)
            is_effect = isinstance(part, ast.Expr) and isinstance(part.value, ast.Call)
            name = _root(getattr(part, "value", part)) if stored or is_effect else None
            known = self.scope.find(name) if name and name not in self._libraries else None
            if name and known and name not in PRINTERS | ENDINGS and not known.lineage.functions:
                known.lineage = known.lineage.chosen_by(self.control)

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        lines = self._lines
        for _ in range(2):  # The second round sees what the first one bound.
            self._lines = lines
            items = self._here(self.value(node.test if isinstance(node, ast.While) else node.iter))
            if not isinstance(node, ast.While):
                self.bind(node.target, items)
            with self._under(items, certain=False):
                (self._block if self._ran(node.body) else self._skipped)(node.body)
                left = self.control
                self._skipped([node])  # The data may have decided which round was the last.
        if any(_exits(part, loop=False) for part in ast.walk(node)):
            self.control = left
        self._branches(ast.Pass(), left, [node.orelse])

    def _try(self, node: ast.Try | ast.TryStar) -> None:
        caught = [handler for handler in node.handlers if self._ran(handler.body)]
        names = (p for part in node.body for p in ast.walk(part) if isinstance(p, ast.Name))
        tried = joined(*(self.value(name) for name in names if self.scope.find(name.id)))
        # Whether the data raises an error is a finding too, but only in words: see `chosen_by`.
        test = Lineage(tried.derived and bool(node.handlers))
        with self._under(test, certain=not caught):
            self._block(node.body)
        for handler in caught:
            self._name(handler.name or "_", test)
        self._branches(ast.Pass(), test, [*(handler.body for handler in caught), node.orelse])
        self._block(node.finalbody)


def _root(node: ast.AST) -> str | None:
    """Return the name that an expression such as `a.b[0].c()` starts from."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def _exits(node: ast.AST, loop: bool = True) -> bool:
    if isinstance(node, ast.Call):
        return called_name(node) == "final_answer"
    return isinstance(node, ast.Return) or (loop and isinstance(node, ast.Break | ast.Continue))
