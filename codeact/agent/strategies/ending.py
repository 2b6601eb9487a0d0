"""Runs a strategy to its end, however that comes. A limit loses no answer that was given."""

from codeact.agent.run import Attempt, LimitReached, Run, Stopped, best
from codeact.agent.run.state import RunState
from codeact.agent.strategies.strategy import Strategy
from codeact.agent.strategies.tally import TiedVote
from codeact.core.settings.strategies import REPORT
from codeact.review.reviewer import Outcome

# Such a question stays in the history, because the variables of its cells remain.
_UNANSWERED = "That question was left unanswered. A block with no output did not finish."


async def outcome_of(strategy: Strategy, run: Run) -> Outcome:
    """Answer a question. Afterwards only the run's own branch has a sandbox."""
    context, attempt = run.context, None
    try:
        attempt, limit = await _answer(strategy, run)
    finally:
        if attempt:
            _recall(run.state, attempt)
        else:
            _leave_unanswered(run.state)
        await context.scope.close(run.state.branch, context.cells.turn)
    if not attempt:
        return Outcome("limit", str(limit or f"The strategy {strategy.name} found no answer."))
    if limit and strategy.name not in ("act", REPORT):
        context.warn(f"The strategy was cut short, and this is its best answer so far. {limit.why}")
    if attempt.objection:
        context.warn(attempt.objection)
    if strategy.roles is None:  # A mistyped role could then not be refused beforehand.
        for role in context.role_models.keys() - context.scope.roles:
            context.warn(f"No role named {role!r} had a part, so its model was not used.")
    if fault := context.guide.fault(attempt.outcome):
        return Outcome("limit", f"The answer did not pass its check. {fault}")
    return attempt.outcome


async def _answer(strategy: Strategy, run: Run) -> tuple[Attempt | None, LimitReached | None]:
    """The answer that stands, and the limit that cut the strategy short."""
    try:
        return await strategy(run), run.context.budget.refusal
    except (Stopped, TiedVote) as limit:
        return None, limit
    except LimitReached as limit:
        if attempt := best(run.state.attempts):
            await run.state.adopt(attempt)
        return attempt, limit


def _recall(run: RunState, attempt: Attempt) -> None:
    """Put another role's or branch's way to the answer into the messages, for a follow-up."""
    *before, last = attempt.snapshot.work
    if last in run.work and run.shared.restored_for is not attempt:
        return
    run.history.restart()
    if before:
        run.tell(run.report(before))
    run.history.add("assistant", last.plan or last.answer or attempt.text)
    if last.cells:
        run.tell(run.context.briefing.observations.of_answer(last.answer, is_final=True))


def _leave_unanswered(run: RunState) -> None:
    if others := [done for done in run.branch.work if done not in run.work]:
        run.history.add("assistant", "Other roles worked on that.")
        run.tell(run.report(others))
    run.history.add("user", _UNANSWERED)
