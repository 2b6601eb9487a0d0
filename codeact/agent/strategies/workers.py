"""Fills in a task's result: by a cell, by a tool on the host, or by a model."""

import asyncio
import re
from dataclasses import dataclass, field, replace
from typing import Any

from codeact.agent.prompting.observations import MAX_REPORTED_CHARS
from codeact.agent.prompts import strategy_prompt
from codeact.agent.run import CompletedStep, Run, Undecided
from codeact.agent.strategies.tasks import Task
from codeact.core.events import Called, ToolCall
from codeact.core.threads import in_thread
from codeact.kernel.tools import HostTools

MAX_ROWS = 100
"""The most rows of a result that a model is asked about."""
_PARTIAL_PREVIEW = re.compile(r"(?m)^a (table|list) of \d+ \w+, which begins:")
MODEL_REPLY = "# A model's reply to "
"""Starts a cell that holds a reply of `llm`. A replay finds such cells by it, so it must stay."""
_Single = bool | int | float | str
_REPLY: Any = _Single | list[_Single] | dict[str, _Single]


@dataclass
class Workers:
    """Carries out the tasks of one strategy's plans. Their results stay in the kernel."""

    run: Run
    results: dict[str, CompletedStep] = field(default_factory=dict)
    log: list[str] = field(default_factory=list)
    """What has come of each task, for a model to read."""

    async def fill(self, worker: Run, task: Task, since: int) -> bool:
        """Run a task, and return whether it succeeded. It was written after `since` cells."""
        context, state = worker.context, worker.state
        self.results.pop(task.makes or "", None)
        if problem := task.problem:
            return self.refuse(worker, task, problem)
        tools = None
        if task.tool in context.briefing.tools.names:
            tools = await self._prefetch(worker, task)
        elif task.tool:
            try:
                value = await self._ask_model(worker, task)
            except (Undecided, _Unseen) as error:
                return self.refuse(worker, task, str(error))
            # The reply becomes a constant, so grounding treats it as something that a model typed.
            asked = "".join(filter(str.isprintable, task.call.removeprefix("llm")))[:200]
            origin = MODEL_REPLY + asked
            code, shown = (f"{origin}\n{name} = {value!r}" for name in (task.makes, task.name))
            task = replace(task, code=code, shown=shown)
            since = len(state.branch.ledger.entries)
        entry = await context.cells.run(
            state.branch, state.span.number, task.cell, "", since, tools
        )
        if entry.result.ending and not entry.result.error:
            state.conclude(state.reviewer.of_ending(entry), task.shown, [entry])
        else:
            state.record(CompletedStep(task.shown, [entry]))
        work, checks = self._text(state.work[-1]), state.remarks([entry])
        self.log.append(strategy_prompt("tasks", "done", work=work, checks=checks))
        if entry.result.error:
            state.span.fail()
        elif task.makes:
            self.results[task.makes] = state.work[-1]
        return not entry.result.error

    def refuse(self, worker: Run, task: Task, problem: str) -> bool:
        worker.state.span.fail()
        worker.state.span.note(problem)
        self.results.pop(task.makes or "", None)
        self.log.append(strategy_prompt("tasks", "refused", task=task.shown, problem=problem))
        return False

    def prompt_to_answer(self, may_replan: bool = False) -> str:
        code = self.run.context.briefing.format.is_code
        return strategy_prompt("tasks", "solve", log=self.log, code=code, may_replan=may_replan)

    def _text(self, done: CompletedStep) -> str:
        return self.run.state.report([done]).text

    async def _ask_model(self, worker: Run, task: Task) -> object:
        """The model's reply to a call of `llm`, which must see each of its inputs whole."""
        context, state, inputs = worker.context, worker.state, []
        for source in task.inputs:
            done = self.results.get(source)
            if not done and source.startswith("step_"):  # "$5" was a price, and no step.
                continue
            if not context.briefing.view.shows_values:  # Later tasks would build on a guess.
                raise _Unseen(f"llm cannot see {source}, as no model may see a value (--private).")
            if not done or _is_partial(done) or "..." in done.cells[-1].result.output:
                whole = f"print(preview({source}, rows={MAX_ROWS}, width=None))"
                shown = await context.cells.run(state.branch, state.span.number, whole)
                done = CompletedStep(done.plan if done else source, [shown])
                if shown.result.error:
                    raise _Unseen(f"An input of llm failed.\n{self._text(done)}")
            if _is_partial(done):
                raise _Unseen(f"{source} is too large for llm, which would see only a part.")
            inputs.append(self._text(done))
        prompt = strategy_prompt("tasks", "ask", inputs=inputs, call=task.call)
        return await worker.ask(prompt, _REPLY)

    async def _prefetch(self, worker: Run, task: Task) -> "_Prefetched | None":
        """Call the task's tool before its cell runs, so that the call can overlap with others."""
        context = worker.context
        if context.cells.confirm:  # Nothing may happen before the user has seen the cell.
            return None
        tools = context.briefing.tools_for(task.call)
        fetched = _Prefetched(tools)
        async with context.cells.turn:
            await worker.state.branch.kernel.probe(task.call, fetched)
        if not (call := fetched.wanted):
            return None
        seconds = context.settings.timeout
        try:
            fetched.reply = await asyncio.wait_for(in_thread(lambda: tools.call(call)), seconds)
        except TimeoutError:
            fetched.reply = Called(call, None, f"{call.tool} gave no reply in {seconds:g} s")
        return fetched


def _is_partial(done: CompletedStep) -> bool:
    """Whether a model that reads a task's preview would see only a part of its result."""
    output = done.cells[-1].result.output
    return len(output) > MAX_REPORTED_CHARS or bool(_PARTIAL_PREVIEW.search(output))


class _Unseen(Exception):
    """A model cannot be shown the whole of an input."""


class _Prefetched:
    """Tools that first only learn what a task asks, and then have the reply ready."""

    def __init__(self, live: HostTools) -> None:
        self._live, self.names = live, live.names
        self.wanted: ToolCall | None = None
        self.reply: Called | None = None

    def call(self, call: ToolCall) -> Called:
        if self.reply is None:
            self.wanted = call
            return Called(call, None, "not yet")
        return self.reply if call == self.wanted else self._live.call(call)
