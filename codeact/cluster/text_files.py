"""Delimited text on the cluster. The loader judges its first lines, and Spark holds every other
line to that: a cell that does not fit is an error that names it."""

import io
import re
from dataclasses import replace
from typing import Any

import pyarrow as pa
from pyspark.sql.connect import functions as f

from codeact.errors import InputError
from codeact.reading import Reading
from codeact.tables import Note, Table, is_text, quoted, read_tables
from codeact.tables.columns.shapes import ERRORS, MARKS
from codeact.tables.readers.dialect import NO_DELIMITER, find_dialect

FIRST_LINES = 5000
_SPACE = r"[\s\h]"
_CLOCK = r"([T ]\d\d?:\d\d(:\d\d(\.\d+)?)?)?"
_ISO = rf"\d{{4}}-\d\d-\d\d{_CLOCK}"
_UNORDERED = rf"(\d\d?)[-./](\d\d?)[-./](\d{{4}})({_CLOCK})"


def read_text(spark: Any, path: str, reading: Reading) -> tuple[Any, Table]:
    """The typed frame, and the first lines as the loader reads them."""
    lines = spark.read.text(path).select(f.col("value").cast("binary")).head(FIRST_LINES)
    content = b"\n".join(bytes(line[0]) for line in lines) + b"\n"
    typed, *others = _loaded(content, path, reading)
    origin = typed.origin
    if others or origin.format != "delimited" or origin.header_lines not in ((), (1,)):
        raise _untidy(path)
    dialect = find_dialect(
        content[: 2**18].decode(errors="ignore"), origin.delimiter or NO_DELIMITER
    )
    as_written = replace(reading, raw=True, types={}, header_lines=origin.header_lines)
    cells = _loaded(content, path, as_written)[0].data
    frame = spark.read.options(
        sep=dialect.delimiter,
        quote=dialect.quote,
        escape=dialect.escape or dialect.quote,
        encoding=str(origin.encoding).removesuffix("-sig"),
        header=bool(origin.header_lines),
        multiLine=len(cells) + len(origin.header_lines) < sum(bool(line[0]) for line in lines),
        ignoreLeadingWhiteSpace=dialect.spaced,
        unescapedQuoteHandling="RAISE_ERROR",
        enforceSchema=False,
        mode="FAILFAST",
    ).csv(path)
    if not len(frame.columns) == cells.num_columns == typed.data.num_columns:
        raise _untidy(path)
    if any(
        re.search("set aside", n.text) and "header is repeated" not in n.text for n in typed.notes
    ):
        raise _untidy(path)
    frame = frame.toDF(*map(str, range(cells.num_columns)))
    notes, columns = [n for n in typed.notes if n.doubt or not n.columns], []
    for at, name in enumerate(typed.data.column_names):
        column = _Column(name, frame[str(at)], typed, reading)
        columns.append(column.typed(cells.column(at).to_pylist(), notes).alias(name))
    return frame.select(*columns), replace(typed, notes=tuple(notes))


def _loaded(content: bytes, path: str, reading: Reading) -> list[Table]:
    stream = io.BytesIO(content)
    stream.name = path
    return read_tables([stream], {}, reading, all_files=False)


def _untidy(path: str) -> InputError:
    return InputError(
        f"{path} has titles, totals or other lines that are no records, and on a cluster a text "
        "file may have only a header and its rows. Tidy it with `codeact inspect --csv`."
    )


class _Column:
    def __init__(self, name: str, cells: Any, table: Table, reading: Reading) -> None:
        self._name, self._table, self._reading, self._written = name, table, reading, cells
        self._cells = f.regexp_replace(cells, f"^{_SPACE}+|{_SPACE}+$", "")

    def typed(self, first: list[str], notes: list[Note]) -> Any:
        kind, asked = self._table.data[self._name].type, self._reading.types.get(self._name)
        filled = [
            text for one in first if (text := one.strip()).lower() not in {"", *MARKS, *ERRORS}
        ]
        if asked == "text" or (self._reading.raw and not asked):
            return self._written
        if is_text(kind) or not (filled or asked):
            if any("spelling" in n.text and self._name in n.columns for n in self._table.notes):
                text = "labels differ in case, and stay apart on the cluster."
                notes.append(Note(text, True, (self._name,)))
            return f.nullif(self._cells, f.lit(""))
        what, pattern, value = self._rule(kind, filled)
        if not asked and not all(re.fullmatch(pattern.replace(r"\h", ""), text) for text in filled):
            text = f"Spark cannot read {what}s of this form, so they are text."
            notes.append(Note(text, True, (self._name,)))
            return f.nullif(self._cells, f.lit(""))
        value = f.when(self._cells.rlike(f"^(?:{pattern})$"), value)
        if asked:
            notes.append(Note(f"what is no {asked} is read as missing.", True, (self._name,)))
            return value
        said = f'" does not fit the column {quoted(self._name)}, which holds {what}s. Pass --type'
        misfit = f.raise_error(f.concat(f.lit('"'), f.left(self._cells, f.lit(60)), f.lit(said)))
        is_filled = ~f.lower(f.coalesce(self._cells, f.lit(""))).isin("", *MARKS, *ERRORS)
        return f.when(is_filled, f.coalesce(value, misfit))

    def _rule(self, kind: pa.DataType, first: list[str]) -> tuple[str, str, Any]:
        """What it holds, the form of its cells, and their values."""
        cells, origin = self._cells, self._table.origin
        if pa.types.is_boolean(kind):
            return "truth value", "(?i:true|false)", f.lower(cells) == "true"
        if pa.types.is_timestamp(kind):
            if kind.tz:
                return "time", rf"{_ISO} ?(Z|[-+]\d\d:?\d\d)", cells.try_cast("timestamp")
            if all(re.fullmatch(_ISO, text) for text in first):
                return "date", _ISO, cells.try_cast("timestamp_ntz")
            iso = "$3-$2-$1$4" if self._is_day_first(first) else "$3-$1-$2$4"
            return (
                "date",
                _UNORDERED,
                f.regexp_replace(cells, _UNORDERED, iso).try_cast("timestamp_ntz"),
            )
        has_comma = any(
            "comma is read" in n.text and self._name in n.columns for n in self._table.notes
        )
        mark = (
            self._reading.decimal
            or ("," if has_comma else origin.decimal if not any("." in t for t in first) else None)
            or "."
        )
        group, unit = "," if mark == "." else ".", re.escape(self._table.units.get(self._name, ""))
        whole = rf"0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}([{group}' ]\d{{3}})+"
        is_whole = pa.types.is_integer(kind)
        digits = f"({whole})" if is_whole else rf"({whole})?([{mark}]\d+)?([eE][-+]?\d+)?"
        sign = f"(?:{unit})?{_SPACE}?"
        bare = f.translate(
            f.regexp_replace(cells, unit, "") if unit else cells, f"{mark}{group}' ", "."
        )
        what, wanted = ("whole number", "bigint") if is_whole else ("number", "double")
        return what, f"[-+]?{sign}-?{digits}{_SPACE}?(?:{unit})?", bare.try_cast(wanted)

    def _is_day_first(self, first: list[str]) -> bool:
        """As the loader has read the first lines."""
        read = self._table.data[self._name].drop_null().to_pylist()
        found = filter(None, (re.fullmatch(_UNORDERED, text) for text in first))
        pairs = [(int(one[1]), int(one[2])) for one in found]
        return {(at.day, at.month) for at in read} >= {*pairs} and [
            (at.day, at.month) for at in read if at.day != at.month
        ][:1] == [pair for pair in pairs if pair[0] != pair[1]][:1]
