"""One line of work: a kernel, the cells that have run in it, and the files that they wrote."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from codeact.kernel.kernel import Kernel
from codeact.kernel.output_files import Handover
from codeact.review.grounding import Entry, Ledger


@dataclass(frozen=True, eq=False)
class Done:
    """A plan that has run, or an answer in words."""

    plan: str
    """As the model wrote it."""
    cells: Sequence[Entry] = ()
    answer: str = ""
    """Empty if it is not grounded: typed figures are not read back as if a cell had given them."""


@dataclass(eq=False)
class Branch:
    kernel: Kernel
    ledger: Ledger
    handover: Handover = field(default_factory=Handover)
    work: list[Done] = field(default_factory=list)
    """For the open question."""

    def fork(self) -> "Branch":
        """It starts no sandbox until a cell needs one."""
        return Branch(self.kernel.fork(), self.ledger.fork(), self.handover.copy(), [*self.work])
