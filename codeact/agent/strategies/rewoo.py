"""ReWOO (Xu et al., 2023): one plan, workers that fill in its evidence, and one solver."""

from codeact.agent.prompting.prompts import words
from codeact.agent.run import Attempt, Run, best
from codeact.agent.strategies.act import MIN_TURNS, turn
from codeact.agent.strategies.planning import plan_tasks
from codeact.agent.strategies.schedule import Schedule
from codeact.agent.strategies.workers import Workers


async def rewoo(run: Run) -> Attempt | None:
    code, workers = run.inquiry.settings.writes_code, Workers(run)
    planner = run.child("planner", words("tasks", "rewoo", code=code))
    tasks = await plan_tasks(planner, made=())

    await Schedule(workers).run_in_order(tasks)

    # It has a further call only to mend a reply that fails or is not grounded.
    solver = run.child("solver")
    solver.say(words("tasks", "solve", log=workers.log, code=code))
    await turn(solver, MIN_TURNS)
    return best(run.attempts)
