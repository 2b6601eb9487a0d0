"""The default strategy: one plan, its output, and the next plan."""

from codeact.agent.run import Attempt, Run
from codeact.agent.strategies.guided import guided
from codeact.agent.strategies.shared import turn


async def act(run: Run) -> Attempt | None:
    """Take steps until there is an answer, or a limit ends the question."""
    if run.state.span.number:  # It is one role among others.
        return await turn(run)
    attempt = await guided(run)
    while attempt is None:
        attempt = await run.step()
    return attempt
