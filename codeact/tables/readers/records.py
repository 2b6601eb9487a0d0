"""JSON records and JSON Lines as grids. A nested object becomes columns named `outer.inner`."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from codeact.core.errors import InputError
from codeact.core.table.notes import Note
from codeact.core.text import listed, quoted
from codeact.tables import limits
from codeact.tables.grid import Grid
from codeact.tables.inputs import Bytes
from codeact.tables.names import distinct_names
from codeact.tables.readers.cells import grid_of
from codeact.tables.readers.json_lines import read_json_lines

JsonTable = tuple[str | None, list[str] | None, Grid]
"""The key that a table stands under, its column names if it has any, and its cells."""

_MAIN_KEYS = ("data", "records", "rows", "results", "items", "values")
_BETWEEN = r"(?:[\s\x1e]|```\w*|(?://|#).*|/\*(?s:.*?)\*/|\)\]\}',?)*+"
"""What may stand around JSON values: spaces, a code fence, comments, or an API's guard."""
_SPACE = re.compile(_BETWEEN)
_START = re.compile(_BETWEEN.encode() + rb'((\[\s*)?\{\s*"[^\n]*?"\s*:|\[\s*\[)')


def looks_like_json(start: bytes) -> bool:
    return bool(_START.match(start))


def read_json(data: Bytes, label: str, notes: list[Note]) -> list[JsonTable]:
    limits.check_size(label, len(data), limits.JSON_BYTES)
    if regular := read_json_lines(data, label):
        return [(None, *regular)]
    file = limits.Packed(label, len(data))
    try:
        lines, documents = _documents(str(data, "utf-8-sig"))
        if len(documents) == 1:
            return [(key, *_table(rows, file)) for key, rows in _lists(documents[0], notes)]
        if all(_is_list(page, dict) for page in documents):
            return [(None, *_table([row for page in documents for row in page], file))]
        names, grid = _table(documents, file)
        return [(None, names, replace(grid, lines=np.array(lines), line_word="line"))]
    except json.JSONDecodeError as error:
        raise InputError(
            f"{label}, line {error.lineno}: not valid JSON ({error.msg}). Mend it there."
        ) from error
    except (RecursionError, ValueError) as error:
        raise InputError(
            f"{label} is past the limit of nesting or of a number's length. Simplify it."
        ) from error


def _documents(text: str) -> tuple[list[int], list[Any]]:
    """Parse each JSON value in the text, and return the lines that they start on too."""
    lines, documents = [], []
    decoder = json.JSONDecoder(object_pairs_hook=_object, strict=False)
    line, counted, end = 1, 0, 0
    while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        document, end = decoder.raw_decode(text, start)
        lines.append(line)
        documents.append(document)
    return lines, documents


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a dict in which a repeated key keeps both of its values."""
    found = dict(pairs)
    if len(found) == len(pairs):
        return found
    names = distinct_names(key for key, _ in pairs)
    return {name: value for name, (_, value) in zip(names, pairs, strict=True)}


def _lists(document: Any, notes: list[Note]) -> list[tuple[str | None, list[Any]]]:
    """Find the lists of rows in a document, in any of the forms that APIs and pandas write."""
    if not isinstance(document, dict):
        return [(None, document if isinstance(document, list) else [document])]
    if rows := _from_columns(document):
        return [(None, rows)]
    others: list[str] = []
    if inner := dict(_inner_lists(document, "", others)):
        if others:
            text = f"Set aside, as they hold no records: {listed([*map(quoted, others)])}."
            notes.append(Note(text))
        keys = sorted(inner, key=lambda key: key.rpartition(".")[2] not in _MAIN_KEYS)
        return [(key if len(keys) > 1 else None, inner[key]) for key in keys]
    if _is_list(list(document.values()), dict):
        return [(None, [_object([("key", key), *row.items()]) for key, row in document.items()])]
    return [(None, [document])]


def _from_columns(document: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the records of a document that is written by column, or nothing if it is not."""
    values = list(document.values())
    columns, rows = document.get("columns", []), document.get("data", [])
    if _is_list(columns, str) and _is_list(rows, list) and {*map(len, rows)} == {len(columns)}:
        index = document.get("index", [])
        if _is_list(index, str) and len(index) == len(rows):
            columns = ["index", *columns]
            rows = [[label, *row] for label, row in zip(index, rows, strict=True)]
        return [_object([*zip(columns, row, strict=True)]) for row in rows]
    if _is_list(values, list) and len({*map(len, values)}) == 1:
        if not any(_is_list(value, dict) or _is_list(value, list) for value in values):
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    elif _is_list(values, dict) and all(key.isdigit() for value in values for key in value):
        numbers = list({key: None for value in values for key in value})
        index = [] if numbers == [*map(str, range(len(numbers)))] else ["index"]
        return [
            _object(
                [*zip(index, [key], strict=False), *((n, document[n].get(key)) for n in document)]
            )
            for key in numbers
        ]
    return []


def _inner_lists(
    document: dict[str, Any], path: str, others: list[str]
) -> Iterator[tuple[str, list[Any]]]:
    for key, value in document.items():
        if _is_list(value, dict) or _is_list(value, list):
            yield path + key, value
        elif isinstance(value, dict) and len(value) > 1 and (rows := _from_columns(value)):
            yield path + key, rows
        elif isinstance(value, dict) and path.count(".") < 2:
            yield from _inner_lists(value, f"{path}{key}.", others)
        else:
            others.append(path + key)


def _is_list(value: Any, of: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(one, of) for one in value)


def _table(rows: list[Any], file: limits.Packed) -> tuple[list[str] | None, Grid]:
    if _is_list(rows, list):
        width = max(map(len, rows))
        limits.check_shape(file.label, len(rows), width, limits.SHEET_CELLS)
        cells = ([*map(_cell, row), *[""] * (width - len(row))] for row in rows)
        return None, grid_of(cells, file, "record")
    flat = [_flat(row if isinstance(row, dict) else {"value": row}) for row in rows]
    names = list({name: None for row in flat for name in row})
    advice = "Write keys that vary from record to record as the values of one key."
    limits.check_sparse(file.label, len(rows), len(names), sum(map(len, flat)), advice)
    grid = grid_of(([*map(row.get, names)] for row in flat), file, "record")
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
