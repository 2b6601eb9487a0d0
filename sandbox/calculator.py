"""Works out a workbook's common formulas, so that a preview or another program finds their values.

Wherever a spreadsheet might come to another result, the formula gets no value here.
"""

import datetime
import decimal
import math
import operator
import re
import statistics
import time
from collections.abc import Callable
from typing import Any

from openpyxl.formula import Tokenizer
from openpyxl.utils import range_boundaries
from openpyxl.utils.datetime import to_excel

MAX_SECONDS = 3
"""The formulas that a sheet has left after this time get no value."""
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_COMPARISONS = {"<>": operator.ne, "<=": operator.le, ">=": operator.ge}
_COMPARISONS |= {"=": operator.eq, "<": operator.lt, ">": operator.gt}
_LEVELS = ([*_COMPARISONS], ["+", "-"], ["*", "/"], ["^"])

Lazy = Callable[[], Any]
"""A part of a formula. It gives a number, a text, None for an empty cell, or a range's list."""


class Calculator:
    def __init__(self, book: Any) -> None:
        self._book, self._deadline = book, time.monotonic() + MAX_SECONDS
        self._known: dict[Any, Any] = {}
        self._ranges: dict[tuple[str, str], list[Any]] = {}

    def result(self, cell: Any) -> float | str | None:
        try:
            value = self._value(cell)
        except Exception:  # The formula is unusual or faulty, or refers to itself.
            return None
        return value if isinstance(value, str | float) else None

    def _value(self, cell: Any) -> Any:
        value = cell.value if cell else None
        if isinstance(value, datetime.date):
            return float(to_excel(value, self._book.epoch))
        if isinstance(value, bool):  # Programs differ on whether a sum counts it.
            raise TypeError
        if value in (None, ""):
            return None
        if cell.data_type != "f":
            return value if cell.data_type == "s" else float(value)
        if cell not in self._known:
            if time.monotonic() > self._deadline:
                raise TimeoutError
            tokens = [t for t in Tokenizer(value).items[::-1] if t.type != "WHITE-SPACE"]
            result = _single(self._parse(tokens, cell.parent)())
            if tokens or (isinstance(result, float) and not math.isfinite(result)):
                raise ValueError
            self._known[cell] = 0.0 if result is None else result
        return self._known[cell]

    def _cells(self, sheet: Any, address: str) -> list[Any]:
        name, _, span = address.rpartition("!")
        sheet = self._book[name.strip("'")] if name else sheet
        if (key := (sheet.title, span)) not in self._ranges:
            left, top, right, bottom = range_boundaries(span.replace("$", ""))
            rows = range(top or 1, (bottom or sheet.max_row) + 1)
            places = ((row, column) for row in rows for column in range(left, right + 1))
            self._ranges[key] = [self._value(sheet._cells.get(place)) for place in places]
        return self._ranges[key]

    def _parse(self, tokens: list[Any], sheet: Any, level: int = 0) -> Lazy:
        """Take an expression off the end of `tokens`, down to the operators of this level."""
        if level == len(_LEVELS):
            return self._operand(tokens, sheet)
        left = self._parse(tokens, sheet, level + 1)
        while tokens and tokens[-1].value in _LEVELS[level]:
            left = _operation(tokens.pop().value, left, self._parse(tokens, sheet, level + 1))
        return left

    def _operand(self, tokens: list[Any], sheet: Any) -> Lazy:
        token = tokens.pop()
        match token.type, token.subtype:
            case "OPERATOR-PREFIX", _:
                return _operation(token.value, lambda: 0.0, self._operand(tokens, sheet))
            case "OPERAND", "NUMBER":
                return lambda: float(token.value)
            case "OPERAND", "TEXT":
                return lambda: token.value[1:-1].replace('""', '"')
            case "OPERAND", "RANGE":
                return lambda: self._cells(sheet, token.value)
            case "FUNC" | "PAREN", "OPEN":
                parts = [self._parse(tokens, sheet)]
                while (mark := tokens.pop()).type == "SEP":
                    parts.append(self._parse(tokens, sheet))
                if mark.subtype == "CLOSE":
                    return lambda: _call(token.value[:-1].upper(), parts)
        raise ValueError


