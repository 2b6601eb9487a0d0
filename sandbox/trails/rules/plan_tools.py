"""Rules for the tools of JSON, XML and text plans, which `tools.py` defines."""

import inspect
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from trails.nodes import Combined, Steered
from trails.rules.call import Call, as_list, column_named, require, rule
from trails.rules.computing import elementwise, spread
from trails.rules.plain import written
from trails.rules.selecting import SIGNS, end_of, filtered, sort_words
from trails.rules.twins import adopted
from trails.traced import TYPED, Shadow, Traced
from trails.words import OPERATORS

_SIGNS = SIGNS | {"+": "add", "-": "sub", "*": "mul", "/": "truediv"}
_CONDITIONS = {"between": "{0} is within {1}", "in": "{0} is {1}", "contains": "{0} contains {1}"}
_TWINS = {
    "get_column_max": "table[column].max()",
    "get_column_min": "table[column].min()",
    "get_column_mean": "table[column].mean()",
    "get_column_median": "table[column].median()",
    "sum_rows": "table[column].sum()",
    "get_unique_entries": "list(table[column].dropna().unique())",
    "get_column": "list(table[column])",
    "count_rows": "len(table)",
}


def _arguments(call: Call) -> dict[str, Traced]:
    bound = inspect.signature(call.function).bind(*call.given, **call.named)
    bound.apply_defaults()
    return {n: v if isinstance(v, Traced) else Traced(v, TYPED) for n, v in bound.arguments.items()}


def _positions(call: Call, given: dict[str, Traced]) -> Any:
    """Return the positions of the rows that a tool keeps, by calling it on numbered rows."""
    table = given["table"].value
    numbered = table.reset_index(drop=True) if isinstance(table, pd.DataFrame) else None
    if numbered is None:
        require(isinstance(table, list))
    values = {name: one.value for name, one in given.items()}
    kept = call.function(
        **values | {"table": [*range(len(table))] if numbered is None else numbered}
    )
    require(len(kept) == len(call.result))
    return np.asarray(kept if numbered is None else kept.index)


@rule("tool", " ".join(_TWINS))
def _by_twin(call: Call) -> Any:
    return adopted(call.result, call.scope.like(_TWINS[call.function.__name__], **_arguments(call)))


@rule("tool", "filter_rows")
def _filtered(call: Call) -> Shadow:
    given = _arguments(call)
    table, sign, value = given["table"], given["op"].value, given["value"]
    template = _CONDITIONS.get(sign) or OPERATORS[SIGNS[sign]]
    operands = [column_named(table, given["column"].value), spread(value)]
    if sign == "between" and len(value.held) == 2:
        template, operands = "{0} is between {1} and {2}", [operands[0], *map(spread, value.held)]
    condition = Combined(template, operands)
    return filtered(table.shadow, _positions(call, given), condition.name, [condition])


@rule("tool", "sort_rows")
def _sorted(call: Call) -> Shadow:
    given = _arguments(call)
    by = [column_named(given["table"], given["column"].value)]
    shadow = filtered(given["table"].shadow, _positions(call, given), "", by)
    return replace(shadow, order=sort_words(by, not given["descending"].value))


@rule("tool", "first_rows last_rows")
def _end(call: Call) -> Shadow:
    given, is_start = _arguments(call), call.function.__name__ == "first_rows"
    return end_of(given["table"].shadow, _positions(call, given), is_start)


@rule("tool", "group_rows")
def _grouped(call: Call) -> Any:
    given = _arguments(call)
    how = {"distinct": "nunique"}.get(given["aggregate"].value, given["aggregate"].value)
    summary = "size()" if given["column"].value is None else f"{how}()"
    chosen = "" if given["column"].value is None else "[column]"
    code = f"table.groupby(keys){chosen}.{summary}.rename(name).reset_index()"
    names = {"keys": as_list(given["by"].value), "name": call.result.columns[-1]}
    return adopted(call.result, call.scope.like(code, **given, **names))


def _with_column(table: Traced, name: str, node: Any, result: Any) -> Shadow:
    columns = dict(zip(table.value.columns, table.shadow.columns, strict=True))
    columns[name] = Steered(node, [table.shadow.rows])
    return table.shadow.of(*(columns[name] for name in result.columns))


@rule("tool", "add_date_part")
def _with_date_part(call: Call) -> Shadow:
    given = _arguments(call)
    table, part = given["table"], given["part"].value
    node = Combined(f"the {part} of {{0}}", [column_named(table, given["column"].value)])
    return _with_column(table, part, node, call.result)


@rule("tool", "add_column")
def _with_arithmetic(call: Call) -> Shadow:
    given = _arguments(call)
    table, name = given["table"], _SIGNS[given["op"].value]
    sides = [
        column_named(table, side.value)
        if side.is_typed and side.value in [*table.value]
        else spread(side)
        for side in (given["left"], given["right"])
    ]
    node = Combined(
        OPERATORS[name],
        sides if sides[0].columns or sides[1].columns else [*sides, table.shadow.rows],
        name,
    )
    return _with_column(table, given["name"].value, node, call.result)


@rule("tool", "join_tables")
def _joined(call: Call) -> Any:
    given = _arguments(call)
    given["right_on"] = given["right_on"] if given["right_on"].value else given["on"]
    has_gaps = given["right"].value[given["right_on"].value].hasnans
    right = "right.dropna(subset=right_on)" if has_gaps else "right"
    code = f"left.merge({right}, 'left', left_on=on, right_on=right_on, suffixes=('', '_right'))"
    return adopted(call.result, call.scope.like(code, **given))


@rule("tool", "calculate")
def _calculated(call: Call) -> Any:
    given = _arguments(call)
    name = _SIGNS[given["op"].value]
    sides = [given["left"], given["right"]]
    singles = [side if side.is_typed else Traced(side.value, _single(side)) for side in sides]
    return elementwise(call.result, singles, OPERATORS[name], name)


def _single(side: Traced) -> Any:
    """A list or a table that holds one value stands for that value."""
    return side.shadow.column if side.has_shadow else side.node


@rule("tool", "preview")
def _previewed(call: Call) -> Traced:
    result = _arguments(call)["result"]
    size = [call.scope.like("len(result)", result=result)] if np.ndim(result.value) else []
    return written(call.result, [result, *size])
