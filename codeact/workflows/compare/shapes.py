"""Takes values out of an answer, whichever shape it has: a list, a mapping, a table or words."""

import re
from collections.abc import Iterator
from typing import Any

from codeact.core.values.sameness import folded

MAX_RECORD = 3
"""A list of words and numbers up to this length is read as a label with its figures."""


def in_words(value: Any) -> str:
    """Return a record or a list as a sentence would put it, so that the same rules read both."""
    if isinstance(value, dict):
        return "; ".join(f"{key} = {in_words(item)}" for key, item in value.items())
    if isinstance(value, list):
        is_record = len({type(item) is str for item in value}) > 1 and len(value) <= MAX_RECORD
        return (" = " if is_record else ", ").join(map(in_words, value))
    return "" if value is None else str(value)


def has_several_rows(given: Any) -> bool:
    rows = given if isinstance(given, list) else ()
    return any(isinstance(row, dict | list) and row != given[0] for row in rows)


def as_month(given: Any) -> str | None:
    """Return a year and a month that stand side by side, as a grouping gives them, as text."""
    record = _record(given)
    if isinstance(record, dict):
        fields = {folded(key): value for key, value in record.items()}
        record = [fields.get("year"), fields.get("month")]
    match record:
        case [int(year), int(month)]:
            return f"{year}-{month:02}"
        case [int(year), str(month)]:
            return f"{month} {year}"
    return None


def by_name(given: Any, text: str, names: list[str]) -> dict[str, tuple[Any, bool]]:
    """Return each name's value, and whether it stands alone, with no other words around it."""
    record = _record(given)
    rows = record.items() if isinstance(record, dict) else record if type(record) is list else ()
    pairs = (row for row in rows if isinstance(row, list | tuple) and len(row) == 2)
    fields = {folded(key).lstrip("@"): value for key, value in pairs}
    labels = {name: re.escape(name).replace("_", "[_ ]") for name in names}
    has = r"(?:\W{0,2}[:=]| (?:is|was|are|were)\b)"
    until = rf"(?=(?:[,;]|[,;]? and(?: then)?)?(?: the)? (?:{'|'.join(labels.values())}){has}|$)"
    stated: dict[str, tuple[Any, bool]] = {}
    for name, label in labels.items():
        if folded(name) in fields:
            stated[name] = fields[folded(name)], True
        elif found := re.findall(rf"(?i)@{label}\[((?:[^][]|\[[^][]*\])*)\]", text):
            stated[name] = found[-1], True
        elif found := re.findall(rf"(?im)\b{label}{has}(.*?){until}", text):
            stated[name] = found[-1], False
    return stated


def fields_of(given: Any, size: int) -> list[Any]:
    """Return the fields of a list, a one-row table or a sentence, if there are `size` of them."""
    record = _record(given)
    if isinstance(record, dict):
        record = [*record.values()] if len(record) > 1 else [*record, *record.values()]
    row = split(record) if isinstance(record, str) else record
    return row if isinstance(row, list) and len(row) == size else []


def lists_of(given: Any) -> Iterator[list[Any]]:
    """Yield each list that a value holds: itself, a mapping's keys or values, or a column."""
    if isinstance(given, dict):
        yield from ([*given], [*given.values()])
        yield from (part for part in given.values() if isinstance(part, list))
    elif not isinstance(given, list):
        yield [given]
    elif given and all(isinstance(row, dict) for row in given):
        yield from ([row.get(name) for row in given] for name in given[0])
        yield from lists_of(given[0]) if len(given) == 1 else ()
    elif given and all(isinstance(row, list) for row in given):
        yield from map(list, zip(*given, strict=False))
        yield from given if len(given) == 1 else ()
    else:
        yield given


def split(words: str) -> list[str]:
    items = re.split(r"\s*(?:[,;\n]\s*(?:and )?| and )\s*", words.strip().strip("[]"))
    return [re.sub(r"^(\d+[.)] |[-*•] )", "", item).strip("*'\" ") for item in items if item]


def _record(given: Any) -> Any:
    return given[0] if isinstance(given, list) and len(given) == 1 else given
