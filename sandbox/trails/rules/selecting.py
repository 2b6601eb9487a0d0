"""Rules for taking some rows or columns: filters, sorts, `head`, `loc` and their like."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from trails.nodes import LOST, Combined, Node, Spread, Stacked, Steered
from trails.rules.call import Call, as_list, column_named, is_column, require, row_numbers, rule
from trails.rules.computing import along
from trails.traced import FRAMES, TYPED, Shadow, Traced
from trails.words import OPERATORS, counted, listed, spoken

_TOKEN = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'|@?[^\W\d]\w*|[=!<>]=|[<>&|~]""")
SIGNS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_QUERY_WORDS = {sign: OPERATORS[name].format("", "") for sign, name in SIGNS.items()}
_QUERY_WORDS |= {"&": " and ", "|": " or ", "~": " not "}


def filtered(shadow: Shadow, positions: Any, words: str, by: Sequence[Node]) -> Shadow:
    """Return the shadow of the rows that passed a condition on the columns `by`."""
    require(not any(node.is_lost for node in by))
    step = f"{words}: {counted(len(positions), shadow.rows.unit)}" if words else ""
    return (shadow.each(lambda node: Steered(node, by)) if by else shadow).picked(positions, step)


def kept_positions(call: Call) -> Any:
    """Return the position in its owner of each row that a method has kept."""
    source, result = call.owner.value, call.result
    require(
        type(result) is type(source) and (source.ndim == 1 or result.columns.equals(source.columns))
    )
    is_renumbered = call.option(None, "ignore_index")
    if source.index.is_unique and not is_renumbered:
        positions = source.index.get_indexer(result.index)
    else:
        levels = [source.index.get_level_values(n) for n in range(source.index.nlevels)]
        marked = source.set_axis(pd.MultiIndex.from_arrays([*levels, np.arange(len(source))]))
        positions = call.again(marked, ignore_index=None).index.get_level_values(-1).to_numpy()
        require(is_renumbered or source.index.take(positions).equals(result.index))
    require(len(positions) == len(result) and (positions >= 0).all())
    return positions


def _kept(call: Call, words: str, by: Sequence[Node]) -> Shadow:
    shadow = filtered(call.owner.shadow, kept_positions(call), words, by)
    return replace(shadow, index=(shadow.rows,)) if call.option(None, "ignore_index") else shadow


def _columns_in(frame: Traced, names: Any) -> list[Node]:
    """Return the columns that an argument such as `by` names, or all if it is None."""
    if names is None or frame.value.ndim == 1:
        return [*frame.shadow.columns]
    return [column_named(frame, name) for name in as_list(names)]


def _names(nodes: Sequence[Node]) -> str:
    return listed([node.name for node in nodes]) if len(nodes) < 5 else f"{len(nodes)} columns"


def sort_words(by: Sequence[Node], ascending: Any) -> str:
    way = "smallest first" if (as_list(ascending) or [True])[0] else "largest first"
    return f" by {_names(by)}, {way}"


@rule("frame", "sort_values")
def _sorted(call: Call) -> Shadow:
    call.require_options()
    require(not call.goes_across(None))
    by = _columns_in(call.owner, call.option(0, "by"))
    return replace(_kept(call, "", by), order=sort_words(by, call.option(None, "ascending", True)))


@rule("frame", "nlargest nsmallest")
def _top(call: Call) -> Shadow:
    by = _columns_in(call.owner, call.option(1, "columns"))
    shadow = _kept(call, "", by)
    step = f"the {len(call.result):,} with the {call.name[1:]} {_names(by)}"
    return shadow.picked(np.arange(len(call.result)), step)


@rule("frame", "head tail")
def _end(call: Call) -> Shadow:
    return end_of(call.owner.shadow, call.again(row_numbers(call.owner.value)), call.name == "head")


def end_of(shadow: Shadow, positions: Any, is_start: bool) -> Shadow:
    size = counted(len(positions), shadow.rows.unit).removeprefix("1 ")
    return shadow.picked(positions, f"the {'first' if is_start else 'last'} {size}{shadow.order}")


@rule("frame", "dropna")
def _complete(call: Call) -> Shadow:
    by = _columns_in(call.owner, call.option(None, "subset"))
    is_strict = not {"how", "thresh"} & call.named.keys()
    words = f"no gap in {_names(by)}" if is_strict else "few enough gaps"
    return _kept(call, "" if all(node.is_summary for node in by) else words, by)


@rule("frame", "drop_duplicates")
def _distinct(call: Call) -> Shadow:
    by = _columns_in(call.owner, call.option(0, "subset"))
    return _kept(call, f"one row for each {_names(by)}" if len(by) < 5 else "repeats left out", by)


@rule("frame", "sample")
def _sampled(call: Call) -> Shadow:
    call.require_options()
    require(isinstance(call.option(None, "random_state"), int))
    return _kept(call, "a random sample", [])


@rule("frame", "query")
def _queried(call: Call) -> Shadow:
    frame, by = call.owner, list[Node]()
    require(call.named.keys() <= {"expr", "engine"})

    def word(found: re.Match[str]) -> str:
        token = found[0]
        if token[0] == "@":
            variable = call.scope.lookup(token[1:])
            by.append(Spread(variable.node))
            return spoken(variable.value)
        if (name := token.strip("`")) in (*frame.value.columns, *frame.value.index.names):
            by.append(column_named(frame, name))
            return by[-1].name
        return _QUERY_WORDS.get(token, token.strip("\"'"))

    words = _TOKEN.sub(word, call.argument(0, "expr").value)
    return _kept(call, " ".join(words.split()), by)


