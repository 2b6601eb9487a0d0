"""Finds a table for each place that a saved run's files and DataFrames had."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from codeact.agent.replay.drift import expected_by, fitted_to
from codeact.agent.replay.pairing import (
    best_kind,
    is_same_kind,
    pair_files,
    pair_stacks,
    pair_tables,
)
from codeact.agent.replay.places import Place, Reader, is_named, places_in
from codeact.agent.replay.reread import as_the_code_knew_it
from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.record import Table
from codeact.core.text import listed, quoted
from codeact.records import SavedRun
from codeact.tables import Input, Source, read_tables
from codeact.tables.open import Loader
from codeact.tables.stacking.arrange import check_matches, with_totals
from codeact.tables.stacking.stack import stack


class LocalInputs:
    """The run's files and DataFrames, once `fill` has found a table for each of their places."""

    def __init__(self, run: SavedRun, reading: ReadOptions, loader: Loader, used: set[str]) -> None:
        self._run, self._loader, self._used, self._code = run, loader, used, run.code
        self.places = places_in(run, reading)
        self._matches = {k: v for t in run.loaded.tables for k, v in t.fitting.matches.items()}
        self._matches |= loader.matches
        self._reader = Reader(loader.store, self._matches)
        self.tables: dict[str, Table] = {}
        self.spare: list[Table] = []
        """The new tables that take no place."""
        self.names: dict[Input, str] = {}
        """The old names of new files, by which the code may look for them in `data/`."""
        self._stacked: set[Input | None] = set()
        self.problems: list[str] = []
        self.warnings: list[str] = []

    def fill(self, files: Sequence[Source], frames: Mapping[str, object]) -> None:
        places, run = self.places, self._run
        folders = [
            path for path in dict.fromkeys(f for p in places for f in p.folders) if path.is_dir()
        ]
        new = self._reader.newer(files or folders, places)
        if new:
            check_matches(self._loader.matches, new)
        may_grow = run.settings.stack and "data/" not in self._code
        stacks = pair_stacks(places, new, self._matches, may_grow)
        found = self._pair_rest(new, stacks) | self._frames(frames)
        taken = stacks | found
        renewed = set(folders) if not files else _renewed_folders(taken)
        for place in places:
            if place in stacks:
                self._put_stack(place, stacks[place], new, are_given=bool(files))
            elif place in found:
                self._put_file(place, found[place])
            elif place.folders & renewed or _is_superseded(place, taken):
                self._leave_empty(place, "The new data has nothing")
            else:
                self._put_own(place)
        # Code that goes through all the tables would add totals that it never knew to their rows.
        self.spare = [table for table in self.spare if not table.totals_of]

    def _pair_rest(
        self, new: list[Table], stacks: dict[Place, list[Table]]
    ) -> dict[Place, list[Table]]:
        members = [table for kind in stacks.values() for table in kind]
        names, given = {table.name for table in members}, dict[Input | None, list[Table]]()
        for table in new:
            if table.name not in names and table.totals_of not in names:
                given.setdefault(table.origin.file, []).append(table)
        free = [place for place in self.places if not place.is_stack and place not in stacks]
        named = [p for p in free if any(is_named(t, self._run, self._code) for t in p.tables)]
        self._stacked = {table.origin.file for table in members}
        found, self.spare = pair_files(free, [*given.values()], named, self._stacked)
        return found

    def _frames(self, frames: Mapping[str, object]) -> dict[Place, list[Table]]:
        found = {}
        for name, frame in frames.items():
            place = next((p for p in self.places if p.tables[0].name == name), None)
            if place is None:
                raise InputError(
                    f"The run has no table {quoted(name)}. Add it once it has resumed."
                )
            found[place] = read_tables([], {name: frame}, place.reading, all_files=False)
        return found

    def _put_own(self, place: Place) -> None:
        tables = self._reader.own(place, any(old.name in self._used for old in place.tables))
        if not place.is_stack:
            self._put_file(place, [t for t in tables if not self._is_stacked(t, place)])
        elif kind := best_kind(place, tables, self._matches):
            self._put_stack(place, kind, tables, are_given=True)
        else:
            self._leave_empty(place, "The run's own files now have nothing")

    def _is_stacked(self, table: Table, place: Place) -> bool:
        """Whether a table of this place's workbook belongs to one of the run's stacks."""
        if any(old.sheet == table.origin.sheet for old in place.tables):
            return False
        members = (member for old in self._run.loaded.tables for member in old.members)
        return any((one.file, one.sheet) == (place.name, table.origin.sheet) for one in members)

    def _put_stack(
        self, place: Place, kind: list[Table], tables: list[Table], are_given: bool
    ) -> None:
        old = place.tables[0]
        names = {table.origin.file.name for table in kind if table.origin.file}
        expected = expected_by(old, self._loader.matches, names <= {*old.files})
        made = with_totals(
            old.name,
            kind,
            tables,
            lambda some: stack(old.name, some, expected.matches, expected, old.fitting),
        )
        self._put(place, dict(zip((one.name for one in place.tables), made, strict=False)), "")
        if not are_given and (gone := [name for name in old.files if name not in names]):
            self.warnings.append(
                f"The run read {listed(gone)} too, which the folder no longer has."
            )

    def _put_file(self, place: Place, new: list[Table]) -> None:
        if not new:
            return
        paired = pair_tables(place.tables, new)
        self.spare += [table for table in new if all(table is not t for t in paired.values())]
        file = new[0].origin.file
        if file and file not in self._stacked:
            self.names[file] = place.name
        is_own = [file and file.path] == [one.path for one in place.files]
        for old in (old for old in place.tables if old.name in paired):
            table = as_the_code_knew_it(old, paired[old.name], new, self._code, place.files)
            paired[old.name] = fitted_to(expected_by(old, self._loader.matches, is_own), table)
        self._put(place, paired, new[0].origin.label)

    def _put(self, place: Place, paired: Mapping[str, Table], label: str) -> None:
        for old in place.tables:
            if table := paired.get(old.name):
                table = replace(table, totals_of=old.totals_of or table.totals_of)
                self.tables[old.name] = (
                    self._loader.store.relation(table) if old.is_relation else table
                )
            elif is_named(old, self._run, self._code) or (
                old.name in self._used and label and not old.totals_of
            ):
                self.problems.append(
                    f"{label or 'The new data'} has no table in the place of {quoted(old.name)}."
                )

    def _leave_empty(self, place: Place, lack: str) -> None:
        """Go on without a place's tables, unless the code asks for one by name."""
        if any(is_named(old, self._run, self._code) for old in place.tables):
            self.problems.append(
                f"{lack} for {place.name}, and the old data cannot stand in for it. "
                "Name a file for it too, even if that is the old one."
            )


def _renewed_folders(taken: Mapping[Place, list[Table]]) -> set[Path]:
    """Return the run's folders in whose place a folder was given."""
    return {
        folder
        for place, tables in taken.items()
        if tables[0].origin.file and tables[0].origin.file.in_folder
        for folder in place.folders
    }


def _is_superseded(place: Place, taken: Mapping[Place, list[Table]]) -> bool:
    """Whether new data has come for a place's source: for a like file, or for its own workbook."""
    for other, tables in taken.items():
        paths = {table.origin.file.path for table in tables if table.origin.file}
        is_new = paths != {file.path for file in other.files}
        shares_a_file = not {*place.files}.isdisjoint(other.files)
        if is_new and place.files and (shares_a_file or is_same_kind(place, other)):
            return True
    return False
