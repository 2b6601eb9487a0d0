"""Rules for putting frames together: joins, `concat`, and new frames made of known parts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from trails.nodes import LOST, SEVERAL, Combined, Joined, Node, Stacked, Steered, Typed
from trails.rules.call import Call, are_alike, as_list, column_named, require, rule
from trails.rules.computing import along, lined_up, rows_of
from trails.rules.reducing import as_column
from trails.traced import FRAMES, Items, Shadow, Traced, together, width
from trails.words import listed

_MARKS = ("\0left", "\0right")
_MERGE = ("left", "right", "how", "on", "left_on", "right_on", "left_index", "right_index")


@rule("frame", "merge")
@rule("pandas", "merge")
def _merged(call: Call) -> Shadow:
    given = [call.owner, *call.given] if call.owner.has_shadow else call.given
    named = dict(zip(_MERGE, given, strict=False)) | call.named
    sides = [_as_frame(named.pop(side)) for side in ("left", "right")]
    require(len(given) <= len(_MERGE) and all(one.is_typed for one in named.values()))
    return _joined(sides, {name: one.value for name, one in named.items()}, call.result)


@rule("frame", "join")
def _joined_by_index(call: Call) -> Shadow:
    on, suffixes = (
        call.option(1, "on"),
        (call.option(3, "lsuffix", ""), call.option(4, "rsuffix", "")),
    )
    options = {"left_on": on, "left_index": on is None, "right_index": True, "suffixes": suffixes}
    options |= {"how": call.option(2, "how", "left"), "sort": call.option(5, "sort", False)}
    return _joined([call.owner, _as_frame(call.argument(0, "other"))], options, call.result)


def _as_frame(side: Traced) -> Traced:
    return side if side.value.ndim == 2 else Traced(side.value.to_frame(), side.shadow)


def _joined(sides: Sequence[Traced], options: dict[str, Any], result: Any) -> Shadow:
    """Join the sides again, each with a column that numbers its rows, to see which rows meet."""
    marked = [
        side.value.assign(**{mark: np.arange(len(side.value))})
        for side, mark in zip(sides, _MARKS, strict=True)
    ]
    again = pd.merge(marked[0], marked[1], **options)
    require(again.index.equals(result.index))
    positions = [again[mark].fillna(-1).to_numpy(int) for mark in _MARKS]
    taken = [
        Traced(s.value.copy(deep=False), s.shadow.picked(at))
        for s, at in zip(sides, positions, strict=True)
    ]
    shared = options.get("on") or [name for name in sides[0].value if name in sides[1].value]
    keys = [_keys(side, options, name, shared) for side, name in zip(taken, _MERGE, strict=False)]
    require(not any(key.is_lost for side in keys for key in side))
    on = f" on {listed([key.name for key in keys[0]])}" if keys[0] else ""
    rows = Joined(taken[0].shadow.rows, taken[1].shadow.rows, on, len(result))
    by = [rows, *keys[0], *keys[1]]

    is_of_rows = not any(side.shadow.rows.is_summary for side in sides)

    def steered(node: Node) -> Node:
        if is_of_rows and not node.is_summary:  # A table may be joined with itself.
            node = Combined("{0}", [node, rows], "same")
        return Steered(node, by, told_by=None if node.is_summary else rows)

    suffixes = options.get("suffixes", ("_x", "_y"))
    columns = []
    for name, cells in result.items():
        found = [
            (node, at)
            for side, at, suffix in zip(taken, positions, suffixes, strict=True)
            for (own, values), node in zip(side.value.items(), side.shadow.columns, strict=True)
            if name in (own, f"{own}{suffix or ''}")
            and are_alike(values.iloc[at[at >= 0]], cells[at >= 0])
        ]
        is_key = any(name in as_list(names) for names in (shared, options.get("left_on")))
        if len(found) == 1 or (found and is_key and (found[0][1] >= 0).all()):
            columns.append(steered(found[0][0]))
        elif len(found) == 2 and is_key:
            columns.append(steered(Combined("{0}", [node for node, _ in found])))
        elif not found and (name == "_merge" or name in sides[0].value.index.names):
            columns.append(Steered(rows, by, str(name)))
        else:
            columns.append(LOST)
    levels = [Steered(rows, by, str(name or "rows")) for name in result.index.names]
    return Shadow(Steered(rows, by), tuple(columns), tuple(levels))


def _keys(side: Traced, options: dict[str, Any], which: str, shared: Any) -> list[Node]:
    if options.get("how") == "cross":
        return []
    if options.get(f"{which}_index"):
        return [*side.shadow.index]
    return [column_named(side, name) for name in as_list(options.get(f"{which}_on") or shared)]


@rule("pandas", "concat")
def _concatenated(call: Call) -> Shadow:
    call.require_options(1)
    parts, result = call.argument(0, "objs").trail.values, call.result
    if call.goes_across(1):
        columns = [along(part, result, at) for part in parts for at in range(width(part.value))]
        return rows_of(parts, result).of(*columns)
    lengths = [len(part.value) for part in parts]
    require(sum(lengths) == len(result) and {part.value.ndim for part in parts} == {result.ndim})

    def stacked(name: Any) -> Node:
        nodes = [column_named(p, name) if name in p.value.columns else _gaps(p) for p in parts]
        return Stacked(nodes, lengths)

    rows = Stacked([part.shadow.rows for part in parts], lengths)
    if result.ndim == 1:
        columns = [Stacked([part.shadow.column for part in parts], lengths)]
    else:
        columns = [stacked(name) for name in result.columns]
    levels = [Steered(rows, [], str(name or "rows")) for name in result.index.names]
    return Shadow(rows, tuple(columns), tuple(levels))


def _gaps(part: Traced) -> Node:
    return Steered(part.shadow.rows, [], "nothing")


@rule("pandas", "Series")
@rule("numpy", "array asarray")
def _column(call: Call) -> Shadow:
    data, result = call.argument(0, "data"), call.result
    require(result.ndim == 1)
    if isinstance(data.value, pd.Series) and isinstance(result, pd.Series):
        return data.shadow.each(lambda node: lined_up(node, data.value, result))
    if isinstance(data.value, dict):
        require([*data.value] == [*result.index])
        data = Traced([*data.value.values()], Items(data.trail.values))
    shadow = as_column(data).shadow
    return _labelled(shadow.rows, [shadow.column], result)


@rule("pandas", "DataFrame")
def _frame(call: Call) -> Shadow:
    data, result = call.argument(0, "data"), call.result
    if isinstance(data.value, FRAMES):
        require(result.index.equals(data.value.index) and len(call.arguments) == 1)
        return data.shadow
    items = data.trail.values
    if isinstance(data.value, dict):
        require([*data.value] == [*result.columns])
        columns = [
            _given_column(name, item, result) for name, item in zip(result, items, strict=True)
        ]
        if series := [item for item in items if isinstance(item.value, pd.Series)]:
            return rows_of(series, result).of(*columns)
    else:
        require(len(items) == len(result))
        columns = [
            Stacked([_field(row, name, at) for row in items]) for at, name in enumerate(result)
        ]
    return _labelled(together(columns), columns, result)


def _given_column(name: Any, given: Traced, result: Any) -> Node:
    require(given.is_typed or not isinstance(given.value, dict))
    node = along(given, result)
    return Steered(node, [], str(name)) if SEVERAL in node.name else node


def _field(row: Traced, name: Any, at: int) -> Node:
    if not isinstance(row.value, dict):
        return row.trail.values[at].node  # type: ignore[no-any-return]
    return row.trail.values[[*row.value].index(name)].node if name in row.value else Typed(None)


def _labelled(rows: Node, columns: Sequence[Node], result: Any) -> Shadow:
    levels = result.index.nlevels if isinstance(result, FRAMES) else 0
    return Shadow(rows, tuple(columns), (rows,) * levels)


def typed_shadow(result: Any) -> Shadow:
    """Return the shadow of a frame that the code has spelled out."""
    return _labelled(Typed("rows"), [Typed("a typed value")] * width(result), result)
