"""Takes back changes to frames after a failed cell or a question, and reports those that stay."""

import ast
import contextlib
from typing import Any

import numpy as np
import pandas as pd
from kept_tables import KeptTables
from variables import labels

_HASHED_CELLS = 200_000

_changed: dict[str | None, dict[str, Any]] = {}
"""How each table differs from the one that was read. The key None stands for `df`."""


class Snapshot:
    """The frames and series before a cell.

    They are put back if it fails, because the model's corrected cell repeats the failed one's
    first lines, and would apply them twice.
    """

    def __init__(self, namespace: dict[str, Any], kept: KeptTables) -> None:
        self._kept, self._marked = kept, {**kept.marked}
        # pandas copies on write, so these copies cost nothing until a cell changes a column.
        self._frames = [
            (owner, name, frame, frame.copy(deep=False))
            for owner in (namespace, kept.tables)
            for name, frame in owner.items()
            if isinstance(frame, pd.DataFrame | pd.Series)
        ]

    def restore(self, code: str) -> list[str]:
        """Return the names of the variables that were put back. Added columns do no harm, and
        stay; so does a variable that the cell made anew, without reading its old value."""
        undone, edited, reworked = [], [], {"df", "tables", *_read_before_bound(code)}
        for owner, name, frame, before in self._frames:
            variable = "tables" if owner is self._kept.tables else name
            if not _holds(frame, before):
                undone.append(variable)
                edited.append((frame, before))
            now = owner.get(name)
            if now is not frame and variable in reworked and not _holds(now, before):
                undone.append(variable)
                owner[name] = frame
        for frame, before in edited:  # In place, so that aliases stay aliases.
            KeptTables.put_back(frame, before)
        if any(self._marked.get(name) is not mark for name, mark in self._kept.marked.items()):
            undone.append("tables")
        self._kept.marked = self._marked
        return [str(name)[:100] for name in dict.fromkeys(undone)][:100]


def end_question(
    namespace: dict[str, Any], kept: KeptTables, keeps: str, number: int
) -> dict[str, Any]:
    """Put the tables back as `keeps` says, and return the report for the host."""
    before = {name: copy for name, (_, copy) in kept.kept.items()}
    live: dict[str | None, Any] = {name: kept.tables[name] for name in kept.tables}
    live[None] = namespace.get("df")
    touched = {name for name, copy in before.items() if not _is_same(live.get(name), copy)}
    touched |= {name for name, (_, copy) in kept.marked.items() if not _is_same(copy, before[name])}
    was_rebound = namespace.get("tables") is not kept.tables
    df = namespace["df"] = kept.end_question(keeps, live[None])
    namespace["tables"] = kept.tables
    for name, (_, copy) in kept.kept.items():
        if copy is not before.get(name) and not _is_same(copy, before.get(name)):
            touched.discard(name)
            original = kept.as_read[next(iter(kept.as_read)) if name is None else name]
            _changed.pop(name, None)
            if not _is_same(copy, original):
                _changed[name] = {"question": number, **_difference(copy, original)}
    is_a_table = any(table is df for table in kept.tables.values())
    changed = [
        {"name": name, "is_df": kept.kept[name][0] is df, **how}
        for name, how in _changed.items()
        if name in kept.kept and not (name is None and is_a_table)
    ]
    return {"changed": changed, "was_undone": bool(touched or was_rebound) and keeps != "all"}


def _difference(table: Any, original: Any) -> dict[str, Any]:
    if not (isinstance(table, pd.DataFrame) and isinstance(original, pd.DataFrame)):
        return {}
    return {
        "rows": len(table),
        "new_columns": labels([name for name in table if name not in original]),
        "dropped_columns": labels([name for name in original if name not in table]),
        "only_adds_columns": _holds(table, original),
        "digest": _digest(table),
    }


def _digest(table: pd.DataFrame) -> int:
    """A hash of the rows, or of evenly spaced ones in a large table."""
    rows = table.iloc[:: 1 + table.size // _HASHED_CELLS]
    with contextlib.suppress(Exception):  # A cell of a frame may hold anything.
        return int(pd.util.hash_pandas_object(rows, categorize=False).sum()) % 2**53
    return 0


def _is_same(now: Any, before: Any) -> bool:
    if not isinstance(before, pd.DataFrame):
        return now is before
    return _holds(now, before) and now.shape == before.shape


def _holds(now: Any, before: "pd.DataFrame | pd.Series[Any]") -> bool:
    """Whether `now` is the same as `before`, apart from columns that were added at its end."""
    if isinstance(before, pd.Series):
        return isinstance(now, pd.Series) and _is_same_column(now, before)
    if not (isinstance(now, pd.DataFrame) and now.index.equals(before.index)):
        return False
    pairs = zip(now.items(), before.items(), strict=False)
    return now.columns[: before.shape[1]].equals(before.columns) and all(
        _is_same_column(column, old) for (_, column), (_, old) in pairs
    )


def _is_same_column(now: "pd.Series[Any]", before: "pd.Series[Any]") -> bool:
    """A column that still shares its memory is not read, which saves the time on a large table."""
    is_plain = isinstance(now.dtype, np.dtype) and now.dtype == before.dtype
    if is_plain and now.to_numpy().__array_interface__ == before.to_numpy().__array_interface__:
        return now.index.equals(before.index)
    with contextlib.suppress(Exception):  # A cell of a frame may hold anything.
        return now.equals(before)
    return False


def _read_before_bound(code: str) -> set[str]:
    """The names that a cell reads no later than in the statement that first assigns them."""
    read, bound = set[str](), set[str]()
    with contextlib.suppress(SyntaxError, ValueError, RecursionError):
        for statement in ast.parse(code).body:
            names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
            read |= {name.id for name in names if isinstance(name.ctx, ast.Load)} - bound
            bound |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return read
