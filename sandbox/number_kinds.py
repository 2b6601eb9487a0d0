"""Tells shares, money and amounts from other numbers, by their names and the code that made them.

The host uses this for answers, and the sandbox for workbooks. A number is a share only where the
code shows that it is a fraction, because 0.5 in a column of rates may well mean 0.5%.
"""

import ast
import re
from collections.abc import Iterable, Sequence
from typing import Literal

Kind = Literal["share", "money", "amount"]
Made = Literal["fraction", "quotient", "percent", "sum", ""]
"""What code made: surely a fraction, some quotient, one of those times 100, or a sum or count."""


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{'|'.join(words.split())})s?(?![a-z])")


_PART = _any_of("share proportion fraction")
_SHARE = _any_of("share proportion fraction percent percentage pct % growth yoy mom qoq")
_OFTEN_SHARE = _any_of("rate margin change variance vs conversion churn retention attainment")
_NO_SHARE = _any_of("per price exchange fx hourly daily ratio times")
_MONEY = _any_of(
    "amount revenue sale price cost paid pay spend spent spending budget profit income salary "
    "salaries wage fee money turnover balance expense refund actual eur euro usd dollar gbp [$€£]"
)
_LABEL = re.compile(
    r"(?:^| )(?:id|key|code|no|nr|number|year|yr|fy|month|week|period|date|zip|postcode|sku)$"
)
_AMOUNT = _any_of("total sum count quantity qty unit volume")
_SUMS = {"sum", "cumsum", "count", "size", "nunique", "value_counts", "len", "pivot_table"}
_MIXES = ("join", "merge", "assign", "describe")
_TESTS = {"isna", "notna", "isnull", "notnull", "isin", "between", "duplicated", "contains"}
_TESTS |= {"eq", "ne", "gt", "ge", "lt", "le"}
_OPERATORS: dict[str, ast.operator] = {"sub": ast.Sub(), "mul": ast.Mult(), "multiply": ast.Mult()}
_OPERATORS |= dict.fromkeys(("div", "divide", "truediv"), ast.Div())
_SQL_COLUMN = re.compile(
    r"(?is)(?:select|,)((?:[^,()]|\((?:[^()]|\([^()]*\))*\))+?)\sas\s+\"?(\w+)"
)
_ONLY_SQL_COLUMN = re.compile(r"(?is)\s*select((?:[^,()]|\((?:[^()]|\([^()]*\))*\))+?)\sfrom\s")


