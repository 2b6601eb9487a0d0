"""The signatures of the two calls that end a question."""

from typing import Any

from codeact.kernel.tools.tool import Tool


def final_answer(value: Any, note: str = "") -> None:
    """The sandbox has the real one."""


def cannot_answer(reason: str) -> None:
    """The sandbox has the real one."""


ENDINGS = {"final_answer": Tool.of(final_answer), "cannot_answer": Tool.of(cannot_answer)}
