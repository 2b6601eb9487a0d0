"""Help for a small model: it writes one SQL query, which code mends and holds against the question.

Only `guide` is imported for every question. The rest is imported once a model needs it.
"""

from codeact.agent.guidance.guide import Guide

__all__ = ["Guide"]
