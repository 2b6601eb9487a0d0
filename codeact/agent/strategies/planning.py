"""Asks for a whole plan at once, in the run's format, and hands out its tasks as they arrive."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

from codeact.agent.formats import FORMATS, reasoning
from codeact.agent.formats.actions import Plan, Unusable
from codeact.agent.run import Run, Undecided, loop
from codeact.agent.run.decisions import TRIES
from codeact.agent.strategies.tasks import Task, llm, tasks_in, with_steps_named
from codeact.kernel.tools.tool import Tool
from codeact.models.reply import Draft

_TASK_END = re.compile(r"(?s).*(?:\n|\}|</step>)")


async def plan_tasks(
    planner: Run, made: Collection[str], watch: Callable[[list[Task]], None] | None = None
) -> list[Task]:
    """The tasks of the planner's plan, which may use the earlier results named in `made`.

    `watch` is given the complete tasks so far, whenever there may be more.
    """
    context, state, made, seen = planner.context, planner.state, {*made}, ""
    toolbox = context.briefing.toolbox
    toolbox = replace(toolbox, own=[Tool.of(llm), *toolbox.own])
    plan_format = FORMATS[context.settings.plan_format](toolbox)
    known = " ".join([state.history.system, planner.question])

    def named(reply: str) -> str:
        return reply if plan_format.is_code else with_steps_named(reply, known)

    def draft(reply: str) -> Draft:
        nonlocal seen
        lines = reply[: reply.rfind("\n") + 1]
        start = lines if plan_format.is_code else "".join(_TASK_END.findall(reply)[:1])
        if watch and start != seen:
            seen, plan = start, plan_format.parse(named(start), truncated=False)
            # After a preface, a plan may be a draft in reasoning that has no opening mark.
            if isinstance(plan, Plan) and (not plan.preface or reasoning.has_ended(start)):
                watch(tasks_in(plan, toolbox, made, is_whole=False))
        so_far = plan_format.draft(reply)
        # The plan's end is found in the text as the model wrote it.
        return so_far if named(reply) == reply else replace(so_far, end=None, is_settled=False)

    async with planner:
        for _ in range(TRIES):
            reply = await loop.call_model(state, draft=draft)
            action = loop.plan(state, replace(reply, text=named(reply.text)), plan_format)
            if isinstance(action, Plan) and (tasks := tasks_in(action, toolbox, made, True)):
                return tasks
            if not isinstance(action, Unusable):
                action = Unusable("The reply held no plan.")
            loop.refuse(state, action, "Reply with the whole plan.")
    raise Undecided(f"The planner gave no usable plan in {TRIES} tries. {state.last_fault}")
