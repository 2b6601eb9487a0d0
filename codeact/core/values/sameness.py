"""Whether two runs of the same code gave the same result."""

import math
from typing import Any

from codeact.core.values.convert import first_json, label, named_columns, to_json
from codeact.core.values.large import columns_of, large_frames
from codeact.core.values.wire import Frame, Mapping, Value

TOLERANCE = 1e-12
"""Sums of floats may differ in their last digits with the number of threads."""
SQL_TOLERANCE = 1e-9


def is_same(first: Value, second: Value) -> bool:
    if not any(large_frames([first, second])):
        return _same(first_json(first), first_json(second))
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(is_same, first, second))
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        mine, theirs = ({label(key): item for key, item in one.items} for one in (first, second))
        return mine.keys() == theirs.keys() and all(is_same(mine[k], theirs[k]) for k in mine)
    return isinstance(first, Frame) and isinstance(second, Frame) and _same_frames(first, second)


def is_alike(first: Value, second: Value) -> bool:
    """A query's threads add up in any order, and without ORDER BY give their rows in any."""
    if any(large_frames([first, second])):
        return False
    return _same(_sorted(first_json(first)), _sorted(first_json(second)), SQL_TOLERANCE)


def _sorted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _sorted(item) for key, item in value.items()}
    return sorted(map(_sorted, value), key=_rough) if isinstance(value, list) else value


def _rough(value: Any) -> str:
    if isinstance(value, dict | list):
        return " ".join(map(_rough, value.values() if isinstance(value, dict) else value))
    return f"{value:.6g}" if isinstance(value, float) else repr(value)


def _same_frames(first: Frame, second: Frame) -> bool:
    if first.rows != second.rows or [*named_columns(first)] != [*named_columns(second)]:
        return False
    if not (first.whole and second.whole):  # one may have had less room in its reply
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
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(
            _same(first[k], second[k], within) for k in first
        )
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(_same, first, second, [within] * len(first)))
    if isinstance(first, float) and isinstance(second, float):
        return math.isclose(first, second, rel_tol=within)
    return bool(first == second)
