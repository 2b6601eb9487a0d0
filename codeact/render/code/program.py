"""A run as Python that stands alone: what the notebook and the script have in common."""

import ast
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from codeact.core.cell_tools import built_in_source
from codeact.core.events import TableRead
from codeact.core.syntax import parse_cell
from codeact.records import Question, SavedRun, Step, later_tables
from codeact.render.code import kept_tables
from codeact.render.code.recorded import recorded_tools
from codeact.render.code.sql import SQL_SOURCE, connecting
from codeact.render.code.stacks import stack_keywords
from codeact.review.grounding.expressions import ENDINGS
from codeact.tables.engines import ENGINES

_SHOWN_THEN_SAVED = re.compile(r"\bplt\.show\(\)(?=[;\s]+plt\.savefig\()")
"""Outside the sandbox, a chart that is shown first is saved blank."""
_HELPERS = """
answers = []


def final_answer(value, note=""):
    answers.append(value)


cannot_answer = final_answer"""
_EARLY_END = '''
class Answered(BaseException):
    """Ends a cell at its answer."""


def answer_and_stop(value, note=""):
    answers.append(value)
    raise Answered'''
_AFRESH = """tables = {
    name: table.copy() if isinstance(table, pd.DataFrame) else table
    for name, table in as_read.items()
}"""
"""Each of a report's questions began on the tables as they were read."""
_WORK_FOLDER = """
# The cells run in a temporary folder. What they write there goes to out/, and overwrites nothing.
_work = codeact.WorkFolder(FILES)"""
ENTER_FOLDER, LEAVE_FOLDER = "_work.enter()", "_work.leave()"


