"""What guidance knows of each column. Under `--private`, that is no more than the profile tells."""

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
FEW = 60

Kind = Literal["number", "date", "flag", "label"]
_TRUTHS = (("yes", "no"), ("y", "n"), ("true", "false"))


def literal(value: object) -> str:
    """As Python code, so that no name or value can be more than text."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=not value.isprintable()).replace("</", "\\x3c/")
    return str(value)


@dataclass(frozen=True, eq=False)
class Column:
    table: Table
    name: str
    private: bool
    factors: tuple[str, ...] = ()
    """The columns whose product it is, if the table does not hold it."""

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
        if self.truths:
            return "flag"
        return "number" if pa.types.is_integer(kind) or pa.types.is_floating(kind) else "label"

    @functools.cached_property
    def truths(self) -> tuple[object, object] | None:
        """How it says yes and no, if that is all it says."""
        if pa.types.is_boolean(self.data.type):
            return True, False
        if not is_text(self.data.type):
            return (1, 0) if self.ends == (0, 1) and self.distinct == 2 else None
        spelt = {value.casefold(): value for value in self.values if self.distinct <= 3}
        return next(((spelt[a], spelt[b]) for a, b in _TRUTHS if {*spelt} >= {a, b}), None)

    @functools.cached_property
    def distinct(self) -> int:
        return len(self._unique)

    @functools.cached_property
    def values(self) -> list[str]:
        """Of text, in the order of the rows."""
        if self.private or not is_text(self.data.type) or self.distinct > MAX_VALUES:
            return []
        return [value for value in self._unique.to_pylist() if len(value) <= MAX_VALUE_CHARS]

    @functools.cached_property
    def spelt(self) -> dict[str, list[str]]:
        """Its values, by a spelling that their variants share."""
        found: dict[str, list[str]] = {}
        for value in self.values:
            found.setdefault(spelling([*words_in(value)]), []).append(value)
        return found

    @functools.cached_property
    def ends(self) -> tuple[object, object] | None:
        ends = None if self.private or self.factors else pc.min_max(self.data).as_py()
        return (ends["min"], ends["max"]) if ends and ends["min"] is not None else None

    @property
    def days(self) -> tuple[date, date] | None:
        days = [date(e.year, e.month, e.day) for e in self.ends or () if isinstance(e, date)]
        return (days[0], days[1]) if days else None

    @functools.cached_property
    def has_times(self) -> bool:
        if not pa.types.is_timestamp(self.data.type):
            return False
        return self.private or bool(pc.max(pc.hour(self.data[:1000])).as_py())

    @functools.cached_property
    def unit(self) -> str | None:
        """ "month" or "day", if its values are the names of these."""
        names = {value.casefold()[:3] for value in self.values}
        known = {"month": {*MONTHS}, "day": {day[:3] for day in WEEKDAYS}}
        return next((unit for unit in known if len(names) > 3 and names <= known[unit]), None)

    @property
    def has_gaps(self) -> bool:
        return bool(self.data.null_count)

    @property
    def is_key(self) -> bool:
        """Whether its figures only name things."""
        said = [word.text for word in self.words]
        return bool(said) and said[-1] in ("id", "no", "nr", "number", "code", "key", "ref")

    @property
    def is_money(self) -> bool:
        said = {word.stem for word in self.words}
        is_named = said & {*synonyms("revenue"), *synonyms("price"), *synonyms("salary")}
        return self.kind == "number" and not self.is_key and bool(is_named)

    def may_hold(self, number: float) -> bool:
        low, high = self.ends or (number, number)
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
    def needed(self) -> list[Word]:
        """The words that tell it from others."""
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
    """Those that an example can be about."""
    columns = []
    for table in (table for table in tables if not table.totals_of):
        schema = table.data.schema
        own = [Column(table, field.name, private) for field in schema if _is_plain(field.type)]
        columns += [*own[:MAX_COLUMNS], *_revenue(own[:MAX_COLUMNS])]
    return columns[:MAX_COLUMNS]


def _is_plain(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return _is_plain(kind.value_type)
    is_number = pa.types.is_integer(kind) or kind in (pa.float32(), pa.float64())
    is_date = pa.types.is_date(kind) or pa.types.is_timestamp(kind)
    return bool(is_number or is_date or is_text(kind) or pa.types.is_boolean(kind))


def _revenue(columns: Sequence[Column]) -> list[Column]:
    """A table with a price and a quantity, and no total, leaves their product to be worked out."""

    def named(*words: str) -> list[str]:
        found = (c for c in columns if any(word.text in words for word in c.words))
        return [column.name for column in found if column.kind == "number"]

    factors = (*named("price"), *named("quantity", "qty", "units"))
    totals = named("revenue", "sales", "total", "amount", "turnover")
    if totals or len(factors) != 2 or len(named("price")) != 1:
        return []
    return [Column(columns[0].table, "revenue", columns[0].private, factors)]
