"""The signatures of the two calls that end a question."""

from typing import Any

from codeact.kernel.tools.tool import Tool


def final_answer(value: Any, note: str = "") -> None:
    """End the question with a value. `sandbox/cell.py` has the real function."""


def cannot_answer(reason: str) -> None:
    """Decline the question. `sandbox/cell.py` has the real function."""


ENDINGS = {"final_answer": Tool.of(final_answer), "cannot_answer": Tool.of(cannot_answer)}
