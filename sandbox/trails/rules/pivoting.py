"""Rules for pivot tables, each of which has a `groupby` and an `unstack` as its twin."""

from collections.abc import Callable
from typing import Any

from trails.nodes import LOST, Lost, Node, Picked, Stacked
from trails.rules.call import Call, as_list, require, rule
from trails.rules.plain import listing
from trails.rules.twins import adopted
from trails.traced import Shadow, Traced

Summarise = Callable[[list[Traced]], Traced]
"""Summarises the values by some keys, or all of them if there is no key."""


@rule("frame", "pivot_table")
@rule("pandas", "pivot_table")
def _pivot_table(call: Call) -> Any:
    start = 0 if call.owner.has_shadow else 1
    rows = call.argument(0, "data") if start else call.owner
    values, index, columns = (
        call.argument(start + at, name) for at, name in enumerate(("values", "index", "columns"))
    )
    names = {"rows": rows, "values": values, "how": call.argument(start + 3, "aggfunc", "mean")}
    chosen = "" if values.value is None else "[values]"

    def summarise(keys: list[Traced]) -> Traced:
        grouped = "rows.groupby(keys)" if keys else "rows"
        return call.scope.like(f"{grouped}{chosen}.agg(how)", keys=listing(keys), **names)

    return _pivoted(
        call, summarise, _each(index), _each(columns), call.option(start + 4, "fill_value")
    )


@rule("pandas", "crosstab")
def _cross_table(call: Call) -> Any:
    index, columns = _each(call.argument(0, "index")), _each(call.argument(1, "columns"))
    values, how = call.argument(2, "values"), call.argument(None, "aggfunc", "size")
    is_count = values.value is None
    names = {"cells": index[0] if is_count else values, "how": how}

    def summarise(keys: list[Traced]) -> Traced:
        code = (
            "cells.groupby(keys).agg(how)"
            if keys
            else "len(cells)"
            if is_count
            else "cells.agg(how)"
        )
        return call.scope.like(code, keys=listing(keys), **names)

    if not (share := call.option(None, "normalize")):
        return _pivoted(call, summarise, index, columns, 0 if is_count else None)
    shares = {"index": "t.div(t.sum(axis=1), axis=0)", "columns": "t / t.sum()"}
    counts = _crossed(call, summarise([*index, *columns]), len(index))
    return adopted(
        call.result, call.scope.like(shares.get(share, "t / t.sum().sum()"), t=counts), 0
    )


def _pivoted(
    call: Call, summarise: Summarise, index: list[Traced], columns: list[Traced], filler: Any
) -> Any:
    result, twin = call.result, _crossed(call, summarise([*index, *columns]), len(index))
    if twin.value.ndim == 1:
        twin = call.scope.like("twin.to_frame()", twin=twin)
    if not call.option(None, "margins"):
        return adopted(result, twin, filler)
    # The margins are the last row and the last column, and each has a twin of its own.
    require(len(index) == len(columns) == 1)
    body = adopted(result.iloc[:-1, :-1], twin, filler)
    right = _margin(result.iloc[:-1, -1], summarise(index))
    below = _margin(result.iloc[-1, :-1], summarise(columns))
    corner = _margin(result.iloc[-1, -1], summarise([]))
    lasts = [*(Picked(below, [at]) for at in range(len(body.columns))), corner]
    lengths = [len(result) - 1, 1]
    cells = [Stacked(pair, lengths) for pair in zip([*body.columns, right], lasts, strict=True)]
    rows = Stacked([body.rows, corner], lengths)
    return Shadow(rows, tuple(cells), (rows,), names_are_data=True)


def _margin(totals: Any, twin: Traced) -> Node:
    """pandas leaves rows with a gap out of its margins, which then differ from their twins."""
    try:
        trail = adopted(totals, twin)
    except Lost:
        return LOST
    return trail.column if isinstance(trail, Shadow) else twin.node


def _each(keys: Traced) -> list[Traced]:
    if keys.value is None:
        return []
    return keys.held if isinstance(keys.value, list) else [keys]


def _crossed(call: Call, twin: Traced, down: int) -> Traced:
    """Move all but the first `down` levels of a summary's index to its columns."""
    across = [*range(down, twin.value.index.nlevels)]
    return call.scope.like("twin.unstack(across)", twin=twin, across=across) if across else twin


@rule("frame", "pivot")
def _spread_out(call: Call) -> Any:
    index, columns = (as_list(call.option(None, name)) for name in ("index", "columns"))
    values = call.argument(None, "values")
    require(index)
    how = f"rows.set_index(keys){'' if values.value is None else '[values]'}"
    twin = call.scope.like(how, rows=call.owner, keys=[*index, *columns], values=values)
    return adopted(call.result, _crossed(call, twin, len(index)))
