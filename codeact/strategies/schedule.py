"""Starts each task of a plan when those that it needs have ended.

A task waits only for earlier ones, and every task ends, if only by a skip. So it cannot hang.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from codeact.run import Run
from codeact.strategies.helpers import first_error, until_spent
from codeact.strategies.tasks import Task
from codeact.strategies.workers import Workers

MAX_AT_ONCE = 16


@dataclass(eq=False)
class _Job:
    task: Task
    worker: Run
    needs: list["_Job"]
    ended: asyncio.Event
    succeeded: bool = False


class Schedule:
    def __init__(self, workers: Workers) -> None:
        self._workers, self._run = workers, workers.run
        self._since = len(self._run.branch.ledger.entries)
        self._jobs: list[_Job] = []
        self._room, self._group = asyncio.Semaphore(MAX_AT_ONCE), asyncio.TaskGroup()

    async def __aenter__(self) -> Self:
        await self._group.__aenter__()
        return self

    async def __aexit__(self, *error: object) -> None:
        with first_error():
            await self._group.__aexit__(*error)  # type: ignore[arg-type]

    def start(self, tasks: Sequence[Task], is_final: bool = False) -> None:
        """Given the plan so far, of which the first tasks may have started."""
        begun = [job.task for job in self._jobs]
        if [*tasks[: len(begun)]] == begun:
            for task in tasks[len(begun) :]:
                self._group.create_task(self._work(self._add(task)))
        elif is_final:  # as when its stream broke off, and the second try said something else
            same = next(
                (n for n, (a, b) in enumerate(zip(begun, tasks, strict=False)) if a != b),
                len(tasks),
            )
            for task in tasks[same:]:
                changed = replace(task, problem="The plan changed after its first tasks had run.")
                self._group.create_task(self._work(self._add(changed)))

    async def run_in_order(self, tasks: Sequence[Task]) -> None:
        for task in tasks:
            await self._work(self._add(task))

    def _add(self, task: Task) -> _Job:
        needs = [job for job in self._jobs if task.needs(job.task)]
        self._jobs.append(_Job(task, self._run.child("worker"), needs, asyncio.Event()))
        return self._jobs[-1]

    async def _work(self, job: _Job) -> None:
        try:
            for needed in job.needs:
                await needed.ended.wait()
            implied = {further for needed in job.needs for further in needed.needs}
            after = [needed.worker.span for needed in job.needs if needed not in implied]
            async with self._room, job.worker.named(job.task.name, "task", after) as worker:
                if reason := _hindrance(job):
                    self._workers.refuse(worker, job.task, reason)
                    return
                with until_spent(worker):
                    job.succeeded = await self._workers.fill(worker, job.task, self._since)
        finally:
            job.ended.set()


def _hindrance(job: _Job) -> str | None:
    if any(needed.worker.attempts for needed in job.needs):
        return "Skipped, as the plan had ended."
    failed = next((needed for needed in job.needs if not needed.succeeded), None)
    return f"Skipped, as {failed.task.name} did not succeed." if failed else None
