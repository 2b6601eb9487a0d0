"""Help for a small model: worked examples about its table, and a second look at its code."""

from codeact.guidance.guide import Guide
from codeact.guidance.lesson import OPENING, Lesson
from codeact.guidance.picks import Pick

__all__ = ["OPENING", "Guide", "Lesson", "Pick"]
