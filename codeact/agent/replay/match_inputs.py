"""Matches newer files to those of a saved run, and checks that they have the same columns."""

import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from codeact.agent.replay.remote import as_recorded, attached_again
from codeact.agent.workspace import Inputs, Sources, column_types
from codeact.core.errors import InputError
from codeact.core.events import Loaded, Started, TableRead
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.record import Table
from codeact.core.text import closest, listed, quoted, words
from codeact.records import SavedRun
from codeact.tables import Input, Source, Store, distinct_names, read_tables
from codeact.tables.open import Loader, without_hidden_sheets
from codeact.tables.sources import is_prose_page

Old = TypeVar("Old")
New = TypeVar("New")
Likeness = tuple[bool, float, int]
"""How well a new file or table fits an old one: whether the names are the same, the share of the
old columns that it has, and how many words the names share. Tuples compare in that order."""

_PICKS_BY_POSITION = re.compile(r"\.(iloc|iat|values|to_numpy\(\))\[[^]]*,|\.columns\[")


@dataclass(frozen=True, eq=False)
class _Place:
    """The place of one input in the run: a file, or a DataFrame."""

    name: str
    path: str | None
    tables: list[TableRead]
    reading: ReadOptions


@dataclass(frozen=True, kw_only=True)
class SavedSources(Sources):
    """A run's own inputs, with the given files and frames in the places that they fit."""

    run: SavedRun
    goes_on: bool = False
    """Whether more questions follow, which may use tables that the run's code does not."""

    def read(self, loader: Loader, reading: ReadOptions) -> Inputs:
        return _find_inputs(self, reading, loader)


def _find_inputs(sources: SavedSources, reading: ReadOptions, loader: Loader) -> Inputs:
    """The tables under their old names and in their old order."""
    run, files = sources.run, sources.files
    places, store = _places(run, reading), loader.store
    used = [*run.loaded.tables] if sources.goes_on else run.tables_used
    tables = _on_cluster(run, files, reading, loader, sources.goes_on)
    files = () if tables else files
    given: dict[Input | None, list[Table]] = {}
    folders = dict.fromkeys(Path(f.path).parent for f in run.loaded.files if f.in_folder and f.path)
    files = files or [folder for folder in folders if folder.is_dir()]
    for table in _read_newer(files, places, store):
        given.setdefault(table.origin.file, []).append(table)
    found, spare = _pair_files(places, list(given.values()))
    for name, frame in sources.frames.items():
        place = next((p for p in places if p.tables[0].name == name), None)
        if place is None:
            raise InputError(f"The run has no table {quoted(name)}. Add it once it has resumed.")
        found[place] = read_tables([], {name: frame}, place.reading, all_files=False)
    by_position = bool(_PICKS_BY_POSITION.search(run.code))
    names: dict[Input, str] = {}
    remote = (old for old in used if old.source and loader.connection)
    problems = [p for old in remote for p in _mismatches(old, tables[old.name], "", by_position)]
    for place in places:
        new = found.get(place) or _read_old_file(place, any(t in used for t in place.tables), store)
        pairs = _pairs(place.tables, new, _table_likeness)
        for old in place.tables:
            match = next((table for one, table in pairs if one is old), None)
            if match:
                tables[old.name] = store.relation(match) if old.is_relation else match
            if old in used:
                problems += _mismatches(old, match, new[0].origin.label, by_position)
        spare += [table for table in new if all(table is not paired for _, paired in pairs)]
        names |= {table.origin.file: place.name for table in new if table.origin.file}
    if problems:
        raise InputError(" ".join(problems))
    was_private = any(question.started.private for question in run.questions)
    if was_private:  # The run left these out, so they are not new.
        spare = [table for table in spare if not is_prose_page(table)]
    if not sources.goes_on:  # A replay has no model, so its cells may read any workbook.
        tables = {
            n: replace(t, origin=replace(t.origin, shares_file=True)) for n, t in tables.items()
        }
    else:
        sent = {tuple(old.columns) for old in run.loaded.tables if was_private}
        loader.screen([t for t in tables.values() if (*t.data.column_names,) not in sent], reading)
        spare = loader.screen(spare, reading)
    warnings = _ambiguous_matches(run.loaded, tables, used)
    if added := [quoted(table.name) for table in spare if not table.totals_of]:
        warnings.append(f"The run had no table {listed(added)}, so its code may not look there.")
    ordered = {old.name: tables[old.name] for old in run.loaded.tables if old.name in tables}
    every = distinct_names([*ordered, *(table.name for table in spare)])
    named = zip(every, [*ordered.values(), *spare], strict=True)
    renamed = [replace(table, name=name) for name, table in named]
    own = {t.name: p.reading for p in places for t in p.tables if t.reading is not None}
    return Inputs(renamed, names, own, warnings)


