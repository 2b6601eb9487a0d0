"""The code with which an export undoes a question's changes to the tables, as the sandbox does."""

import re
from collections.abc import Sequence

from codeact.core import paths
from codeact.core.cell import kept_changes
from codeact.core.cell_tools import TABLE_FUNCTIONS
from codeact.records import Question

KEEP_TABLES = """kept_tables = KeptTables(tables, globals())
keep_table, table_as_read = kept_tables.keep_table, kept_tables.table_as_read"""


def calls_table_functions(question: Question) -> bool:
    return any(f"{name}(" in step.code for step in question.steps for name in TABLE_FUNCTIONS)


def needs_kept_tables(questions: Sequence[Question]) -> bool:
    """Whether a question follows one whose changes are undone, or a cell keeps a table."""
    is_undone = (q.steps and kept_changes(q.started, q.finished) != "all" for q in questions[:-1])
    return any(is_undone) or any(map(calls_table_functions, questions))


def kept_tables_source() -> str:
    """The source of the sandbox's class `KeptTables`, without its file's docstring."""
    source = (paths.shipped("sandbox") / "kept_tables.py").read_text(encoding="utf-8")
    return re.sub(r'(?s)\A""".*?"""|\nimport pandas as pd\n', "", source).strip()


def end_of(question: Question, has_df: bool = True) -> str:
    """The line that follows a question's cells, and gives the next question its tables."""
    keeps = kept_changes(question.started, question.finished)
    if not has_df:
        return f'kept_tables.end_question("{keeps}");'
    arguments = '"all", df' if keeps == "all" else f'"{keeps}"'
    return f"df = kept_tables.end_question({arguments})"
