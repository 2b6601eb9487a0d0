"""The cells that make a kernel's state again, and what to tell the model when they cannot."""

import ast
import re
import warnings
from dataclasses import dataclass

from codeact.kernel.link import Result

MAX_NAMED = 20

_BY_CHANCE = re.compile(r"\b(random|sample|shuffle|uuid\d?|now|today)\b")
_CHANGES = re.compile(
    r"\.(append|extend|insert|add|update|setdefault|pop\w*|remove|discard|clear|sort|reverse)\("
    r"|inplace=True"
)


@dataclass(frozen=True, slots=True)
class PastCell:
    """One that ran to its own end. If it raised, it has left variables behind too."""

    code: str
    failed: bool
    seconds: float
    output: int
    """A hash."""


class Past:
    def __init__(self) -> None:
        self.cells: list[PastCell] = []
        self.unsure: set[str] = set()
        """Earlier variables that a stopped cell may have changed. No rerun does the same."""
        self._is_repeatable = True
        self._names: dict[str, None] = {}

    def record(self, code: str, result: Result, seconds: float) -> None:
        statements = _statements(code) if result.stopped or self.unsure else []
        if result.stopped:
            self.unsure |= {name for part in statements for name in _changed(part)} & {*self._names}
        elif result.reached or not result.error:
            self.cells.append(PastCell(code, bool(result.error), seconds, _hashed(result)))
            self._is_repeatable &= not result.threads  # one may be what brings the kernel down
            for statement in statements:
                self._is_repeatable &= not self.unsure & _read(statement)
                if isinstance(statement, ast.Assign) and not result.error:
                    self.unsure -= _changed(statement)
        # A name that no code spells out may have been made from the data.
        self._names |= dict.fromkeys(name for name in result.names if name in code)

    def can_rerun(self, seconds: float) -> bool:
        return self._is_repeatable and sum(cell.seconds for cell in self.cells) <= seconds

    def restored(self, results: list[Result]) -> str:
        """Given what the cells came to when they ran again."""
        back = {name for result in results for name in result.names} - self.unsure
        lost = _listed([name for name in self._names if name not in back])
        self._names, self.unsure = {name: None for name in self._names if name in back}, set()
        has_changed = any(
            _BY_CHANCE.search(cell.code) or cell.output != _hashed(result)
            for cell, result in zip(self.cells, results, strict=True)
        )
        return (
            f"The tables and the variables of earlier cells are back{lost and ', except'}{lost}."
            + " Those that come from chance or the clock may have changed." * has_changed
        )

    def lost(self) -> str:
        names = _listed([*self._names])
        self.cells, self._names, self.unsure, self._is_repeatable = [], {}, set(), True
        return f"The tables are as they were first read, and all other variables are lost{names}."


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMED} more" * (len(names) > MAX_NAMED)
    return f": {', '.join(names[:MAX_NAMED])}{more}" if names else ""


def _hashed(result: Result) -> int:
    return hash(re.sub(r" at 0x[0-9a-f]+|ipykernel_\d+", "", result.output))


def _statements(code: str) -> list[ast.stmt]:
    """IPython's own lines are no Python; then each word is taken as both read and changed."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        words = set(re.findall(r"\w+", code))
        return [ast.AugAssign(ast.Name(w, ast.Store()), ast.Add(), ast.Constant(0)) for w in words]


def _read(statement: ast.stmt) -> set[str]:
    nodes = list(ast.walk(statement))
    updated = [node.target for node in nodes if isinstance(node, ast.AugAssign)]
    names = (node for node in nodes if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load) or name in updated}


def _changed(statement: ast.stmt) -> set[str]:
    changed = set()
    for node in ast.walk(statement):
        is_bound = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
        is_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
        if is_bound or (is_call and _CHANGES.search(ast.unparse(node))):
            while isinstance(node, ast.Expr | ast.Attribute | ast.Subscript | ast.Call):
                node = node.func if isinstance(node, ast.Call) else node.value
            changed |= {node.id} if isinstance(node, ast.Name) else set()
    return changed
