"""Decides which newer files and tables take which places of a saved run."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from codeact.agent.replay.places import Place, columns_of, share_found
from codeact.core.errors import InputError
from codeact.core.events import Member, TableRead
from codeact.core.table.record import Table
from codeact.core.text import listed
from codeact.tables import Input
from codeact.tables.stacking.kinds import find_kinds
from codeact.tables.stacking.matching import base_key
from codeact.tables.stacking.naming import MAIN_PARTS, Naming, naming, naming_of

Old = TypeVar("Old")
New = TypeVar("New")


@dataclass(frozen=True)
class _Traits:
    """What files and tables are compared by. A thousand of one series have the same traits."""

    columns: frozenset[str]
    series: frozenset[str]
    """The words of the name, without its dates and numbers."""
    parts: frozenset[str]
    sheet: str | None = None

    @classmethod
    def of(cls, columns: Iterable[str], name: Naming, sheet: str | None = None) -> "_Traits":
        return cls(frozenset(columns), frozenset(name.series), name.parts, sheet)

    def likeness(self, new: "_Traits") -> tuple[bool, float, bool, int]:
        """Return how well new traits fit these, as a tuple that compares in that order."""
        is_same_sheet = self.sheet is not None and self.sheet == new.sheet
        share = share_found(self.columns, new.columns)
        return is_same_sheet, share, self.parts == new.parts, len(self.series & new.series)

    def suits(self, new: "_Traits") -> bool:
        """Whether a file that merely lies in a folder may be taken for this one's successor."""
        is_unsaid = not (self.parts and new.parts) and (self.parts | new.parts).issubset(MAIN_PARTS)
        is_alike = share_found(self.columns, new.columns) >= 0.5
        is_namesake = bool(self.series) and self.series == new.series
        return (self.parts == new.parts or is_unsaid) and (is_alike or is_namesake)


def pair_stacks(
    places: Sequence[Place], tables: Sequence[Table], matches: Mapping[str, str], may_grow: bool
) -> dict[Place, list[Table]]:
    """Return the like tables that go into each stack's place.

    With `may_grow`, several like files also take the place of a single one.
    """
    if not (may_grow or any(place.is_stack for place in places)):
        return {}
    looks = Counter(place.columns for place in places)
    # Like files that the run kept apart, because one was added later, stay apart.
    apart = {p.name for p in places if not p.is_stack and looks[p.columns] > 1}
    kinds = find_kinds([t for t in tables if _file_name([t]) not in apart], matches)
    olds = [(p, _of_table(t)) for p in places for t in p.tables if not t.totals_of]
    news = [(kind, _of_kind(kind, matches)) for kind in kinds]
    sizes = Counter(table.origin.file for table in tables if not table.totals_of)
    paired: dict[Place, list[Table]] = {}
    for place, kind in _pairs(olds, news):
        # A file that the user named, and that holds nothing else, is meant for some place.
        is_given = not _in_folder(kind) and all(sizes[file] == 1 for file in _files(kind))
        if not (is_given or _of_place(place).suits(_of_kind(kind, matches))):
            continue
        is_series = _in_folder(kind) or len({naming_of(t.origin).series for t in kind}) == 1
        is_single = sum(not table.totals_of for table in place.tables) == 1
        grows = may_grow and len(_files(kind)) > 1 and is_series and is_single
        if place.is_stack or (grows and place.name not in apart):
            paired[place] = kind
    return _with_strays(paired, kinds, [place for place in places if place not in paired])


def _with_strays(
    paired: dict[Place, list[Table]], kinds: Sequence[list[Table]], others: Sequence[Place]
) -> dict[Place, list[Table]]:
    """Add the files that are named like a stack's, whatever has become of their columns. Left out,
    they would make its totals short."""
    taken = {file for kind in paired.values() for file in _files(kind)}
    known = {file.name for place in others for file in place.files}
    for kind in kinds:
        own = naming_of(kind[0].origin)
        is_free = taken.isdisjoint(_files(kind)) and _file_name(kind) not in known
        for place, members in paired.items():
            usual = naming_of(members[0].origin)
            is_alike = own.series == usual.series and (own.series or (own.month and usual.month))
            if is_free and is_alike and own.is_numbered:
                paired[place] = [*members, *kind]
                break
    return paired


