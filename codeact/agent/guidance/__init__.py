"""Help for a small model: worked examples about its table, and a second look at its code."""

from codeact.agent.guidance.guide import Guide
from codeact.agent.guidance.lesson import Lesson, opening_after
from codeact.agent.guidance.picks import Pick

__all__ = ["Guide", "Lesson", "Pick", "opening_after"]
