"""The search tree of `lats`: its nodes, their scores, and the choice between them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from codeact.agent.run import Attempt, CompletedStep, LimitReached, OutOfBudget, Run, Stopped
from codeact.agent.strategies.agreement import agree
from codeact.core.errors import InputError
from codeact.review import checks

EXPLORATION = 1.0


@dataclass(frozen=True)
class Candidate:
    """What a step is scored by. Each number is from 0 to 1."""

    judge: float
    execution: float
    checks: float
    agreement: float
    code: str
    attempt: Attempt | None


def weighed(candidate: Candidate) -> float:
    """The default score. A model overscores, so its marks alone cannot end the search."""
    c = candidate
    return 0.3 * c.judge + 0.2 * c.execution + 0.2 * c.checks + 0.3 * c.agreement


@dataclass(eq=False)
class Node:
    """One step of the search, taken on a fork of its parent's run."""

    run: Run
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    attempt: Attempt | None = None
    is_stuck: bool = False
    judge: float = 0
    reflection: str = ""
    visits: int = 0
    total: float = 0

    @property
    def path(self) -> list[CompletedStep]:
        return [*self.parent.path, *self.run.state.work] if self.parent else []

    @property
    def key(self) -> tuple[str, ...]:
        """The plans from the root to here, by which nodes that did the same are known."""
        return tuple(done.plan or done.answer for done in self.path)

    @property
    def has_run(self) -> bool:
        """Whether the node's cells succeeded, or its words rest on cells that did."""
        cells = [cell for done in self.run.state.work for cell in done.cells]
        if self.run.state.attempts and not self.run.state.attempts[-1].is_grounded:
            return False
        return bool(self.run.state.work) and not any(cell.result.error for cell in cells)

    async def step(self) -> None:
        assert self.parent
        self.parent.children.append(self)
        async with self.run:
            try:
                self.attempt = await self.run.step()
            except (OutOfBudget, Stopped):
                raise
            except LimitReached as limit:  # Its context or cell is spent, but others can go on.
                self.run.state.span.note(str(limit))
                self.is_stuck = True
            if not self.has_run:
                self.run.state.span.fail()

    def select(self) -> "Node":
        """The node to expand, by UCT. One whose children have all ended is expanded again."""
        node = self
        while ways := [child for child in node.children if not (child.attempt or child.is_stuck)]:
            node = max(ways, key=Node._upper_bound)
        return node

    def back_propagate(self, reward: float) -> None:
        self.visits, self.total = self.visits + 1, self.total + reward
        if self.parent:
            self.parent.back_propagate(reward)

    def scored(self, score: Callable[[Candidate], float], nodes: Sequence["Node"]) -> float:
        value = score(self._candidate(nodes))
        if not isinstance(value, int | float) or not 0 <= value <= 1:
            raise InputError(f"The score of lats must be a number from 0 to 1, not {value!r}.")
        return round(value, 6)

    def describe(self, score: Callable[[Candidate], float], nodes: Sequence["Node"]) -> str:
        signals = vars(self._candidate(nodes))
        parts = ", ".join(f"{name} {signals[name]:.2g}" for name in [*signals][:4])
        return f"score {self.scored(score, nodes):.2f} ({parts})\n{self.reflection}".strip()

    def _upper_bound(self) -> float:
        assert self.parent
        uncertainty = math.sqrt(math.log(self.parent.visits) / self.visits)
        return self.total / self.visits + EXPLORATION * uncertainty

    def _candidate(self, nodes: Sequence["Node"]) -> Candidate:
        cells = [cell for done in self.run.state.work for cell in done.cells]
        ledger, mine = self.run.state.branch.ledger, self.attempt
        doubts = [doubt for cell in cells for doubt in checks.in_cell(ledger, cell)]
        is_doubted = self.run.state.attempts[-1].warnings if self.run.state.attempts else doubts
        others = [n.attempt for n in nodes if n is not self and n.attempt and n.attempt.is_grounded]
        agreeing = [agree(mine, other) for other in others] if mine else [False]
        undisputed = 0.5 if self.has_run else 0.0
        return Candidate(
            judge=self.judge,
            execution=float(self.has_run),
            checks=float(self.has_run and not is_doubted),
            agreement=sum(agreeing) / len(agreeing) if agreeing else undisputed,
            code="\n\n".join(cell.code for done in self.path for cell in done.cells),
            attempt=mine,
        )
