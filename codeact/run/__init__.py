"""One question's state, and the verbs with which a strategy drives it."""

from codeact.run.attempt import Attempt, best
from codeact.run.branch import Branch, Done
from codeact.run.budget import LimitReached, OutOfBudget, Stopped
from codeact.run.decisions import Undecided
from codeact.run.inquiry import Confirm, Inquiry
from codeact.run.run import Run

__all__ = [
    "Attempt",
    "Branch",
    "Confirm",
    "Done",
    "Inquiry",
    "LimitReached",
    "OutOfBudget",
    "Run",
    "Stopped",
    "Undecided",
    "best",
]
