"""Fills in a task's result: by a cell, by a tool on the host, or by a model."""

import asyncio
from dataclasses import dataclass, field, replace
from typing import Any

from codeact.agent.prompting.prompts import words
from codeact.agent.run import Done, Run, Undecided
from codeact.agent.strategies.tasks import Task
from codeact.core.events import Called, ToolCall
from codeact.core.threads import in_thread
from codeact.kernel.tools import HostTools

MAX_ROWS = 100
"""Of a result that a model is asked about."""
_Single = bool | int | float | str
_REPLY: Any = _Single | list[_Single] | dict[str, _Single]
_CUTS = (", which begins", "[the rest is cut")


@dataclass
class Workers:
    """Those of one strategy's plans, whose results stay in the kernel with their types."""

    run: Run
    results: dict[str, Done] = field(default_factory=dict)
    log: list[str] = field(default_factory=list)
    """What has come of each task, for a model to read."""

    async def fill(self, worker: Run, task: Task, since: int) -> bool:
        """Whether the task succeeded. `since` is how many cells there were when it was written."""
        self.results.pop(task.makes or "", None)
        if problem := task.problem:
            return self.refuse(worker, task, problem)
        tools = None
        if task.tool in self.run.inquiry.tools.names:
            tools = await self._fetched(worker, task)
        elif task.tool:
            try:
                value = await self._asked(worker, task)
            except (Undecided, _Unseen) as error:
                return self.refuse(worker, task, str(error))
            # A constant, so grounding takes it for what it is: something that a model typed.
            asked = "".join(filter(str.isprintable, task.call.removeprefix("llm")))[:200]
            origin = f"# A model's reply to {asked}"
            code, shown = (f"{origin}\n{name} = {value!r}" for name in (task.makes, task.name))
            task = replace(task, code=code, shown=shown)
            since = len(worker.branch.ledger.entries)
        entry = await worker.run_cell(task.cell, "", since, tools)
        if entry.result.ending and not entry.result.error:
            worker.conclude(worker.review.of_ending(entry), task.shown, [entry])
        else:
            worker.record(Done(task.shown, [entry]))
        self.log.append(
            words(
                "tasks", "done", work=self._text(worker.work[-1:]), checks=worker.remarks([entry])
            )
        )
        worker.has_failed = bool(entry.result.error)
        if task.makes and not worker.has_failed:
            self.results[task.makes] = worker.work[-1]
        return not worker.has_failed

    def refuse(self, worker: Run, task: Task, problem: str) -> bool:
        worker.has_failed = True
        worker.note(problem)
        self.results.pop(task.makes or "", None)
        self.log.append(words("tasks", "refused", task=task.shown, problem=problem))
        return False

    def _text(self, work: list[Done]) -> str:
        return self.run.report(work).text

    async def _asked(self, worker: Run, task: Task) -> object:
        inputs = []
        for source in task.inputs:
            done = self.results.get(source)
            if not done and source.startswith("step_"):  # "$5" was a price, and no step
                continue
            if worker.inquiry.settings.private:  # it would guess, and later tasks build on that
                raise _Unseen(f"llm cannot see {source}, as no model may see a value (--private).")
            if not done or any(cut in self._text([done]) for cut in (*_CUTS, "...")):
                whole = f"print(preview({source}, rows={MAX_ROWS}, width=None))"
                shown = await worker.run_cell(whole)
                done = Done(done.plan if done else source, [shown])
                if shown.result.error:
                    raise _Unseen(f"An input of llm failed.\n{self._text([done])}")
            inputs.append(text := self._text([done]))
            if any(cut in text for cut in _CUTS):
                raise _Unseen(f"{source} is too large for llm, which would see only a part.")
        return await worker.ask(words("tasks", "ask", inputs=inputs, call=task.call), _REPLY)

    async def _fetched(self, worker: Run, task: Task) -> "_Fetched | None":
        """The call is made while no cell runs, so that it can overlap with others."""
        inquiry = worker.inquiry
        if inquiry.confirm:  # nothing may happen before the user has seen the cell
            return None
        tools = inquiry.tools_for(task.call)
        fetched = _Fetched(tools)
        async with inquiry.cells.turn:
            await worker.branch.kernel.probe(task.call, fetched)
        if not (call := fetched.wanted):
            return None
        seconds = inquiry.settings.timeout
        try:
            fetched.reply = await asyncio.wait_for(in_thread(lambda: tools.call(call)), seconds)
        except TimeoutError:
            fetched.reply = Called(call, None, f"{call.tool} gave no reply in {seconds:g} s")
        return fetched


class _Unseen(Exception):
    """A model cannot be shown the whole of an input."""


class _Fetched:
    """It first only learns what a task asks of a tool, and then has the reply ready."""

    def __init__(self, live: HostTools) -> None:
        self._live, self.names = live, live.names
        self.wanted: ToolCall | None = None
        self.reply: Called | None = None

    def call(self, call: ToolCall) -> Called:
        if self.reply is None:
            self.wanted = call
            return Called(call, None, "not yet")
        return self.reply if call == self.wanted else self._live.call(call)
