"""Plan the steps, do the first, and plan the rest again."""

from dataclasses import dataclass

from codeact.agent.prompts import strategy_prompt
from codeact.agent.run import Attempt, Label, Run
from codeact.agent.strategies.shared import MIN_TURN_STEPS, ask_or_skip, turn

MAX_STEPS = 6
ANSWERING_CALLS = 2
"""These calls are kept back, so that a long plan still ends in an answer."""


@dataclass
class Plan:
    steps: list[str]


async def plan_execute(run: Run) -> Attempt | None:
    done: list[tuple[str, bool, str]] = []
    """Each step that was taken, whether it succeeded, and its work."""

    async def planned(role: str, prompt: str) -> list[str] | None:
        planner = run.child(role)
        if (plan := await ask_or_skip(planner, prompt, Plan)) is None:
            return None
        finished = {step for step, succeeded, _ in done if succeeded}
        steps = [step for step in plan.steps if step.strip() and step not in finished][:MAX_STEPS]
        planner.state.span.note(strategy_prompt("plan_execute", "note", steps=steps))
        return steps

    budget = run.context.budget
    steps = await planned("planner", strategy_prompt("plan_execute", "plan", most=MAX_STEPS)) or []
    while steps and budget.calls_left > ANSWERING_CALLS:
        step, *steps = steps
        task = strategy_prompt("plan_execute", "execute", step=step, done=done)
        executor = run.child("executor", task, label=Label(f"step {len(done) + 1}"))
        result = await turn(executor, MIN_TURN_STEPS, ANSWERING_CALLS)
        succeeded = bool(result and result.status == "answered")
        done.append((step, succeeded, run.state.report(executor.state.work[-2:]).text))
        if budget.calls_left > ANSWERING_CALLS:
            prompt = strategy_prompt("plan_execute", "replan", done=done, steps=steps)
            steps = steps if (revised := await planned("replanner", prompt)) is None else revised
    if steps:
        run.context.warn("The plan was cut short by --max-steps, and the rest was done in one go.")

    replanner = run.child("replanner", label=Label("answer"))
    if done:
        replanner.say(strategy_prompt("plan_execute", "answer", done=done))
    return await turn(replanner)
