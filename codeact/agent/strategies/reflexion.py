"""Reflexion (Shinn et al., 2023): try, evaluate, write a lesson, and try afresh."""

from dataclasses import dataclass

from codeact.agent.prompting.prompts import words
from codeact.agent.run import Attempt, Run, best
from codeact.agent.strategies.act import turn
from codeact.agent.strategies.helpers import decided, remarks_on


@dataclass
class Evaluation:
    reason: str
    passed: bool


@dataclass
class Lesson:
    lesson: str


async def reflexion(run: Run, trials: int = 3) -> Attempt | None:
    """The evaluator has the work and the checks to go by, and never a right answer."""
    lessons: list[str] = []
    for number in range(1, trials + 1):
        actor = run.fork("analyst").named(f"trial {number}")
        if lessons:
            actor.say(words("reflexion", "lessons", lessons=lessons))
        attempt = await turn(actor)

        work, reason = run.report(actor.work), "It ended with no answer that a cell supports."
        if attempt and attempt.is_grounded:
            evaluator = run.child("evaluator")
            evaluator.tell(work)
            prompt = words("reflexion", "evaluate", checks=remarks_on(actor))
            if (evaluation := await decided(evaluator, prompt, Evaluation)) is None:
                return attempt
            evaluator.note(f"{'Passed' if evaluation.passed else 'Failed'}: {evaluation.reason}")
            if evaluation.passed:
                return attempt
            reason = evaluation.reason

        if number < trials:
            reflector = run.child("reflector")
            reflector.tell(work)
            prompt = words("reflexion", "reflect", reason=reason, lessons=lessons)
            learnt = await decided(reflector, prompt, Lesson)
            lessons.append(learnt.lesson if learnt else reason)
            reflector.note(f"Lesson: {lessons[-1]}")
    run.inquiry.warn(f"None of {trials} trials passed its evaluation. The trace says why.")
    return best(run.attempts)