class NumberKinds:
    """What some cells, in the order they ran, show of the numbers that they made."""

    def __init__(self, cells: Iterable[str]) -> None:
        self._variables: dict[str, Made] = {}
        self._columns: dict[str, Made] = {}
        self._answer: Made = ""
        self._expressions: dict[str, ast.expr] = {}
        """What was last assigned to each variable or column."""
        for code in cells:
            try:
                self._follow(ast.parse(code))
            except (SyntaxError, ValueError, RecursionError):
                continue

    def of(self, name: str, numbers: Sequence[float], question: str = "") -> Kind | None:
        """Return the kind of a column. With `question`, it is the answer's only measure."""
        own = " ".join(re.split(r"[\s_]+|(?<=[a-z])(?=[A-Z])", name)).lower().strip()
        made, said = self._columns.get(name, self._variables.get(name, "")), own
        # pandas hands a column's name on, even to the shares that are worked out from it.
        if self._answer in ("fraction", "percent") or (question and not made):
            made, said = self._answer, f"{own} {question.lower()}"
        largest = max(map(abs, numbers), default=0)
        is_whole = all(type(number) is int for number in numbers)
        if not is_whole and _is_share(said, own, made, largest):
            return "share"
        if _LABEL.search(own) or made in ("percent", "fraction") or _SHARE.search(own):
            return None
        if _MONEY.search(own or said) and not is_whole and largest >= 1:
            return "money"
        is_asked = re.search(r"(?i)\bhow (many|much)\b", question)
        return "amount" if made or is_asked or _AMOUNT.search(own) or _MONEY.search(own) else None

    def of_formula(self, name: str, formula: str) -> Kind | None:
        """Return the kind of a column that a spreadsheet will work out."""
        own, made = name.replace("_", " ").lower(), _in_sql(formula)
        if _is_share(own, own, made, 1) and made == "quotient":
            return "share"
        return "money" if _MONEY.search(own) else None

    def _follow(self, node: ast.AST) -> None:
        """Note what each variable and each named column is made as, inner expressions first."""
        for child in ast.iter_child_nodes(node):
            self._follow(child)
        match node:
            case ast.Assign([target], value):
                self._assign(target, self._made(value))
                self._expressions[_term(target)] = value
            case ast.AugAssign(target, operator, value):
                self._assign(target, self._arithmetic(target, operator, value))
            case ast.Dict(keys, values):
                for key, value in zip(keys, values, strict=True):
                    self._name(key, self._made(value))
            case ast.Call(ast.Name("final_answer"), [value, *_]):
                self._answer = self._made(value)
            case ast.Call(ast.Attribute(_, "assign" | "agg") | ast.Name("dict"), _, keywords):
                self._columns |= {k.arg: self._made(k.value) for k in keywords if k.arg}
            case ast.Call(ast.Attribute(of, "rename" | "to_frame" | "reset_index"), given, named):
                for name in (*given, *(k.value for k in named if k.arg == "name")):
                    self._name(name, self._made(of))
            case ast.Constant(str(text)) if re.match(r"(?i)\s*(select|with)\b", text):
                self._columns |= {name: _in_sql(sql) for sql, name in _SQL_COLUMN.findall(text)}

    def _assign(self, target: ast.expr, made: Made) -> None:
        match target:
            case ast.Name(name):
                self._variables[name] = made
            case ast.Attribute(_, name):
                self._columns[name] = made
            case ast.Subscript(of, ast.Tuple([_, key]) | key):
                self._name(key, made)
                if made != self._made(of):  # The frame now has columns of several kinds.
                    self._assign(of, "")

    def _name(self, key: ast.expr | None, made: Made) -> None:
        if isinstance(key, ast.Constant) and isinstance(key.value, str):
            self._columns[key.value] = made

    def _made(self, node: ast.expr) -> Made:
        match node:
            case ast.Name(name):
                return self._variables.get(name, "")
            case ast.Subscript(_, ast.Constant(str(name))) | ast.Attribute(_, name) if (
                name in self._columns
            ):
                return self._columns[name]
            case ast.Attribute(_, "index" | "columns" | "name"):
                return ""
            case ast.Subscript(of) | ast.Attribute(of) | ast.UnaryOp(_, of) | ast.Lambda(_, of):
                return self._made(of)
            case ast.BinOp(left, operator, right):
                return self._arithmetic(left, operator, right)
            case ast.Tuple([_, ast.Constant(str(statistic))]) if statistic in _SUMS:
                return "sum"
            case ast.Call(ast.Name("round" | "float" | "int" | "abs"), [of, *_]):
                return self._made(of)
            case ast.Call(ast.Name("sql"), [ast.Constant(str(query)), *_]):
                only = _ONLY_SQL_COLUMN.match(query)
                return _in_sql(only[1]) if only else ""
            case ast.Call(ast.Name(function)):
                return "sum" if function in _SUMS else ""
            case ast.Call(ast.Attribute(of, method)):
                return self._method(node, of, method)
        return ""

    def _method(self, call: ast.Call, of: ast.expr, method: str) -> Made:
        is_normalized = any(k.arg == "normalize" and not _is(k.value, 0) for k in call.keywords)
        if method == "pct_change" or is_normalized or (method == "mean" and _is_test(of)):
            return "fraction"
        if method in _OPERATORS and call.args:
            return self._arithmetic(of, _OPERATORS[method], call.args[0])
        if method in ("apply", "transform", "map", "pipe", "agg") and call.args:
            return self._made(call.args[0])
        if method in ("idxmax", "idxmin", "corr", "rank", "count", "size", "nunique", *_MIXES):
            return "sum" if method in _SUMS else ""
        return self._made(of) or ("sum" if method in _SUMS else "")

    def _arithmetic(self, left: ast.expr, operator: ast.operator, right: ast.expr) -> Made:
        sides = self._made(left), self._made(right)
        if isinstance(operator, ast.Mult):
            is_scaled = _is(left, 100) or _is(right, 100) or "percent" in sides
            return "percent" if is_scaled else "sum" if "sum" in sides else ""
        if not isinstance(operator, ast.Div):
            if (_is(left, 1) or _is(right, 1)) and "quotient" in sides:
                return "fraction"
            kinds = set(sides) - {""}
            return kinds.pop() if kinds in ({"fraction"}, {"percent"}, {"sum"}) else ""
        if _is(right, 100):
            return "quotient"
        if "percent" in sides:
            return "percent"
        if isinstance(right, ast.Constant):
            return sides[0]
        return "fraction" if self._is_part_of(left, right) else "quotient"

    def _is_part_of(self, part: ast.expr, whole: ast.expr) -> bool:
        """Whether a quotient is `x / x.sum()`, or a relative change such as `(b - a) / a`."""
        match self._expressions.get(_term(whole), whole):
            case ast.Call(ast.Attribute(of, "sum")) if _term(of) == _term(part):
                return True
        match self._expressions.get(_term(part), part):
            case ast.BinOp(left, ast.Sub(), right):
                return _term(whole) in (_term(left), _term(right))
        return False


