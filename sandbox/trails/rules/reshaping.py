"""Rules for calls that move or rename values, whatever those values are."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from findings import text

from trails.nodes import (
    LOST,
    Combined,
    Groups,
    Node,
    Picked,
    Positions,
    Reduced,
    Spread,
    Stacked,
    Steered,
    Typed,
)
from trails.rules.call import Call, as_list, column_named, require, row_numbers, rule
from trails.rules.selecting import filtered, row_of, sort_words
from trails.traced import FRAMES, Shadow, Traced, width
from trails.words import listed, spoken


@rule("frame", "copy to_frame add_prefix add_suffix rename_axis rename set_axis")
@rule("array", "copy rename")
def _renamed(call: Call) -> Shadow:
    """New labels stand for the rows of the old ones."""
    return call.owner.shadow


@rule("frame", "tolist to_list to_numpy")
@rule("array", "tolist to_list to_numpy")
def _as_array(call: Call) -> Shadow:
    require(np.ndim(call.owner.value) == 1)
    return replace(call.owner.shadow, index=())


@rule("frame", "select_dtypes filter drop")
def _without(call: Call) -> Shadow:
    source, result, shadow = call.owner.value, call.result, call.owner.shadow
    if source.ndim == 2:
        shadow = shadow.of(
            *(shadow.columns[at] for at in source.columns.get_indexer(result.columns))
        )
    if result.index.equals(source.index):
        return shadow
    require(call.name == "drop")
    labels = call.named.get("index") or call.argument(0, "labels")
    words = f"without {spoken(labels.value) if labels.is_typed else 'some rows'}"
    by = [Spread(labels.node)]
    return filtered(shadow, np.flatnonzero(source.index.isin(result.index)), words, by)


@rule("frame", "reset_index")
def _without_index(call: Call) -> Shadow:
    shadow, names = call.owner.shadow, call.owner.value.index.names
    levels = as_list(call.option(0, "level")) or range(len(names))
    moved = sorted(names.index(level) if level in names else level % len(names) for level in levels)
    index = [node for at, node in enumerate(shadow.index) if at not in moved] or [shadow.rows]
    first = [] if call.option(None, "drop") else [shadow.index[at] for at in moved]
    return replace(shadow, columns=(*first, *shadow.columns), index=tuple(index))


@rule("frame", "set_index")
def _with_index(call: Call) -> Shadow:
    owner, shadow = call.owner, call.owner.shadow
    index = [column_named(owner, name) for name in as_list(call.option(0, "keys"))]
    before = shadow.index if call.option(None, "append") else ()
    columns = [column_named(owner, name) for name in call.result.columns]
    return replace(shadow, columns=tuple(columns), index=(*before, *index))


@rule("frame", "sort_index reindex droplevel swaplevel reorder_levels asfreq")
def _reordered(call: Call) -> Any:
    source, result, shadow = call.owner.value, call.result, call.owner.shadow
    require(not call.option(None, "method") and not call.option(None, "ignore_index"))
    is_across = call.goes_across(None) or "columns" in call.named
    if is_across:
        require(result.index.equals(source.index))
        return _moved(call, lambda ids: call.again(ids, fill_value=None))
    positions = call.again(row_numbers(source), fill_value=None).fillna(-1).to_numpy(int)
    is_whole = shadow.rows.is_summary or len(np.setdiff1d(positions, [-1])) == len(source)
    shadow = shadow.picked(positions, "" if is_whole else "some rows, by their labels")
    if [*result.index.names] != [*source.index.names] and source.index.nlevels > 1:
        levels = [shadow.index[source.index.names.index(name)] for name in result.index.names]
        shadow = replace(shadow, index=tuple(levels))
    if call.name != "sort_index":
        return replace(shadow, order="")
    return replace(shadow, order=sort_words(shadow.index, call.option(None, "ascending", True)))


@rule("frame", "shift")
def _shifted(call: Call) -> Shadow:
    call.require_options()
    require("freq" not in call.named)
    shadow = _moved(call, lambda ids: call.again(ids, fill_value=None))
    which = "previous" if call.option(0, "periods", 1) > 0 else "next"
    columns = (Steered(column, [], f"the {which} {column.name}") for column in shadow.columns)
    return call.owner.shadow.of(*columns)


@rule("frame", "ffill bfill")
def _filled(call: Call) -> Shadow:
    """A gap gets the value of another row, and rests on both rows."""
    source, shadow = pd.DataFrame(call.owner.value), call.owner.shadow
    require(not call.arguments)
    columns = []
    for (_, cells), column in zip(source.items(), shadow.columns, strict=True):
        givers = call.again(row_numbers(cells).where(cells.notna().to_numpy())).fillna(-1)
        columns.append(
            Combined("{0} with its gaps filled", [column, Picked(column, givers)], "second")
        )
    return shadow.of(*columns)


@rule("frame", "unstack stack transpose squeeze xs get")
def _reshaped(call: Call) -> Any:
    call.require_options()
    require(call.name not in ("xs", "get") or call.owner.shadow.rows.is_summary)
    return _moved(call, lambda ids: call.again(ids, fill_value=None))


def _moved(call: Call, move: Callable[[Any], Any]) -> Any:
    return moved(call.owner, call.result, move)


def moved(owner: Traced, result: Any, move: Callable[[Any], Any]) -> Any:
    """Return the trail of a reshaping, by doing it to a stand-in with numbered cells."""
    source, shadow, length = owner.value, owner.shadow, len(owner.value)
    ids = np.arange(source.size, dtype=float).reshape(width(source), length).T
    if source.ndim == 2:
        got = move(pd.DataFrame(ids, source.index, source.columns))
    else:
        got = move(pd.Series(ids[:, 0], source.index, name=source.name))
    require(np.shape(got) == np.shape(result))
    cells = Stacked(shadow.columns, [length] * width(source))
    if not isinstance(result, FRAMES):
        return Picked(shadow.columns[int(got) // length], [int(got) % length])
    columns: list[Node] = []
    for _, column in pd.DataFrame(got).items():
        own = column.fillna(-1).to_numpy(int)
        origins = np.unique(own[own >= 0] // length)
        if len(origins) == 1:
            columns.append(Picked(shadow.columns[origins[0]], np.where(own < 0, -1, own % length)))
        else:
            columns.append(Picked(cells, own))
    # The labels of both axes have a part in where each value stands.
    columns = [Steered(column, [_unplaced(level) for level in shadow.index]) for column in columns]
    rows = _rows_behind(shadow, pd.DataFrame(got) % length)
    levels = tuple(Steered(rows, [], str(name or "the label")) for name in result.index.names)
    is_kept = source.ndim == result.ndim == 2 and result.columns.equals(source.columns)
    names_are_data = shadow.names_are_data or not is_kept
    return Shadow(
        rows if shadow.rows.is_summary else LOST, tuple(columns), levels, "", names_are_data
    )


def _rows_behind(source: Shadow, positions: pd.DataFrame) -> Node:
    """Return the trail of a reshaped frame's rows, given the source's row for each of its cells."""
    table, labels = positions.fillna(-1).to_numpy(int), positions.index
    keys = listed([str(name or "label") for name in labels.names])

    def members(at: Positions) -> Positions:
        return np.setdiff1d(table[at], [-1])

    groups = Groups(members, keys, lambda at: f"{keys} is {text(labels[at])}")
    return Reduced(source.rows, groups, "groups", "label")


def _unplaced(node: Node) -> Node:
    """Return a node that counts a column as used, and names none of its rows."""
    stand_in = Typed("")
    stand_in.columns = node.columns
    return stand_in


@rule("frame", "explode")
def _exploded(call: Call) -> Shadow:
    source = call.owner.value
    numbered = call.again(source.reset_index(drop=True), ignore_index=None)
    shadow = call.owner.shadow.picked(
        numbered.index, f"one row for each item: {len(numbered):,} rows"
    )
    return replace(shadow, index=(shadow.rows,)) if call.option(None, "ignore_index") else shadow


@rule("frame", "melt")
def _melted(call: Call) -> Shadow:
    owner, result = call.owner, call.result
    kept = as_list(call.option(0, "id_vars"))
    names = as_list(call.option(1, "value_vars")) or [
        name for name in owner.value if name not in kept
    ]
    length = len(owner.value)
    require(result.shape == (length * len(names), len(kept) + 2))
    repeated = owner.shadow.picked(np.tile(np.arange(length), len(names)))
    values = Stacked([column_named(owner, name) for name in names], [length] * len(names))
    labels, cells = (Steered(values, [], str(name)) for name in result.columns[-2:])
    columns = [repeated.columns[owner.value.columns.get_loc(name)] for name in kept]
    return Shadow(cells, (*columns, labels, cells), (cells,))


@rule("frame", "item")
@rule("array", "item")
def _only_value(call: Call) -> Node:
    require(not call.arguments)
    return call.owner.shadow.column


def row_at(frame: Traced, position: int, row: Any) -> Traced:
    """Return one row of a frame, as `iterrows` gives it."""
    return Traced(row, row_of(frame.shadow.picked([position]).columns, row))