def _single(value: Any) -> Any:
    (only,) = value if isinstance(value, list) else [value]
    return only


def _number(value: Any) -> float:
    if isinstance(value := _single(value), str):
        raise TypeError
    return float(value or 0)


def _operation(sign: str, left: Lazy, right: Lazy) -> Lazy:
    def work() -> Any:
        a, b = _single(left()), _single(right())
        if sign in ("=", "<>") and str in map(type, (a, b)) and float not in map(type, (a, b)):
            return _COMPARISONS[sign]((a or "").casefold(), (b or "").casefold())
        if sign in _COMPARISONS:  # A spreadsheet compares 15 digits.
            return _COMPARISONS[sign](*(float(f"{_number(one):.15g}") for one in (a, b)))
        return _ARITHMETIC.get(sign, math.pow)(_number(a), _number(b))

    return work


_SUMMARIES: dict[str, Callable[[list[float]], float]] = {
    "SUM": math.fsum,
    "COUNT": len,
    "AVERAGE": lambda numbers: math.fsum(numbers) / len(numbers),
    "MEDIAN": statistics.median,
    "MIN": lambda numbers: min(numbers, default=0),
    "MAX": lambda numbers: max(numbers, default=0),
}


def _call(name: str, parts: list[Lazy]) -> Any:
    match name, parts:
        case "", [inner]:
            return inner()
        case "IF", [test, then, otherwise]:
            return then() if _number(test()) else otherwise()
        case "IFERROR", [first, otherwise]:
            try:
                return first()
            except ZeroDivisionError:
                return otherwise()
        case "ABS", [number]:
            return abs(_number(number()))
        case "ROUND", [number, digits]:
            step = decimal.Decimal(1).scaleb(-int(_number(digits())))
            exact = decimal.Decimal(f"{_number(number()):.15g}")
            return float(exact.quantize(step, decimal.ROUND_HALF_UP))
        case "COUNTIF" | "COUNTIFS", _:
            return float(sum(_passing(parts)))
        case "SUMIF" | "AVERAGEIF", [cells, test, *others]:
            return _call(f"{name}S", [*(others or [cells]), cells, test])
        case "SUMIFS" | "AVERAGEIFS", [cells, *tests]:
            kept = [v for v, passes in zip(cells(), _passing(tests), strict=True) if passes]
            return _call(name.removesuffix("IFS"), [lambda: kept])
    given = [part() for part in parts]
    values = [v for one in given for v in (one if isinstance(one, list) else [_number(one)])]
    return float(_SUMMARIES[name]([value for value in values if isinstance(value, float)]))


def _passing(parts: list[Lazy]) -> list[bool]:
    """Return which rows meet all criteria. The parts are ranges, each followed by its criterion."""
    tests = zip(parts[::2], parts[1::2], strict=True)
    columns = [_meeting(cells(), _single(criterion())) for cells, criterion in tests]
    return [*map(all, zip(*columns, strict=True))]


def _meeting(cells: list[Any], criterion: Any) -> list[bool]:
    sign, wanted = re.split(r"^(<>|<=|>=|=|<|>|)", str(criterion), maxsplit=1)[1:]
    compare: Callable[[Any, Any], bool] = _COMPARISONS[sign or "="]
    texts = [cell.casefold() if isinstance(cell, str) else None for cell in cells]
    # A spreadsheet takes texts such as "007" and "2025-01" for numbers and dates.
    if re.fullmatch(r"-?\d+(\.\d+)?", wanted) and not any(t and t[0].isdigit() for t in texts):
        return [compare(c, float(wanted)) if isinstance(c, float) else sign == "<>" for c in cells]
    is_plain = isinstance(criterion, str) and re.fullmatch(r"[^\W\d][^*?~]*", wanted)
    if not is_plain or sign not in ("", "=", "<>"):
        raise ValueError
    return [compare(text, wanted.casefold()) for text in texts]
