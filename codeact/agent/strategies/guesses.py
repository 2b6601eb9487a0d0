"""Asks a small model about its own guesses. It judges one far better than it avoids them."""

from contextlib import suppress
from dataclasses import replace
from typing import Literal

from codeact.agent import prompts
from codeact.agent.formats.actions import Code, Query
from codeact.agent.prompting.history import History
from codeact.agent.run import Attempt, Label, OutOfBudget, Run, loop
from codeact.agent.run.decisions import spoken
from codeact.core.events import Notice
from codeact.core.text import quoted
from codeact.models.reply import Draft, Reply

# A "no" is sure only if no other first word had this chance.
COLUMN_DOUBT = 0.15
FILTER_DOUBT = 0.12

Verdict = Literal["yes", "no", "unsure", "unknown"]
"""It is unknown if no call was left, or after a "no" from a model that tells no chances."""


async def check_filter(run: Run, reply: Reply) -> Reply:
    """Return the reply, less a filter for which the question surely does not ask."""
    state, context = run.state, run.context
    plan, definitions = (
        context.briefing.format.parse(reply.text, reply.truncated),
        context.briefing.definitions,
    )
    if not isinstance(plan, Query):
        return reply
    approved = (example.code for example in definitions.examples)
    background = "\n".join([*state.branch.ledger.questions, definitions.words, *approved])
    if not (guess := state.guide.filter_guess(plan.query, background)):
        return reply
    prompt = prompts.macro("guidance", "is_about", question=state.question, guess=guess)
    verdict = await _verdict(run, prompt, FILTER_DOUBT)
    said = f"{quoted(guess.column)} is {quoted(guess.value)}"
    if verdict == "unknown":
        context.warn(f"The query keeps only the rows where {said}. Check that you meant that.")
    if verdict != "no":
        return reply
    context.emit(Notice(f"The query was mended: the question does not say that {said}."))
    return replace(reply, text=Query("", query=guess.without).text, turnings=())


async def check_column(run: Run, attempt: Attempt) -> Attempt | None:
    """Return a refusal, if the answer rests on a column that surely holds something else."""
    guess, meanings = (
        run.state.guide.column_guess(attempt.outcome),
        run.context.briefing.definitions.words,
    )
    if not guess or guess.column in meanings:
        return None
    verdict = await _verdict(run, prompts.macro("guidance", "holds", guess=guess), COLUMN_DOUBT)
    if verdict == "no":
        async with run.child("analyst", answers=True, label=Label("check")) as child:
            return await loop.follow(child.state, Code(f"cannot_answer({guess.refusal!r})"), False)
    if verdict != "yes":
        words, column = quoted(guess.words), quoted(guess.column)
        run.context.warn(f"No column is named like {words}, and the query takes {column} for it.")
    return None


async def _verdict(run: Run, prompt: str, doubt: float) -> Verdict:
    history = History(prompts.macro("guidance", "yes_or_no"))
    history.add("user", prompt)
    if run.context.budget.calls_left > 0:
        with suppress(OutOfBudget):
            reply = await replace(run.state.caller, history=history).call(_first_word)
            said = spoken(reply.text).lower()
            if said.startswith("yes"):
                return "yes"
            if run.state.model.profile.tells_chances:
                is_sure = all(one.chance < doubt for one in reply.turnings if not one.before)
                return "no" if is_sure and said.startswith("no") else "unsure"
    return "unknown"


def _first_word(reply: str) -> Draft:
    said = spoken(reply)
    is_whole = len(said) > 1 and "<think" not in reply.rpartition("</think")[2]
    return Draft("", "", len(reply) if is_whole else None, False)
