"""Parses Python code into a tree, without running it."""

import ast
import re
import warnings


def parse_python(code: str) -> ast.Module | None:
    """Return the code's tree, or None if it is not Python or is nested too deeply."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def parse_cell(code: str) -> ast.Module | None:
    """Return a cell's tree, with IPython's magics set aside. Every statement keeps its line."""
    plain = re.sub(r"(?m)^([ \t]*)%time[ \t]+", r"\1", code)
    plain = re.sub(r"(?m)^([ \t]*)(?:![^=]|%[a-z]).*", r"\1get_ipython()", plain)
    plain = re.sub(r"\A%%(time|capture)\b.*", "", plain)
    return parse_python(code) or parse_python(plain)