def number_format(numbers: Sequence[float], kind: Kind | None) -> str:
    """Return a spreadsheet's format for a column. It never shows a value as zero."""
    scale, usual = (100, 1) if kind == "share" else (1, 2)
    smallest = min((abs(scale * number) for number in numbers if abs(number) > 1e-9), default=1)
    places = next((n for n in range(usual, 7) if round(smallest, n)), 6)
    if kind == "share":
        return f"0.{'0' * places}%"
    if all(number % 1 == 0 for number in numbers) and kind != "money":
        return "#,##0" if kind else "General"  # It may be a year or an identifier.
    # A small number that is no money, such as a latitude, may need its decimals.
    is_fine = kind != "money" and max(map(abs, numbers)) < 1000
    return "#,##0.00##" if is_fine and places <= 4 else f"#,##0.{'0' * places}"


def _is_share(said: str, own: str, made: Made, largest: float) -> bool:
    if made == "fraction":
        return not _LABEL.search(own) or largest <= 1
    if made == "quotient":
        if _SHARE.search(said) and not re.search(r"per share|share price", said):
            return largest <= (100 if _SHARE.search(own) else 10)
        return bool(_OFTEN_SHARE.search(said)) and not _NO_SHARE.search(said) and largest <= 1
    is_named = _PART.search(own) and not _NO_SHARE.search(own) and "%" not in own
    return made != "percent" and bool(is_named) and 0 < largest <= 1 and "pct" not in own


def _is(node: ast.expr, number: float) -> bool:
    return isinstance(node, ast.Constant) and node.value == number


def _is_test(node: ast.expr) -> bool:
    """Whether an expression is true or false for each row, so that its mean is a share."""
    match node:
        case ast.Call(ast.Attribute(of, "groupby")) | ast.BinOp(of, ast.BitAnd() | ast.BitOr()):
            return _is_test(of)
        case ast.Call(ast.Attribute(_, method)):
            return method in _TESTS
    return isinstance(node, ast.Compare)


def _term(node: ast.expr) -> str:
    """Return an expression as text that is the same for `t.x` and `t["x"]`."""
    return re.sub(r"\['(\w+)'\]", r".\1", ast.unparse(node))


def _in_sql(expression: str) -> Made:
    if re.search(r"\b100(\.0*)?\b", expression):
        return "percent"
    if "/" in expression:
        return "quotient"
    return "sum" if re.search(r"(?i)\b(sum|count)\(", expression) else ""
