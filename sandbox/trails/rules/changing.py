"""Rules for changing a frame, a list or a dict in place."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from trails.nodes import LOST, Combined, Node, Stacked, Steered
from trails.rules.call import Call, as_list, require, row_numbers, rule
from trails.rules.computing import Accessor, along, spread
from trails.traced import MAX_ITEMS, TYPED, Items, Shadow, Traced, frames
from trails.words import listed

MAX_FORMULA_CHARS = 60


def store_item(owner: Traced, key: Traced, given: Traced) -> None:
    """Do `owner[key] = given`, and bring the owner's trail up to date."""
    trail, indexer = owner.trail, ""
    target = owner
    if isinstance(trail, Accessor):
        target, indexer, trail = trail.owner, trail.name, trail.owner.trail
    before = target.value.copy(deep=False) if isinstance(target.value, pd.DataFrame) else None
    owner.value[key.value] = given.value
    try:
        if isinstance(trail, Items):
            _store_in_container(target, key, given)
        else:
            require(before is not None and before.index.equals(target.value.index))
            frames.keep(
                target.value, _with_stored(trail, before, target.value, key, given, indexer)
            )
    except Exception:
        target.lose()
        frames.doubt()


def _store_in_container(owner: Traced, key: Traced, given: Traced) -> None:
    items = owner.trail
    require(len(owner.value) <= MAX_ITEMS)
    if not isinstance(owner.value, dict):
        items.values[key.value.__index__()] = given
    elif len(owner.value) > len(items.keys):
        items.keys.append(key)
        items.values.append(given)
    else:
        items.values[[*owner.value].index(key.value)] = given


def _with_stored(
    shadow: Shadow, before: Any, frame: Any, key: Traced, given: Traced, indexer: str
) -> Shadow:
    require(frame.columns.is_unique and indexer in ("", "loc"))
    columns = dict(zip(before.columns, shadow.columns, strict=True))
    rows, key = key.held if indexer else (None, key)
    names = as_list(key.value)
    require(not key.is_lost and (len(names) == 1 or isinstance(given.value, pd.DataFrame)))
    require(not isinstance(given.value, dict) and all(name in frame.columns for name in names))
    if isinstance(given.value, pd.DataFrame):
        require(not indexer and given.value.shape[1] == len(names))
    for at, name in enumerate(names):
        if rows and not (isinstance(rows.value, slice) and rows.value == slice(None)):
            new = _in_some_rows(columns.get(name, shadow.rows), before, rows, given)
        else:
            new = along(given, before, at)
        columns[name] = _as_column(name, new, shadow.rows)
    return shadow.of(*(columns[name] for name in frame.columns))


def _in_some_rows(old: Node, frame: Any, rows: Traced, given: Traced) -> Node:
    """Return the trail of a column after `frame.loc[rows, name] = given`."""
    require(not rows.is_lost and (isinstance(given.value, pd.Series) or np.ndim(given.value) == 0))
    positions = np.arange(len(frame))
    positions[row_numbers(frame).loc[rows.value]] += len(frame)
    either = Stacked([old, Combined("{0}", [along(given, frame), old])], [len(frame)] * 2)
    is_mask = rows.has_shadow and pd.api.types.is_bool_dtype(rows.value)
    condition = along(rows, frame) if is_mask else spread(rows)
    changed = Steered(Shadow(either, ()).picked(positions).rows, [condition], told_by=old)
    return Combined("a function of {0}", [changed])


def _as_column(name: Any, node: Node, rows: Node) -> Node:
    """Return a new column's trail. Steps call it by its formula, or by its name if that is long."""
    if not node.columns and not node.is_lost:
        return Combined("{0}", [node, rows], "same")
    if len(node.name) <= MAX_FORMULA_CHARS and "a function of" not in node.name:
        return Steered(node, [rows])
    used = sorted({column for _, column in node.columns if column})
    return Steered(node, [rows], f"{name} (worked out from {listed(used)})")


def store_attribute(owner: Traced, name: str, given: Traced) -> None:
    """Do `owner.name = given`. New labels stand for the rows of the old ones."""
    trail, value = owner.trail, owner.value
    if isinstance(value, pd.DataFrame) and name in value.columns and name not in dir(pd.DataFrame):
        store_item(owner, Traced(name, TYPED), given)
        return
    setattr(owner.value, name, given.value)
    if isinstance(trail, Shadow) and name in ("columns", "index") and hasattr(owner.value, "loc"):
        levels = owner.value.index.nlevels
        index: tuple[Node, ...] = trail.index
        if name == "index":
            is_known = given.has_shadow and levels == 1
            index = (given.shadow.column if is_known else trail.rows if given.is_typed else LOST,)
        frames.keep(owner.value, replace(trail, index=index * (levels // len(index))))
    else:
        owner.lose()
        given.lose()
        frames.doubt()


@rule("items", "append")
def _appended(call: Call) -> Any:
    require(len(call.owner.value) <= MAX_ITEMS)
    call.owner.trail.values.append(call.given[0])
    return TYPED
