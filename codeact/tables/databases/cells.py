"""Fetches a few rows of a database's table as Arrow, for people and prompts to look at."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from codeact.core.table.facts import TEXT
from codeact.tables.databases.database import Database

TIME, ZONED_TIME = pa.timestamp("us"), pa.timestamp("us", "UTC")
_KINDS = {
    r".*\]|(struct|map|union)\b.*": TEXT,
    r"(unsigned )?u?(tiny|small|medium|big |big|huge)?int(eger|\d+)?\b.*|year\b.*": pa.int64(),
    r"(numeric|decimal|real|double|float)\b.*": pa.float64(),
    r"bool(ean)?": pa.bool_(),
    r"timestamp.* with time zone": ZONED_TIME,
    r"(date|datetime|timestamp(_\w+)?)\b.*": TIME,
    r"\w*(blob|bytea|binary|geom\w+|point|linestring|polygon)\b.*|bit\b.*": pa.binary(),
}
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d\S*)?")


def declared_kind(declared: str) -> pa.DataType:
    return next((kind for name, kind in _KINDS.items() if re.fullmatch(name, declared)), TEXT)


def selected(database: Database, expression: str, kind: pa.DataType, length: int) -> str:
    """Return SQL for a value that any driver can pass on: a number, or a text of bounded length.

    Of binary data it tells only whether there is any.
    """
    text = database.as_text(expression, length)
    if database.engine.syntax == "sqlite":  # Any column may hold any type.
        return (
            f"CASE typeof({expression}) WHEN 'text' THEN {text} WHEN 'blob' THEN x'' "
            f"ELSE {expression} END"
        )
    if kind == pa.binary():
        return f"CASE WHEN {expression} IS NOT NULL THEN 1 END"
    return expression if kind in (pa.int64(), pa.float64()) else text


def kind_by_values(values: Sequence[Any], declared: pa.DataType) -> pa.DataType:
    """Return the type of a SQLite column. It is a number's if any of its values is one."""
    kinds = {type(value) for value in values if value is not None}
    if kinds & {int, float}:
        return pa.float64() if float in kinds or declared == pa.float64() else pa.int64()
    if kinds and all(_ISO_DAY.fullmatch(value) for value in values if value):
        return TIME if any(values) else TEXT
    return TEXT if kinds else declared


def as_table(kinds: Mapping[str, pa.DataType], rows: Sequence[Sequence[Any]]) -> pa.Table:
    columns = [*zip(*rows, strict=True)] or [()] * len(kinds)
    arrays = (
        pa.array([converted(cell, kind) for cell in cells], kind)
        for cells, kind in zip(columns, kinds.values(), strict=True)
    )
    return pa.table([*arrays], [*kinds])


def converted(cell: Any, kind: pa.DataType) -> Any:
    """Return a value in a type, or None if it has no place there, as the date "infinity"."""
    if cell is None or isinstance(cell, bytes):
        return None
    if kind is TEXT:
        return str(cell)
    with contextlib.suppress(ValueError, TypeError, OverflowError):
        if pa.types.is_integer(kind):
            return int(cell) if abs(int(cell)) < 2**63 else None
        if pa.types.is_floating(kind):
            return float(cell)
        if pa.types.is_boolean(kind):
            return cell == "true"
        if pa.types.is_timestamp(kind):
            time = datetime.fromisoformat(cell)
            return time.astimezone(UTC) if kind.tz else time.replace(tzinfo=None)
    return None
