"""What guidance knows of each column, which under `--private` is no more than the profile has."""

import functools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from codeact.agent.guidance.english import MONTHS, TAGS, WEEKDAYS, synonyms
from codeact.agent.guidance.sentence import Word, spelling, words_in
from codeact.core.table.facts import is_text
from codeact.core.table.record import Table

MAX_VALUES = 5000
"""A column with more is searched only for what the question marks as a name."""
MAX_VALUE_CHARS = 80
MAX_COLUMNS = 2000
FEW_VALUES = 60
"""A column with at most this many distinct values holds categories."""

Kind = Literal["number", "date", "flag", "label"]
_YES_AND_NO = (("yes", "no"), ("y", "n"), ("true", "false"))


def literal(value: object) -> str:
    """Return a value as Python code, so that no name or value can be more than text."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=not value.isprintable()).replace("</", "\\x3c/")
    return str(value)


@dataclass(frozen=True, eq=False)
class Column:
    """A table's column, whose facts are worked out when a question first needs them."""

    table: Table
    name: str
    private: bool
    factors: tuple[str, ...] = ()
    """The columns to multiply, for a derived column that the table does not hold."""

    @functools.cached_property
    def words(self) -> list[Word]:
        return [word for word in words_in(self.name) if word.text.isalnum()]

    @functools.cached_property
    def data(self) -> pa.ChunkedArray:
        data = self.table.data[next(iter(self.factors), self.name)]
        return data.cast(data.type.value_type) if pa.types.is_dictionary(data.type) else data

    @functools.cached_property
    def kind(self) -> Kind:
        kind = self.data.type
        if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
            return "date"
        if self.yes_no:
            return "flag"
        return "number" if pa.types.is_integer(kind) or pa.types.is_floating(kind) else "label"

    @functools.cached_property
    def yes_no(self) -> tuple[object, object] | None:
        """The column's values for yes and for no, if it holds nothing else."""
        if pa.types.is_boolean(self.data.type):
            return True, False
        if not is_text(self.data.type):
            return (1, 0) if self.bounds == (0, 1) and self.distinct == 2 else None
        held = {value.casefold(): value for value in self.values if self.distinct <= 3}
        return next(((held[a], held[b]) for a, b in _YES_AND_NO if {*held} >= {a, b}), None)

    @functools.cached_property
    def distinct(self) -> int:
        return len(self._unique)

    @functools.cached_property
    def values(self) -> list[str]:
        """The distinct texts of the column, in the order of the rows."""
        if self.private or not is_text(self.data.type) or self.distinct > MAX_VALUES:
            return []
        return [value for value in self._unique.to_pylist() if len(value) <= MAX_VALUE_CHARS]

    @functools.cached_property
    def by_spelling(self) -> dict[str, list[str]]:
        """The column's values, grouped by the spelling that their variants share."""
        found: dict[str, list[str]] = {}
        for value in self.values:
            found.setdefault(spelling([*words_in(value)]), []).append(value)
        return found

    @functools.cached_property
    def bounds(self) -> tuple[object, object] | None:
        ends = None if self.private or self.factors else pc.min_max(self.data).as_py()
        return (ends["min"], ends["max"]) if ends and ends["min"] is not None else None

    @property
    def date_range(self) -> tuple[date, date] | None:
        days = [date(e.year, e.month, e.day) for e in self.bounds or () if isinstance(e, date)]
        return (days[0], days[1]) if days else None

    @functools.cached_property
    def has_times(self) -> bool:
        if not pa.types.is_timestamp(self.data.type):
            return False
        return self.private or bool(pc.max(pc.hour(self.data[:1000])).as_py())

    @functools.cached_property
    def unit(self) -> str | None:
        """The word "month" or "day", if the values are the names of months or weekdays."""
        names = {value.casefold()[:3] for value in self.values}
        known = {"month": {*MONTHS}, "day": {day[:3] for day in WEEKDAYS}}
        return next((unit for unit in known if len(names) > 3 and names <= known[unit]), None)

    @property
    def is_key(self) -> bool:
        """Whether the column holds identifiers, by its name."""
        endings = ("id", "no", "nr", "number", "code", "key", "ref")
        return bool(self.words) and self.words[-1].text in endings

    @property
    def is_money(self) -> bool:
        stems = {word.stem for word in self.words}
        is_named = stems & {*synonyms("revenue"), *synonyms("price"), *synonyms("salary")}
        return self.is_measure and bool(is_named)

    @property
    def is_row_key(self) -> bool:
        return self.is_key and self.is_unique

    @property
    def is_measure(self) -> bool:
        return self.kind == "number" and not self.is_key

    def has_word(self, *words: str) -> bool:
        return any(word.text in words for word in self.words)

    def may_hold(self, number: float) -> bool:
        low, high = self.bounds or (number, number)
        return self.kind == "number" and bool(low <= number <= high)  # type: ignore[operator]

    @property
    def is_unique(self) -> bool:
        return bool(self.distinct == len(self.data) - self.data.null_count)

    @property
    def names_rows(self) -> bool:
        return is_text(self.data.type) and self.distinct > 0.9 * len(self.data)

    @property
    def is_sorted(self) -> bool:
        is_rising = pc.all(pc.less_equal(self.data[:-1], self.data[1:])).as_py()
        return not self.private and bool(is_rising)

    @property
    def main_words(self) -> list[Word]:
        """The words of the name that a question must use, without units and tags."""
        bare = [word for word in self.words if not self._is_in_brackets(word)] or self.words
        return [word for word in bare if word.text not in TAGS] or bare

    def holds(self, value: str) -> bool:
        if self.private or not is_text(self.data.type):
            return False
        return bool(pc.index(self._unique, value).as_py() >= 0)

    @functools.cached_property
    def _unique(self) -> pa.Array:
        return pc.unique(self.data).drop_null()

    def _is_in_brackets(self, word: Word) -> bool:
        return any(mark in self.name[: word.start] for mark in "([")


def columns_of(tables: Sequence[Table], private: bool) -> list[Column]:
    """Return the columns of these tables that an example can be about."""
    columns = []
    for table in (table for table in tables if not table.totals_of):
        schema = table.data.schema
        own = [Column(table, field.name, private) for field in schema if _is_usable(field.type)]
        columns += [*own[:MAX_COLUMNS], *_revenue(own[:MAX_COLUMNS])]
    return columns[:MAX_COLUMNS]


def _is_usable(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return _is_usable(kind.value_type)
    is_number = pa.types.is_integer(kind) or kind in (pa.float32(), pa.float64())
    is_date = pa.types.is_date(kind) or pa.types.is_timestamp(kind)
    return bool(is_number or is_date or is_text(kind) or pa.types.is_boolean(kind))


def _revenue(columns: Sequence[Column]) -> list[Column]:
    """Return a derived revenue column, if the table has a price and a quantity and no total."""

    def named(*words: str) -> list[str]:
        return [c.name for c in columns if c.has_word(*words) and c.kind == "number"]

    factors = (*named("price"), *named("quantity", "qty", "units"))
    totals = named("revenue", "sales", "total", "amount", "turnover")
    if totals or len(factors) != 2 or len(named("price")) != 1:
        return []
    return [Column(columns[0].table, "revenue", columns[0].private, factors)]
