"""Writes a figure's trail as arithmetic on the tables' cells, which a spreadsheet can redo.

`codeact/core/trails.py` describes the terms. The host works each formula out before it uses one.
"""

import base64
import zlib
from typing import Any

import numpy as np

from trails.nodes import (
    FIRST,
    Combined,
    Joined,
    Lost,
    Node,
    Picked,
    Positions,
    Reduced,
    Source,
    Spread,
    Stacked,
    Steered,
    Typed,
    is_single,
)

MAX_GROUPS = 400
Term = dict[str, Any]


class _Mixed(Exception):
    """The values come from different columns, so their rows must be listed apart."""

    def __init__(self, kinds: Any) -> None:
        self.kinds = kinds


def packed(array: Any) -> str:
    return base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()


def formula(node: Node, at: Positions) -> Term:
    """Return the term for a single value."""
    if node.is_summary or not node.columns:
        return _term(node, at)
    return {"kind": "summary", "name": "value", "terms": [_term(node, at)]}


def _term(node: Node, at: Positions) -> Term:
    """Return the term for these values: a single one, or one for each of some rows."""
    match node:
        case Typed():
            is_number = isinstance(node.value, int | float | np.number) and np.isfinite(node.value)
            return {"kind": "number", "number": float(node.value) if is_number else None}
        case Source():
            rows = packed(at.astype(np.int64))
            return {"kind": "cells", "table": node.table, "name": node.column or "", "rows": rows}
        case Steered():
            return _term(node.parent, at)
        case Spread():
            return formula(node.parent, FIRST)
        case Picked():
            is_gap = node.positions[at] < 0
            if is_gap.any() and not is_gap.all():
                raise _Mixed(is_gap)
            return (
                _term(Typed(None), at) if is_gap.any() else _term(node.parent, node.positions[at])
            )
        case Stacked():
            if len(reached := node.split(at)) > 1:
                raise _Mixed(node.owners(at))
            return _term(*(reached[0] if reached else (node.parents[0], at)))
        case Combined():
            name = "rows" if isinstance(node, Joined) else node.operation
            return {
                "kind": "operation",
                "name": name,
                "terms": [_term(p, at) for p in node.parents],
            }
        case Reduced() if is_single(at):
            return _summary(node, node.groups.members(at[:1]))
    raise Lost


def _summary(node: Reduced, members: Positions) -> Term:
    if not node.parent.is_summary:
        terms = _blocks(node.parent, members)
    elif len(members) <= MAX_GROUPS:
        terms = [_term(node.parent, FIRST + member) for member in members]
    else:
        raise Lost
    return {"kind": "summary", "name": node.function, "terms": terms}


def _blocks(node: Node, at: Positions) -> list[Term]:
    try:
        return [_term(node, at)]
    except _Mixed as mixed:
        if len(kinds := np.unique(mixed.kinds)) > MAX_GROUPS:
            raise Lost from None
        return [term for kind in kinds for term in _blocks(node, at[mixed.kinds == kind])]