def pair_files(
    places: Sequence[Place],
    given: Sequence[list[Table]],
    named: Sequence[Place],
    stacked: set[Input | None],
) -> tuple[dict[Place, list[Table]], list[Table]]:
    """Return the tables for each place, and those left over.

    Files are matched by name if the run knows all the names, else by columns, and then by order.
    The code asks for the `named` places one by one, and the `stacked` files have a place already.
    """

    def is_optional(tables: list[Table]) -> bool:
        return _in_folder(tables) or tables[0].origin.file in stacked

    by_name = {place.name: place for place in places}
    paired: dict[Place, list[Table]] = {}
    if all(_file_name(tables) in by_name or is_optional(tables) for tables in given):
        namesakes = (tables for tables in reversed(given) if _file_name(tables) in by_name)
        paired = {by_name[_file_name(tables)]: tables for tables in namesakes}
    taken = set(map(id, paired.values()))
    olds = [(place, _of_place(place)) for place in places if place not in paired]
    news = [(tables, _of_file(tables)) for tables in given if id(tables) not in taken]
    guessed = {
        place: tables
        for place, tables in _pairs(olds, news)
        if not is_optional(tables) or _of_place(place).suits(_of_file(tables))
    }
    taken |= set(map(id, guessed.values()))
    left = [tables for tables in given if id(tables) not in taken]
    if not all(map(is_optional, left)):
        raise InputError(
            f"{_file_name(left[-1])} has no place in the run, and {len(given) + len(stacked)} "
            "files are given. Give at most one for each of its inputs, or like files for a stack."
        )
    free = [place for place in named if place in places and place not in paired | guessed]
    for place, tables in guessed.items() if free else ():
        fit = _of_place(place).likeness(traits := _of_file(tables))
        if rivals := [p.name for p in free if _of_place(p).likeness(traits) == fit]:
            raise InputError(
                f"{_file_name(tables)} could take the place of {listed([place.name, *rivals])}. "
                "Give a file for each, in the run's order."
            )
    return paired | guessed, [table for tables in left for table in tables]


def pair_tables(old: Sequence[TableRead], new: Sequence[Table]) -> dict[str, Table]:
    """Return the new table for each of one file's old tables, by its name."""
    olds = [(t.name, _Traits.of(map(base_key, t.columns), naming(t.name), t.sheet)) for t in old]
    news = [(t, _Traits.of(columns_of([t]), naming(t.name), t.origin.sheet)) for t in new]
    return dict(_pairs(olds, news))


def best_kind(place: Place, tables: Sequence[Table], matches: Mapping[str, str]) -> list[Table]:
    """Return the members of a stack, among all the tables of its own files."""
    return pair_stacks([place], tables, matches, False).get(place, [])


def is_same_kind(first: Place, second: Place) -> bool:
    one, other = _of_place(first), _of_place(second)
    return (one.columns, one.parts) == (other.columns, other.parts)


def _pairs(
    old: Sequence[tuple[Old, _Traits]], new: Sequence[tuple[New, _Traits]]
) -> list[tuple[Old, New]]:
    """Pair old with new, taking the best match first. Among equal matches, the order decides."""
    olds, news = defaultdict[_Traits, deque[Old]](deque), defaultdict[_Traits, deque[New]](deque)
    for item, traits in old:
        olds[traits].append(item)
    for other, traits in new:
        news[traits].append(other)
    options = [(first, second) for first in olds for second in news]
    pairs = []
    for first, second in sorted(options, key=lambda pair: pair[0].likeness(pair[1]), reverse=True):
        while olds[first] and news[second]:
            pairs.append((olds[first].popleft(), news[second].popleft()))
    return pairs


def _of_place(place: Place) -> _Traits:
    if place.is_stack:
        return _of_table(place.tables[0])
    return _Traits.of(place.columns, naming(Path(place.name).stem))


def _of_table(table: TableRead) -> _Traits:
    first = table.members[0] if table.members else Member(table.file or table.name, table.sheet)
    columns = (name for name in table.columns if name not in table.fitting.source_columns)
    return _Traits.of(map(base_key, columns), naming(Path(first.file).stem, first.sheet))


def _of_kind(kind: Sequence[Table], matches: Mapping[str, str]) -> _Traits:
    names = {name for table in kind for name in table.data.column_names}
    return _Traits.of((base_key(matches.get(n, n)) for n in names), naming_of(kind[0].origin))


def _of_file(tables: Sequence[Table]) -> _Traits:
    return _Traits.of(columns_of(tables), naming(Path(_file_name(tables)).stem))


def _files(tables: Sequence[Table]) -> set[Input | None]:
    return {table.origin.file for table in tables}


def _file_name(tables: Sequence[Table]) -> str:
    return tables[0].origin.file.name if tables[0].origin.file else ""


def _in_folder(tables: Sequence[Table]) -> bool:
    return bool(tables[0].origin.file and tables[0].origin.file.in_folder)
