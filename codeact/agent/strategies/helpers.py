"""What several strategies need: work side by side, and an end that loses no answer."""

import asyncio
import contextlib
from collections.abc import Coroutine, Iterable, Iterator
from typing import Any, TypeVar

from codeact.agent.run import OutOfBudget, Run, Undecided

T = TypeVar("T")


async def together(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """The first error stops the rest."""
    with first_error():
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(one) for one in work]
    return [task.result() for task in tasks]


@contextlib.contextmanager
def first_error() -> Iterator[None]:
    """A task group wraps its errors, and a limit would then not be known for one."""
    try:
        yield
    except BaseExceptionGroup as failures:
        first: BaseException = failures
        while isinstance(first, BaseExceptionGroup):
            first = first.exceptions[0]
        raise first from None


@contextlib.contextmanager
def until_spent(run: Run) -> Iterator[None]:
    """For work that can be judged without a model, as far as it has got."""
    try:
        yield
    except OutOfBudget as limit:
        run.inquiry.limit = limit


async def decided(run: Run, prompt: str, kind: type[T]) -> T | None:
    """None, with a warning, if the model cannot say. The strategy then goes on without."""
    try:
        return await run.ask(prompt, kind)
    except Undecided:
        run.inquiry.warn(
            f"The {run.role} gave no usable reply, so the strategy went on without it."
        )
        return None


def remarks_on(run: Run) -> list[str]:
    """What the checks hold against a run's last answer, as a model may be told it."""
    return run.review.for_the_model(run.attempts[-1].outcome.doubts) if run.attempts else []
