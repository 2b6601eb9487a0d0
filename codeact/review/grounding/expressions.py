"""Works out the lineage of an expression."""

import ast
import builtins
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from codeact.review.grounding.calls import FIGURE_MAKERS, SAMPLE_DATA, charted_values, query_result
from codeact.review.grounding.lineage import (
    DATA,
    RANDOM,
    TYPED,
    Binding,
    Definition,
    Lineage,
    Namespace,
    joined,
)

PRINTERS = {"print", "display", "pprint", "pp"}
ENDINGS = {"final_answer", "cannot_answer"}
_FRAMES = {"DataFrame", "Series", "array", "from_dict", "from_records"}
# These pass their arguments on as they are.
_WRAPPERS = {
    *("str", "repr", "float", "int", "format", "list", "tuple", "set", "dict", "zip", "enumerate"),
    *("sorted", "reversed", "join", "dumps", "concat", "StringIO", "Decimal", "Timestamp"),
    *("OrderedDict", "dedent", "float64", "int64", "Markdown", "HTML", "abs"),
    *_FRAMES,
    *PRINTERS,
}
_SHOWERS = {
    *("items", "keys", "values", "tolist", "to_list", "to_dict", "to_string", "to_markdown"),
    *("copy", "strip", "title", "upper", "lower", "round", "item", "ljust", "rjust", "center"),
}
_SAVERS = {"to_csv", "to_excel", "to_json", "to_parquet", "to_pickle", "to_feather"}
_WRITERS = {"write", "writelines", "writerow", "writerows", "dump"}
_PREVIEW = re.compile(r"(df|tables\[[^]]*\])\.head")
_LIMITED = re.compile(r"(df|tables\[[^]]*\])\.limit\([1-5]\)")
_OPERATORS = {"+": ast.Add(), "-": ast.Sub(), "*": ast.Mult(), "/": ast.Div()}
_NUMERAL = re.compile(r"-?\d{1,15}(\.\d+)?")
_LAST_FILE = "file last opened"
# The arguments of these calls are sizes and bounds, and no values.
_COUNTERS = {"range", "arange", "linspace", "zeros", "ones", "empty", "date_range", "period_range"}
_ADDERS = {"append", "appendleft", "extend", "insert", "add", "update", "setdefault", "write"}
_FITS = re.compile(r"(partial_)?fit(_\w+)?")
# These reach the files, or names that the analysis cannot see.
_READERS = re.compile(
    r"read_\w+|open|i?glob|listdir|scandir|iterdir|load\w*|genfromtxt|ExcelFile|connect|system"
    r"|popen|check_output|globals|locals|vars|eval|exec|get_ipython"
)


