"""Self-consistency: several independent attempts, and the value that most agree on."""

from codeact.agent.run import Attempt, Run, best
from codeact.agent.strategies.act import turn
from codeact.agent.strategies.agreement import camps, summary
from codeact.agent.strategies.helpers import together, until_spent
from codeact.agent.strategies.tally import verdict


async def vote(run: Run, attempts: int = 3) -> Attempt | None:
    async def cast(voter: Run) -> Attempt | None:
        with until_spent(run):
            await turn(voter)
        ballot = best(voter.attempts)
        if not (ballot and ballot.is_grounded):
            voter.note("No vote: it has no grounded answer.")
            return None
        voter.note(f"Votes for {summary(ballot)}")
        return ballot

    voters = [run.fork("analyst").named(f"attempt {n}") for n in range(1, attempts + 1)]
    if not (ballots := [ballot for ballot in await together(map(cast, voters)) if ballot]):
        return best(run.attempts)
    if len(camps(ballots)[0]) == attempts:
        run.note(f"All {attempts} attempts agree.")
    return verdict(run, ballots, attempts)
