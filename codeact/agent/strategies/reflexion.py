"""Reflexion (Shinn et al., 2023): try, evaluate, write a lesson, and try afresh."""

from dataclasses import dataclass

from codeact.agent.prompts import strategy_prompt
from codeact.agent.run import Attempt, Label, Run, best
from codeact.agent.strategies.shared import ask_or_skip, remarks_on, turn


@dataclass
class Evaluation:
    reason: str
    passed: bool


@dataclass
class Lesson:
    lesson: str


async def reflexion(run: Run, trials: int = 3) -> Attempt | None:
    """Try until a trial passes. The evaluator sees the work and checks, never a right answer."""
    lessons: list[str] = []
    for number in range(1, trials + 1):
        actor = run.fork("analyst", label=Label(f"trial {number}"))
        if lessons:
            actor.say(strategy_prompt("reflexion", "lessons", lessons=lessons))
        attempt = await turn(actor)

        work, reason = (
            run.state.report(actor.state.work),
            "It ended with no answer that a cell supports.",
        )
        if attempt and attempt.is_grounded:
            evaluator = run.child("evaluator")
            evaluator.state.tell(work)
            prompt = strategy_prompt("reflexion", "evaluate", checks=remarks_on(actor))
            if (evaluation := await ask_or_skip(evaluator, prompt, Evaluation)) is None:
                return attempt
            evaluator.state.span.note(
                f"{'Passed' if evaluation.passed else 'Failed'}: {evaluation.reason}"
            )
            if evaluation.passed:
                return attempt
            reason = evaluation.reason
            attempt.reject("No trial passed its evaluation, and this one failed with", reason)

        if number < trials:
            reflector = run.child("reflector")
            reflector.state.tell(work)
            prompt = strategy_prompt("reflexion", "reflect", reason=reason, lessons=lessons)
            learnt = await ask_or_skip(reflector, prompt, Lesson)
            lessons.append(learnt.lesson if learnt else reason)
            reflector.state.span.note(f"Lesson: {lessons[-1]}")
    if not ((attempt := best(run.state.attempts)) and attempt.objection):
        run.context.warn(f"None of {trials} trials passed its evaluation. The trace says why.")
    return attempt
