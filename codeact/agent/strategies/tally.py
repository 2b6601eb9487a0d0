"""What a vote comes to, and how the user is told of it."""

from collections.abc import Sequence

from codeact.agent.run import Attempt, LimitReached, Run
from codeact.agent.strategies.agreement import camps, summary


class Split(LimitReached):
    """No answer has more votes than another, and none is to be given."""


def verdict(run: Run, ballots: Sequence[Attempt], voters: int) -> Attempt:
    """A guided model's tie is no answer: its attempts are too often wrong to pick one."""
    groups = camps(ballots)
    if len(groups[0]) == voters:
        return groups[0][0]
    said = count(run, groups, voters)
    is_tied = len(groups) > 1 and len(groups[0]) == len(groups[1])
    if is_tied and run.inquiry.lesson:
        raise Split(f"{said} Ask again with the columns' own names, or use a larger model.")
    run.inquiry.warn(said + " It is a tie, and the first of these is shown." * is_tied)
    return groups[0][0]


def count(run: Run, groups: Sequence[Sequence[Attempt]], voters: int) -> str:
    parts = [f"{len(group)} gave {summary(group[0])}" for group in groups]
    if silent := voters - sum(map(len, groups)):
        lacking = "answer that passed the checks" if run.inquiry.lesson else "grounded answer"
        parts.append(f"{silent} gave no {lacking}")
    verb = "disagree" if len(groups) > 1 else "did not all answer"
    return f"The {voters} attempts {verb}: {'; '.join(parts)}."
