"""Starts each task of a plan when those that it needs have ended.

A task waits only for earlier ones, and every task ends, if only by a skip. So it cannot hang.
"""

import asyncio
import itertools
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from codeact.agent.run import Label, OutOfBudget
from codeact.agent.strategies.shared import first_error
from codeact.agent.strategies.tasks import Task
from codeact.agent.strategies.workers import Workers

MAX_AT_ONCE = 16


@dataclass(eq=False)
class _Job:
    task: Task
    needs: list["_Job"]
    ended: asyncio.Event
    span: int = 0
    succeeded: bool = False
    has_answered: bool = False
    is_withdrawn: bool = False
    """Whether the task started from a draft, and the final plan lacks it."""


class Schedule:
    """Runs one plan's tasks. Leaving its `async with` waits for all that have started."""

    def __init__(self, workers: Workers) -> None:
        self._workers, self._run = workers, workers.run
        self._since = len(self._run.state.branch.ledger.entries)
        earlier = " ".join(cell.code for cell in self._run.state.branch.ledger.entries)
        self._names = {"df", "tables", "pd", "np", *re.findall(r"\b(?!E\d|step_\d)\w+", earlier)}
        self._jobs: list[_Job] = []
        self._room, self._group = asyncio.Semaphore(MAX_AT_ONCE), asyncio.TaskGroup()

    async def __aenter__(self) -> Self:
        await self._group.__aenter__()
        return self

    async def __aexit__(self, *error: object) -> None:
        with first_error():
            await self._group.__aexit__(*error)  # type: ignore[arg-type]

    def start(self, tasks: Sequence[Task], is_final: bool = False) -> None:
        """Start those tasks of the plan so far that have not started yet.

        The plan may yet change, as when its stream breaks off and the second try differs. So until
        it is final, only tasks start that change nothing but their own result.
        """
        if not is_final:
            tasks = [*itertools.takewhile(self._is_harmless, tasks)]
        begun = [job for job in self._jobs if not job.is_withdrawn]
        changes = (n for n, job in enumerate(begun) if job.task != (*tasks, None)[n])
        same = next(changes, len(begun))
        if same < len(begun) and not is_final:
            return
        for job in begun[same:]:
            job.is_withdrawn = True
        for task in tasks[same:]:
            self._group.create_task(self._work(self._add(task)))

    async def run_in_order(self, tasks: Sequence[Task]) -> None:
        for task in tasks:
            await self._work(self._add(task))

    def _is_harmless(self, task: Task) -> bool:
        return not task.is_barrier and task.makes not in self._names

    def _add(self, task: Task) -> _Job:
        needs = [job for job in self._jobs if task.needs(job.task)]
        self._jobs.append(_Job(task, needs, asyncio.Event()))
        return self._jobs[-1]

    async def _work(self, job: _Job) -> None:
        try:
            for needed in job.needs:
                await needed.ended.wait()
            implied = {further for needed in job.needs for further in needed.needs}
            after = [needed.span for needed in job.needs if needed not in implied]
            worker = self._run.child("worker", label=Label(job.task.name, "task", after))
            async with self._room, worker:
                job.span = worker.state.span.number
                if reason := _reason_to_skip(job):
                    self._workers.refuse(worker, job.task, reason)
                    return
                with suppress(OutOfBudget):
                    job.succeeded = await self._workers.fill(worker, job.task, self._since)
                job.has_answered = bool(worker.state.attempts)
        finally:
            job.ended.set()


def _reason_to_skip(job: _Job) -> str | None:
    if any(needed.has_answered for needed in job.needs):
        return "Skipped, as the plan had ended."
    failed = next((one for one in job.needs if not (one.succeeded or one.is_withdrawn)), None)
    return f"Skipped, as {failed.task.name} did not succeed." if failed else None
