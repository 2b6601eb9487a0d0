"""Python as a tree, without running it."""

import ast
import warnings


def parsed(code: str) -> ast.Module | None:
    """None for what is no Python, or too deep to read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
