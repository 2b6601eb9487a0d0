"""An answer that has not gone to the user yet."""

import functools
from collections.abc import Iterable
from typing import Any

from codeact.agent.run.branch import Branch
from codeact.agent.run.inquiry import Inquiry
from codeact.core.events import Status
from codeact.core.values import to_python
from codeact.review.reviewer import Outcome


class Attempt:
    """It has been held against the cells, and only a `Run` makes one."""

    def __init__(self, outcome: Outcome, branch: Branch, inquiry: Inquiry, author: object) -> None:
        self.status: Status = outcome.status
        self.text: str = outcome.text
        self.warnings: list[str] = [doubt.text for doubt in outcome.doubts]
        self.outcome, self.branch, self.inquiry = outcome, branch, inquiry
        self.author = author
        """The run whose messages lead up to it."""
        self.state = branch.fork()
        """The branch as it was then."""

    @functools.cached_property
    def value(self) -> Any:
        """What `final_answer` was given, with its type, or None."""
        return to_python(self.outcome.value)

    @functools.cached_property
    def labels(self) -> list[str]:
        """The data's own that it names, in order. Not the question's, unless that has a choice."""
        value, find = self.outcome.value, self.state.ledger.labels.find
        asked = {label.text.casefold(): label.column for label in find(self.inquiry.question)}
        given = {text for text, column in asked.items() if [*asked.values()].count(column) == 1}
        found = find(value if isinstance(value, str) else self.text)
        named = dict.fromkeys(label.text.casefold() for label in found)
        return [text for text in named if text not in given]

    @property
    def is_grounded(self) -> bool:
        return self.status != "ungrounded"

    @property
    def is_overtaken(self) -> bool:
        """Whether later cells of its branch must go: they may have changed its files and tables,
        and a replay takes the last answer. The work that follows a rejected one is worth more."""
        later = self.branch.ledger.entries[len(self.state.ledger.entries) :]
        return any(self.is_grounded or (e.result.ending and not e.result.error) for e in later)

    def __repr__(self) -> str:
        return f"Attempt(status={self.status!r}, text={self.text!r})"


def best(attempts: Iterable[Attempt | None]) -> Attempt | None:
    """The last that is grounded; or else the last."""
    made = [attempt for attempt in attempts if attempt]
    return max(reversed(made), key=lambda attempt: attempt.is_grounded, default=None)
