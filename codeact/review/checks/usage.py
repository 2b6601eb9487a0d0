"""Works out which tables and columns some code uses, without running it.

A column is used if the code names it, or takes rows whole: it prints them, saves them, or hands
them to a function that is not known here. In doubt, a column counts as used.
"""

import ast
import re
from collections.abc import Iterable, Sequence

from codeact.core.cell_tools import BUILT_IN
from codeact.core.table.record import Table
from codeact.review.checks.unsettled import names

Rows = frozenset[str]
"""The names of the tables whose whole rows a value still holds."""
_NONE: Rows = frozenset()

_KEEP_ROWS = {
    *("sort_values", "sort_index", "head", "tail", "nlargest", "nsmallest", "sample", "query"),
    *("copy", "reset_index", "set_index", "assign", "rename", "drop", "fillna", "astype"),
    *("groupby", "resample", "explode", "merge", "join", "concat", "iterrows", "itertuples"),
    *("filter_rows", "sort_rows", "first_rows", "last_rows", "join_tables"),
    *("add_column", "add_date_part", "table_as_read"),
}
_KEEP_ROWS_BY_SUBSET = {"dropna", "drop_duplicates"}
_READ_NAMED_COLUMNS = {"len", "size", "keep_table", *BUILT_IN}
_READ_A_SUBSET = {"duplicated", "value_counts"}
_COLUMN_KEYWORDS = {"x", "y", "values", "column"}
_ALL_IN_SQL = re.compile(r"(?i)(select|distinct|[,.])\s*\*")


def columns_used(tables: Sequence[Table], statements: Iterable[ast.stmt]) -> dict[str, set[str]]:
    """Return the used columns of each used table, by the table's name. `len(df)` uses none."""
    reader = _Reader(tables)
    for statement in statements:
        reader.read(statement)
    return {
        table.name: {
            column
            for column in table.data.column_names
            if table.name in reader.whole or reader.names(column)
        }
        for table in tables
        if table.name in reader.used
    }


class _Reader:
    """Follows whole rows through statements, until a column is picked or all are consumed."""

    def __init__(self, tables: Sequence[Table]) -> None:
        self.used: set[str] = set()
        self.whole: set[str] = set()
        self._tables = frozenset(table.name for table in tables)
        self._variables = {"df": frozenset(table.name for table in tables[:1])}
        self._variables["tables"] = self._tables
        self._name_lists: set[str] = set()
        """The variables that hold typed names of columns."""
        self._words: set[str] = set()
        self._queries = ""

    def names(self, column: str) -> bool:
        return column in self._words or names(self._queries, column.casefold())

    def read(self, node: ast.AST) -> Rows:
        """Note what a node uses, and return the rows that its value holds."""
        match node:
            case ast.Name(name):
                return self._use(self._variables.get(name, _NONE))
            case ast.Constant(str(text)):
                self._words.add(text)
                if re.search(r"(?is)\bselect\b.*\bfrom\b", text):
                    self._read_query(text)
            case ast.Subscript(ast.Name("tables"), ast.Constant(str(name))):
                return self._use(frozenset([name]))
            case ast.Subscript(value, key):
                rows = self.read(value)
                self._consume(key)
                is_picked = self._is_names(key.elts[-1] if isinstance(key, ast.Tuple) else key)
                is_a_label = isinstance(value, ast.Attribute) and value.attr == "loc"
                if not is_picked or (is_a_label and not isinstance(key, ast.Tuple)):
                    return rows
            case ast.Attribute(value, name):
                self._words.add(name)
                rows = self.read(value)
                if name in ("loc", "iloc", "at", "iat", "T", "values", "plot"):
                    return rows
            case ast.Call():
                return self._read_call(node)
            case ast.List(parts) | ast.Tuple(parts):
                return _NONE.union(*map(self.read, parts))
            case ast.Assign(targets, value):
                for target in targets:
                    self._assign(target, value)
            case ast.For(target, value, body) | ast.comprehension(target, value, body):
                self._assign(target, value)
                self._consume(*body)
            case ast.ListComp() | ast.GeneratorExp() | ast.SetComp():
                self._consume(*node.generators, node.elt)
            case ast.Expr(ast.Call(keywords=keywords) as call):
                if any(keyword.arg == "inplace" for keyword in keywords):
                    self.read(call)
                else:
                    self._consume(call)
            case _:
                self._consume(*ast.iter_child_nodes(node))
        return _NONE

    def _read_call(self, call: ast.Call) -> Rows:
        function, given = call.func, [*call.args, *(keyword.value for keyword in call.keywords)]
        name = getattr(function, "attr", None) or getattr(function, "id", "")
        rows = self.read(function.value) if isinstance(function, ast.Attribute) else _NONE
        match name, given:
            case "query" | "eval", [ast.Constant(str(text)), *_]:
                self._queries += f"\n{text.casefold()}"
            case "table_as_read", [ast.Constant(str(table))]:
                return self._use(frozenset([table]))
        takes_rows = False
        for argument in given:
            if isinstance(argument, ast.Lambda) and argument.args.args:
                self._variables[argument.args.args[0].arg], takes_rows = rows, True
                self._consume(argument.body)
            else:
                rows |= self.read(argument)
        keywords = {keyword.arg for keyword in call.keywords}
        has_subset = any(map(self._is_names, call.args)) or "subset" in keywords
        if name in _KEEP_ROWS or (name in _KEEP_ROWS_BY_SUBSET and has_subset):
            return rows
        is_named = name in ("agg", "aggregate") and not (call.args and self._is_names(call.args[0]))
        is_named = is_named or (name in _READ_A_SUBSET and has_subset)
        is_named = is_named or (name == "apply" and takes_rows)
        if not (is_named or name in _READ_NAMED_COLUMNS or keywords & _COLUMN_KEYWORDS):
            self.whole |= rows
        return _NONE

    def _read_query(self, query: str) -> None:
        self._queries += f"\n{(query := query.casefold())}"
        known = {table: frozenset([table]) for table in self._tables} | self._variables
        for name, rows in known.items():
            if name != "tables" and names(query, name.casefold()):
                self._use(rows)
                self.whole |= rows if _ALL_IN_SQL.search(query) else _NONE

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        rows = self.read(value)
        if isinstance(target, ast.Subscript | ast.Attribute):
            self.read(target)
            self.whole |= rows
            return
        for name in (part.id for part in ast.walk(target) if isinstance(part, ast.Name)):
            self._variables[name] = rows
            if self._is_names(value):
                self._name_lists.add(name)
            else:
                self._name_lists.discard(name)

    def _is_names(self, node: ast.expr) -> bool:
        """Whether a node is a typed text, or a list of them."""
        match node:
            case ast.List(parts) | ast.Tuple(parts):
                return all(map(self._is_names, parts))
            case ast.Name(name):
                return name in self._name_lists
        return isinstance(node, ast.Constant) and isinstance(node.value, str)

    def _use(self, rows: Rows) -> Rows:
        self.used |= rows
        return rows

    def _consume(self, *nodes: ast.AST) -> None:
        for node in nodes:
            rows = self.read(node)
            self.whole |= rows
