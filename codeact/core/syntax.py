"""Python as a tree, without running it."""

import ast
import re
import warnings


def parsed(code: str) -> ast.Module | None:
    """None for what is no Python, or too deep to read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def parse(code: str) -> ast.Module | None:
    """IPython's own lines are put aside, and every statement keeps its place."""
    plain = re.sub(r"(?m)^([ \t]*)%time[ \t]+", r"\1", code)
    plain = re.sub(r"(?m)^([ \t]*)(?:![^=]|%[a-z]).*", r"\1get_ipython()", plain)
    plain = re.sub(r"\A%%(time|capture)\b.*", "", plain)
    return parsed(code) or parsed(plain)
