"""One step of the loop: plan, execute, then review an answer or observe an output."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from codeact.agent.formats import Format
from codeact.agent.formats.actions import Action, Code, Plan, Prose, Unusable
from codeact.agent.formats.binding import BadStep
from codeact.agent.run.attempt import Attempt
from codeact.agent.run.branch import CompletedStep
from codeact.agent.run.budget import LimitReached
from codeact.agent.run.clarifying import Clarification, query_in
from codeact.agent.run.state import RunState
from codeact.core.events import Doubted, Notice, Refused
from codeact.models.reply import Draft, Reply
from codeact.review.grounding import Entry, find_figures
from codeact.review.grounding.talk import is_talk


async def step(run: RunState) -> Attempt | None:
    """Call the model once, and act on its reply. Returns None while the question is open."""
    with run.span:
        return await follow(run, plan(run, await call_model(run)))


async def follow(run: RunState, action: Action, send_back: bool = True) -> Attempt | None:
    """Do what a reply asks for. Returns its answer, unless that goes back to the model.

    Without `send_back`, a doubted answer is returned too.
    """
    if isinstance(action, Unusable):
        refuse(run, action, f"Reply briefly, with {run.context.briefing.format.one_plan}.")
    elif isinstance(action, Prose):
        if query := _query_for_the_user(run, action.text):
            await _clarify(run, query)
        elif attempt := _answer_in_words(run, action.text):
            return review(run, attempt, send_back)
    elif cells := await execute(run, action):
        if cells[-1].result.ending and not cells[-1].result.error:
            attempt = run.conclude(run.reviewer.of_ending(cells[-1]), action.text, cells)
            return review(run, attempt, send_back)
        observe(run, action, cells)
    return None


async def call_model(
    run: RunState, draft: Callable[[str], Draft] | None = None, opening: str = ""
) -> Reply:
    """Ask for the next plan, after any news of the kernel. `draft` sees the reply as it grows."""
    plan_format = run.context.briefing.format
    if lost := await run.branch.kernel.take_restart_notice():
        run.history.add("user", lost)
    earlier = [cell.code for cell in run.branch.ledger.current]
    if run.is_newcomer and (advice := plan_format.advice_after(earlier)):
        run.history.add("user", advice)
    run.is_newcomer = False
    caller = replace(run.caller, opening=opening or ("" if draft else run.guide.opening))
    return await caller.call(draft or plan_format.draft, run.last_fault, variant=run.variant)


def plan(run: RunState, reply: Reply, plan_format: Format | None = None) -> Action:
    """Read a reply as an action, and add it to the messages."""
    action = (plan_format or run.context.briefing.format).parse(reply.text, reply.truncated)
    # Words before a tool call, such as "Let me look", are no answer.
    if reply.odd_ending and not isinstance(action, Plan):
        action = Unusable(f"The reply {reply.odd_ending}, so nothing ran.")
        if action.problem == run.last_fault:
            raise LimitReached(
                f"Twice in a row, the model's reply {reply.odd_ending}. Use another model."
            )
    run.last_fault = ""
    if isinstance(action, Code):
        action, repairs = run.guide.repair(action)
        if repairs:
            run.context.emit(Notice(f"The query was mended: {'; '.join(repairs)}."))
    if isinstance(action, Plan):
        run.history.add("assistant", f"{action.preface}\n{action.text}".lstrip(), action.preface)
    elif action.text:
        trimmable = action.text if isinstance(action, Unusable) else ""
        run.history.add("assistant", action.text, trimmable)
    elif reply.was_squeezed:
        run.caller.tell_left_out(run.history.drop_old())
    return action


async def execute(run: RunState, action: Plan) -> list[Entry]:
    """Run a plan's cells up to the first that fails or answers. A bad plan runs none."""
    briefing, ledger = run.context.briefing, run.branch.ledger
    since, now = len(ledger.entries), len(ledger.questions)
    earlier = ((e.code, bool(e.result.error), e.question == now) for e in ledger.entries)
    try:
        sources = briefing.format.cells(action, earlier)
    except BadStep as error:
        refuse(run, Unusable(f"{error} Nothing ran.", "tool"), "Reply with a corrected plan.")
        return []
    cells: list[Entry] = []
    for code in sources:
        preface = "" if cells else action.preface
        cell = await run.context.cells.run(run.branch, run.span.number, code, preface, since)
        cells.append(cell)
        if cell.code != code and (edit := briefing.observations.of_edit(cell.code)):
            run.tell(edit)
        if cell.result.error or cell.result.ending:
            break
    return cells


