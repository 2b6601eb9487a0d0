"""Generate, critique, regenerate."""

from dataclasses import dataclass

from codeact.agent.prompting.prompts import words
from codeact.agent.run import Attempt, Run, best
from codeact.agent.strategies import lint
from codeact.agent.strategies.act import turn
from codeact.agent.strategies.helpers import decided, remarks_on


@dataclass
class Critique:
    critique: str
    approved: bool


async def reflect(run: Run, rounds: int = 3) -> Attempt | None:
    analyst, critic = run.child("analyst"), run.child("critic")
    last = None
    for _ in range(rounds):
        start = len(analyst.work)
        draft = await turn(analyst)
        work = analyst.work[start:]
        if (written := [(done.plan, done.answer) for done in work]) == last:
            break  # the same draft would get the same critique
        last = written

        # The roles are swapped: to the critic, drafts come from the user and critiques are its own.
        critic.tell(run.report(work))
        found = await lint.findings([cell for done in work for cell in done.cells])
        critic.say(words("reflect", "findings", ruff=found, checks=remarks_on(analyst)))
        verdict = await decided(critic, words("reflect", "critic"), Critique)
        if verdict is None:
            return best(run.attempts)
        critic.note(f"{'Approved' if verdict.approved else 'Not approved'}: {verdict.critique}")
        if verdict.approved and draft and draft.is_grounded:
            return draft
        critic.history.add("assistant", verdict.critique or "Not approved.")
        analyst.say(words("reflect", "again", critique=verdict.critique))
    run.inquiry.warn("The critic approved no draft. Its critiques are in the trace.")
    return best(run.attempts)
