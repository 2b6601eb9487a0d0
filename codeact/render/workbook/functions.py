"""The operations and summaries that a formula may use: how a spreadsheet writes each, and what it
then works out. A missing value is NaN here, and an empty cell there."""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from codeact.core.trails import Term, taken

MAX_COMPARED = 5000
"""A spreadsheet counts different values by comparing each cell with all the others."""


class Function(NamedTuple):
    template: str
    work: Callable[..., Any]


def _rounded(value: Any, digits: Any = 0) -> Any:
    """Round halves away from zero, as a spreadsheet does and Python does not."""
    scale = 10.0**digits
    return np.sign(value) * np.floor(np.round(np.abs(value) * scale, 9) + 0.5) / scale


def _different(cells: "pd.Series[Any]") -> float:
    texts = cells.dropna().astype(str).str.casefold()
    is_plain = len(texts) <= MAX_COMPARED and not texts.str.contains(r"[*?~]|^[<>=]").any()
    numbers = pd.to_numeric(texts.drop_duplicates(), errors="coerce").dropna()
    is_plain = is_plain and numbers.is_unique and cells.dtype.kind not in "fM"
    return texts.nunique() if is_plain else math.nan


def _comparison(name: str, sign: str) -> Function:
    """A comparison gives 1 or 0, since a spreadsheet's sums pass over TRUE and FALSE."""

    def work(left: Any, right: Any) -> Any:
        return np.where(np.isnan(left + right), math.nan, getattr(operator, name)(left, right))

    return Function(f"IF({{0}}{sign}{{1}},1,0)", work)


_SIGNS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "pow": "^"}
_COMPARISONS = {"eq": "=", "ne": "<>", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
OPERATIONS = {
    **{n: Function(f"({{0}}{sign}{{1}})", getattr(operator, n)) for n, sign in _SIGNS.items()},
    **{name: _comparison(name, sign) for name, sign in _COMPARISONS.items()},
    "same": Function("{0}", lambda value: value),
    "neg": Function("(-{0})", operator.neg),
    "abs": Function("ABS({0})", np.abs),
    "int": Function("TRUNC({0})", np.trunc),
    "sqrt": Function("SQRT({0})", np.sqrt),
    "log": Function("LN({0})", np.log),
    "exp": Function("EXP({0})", np.exp),
    "round": Function("ROUND({0},{1})", _rounded),
    "fillna": Function(
        'IF({0}="",{1},{0})', lambda value, other: np.where(pd.isna(value), other, value)
    ),
}
SUMMARIES = {
    "sum": Function("SUM({0})", pd.Series.sum),
    "value": Function("SUM({0})", pd.Series.sum),
    "mean": Function("AVERAGE({0})", pd.Series.mean),
    "median": Function("MEDIAN({0})", pd.Series.median),
    "min": Function("MIN({0})", pd.Series.min),
    "max": Function("MAX({0})", pd.Series.max),
    "std": Function("STDEV({0})", pd.Series.std),
    "var": Function("VAR({0})", pd.Series.var),
    "size": Function("COUNT({0})", len),
    "label": Function("COUNT({0})", len),
    "count": Function('SUMPRODUCT(--({0}<>""))', pd.Series.count),
    "nunique": Function('SUMPRODUCT(({0}<>"")/(COUNTIF({0},{0}&"")+({0}="")))', _different),
}
OF_ROWS = ("size", "label")
"""These summaries count the rows' line numbers."""
OF_ONE_RANGE = ("count", "nunique")
"""These summaries take cells of any type, but only one range of them."""


def operands(term: Term) -> tuple[str, tuple[Term, ...]]:
    """Return an operation's name in `OPERATIONS`, and the terms that it works on."""
    name, terms = {"absolute": "abs"}.get(term.name, term.name), term.terms
    if name == "second":
        return "same", terms[1:]
    if name == "total":
        first, *others = terms
        rest = Term("operation", "total", tuple(others))
        return ("add", (first, rest)) if others else ("same", terms)
    if name == "round":
        terms = (*terms, Term("number", "", number=0))
    return name, terms[: 2 if "{1}" in OPERATIONS[name].template else 1]


def gives(term: Term, figure: float | None) -> bool:
    """Whether a spreadsheet would work this formula out to the figure."""
    try:
        with np.errstate(all="ignore"):
            return figure is not None and math.isclose(value_of(term), figure, abs_tol=1e-12)
    except (KeyError, TypeError, ValueError, ArithmeticError):
        return False


def value_of(term: Term) -> Any:
    """Return what a term comes to: a single value, or one for each of its rows."""
    if term.kind == "number":
        return np.float64(math.nan if term.number is None else term.number)
    if term.kind == "cells":
        return _cells(term)
    if term.kind == "operation":
        name, terms = operands(term)
        values = [*map(value_of, terms)]
        return OPERATIONS[name].work(*(values if name == "same" else map(_numbers, values)))
    if term.name in OF_ROWS:
        rows = sum(len(own[0].positions) for own in map(cells_in, term.terms) if own)
        groups = sum(np.isfinite(value_of(one)) for one in term.terms if not cells_in(one))
        return float(rows + groups)
    if term.name in OF_ONE_RANGE:
        (only,) = term.terms
        return float(SUMMARIES[term.name].work(pd.Series(value_of(only))))
    every = [np.atleast_1d(_numbers(value_of(one))) for one in term.terms]
    return float(SUMMARIES[term.name].work(pd.Series(np.concatenate([[], *every]))))


def _cells(term: Term) -> Any:
    assert term.table
    return taken(term.table, term.positions).to_frame()[term.name]


def _numbers(values: Any) -> Any:
    if not isinstance(values, pd.Series):
        return np.asarray(values, float)
    if pd.api.types.infer_dtype(values) not in ("integer", "floating", "decimal", "empty"):
        raise TypeError("a spreadsheet would not take these cells as the same numbers")
    return values.to_numpy(float, na_value=math.nan)


def cells_in(term: Term) -> list[Term]:
    """Return the cells that a term takes row by row. A summary inside it is a single value."""
    if term.kind == "operation":
        return [cells for one in term.terms for cells in cells_in(one)]
    return [term] if term.kind == "cells" else []
