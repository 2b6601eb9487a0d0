"""An analyst drafts an answer, a critic reviews it, and the analyst drafts again."""

from dataclasses import dataclass

from codeact.agent.prompting.prompts import strategy_prompt
from codeact.agent.run import Attempt, Run, best
from codeact.agent.strategies import lint
from codeact.agent.strategies.shared import MAX_OBJECTION_CHARS, ask_or_skip, remarks_on, turn
from codeact.core.text import quoted


@dataclass
class Critique:
    critique: str
    approved: bool


async def reflect(run: Run, rounds: int = 3) -> Attempt | None:
    analyst, critic = run.child("analyst"), run.child("critic")
    last, objection = None, ""
    for _ in range(rounds):
        start = len(analyst.state.work)
        draft = await turn(analyst)
        work = analyst.state.work[start:]
        if (written := [(done.plan, done.answer) for done in work]) == last:
            if draft:  # The same draft would get the same critique.
                draft.objection = objection
            break
        last = written

        # The roles are swapped: to the critic, drafts come from the user and critiques are its own.
        critic.state.tell(run.state.report(work))
        found = await lint.findings([cell for done in work for cell in done.cells])
        critic.say(strategy_prompt("reflect", "findings", ruff=found, checks=remarks_on(analyst)))
        verdict = await ask_or_skip(critic, strategy_prompt("reflect", "critic"), Critique)
        if verdict is None:
            return best(run.state.attempts)
        critic.state.span.note(
            f"{'Approved' if verdict.approved else 'Not approved'}: {verdict.critique}"
        )
        if verdict.approved and draft and draft.is_grounded:
            return draft
        if draft and not verdict.approved:
            said = quoted(verdict.critique, MAX_OBJECTION_CHARS)
            draft.objection = objection = f"The critic approved no draft, and said of this: {said}"
        critic.state.history.add("assistant", verdict.critique or "Not approved.")
        analyst.say(strategy_prompt("reflect", "again", critique=verdict.critique))
    if not ((attempt := best(run.state.attempts)) and attempt.objection):
        run.context.warn("The critic approved no draft. Its critiques are in the trace.")
    return attempt