def review(run: RunState, attempt: Attempt, send_back: bool) -> Attempt | None:
    """Return the attempt if it stands. Otherwise tell the model the objections."""
    context, done = run.context, run.work[-1]
    observations, objections = (
        context.briefing.observations,
        run.reviewer.objections(attempt.outcome),
    )
    if objections and send_back and context.budget.calls_left > 0:
        context.emit(Doubted(tuple(doubt.text for doubt in objections), True, run.span.number))
        shown = done.answer if done.cells else ""
        verdict = attempt.outcome.verdict
        how = not attempt.is_grounded, bool(verdict and verdict.is_partly_wrong)
        run.tell(observations.of_objection(done.cells, shown, objections, *how))
        return None
    if done.cells:
        run.tell(observations.of_answer(done.answer, is_final=not run.span.number))
    return attempt


def observe(run: RunState, action: Plan, cells: Sequence[Entry]) -> None:
    """Tell the model what came of a plan that gave no answer."""
    briefing = run.context.briefing
    run.record(CompletedStep(action.text, cells))
    remarks = run.remarks(cells)
    if action.has_more:
        noun = briefing.format.noun
        run.context.emit(Notice(f"The reply held a further {noun}, which did not run."))
        advice = f"Only the first {noun} of your reply ran. Send one {noun} at a time."
        run.history.add("user", advice)
    run.tell(briefing.observations.of_cells(cells, remarks))


def refuse(run: RunState, reply: Unusable, advice: str) -> None:
    """Tell the model why nothing ran, and what to do."""
    run.last_fault = reply.problem
    run.context.emit(Refused(reply.problem, reply.cause, run.span.number))
    gap = " " if reply.problem.endswith(".") else "\n"  # Otherwise it ends in a quotation.
    run.history.add("user", f"{reply.problem}{gap}{advice}")


def _query_for_the_user(run: RunState, text: str) -> Clarification | None:
    """Return the question that a reply puts to the user, unless the reply is an answer."""
    query, is_main = query_in(text), not run.span.number
    if not query or is_talk(run.question) or not (is_main or (run.answers_for and query.choices)):
        return None
    if not run.context.briefing.view.shows_values:
        return query
    if query.choices:
        # A list of results may stand under a question that is only its heading.
        ledger = run.branch.ledger
        amounts = ([f for f in find_figures(choice) if f.is_amount] for choice in query.choices)
        is_answer = all(any(ledger.holding(f, False, None) for f in some) for some in amounts)
        return None if is_answer else query
    # An answer may end with an offer, such as "Shall I chart it?".
    outcome = run.reviewer.of_prose(text)
    has_figures = any(figure.is_amount for figure in find_figures(text))
    return None if outcome.status == "answered" or has_figures else query


async def _clarify(run: RunState, query: Clarification) -> None:
    """Ask the user, if one is there, and tell the model how to go on."""
    clarified = await run.context.clarifier.for_model(query)
    if not clarified.is_assumed and clarified.reply not in run.question.split("\n"):
        # The reply is the user's own word, so its figures and dates count as the question's do.
        run.question, run.last_reviewer = f"{run.question}\n{clarified.reply}", None
        run.branch.ledger.add_to_question(clarified.reply)
    run.history.add("user", run.context.briefing.reply(clarified))


def _answer_in_words(run: RunState, text: str) -> Attempt | None:
    briefing, cells = run.context.briefing, run.branch.ledger.current
    if not briefing.view.shows_values and not is_talk(run.question):
        advice = "You have seen no values, so call final_answer or cannot_answer"
        run.history.add("user", f"{advice} in a {briefing.format.noun}.")
        return None
    if cells and cells[-1].result.stopped:
        raise LimitReached(f"{text}\nA cell reached its time limit (--timeout).")
    return run.conclude(run.reviewer.of_prose(text))