def subscripted(owner: Traced, key: Traced, result: Any, indexer: str = "") -> Any:
    """Return the trail of `owner[key]`, or of `owner.loc[key]` and its like."""
    require(not key.is_lost)
    value, all_of = owner.value, Traced(slice(None), TYPED)
    if not isinstance(value, pd.DataFrame):
        return _selected(owner, key, None, result, indexer)
    if not indexer:
        is_of_rows = isinstance(key.value, slice) or _is_mask(key.value)
        return _selected(owner, *((key, all_of) if is_of_rows else (all_of, key)), result, "")
    if not isinstance(key.value, tuple) or (indexer == "loc" and _is_row_label(value, key.value)):
        return _selected(owner, key, all_of, result, indexer)
    rows, columns = key.held
    return _selected(owner, rows, columns, result, indexer)


def _is_row_label(frame: pd.DataFrame, key: tuple[Any, ...]) -> bool:
    is_plain = all(map(pd.api.types.is_scalar, key))
    return frame.index.nlevels > 1 and is_plain and key in frame.index


def _is_mask(key: Any) -> bool:
    return is_column(key) and len(key) > 0 and pd.api.types.infer_dtype(key) == "boolean"


def _selected(
    owner: Traced, rows: Traced, columns: Traced | None, result: Any, indexer: str
) -> Any:
    value = owner.value
    indexer = {"at": "loc", "iat": "iloc"}.get(indexer, indexer)
    shadow, is_one_row = _rows_selected(owner, rows, indexer)
    is_one_column = True
    if columns:
        numbers = pd.Series(np.arange(value.shape[1]), value.columns)
        chosen = getattr(numbers, indexer or "loc")[columns.value]
        is_one_column = np.ndim(chosen) == 0
        shadow = shadow.of(*(shadow.columns[at] for at in np.atleast_1d(chosen)))
    if is_one_row and is_one_column:
        require(not isinstance(result, FRAMES))
        return shadow.column
    if is_one_row:
        return row_of(shadow.columns, result)
    if isinstance(result, FRAMES) and result.index.nlevels < len(shadow.index):
        levels = [shadow.index[value.index.names.index(name)] for name in result.index.names]
        return replace(shadow, index=tuple(levels))
    return shadow


def row_of(cells: Sequence[Node], result: Any) -> Shadow:
    """Return the shadow of a Series that has one value for each of a frame's columns."""
    require(len(cells) == len(result))
    stacked = Stacked(cells)
    return Shadow(
        stacked if stacked.is_summary else LOST, (stacked,), (stacked,) * result.index.nlevels
    )


def _rows_selected(owner: Traced, key: Traced, indexer: str) -> tuple[Shadow, bool]:
    """Return the shadow of the rows that a key selects, and whether it names a single row."""
    value, shadow, wanted = owner.value, owner.shadow, key.value
    if isinstance(wanted, slice) and wanted == slice(None):
        return shadow, False
    if isinstance(value, FRAMES):
        numbers = row_numbers(value)
        chosen = (getattr(numbers, indexer) if indexer else numbers)[wanted]
    else:
        chosen, indexer = np.arange(len(value))[wanted], "iloc"
    positions, is_one = np.atleast_1d(chosen), np.ndim(chosen) == 0
    if _is_mask(wanted) or (is_column(wanted) and getattr(wanted, "dtype", None) == "bool"):
        condition = along(key, value)
        return filtered(shadow, positions, condition.name, [condition]), False
    is_counted = isinstance(wanted, slice) and isinstance(wanted.start or wanted.stop or 0, int)
    if indexer == "iloc" or (is_counted and not indexer):
        return _by_position(shadow, positions, len(value), key), is_one
    by = [] if key.is_typed else [Spread(key.node)]
    # The step that made a group has named it already, and a row's cell is named by its column.
    if shadow.rows is LOST or (shadow.rows.is_summary and not isinstance(wanted, slice)):
        return filtered(shadow, positions, "", by), is_one
    if value.index.names == [None] and by:
        return filtered(shadow, positions, f"with {by[0].name}", by), is_one
    if isinstance(wanted, slice):
        ends = (("from", wanted.start), ("to", wanted.stop))
        wanted = " ".join(f"{word} {spoken(end)}" for word, end in ends if end is not None)
    level = "the index" if value.index.names[0] is None else shadow.index[0].name
    return filtered(shadow, positions, f"{level} is {spoken(wanted)}", by), is_one


def _by_position(shadow: Shadow, positions: Any, length: int, key: Traced) -> Shadow:
    count = len(positions)
    is_named = shadow.rows.is_summary and (length == 1 or isinstance(shadow.rows, Combined))
    if (shadow.rows is LOST or is_named) and key.is_typed:
        return shadow.picked(positions)
    if not key.is_typed:
        return filtered(shadow, positions, f"chosen by {key.node.name}", [Spread(key.node)])
    if np.array_equal(positions, np.arange(count)):
        return end_of(shadow, positions, is_start=True)
    if np.array_equal(positions, np.arange(length - count, length)):
        return end_of(shadow, positions, is_start=False)
    if count > 3:
        return shadow.picked(positions, f"{counted(count, shadow.rows.unit)}, by position")
    places = listed([f"{at + 1:,}" for at in positions])
    return shadow.picked(positions, f"number {places} of {length:,}{shadow.order}")
