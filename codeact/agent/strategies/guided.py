"""How `act` drives a small model: one query, a pointed retry, and a second opinion in doubt."""

from contextlib import suppress
from dataclasses import dataclass, replace

from codeact.agent import prompts
from codeact.agent.formats.actions import Action, Query
from codeact.agent.run import Attempt, Label, LimitReached, OutOfBudget, Run, loop
from codeact.agent.strategies.agreement import agree, summary
from codeact.agent.strategies.guesses import check_column, check_filter
from codeact.core.values import leaves, to_json
from codeact.models.reply import Reply, Turning

ATTEMPTS = 3
MAX_ERROR_CHARS = 200
MAX_COMPARED = 50
DOUBT = 0.4
"""A reply's other turnings are followed while the chances of those left add up to this."""


@dataclass(frozen=True)
class _Try:
    """One query, and what came of it."""

    run: Run
    query: str
    turnings: list[Turning]
    attempt: Attempt | None
    """The answer, if it is of the kind that was asked for."""
    faults: list[str]
    """What the model is to be told is wrong with it."""


async def guided(run: Run) -> Attempt | None:
    """Return the answer that stands, or None if the model is to go on in the usual way."""
    state = run.state
    if not state.guide.is_strict:
        return None
    reply = await check_filter(run, await loop.call_model(state))
    plan = loop.plan(state, reply)
    if not isinstance(plan, Query):
        return await loop.follow(state, plan)
    first = await _judged(run, reply, plan)
    if first.attempt and (cell := state.branch.ledger.current[-1]).wrote_files:
        # A file is not made twice, so what would be sent back is only warned of.
        for doubt in state.guide.check(replace(first.attempt.outcome, code=cell.code)):
            run.context.warn(doubt.text)
        return first.attempt
    tries = [first]
    if first.faults and (second := await _retry(run, first, 2)):
        tries.append(second)
        if not (first.attempt or second.attempt):
            # A model that has failed twice mostly repeats itself, unless it is led off its path.
            led = first.turnings[:1] and await _follow(first, first.turnings[0], 3)
            tries += filter(None, [led or await _retry(run, second, 3)])
    usable = [one for one in tries if one.attempt]
    if not usable:
        state.add_candidate(None, instead_of=state.attempts)
        raise LimitReached(
            f"No attempt passed its checks. {' '.join(tries[-1].faults)} "
            "Ask with the columns' own names, or use a larger model."
        )
    chosen = min(usable, key=lambda one: len(one.faults))
    assert chosen.attempt
    if first.attempt and not agree(first.attempt, chosen.attempt):
        # A model that is told of a slip may bend a query that was right.
        said = f"A first query was set aside, although it may be right. {first.faults[-1]}"
        run.context.warn(f"{said} See cell {first.attempt.snapshot.ledger.current[-1].number}.")
    if refusal := await check_column(run, chosen.attempt):
        return refusal
    await _seek_other_answers(chosen, len(tries))
    return chosen.attempt


async def _retry(run: Run, last: _Try, number: int) -> _Try | None:
    remark = prompts.macro("guidance", "retry", query=last.query, faults=last.faults)
    return await _try(run.child("analyst", remark, answers=True, label=Label(f"attempt {number}")))


async def _follow(origin: _Try, turning: Turning, number: int) -> _Try | None:
    """Have the model go on from another turning of its reply, on a kernel of its own."""
    fork = origin.run.fork("analyst", label=Label(f"attempt {number}"))
    fork.state.history.restart()
    fork.state.variant = 0  # The turning makes the reply differ, so it need not be sampled.
    return await _try(fork, turning.opening)


async def _seek_other_answers(chosen: _Try, made: int) -> None:
    """Warn if the model was in doubt, and another of its turnings leads to another answer."""
    assert chosen.attempt
    context, turnings = chosen.run.context, chosen.turnings
    if chosen.attempt.status != "answered" or chosen.attempt.warnings or context.warnings:
        return
    for at in range(ATTEMPTS - made):
        if sum(turning.chance for turning in turnings[at:]) < DOUBT:
            return
        other = await _follow(chosen, turnings[at], made + at + 1)
        if (
            other
            and other.attempt
            and not other.faults
            and not _agree(chosen.attempt, other.attempt)
        ):
            context.warn(
                f"The model was unsure, and another query gave {summary(other.attempt)}. "
                "Check that the first is the one you mean."
            )
            return


def _agree(chosen: Attempt, other: Attempt) -> bool:
    """Whether another answer is the same, or is no rival: a refusal, or one that is in doubt."""
    if other.status != "answered" or other.warnings or agree(chosen, other):
        return True
    # The same few names may come in another order, or one of them many times.
    mine, theirs = (leaves(one.outcome.value, MAX_COMPARED) for one in (chosen, other))
    is_ordered = "ORDER BY" in f"{chosen.outcome.code}{other.outcome.code}".upper()
    is_unordered = not is_ordered and not any(text[-1:].isdigit() for text in mine)
    is_shuffled = is_unordered and len(mine) < MAX_COMPARED and sorted(mine) == sorted(theirs)
    if is_shuffled or len({*mine, *theirs}) == 1:
        return True
    # One row may come with further columns, as a winner does with its score.
    values = [to_json(attempt.outcome.value, 2) for attempt in (chosen, other)]
    for single, rows in (values, values[::-1]):
        if isinstance(rows, list) and len(rows) == 1 and isinstance(rows[0], dict):
            return single in rows[0].values()
    return False


async def _try(run: Run, opening: str = "") -> _Try | None:
    """Make one more call, if the budget allows it."""
    if run.context.budget.calls_left > 0:
        with suppress(OutOfBudget):
            async with run:
                reply = await loop.call_model(run.state, opening=opening)
                reply = reply if opening else await check_filter(run, reply)
                return await _judged(run, reply, loop.plan(run.state, reply))
    return None


async def _judged(run: Run, reply: Reply, plan: Action) -> _Try:
    state, briefing = run.state, run.context.briefing
    attempt = await loop.follow(state, plan, send_back=False)
    faults = [state.last_fault or "It gives no answer."]
    if attempt and attempt.outcome.verdict and attempt.outcome.verdict.problem:
        attempt, faults = None, ["It does not calculate its answer from the table."]
    elif attempt:
        # A tie, or a filter that keeps no rows, may be the truth, and so alone is only warned of.
        outcome = attempt.outcome
        faults = briefing.view.doubts(outcome.doubts) if state.guide.check(outcome) else []
        attempt = None if state.guide.fault(outcome) else attempt
    elif state.work and state.work[-1].cells:
        _, error = briefing.view.outputs(state.work[-1].cells, briefing.format)
        faults = [state.guide.explain(error)[:MAX_ERROR_CHARS]] if error else faults
    query = " ".join(plan.query.split()) if isinstance(plan, Query) else ""
    return _Try(run, query, state.guide.turnings(reply), attempt, faults)
