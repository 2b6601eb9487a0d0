"""The options that override the loader's guesses, checked once."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict

from codeact.core.errors import InputError, check_choice

DATE_ORDERS = ("dmy", "mdy", "ymd")
TYPES = ("text", "number", "integer", "date", "boolean")
_TYPE_ALIASES = {
    "str": "text",
    "string": "text",
    "float": "number",
    "int": "integer",
    "datetime": "date",
    "bool": "boolean",
}
_MARKS = {
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "comma": ",",
    "semicolon": ";",
    "pipe": "|",
    "point": ".",
    "dot": ".",
}


class ReadingKeywords(TypedDict, total=False):
    delimiter: str | None
    encoding: str | None
    header_row: int | str | None
    sheet: str | int | Sequence[str | int] | None
    date_order: str | None
    decimal: str | None
    types: Mapping[str, str | type] | None
    raw: bool


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. A field that is None leaves that choice to the loader."""

    delimiter: str | None = None
    encoding: str | None = None
    header_lines: tuple[int, ...] | None = None
    """The header's lines, counted from 1. It is empty for a table with no header."""
    sheets: tuple[str, ...] = ()
    date_order: str | None = None
    decimal: str | None = None
    types: Mapping[str, str] = field(default_factory=dict)
    raw: bool = False
    usual_date_order: str | None = None
    usual_decimal: str | None = None
    """An earlier file's decimal mark. Like the usual date order, it settles only what is open."""

    def overridden_by(self, other: "ReadOptions") -> "ReadOptions":
        given = {
            name: value
            for name, value in vars(other).items()
            if value != getattr(ReadOptions(), name)
        }
        return replace(replace(self, **given), types={**self.types, **other.types})

    def as_arguments(self, columns: Container[str], has_sheets: bool) -> str:
        """Return the options as source for the keywords of `load`, for a file with these
        columns."""
        header_row = None
        if (lines := self.header_lines) is not None:
            header_row = f"{lines[0]}-{lines[-1]}" if lines else "none"
        options = {
            "delimiter": self.delimiter,
            "encoding": self.encoding,
            "header_row": header_row,
            "sheet": has_sheets and list(self.sheets),
            "date_order": self.date_order,
            "decimal": self.decimal,
            "types": {name: kind for name, kind in self.types.items() if name in columns},
            "raw": self.raw,
        }
        return "".join(f", {name}={value!r}" for name, value in options.items() if value)


def checked_reading(given: ReadingKeywords) -> ReadOptions:
    for keyword in given:
        if keyword not in ReadingKeywords.__annotations__:
            raise TypeError(f"unexpected keyword argument {keyword!r}")
    if (order := given.get("date_order")) is not None:
        check_choice("date order", order := str(order).lower(), DATE_ORDERS)
    if (decimal := _mark(given.get("decimal"))) not in (None, ".", ","):
        raise InputError(f"--decimal takes a point or a comma, not {decimal!r}.")
    return ReadOptions(
        delimiter=_delimiter(_mark(given.get("delimiter"))),
        encoding=_encoding(given.get("encoding")),
        header_lines=_header_lines(given.get("header_row")),
        sheets=_sheets(given.get("sheet")),
        date_order=order,
        decimal=decimal,
        types=_types(given.get("types") or {}),
        raw=bool(given.get("raw")),
    )


def _mark(given: object) -> str | None:
    return None if given is None else _MARKS.get(str(given).lower(), str(given))


def _delimiter(given: str | None) -> str | None:
    if given is not None and (len(given) != 1 or given in '"\r\n\0'):
        raise InputError(f"--delimiter takes one character, or `tab` or `space`, not {given!r}.")
    return given


def _encoding(given: str | None) -> str | None:
    try:
        if given is not None:
            "a".encode(given)
    except (LookupError, TypeError, ValueError):
        raise InputError(f"There is no encoding named {given!r}. Try utf-8 or cp1252.") from None
    return given


def _header_lines(given: object) -> tuple[int, ...] | None:
    if given is None:
        return None
    text = str(given).strip().lower()
    if text == "none":
        return ()
    found = re.fullmatch(r"([1-9]\d{0,8})(?:-(\d{1,9}))?", text)
    lines = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
    if not 0 < len(lines) <= 10:
        raise InputError(
            "--header-row takes a line's number, counted from 1, a range such as 3-4, "
            f"or `none` for no header; not {given!r}."
        )
    return tuple(lines)


def _sheets(given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    return tuple(map(str, given if isinstance(given, list | tuple) else [given]))


def _types(given: object) -> dict[str, str]:
    if not isinstance(given, Mapping):
        raise InputError("Give each column its type: types={'postcode': 'text'}.")
    types = {}
    for column, kind in given.items():
        name = str(getattr(kind, "__name__", kind)).strip().lower()
        types[str(column)] = _TYPE_ALIASES.get(name, name)
        check_choice("column type", types[str(column)], TYPES)
    return types
