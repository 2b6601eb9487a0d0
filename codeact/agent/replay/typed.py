"""Collects the constants that are typed into cells, each with the part that it plays."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from codeact.core.syntax import parse_cell

Constant = str | int | float
_COMPARING = ("eq", "ge", "le", "isin", "between", "get", "xs")
_PERIODS = {"M": "month", "Q": "quarter", "Y": "year", "W": "week"}
_MAKES_A_DATE = ("Timestamp", "date", "datetime")
# These two read the inside of a query, in SQL or in pandas' own language.
_COMPARED = re.compile(
    r"(?i)(\w+)(?:\([^()]*\)| FROM [^()]*\))?[\"`]?\s*(?:[<>=]?=)\s*(\d+)\b(?!\.)"
)
_LISTED = re.compile(r"(?i)\bin\s*[(\[]([^()\[\]]*)")


@dataclass
class Typed:
    texts: set[str] = field(default_factory=set)
    compared: set[tuple[str, int]] = field(default_factory=set)
    """Whole numbers that pick rows, each with the name that it is held against, such as `month`."""
    positions: set[tuple[str, int]] = field(default_factory=set)
    """Whole numbers that pick a row by its place, each with what the rows are grouped by."""
    lists: list[list[Constant]] = field(default_factory=list)
    divisors: set[float] = field(default_factory=set)


def typed_in(cells: Sequence[str]) -> Typed:
    trees = [tree for tree in map(parse_cell, cells) if tree]
    reader = _Reader()
    for tree in trees:
        reader.visit(tree)
    return reader.typed


class _Reader(ast.NodeVisitor):
    def __init__(self) -> None:
        self.typed = Typed()
        self._variables: dict[str, list[Constant]] = {}
        self._subjects: dict[str, str] = {}
        """What each variable holds or is grouped by, such as `month`."""

    def visit_Assign(self, node: ast.Assign) -> None:
        if ast.unparse(node.targets[0]) == "note":
            return
        self.generic_visit(node)
        for target in node.targets:
            if isinstance(target, ast.Name):
                subject = _subject(node.value)
                self._subjects[target.id] = self._subjects.get(subject, subject)
                self._variables[target.id] = self._values(node.value)
            elif isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
                for name, value in zip(target.elts, node.value.elts, strict=False):
                    self._variables[ast.unparse(name)] = self._values(value)

    def visit_Constant(self, node: ast.Constant) -> None:
        if not isinstance(text := node.value, str):
            return
        self.typed.texts |= {text, *_quoted_in(text)}
        self.typed.compared |= {(name, int(number)) for name, number in _COMPARED.findall(text)}
        self.typed.lists += [[*_quoted_in(items)] for items in _LISTED.findall(text)]
        if re.search(r"(?i)\bselect\b", text):
            self.typed.divisors |= {*map(float, re.findall(r"\)\s*/\s*(\d+(?:\.0)?)\b", text))}

    def visit_Compare(self, node: ast.Compare) -> None:
        for other in node.comparators:
            self._compare(_subject(node.left), other)
            self._compare(_subject(other), node.left)
        if isinstance(node.ops[0], ast.Lt):  # `month < 4` ends with the month 3.
            self._compare(_subject(node.left), node.comparators[0], offset=-1)
        self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> None:
        if getattr(node.value, "attr", "") != "iloc":
            self._compare(_subject(node.value), node.slice)
        elif isinstance(node.slice, ast.Constant) and type(node.slice.value) is int:
            subject = _subject(node.value)
            self.typed.positions.add((self._subjects.get(subject, subject), node.slice.value))
        self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> None:
        is_midpoint = isinstance(node.left, ast.BinOp) and self._values(node.right) == [2]
        if isinstance(node.op, ast.Div | ast.FloorDiv) and not is_midpoint:
            self._divide(node.right)
        self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> None:
        called = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        named = {keyword.arg: keyword.value for keyword in node.keywords}
        if called == "final_answer":  # A replay keeps only the lasting sentences of a note.
            for value in [*node.args[:1], *filter(None, [named.get("value")])]:
                self.visit(value)
            return
        for argument in node.args:
            if called in _COMPARING:
                self._compare(_subject(node), argument)
            elif called in ("div", "divide"):
                self._divide(argument)
        if "column" in named and "value" in named:  # A tool plan's filter has this form.
            self._compare("".join(map(str, self._values(named["column"]))), named["value"])
        for unit in {"year", "month"} & named.keys():
            self._compare(str(unit), named[unit])
        parts = [part for argument in node.args for part in self._values(argument)]
        if called in _MAKES_A_DATE and [*map(type, parts[:3])] == [int] * 3:
            self.typed.texts.add("-".join(str(part).zfill(2) for part in parts[:3]))
        if called == "range":
            self.typed.lists.append(self._values(node))
        self.generic_visit(node)

    def visit_List(self, node: ast.List | ast.Tuple | ast.Set) -> None:
        self.typed.lists.append(self._values(node))
        self.generic_visit(node)

    visit_Tuple = visit_Set = visit_List

    def visit_Dict(self, node: ast.Dict) -> None:
        self.typed.lists.append([value for key in node.keys if key for value in self._values(key)])
        self.generic_visit(node)

    def _compare(self, subject: str, node: ast.expr, offset: int = 0) -> None:
        if len(values := self._values(node)) == 1 and type(values[0]) is int:
            for name in (subject, self._subjects.get(subject, subject)):
                self.typed.compared.add((name, int(values[0]) + offset))

    def _divide(self, node: ast.expr) -> None:
        self.typed.divisors |= {one for one in self._values(node) if not isinstance(one, str)}

    def _values(self, node: ast.expr) -> list[Constant]:
        """Return the constants that an expression stands for, or none if it is computed."""
        match node:
            case ast.Constant(str() | int() | float() as value):
                return [value]
            case ast.Name(name):
                return self._variables.get(name, [])
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return [value for item in items for value in self._values(item)]
            case ast.Call(ast.Name("range"), [ast.Constant(int(start)), ast.Constant(int(stop))]):
                return [*range(start, min(stop, start + 400))]
        return []


def _subject(node: ast.expr) -> str:
    """Return the last name in an expression that says what its values are."""
    match node:
        case ast.Attribute(value, "loc" | "iloc" | "at" | "dt" | "values"):
            return _subject(value)
        case ast.Call(ast.Attribute(_, "to_period" | "resample"), [ast.Constant(str(rule)), *_]):
            return _PERIODS.get(rule[:1], "")
        case ast.Call(ast.Attribute(value, "groupby"), [by, *_]):
            return _subject(by)
        case ast.Call(ast.Attribute(value)):
            return _subject(value)
        case ast.Attribute(ast.Call(ast.Attribute(_, "groupby" | "resample")) as groups):
            return _subject(groups)
        case ast.Subscript(ast.Call(ast.Attribute(_, "groupby" | "resample")) as groups):
            return _subject(groups)
        case ast.Name(name) | ast.Attribute(_, name) | ast.Constant(str(name)):
            return name
        case ast.Subscript(_, ast.Constant(str(name))):
            return name
    return ""


def _quoted_in(text: str) -> Iterator[str]:
    return (single or double for single, double in re.findall(r"""'([^']*)'|"([^"]*)\"""", text))
