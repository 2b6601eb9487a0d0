"""What several strategies need: a role's turn, work side by side, and a model's decision."""

import asyncio
import contextlib
from collections.abc import Coroutine, Iterable, Iterator
from typing import Any, TypeVar

from codeact.agent.run import Attempt, LimitReached, OutOfBudget, Run, Stopped, Undecided, best

T = TypeVar("T")

MIN_TURN_STEPS = 3
TURNS_IN_BUDGET = 5
"""A turn may take a fifth of the calls, so that a role that is stuck leaves some for the others."""


async def turn(run: Run, steps: int = 0, spare: int = 0) -> Attempt | None:
    """Let one role take steps until it answers. After its first, it leaves `spare` calls unused."""
    state, budget = run.state, run.context.budget
    before = len(state.attempts)
    steps = steps or max(MIN_TURN_STEPS, int(budget.settings.max_steps // TURNS_IN_BUDGET))
    async with run:
        try:
            for _ in range(steps):
                if attempt := await run.step():
                    return attempt
                if spare and budget.calls_left <= spare:
                    break
        except (OutOfBudget, Stopped):
            raise
        except LimitReached as limit:  # Its own context or cell is spent, but others can go on.
            state.span.note(str(limit))
        if len(state.attempts) == before:
            state.span.fail()
        return best(state.attempts[before:])


async def together(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """The results of coroutines that run at once. The first error stops the rest."""
    with first_error():
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(one) for one in work]
    return [task.result() for task in tasks]


@contextlib.contextmanager
def first_error() -> Iterator[None]:
    """Raise the first error of a task group by itself, so that a limit is caught as one."""
    try:
        yield
    except BaseExceptionGroup as failures:
        first: BaseException = failures
        while isinstance(first, BaseExceptionGroup):
            first = first.exceptions[0]
        raise first from None


async def ask_or_skip(run: Run, prompt: str, kind: type[T]) -> T | None:
    """The model's decision; or None, with a warning, if it gives no usable reply."""
    try:
        return await run.ask(prompt, kind)
    except Undecided:
        role = run.state.role
        run.context.warn(f"The {role} gave no usable reply, so the strategy went on without it.")
        return None


def remarks_on(run: Run) -> list[str]:
    """What the checks hold against a run's last answer, as a model may be told it."""
    attempts = run.state.attempts
    return run.context.briefing.view.doubts(attempts[-1].outcome.doubts) if attempts else []