class Expressions(ABC):
    """The half of the analysis that reads expressions. `Flow` adds the statements."""

    scope: Namespace
    cell: int
    control: Lineage
    """The lineage of the conditions under which the present statement runs."""
    in_sql: frozenset[str] = frozenset()
    """The names of the tables, in lower case, as `sql` knows them."""

    @abstractmethod
    def bind(self, target: ast.expr, value: Lineage) -> None: ...

    @abstractmethod
    def invoke(
        self, function: Definition, given: Sequence[Binding], named: dict[str | None, Binding]
    ) -> Lineage: ...

    @abstractmethod
    def show(self, value: Lineage) -> None: ...

    @abstractmethod
    def draw(self, values: Lineage) -> None: ...

    @abstractmethod
    def save(self, table: Lineage) -> None: ...

    @abstractmethod
    def end(self, value: Lineage, note: Lineage) -> None: ...

    @abstractmethod
    def change(self, target: ast.expr, value: Lineage) -> None: ...

    @abstractmethod
    def visit(self, found: Lineage) -> Lineage:
        """Note that a value was read, and return its lineage."""

    def variable(self, node: ast.expr) -> Binding:
        value = self.value(node)
        known = self.scope.find(node.id) if isinstance(node, ast.Name) else None
        return known or Binding(value)

    def value(self, node: ast.AST | None) -> Lineage:
        return self.visit(self._value(node)) if node else TYPED

    def _value(self, node: ast.AST) -> Lineage:
        match node:
            case ast.Constant(value=bool()):
                return TYPED
            case ast.Constant(value=str() | int() | float() as constant):
                return Lineage(typed=frozenset([constant]))
            case ast.Name():
                known = self.scope.find(node.id)
                return known.lineage if known else TYPED if hasattr(builtins, node.id) else DATA
            case ast.Attribute():
                whole = self._made_up_part(node.value, node.attr) or self.value(node.value)
                return whole | RANDOM if node.attr == "random" and not whole.derived else whole
            case ast.Subscript():
                return self._part(node)
            case ast.Call():
                return self._call(node)
            case ast.BinOp():
                return self.operation(node.left, node.op, node.right)
            case ast.Compare():
                return self._children(node).computed()
            case ast.IfExp():
                either = self.value(node.body) | self.value(node.orelse)
                return either.chosen_by(self.value(node.test))
            case ast.FormattedValue():
                return self.value(node.value)
            case ast.Dict():
                keys = joined(*map(self.value, node.keys))
                # A key names its value, and claims nothing.
                keys = replace(keys, typed=frozenset(), used=keys.used | keys.typed)
                parts = [*map(self.value, node.values)]
                listed = frozenset(
                    (str(key.value), number)
                    for key, part in zip(node.keys, parts, strict=True)
                    if isinstance(key, ast.Constant) and not part.derived and len(part.numbers) > 1
                    for number in part.numbers
                )
                return joined(keys, *parts, Lineage(listed=listed))
            case ast.Lambda():
                return Lineage(functions=frozenset([Definition(node, self.cell, self.scope)]))
            case ast.NamedExpr():
                self.bind(node.target, value := self.value(node.value))
                return value
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                return self._comprehension(node.generators, [node.elt])
            case ast.DictComp():
                return self._comprehension(node.generators, [node.key, node.value])
        return self._children(node)

    def _children(self, node: ast.AST) -> Lineage:
        return joined(*map(self.value, ast.iter_child_nodes(node)))

    def _made_up_part(self, whole: ast.expr, key: object) -> Lineage | None:
        known = self.scope.find(whole.id) if isinstance(whole, ast.Name) else None
        return known.made_up.get(key) if known and isinstance(key, str) else None

    def _part(self, node: ast.Subscript) -> Lineage:
        if made_up := self._made_up_part(node.value, getattr(node.slice, "value", None)):
            return made_up
        whole, key = self.value(node.value), self.value(node.slice)
        key = replace(key, typed=key.typed - {0, 1, 2})  # These are mere positions.
        return whole.steered_by(key) if whole.derived or key.derived else whole

    def operation(self, left: ast.expr, operator: ast.operator, right: ast.expr) -> Lineage:
        sides = self.value(left), self.value(right)
        constants = [side.value for side in (left, right) if isinstance(side, ast.Constant)]
        words = frozenset(c for side in sides for c in side.typed if isinstance(c, str))
        if isinstance(operator, ast.Mult) and 0 in constants:
            return TYPED
        if isinstance(operator, ast.Mult) and isinstance(left, ast.List) and not sides[0].derived:
            # Repeating a typed list once for each row does not make it data.
            return replace(sides[0], made_up=bool(sides[0].numbers - {0, 1}))
        # Repeated text is a line of dashes, or a bar of stars.
        if isinstance(operator, ast.Mult) and any(isinstance(c, str) for c in constants):
            return joined(*sides).computed() if joined(*sides).derived else TYPED
        if words and isinstance(operator, ast.Add | ast.Mod):
            return joined(*sides)
        terms = sides[: {ast.Add: 2, ast.Sub: 2, ast.Div: 1}.get(type(operator), 0)]
        amounts = joined(*(term for term in terms if not term.derived)).numbers
        return joined(*sides, Lineage(amounts=amounts)).computed()

    def _comprehension(self, loops: list[ast.comprehension], parts: list[ast.expr]) -> Lineage:
        outer, control = self.scope, self.control
        self.scope = Namespace(outer)
        try:
            for loop in loops:
                self.bind(loop.target, items := self.value(loop.iter))
                self.control = joined(self.control, items, *map(self.value, loop.ifs))
            return joined(*map(self.value, parts)).chosen_by(self.control)
        finally:
            self.scope, self.control = outer, control

    def _call(self, node: ast.Call) -> Lineage:
        name, callee = called_name(node), self.value(node.func)
        given = [self.variable(argument) for argument in node.args]
        named = {keyword.arg: self.variable(keyword.value) for keyword in node.keywords}
        is_method = isinstance(node.func, ast.Attribute)
        if callee.functions and not is_method:
            return joined(*(self.invoke(function, given, named) for function in callee.functions))
        values = [variable.lineage for variable in (*given, *named.values())]
        if sides := None if is_method else _as_operation(node):
            return self.operation(*sides)
        if name in ENDINGS:
            note = named.pop("note", None) or (given[1] if given[1:] else Binding(TYPED))
            first = next(iter([*given, *named.values()]), Binding(TYPED))
            self.end(first.lineage, note.lineage)
            return TYPED
        arguments = joined(*values)
        for function in arguments.functions:  # `apply` and `sorted` call their argument.
            rows = Binding(replace(callee | arguments, functions=frozenset()))
            arguments |= self.invoke(function, [rows] * len(function.node.args.args), {})
        arguments = replace(arguments, functions=frozenset())
        if name in PRINTERS:
            self.show(arguments)
        if isinstance(node.func, ast.Attribute) and name in _ADDERS:
            self.change(node.func.value, arguments)
        if isinstance(node.func, ast.Attribute) and arguments.derived and _FITS.fullmatch(name):
            self._fit(node.func.value, arguments)
        if name in _SAVERS:
            self.save(callee)
        if (shown := charted_values(name, node, callee, values)) is not None:
            self.draw(shown)
        if name in FIGURE_MAKERS and not callee.derived:
            return TYPED
        if SAMPLE_DATA.fullmatch(name):
            return Lineage(made_up=True)
        if selected := query_result(name, arguments, self.scope, self.in_sql):
            return selected
        if not values and callee == DATA and _PREVIEW.fullmatch(ast.unparse(node.func)):
            return replace(callee, preview=True)
        if callee == DATA and name == "limit" and _LIMITED.fullmatch(ast.unparse(node)):
            return replace(callee, preview=True)
        if callee.random:
            return self._random_draw(node, callee, values)
        if written := self._written_file(name, callee, values):
            return written
        if _READERS.fullmatch(name) and name != "loads" and not _is_typed_text(node, values):
            return DATA | (callee | arguments | DATA).computed()
        if not is_method and name == "add_column" and not callee.derived:
            return (arguments | _column_amounts(named)).computed()
        if not is_method and callee.derived and name and not self.scope.find(name):
            arguments |= _tool_amounts(values)
        return _result(name, callee, values, arguments)

    def _fit(self, target: ast.expr, rows: Lineage) -> None:
        """Mark a fitted model as data. Its settings have only steered what it learnt."""
        self.change(target, rows.computed())
        model = self.scope.find(target.id) if isinstance(target, ast.Name) else None
        if model and model.lineage.derived:
            model.lineage = model.lineage.computed()

    def _written_file(self, name: str, callee: Lineage, values: list[Lineage]) -> Lineage | None:
        """Track a file that a cell writes like a variable, so that reading it back adds no data."""
        named = callee if name == "write_text" else values[0] if values else TYPED
        path = next((f"file {constant}" for constant in named.typed), None)
        opens = name == "open" and values[1:] and values[1].typed & {"w", "wb", "wt", "x"}
        if path and (opens or name == "write_text" or name in _SAVERS):
            file = Binding(TYPED if opens else callee if name in _SAVERS else joined(*values))
            self.scope.bind(path, file)
            self.scope.bind(_LAST_FILE, file)
            return TYPED if opens else file.lineage
        if name in _WRITERS and (last := self.scope.find(_LAST_FILE)):
            last.lineage |= joined(*values).chosen_by(self.control)
        known = self.scope.find(path) if path and name.startswith("read_") else None
        return replace(known.lineage, made_up=not known.lineage.derived) if known else None

    def _random_draw(self, node: ast.Call, callee: Lineage, values: list[Lineage]) -> Lineage:
        """Return the lineage of a random draw, which is data only if it draws from the data."""
        nodes = [*node.args, *(keyword.value for keyword in node.keywords)]
        sizes = [bool(re.match(r"len\(|.*\.(shape|size)\b", ast.unparse(n))) for n in nodes]
        sources = joined(*(value for value, size in zip(values, sizes, strict=True) if not size))
        steering = Lineage(used=callee.used | sources.typed)  # A seed or a range steers it.
        return (sources.computed() if sources.derived else RANDOM) | steering


