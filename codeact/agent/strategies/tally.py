"""Counts the votes of several attempts, and tells the user where they differ."""

from collections.abc import Sequence

from codeact.agent.run import Attempt, LimitReached, Run
from codeact.agent.strategies.agreement import group_by_agreement, summary


class TiedVote(LimitReached):
    """No answer has more votes than another, and none is to be given."""


def winner_of(run: Run, ballots: Sequence[Attempt], voters: int) -> Attempt:
    """The answer with the most votes, with a warning unless all voters gave it."""
    groups = group_by_agreement(ballots)
    if len(groups[0]) < voters:
        said = describe_votes(run, groups, voters)
        is_tied = len(groups) > 1 and len(groups[0]) == len(groups[1])
        if is_tied and run.context.guide.is_strict:
            raise TiedVote(f"{said} Ask again with the columns' own names, or use a larger model.")
        run.context.warn(
            f"{said} It is a tie, and the first of these is shown." if is_tied else said
        )
    return groups[0][0]


def describe_votes(run: Run, groups: Sequence[Sequence[Attempt]], voters: int) -> str:
    parts = [f"{len(group)} gave {summary(group[0])}" for group in groups]
    if silent := voters - sum(map(len, groups)):
        is_strict = run.context.guide.is_strict
        lacking = "answer that passed the checks" if is_strict else "grounded answer"
        parts.append(f"{silent} gave no {lacking}")
    verb = "disagree" if len(groups) > 1 else "did not all answer"
    return f"The {voters} attempts {verb}: {'; '.join(parts)}."
