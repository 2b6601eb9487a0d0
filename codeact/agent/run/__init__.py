"""The loop that answers one question, and the `Run` with which a strategy drives it."""

from codeact.agent.run.attempt import Attempt, best
from codeact.agent.run.branch import Branch, CompletedStep
from codeact.agent.run.budget import LimitReached, OutOfBudget, Stopped
from codeact.agent.run.cells import CellRunner, Confirm
from codeact.agent.run.clarifying import Clarifier, Clarify
from codeact.agent.run.context import QuestionContext
from codeact.agent.run.decisions import Undecided
from codeact.agent.run.run import Label, Run

__all__ = [
    "Attempt",
    "Branch",
    "CellRunner",
    "Clarifier",
    "Clarify",
    "CompletedStep",
    "Confirm",
    "Label",
    "LimitReached",
    "OutOfBudget",
    "QuestionContext",
    "Run",
    "Stopped",
    "Undecided",
    "best",
]
