"""The points at which guidance takes part in answering a question."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING

from codeact.agent.formats.actions import Code
from codeact.core.events import Message
from codeact.core.values import to_json
from codeact.review.checks import Doubt
from codeact.review.checks.doubts import hollow
from codeact.review.reviewer import Outcome

if TYPE_CHECKING:
    from codeact.agent.guidance.lesson import Lesson
    from codeact.agent.guidance.picks import Pick

MAX_PICKS = 2
Ask = Callable[["Pick"], Awaitable[str | None]]
"""Puts a pick to the model. It returns None if no call can be spared."""


class Guide:
    """The guide of a model that needs none: every method does nothing."""

    is_strict = False
    """Whether the model errs so often that a tied vote is no answer."""

    async def prepare(self, ask: Ask) -> None:
        """Find out what is needed before the first plan."""

    def examples(self) -> Sequence[Message]:
        """Return the turns that are shown just before the question."""
        return ()

    def opening(self, examples: Sequence[Message]) -> str:
        """Return how the reply to these examples is to begin."""
        return ""

    def repair(self, code: str) -> tuple[str, list[str]]:
        """Return the code to run in place of the model's, and a description of each change."""
        return code, []

    def check(self, outcome: Outcome) -> list[Doubt]:
        """Return the signs that an answer is about something other than what was asked."""
        return []

    def warnings(self, outcome: Outcome) -> list[str]:
        """Return the guesses behind the final answer, which the user should know."""
        return []


class LessonGuide(Guide):
    """The guide of a small model, which works from a lesson on the question."""

    is_strict = True

    def __init__(self, lesson: "Lesson") -> None:
        self.lesson = lesson

    async def prepare(self, ask: Ask) -> None:
        for _ in range(MAX_PICKS):
            if (pick := self.lesson.pick()) and (reply := await ask(pick)) is not None:
                self.lesson.picked(pick, reply)

    def examples(self) -> Sequence[Message]:
        return self.lesson.shown()

    def opening(self, examples: Sequence[Message]) -> str:
        # A small model never declines, unless that reply is begun for it.
        tag = Code("\0").text.partition("\0")[0]
        declining = f"{tag}cannot_answer"
        return declining if examples and examples[-1].content.startswith(declining) else tag

    def repair(self, code: str) -> tuple[str, list[str]]:
        return self.lesson.repair(code)

    def check(self, outcome: Outcome) -> list[Doubt]:
        value = outcome.text if outcome.value is None else to_json(outcome.value, 20)
        doubts = [Doubt(text, text) for text in self.lesson.slips(outcome.code, value)]
        return doubts if outcome.value is None else [*doubts, *hollow(outcome.value)]

    def warnings(self, outcome: Outcome) -> list[str]:
        return self.lesson.guesses(outcome.code) if outcome.code else []
