"""Runs the model's cells one at a time, each with the user's approval if they asked for that."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from codeact.agent.run.branch import Branch
from codeact.agent.run.budget import Stopped
from codeact.core.events import Emit, Proposed
from codeact.kernel.link import Tools
from codeact.kernel.tools import HostTools
from codeact.review.grounding import Entry

Confirm = Callable[[str], Awaitable[str | None]]
"""Given a cell's code, it returns that code to run it, other code to propose, or None to stop."""


@dataclass
class CellRunner:
    """Runs the cells of one question, on whichever branch."""

    tools_for: Callable[[str], HostTools]
    """Gives the host tools that a cell with this code may call."""
    emit: Emit
    warn: Callable[[str], None]
    confirm: Confirm | None = None
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Cells take turns over all kernels, so that each has one number and one --confirm."""
    _is_stopped: bool = False
    """Whether the user has said stop, and so is not asked about the cells that were waiting."""

    async def run(
        self,
        branch: Branch,
        span: int,
        code: str,
        preface: str = "",
        since: int | None = None,
        tools: Tools | None = None,
    ) -> Entry:
        """Run a cell on the branch. The arguments are those of `Branch.execute`."""
        async with self.turn:
            code = await self._confirmed(Proposed(code, preface, branch.ledger.cells_run + 1, span))
            usual = self.tools_for(code)
            entry = await branch.execute(code, self.emit, tools or usual, preface, span, since)
            if module := entry.result.missing_module:
                self.warn(
                    f"The code wanted {module}, which the sandbox lacks. "
                    "To add a package that you trust, pass --package NAME."
                )
            usual.raise_outage()
            return entry

    async def _confirmed(self, proposal: Proposed) -> str:
        """The code that the user agrees to. An edit is proposed again before it runs."""
        while self.confirm:
            wanted = None
            if not self._is_stopped:
                self.emit(proposal)
                wanted = await self.confirm(proposal.code)
            if not wanted:
                self._is_stopped = True
                raise Stopped(f"Stopped before cell {proposal.number} ran (--confirm).")
            if wanted == proposal.code:
                break
            proposal = Proposed(wanted, "", proposal.number, proposal.span)
        return proposal.code
