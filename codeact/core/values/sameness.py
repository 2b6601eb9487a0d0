"""Compares values. A replay, a vote and a comparison's score share these parts.

Each has its own tolerance. The two here are for a replay, where the same code ran twice.
"""

import contextlib
import math
import re
from collections.abc import Callable
from typing import Any

from codeact.core.values.convert import first_json, flatten, label, named_columns, to_json
from codeact.core.values.large import columns_of, large_frames
from codeact.core.values.wire import Frame, Mapping, Value

TOLERANCE = 1e-12
"""Sums of floats may differ in their last digits with the number of threads."""
SQL_TOLERANCE = 1e-9
TRUTHS = {"yes": True, "true": True, "no": False, "false": False}
PLAIN_MARKS = str.maketrans(dict.fromkeys("‐‑‒–—−", "-") | dict.fromkeys('"‘’“”`´', "'"))


def folded(text: object) -> str:
    """Return text without its differences of case, spacing, dashes and quotes."""
    return " ".join(str(text).translate(PLAIN_MARKS).casefold().split())


def as_number(value: object) -> float | None:
    """Return the finite number that a value spells, such as "1,234.5", or else None."""
    text = str(value).strip().replace("−", "-")
    if re.fullmatch(r"[-+]?\d{1,3}(,\d{3})+(\.\d+)?", text):
        text = text.replace(",", "")
    with contextlib.suppress(ValueError):
        if "_" not in text and math.isfinite(number := float(text)):
            return number
    return None


def matches(first: Any, second: Any, is_close: Callable[[float, float], bool]) -> bool:
    """Whether nested lists and dicts are equal, with `is_close` judging each pair of floats."""
    if isinstance(first, dict) and isinstance(second, dict) and first.keys() == second.keys():
        return all(matches(first[key], second[key], is_close) for key in first)
    if isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        return all(matches(a, b, is_close) for a, b in zip(first, second, strict=True))
    if isinstance(first, float) and isinstance(second, float):
        return is_close(first, second)
    return bool(first == second)


def is_same(first: Value, second: Value) -> bool:
    """Whether two runs of the same code gave the same result."""
    if not any(large_frames([first, second])):
        return _same(first_json(first), first_json(second))
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(is_same, first, second))
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        mine, theirs = ({label(key): item for key, item in one.items} for one in (first, second))
        return mine.keys() == theirs.keys() and all(is_same(mine[k], theirs[k]) for k in mine)
    return isinstance(first, Frame) and isinstance(second, Frame) and _same_frames(first, second)


def is_alike(first: Value, second: Value) -> bool:
    """Whether two results of a SQL query are the same, apart from the order of rows and sums."""
    if any(large_frames([first, second])):
        return False
    return _same(_sorted(first_json(first)), _sorted(first_json(second)), SQL_TOLERANCE)


def _sorted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _sorted(item) for key, item in value.items()}
    return sorted(map(_sorted, value), key=_sort_key) if isinstance(value, list) else value


def _sort_key(value: Any) -> list[str]:
    return [f"{item:.6g}" if isinstance(item, float) else repr(item) for item in flatten(value)]


def _same_frames(first: Frame, second: Frame) -> bool:
    if first.rows != second.rows or [*named_columns(first)] != [*named_columns(second)]:
        return False
    if not (first.whole and second.whole):  # One may have fitted in its reply whole.
        return _same(to_json(first), to_json(second))
    if first.whole.digest == second.whole.digest:
        return True
    if not (first.whole.is_held and second.whole.is_held):
        return False
    mine, theirs = (columns_of(whole.data()) for whole in (first.whole, second.whole))
    return all(map(_same_cells, mine[first.numbered :], theirs[second.numbered :]))


def _same_cells(first: Any, second: Any) -> bool:
    import numpy as np

    if first.dtype.kind == second.dtype.kind == "f":
        floats = (one.to_numpy(float, na_value=np.nan) for one in (first, second))
        return np.allclose(next(floats), next(floats), TOLERANCE, 0, equal_nan=True)
    return bool(first.array.equals(second.array))


def _same(first: Any, second: Any, within: float = TOLERANCE) -> bool:
    return matches(first, second, lambda a, b: math.isclose(a, b, rel_tol=within))
