"""One action, its observation, the next."""

from codeact.agent.run import Attempt, LimitReached, OutOfBudget, Run, Stopped, best
from codeact.agent.strategies.guided import guided

MIN_TURNS = 3
SHARE = 5
"""A role may take this part of the calls at a time, so that one that is stuck leaves some."""


async def act(run: Run) -> Attempt | None:
    """Until there is an answer, or a limit ends it."""
    if run.span:
        return await turn(run)
    # The user's own tools may do things, and are not called again for the sake of a vote.
    if run.lesson and not run.inquiry.tools.tools and (attempt := await guided(run, run.lesson)):
        return attempt
    while (attempt := await run.step()) is None:
        pass
    return attempt


async def turn(run: Run, steps: int = 0, spare: int = 0) -> Attempt | None:
    """As `act`, for one role among others. It leaves `spare` calls, unless it has had none."""
    budget, before = run.inquiry.budget, len(run.attempts)
    async with run:
        try:
            for _ in range(steps or max(MIN_TURNS, int(budget.settings.max_steps // SHARE))):
                if attempt := await run.step():
                    return attempt
                if spare and budget.calls_left <= spare:
                    break
        except (OutOfBudget, Stopped):
            raise
        except LimitReached as limit:  # its own context or cell: the other roles can go on
            run.note(str(limit))
        run.has_failed = len(run.attempts) == before
        return best(run.attempts[before:])
