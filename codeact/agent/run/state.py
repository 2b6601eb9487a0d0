"""The state of one run: its messages, model, kernel and answers so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from codeact.agent.guidance import Guide
from codeact.agent.prompting.history import History
from codeact.agent.prompting.observations import Observation
from codeact.agent.run.attempt import Attempt
from codeact.agent.run.branch import Branch, CompletedStep
from codeact.agent.run.calls import Caller
from codeact.agent.run.context import QuestionContext
from codeact.agent.run.scope import Span
from codeact.core.events import Doubted
from codeact.models.model import Model
from codeact.review.grounding import Entry
from codeact.review.reviewer import Outcome, Reviewer

MAX_RECALLED_CHARS = 600
"""How much of an answer's text a model is shown again."""


@dataclass
class SharedBranch:
    """The current branch, shared by a run and its children."""

    branch: Branch
    restored_for: Attempt | None = None
    """The attempt from whose snapshot the branch was made, if any."""


@dataclass(eq=False)
class RunState:
    context: QuestionContext
    question: str
    role: str
    model: Model
    history: History
    shared: SharedBranch
    span: Span
    guide: Guide
    answers_for: "RunState | None" = None
    """The run whose question this one answers too."""
    variant: int = 0
    """A number that makes the replies of forks differ."""
    is_newcomer: bool = False
    """Whether the run has yet to plan on a kernel in which others may have left results."""
    last_reviewer: Reviewer | None = None
    last_fault: str = ""
    """What was wrong with the last reply."""
    work: list[CompletedStep] = field(default_factory=list)
    """The run's own steps. The branch has those of all who share the kernel."""
    attempts: list[Attempt] = field(default_factory=list)
    """The run's own answers, and those of the runs that answer for it."""

    @property
    def branch(self) -> Branch:
        return self.shared.branch

    @property
    def caller(self) -> Caller:
        return Caller(self.context, self.model, self.span.number, self.history)

    @property
    def reviewer(self) -> Reviewer:
        """The reviewer of the current branch. It remembers what the model has been told."""
        ledger, briefing = self.branch.ledger, self.context.briefing
        if not self.last_reviewer or self.last_reviewer.ledger is not ledger:
            periods = briefing.periods(self.question)
            self.last_reviewer = briefing.view.reviewer(ledger, periods, [self.guide.check])
        return self.last_reviewer

    def tell(self, observation: Observation) -> None:
        self.history.add("user", observation.text, observation.output)

    def report(self, work: Sequence[CompletedStep]) -> Observation:
        """Some steps, as a role that did not take them should read them."""
        steps = [(done.plan, done.cells, done.answer) for done in work]
        return self.context.briefing.observations.of_work(steps)

    def remarks(self, cells: Sequence[Entry]) -> list[str]:
        """What the checks have to tell the model about these cells. The trace gets it too."""
        doubts = [doubt for cell in cells for doubt in self.reviewer.remarks(cell)]
        if doubts:
            self.context.emit(Doubted(tuple(d.text for d in doubts), False, self.span.number))
        return self.context.briefing.view.doubts(doubts)

    def record(self, done: CompletedStep) -> None:
        self.work.append(done)
        self.branch.work.append(done)

    def conclude(self, outcome: Outcome, plan: str = "", cells: Sequence[Entry] = ()) -> Attempt:
        """Record the step that gave an answer, and return the answer as an attempt."""
        outcome = self.reviewer.with_references_checked(outcome)
        shown = "" if outcome.status == "ungrounded" else outcome.text[:MAX_RECALLED_CHARS]
        self.record(CompletedStep(plan, cells, shown))
        attempt = Attempt(outcome, self.branch, self.context)
        self.add_candidate(attempt)
        return attempt

    def add_candidate(self, attempt: Attempt | None, instead_of: Sequence[Attempt] = ()) -> None:
        """Record a candidate answer here, and on each ancestor with the same question."""
        self.attempts = [other for other in self.attempts if other not in instead_of]
        if attempt:
            self.attempts.append(attempt)
        if self.answers_for:
            self.answers_for.add_candidate(attempt, instead_of)

    async def adopt(self, attempt: Attempt) -> None:
        """Go on from the kernel as it was when this answer was given."""
        shared, left = self.shared, self.branch
        is_here = attempt.branch is left or shared.restored_for is attempt
        if not is_here or attempt.is_overtaken_in(left):
            shared.branch, shared.restored_for = attempt.snapshot.fork(), attempt
            self.context.scope.branches.append(shared.branch)
            await left.kernel.stop_sandbox()
