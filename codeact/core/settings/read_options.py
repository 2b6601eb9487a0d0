"""The options that override the loader's guesses, checked once."""

import functools
import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypedDict, cast

from codeact.core.errors import InputError, check_choice

DATE_ORDERS = ("dmy", "mdy", "ymd")
HIDDEN_ROWS = ("keep", "skip")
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
    range: str | None
    keep_totals: bool
    hidden_rows: str | None
    per_file: "Mapping[str, ReadingKeywords] | None"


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
    range: str | None = None
    """The cells to read, such as A6:C42."""
    keep_totals: bool = False
    hidden_rows: str | None = None
    per_file: "Mapping[str, ReadOptions]" = field(default_factory=dict)
    """The options of single places: `costs.csv`, `book.xlsx/Q1`, or `/Q1` in any workbook."""

    def overridden_by(self, other: "ReadOptions") -> "ReadOptions":
        given = {
            name: value
            for name, value in vars(other).items()
            if value != getattr(ReadOptions(), name)
        }
        per_file = dict(self.per_file)
        for place, own in other.per_file.items():
            per_file[place] = per_file.get(place, ReadOptions()).overridden_by(own)
        return replace(
            replace(self, **given), types={**self.types, **other.types}, per_file=per_file
        )

    def corrected(self, place: str, keywords: Mapping[str, Any]) -> "ReadOptions":
        """Return these options with some more for one file or sheet."""
        own = cast(ReadingKeywords, keywords)
        return self.overridden_by(checked_reading({"per_file": {place: own}}))

    def for_file(self, name: str) -> "ReadOptions":
        """Return what holds for a file. The result no longer depends on the file's name."""
        for_any = {place: own for place, own in self.per_file.items() if place.startswith("/")}
        return replace(self, per_file=for_any).overridden_by(self._of(name))

    def for_files(self, names: Sequence[str]) -> "ReadOptions":
        """Return what holds for these files. What they all have no longer depends on a name."""
        first, *others = [self.for_file(name) for name in names] or [self]
        if all(other == first for other in others):
            return first
        files = {name.casefold() for name in ("", *names)}
        own = {p: one for p, one in self.per_file.items() if p.split("/")[0].casefold() in files}
        return replace(self, per_file=own)

    def for_part(self, name: str | None) -> "ReadOptions":
        """Given what holds for a file, return what holds for a sheet or an archive's member."""
        if name is None:
            return self
        return replace(self, per_file={}).overridden_by(self._of(f"/{name}"))

    def at(self, place: str | None) -> "ReadOptions":
        """Return what holds for the table that was found at a place."""
        file, *parts = (place or "").split("/")
        return functools.reduce(ReadOptions.for_part, parts, self.for_file(file))

    def _of(self, place: str) -> "ReadOptions":
        """Return the options that are given for a place, and for the places inside it."""
        found = ReadOptions()
        for key, own in self.per_file.items():
            if inside := re.fullmatch(rf"(?i){re.escape(place.strip())}\s*(/.+)?", key):
                found = found.overridden_by(
                    ReadOptions(per_file={inside[1]: own}) if inside[1] else own
                )
        return found

    @property
    def named_sheets(self) -> tuple[str, ...]:
        """The sheets that are asked for, in any file."""
        return (*self.sheets, *(name for own in self.per_file.values() for name in own.sheets))

    def as_arguments(self, columns: Container[str], has_sheets: bool) -> str:
        """Return the options as source for the keywords of `load`, for a file with these
        columns."""
        keywords = self._keywords(columns, has_sheets)
        return "".join(f", {name}={value!r}" for name, value in keywords.items())

    def _keywords(self, columns: Container[str], has_sheets: bool) -> dict[str, Any]:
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
            "range": self.range,
            "keep_totals": self.keep_totals,
            "hidden_rows": self.hidden_rows,
            "per_file": {
                place: own._keywords(columns, True) for place, own in self.per_file.items()
            },
        }
        return {name: value for name, value in options.items() if value}


class Cells(NamedTuple):
    """A range's rows, counted from 1, and its columns, counted from 0. Its ends are included."""

    top: int
    bottom: int
    left: int
    right: int


def cells_in(given: str) -> Cells:
    """Parse a range such as A6:C42. An end that is left out is open, as in A6:C, B:D and 6:42."""
    found = re.fullmatch(r"([A-Z]{0,3})(\d{0,9})(?::([A-Z]{0,3})(\d{0,9}))?", given)
    if found and (found[1] or found[2]):
        left, top, right, bottom = found.groups("")
        cells = Cells(
            int(top or 1), int(bottom or 2**31), column_at(left or "A"), column_at(right or "ZZZZ")
        )
        if 0 < cells.top <= cells.bottom and cells.left <= cells.right:
            return cells
    raise InputError(
        f"--range takes cells from top left to bottom right, as A6:C42, not {given!r}."
    )


@functools.cache
def column_at(letters: str) -> int:
    """Return the position from 0 of a spreadsheet's column, such as 27 for AB."""
    return functools.reduce(lambda number, letter: number * 26 + ord(letter) - 64, letters, 0) - 1


def checked_reading(given: ReadingKeywords) -> ReadOptions:
    for keyword in given:
        if keyword not in ReadingKeywords.__annotations__:
            raise TypeError(f"unexpected keyword argument {keyword!r}")
    if (order := given.get("date_order")) is not None:
        check_choice("date order", order := str(order).lower(), DATE_ORDERS)
    if (decimal := _mark(given.get("decimal"))) not in (None, ".", ","):
        raise InputError(f"--decimal takes a point or a comma, not {decimal!r}.")
    if (hidden_rows := given.get("hidden_rows")) is not None:
        check_choice("way to read hidden rows", hidden_rows, HIDDEN_ROWS)
    if (cells := given.get("range")) is not None:
        cells_in(cells := re.sub(r"[\s$]", "", str(cells).upper()))
    return ReadOptions(
        delimiter=_delimiter(_mark(given.get("delimiter"))),
        encoding=_encoding(given.get("encoding")),
        header_lines=_header_lines(given.get("header_row")),
        sheets=_sheets(given.get("sheet")),
        date_order=order,
        decimal=decimal,
        types=_types(given.get("types") or {}),
        raw=bool(given.get("raw")),
        range=cells,
        keep_totals=str(given.get("keep_totals")).lower() in ("true", "1"),
        hidden_rows=hidden_rows,
        per_file=_per_file(given.get("per_file") or {}),
    )


def _per_file(given: object) -> dict[str, ReadOptions]:
    if not isinstance(given, Mapping) or not all(isinstance(o, Mapping) for o in given.values()):
        raise InputError("Give each file its options: per_file={'costs.csv': {'header_row': 3}}.")
    return {str(place).strip(): checked_reading(own) for place, own in given.items()}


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
