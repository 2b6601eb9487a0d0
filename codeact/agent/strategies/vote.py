"""Self-consistency: several independent attempts, and the value that most agree on."""

from contextlib import suppress

from codeact.agent.run import Attempt, Label, OutOfBudget, Run, best
from codeact.agent.strategies.agreement import group_by_agreement, summary
from codeact.agent.strategies.shared import together, turn
from codeact.agent.strategies.tally import winner_of


async def vote(run: Run, attempts: int = 3) -> Attempt | None:
    async def cast(voter: Run) -> Attempt | None:
        with suppress(OutOfBudget):
            await turn(voter)
        ballot = best(voter.state.attempts)
        if not (ballot and ballot.is_grounded):
            voter.state.span.note("No vote: it has no grounded answer.")
            return None
        voter.state.span.note(f"Votes for {summary(ballot)}")
        return ballot

    voters = [run.fork("analyst", label=Label(f"attempt {n}")) for n in range(1, attempts + 1)]
    if not (ballots := [ballot for ballot in await together(map(cast, voters)) if ballot]):
        return best(run.state.attempts)
    if len(group_by_agreement(ballots)[0]) == attempts:
        run.state.span.note(f"All {attempts} attempts agree.")
    return winner_of(run, ballots, attempts)
