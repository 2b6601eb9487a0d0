"""Chooses what a table can be broken down into, and writes the cell for each breakdown.

Guesses only choose and order the breakdowns. A wrong one gives a dull finding, never a false one.
"""

import enum
import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from codeact.agent import prompts
from codeact.core.events import Breakdown
from codeact.core.table.facts import is_text
from codeact.core.table.record import Table
from codeact.core.text import words
from codeact.render.document.wording import name_in_words

MAX_GAPS = 4
ROWS, DAYS, SHARE = "rows", "days with data", "share, %"
"""The columns of a breakdown's result, after its labels and its measure."""
FIRST, LAST, LAST_MONTH, GAP = "first date", "last date", "days of the last month", "rows with no "
"""The items of an overview, beside the rows and the measure."""
MAX_TABLES = 3
MAX_BREAKDOWNS = 6
MAX_MEASURES = 12
MAX_GROUPINGS = 20
FEW_LABELS, FEW_CLASSES = 30, 7
_NAMES = {"id", "code", "key", "zip", "postcode", "year", "month", "day", "no", "number", "index"}
_NAMES |= {"lat", "latitude", "lon", "lng", "longitude", "rank", "phone", "unnamed", "column"}
_LEVELS = {"rate", "ratio", "percent", "pct", "share", "price", "age", "score", "rating", "per"}
_LEVELS |= {"mean", "average", "avg", "median", "temp", "temperature", "level", "balance"}
"""A column with one of these words makes no sense as a sum."""
_AMOUNTS = {"total", "amount", "count", "sales", "revenue", "profit", "quantity", "qty", "units"}
_PARTS = {"weekday": "day of the week", "hour": "hour of the day"}

Grouping = tuple[str, Any]
"""A column to group by, and which part of its dates, if any."""


def title_of(breakdown: Breakdown, tables: Sequence[Table]) -> str:
    if not breakdown.by:
        return f"Overview of {breakdown.table}"
    title = f"{breakdown.what} by {breakdown.grouping}"
    if sum(not table.totals_of for table in tables) > 1:
        title += f", in {breakdown.table}"
    return title[0].upper() + title[1:]


def cell_for(breakdown: Breakdown, tables: Sequence[Table]) -> str:
    table = next(table for table in tables if table.name == breakdown.table)
    data, grouping = table.data, breakdown.grouping
    gaps = sorted(data.column_names, key=lambda name: -data[name].null_count)[:MAX_GAPS]
    low, high = (
        pc.min_max(data[breakdown.measure]).as_py().values() if breakdown.measure else (0, 0)
    )
    return prompts.render(
        "breakdown",
        b=breakdown,
        code=repr,
        said=name_in_words,
        names={"rows": ROWS, "days": DAYS, "share": SHARE, "gap": GAP},
        ends={"first": FIRST, "last": LAST, "month": LAST_MONTH},
        title=title_of(breakdown, tables),
        measure=", ".join(filter(None, (breakdown.what, breakdown.unit))),
        label=f"{grouping} (label)" if grouping in (ROWS, DAYS, SHARE) else grouping,
        dates=next(iter(table.last_dates), None),
        gaps=[name for name in gaps if data[name].null_count],
        is_sparse=bool(breakdown.measure and data[breakdown.measure].null_count),
        may_overflow=isinstance(high, int) and max(-low, high) * len(data) >= 2**56,
        has_share=breakdown.statistic != "average" and low >= 0,
        is_ordered=bool(
            breakdown.part or (breakdown.by and pa.types.is_integer(data[breakdown.by].type))
        ),
    )


class _Rank(enum.IntEnum):
    """What kind of labels a column holds, with the best kind for a breakdown first."""

    SEVERAL = enum.auto()
    TWO = enum.auto()
    CLASSES = enum.auto()
    """A few whole numbers over many rows, as grades are."""
    NAMES = enum.auto()
    """Labels that only a row or two share."""


