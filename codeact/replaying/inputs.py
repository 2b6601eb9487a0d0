"""Puts this month's files in the places of a run's files, and holds them to the old columns."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from codeact.errors import InputError
from codeact.events import Loaded, TableRead
from codeact.reading import Reading
from codeact.runs import SavedRun
from codeact.tables import (
    Input,
    Source,
    Table,
    closest,
    distinct_names,
    listed,
    quoted,
    read_tables,
    words,
)
from codeact.workspace import column_types

Old = TypeVar("Old")
New = TypeVar("New")
Likeness = tuple[bool, float, int]
"""Whether the names are the same; the share of the old columns; the words that the names share."""

_POSITIONS = re.compile(r"\.(iloc|iat|values|to_numpy\(\))\[[^]]*,|\.columns\[")


@dataclass(frozen=True)
class Inputs:
    tables: list[Table]
    """Under their old names, in their old order."""
    names: dict[Input, str]
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class _Place:
    """A file of the run, or a DataFrame that it was given."""

    name: str
    path: str | None
    tables: list[TableRead]


def find_inputs(run: SavedRun, files: Sequence[Source], reading: Reading) -> Inputs:
    places, used = _places(run.loaded), run.tables_used
    given: dict[Input | None, list[Table]] = {}
    folders = {
        Path(file.path).parent: 0 for file in run.loaded.files if file.in_folder and file.path
    }
    files = files or [folder for folder in folders if folder.is_dir()]
    for table in _read(files, reading, run.loaded.tables) if files else ():
        given.setdefault(table.origin.file, []).append(table)
    found, spare = _pair_files(places, list(given.values()))
    by_position = bool(_POSITIONS.search(run.code))
    tables: dict[str, Table] = {}
    names: dict[Input, str] = {}
    problems = []
    for place in places:
        new = found.get(place) or _as_before(place, reading, any(t in used for t in place.tables))
        pairs = _pairs(place.tables, new, _table_likeness)
        for old in place.tables:
            match = next((table for one, table in pairs if one is old), None)
            if match:
                tables[old.name] = match
            if old in used:
                problems += _changes(old, match, new[0].origin.label, by_position)
        spare += [table for table in new if all(table is not paired for _, paired in pairs)]
        names |= {table.origin.file: place.name for table in new if table.origin.file}
    if problems:
        raise InputError(" ".join(problems))
    warnings = _guesses(run.loaded, tables, used)
    if added := [quoted(table.name) for table in spare if not table.totals_of]:
        warnings.append(f"The run had no table {listed(added)}, so its code may not look there.")
    ordered = {old.name: tables[old.name] for old in run.loaded.tables if old.name in tables}
    every = distinct_names([*ordered, *(table.name for table in spare)])
    named = zip(every, [*ordered.values(), *spare], strict=True)
    renamed = [replace(table, name=name) for name, table in named]
    return Inputs(renamed, names, warnings)


def _guesses(loaded: Loaded, tables: dict[str, Table], used: list[TableRead]) -> list[str]:
    """Where tables have the same columns, only their names and order tell them apart."""
    places = [
        f"{new.origin.label} takes the place of {quoted(old.name)}"
        for old in used
        if (new := tables[old.name]).name != old.name
        and any(
            other is not old and other.columns == old.columns
            for other in loaded.tables
            if not other.name.endswith(" totals")
        )
    ]
    return [f"Some tables have the same columns. Check that {listed(places, 12)}."] * bool(places)


def _places(loaded: Loaded) -> list[_Place]:
    places = [
        _Place(
            _bare(file.name),
            file.path,
            [table for table in loaded.tables if table.file == file.name],
        )
        for file in loaded.files
    ]
    frames = [table for table in loaded.tables if table.file is None]
    return places + [_Place(_bare(t.name), None, [t]) for t in frames]


def _bare(name: str) -> str:
    """The name comes from a run file, and goes into a path."""
    return Path(name).name.lstrip(".") or "file"


def _read(files: Sequence[Source], reading: Reading, old: Sequence[TableRead]) -> list[Table]:
    """Where the new file leaves it open, what the old one showed decides how it is read."""
    orders = {table.date_order for table in old if table.last_dates}
    marks = {table.decimal for table in old if "number" in table.columns.values()}
    usual = replace(
        reading,
        usual_date_order=orders.pop() if len(orders) == 1 else None,
        usual_decimal=marks.pop() if len(marks) == 1 else None,
    )
    return read_tables(files, {}, usual, all_files=False)


def _as_before(place: _Place, reading: Reading, needed: bool) -> list[Table]:
    if place.path and Path(place.path).is_file():
        return _read([place.path], reading, place.tables)
    if not needed:
        return []
    gone = f"{place.path} is gone" if place.path else f"{quoted(place.name)} came from no file"
    raise InputError(f"The run's input {gone}. Name a file for it: codeact replay RUN FILE.")


def _pair_files(
    places: list[_Place], given: list[list[Table]]
) -> tuple[dict[_Place, list[Table]], list[Table]]:
    """By name if all are known; else by their columns, and then by their order."""

    def name(tables: list[Table]) -> str:
        return tables[0].origin.file.name if tables[0].origin.file else ""

    def in_folder(tables: list[Table]) -> bool:
        return bool(tables[0].origin.file and tables[0].origin.file.in_folder)

    known = {place.name for place in places}
    by_name = all(name(tables) in known or in_folder(tables) for tables in given)

    def likeness(place: _Place, tables: list[Table]) -> Likeness:
        old = {column for table in place.tables for column in table.columns}
        new = {column for table in tables for column in table.data.column_names}
        return (
            by_name and place.name == name(tables),
            _overlap(old, new),
            _kinship(place.name, name(tables)),
        )

    pairs = _pairs(places, given, likeness)
    left = [tables for tables in given if all(tables is not paired for _, paired in pairs)]
    if not all(map(in_folder, left)):
        raise InputError(
            f"The run read {listed([place.name for place in places])}, and {len(given)} files "
            "are given. Give at most one for each."
        )
    free = [place for place in places if all(place is not paired for paired, _ in pairs)]
    for place, tables in pairs:
        if rivals := [p.name for p in free if likeness(p, tables) == likeness(place, tables)]:
            raise InputError(
                f"{name(tables)} could take the place of {listed([place.name, *rivals])}. "
                "Give a file for each, in the run's order."
            )
    return dict(pairs), [table for tables in left for table in tables]


def _table_likeness(old: TableRead, new: Table) -> Likeness:
    same_sheet = old.sheet is not None and old.sheet == new.origin.sheet
    return (
        same_sheet,
        _overlap(set(old.columns), set(new.data.column_names)),
        _kinship(old.name, new.name),
    )


def _kinship(old: str, new: str) -> int:
    """sales_apr goes with sales_mar. But if (feb, jan) follow (jan, dec), their order holds."""
    shared = set(words(Path(old).stem)) & set(words(Path(new).stem))
    return sum(not word.isdigit() for word in shared) * (old != new)


def _overlap(old: set[str], new: set[str]) -> float:
    return len(old & new) / max(1, len(old))


def _pairs(
    old: Sequence[Old], new: Sequence[New], likeness: Callable[[Old, New], Likeness]
) -> list[tuple[Old, New]]:
    """The best match first. Among equals, the order holds."""
    options = [(a, b) for a in range(len(old)) for b in range(len(new))]
    options.sort(key=lambda pair: likeness(old[pair[0]], new[pair[1]]), reverse=True)
    taken: dict[int, int] = {}
    for a, b in options:
        if a not in taken and b not in taken.values():
            taken[a] = b
    return [(old[a], new[b]) for a, b in taken.items()]


def _changes(old: TableRead, new: Table | None, label: str, by_position: bool) -> list[str]:
    if new is None:
        return [f"{label} has no table in the place of {quoted(old.name)}."]
    types, label = column_types(new), new.origin.label
    if old.rows and not len(new.data):
        return [f"{label} has column names but no rows. Check that the export is whole."]
    if by_position and set(old.columns) <= set(types) and [*types] != [*old.columns]:
        return [
            f"{label} has other columns, or another order, and the code picks columns by position. "
            f"The run had {listed([*map(quoted, old.columns)], 12)}."
        ]
    added = [name for name in types if name not in old.columns]
    missing = [
        quoted(name) + (f" (it has {quoted(near)})" if (near := closest(name, added)) else "")
        for name in old.columns
        if name not in types
    ]
    problems = [f"{label} lacks the column{'s' * (len(missing) > 1)} {listed(missing, 12)}."]
    retyped = [
        (name, before, types[name])
        for name, before in old.columns.items()
        if types.get(name, before) != before and {before, types[name]} != {"integer", "number"}
    ]
    problems = problems * bool(missing) + [
        f"In {label}, the column {quoted(name)} is now {now}, and was {before}."
        for name, before, now in retyped[:12]
    ]
    if retyped:
        name, before, _ = retyped[0]
        problems.append(
            f"See why with `codeact inspect`, or pass --type {quoted(f'{name}={before}', 300)}."
        )
    return problems
