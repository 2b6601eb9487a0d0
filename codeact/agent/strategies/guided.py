"""How `act` drives a small model. It cannot mend its own code, so it is asked afresh."""

from codeact.agent.guidance import Lesson
from codeact.agent.run import Attempt, LimitReached, Run, best
from codeact.agent.strategies.agreement import camps
from codeact.agent.strategies.helpers import until_spent
from codeact.agent.strategies.tally import count, verdict

MAX_PICKS = 2
_FAILED = "No attempt gave an answer. Ask with the columns' own names, or use a larger model."


async def link_words(run: Run, lesson: Lesson) -> None:
    """Ask which column a word means, while that leaves a call for the question itself."""
    for _ in range(MAX_PICKS):
        if run.inquiry.budget.calls_left > 1 and (pick := lesson.pick()):
            lesson.picked(pick, await run.choose(pick))


async def guided(run: Run, lesson: Lesson) -> Attempt | None:
    """An answer stands once two readings agree, of which the likest example may be one.

    None if the model has looked at the tables first, and is to go on from there.
    """
    forks = [run.fork("analyst").named(f"attempt {n}") for n in (2, 3)]
    first = await _attempt(run)
    if not run.attempts and not _has_failed(run):
        return None
    made = [first] if first else []
    sound = [*filter(_is_sound, made)]
    if first and any(cell.wrote_files for cell in first.state.ledger.current):
        return first  # files are not made twice for the sake of a vote
    if sound and (_is_foreseen(sound[0], lesson) or lesson.lacking):
        return first
    slips = run.review.for_the_model(first.outcome.slips if first else ())
    for fork, (examples, remark) in zip(forks, lesson.further(bool(sound), slips), strict=True):
        fork.examples = examples
        fork.history.restart(remark)
        if not (attempt := await _attempt(fork)):
            continue
        made.append(attempt)
        if not _is_sound(attempt):
            continue
        sound.append(attempt)
        if camps(sound)[0][1:]:
            return verdict(run, sound, len(sound))
        if _is_foreseen(attempt, lesson) and (lesson.is_plain or not sound[1:]):
            if sound[1:]:
                groups = [[one] for one in reversed(sound)]
                run.inquiry.warn(f"{count(run, groups, len(sound))} The first of these is shown.")
            return attempt
    if not run.attempts:
        raise run.inquiry.limit or LimitReached(_FAILED)
    voters = sum(bool(voter.work) for voter in (run, *forks))
    return verdict(run, sound, voters) if sound else next(iter(made), best(run.attempts))


async def _attempt(run: Run) -> Attempt | None:
    """One call, and its answer if that is grounded."""
    if run.inquiry.budget.calls_left > 0:
        run.takes_objections = False
        with until_spent(run):
            async with run:
                await run.step()
        run.takes_objections = True
    return next((attempt for attempt in run.attempts[:1] if attempt.is_grounded), None)


def _has_failed(run: Run) -> bool:
    cells = run.branch.ledger.current
    return not cells or bool(cells[-1].result.error)


def _is_sound(attempt: Attempt) -> bool:
    return not attempt.outcome.slips


def _is_foreseen(attempt: Attempt, lesson: Lesson) -> bool:
    cells = attempt.state.ledger.current
    return bool(cells) and lesson.is_settled_by(cells[-1].code)
