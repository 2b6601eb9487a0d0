"""Decides which of a workbook's formulas stay live. All others become text."""

import ast
import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.syntax import parse_cell
from codeact.core.table.record import Table

MAX_CHARS = 8192
_ASKS = re.compile(r"(?i)formul|formel|\blive\b|recalculat|=\s*[a-z]+\(|\b(sumifs?|[vx]lookup)\b")
# These only calculate. None of them reaches a file, a program or the network.
_FUNCTIONS = """
    ABS AND AVERAGE AVERAGEIF AVERAGEIFS CEILING CHOOSE CONCAT CONCATENATE CORREL COUNT COUNTA
    COUNTBLANK COUNTIF COUNTIFS DATE DAY DAYS EDATE EOMONTH EXP FLOOR FV HLOOKUP IF IFERROR IFNA IFS
    INDEX INT IRR ISBLANK ISERROR ISNUMBER LARGE LEFT LEN LN LOG LOG10 LOWER MATCH MAX MAXIFS MEDIAN
    MID MIN MINIFS MOD MONTH NETWORKDAYS NOT NPV OR PERCENTILE PMT POWER PRODUCT PV QUARTILE RANK
    RANK.EQ RATE RIGHT ROUND ROUNDDOWN ROUNDUP ROW ROWS SIGN SMALL SQRT STDEV STDEV.P STDEV.S
    SUBTOTAL SUM SUMIF SUMIFS SUMPRODUCT TEXT TODAY TRIM TRUNC UPPER VALUE VAR VLOOKUP WEEKDAY XIRR
    XLOOKUP XNPV YEAR
"""
_CELL = r"\$?[A-Z]{1,3}\$?\d+"
_HARMLESS = re.compile(
    rf"""(?ix)(?:
        (?:_xlfn\.)?(?:{"|".join(map(re.escape, _FUNCTIONS.split()))})\(
      | (?:(?:\w+|'[^'\[\]/\\:|]+')!)? (?:{_CELL}|\$?[A-Z]{{1,3}}:\$?[A-Z]{{1,3}}) (?![\w.(!|])
      | "[^"]*" | \d*\.?\d+(?:E[-+]?\d+)? | (?:TRUE|FALSE)\b | [-+*/^&=<>%,:()\s]
    )++"""
)
_HOLE = re.compile(r"\{[^{}]*\}|%[ds]")


@dataclass(frozen=True)
class LiveFormulas:
    """A test of formulas: the user asked for some, code spells this one out, and it only
    calculates. A text that the data holds is never one."""

    asked: str
    cells: Sequence[str]
    tables: Sequence[Table]

    def __call__(self, formula: str) -> bool:
        """`formula` has no leading `=`, as in a workbook's XML."""
        return bool(
            self._templates
            and len(formula) <= MAX_CHARS
            and _HARMLESS.fullmatch(formula)
            and any(_fits(f"={formula}", pieces) for pieces in self._templates)
            and f"={formula}".strip().casefold() not in self._in_data
        )

    @functools.cached_property
    def _templates(self) -> set[tuple[str, ...]]:
        """The fixed pieces of each text in the code that starts a formula."""
        trees = filter(None, map(parse_cell, self.cells)) if _ASKS.search(self.asked) else ()
        return {tuple(_HOLE.split(text)) for tree in trees for text in _formula_texts(tree)}

    @functools.cached_property
    def _in_data(self) -> set[str]:
        texts = [name for table in self.tables for name in table.data.column_names]
        for column in (column for table in self.tables for column in table.data.columns):
            is_coded = pa.types.is_dictionary(column.type)
            plain = column.cast(column.type.value_type) if is_coded else column
            if pa.types.is_string(plain.type) or pa.types.is_large_string(plain.type):
                texts += plain.filter(pc.match_substring(plain, "=")).unique().to_pylist()
        return {text.strip().casefold() for text in texts}


def _formula_texts(node: ast.AST) -> Iterator[str]:
    """Yield the texts that begin with `=`, with `{}` for each part that is computed."""
    if isinstance(node, ast.expr) and (text := _text(node)).startswith("="):
        yield text
        return
    for child in ast.iter_child_nodes(node):
        yield from _formula_texts(child)


def _text(node: ast.expr) -> str:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(map(_text, parts))
        case ast.BinOp(left, ast.Add(), right):
            return _text(left) + _text(right)
    return "{}"


def _fits(formula: str, pieces: tuple[str, ...]) -> bool:
    """Whether the formula is these pieces in order, with anything between them."""
    if len(pieces) == 1:
        return formula == pieces[0]
    at = 0
    for piece in pieces[:-1]:
        if (at := formula.find(piece, at)) < 0:
            return False
        at += len(piece)
    return formula.startswith(pieces[0]) and formula[at:].endswith(pieces[-1])
