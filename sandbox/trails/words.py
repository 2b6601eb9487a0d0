"""The plain words in which a trail's steps are told."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from findings import text

MAX_LISTED = 5

OPERATORS = {
    "add": "{0} + {1}",
    "sub": "{0} − {1}",
    "mul": "{0} × {1}",
    "truediv": "{0} ÷ {1}",
    "floordiv": "{0} ÷ {1}, rounded down",
    "mod": "the remainder of {0} ÷ {1}",
    "pow": "{0} to the power of {1}",
    "neg": "−{0}",
    "pos": "{0}",
    "eq": "{0} is {1}",
    "ne": "{0} is not {1}",
    "lt": "{0} is below {1}",
    "le": "{0} is at most {1}",
    "gt": "{0} is above {1}",
    "ge": "{0} is at least {1}",
    "and_": "{0} and {1}",
    "or_": "{0} or {1}",
    "xor": "either {0} or {1}",
    "invert": "not ({0})",
    "not_": "not ({0})",
}
"""The words for each operator, by its name in the `operator` module."""

SUMMARIES = {
    **{name: name for name in ("sum", "mean", "median", "mode", "rank")},
    "size": "count",
    "count": "count of values",
    "nunique": "count of different values",
    "min": "minimum",
    "max": "maximum",
    "std": "standard deviation",
    "var": "variance",
    "sem": "standard error",
    "skew": "skewness",
    "kurt": "kurtosis",
    "kurtosis": "kurtosis",
    "prod": "product",
    "quantile": "quantile",
    "first": "first value",
    "last": "last value",
    "any": "any",
    "all": "all",
}
"""The words for each of pandas' methods that make one value of many."""

_PERIODS = {"Y": "year", "Q": "quarter", "M": "month", "W": "week", "D": "day", "h": "hour"}
_FORMATS = {"%Y": "year", "%Y-%m": "month", "%B": "month", "%Y-%m-%d": "day", "%A": "weekday"}
_LOOSE = (" + ", " − ", " or ")
_TIGHT = (" × ", " ÷ ", " to the power", " and ")


def spoken(value: Any) -> str:
    """Return a value as a step names it, or the first few of several values."""
    if not pd.api.types.is_list_like(value):
        return f"{value:.6g}" if isinstance(value, float) and abs(value) < 1e4 else text(value)
    first = [text(one) for one, _ in zip(value, range(MAX_LISTED), strict=False)]
    if len(value) > MAX_LISTED:
        first.append(f"{len(value) - MAX_LISTED:,} more")
    return listed(first, "or") or "nothing"


def listed(names: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else "".join(names)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def bracketed(name: str, template: str) -> str:
    """Return an operand's name, in brackets if the template's words would run into its own."""
    if " is " in template or template in ("{0}", "not ({0})"):
        return name
    if " and " in template or " or " in template:
        is_mixed = (" or " if " and " in template else " and ") in name
        return f"({name})" if is_mixed else name
    return f"({name})" if any(mark in name for mark in (*_LOOSE, *_TIGHT)) else name


def period(rule: object) -> str:
    """Return the word for a frequency such as "ME", or for a date's format such as "%Y-%m"."""
    code = str(getattr(rule, "freqstr", rule))
    unit = code.partition("-")[0].removesuffix("E").removesuffix("S")
    return _FORMATS.get(code) or _PERIODS.get(unit) or f"period ({code})"
