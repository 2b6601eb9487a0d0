"""LLMCompiler (Kim et al., 2024): a streamed graph of tasks; a joiner answers or replans."""

import re

from codeact.agent.prompts import strategy_prompt
from codeact.agent.run import Attempt, Run, best, loop
from codeact.agent.run.decisions import spoken
from codeact.agent.strategies.planning import plan_tasks
from codeact.agent.strategies.schedule import Schedule
from codeact.agent.strategies.shared import MIN_TURN_STEPS, turn
from codeact.agent.strategies.workers import Workers

_REPLAN = re.compile(r"(?ims)^[\s*#`]*(?:action: *)?replan\b[\s*:(]*(.*)")


async def compiler(run: Run, rounds: int = 3) -> Attempt | None:
    code, workers, feedback = run.context.briefing.format.is_code, Workers(run), ""
    for rounds_left in reversed(range(rounds)):
        task = strategy_prompt("tasks", "compile", code=code, log=workers.log, feedback=feedback)
        async with Schedule(workers) as schedule:  # Tasks start while the planner still writes.
            tasks = await plan_tasks(run.child("planner", task), workers.results, schedule.start)
            schedule.start(tasks, is_final=True)

        may_replan = bool(rounds_left) and run.context.budget.calls_left > 2
        async with run.child("joiner") as joiner:
            joiner.say(workers.prompt_to_answer(may_replan))
            reply = await loop.call_model(joiner.state)
            if may_replan and (wish := _REPLAN.search(spoken(reply.text))):
                feedback = wish[1].strip()
                joiner.state.span.note(f"Replan: {feedback}")
                continue
            if not await loop.follow(joiner.state, loop.plan(joiner.state, reply)):
                await turn(joiner, MIN_TURN_STEPS - 1)
            break
    return best(run.state.attempts)
