"""Help for a small model: worked examples about its table, and a second look at its code."""

from codeact.agent.guidance.guide import Guide, LessonGuide
from codeact.agent.guidance.lesson import Lesson
from codeact.agent.guidance.lessons import Lessons
from codeact.agent.guidance.picks import Pick

__all__ = ["Guide", "Lesson", "LessonGuide", "Lessons", "Pick"]
