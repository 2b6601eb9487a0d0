"""Plan the steps, do the first, and plan the rest again."""

from dataclasses import dataclass

from codeact.agent.prompting.prompts import words
from codeact.agent.run import Attempt, Run
from codeact.agent.strategies.act import MIN_TURNS, turn
from codeact.agent.strategies.helpers import decided

MAX_STEPS = 6
ANSWERING_CALLS = 2
"""Kept back, so that a long plan still ends in an answer."""


@dataclass
class Plan:
    steps: list[str]


async def plan_execute(run: Run) -> Attempt | None:
    done: list[tuple[str, bool, str]] = []
    """Each step, whether it succeeded, and its work."""

    async def planned(role: str, prompt: str) -> list[str] | None:
        planner = run.child(role)
        if (plan := await decided(planner, prompt, Plan)) is None:
            return None
        finished = {step for step, succeeded, _ in done if succeeded}
        steps = [step for step in plan.steps if step.strip() and step not in finished][:MAX_STEPS]
        planner.note(words("plan_execute", "note", steps=steps))
        return steps

    budget = run.inquiry.budget
    steps = await planned("planner", words("plan_execute", "plan", most=MAX_STEPS)) or []
    while steps and budget.calls_left > ANSWERING_CALLS:
        step, *steps = steps
        executor = run.child("executor", words("plan_execute", "execute", step=step, done=done))
        result = await turn(executor.named(f"step {len(done) + 1}"), MIN_TURNS, ANSWERING_CALLS)
        succeeded = bool(result and result.status == "answered")
        done.append((step, succeeded, run.report(executor.work[-2:]).text))
        if budget.calls_left > ANSWERING_CALLS:
            prompt = words("plan_execute", "replan", done=done, steps=steps)
            steps = steps if (revised := await planned("replanner", prompt)) is None else revised
    if steps:
        run.inquiry.warn("The plan was cut short by --max-steps, and the rest was done in one go.")

    replanner = run.child("replanner").named("answer")
    if done:
        replanner.say(words("plan_execute", "answer", done=done))
    return await turn(replanner)