def _on_cluster(
    run: SavedRun, files: Sequence[Source], reading: ReadOptions, loader: Loader, goes_on: bool
) -> dict[str, Table]:
    """The run's tables on a cluster: attached again with --engine, or else as recorded."""
    old = [table for table in run.loaded.tables if table.source]
    if loader.address and not old:
        raise InputError("The run read nothing on a cluster. Leave out --engine.")
    if loader.address:
        return {table.name: table for table in attached_again(old, files, reading, loader)}
    if old and (files or goes_on):
        raise InputError(f"The run read {old[0].source} on a cluster. Name that with --engine.")
    return {table.name: as_recorded(table) for table in old}


def _ambiguous_matches(
    loaded: Loaded, tables: dict[str, Table], used: list[TableRead]
) -> list[str]:
    """A warning if tables with the same columns were told apart only by name and order."""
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
    if not places:
        return []
    return [f"Some tables have the same columns. Check that {listed(places, 12)}."]


def _places(run: SavedRun, reading: ReadOptions) -> list[_Place]:
    """The run's local inputs. An option that `reading` overrides also overrides a table's own."""
    changed = {n: v for n, v in vars(reading).items() if v != getattr(run.settings.reading, n)}

    def place(name: str, path: str | None, tables: list[TableRead]) -> _Place:
        own = tables[0].reading
        return _Place(
            _safe_file_name(name), path, tables, replace(own, **changed) if own else reading
        )

    every = run.loaded.tables
    in_files = ((f, [t for t in every if t.file == f.name]) for f in run.loaded.files)
    places = [place(file.name, file.path, tables) for file, tables in in_files if tables]
    return places + [
        place(table.name, None, [table]) for table in every if not (table.file or table.source)
    ]


def _safe_file_name(name: str) -> str:
    """A name from a run file, which may come from anyone, made safe to use in a path."""
    return Path(name).name.lstrip(".") or "file"


def _read_newer(files: Sequence[Source], places: list[_Place], store: Store) -> list[Table]:
    """Read the given files, each with the options of the run's file that it fits best."""
    if all(place.reading == places[0].reading for place in places):
        old = [table for place in places for table in place.tables]
        return _read(files, places[0].reading, old, store) if files else []
    chosen = []
    for source in files:
        tries, problems = [], []
        for place in places:
            try:
                tables = _read([source], place.reading, place.tables, store)
            except InputError as problem:
                problems.append(problem)
            else:
                tries.append((_file_likeness(place, tables, by_name=True), tables))
        if not tries:
            raise problems[0]
        chosen += max(tries, key=lambda pair: pair[0])[1]
    return chosen


def _read(
    files: Sequence[Source], reading: ReadOptions, old: Sequence[TableRead], store: Store
) -> list[Table]:
    """Read files. A date order or decimal mark that they leave open is that of the `old` tables."""
    orders = {table.date_order for table in old if table.last_dates}
    marks = {table.decimal for table in old if "number" in table.columns.values()}
    usual = replace(
        reading,
        usual_date_order=orders.pop() if len(orders) == 1 else None,
        usual_decimal=marks.pop() if len(marks) == 1 else None,
    )
    tables = read_tables(files, {}, usual, all_files=False, store=store)
    return without_hidden_sheets(tables, [*reading.sheets, *(t.sheet for t in old if t.sheet)])


def _read_old_file(place: _Place, needed: bool, store: Store) -> list[Table]:
    """The tables of the run's own file, for a place that no newer file takes."""
    if place.path and Path(place.path).is_file():
        return _read([place.path], place.reading, place.tables, store)
    if not needed:
        return []
    gone = f"{place.path} is gone" if place.path else f"{quoted(place.name)} came from no file"
    raise InputError(f"The run's input {gone}. Name a file for it, after the run.")


