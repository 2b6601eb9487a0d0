"""Turns the loader's reading of a column into a strict Spark expression.

A cell that does not fit is an error that names the cell.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql.connect import functions as f

from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.facts import is_text
from codeact.core.table.notes import Note
from codeact.core.text import quoted
from codeact.tables.columns.column import Column
from codeact.tables.columns.shapes import ERRORS, MARKS
from codeact.tables.engines.duckdb import zone_notes

_BLANKS = sorted({"", *MARKS, *ERRORS})
_UNDECODED = "\N{REPLACEMENT CHARACTER}"
_SPACE = "[ \t\u00a0\u202f]"
_CLOCK = r"([T ]\d\d?:\d\d(:\d\d(\.\d+)?)?)?"
_ISO = rf"\d{{4}}-\d\d-\d\d{_CLOCK}"
_UNORDERED = rf"(\d\d?)[-./](\d\d?)[-./](\d{{4}})({_CLOCK})"
_PAST_TWELVE = r"(1[3-9]|[23]\d)"
_TELLING = (
    r"^\D{0,4}[\d,]+\.(\d\d?|\d{4,})\D{0,4}$",
    r"^\D{0,4}[\d.]+,(\d\d?|\d{4,})\D{0,4}$",
    rf"^{_PAST_TWELVE}[-./]\d\d?[-./]\d{{4}}",
    rf"^\d\d?[-./]{_PAST_TWELVE}[-./]\d{{4}}",
)


class _Rule(NamedTuple):
    what: str
    pattern: str
    """A regular expression that means the same in Python and in Java."""
    value: Any


def telling_cells(cells: Any, is_blank: bool) -> list[Any]:
    """Return aggregates that find a cell to prove each decimal mark and date order.

    For a column that has been blank so far, they also find any two values.
    """
    filled = f.when(f.lit(is_blank) & ~f.lower(f.trim(cells)).isin(_BLANKS), cells)
    telling = (f.min(f.when(cells.rlike(pattern), cells)) for pattern in _TELLING)
    return [*telling, f.min(filled), f.max(filled)]


def cast(
    name: str,
    cells: Any,
    column: Column,
    first: Sequence[str],
    options: ReadOptions,
    notes: list[Note],
) -> Any:
    """Return the expression for a column. `column` is the loader's reading of the `first` cells."""
    asked = options.types.get(name)
    if not any(_UNDECODED in cell for cell in first):
        message = "\" is not in the encoding of the lines above it. Name the file's --encoding"
        cells = f.when(cells.contains(_UNDECODED), _refusal(cells, message)).otherwise(cells)
    if asked == "text" or (options.raw and not asked):
        return cells
    if column.misfit:
        raise InputError(
            "The column {} is mostly {}, but has {}. ".format(quoted(name), *column.misfit)
            + "Mend it, or pass --type."
        )
    cells = f.regexp_replace(cells, f"^{_SPACE}+|{_SPACE}+$", "")
    as_text = f.nullif(cells, f.lit(""))
    filled = {text for cell in first if (text := cell.strip()).lower() not in _BLANKS}
    if is_text(column.values.type) or not (filled or asked):
        notes += column.notes
        if len({text.lower() for text in filled}) < len(filled) < 300:
            notes.append(Note("some labels differ only in case, and stay apart.", True, (name,)))
        return as_text
    rule = _rule(cells, column)
    strays = sum(not re.fullmatch(rule.pattern, text) for text in filled)
    if strays > (len(filled) // 2 if asked else 0):
        notes.append(Note(f"Spark cannot read such {rule.what}, so they are text.", True, (name,)))
        return as_text
    # The examples are of the first lines, and their numbers not always the file's.
    notes += [
        replace(note, text=re.sub(r" on lines? [\d, and]+(more)?", "", note.text))
        for note in column.notes
    ]
    notes += zone_notes(pa.schema({name: column.values.type}))
    value = f.when(cells.rlike(f"^(?:{rule.pattern})$"), rule.value)
    if asked:
        notes.append(Note(f"what is no {asked} is read as missing.", True, (name,)))
        return value
    message = f'" does not fit the column {quoted(name)}, which holds {rule.what}. '
    message += "Mend it, or pass --type"
    return f.when(~f.lower(cells).isin(_BLANKS), f.coalesce(value, _refusal(cells, message)))


def _refusal(cells: Any, message: str) -> Any:
    return f.raise_error(f.concat(f.lit('"'), f.left(cells, f.lit(60)), f.lit(message)))


def _rule(cells: Any, column: Column) -> _Rule:
    kind, attempt = column.values.type, column.attempt
    way = attempt.fits[0] if attempt and attempt.fits else None
    if pa.types.is_boolean(kind):
        truth = f.lower(cells).isin("true", "yes", "y", "t", "1")
        return _Rule("truth values", "(?i:true|false|yes|no|[yntf01])", truth)
    if pa.types.is_timestamp(kind) and kind.tz:
        # Spark reads an offset only after seconds.
        with_seconds = f.regexp_replace(cells, r"([T ]\d\d?:\d\d)( ?[-+Z])", "$1:00$2")
        # The session's zone is UTC, in which a time soon after midnight may fall on another day.
        in_utc = with_seconds.try_cast("timestamp").cast("timestamp_ntz")
        local = f.convert_timezone(f.lit("UTC"), f.lit(kind.tz), in_utc)
        return _Rule("times", rf"{_ISO} ?(Z|[-+]\d\d:?\d\d)", local)
    if pa.types.is_timestamp(kind) and way in ("dmy", "mdy"):
        iso = f.regexp_replace(cells, _UNORDERED, "$3-$2-$1$4" if way == "dmy" else "$3-$1-$2$4")
        return _Rule("dates", f"{_UNORDERED}|{_ISO}", iso.try_cast("timestamp_ntz"))
    if pa.types.is_timestamp(kind):
        return _Rule("dates", _ISO, cells.try_cast("timestamp_ntz"))
    mark, group = (",", ".") if way == "," else (".", ",")
    unit = re.escape(attempt.unit or "") if attempt else ""
    groups = f"{group if way else ''}' \u00a0\u202f"
    whole = rf"(0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}([{groups}]\d{{3}})+)"
    is_whole = pa.types.is_integer(kind)
    digits = whole if is_whole else rf"{whole}?([{mark}]\d+)?([eE][-+]?\d+)?"
    bare = f.translate(f.regexp_replace(cells, unit, "") if unit else cells, mark + groups, ".")
    return _Rule(
        "whole numbers" if is_whole else "numbers",
        f"[-+]?({unit})?{_SPACE}?-?{digits}{_SPACE}?({unit})?",
        bare.try_cast("bigint" if is_whole else "double"),
    )