class Program:
    """The pieces of Python that repeat a run with no sandbox and no model."""

    def __init__(self, run: SavedRun, frames: Mapping[str, Path]) -> None:
        """`frames` are the Arrow files of tables that have no file of the user's."""
        self.run, self._code, self._frames = run, run.code, frames
        self._later = later_tables(run.questions)
        self._answers = "answers" if not re.search(r"\banswers\b", self._code) else "_answers"
        steps = [step for question in run.questions for step in question.steps]
        self._stops = any(_stops_early(step.code) for step in steps)
        self._used = [table for table in run.tables_used if not table.source]
        self._stored = [table for table in run.tables_used if table.database]
        self._has_relations = any(table.is_relation for table in self._used)
        self._has_sql = self._has_relations or bool(self._stored) or run.calls_sql
        # A report's questions each begin afresh, so only a call of `keep_table` needs the class.
        groups = [[one] for one in run.questions] if run.is_report else [run.questions]
        self._keeps_tables = any(map(kept_tables.needs_kept_tables, groups))
        self.draws = any(step.pictures for step in steps)
        written = [Path(name).name for one in run.questions for name in one.finished.files]
        names_a_folder = re.search(r"""["'](\./)?(data|out)\b""", self._code)
        self.uses_files = bool(names_a_folder) or any(not is_unnamed(name) for name in written)
        """Whether the cells read from data/, or write any file besides an unnamed chart."""

    def setup(self, has_work_folder: bool) -> str:
        """Return the imports, the loading of the tables, and the functions that the cells call."""
        lines = ["import contextlib", ""] if self._stops else []
        lines.append("import codeact")
        if self._has_relations:
            lines.append("import duckdb")
        lines += ["import numpy as np", "import pandas as pd"]
        if self._frames:
            lines.append("from pyarrow import feather")
        if version("pandas").startswith("2."):
            lines += [
                "",
                "pd.options.mode.copy_on_write = True  # The cells were written for this.",
            ]
        lines += ["", *self._connecting(), *self._loading()]
        if self.draws:
            lines.append("codeact.style_charts()")
        if has_work_folder:
            lines.append(_WORK_FOLDER)
        if any(name in self._code for name in ENDINGS):
            lines.append(re.sub(r"\banswers\b", self._answers, _HELPERS))
        if self._stops:
            lines.append("\n" + re.sub(r"\banswers\b", self._answers, _EARLY_END))
        tools = [SQL_SOURCE] if self._has_sql else []
        tools += [built_in_source(self._code), recorded_tools(self.run)]
        if self._keeps_tables:
            tools.append(kept_tables.kept_tables_source())
        return "\n".join([*lines, *(f"\n\n{source}" for source in tools if source)])

    def additions(self, number: int) -> str:
        """Return the code that gives the question with that number its tables."""
        questions = self.run.questions
        lines = [_AFRESH, *self._first_table()] if self.run.is_report else []
        if self._keeps_tables and (number == 1 or self.run.is_report):
            lines.append(kept_tables.KEEP_TABLES)
        elif self._keeps_tables and questions[number - 2].steps:
            lines.append(kept_tables.end_of(questions[number - 2], bool(self._first_table())))
        for table in (*self._used, *self._stored):
            if table.name in self._later[number - 1] and self._keeps_tables:
                lines.append(f"kept_tables.add({table.name!r}, {self._source(table)})")
            elif table.name in self._later[number - 1]:
                lines.append(f"tables[{table.name!r}] = {self._source(table)}")
        return "\n".join(lines)

    def cell(self, step: Step) -> str:
        """Return a step's code, in which an answer ends the cell as it does in the sandbox."""
        step = replace(step, code=_SHOWN_THEN_SAVED.sub("pass", step.code))
        if not _stops_early(step.code):
            is_rebound = re.search(r"(?m)^\s*final_answer\s*=", step.code)
            return f"{step.code}\nfinal_answer = cannot_answer" if is_rebound else step.code
        lines, tree = step.code.split("\n"), parse_cell(step.code)
        nodes = list(ast.walk(tree)) if tree else []
        calls = [node.func for node in nodes if isinstance(node, ast.Call) and _is_ending(node)]
        for name in sorted(calls, key=lambda name: -name.col_offset):
            line = lines[name.lineno - 1].encode()
            line = line[: name.col_offset] + b"answer_and_stop" + line[name.end_col_offset :]
            lines[name.lineno - 1] = line.decode()
        # The later lines of a string that spans several must not be indented.
        texts = (node for node in nodes if isinstance(node, ast.Constant | ast.JoinedStr))
        inside = {n for node in texts for n in range(node.lineno, node.end_lineno or 0)}
        body = (
            line if at in inside or not line else f"    {line}" for at, line in enumerate(lines)
        )
        return "\n".join(["with contextlib.suppress(Answered):", *body])

    def answer(self, question: Question) -> str | None:
        """Return the expression for a question's value, if it has one."""
        end = question.finished
        has_value = end.status == "answered" and end.basis != "words"
        has_value &= end.value is not None or not question.started.is_code
        return f"{self._answers}[-1]" if has_value else None

    def _connecting(self) -> list[str]:
        if not self._has_sql:
            return []
        databases = {
            table.database: ENGINES[table.held] for table in self._stored if table.database
        }
        taken = [table.name for table in self.run.loaded.tables if not table.database]
        return [*connecting(databases, taken, self.run.settings.timeout), ""]

    def _loading(self) -> list[str]:
        loaded, used = self.run.loaded, self._used
        paths = {file.name: file.path or file.name for file in loaded.files}
        own = (table for table in used if table.name not in self._frames)
        files = dict.fromkeys(name for table in own for name in table.files or [_file(table)])
        lines = ["# To run on newer data, change these paths.", "FILES = {"]
        lines += [*(f"    {name!r}: {paths.get(name, name)!r}," for name in files), "}"]
        lines = lines if files else ["FILES = {}"]
        plain = (table for table in used if not (table.is_sql or _is_fitted(table)))
        for name in dict.fromkeys(_file(table) for table in plain if _file(table) in files):
            if book := self._book(name):
                lines.append(f"{book} = codeact.load_all({self._arguments(name)})")
        later = {name for names in self._later for name in names}
        early = [f"    {t.name!r}: {self._source(t)}," for t in used if t.name not in later]
        stored = [table for table in self._stored if table.name not in later]
        if stored and stored == self._stored:
            early.append("    **_databases.tables,")
        else:
            early += [f"    {table.name!r}: {self._source(table)}," for table in stored]
        if self.run.is_report:
            return [*lines, "as_read = {", *early, "}"]
        return [*lines, "tables = {", *early, "}", *self._first_table()]

    def _first_table(self) -> list[str]:
        first = self.run.loaded.tables[0]
        return [f"df = tables[{first.name!r}]"] if first in (*self._used, *self._stored) else []

    def _book(self, file: str) -> str | None:
        """Return the variable that holds a file of several tables, or None for any other file."""
        tables = self.run.loaded.tables
        counts = Counter(map(_file, tables))
        has_several = counts[file] > 1 or any(t.position for t in tables if _file(t) == file)
        return f"book_{[*counts].index(file) + 1}" if has_several else None

    def _source(self, table: TableRead) -> str:
        if table.database:
            return f"_databases.tables[{table.name!r}]"
        copy, name = self._frames.get(table.name), _file(table)
        if _is_fitted(table) and not copy:
            return self._stack(table)
        if table.is_relation:
            choice = f", table={table.sheet or table.name!r}" if self._book(name) else ""
            if copy:
                return f"duckdb.read_parquet({str(copy / '*')!r})"
            memory = f", memory={self.run.settings.memory!r}"
            return f"codeact.load_relation({self._arguments(name)}{choice}{memory})"
        if copy:
            return f"feather.read_table({str(copy)!r}).to_pandas(date_as_object=False)"
        if not (book := self._book(name)):
            return f"codeact.load({self._arguments(name)})"
        if table.name == table.sheet:
            return f"{book}[{table.name!r}]"
        # Version 1 of the run format has no positions, but it has every table of a file.
        place = table.position or [t for t in self.run.loaded.tables if _file(t) == name].index(
            table
        )
        return f"list({book}.values())[{place}]"

    def _stack(self, table: TableRead) -> str:
        """Return the source of a stack, or of a table that a replay renamed or converted."""
        reading = (table.reading or self.run.settings.reading).for_files(table.files)
        has_sheets = bool(table.sheet) or any(member.sheet for member in table.members)
        options = reading.as_arguments(table.columns, has_sheets)
        options += stack_keywords(
            table.columns, table.sketches, table.fitting, bool(table.totals_of)
        )
        files = table.files
        is_all = files == [*dict.fromkeys(name for one in self._used for name in one.files)]
        paths = "*FILES.values()" if is_all else f"*(FILES[name] for name in {files!r})"
        frame = f"codeact.load_stack({paths}{options})"
        return f"duckdb.from_df({frame})" if table.is_relation else frame

    def _arguments(self, file: str) -> str:
        tables = [table for table in self.run.loaded.tables if _file(table) == file]
        reading = (tables[0].reading or self.run.settings.reading).for_file(file)
        columns = {name for table in tables for name in table.columns}
        return f"FILES[{file!r}]{reading.as_arguments(columns, bool(tables[0].sheet))}"


def is_unnamed(file_name: str) -> bool:
    """Whether the sandbox named this file: a chart that a cell drew and did not save."""
    return file_name.startswith("figure-")


def _is_fitted(table: TableRead) -> bool:
    return bool(table.members or (table.file and table.fitting.is_changed))


def _file(table: TableRead) -> str:
    return table.file or f"{table.name}.csv"


def _is_ending(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) in ENDINGS


def _stops_early(code: str) -> bool:
    """Whether any code could run after a call of `final_answer`."""

    def last(block: list[ast.stmt]) -> int:
        match block[-1:]:
            case [ast.Expr(value)]:
                return _is_ending(value)
            case [ast.If(body=body, orelse=orelse)]:
                return last(body) + last(orelse)
        return 0

    tree = parse_cell(code)
    return bool(tree and sum(map(_is_ending, ast.walk(tree))) > last(tree.body))
