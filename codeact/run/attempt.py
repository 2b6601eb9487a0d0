"""An answer that has not gone to the user yet."""

import functools
from collections.abc import Iterable
from typing import Any

from codeact.events import Status
from codeact.review import Outcome
from codeact.run.branch import Branch
from codeact.run.inquiry import Inquiry
from codeact.values import to_python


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

    @property
    def is_grounded(self) -> bool:
        return self.status != "ungrounded"

    @property
    def is_overtaken(self) -> bool:
        """Whether a later cell of its branch has answered, as a replay would then take that one."""
        later = self.branch.ledger.entries[len(self.state.ledger.entries) :]
        return any(entry.result.ending and not entry.result.error for entry in later)

    def __repr__(self) -> str:
        return f"Attempt(status={self.status!r}, text={self.text!r})"


def best(attempts: Iterable[Attempt | None]) -> Attempt | None:
    """The last that is grounded; or else the last."""
    made = [attempt for attempt in attempts if attempt]
    return max(reversed(made), key=lambda attempt: attempt.is_grounded, default=None)