class Menu:
    """The measures and groupings that one table offers, by their words, with the likeliest
    first."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._values = functools.cache(self._distinct_values)
        ranks = {name: rank for name in table.data.column_names if (rank := self._rank(name))}
        self._labels = dict(sorted(ranks.items(), key=lambda pair: pair[1]))
        self.measures = {one.what: one for one in self._measures()}
        periods, few = [*self._periods()], self._groupings_of(_Rank.SEVERAL, _Rank.TWO)
        usual = [*periods[:1], *few[:2], *periods[1:], *few[2:], *self._groupings_of(_Rank.CLASSES)]
        self._usual = usual or self._groupings_of(_Rank.NAMES)[:1]
        self.groupings: dict[str, Grouping] = {}
        for way in [*usual, *self._groupings_of(_Rank.NAMES)][:MAX_GROUPINGS]:
            self.groupings[self._in_words(*way)] = way

    def breakdowns(self, measure: str = "", groupings: Sequence[str] = ()) -> list[Breakdown]:
        """Return an overview and the chosen breakdowns, filled up with the likeliest ones."""
        overview = self.measures.get(measure) or next(iter(self.measures.values()))
        usual = (name for name, way in self.groupings.items() if way in self._usual)
        names = [*dict.fromkeys([*groupings, *usual])][:MAX_BREAKDOWNS]
        return [overview] + [
            replace(overview, by=by, part=part, grouping=name)
            for name, (by, part) in self.groupings.items()
            if name in names and by != overview.measure
        ]

    def overview(self) -> Breakdown:
        """Return the overview alone. A total tells a table's size, but a mean is one of many."""
        measures = [*self.measures.values()]
        return measures[0] if measures[0].statistic == "total" else measures[-1]

    def _groupings_of(self, *ranks: _Rank) -> list[Grouping]:
        return [(name, "") for name, rank in self._labels.items() if rank in ranks]

    def _in_words(self, column: str, part: str) -> str:
        said = _PARTS.get(part, part) or name_in_words(column)
        if part and column != next(iter(self.table.last_dates)):
            return f"{said} ({name_in_words(column)})"
        return f"the column “{column}”" if said in self.groupings else said

    def _distinct_values(self, name: str) -> Any:
        column = self.table.data[name]
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        return pc.unique(column.drop_null())

    def _measures(self) -> Iterator[Breakdown]:
        table, data = self.table, self.table.data
        # Dated rows with labels, or several a day, are events and add up. Others are readings.
        has_labels = bool(self._groupings_of(_Rank.SEVERAL, _Rank.TWO))
        is_log = any(has_labels or len(self._values(n)) < 0.9 * len(data) for n in table.last_dates)

        def order(name: str) -> tuple[bool, ...]:
            is_sparse = data[name].null_count > len(data) / 2
            is_whole = pa.types.is_integer(data[name].type)
            return name in self._labels, is_sparse, not _is_amount(name), is_whole

        for name in sorted(filter(self._is_measure, data.column_names), key=order)[:MAX_MEASURES]:
            said, unit = name_in_words(name), table.units.get(name, "")
            total = f"sum of {said}" if "total" in words(name) else f"total {said}"
            both = [
                Breakdown(table.name, "average", f"average {said}", name, unit),
                Breakdown(table.name, "total", total, name, unit),
            ]
            if _LEVELS & {*words(name)} or "%" in name + unit:
                yield both[0]
            else:
                yield from reversed(both) if is_log or _is_amount(name) else both
        yield Breakdown(table.name, "count", "number of rows")

    def _is_measure(self, name: str) -> bool:
        if not _is_number(self.table.data[name].type) or _is_name(name):
            return False
        values = self._values(name)
        is_varied = len(values) > 1 or len(values) == len(self.table.data)
        return is_varied and pc.all(pc.is_finite(values)).as_py()

    def _rank(self, name: str) -> _Rank | None:
        column, rows = self.table.data[name], len(self.table.data)
        kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
        is_whole = pa.types.is_integer(kind)
        if not (is_whole or is_text(kind) or pa.types.is_boolean(kind)):
            return None
        if (count := len(self._values(name))) < 2:
            return None
        if is_whole and name.lower() == "year":
            return _Rank.SEVERAL
        if is_whole:
            is_class = count <= min(FEW_CLASSES, rows / 10) and not _is_amount(name)
            return _Rank.CLASSES if is_class else None
        some = [*map(str, self._values(name)[:100].to_pylist())]
        are_words = 2 * sum(bool(re.search(r"[^\W\d]", text)) for text in some) > len(some)
        if not are_words or sum(map(len, some)) > 40 * len(some):
            return None
        if count > FEW_LABELS or count == rows - column.null_count:
            return _Rank.NAMES
        return _Rank.TWO if count == 2 else _Rank.SEVERAL

    def _periods(self) -> Iterator[Grouping]:
        data, dated = self.table.data, self.table.last_dates
        for name in [*dated][:1]:
            ends = pc.min_max(data[name]).as_py()
            if days := (ends["max"] - ends["min"]).days:
                yield name, "year" if days > 4 * 365 else "month" if days > 62 else "day"
            if days >= 14 and len(self._values(name)) > days / 3:
                yield name, "weekday"
        for name in dated:
            if pa.types.is_timestamp(data[name].type) and len(pc.unique(pc.hour(data[name]))) > 3:
                yield name, "hour"
                return


def menus(tables: Sequence[Table]) -> list[Menu]:
    """Return the menus of the tables that are worth it, with the main table first."""
    # A breakdown's cell is pandas code, and a table with no numbers or dates is mere notes.
    some = [t for t in tables if t.rows and not t.engine and not t.totals_of]
    full = [t for t in some if t.last_dates or any(map(_is_number, t.data.schema.types))]
    full = full or some[:1]
    most = max((len(table.data) for table in full), default=0)
    # The first table is the main one, unless it is a mere list beside the largest.
    return [*map(Menu, sorted(full, key=lambda table: len(table.data) < most / 20)[:MAX_TABLES])]


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def _is_amount(column: str) -> bool:
    return bool(_AMOUNTS & {*words(column)})


def _is_name(column: str) -> bool:
    parts = words(column)
    return bool(_NAMES & {*parts[:1], *parts[-1:]}) and "of" not in parts and "per" not in parts
