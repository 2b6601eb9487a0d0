"""How `act` drives a small model. It cannot mend its own code, so it is asked afresh."""

from collections.abc import Sequence

from codeact import prompts
from codeact.guidance import Lesson
from codeact.run import Attempt, Run, best
from codeact.strategies.agreement import camps
from codeact.strategies.helpers import until_spent
from codeact.strategies.tally import verdict

MAX_PICKS = 2
MAX_ERROR_CHARS = 200


async def link_words(run: Run, lesson: Lesson) -> None:
    """Ask which column a word means, while that leaves a call for the question itself."""
    for _ in range(MAX_PICKS):
        if run.inquiry.budget.calls_left > 1 and (pick := lesson.pick()):
            lesson.picked(pick, await run.complete(pick.examples, pick.question))


async def guided(run: Run, lesson: Lesson) -> Attempt | None:
    """An answer stands once a second reading agrees: the likest example's, or another attempt's."""
    run.takes_objections = False
    voters = [run, *(run.fork("analyst").named(f"attempt {n}") for n in (2, 3))]
    made: list[Attempt] = []
    faults: list[str] = []
    for voter in voters:
        if run.inquiry.budget.calls_left <= 0:
            break
        if voter is not run:
            voter.history.restart(lesson.again(faults))
        with until_spent(run):
            async with voter:
                await voter.step()
        attempt = best(voter.attempts[:1])
        faults += _faults(voter, attempt)
        made += [attempt] if attempt and attempt.is_grounded else []
        sound = [one for one in made if not one.outcome.slips]
        if attempt in sound and (_needs_no_second(attempt, lesson) or camps(sound)[0][1:]):
            return verdict(run, sound, len(sound)) if camps(sound)[0][1:] else attempt
    run.takes_objections = True
    return verdict(run, sound or made, sum(bool(voter.work) for voter in voters)) if made else None


def _needs_no_second(attempt: Attempt | None, lesson: Lesson) -> bool:
    """Files and the calls of tools are not made twice for the sake of a vote."""
    assert attempt
    cells = attempt.state.ledger.current
    has_effects = any(cell.wrote_files for cell in cells)
    is_foreseen = bool(cells) and lesson.is_foreseen(cells[-1].code)
    is_refused = attempt.status == "unanswerable"
    return has_effects or is_foreseen or is_refused or bool(attempt.inquiry.tools.tools)


def _faults(run: Run, attempt: Attempt | None) -> Sequence[str]:
    """In a line each."""
    if attempt:
        return run.review.for_the_model(attempt.outcome.slips)
    cells = run.branch.ledger.current
    if not cells or not (error := cells[-1].result.error) or run.inquiry.settings.private:
        return []
    cause = error.split("\n")[min(1, error.count("\n"))][:MAX_ERROR_CHARS]
    return [prompts.macro("guidance", "failed", error=cause)]
