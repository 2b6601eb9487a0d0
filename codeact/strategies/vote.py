"""Self-consistency: several independent attempts, and the value that most agree on."""

from collections.abc import Sequence

from codeact.run import Attempt, Run, best
from codeact.strategies.act import turn
from codeact.strategies.agreement import camps, summary
from codeact.strategies.helpers import together, until_spent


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
    groups = camps([ballot for ballot in await together(map(cast, voters)) if ballot])
    if not groups:
        return best(run.attempts)
    if len(groups[0]) == attempts:
        run.note(f"All {attempts} attempts agree.")
    else:
        run.inquiry.warn(_count(groups, attempts))
    return groups[0][0]


def _count(groups: Sequence[Sequence[Attempt]], attempts: int) -> str:
    parts = [f"{len(group)} gave {summary(group[0])}" for group in groups]
    if silent := attempts - sum(map(len, groups)):
        parts.append(f"{silent} gave no grounded answer")
    is_tied = len(groups) > 1 and len(groups[0]) == len(groups[1])
    verb = "disagree" if len(groups) > 1 else "did not all answer"
    tie = " It is a tie, and the first of these is shown." * is_tied
    return f"The {attempts} attempts {verb}: {'; '.join(parts)}.{tie}"