def _pair_files(
    places: list[_Place], given: list[list[Table]]
) -> tuple[dict[_Place, list[Table]], list[Table]]:
    """The tables for each place, and those left over.

    Files are matched by name if the run knows all the names, else by columns, and then by order.
    """

    def in_folder(tables: list[Table]) -> bool:
        return bool(tables[0].origin.file and tables[0].origin.file.in_folder)

    known = {place.name for place in places}
    by_name = all(_file_name(tables) in known or in_folder(tables) for tables in given)
    likeness = functools.partial(_file_likeness, by_name=by_name)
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
                f"{_file_name(tables)} could take the place of {listed([place.name, *rivals])}. "
                "Give a file for each, in the run's order."
            )
    return dict(pairs), [table for tables in left for table in tables]


def _file_name(tables: list[Table]) -> str:
    return tables[0].origin.file.name if tables[0].origin.file else ""


def _file_likeness(place: _Place, tables: list[Table], by_name: bool) -> Likeness:
    old = {column for table in place.tables for column in table.columns}
    new = {column for table in tables for column in table.data.column_names}
    name = _file_name(tables)
    return by_name and place.name == name, _share_found(old, new), _shared_words(place.name, name)


def _table_likeness(old: TableRead, new: Table) -> Likeness:
    same_sheet = old.sheet is not None and old.sheet == new.origin.sheet
    return (
        same_sheet,
        _share_found(set(old.columns), set(new.data.column_names)),
        _shared_words(old.name, new.name),
    )


def _shared_words(old: str, new: str) -> int:
    """How many words two different names share, so that sales_apr goes with sales_mar."""
    if old == new:  # If (feb, jan) follow (jan, dec), the order must decide, and not the name.
        return 0
    shared = set(words(Path(old).stem)) & set(words(Path(new).stem))
    return sum(not word.isdigit() for word in shared)


def _share_found(old: set[str], new: set[str]) -> float:
    return len(old & new) / max(1, len(old))


def _pairs(
    old: Sequence[Old], new: Sequence[New], likeness: Callable[[Old, New], Likeness]
) -> list[tuple[Old, New]]:
    """Pair old with new, taking the best match first. Among equal matches, the order decides."""
    options = [(a, b) for a in range(len(old)) for b in range(len(new))]
    options.sort(key=lambda pair: likeness(old[pair[0]], new[pair[1]]), reverse=True)
    taken: dict[int, int] = {}
    for a, b in options:
        if a not in taken and b not in taken.values():
            taken[a] = b
    return [(old[a], new[b]) for a, b in taken.items()]


def _mismatches(old: TableRead, new: Table | None, label: str, by_position: bool) -> list[str]:
    """The reasons why the run's code cannot work on `new` as it did on `old`."""
    if new is None:
        return [f"{label} has no table in the place of {quoted(old.name)}."]
    types, label = column_types(new), new.origin.label
    if new.engine and not old.is_sql:
        return [f"{label} is too large for the DataFrame that the code works on. Raise --memory."]
    if old.rows and not new.rows:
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
    noun = "columns" if len(missing) > 1 else "column"
    problems = [f"{label} lacks the {noun} {listed(missing, 12)}."] if missing else []
    retyped = [
        (name, before, types[name])
        for name, before in old.columns.items()
        if types.get(name, before) != before and {before, types[name]} != {"integer", "number"}
    ]
    problems += [
        f"In {label}, the column {quoted(name)} is now {now}, and was {before}."
        for name, before, now in retyped[:12]
    ]
    if retyped:
        name, before, _ = retyped[0]
        problems.append(
            f"See why with `codeact inspect`, or pass --type {quoted(f'{name}={before}', 300)}."
        )
    return problems


def same_data(run: SavedRun, now: Loaded, reading: ReadOptions) -> bool:
    """Whether the tables have the run's contents, and are read with the run's options."""
    before, after = _hashes(run.loaded), _hashes(now)
    same = all(before.get(name) == digest for name, digest in after.items())
    return same and reading == run.settings.reading


def outdated_questions(run: SavedRun) -> int:
    """How many of the run's questions were asked before it was last resumed on other data."""
    latest, asked, outdated = _hashes(run.loaded).items(), 0, 0
    is_current = True
    for event in run.events:
        if isinstance(event, Loaded):
            is_current = _hashes(event).items() <= latest
        elif isinstance(event, Started):
            asked += 1
            outdated = outdated if is_current else asked
    return outdated


def _hashes(loaded: Loaded) -> dict[str, str | None]:
    files = {file.name: file.sha256 for file in loaded.files}
    return {table.name: files.get(table.file or "", table.sha256) for table in loaded.tables}