def called_name(node: ast.Call) -> str:
    return getattr(node.func, "attr", None) or getattr(node.func, "id", "")


def _as_operation(node: ast.Call) -> tuple[ast.expr, ast.operator, ast.expr] | None:
    """Return a call of the tool `calculate` as the operation that it stands for."""
    named = {keyword.arg: keyword.value for keyword in node.keywords}
    operator = _OPERATORS.get(str(getattr(named.get("op"), "value", "")))
    if called_name(node) == "calculate" and operator and {"left", "right"} <= named.keys():
        return named["left"], operator, named["right"]
    return None


def _numbers(value: Lineage) -> frozenset[float]:
    """Return the numbers in a typed argument. A tool reads "4210.50" as a number too."""
    texts = (c for c in value.typed if isinstance(c, str) and _NUMERAL.fullmatch(c))
    return frozenset() if value.derived else value.numbers | {abs(float(text)) for text in texts}


def _column_amounts(named: dict[str | None, Binding]) -> Lineage:
    """Return the typed amounts that `add_column` mixes into the data, as `operation` does."""
    left, op, right = (named.get(key, Binding(DATA)).lineage for key in ("left", "op", "right"))
    numbers = _numbers(left), _numbers(right)
    count = 2 if all(numbers) or op.typed & {"+", "-"} else int("/" in op.typed)
    return Lineage(amounts=frozenset().union(*numbers[:count]))


