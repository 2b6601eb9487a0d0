"""How `act` drives a small model: one query, a pointed retry, and a second opinion in doubt."""

from contextlib import suppress
from dataclasses import dataclass, replace

from codeact.agent import prompts
from codeact.agent.formats.actions import Action, Code, Query
from codeact.agent.prompting.history import History
from codeact.agent.run import Attempt, Label, LimitReached, OutOfBudget, Run, loop
from codeact.agent.run.decisions import as_words, spoken
from codeact.agent.strategies.agreement import agree, summary
from codeact.core.text import quoted
from codeact.models.reply import Draft, Reply, Turning

ATTEMPTS = 3
MAX_ERROR_CHARS = 200
DOUBT = 0.4
"""A reply's other turnings are followed while the chances of those left add up to this."""
UNSURE = 0.15
"""A "no" is not relied on if another first word had this chance."""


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
    reply = await loop.call_model(state)
    plan = loop.plan(state, reply)
    if not isinstance(plan, Query):
        return await loop.follow(state, plan)
    first = await _judged(run, reply, plan)
    if first.attempt and any(cell.wrote_files for cell in state.branch.ledger.current):
        return first.attempt  # Files are not made twice.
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
    if refusal := await _check_guess(run, chosen):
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
    return other.status != "answered" or bool(other.warnings) or agree(chosen, other)


async def _check_guess(run: Run, chosen: _Try) -> Attempt | None:
    """Ask whether a column holds what the query took it for. If not, return the refusal."""
    assert chosen.attempt
    if not (guess := run.state.guide.guess(chosen.attempt.outcome)):
        return None
    words, column = quoted(guess.words), quoted(guess.column)
    history = History(prompts.macro("guidance", "yes_or_no"))
    history.add("user", prompts.macro("guidance", "holds", words=words, column=column))
    if run.context.budget.calls_left > 0 and not run.context.briefing.definitions.words:
        with suppress(OutOfBudget):
            reply = await replace(run.state.caller, history=history).call(_first_word)
            said = spoken(reply.text).lower()
            if said.startswith("yes"):
                return None
            is_sure = all(one.chance < UNSURE for one in reply.turnings if not one.before)
            if said.startswith("no") and is_sure:
                refusal = Code(f"cannot_answer({guess.refusal!r})")
                child = run.child("analyst", answers=True, label=Label("check"))
                async with child:
                    return await loop.follow(child.state, refusal, send_back=False)
    if guess.column not in run.context.briefing.definitions.words:
        run.context.warn(f"No column is named like {words}, and the query takes {column} for it.")
    return None


def _first_word(reply: str) -> Draft:
    said = as_words(reply).prose
    is_whole = bool(said) and "<think" not in reply.rpartition("</think")[2]
    return Draft(said, "", len(reply) if is_whole else None, is_whole)


async def _try(run: Run, opening: str = "") -> _Try | None:
    """Make one more call, if the budget allows it."""
    if run.context.budget.calls_left > 0:
        with suppress(OutOfBudget):
            async with run:
                reply = await loop.call_model(run.state, opening=opening)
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
