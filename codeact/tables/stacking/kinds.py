"""Decides which tables are of one kind, and in which order they follow each other."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from codeact.core.table.facts import column_type
from codeact.core.table.record import Table
from codeact.tables.sources import is_prose_page
from codeact.tables.stacking.matching import base_key
from codeact.tables.stacking.naming import MAIN_PARTS, naming_of
from codeact.tables.stacking.summaries import are_breakdowns


@dataclass(frozen=True)
class _Look:
    """All that decides a table's kind. A thousand files of a series have only a few looks."""

    columns: tuple[str, ...]
    types: tuple[str, ...]
    series: tuple[str, ...]
    parts: frozenset[str]
    is_numbered: bool
    block: int
    """The table's place among those of its own sheet or text file, which are never stacked."""


def find_kinds(tables: Sequence[Table], matches: Mapping[str, str]) -> list[list[Table]]:
    """Group the tables that could be stacked. A table that is like no other is a group alone."""
    looks: dict[_Look, list[Table]] = {}
    blocks = Counter[object]()
    for table in filter(is_stackable, tables):
        place = table.origin.file, table.origin.member, table.origin.sheet
        looks.setdefault(_look_of(table, blocks[place], matches), []).append(table)
        blocks[place] += 1
    kinds: dict[_Look, list[Table]] = {}
    # Those that say what they are come first, so that the others can join them.
    for look in sorted(looks, key=lambda look: (not look.parts, -len(looks[look]))):
        first = next((first for first in kinds if _is_alike(first, look)), look)
        kinds.setdefault(first, []).extend(looks[look])
    places = {id(table): at for at, table in enumerate(tables)}
    groups = [sorted(group, key=lambda table: places[id(table)]) for group in kinds.values()]
    for group in [group for group in groups if len(group) > 1 and are_breakdowns(group)]:
        groups += [[table] for table in group[1:]]
        del group[1:]
    return sorted(groups, key=lambda group: places[id(group[0])])


def is_stackable(table: Table) -> bool:
    origin = table.origin
    is_prose = table.rows and is_prose_page(table)  # An export with no rows is still of its kind.
    stays_apart = table.engine or table.totals_of or origin.is_hidden or is_prose
    return bool(origin.file) and not stays_apart


def _look_of(table: Table, block: int, matches: Mapping[str, str]) -> _Look:
    naming, schema = naming_of(table.origin), table.data.drop_columns([*table.marks]).schema
    columns = tuple(base_key(matches.get(name, name)) for name in schema.names)
    types = tuple(column_type(kind).replace("integer", "number") for kind in schema.types)
    return _Look(columns, types, naming.series, naming.parts, naming.is_numbered, block)


def _is_alike(first: _Look, other: _Look) -> bool:
    may_join = not other.parts and first.parts.issubset(MAIN_PARTS)
    if first.block != other.block or not (first.parts == other.parts or may_join):
        return False
    mine, theirs = (dict(zip(one.columns, one.types, strict=True)) for one in (first, other))
    shared = mine.keys() & theirs.keys()
    is_series = first.series == other.series and (first.is_numbered or other.is_numbered)
    # Years across the top, or columns with no names, do not say what is being measured.
    if not is_series and sum(name[-1].isdigit() for name in shared) * 2 > len(shared):
        return False
    if mine.keys() == theirs.keys():
        return True
    if is_series:
        has_new_names = first.types == other.types and len(set(first.types)) > 1
        is_mostly_shared = len(shared) * 2 >= min(len(mine), len(theirs))
        return (is_mostly_shared or has_new_names) and not _differ_in_years(first, other)
    is_mostly_shared = len(shared) >= max(3, 0.75 * max(len(mine), len(theirs)))
    return is_mostly_shared and not _differ_in_years(first, other)


def _differ_in_years(first: _Look, other: _Look) -> bool:
    """Whether both have columns of their own that are numbered, as tables with years across do."""
    own = set(first.columns) - set(other.columns), set(other.columns) - set(first.columns)
    return all(any(map(str.isdigit, "".join(names))) for names in own)


def in_order(tables: Sequence[Table]) -> list[Table]:
    """Put tables in the order of their dates, or of the months in their names, if all have them."""
    if all(table.last_dates for table in tables):
        return sorted(tables, key=lambda table: [*table.last_dates.values()])
    if all(naming_of(table.origin).month for table in tables):
        return sorted(tables, key=_named_month)
    return list(tables)


def _named_month(table: Table) -> tuple[int, int]:
    naming = naming_of(table.origin)
    return naming.year or 0, naming.month or 0
