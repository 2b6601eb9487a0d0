"""The places that a saved run's inputs had, and how files are read to fill them."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from codeact.core.errors import InputError
from codeact.core.events import FileRead, TableRead
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.record import Table
from codeact.core.text import quoted
from codeact.records import SavedRun
from codeact.tables import Source, Store, read_tables
from codeact.tables.open import without_hidden_sheets
from codeact.tables.stacking.matching import base_key
from codeact.tables.stacking.notations import with_shared_notations


@dataclass(frozen=True, eq=False)
class Place:
    """The place of one input in the run: a file, a stack with its totals, or a DataFrame."""

    name: str
    files: list[FileRead]
    tables: list[TableRead]
    reading: ReadOptions

    @property
    def is_stack(self) -> bool:
        return bool(self.tables[0].members)

    @property
    def folders(self) -> set[Path]:
        """The folders that the user named for it."""
        return {Path(file.path).parent for file in self.files if file.in_folder and file.path}

    @property
    def columns(self) -> frozenset[str]:
        own = (
            name for t in self.tables for name in t.columns if name not in t.fitting.source_columns
        )
        return frozenset(map(base_key, own))


def places_in(run: SavedRun, reading: ReadOptions) -> list[Place]:
    """The run's local inputs. An option that `reading` overrides also overrides a table's own."""
    changed = {n: v for n, v in vars(reading).items() if v != getattr(run.settings.reading, n)}
    files = {file.name: file for file in run.loaded.files}
    stacks = {table.name for table in run.loaded.tables if table.members}
    groups: dict[tuple[bool, str], list[TableRead]] = defaultdict(list)
    for table in (table for table in run.loaded.tables if not table.source):
        owner = table.totals_of if table.totals_of in stacks else table.name
        groups[bool(table.file), table.file or str(owner)].append(table)
    places = []
    for (_, name), tables in groups.items():
        own = dict.fromkeys(name for table in tables for name in table.files if name in files)
        options = replace(tables[0].reading, **changed) if tables[0].reading else reading
        # A file's own options go to the file that takes its place, under whatever name.
        inherited = options.for_files([*own] or [name])
        options = replace(inherited, per_file={**options.per_file, **inherited.per_file})
        places.append(Place(_safe_file_name(name), [files[name] for name in own], tables, options))
    return places


def is_named(table: TableRead, run: SavedRun, code: str) -> bool:
    """Whether the run's code asks for this very table, and not just for all that there are."""
    is_df = table is run.loaded.tables[0] and re.search(r"\bdf\b", code)
    return bool(is_df) or (table.name in code and bool(re.search(_as_name(table), code)))


def _as_name(table: TableRead) -> str:
    name = re.escape(table.name)
    return rf"""["']{name}["']|(?i:from|join)\s+{name}\b"""


def _safe_file_name(name: str) -> str:
    """A name from a run file, which may come from anyone, made safe to use in a path."""
    return Path(name).name.lstrip(".") or "file"


class Reader:
    """Reads files as the run read its own."""

    def __init__(self, store: Store, matches: Mapping[str, str]) -> None:
        self._store, self._matches = store, matches
        self._own: dict[str, list[Table]] = {}
        """The tables of the run's own files by path, so that no file is read or staged twice."""

    def newer(self, files: Sequence[Source], places: list[Place]) -> list[Table]:
        """Read the given files, each with the options of the run's input that it fits best."""
        if not files:
            return []
        if all(place.reading == places[0].reading for place in places):
            return self._read(files, places[0].reading, [t for one in places for t in one.tables])
        chosen = []
        for source in files:
            tries, problems = [], []
            for place in places:
                try:
                    tables = self._read([source], place.reading, place.tables)
                except InputError as problem:
                    problems.append(problem)
                else:
                    file = tables[0].origin.file
                    is_namesake = bool(file and file.name == place.name)
                    tries.append(
                        ((is_namesake, share_found(place.columns, columns_of(tables))), tables)
                    )
            if not tries:
                raise problems[0]
            chosen += max(tries, key=lambda pair: pair[0])[1]
        return chosen

    def own(self, place: Place, is_needed: bool) -> list[Table]:
        """Read the run's own files, for a place that no newer file takes.

        A stack's folder is read anew, since it may have gained a file.
        """
        paths = [file.path for file in place.files if file.path and Path(file.path).is_file()]
        if place.is_stack and place.folders and all(map(Path.is_dir, place.folders)):
            named = [file.path for file in place.files if file.path and not file.in_folder]
            return self._read([*sorted(place.folders), *named], place.reading, place.tables)
        if paths and len(paths) == len(place.files):
            unread = [path for path in paths if path not in self._own]
            for table in self._read(unread, place.reading, place.tables) if unread else ():
                assert table.origin.file
                self._own.setdefault(str(table.origin.file.content), []).append(table)
            return [table for path in paths for table in self._own.get(path, ())]
        if not is_needed:
            return []
        path = next((file.path for file in place.files if file.path not in paths), None)
        gone = f"{path} is gone" if path else f"{quoted(place.name)} came from no file"
        raise InputError(f"The run's input {gone}. Name a file for it, after the run.")

    def _read(
        self, files: Sequence[Source], reading: ReadOptions, old: Sequence[TableRead]
    ) -> list[Table]:
        """A date order or decimal mark that the files leave open is that of the `old` tables."""
        orders = {table.date_order for table in old if table.last_dates}
        marks = {table.decimal for table in old if "number" in table.columns.values()}
        usual = replace(
            reading,
            usual_date_order=orders.pop() if len(orders) == 1 else None,
            usual_decimal=marks.pop() if len(marks) == 1 else None,
        )
        to_stack = any(table.members for table in old)
        tables = read_tables(files, {}, usual, False, self._store, to_stack=to_stack)
        if to_stack:
            tables = with_shared_notations(tables, self._matches, usual, self._store)
        sheets = [table.sheet for table in old if table.sheet]
        sheets += [member.sheet for table in old for member in table.members if member.sheet]
        return without_hidden_sheets(tables, [*reading.named_sheets, *sheets])


def columns_of(tables: Sequence[Table]) -> frozenset[str]:
    return frozenset(base_key(name) for table in tables for name in table.data.column_names)


def share_found(old: frozenset[str], new: frozenset[str]) -> float:
    return len(old & new) / max(1, len(old))
