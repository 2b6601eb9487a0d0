"""Chooses the cells that must run again for some of them to show what they showed."""

import ast
import builtins
import itertools
from collections.abc import Collection, Mapping

from codeact.core.cell import Keeps
from codeact.core.cell_tools import BUILT_IN
from codeact.core.syntax import parse_cell
from codeact.review.grounding import Entry, Ledger

_RESET = {"df", "tables", "pd", "np", "sql", "final_answer"}
"""Every question finds these names as they were."""
_GIVEN = {*vars(builtins), *BUILT_IN, *_RESET}
"""A cell that reads one of these names cannot change it for later questions."""


def needed_cells(
    ledger: Ledger, kept: Mapping[int, Keeps], questions: Collection[int]
) -> list[Entry]:
    """Return the cells of these questions, and of the earlier ones that they may build on."""
    needed: list[Entry] = []
    wanted: set[str] = set()
    for number, group in itertools.groupby(ledger.entries[::-1], lambda entry: entry.question):
        if number > max(questions):
            continue
        cells = [*group][::-1]
        free, bound = _names(cells)
        keeps = kept.get(number)
        changes_tables = keeps == "all" or (keeps == "marked" and "keep_table" in free)
        if number in questions or changes_tables or wanted & (bound | (free - _GIVEN)):
            needed[:0] = cells
            wanted = (wanted - bound | free) - _RESET
    return needed


def _names(cells: list[Entry]) -> tuple[set[str], set[str]]:
    """Return the names that cells read before they bind them, and the names that they bind.

    A name that this misses makes the cells fail or differ, so its figure is then not traced.
    """
    free, bound = set[str](), set[str]()
    for tree in filter(None, (parse_cell(cell.code) for cell in cells)):
        for statement in tree.body:
            nodes = [*ast.walk(statement)]
            names = [node for node in nodes if isinstance(node, ast.Name)]
            stored = {name.id for name in names if not isinstance(name.ctx, ast.Load)}
            stored |= {n.name for n in nodes if isinstance(n, ast.FunctionDef | ast.ClassDef)}
            stored |= {n.asname or n.name.split(".")[0] for n in nodes if isinstance(n, ast.alias)}
            inner = {node.arg for node in nodes if isinstance(node, ast.arg)}
            for loop in (n for n in nodes if isinstance(n, ast.For | ast.comprehension)):
                inner |= {n.id for n in ast.walk(loop.target) if isinstance(n, ast.Name)}
            read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
            read |= {ast.unparse(n.target) for n in nodes if isinstance(n, ast.AugAssign)}
            free |= read - inner - bound
            bound |= stored
    return free, bound
