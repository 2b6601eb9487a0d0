"""How `act` drives a small model. Such a model cannot mend its own code, so it is asked afresh."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from codeact.agent.guidance import LessonGuide
from codeact.agent.prompting.history import History
from codeact.agent.run import Attempt, Label, LimitReached, OutOfBudget, Run, best, loop
from codeact.agent.run.decisions import as_words, spoken
from codeact.agent.strategies.agreement import group_by_agreement
from codeact.agent.strategies.tally import describe_votes, winner_of
from codeact.core.events import Message

if TYPE_CHECKING:
    from codeact.agent.guidance.lesson import Lesson
    from codeact.agent.guidance.picks import Pick

_FAILED = "No attempt gave an answer. Ask with the columns' own names, or use a larger model."


async def ask_pick(run: Run, pick: "Pick") -> str | None:
    """Ask which column a word means, unless that would leave no call for the question itself."""
    if run.context.budget.calls_left <= 1:
        return None
    history = History(pick.system)
    history.add("user", pick.question)
    caller = replace(run.state.caller, history=history, examples=pick.examples)
    schema = pick.schema if caller.model.profile.takes_any_schema else None
    return spoken((await caller.call(as_words, schema=schema)).text)


async def guided(run: Run) -> Attempt | None:
    """The answer on which two attempts agree, or one attempt and the likest example.

    Returns None if the model is not guided, or if it has looked at the tables first and is to go on
    from there.
    """
    state, context = run.state, run.context
    # The user's own tools may have effects, so they are not called again for the sake of a vote.
    if not isinstance(state.guide, LessonGuide) or context.briefing.toolbox.own:
        return None
    lesson = state.guide.lesson
    forks = [run.fork("analyst", label=Label(f"attempt {n}")) for n in (2, 3)]
    first = await _attempt(run)
    cells = state.branch.ledger.current
    if not state.attempts and cells and not cells[-1].result.error:
        return None
    made = [first] if first else []
    sound = [attempt for attempt in made if not attempt.outcome.slips]
    if first and any(cell.wrote_files for cell in cells):
        return first  # Files are not made twice for the sake of a vote.
    if sound and (_is_foreseen(sound[0], lesson) or lesson.lacking):
        return first
    slips = context.briefing.view.doubts(first.outcome.slips if first else ())
    for fork, (examples, remark) in zip(forks, lesson.further(bool(sound), slips), strict=True):
        fork.state.history.restart(remark)
        if not (attempt := await _attempt(fork, examples)):
            continue
        made.append(attempt)
        if attempt.outcome.slips:
            continue
        sound.append(attempt)
        if len(group_by_agreement(sound)[0]) > 1:
            return winner_of(run, sound, len(sound))
        if _is_foreseen(attempt, lesson) and (lesson.is_plain or len(sound) == 1):
            if len(sound) > 1:
                votes = describe_votes(run, [[one] for one in reversed(sound)], len(sound))
                context.warn(f"{votes} The first of these is shown.")
            return attempt
    if not state.attempts:
        raise context.budget.refusal or LimitReached(_FAILED)
    voters = sum(bool(voter.state.work) for voter in (run, *forks))
    return winner_of(run, sound, voters) if sound else next(iter(made), best(state.attempts))


async def _attempt(run: Run, examples: Sequence[Message] = ()) -> Attempt | None:
    """Make one call, and return its answer if that is grounded."""
    if run.context.budget.calls_left > 0:
        with suppress(OutOfBudget):
            async with run:
                await loop.step(run.state, send_back=False, examples=examples)
    return next((attempt for attempt in run.state.attempts[:1] if attempt.is_grounded), None)


def _is_foreseen(attempt: Attempt, lesson: "Lesson") -> bool:
    """Whether the attempt's code is the lesson's likest example."""
    cells = attempt.snapshot.ledger.current
    return bool(cells) and lesson.is_settled_by(cells[-1].code)
