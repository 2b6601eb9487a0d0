"""The names and the source of the built-in tools, which run inside the sandbox."""

import ast
import re

from codeact.core import paths

_BASIC = (
    *("get_column_max", "get_column_min", "get_column_mean", "get_column_median"),
    *("filter_rows", "sum_rows"),
)
_EXTENDED = (
    *_BASIC,
    *("get_unique_entries", "get_column", "count_rows", "sort_rows", "first_rows", "last_rows"),
    *("group_rows", "add_date_part", "add_column", "join_tables", "calculate"),
)
TOOL_SETS = {"basic": _BASIC, "extended": _EXTENDED}
BUILT_IN = (*_EXTENDED, "preview")
"""All that a step's cell may call, but for the endings."""
TABLE_FUNCTIONS = ("keep_table", "table_as_read")
"""The functions with which code changes a table for later questions, or changes it back."""


def built_in_source(code: str) -> str:
    """Return the source of the built-in tools that some code calls, with all that they need."""
    source = (paths.shipped("sandbox") / "tools.py").read_text(encoding="utf-8")
    parts, imports = {}, []
    for node in ast.parse(source).body:
        text = ast.get_source_segment(source, node) or ""
        if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Assign):
            parts[getattr(node, "name", None) or text.partition(" ")[0]] = text
        elif isinstance(node, ast.Import | ast.ImportFrom) and "pandas" not in text:
            imports.append(text)
    needed = {name for name in BUILT_IN if re.search(rf"(?<![\w.])(?<!def ){name}\(", code)}
    while more := {w for n in needed for w in re.findall(r"\w+", parts[n]) if w in parts} - needed:
        needed |= more
    kept = [text for name, text in parts.items() if name in needed]
    return "\n\n\n".join(["\n".join(imports), *kept]) if kept else ""
