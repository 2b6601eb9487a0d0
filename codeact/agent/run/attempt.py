"""An answer that has not gone to the user yet."""

import functools
from collections.abc import Iterable
from typing import Any

from codeact.agent.run.branch import Branch
from codeact.agent.run.context import QuestionContext
from codeact.core.events import Status
from codeact.core.text import quoted
from codeact.core.values import to_python
from codeact.review.reviewer import Outcome

MAX_OBJECTION_CHARS = 600


class Attempt:
    """An answer that has been checked against its cells. Only a `Run` makes one."""

    def __init__(self, outcome: Outcome, branch: Branch, context: QuestionContext) -> None:
        self.status: Status = outcome.status
        self.text: str = outcome.text
        self.warnings: list[str] = [doubt.text for doubt in outcome.doubts]
        self.outcome, self.branch, self.context = outcome, branch, context
        self.snapshot = branch.fork()
        """The branch as it was when the answer was given."""
        self.objection = ""
        """What a reviewing role holds against the answer. If it stands, the user is warned."""

    @functools.cached_property
    def value(self) -> Any:
        """What `final_answer` was given, with its type, or None."""
        return to_python(self.outcome.value)

    @functools.cached_property
    def labels(self) -> list[str]:
        """The data's labels that the answer names, in order.

        A label from the question is left out, unless the question offers a choice between several.
        """
        value, find = self.outcome.value, self.snapshot.ledger.labels.find
        asked = {label.text.casefold(): label.column for label in find(self.context.question)}
        given = {text for text, column in asked.items() if [*asked.values()].count(column) == 1}
        found = find(value if isinstance(value, str) else self.text)
        named = dict.fromkeys(label.text.casefold() for label in found)
        return [text for text in named if text not in given]

    @property
    def is_grounded(self) -> bool:
        return self.status != "ungrounded"

    def reject(self, verdict: str, words: str) -> None:
        """Record that a reviewing role has turned the answer down, and quote its words."""
        self.objection = f"{verdict}: {quoted(words, MAX_OBJECTION_CHARS)}"

    def is_overtaken_in(self, branch: Branch) -> bool:
        """Whether the cells that ran in the branch after this answer must be abandoned.

        They may have changed its files and tables, and a replay takes the last answer. But the work
        that follows an ungrounded answer is kept, unless it gave another answer.
        """
        later = branch.ledger.entries[len(self.snapshot.ledger.entries) :]
        return any(self.is_grounded or (e.result.ending and not e.result.error) for e in later)

    def __repr__(self) -> str:
        return f"Attempt(status={self.status!r}, text={self.text!r})"


def best(attempts: Iterable[Attempt | None]) -> Attempt | None:
    """The last grounded attempt, or else the last attempt."""
    made = [attempt for attempt in attempts if attempt]
    return max(reversed(made), key=lambda attempt: attempt.is_grounded, default=None)
