"""ReWOO (Xu et al., 2023): one plan, workers that fill in its evidence, and one solver."""

from codeact.agent.prompts import strategy_prompt
from codeact.agent.run import Attempt, Run, best
from codeact.agent.strategies.planning import plan_tasks
from codeact.agent.strategies.schedule import Schedule
from codeact.agent.strategies.shared import MIN_TURN_STEPS, turn
from codeact.agent.strategies.workers import Workers


async def rewoo(run: Run) -> Attempt | None:
    code, workers = run.context.briefing.format.is_code, Workers(run)
    planner = run.child("planner", strategy_prompt("tasks", "rewoo", code=code))
    tasks = await plan_tasks(planner, made=())

    await Schedule(workers).run_in_order(tasks)

    # The solver has a further call only to mend a reply that fails or is not grounded.
    solver = run.child("solver")
    solver.say(workers.prompt_to_answer())
    await turn(solver, MIN_TURN_STEPS)
    return best(run.state.attempts)
