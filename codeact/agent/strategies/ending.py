"""What a question comes to, however its strategy ends. A limit loses no answer that was given."""

from codeact.agent.run import Attempt, LimitReached, Run, Stopped, best
from codeact.agent.strategies.guided import link_words
from codeact.agent.strategies.strategy import Strategy
from codeact.agent.strategies.tally import Split
from codeact.review.reviewer import Outcome

# Such a question stays in the history, as its cells may have changed the tables.
_UNANSWERED = "That question was left unanswered. A block with no output did not finish."


async def outcome_of(strategy: Strategy, run: Run) -> Outcome:
    inquiry = run.inquiry
    try:
        attempt = await _answer(strategy, run)
    except BaseException:
        _leave_unanswered(run)
        raise
    limit = inquiry.limit
    if not attempt:
        _leave_unanswered(run)
        return Outcome("limit", str(limit or f"The strategy {strategy.name} found no answer."))
    run.recall(attempt)
    if limit and strategy.name != "act":
        inquiry.warn(f"The strategy was cut short, and this is its best answer so far. {limit.why}")
    if strategy.roles is None:  # so a slip in a name could not be refused beforehand
        for role in inquiry.models.keys() - inquiry.roles:
            inquiry.warn(f"No role named {role!r} had a part, so its model was not used.")
    return attempt.outcome


async def _answer(strategy: Strategy, run: Run) -> Attempt | None:
    try:
        if run.lesson:
            await link_words(run, run.lesson)
        return await strategy(run)
    except LimitReached as limit:
        run.inquiry.limit = limit
    if isinstance(run.inquiry.limit, Stopped | Split) or not (attempt := best(run.attempts)):
        return None
    await run.take_up(attempt)
    return attempt


def _leave_unanswered(run: Run) -> None:
    if others := [done for done in run.branch.work if done not in run.work]:
        run.history.add("assistant", "Other roles worked on that.")
        run.tell(run.report(others))
    run.say(_UNANSWERED)
