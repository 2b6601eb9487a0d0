"""Help for a small model: worked examples about its table, and a second look at its code."""

from codeact.guidance.guide import Guide
from codeact.guidance.lesson import Lesson, opening_after
from codeact.guidance.picks import Pick

__all__ = ["Guide", "Lesson", "Pick", "opening_after"]
