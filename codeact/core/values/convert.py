"""Converts a result to plain JSON, for programs."""

import collections
import json
from collections.abc import Iterable, Iterator
from typing import Any

from codeact.core.values.large import widened
from codeact.core.values.wire import (
    MAX_NAME_CHARS,
    Frame,
    Group,
    Interval,
    Mapping,
    Tagged,
    Value,
    WireColumn,
)

_PLAIN = {bool, int, float, str, type(None)}


class FirstRecords(list[Any]):
    rows = 0
    """How many rows the whole frame has."""


class FirstItems(dict[str, Any]):
    rows = 0


def to_json(value: Value, rows: int | None = None) -> Any:
    """Return plain JSON: a frame as records, a date as ISO text, and a missing value as null.

    Converting all of a large frame is slow, so `rows` can limit it.
    """
    return first_json(widened(value, rows))


def first_json(value: Value) -> Any:
    """Return what `to_json` does, but only the first rows of a large frame."""
    if type(value) in _PLAIN:
        return value
    match value:
        case list():
            return [first_json(item) for item in value]
        case Tagged(kind="missing"):
            return None
        case Tagged(kind="datetime"):
            return value.text.removesuffix("T00:00:00")
        case Tagged() | Interval():
            return value.text
        case Group():
            return first_json(value.items)
        case Mapping():
            return {label(key): first_json(item) for key, item in value.items}
        case Frame():
            plain = _frame_json(value)
            if value.whole and (value.columns or not value.numbered):
                plain = FirstItems(plain) if isinstance(plain, dict) else FirstRecords(plain)
                plain.rows = value.rows
            return plain
    return value


def flatten(plain: Any) -> Iterator[Any]:
    """Yield the single values inside nested lists, tuples and dicts, without the dicts' keys."""
    if not isinstance(plain, list | tuple | dict):
        yield plain
        return
    for item in plain.values() if isinstance(plain, dict) else plain:
        yield from flatten(item)


def label(name: Value) -> str:
    """Return a key or a column's name as text."""
    return _label(first_json(name))


def _label(plain: Any) -> str:
    if isinstance(plain, list | tuple | dict):
        parts = plain.items() if isinstance(plain, dict) else plain
        return joined(" ", filter(None, map(_label, parts)), MAX_NAME_CHARS)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def joined(separator: str, parts: Iterable[str], room: int) -> str:
    """Join the parts that begin within `room` characters, and put "…" for the rest."""
    # A small value, such as a frame with a long column name, can stand for a huge text.
    kept = []
    for part in parts:
        kept.append(part if room > 0 else "…")
        if room <= 0:
            break
        room -= len(part) + len(separator)
    return separator.join(kept)


def named_columns(frame: Frame) -> dict[str, list[Any]]:
    """Return the index levels and then the columns as JSON, under unique names."""
    named: dict[str, list[Any]] = {}
    copies: collections.Counter[str] = collections.Counter()
    for unnamed, columns in (
        ("index", [] if frame.numbered else frame.index),
        ("value", frame.columns),
    ):
        for column in columns:
            name = base = unnamed if column.name is None else label(column.name)
            while name in named:
                copies[base] += 1
                name = f"{base}_{copies[base] + 1}"
            named[name] = _column_json(column)
    return named


def to_columns(value: Value) -> tuple[dict[str, list[Any]], int]:
    """Return a value's columns and its full row count, or `({}, 0)` if it is no table.

    A table is a frame, a labelled Series, a list of records, or a dict of two or more items.
    """
    if isinstance(value, Frame):
        columns = named_columns(value)
        return (columns, value.rows) if len(columns) > 1 else ({}, 0)
    plain = first_json(value)
    if isinstance(plain, dict) and len(plain) > 1:
        return {"item": [*plain], "value": [*plain.values()]}, len(plain)
    rows = plain if isinstance(plain, list) else []
    if rows and all(isinstance(row, dict) and row and [*row] == [*rows[0]] for row in rows):
        return {name: [row[name] for row in rows] for name in rows[0]}, len(rows)
    return {}, 0


def _column_json(column: WireColumn) -> list[Any]:
    """Return a column's values. Midnight is left out only if no value has a time of day."""
    moments = [v for v in column.values if isinstance(v, Tagged) and v.kind == "datetime"]
    if all(moment.text.endswith("T00:00:00") for moment in moments):
        return [*map(first_json, column.values)]
    return [
        v.text if isinstance(v, Tagged) and v.kind == "datetime" else first_json(v)
        for v in column.values
    ]


def _frame_json(frame: Frame) -> Any:
    named = named_columns(frame)
    columns = list(named.values())
    if frame.kind == "series" and len(columns) == 1:
        return columns[0]
    if frame.kind == "series" and len(columns) == 2:
        by_label = dict(zip(map(_label, columns[0]), columns[1], strict=False))
        if len(by_label) == len(columns[0]):
            return by_label
    return [dict(zip(named, row, strict=False)) for row in zip(*columns, strict=False)]
