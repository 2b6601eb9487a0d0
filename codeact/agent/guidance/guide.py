"""The points at which guidance takes part in answering a question."""

from dataclasses import dataclass

from codeact.agent.formats.actions import Code
from codeact.models.reply import Reply, Turning
from codeact.review.checks import Doubt
from codeact.review.reviewer import Outcome


@dataclass(frozen=True)
class ColumnGuess:
    """A column that a query takes for some words of the question, which it is not named like."""

    words: str
    column: str
    refusal: str
    """What the user is told if the column holds something else."""


@dataclass(frozen=True)
class FilterGuess:
    """A filter of which the question has no word, although it may mean it."""

    column: str
    value: str
    without: str
    """The query without the filter."""


class Guide:
    """The guide of a model that needs none: every method does nothing."""

    is_strict = False
    """Whether the model errs so often that it gets few attempts, and a tied vote is no answer."""
    hint = ""
    """The words that follow the question."""
    opening = ""
    """How each reply is to begin."""

    def repair(self, plan: Code) -> tuple[Code, list[str]]:
        """Return the plan to run in place of the model's, and a description of each change."""
        return plan, []

    def explain(self, error: str) -> str:
        """Return a cell's error in the words that help the model most."""
        return error

    def turnings(self, reply: Reply) -> list[Turning]:
        """Return the other ways that a reply might have gone, with the likeliest first."""
        return []

    def check(self, outcome: Outcome) -> list[Doubt]:
        """Return the signs that an answer is about something other than what was asked."""
        return []

    def fault(self, outcome: Outcome) -> str | None:
        """Return why an answer cannot be the one that was asked for, if it cannot."""
        return None

    def column_guess(self, outcome: Outcome) -> ColumnGuess | None:
        """Return the guess at a column on which an answer rests, if there is one."""
        return None

    def filter_guess(self, query: str, background: str) -> FilterGuess | None:
        """Return a filter that neither the question nor the user's other words ask for."""
        return None
