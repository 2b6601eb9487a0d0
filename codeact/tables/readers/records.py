"""JSON records and JSON Lines as grids. A nested object becomes columns named `outer.inner`."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from codeact.errors import InputError
from codeact.tables import limits
from codeact.tables.grid import Grid
from codeact.tables.inputs import Bytes
from codeact.tables.names import distinct_names
from codeact.tables.notes import Note, listed, quoted
from codeact.tables.readers.cells import grid_of

Found = tuple[str | None, list[str] | None, Grid]
"""The key that a table stands under, its column names if it has any, and its cells."""

_SPACE = re.compile(r"[\s\x1e]*")


def looks_like_json(start: bytes) -> bool:
    return bool(re.match(rb'\s*(\[\s*)?\{\s*"[^\n]*?"\s*:|\s*\[\s*\[', start))


def read_json(data: Bytes, label: str, notes: list[Note]) -> list[Found]:
    limits.check_size(label, len(data), limits.JSON_BYTES)
    try:
        lines, documents = zip(*_documents(str(data, "utf-8")), strict=True)
        if len(documents) > 1:
            names, grid = _table(list(documents), label)
            return [(None, names, replace(grid, lines=np.array(lines), line_word="line"))]
        return [(key, *_table(rows, label)) for key, rows in _lists(documents[0], notes)]
    except json.JSONDecodeError as error:
        raise InputError(
            f"{label}, line {error.lineno}: not valid JSON ({error.msg}). Mend it there."
        ) from error
    except (RecursionError, ValueError) as error:
        raise InputError(
            f"{label} is past the limit of nesting or of a number's length. Simplify it."
        ) from error


def _documents(text: str) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder(object_pairs_hook=_object, strict=False)
    line, counted, end = 1, 0, 0
    while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        document, end = decoder.raw_decode(text, start)
        yield line, document


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated key keeps both of its values."""
    found = dict(pairs)
    if len(found) == len(pairs):
        return found
    names = distinct_names(key for key, _ in pairs)
    return {name: value for name, (_, value) in zip(names, pairs, strict=True)}


def _lists(document: Any, notes: list[Note]) -> list[tuple[str | None, list[Any]]]:
    """The lists of rows in a document, in any of the forms that APIs and pandas write."""
    if not isinstance(document, dict):
        return [(None, document if isinstance(document, list) else [document])]
    values = list(document.values())
    columns, rows = document.get("columns", []), document.get("data", [])
    if _is_list(columns, str) and _is_list(rows, list) and {*map(len, rows)} == {len(columns)}:
        return [(None, [_object([*zip(columns, row, strict=True)]) for row in rows])]
    if inner := dict(_inner_lists(document)):
        tops = {key.partition(".")[0] for key in inner} | set(inner)
        if others := [quoted(key) for key in document if key not in tops]:
            notes.append(Note(f"The keys {listed(others)} hold no records, and are set aside."))
        return [(key if len(inner) > 1 else None, rows) for key, rows in inner.items()]
    if _is_list(values, list) and len({*map(len, values)}) == 1:
        return [
            (None, [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)])
        ]
    if _is_list(values, dict):
        if all(key.isdigit() for value in values for key in value):  # columns, by row number
            keys = dict.fromkeys(key for value in values for key in value)
            return [(None, [{name: document[name].get(key) for name in document} for key in keys])]
        return [(None, [_object([("key", key), *row.items()]) for key, row in document.items()])]
    return [(None, [document])]


def _inner_lists(document: dict[str, Any], path: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, value in document.items():
        if _is_list(value, dict):
            yield path + key, value
        elif isinstance(value, dict) and not path:
            yield from _inner_lists(value, f"{key}.")


def _is_list(value: Any, of: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(one, of) for one in value)


def _table(rows: list[Any], label: str) -> tuple[list[str] | None, Grid]:
    if _is_list(rows, list):
        width = max(map(len, rows))
        limits.check_shape(label, len(rows), width, limits.SHEET_CELLS)
        cells = ([*map(_cell, row), *[""] * (width - len(row))] for row in rows)
        return None, grid_of(cells, label, "record")
    flat = [_flat(row if isinstance(row, dict) else {"value": row}) for row in rows]
    names = list({name: None for row in flat for name in row})
    limits.check_shape(label, len(rows), len(names), limits.SHEET_CELLS)
    grid = grid_of(([*map(row.get, names)] for row in flat), label, "record")
    return [name.encode(errors="replace").decode() for name in names], grid


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    if {dict, list}.isdisjoint(map(type, record.values())):
        return record
    pairs = []
    for key, value in record.items():
        if isinstance(value, dict):
            pairs += [(f"{key}.{inner}", cell) for inner, cell in _flat(value).items()]
        else:
            pairs.append((key, _cell(value)))
    return _object(pairs)


def _cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value