def _tool_amounts(values: list[Lineage]) -> Lineage:
    """Return the numbers that a user's tool may echo back. A round one is likelier a setting."""
    numbers = (number for value in values for number in _numbers(value))
    exact = (n for n in numbers if len(re.sub(r"\D", "", str(n)).strip("0")) >= 3)
    return Lineage(amounts=frozenset(exact))


def _is_typed_text(node: ast.Call, values: list[Lineage]) -> bool:
    """Whether a reader is given typed text and no file, as in `eval("1 + 2")` or a StringIO."""
    if not values or values[0].derived:
        return False
    words = [constant for constant in values[0].typed if isinstance(constant, str)]
    is_sum = called_name(node) == "eval" and all(not re.search("[a-z]", w) for w in words)
    return bool(words) and (is_sum or any(re.search(r"\n|^\s*[\[{]", word) for word in words))


def _result(name: str, callee: Lineage, values: list[Lineage], arguments: Lineage) -> Lineage:
    first = values[0] if values else TYPED
    if not callee.derived and (name in _FRAMES or name.startswith("read_")):
        if not first.derived and (first.made_up or first.numbers - {0, 1} or name not in _FRAMES):
            return replace(first, made_up=True)  # A real table's index does not help.
        return first | replace(arguments, typed=frozenset(), used=arguments.used | arguments.typed)
    if name in _COUNTERS:
        return arguments.computed() if arguments.derived else Lineage(used=arguments.typed)
    if name in ("round", "around", "format") and not (callee.typed or callee.derived):
        return first  # The number of digits does not steer the analysis.
    if name in _SHOWERS:
        return callee
    if name in _WRAPPERS:
        return callee | arguments
    if name == "assign":
        constants = joined(*(value for value in values if not value.derived)).numbers
        return callee.steered_by(arguments | Lineage(amounts=constants))
    if name == "get" and callee.derived and values[1:]:
        return callee.steered_by(first) | values[1]
    return callee.steered_by(arguments)
