"""An analyst drafts an answer, a critic reviews it, and the analyst drafts again."""

from dataclasses import dataclass

from codeact.agent.prompts import strategy_prompt
from codeact.agent.run import Attempt, Run, best
from codeact.agent.strategies import lint
from codeact.agent.strategies.shared import ask_or_skip, remarks_on, turn

_REJECTED = "The critic approved no draft, and said of this one"


@dataclass
class Critique:
    critique: str
    approved: bool


async def reflect(run: Run, rounds: int = 3) -> Attempt | None:
    analyst, critic = run.child("analyst"), run.child("critic")
    last, critique = None, ""
    for _ in range(rounds):
        start = len(analyst.state.work)
        draft = await turn(analyst)
        work = analyst.state.work[start:]
        if (written := [(done.plan, done.answer) for done in work]) == last:
            if draft and critique:  # The same draft would get the same critique.
                draft.reject(_REJECTED, critique)
            break
        last = written

        # The roles are swapped: to the critic, drafts come from the user and critiques are its own.
        critic.state.tell(run.state.report(work))
        found = await lint.findings([cell for done in work for cell in done.cells])
        critic.say(strategy_prompt("reflect", "findings", ruff=found, checks=remarks_on(analyst)))
        verdict = await ask_or_skip(critic, strategy_prompt("reflect", "critic"), Critique)
        if verdict is None:
            return best(run.state.attempts)
        decision = "Approved" if verdict.approved else "Not approved"
        critic.state.span.note(f"{decision}: {verdict.critique}")
        if verdict.approved and draft and draft.is_grounded:
            return draft
        critique = verdict.critique or "Not approved."
        if draft and not verdict.approved:
            draft.reject(_REJECTED, critique)
        critic.state.history.add("assistant", critique)
        analyst.say(strategy_prompt("reflect", "again", critique=verdict.critique))
    if not ((attempt := best(run.state.attempts)) and attempt.objection):
        run.context.warn("The critic approved no draft. Its critiques are in the trace.")
    return attempt
