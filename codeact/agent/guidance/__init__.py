"""Help for a small model: worked examples about its table, and a second look at its code.

Only `guide` is imported for every question. The lessons are imported once a model needs them.
"""

from codeact.agent.guidance.guide import Guide, LessonGuide

__all__ = ["Guide", "LessonGuide"]
