"""One question's state, and the verbs with which a strategy drives it."""

from codeact.agent.run.attempt import Attempt, best
from codeact.agent.run.branch import Branch, Done
from codeact.agent.run.budget import LimitReached, OutOfBudget, Stopped
from codeact.agent.run.cells import CellRunner, Confirm
from codeact.agent.run.decisions import Undecided
from codeact.agent.run.inquiry import Inquiry
from codeact.agent.run.run import Run

__all__ = [
    "Attempt",
    "Branch",
    "CellRunner",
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
