"""The cells that make a kernel's state again, and what to tell the model when they cannot."""

import copy
import re
from dataclasses import dataclass

from codeact.core.cell import ChangedTable, Keeps, Result
from codeact.core.events import Called

MAX_NAMED = 20

_RESTORED = "Nothing is left of the last cell; the variables and tables are as before it."
_BY_CHANCE = re.compile(r"\b(random|secrets|urandom|sample|shuffle|uuid\d?|now|today)\b|\btime\(")
_DRAW = re.compile(r"\.(sample|shuffle)\(|\brandom\.\w+\(")
_SEED = re.compile(r"random_state *=|\b(seed|default_rng|RandomState)\([^)]")


@dataclass(frozen=True, slots=True)
class PastCell:
    """A cell that ran to its own end. One that raised has left variables behind too."""

    code: str
    failed: bool
    seconds: float
    output_hash: int
    called: list[Called]
    tables: tuple[str, ...]
    """The tables that had been added by then."""
    stopped: bool = False
    changed: list[ChangedTable] | None = None
    """For a cell that ended a question, the changes to the tables that were in force after it."""


class Past:
    """The cells that a kernel has run, and the variables that they named."""

    def __init__(self) -> None:
        self.cells: list[PastCell] = []
        self._is_repeatable = True
        self._names: dict[str, None] = {}

    def copy(self) -> "Past":
        other = copy.copy(self)
        other.cells, other._names = [*self.cells], {**self._names}
        return other

    def record(self, code: str, result: Result, seconds: float, tables: tuple[str, ...]) -> None:
        # No rerun stops at the same point; and a thread may be what brings the kernel down.
        self._is_repeatable &= not (result.stopped or result.threads)
        if result.reached or not result.error:
            failed, output = bool(result.error), _hashed(result)
            changed = result.tables.changed if result.tables else None
            self.cells.append(
                PastCell(
                    code, failed, seconds, output, result.called, tables, result.stopped, changed
                )
            )
        # A name that no code spells out may have been made from the data.
        self._names |= dict.fromkeys(name for name in result.names if name in code)

    @property
    def is_blank(self) -> bool:
        return self._is_repeatable and not self.cells

    def has_named(self, variable: str) -> bool:
        return variable in self._names

    def can_rerun(self, seconds: float) -> bool:
        return self._is_repeatable and sum(cell.seconds for cell in self.cells) <= seconds

    def forbid_rerun(self) -> None:
        self._is_repeatable = False

    def may_differ(self) -> bool:
        """Whether a rerun may give other values, because of chance or the clock."""
        return any(_BY_CHANCE.search(cell.code) for cell in self.cells)

    def has_unseeded_draw(self) -> bool:
        """Whether a cell drew a sample with no seed. The user is warned, so the test is narrow."""
        code = "\n".join(cell.code for cell in self.cells)
        return bool(_DRAW.search(code)) and not _SEED.search(code)

    def describe_rerun(self, results: list[Result]) -> str:
        """Return what to tell the model once the cells have run again, with these results."""
        pairs = zip(self.cells, results, strict=True)
        text = _RESTORED
        if self.may_differ() or any(cell.output_hash != _hashed(now) for cell, now in pairs):
            text += " Random samples and clock times in them may have changed."
        return text

    def table_cells(self, open_keeps: Keeps) -> list[PastCell]:
        """Return the cells that make the tables' lasting changes again, and leave no variable.

        `open_keeps` is for a question that has ended, but whose tables are not yet settled.
        """
        count = settled = 0
        changed: list[ChangedTable] = []
        for number, cell in enumerate(self.cells, 1):
            if cell.changed is None:
                continue
            if cell.changed != changed:
                count = number if cell.changed else 0
            settled, changed = number, cell.changed
        is_marked = any("keep_table" in cell.code for cell in self.cells[settled:])
        if open_keeps == "all" or (open_keeps == "marked" and is_marked):
            count = len(self.cells)
        if not (cells := [cell for cell in self.cells[:count] if not cell.stopped]):
            return []
        # The cells that are left out may have changed any variable, so none can be trusted.
        names = [name for name in self._names if name not in ("df", "tables")]
        code = f"for _ in {names!r}: globals().pop(_, None)"
        return [*cells, PastCell(code, False, 0, hash(""), [], cells[-1].tables)]

    def forget(self, kept: list[PastCell]) -> str:
        """Drop all cells but the `table_cells` that are kept, and return what to tell the model."""
        names = [*self._names]
        named = f": {', '.join(names[:MAX_NAMED])}" if names else ""
        if len(names) > MAX_NAMED:
            named += f" and {len(names) - MAX_NAMED} more"
        self.cells, self._names, self._is_repeatable = kept, {}, True
        tables = "have only their lasting changes" if kept else "are as they were first read"
        return f"The tables {tables}, and all other variables are lost{named}."


def stable(output: str) -> str:
    """Return output without the addresses and process ids that differ between any two kernels."""
    return re.sub(r" at 0x[0-9a-f]+|ipykernel_\d+", "", output)


def _hashed(result: Result) -> int:
    return hash(stable(result.output))
